"""The migration from format 1 mends what that format got wrong, and survives being killed."""

import shutil
import subprocess
import sys

import pytest

from graphmem import Memory
from graphmem.ledger import importing
from tests.store.test_formats import FIXTURES, assert_whole
from tests.support.full_story import SPACE
from tests.support.toy_models import ToyEmbedder

PATH = (
    "MATCH (:Edge {space: $space})-[:OBJECT]->(e:Entity)<-[:SUBJECT]-(:Edge) RETURN e.name AS via"
)
KILLED = """
import os, sys
from graphmem import Memory
from graphmem.ledger import replay, upgrade

upgrade._FACTS_A_TRANSACTION = 3
left, rebuild = [None] * int(sys.argv[2]), replay.Replay.rebuild
replay.Replay.rebuild = lambda self: (left.pop(), rebuild(self)) if left else os._exit(9)
Memory(sys.argv[1], llm=False, embedder=False)
"""


def test_the_faults_that_format_1_stored_are_mended(open_memory):
    memory = open_memory(space="faults")
    memory.erase(everything=True)  # An earlier run may have left it on a lasting server.
    memory.import_(FIXTURES / "format-1-faults.jsonl")
    assert memory.cypher(PATH) == [{"via": "Zeta"}]
    assert [fact.text for fact in memory.facts("Ann", "medication")] == ["Ann takes 100 mg."]
    assert memory.pending() == ["chat"], "the session should be stuck, as it was stored"
    assert [receipt.pending for receipt in memory.flush()] == [False]
    assert [fact.value for fact in memory.history("user", "employer")] == ["Acme", "Birch"]
    assert memory.verify() == []


@pytest.fixture(params=["embedded", "neo4j"])
def format_1_store(request, tmp_path, monkeypatch):
    if request.param == "embedded":
        request.getfixturevalue("embedded_folder")
        shutil.unpack_archive(FIXTURES / "format-1" / "store.tar.xz", tmp_path / "store")
        return str(tmp_path / "store")
    url = request.getfixturevalue("own_neo4j").url
    with monkeypatch.context() as patch, Memory(url, llm=False, embedder=False) as memory:
        patch.setattr(importing, "upgrade_space", lambda *_, **__: None)
        memory.import_(FIXTURES / "format-1" / "export.jsonl")
        memory._engine.store.write(lambda run: run("write/format", format=1))
    return url


@pytest.mark.filterwarnings("ignore:.*extracted tar archives")
def test_a_migration_that_is_killed_is_finished_by_the_next_opening(format_1_store):
    for batches in "0", "2":
        killed = subprocess.run([sys.executable, "-c", KILLED, format_1_store, batches])
        assert killed.returncode == 9
    with Memory(format_1_store, space=SPACE, llm=False, embedder=ToyEmbedder()) as memory:
        assert_whole(memory, FIXTURES / "format-1")
