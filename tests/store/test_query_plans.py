"""No query in cypher/ reads more than it needs to."""

import io
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import graphmem.cypher
import pytest

from graphmem import Memory
from graphmem.store import embedded, neo4j
from tests.support.full_story import tell
from tests.support.scripted_model import Proposer, claim
from tests.support.toy_models import ToyEmbedder

STORE_WIDE = {"read/spaces", "read/tokens"}
"""They list the spaces, and the server's tokens."""
ON_CREATION = {"schema/neo4j", "write/format", "write/outdated_spaces", "write/format_2_keys"}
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
    (
        bob.history(),
        bob.history("user"),
        bob.why(home.id),
        bob.briefing(),
        bob.check(),
        bob.rejected(),
        bob.log(),
    )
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


def assert_all_ran(ran):
    names = {
        path.relative_to(FOLDER).with_suffix("").as_posix() for path in FOLDER.rglob("*.cypher")
    }
    assert names - ON_CREATION - ran.keys() == set()


def test_no_query_scans_beyond_its_space_on_the_embedded_store(
    tmp_path, embedded_folder, monkeypatch
):
    """The engine's plans leave out subqueries, so this asks it how many scans it has made."""
    scans, run = defaultdict(int), embedded._run

    def so_far(database):
        (counts,) = database.query("sql", "SELECT FROM schema:stats").to_list()
        return sum(count for name, count in counts.items() if name.startswith(("scan", "iterate")))

    def counted(execute, query, /, **params):
        before, rows = so_far(execute.__self__), run(execute, query, **params)
        scans[query] += so_far(execute.__self__) - before
        return rows

    proposer = Proposer()
    Memory(tmp_path, llm=False, embedder=False).close()
    monkeypatch.setattr(embedded, "_run", counted)
    with Memory(tmp_path, llm=proposer, embedder=ToyEmbedder()) as memory:
        use_everything(memory, proposer)
    assert_all_ran(scans)
    assert {name for name, count in scans.items() if count} == STORE_WIDE


def test_no_index_of_the_embedded_store_is_on_a_property_that_may_hold_words():
    """An erasure leaves deleted entries in the indexes. Add only digests, numbers and constants."""
    schema = FOLDER.joinpath("schema/embedded.sql").read_text()
    indexed = set(
        ", ".join(re.findall(r"INDEX IF NOT EXISTS ON \S+ \((.*?)\)", schema)).split(", ")
    )
    digests = {name for name in indexed if re.search("(?i)(id|key|slot)$", name)}
    digests |= {"fingerprint", "source", "target"}
    assert indexed - digests == {"space", "revision", "position", "status", "kind", "oldFormat"}


def test_no_query_scans_beyond_its_space_on_neo4j(neo4j_url, space, plans):
    proposer = Proposer()
    with Memory(neo4j_url, space=space, llm=proposer, embedder=ToyEmbedder()) as memory:
        use_everything(memory, proposer)
    assert_all_ran(plans)
    # Every index starts with the space, or with an id that is a digest of it.
    scanning = {name for name, ran in plans.items() if any("Scan" in step for step in ran)}
    assert scanning == STORE_WIDE
