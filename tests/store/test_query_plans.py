"""No query in cypher/ reads more than it needs to."""

import io
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import graphmem.cypher
import pytest

from graphmem import Memory
from graphmem.store import neo4j
from tests.support.full_story import tell
from tests.support.scripted_model import Proposer, claim
from tests.support.toy_models import ToyEmbedder

STORE_WIDE = {"read/spaces", "read/tokens"}
"""They list the spaces, and the server's tokens."""
ON_CREATION = {"schema/neo4j", "write/format", "write/outdated_spaces"}
FOLDER = Path(graphmem.cypher.__file__).parent
AUDITORS = ["current", "as_of", "history", "version_chain", "provenance", "changes"]
AUDITORS += ["chain", "paths"]


def operators(plan):
    yield plan["operatorType"].partition("@")[0]
    for child in plan.get("children", []):
        yield from operators(child)


@pytest.fixture
def plans(monkeypatch):
    """The operators that ran, by query."""
    found, run = defaultdict(set), neo4j._run

    class Profiling:
        def __init__(self, runner):
            self.runner = runner

        def run(self, text, params):
            self.result = self.runner.run(f"PROFILE {text}", params)
            return self.result

    def profiled(runner, query, params):
        rows = run(profiling := Profiling(runner), query, params)
        found[query].update(operators(profiling.result.consume().profile))
        return rows

    monkeypatch.setattr(neo4j, "_run", profiled)
    return found


def use_everything(memory, proposer):
    tell(memory, proposer)
    bob = memory.in_space(memory.space, actor="bob")
    (home,) = memory.facts("user", "residence")
    bob.history("user"), bob.why(home.id), bob.briefing(), bob.check(), bob.rejected(), bob.log()
    bob.search("Lyon", history=True), bob.snapshots(), bob.to_networkx(), bob.page_feed()
    bob.diff("before")
    bob.entities(), bob.sessions(), bob.session("a"), bob.facts(value="Lyon")
    bob.neighbours("user", depth=2), bob.paths("Mia", "Lyon")
    bob.ablate(home.id), bob.add_document("Mia lives in Ghent.", id="handbook")
    memory.remember("Mia is glad.", subject="Mia", predicate="mood", value="glad", many=True)
    memory.remember("Glad is a mood.", subject="glad")
    memory.add_record({"status": "open"}, id="T-1")
    memory.unmerge("Mimi"), memory.reextract("a"), memory.forget(timedelta(0)), memory.restore()
    proposer.tell(
        memory, "Forget my mood.", claim("Forget my mood.", action="forget", topic="mood")
    )
    proposer.tell(memory, "I am calm.", claim("The user is calm.", "user|mood|calm"))
    lease = memory.remember("The lease runs.", valid_to="2999")
    memory.end(lease.id)
    memory.erase(entity="Ghent"), memory.reindex(ToyEmbedder("other"))
    tokens = memory.tokens()
    secret, token = tokens.create("ann", spaces=[memory.space], role="reader")
    tokens.authenticate(secret), tokens.list(), tokens.revoke(token.id)
    now = datetime.now(UTC)
    given = {"space": memory.space, "factId": home.id, "subject": "user", "predicate": "residence"}
    given |= {"a": "user", "b": "Mia"}
    given |= dict.fromkeys(["validAt", "knownAt", "from", "to"], now)
    for name in AUDITORS:
        memory._engine.store.read(name, **given)
    memory._engine.store.read("read/spaces")
    memory._engine.store.read("index/stamp", space=memory.space, revision=1)
    memory.verify(), memory.export(export := io.StringIO()), memory.erase(everything=True)
    memory.import_(io.StringIO(export.getvalue()))


def test_every_lookup_has_an_index_of_its_own_on_the_embedded_store():
    """Without one it scans every space. The space alone leads a composite index."""
    schema = FOLDER.joinpath("schema/embedded.sql").read_text()
    indexes = set(re.findall(r"INDEX IF NOT EXISTS ON `(\w+)` \((.*?)\)", schema))
    indexes |= {(label, "space") for label, keys in indexes if keys.startswith("space,")}
    lookups = {
        (label, ", ".join(re.findall(r"(\w+):", properties)))
        for path in FOLDER.rglob("*.cypher")
        for label, properties in re.findall(r"\(\w*:(\w+) \{(.*?)\}", path.read_text())
    }
    assert ("Fact", "slot") in lookups and lookups - indexes == set()


def test_no_query_scans_beyond_its_space_on_neo4j(neo4j_url, space, plans):
    proposer = Proposer()
    with Memory(neo4j_url, space=space, llm=proposer, embedder=ToyEmbedder()) as memory:
        use_everything(memory, proposer)
    names = {
        path.relative_to(FOLDER).with_suffix("").as_posix() for path in FOLDER.rglob("*.cypher")
    }
    assert names - ON_CREATION - plans.keys() == set()
    # Every index starts with the space, or with an id that is a digest of it.
    scanning = {name for name, ran in plans.items() if any("Scan" in step for step in ran)}
    assert scanning == STORE_WIDE
