"""Erasure."""

import io

import pytest

from graphmem import InputError, Memory, NotFoundError
from graphmem.ingest.offline import OfflineExtractor
from graphmem.search import cache
from graphmem.store.schema import LABELS

MARKER = "Quixanthe"


def everything_stored(memory):
    queries = (f"MATCH (n:{label} {{space: $space}}) RETURN properties(n) AS n" for label in LABELS)
    return str([memory.cypher(query) for query in queries]).lower()


def tell_a_secret(memory):
    memory.add("I live in Oslo.", at="2023-01-01", session_id="kept")
    memory.add(f"I moved to {MARKER}. I like jazz.", at="2024-01-01", session_id="secret")
    (secret,) = memory.facts("user", "residence")
    memory.remember(f"The user is on {MARKER} time.", derives=secret.id)
    memory.snapshot("before")
    assert memory.search(MARKER)
    return secret


def test_a_session_goes_with_all_that_came_of_it_from_the_past_too(memory):
    tell_a_secret(memory)
    assert MARKER.lower() in everything_stored(memory)
    report = memory.erase(session_id="secret")
    assert report.sessions == ["secret"]
    assert f"The user is on {MARKER} time." in [fact.text for fact in report.facts]
    assert MARKER.lower() not in everything_stored(memory)
    for view in memory, memory.as_of(snapshot="before"):
        assert [(fact.value, fact.valid_to) for fact in view.history()] == [("Oslo", None)]
        assert view.search(MARKER, history=True) == []
    assert memory.verify() == []


@pytest.mark.parametrize("what", ["fact", "entity", "everything"])
def test_each_kind_of_erasure_leaves_no_trace(memory, what):
    secret = tell_a_secret(memory)
    if what == "fact":
        for fact in memory.facts(kind="event"):
            memory.erase(fact_id=fact.id)
    target = {"fact": {"fact_id": secret.id}, "entity": {"entity": MARKER.upper()}}
    memory.erase(**target.get(what, {"everything": True}))
    assert MARKER.lower() not in everything_stored(memory)
    kept = [] if what == "everything" else ["Oslo", "jazz"]
    assert [fact.value for fact in memory.facts("user")] == kept
    assert memory.verify() == []


def test_a_name_is_found_in_a_decisions_details(memory):
    memory.remember("Use tea.", kind="decision", alternatives={"coffee": f"ask\n{MARKER}"})
    memory.remember("Use sugar.", checks=[{"question": "Who asked?", "must_include": [MARKER]}])
    kept = memory.remember("Use milk.", kind="decision", alternatives=["cream"])
    memory.erase(entity=MARKER)
    assert memory.facts() == [kept]
    with pytest.raises(NotFoundError):
        memory.erase(entity="option")


def test_a_name_in_an_outcome_or_a_reason_goes_and_nothing_reopens(memory):
    task, error = memory.remember("Call back.", kind="handoff"), memory.remember("It is June.")
    closed = memory.end(task.id, outcome=f"{MARKER} did it")
    memory.retract(error.id, reason=f"{MARKER} checked")
    assert len(memory.erase(entity=MARKER).facts) == 2
    assert MARKER.lower() not in everything_stored(memory)
    assert memory.history() == [closed.model_copy(update={"outcome": None})]
    assert memory.facts() == memory.verify() == []


def test_an_extraction_under_way_does_not_bring_it_back(open_memory):
    class Interrupted(OfflineExtractor):
        def extract(self, request):
            if MARKER in str(request.turns):
                eraser.erase(entity=MARKER)
            return super().extract(request)

    eraser, memory = open_memory(), open_memory(llm=Interrupted())
    memory.add([f"I live in {MARKER}.", "I like jazz."], session_id="chat")
    eraser.flush()
    assert MARKER.lower() not in everything_stored(memory)
    assert [fact.value for fact in memory.facts()] == ["jazz"]


def test_a_dry_run_lists_the_same_and_removes_nothing(memory):
    tell_a_secret(memory)
    before = everything_stored(memory)
    planned = memory.erase(session_id="secret", dry_run=True)
    assert everything_stored(memory) == before
    assert memory.erase(session_id="secret") == planned.model_copy(update={"dry_run": False})


def test_a_resent_transcript_does_not_bring_it_back(memory):
    turns = [{"role": "user", "content": f"I live in {MARKER}."}]
    memory.add(turns, session_id="chat")
    memory.erase(session_id="chat")
    memory.add([*turns, {"role": "user", "content": "I work at Birch."}], session_id="chat")
    assert [fact.value for fact in memory.facts()] == ["Birch"]
    assert MARKER.lower() not in everything_stored(memory)


def test_it_stays_erased_in_a_store_made_from_an_export(memory, space):
    memory.add(f"I live in {MARKER}.", session_id="chat")
    memory.erase(session_id="chat")
    memory.export(file := io.StringIO())
    with Memory(":memory:", space=space, llm=False, embedder=False) as copy:
        copy.import_(io.StringIO(file.getvalue()))
        copy.add(f"I live in {MARKER}.", session_id="chat")
        assert copy.facts() == []


def test_another_client_stops_finding_it(open_memory):
    writer, reader = open_memory(), open_memory()
    tell_a_secret(writer)
    assert reader.search(MARKER)
    writer.erase(session_id="secret")
    assert reader.search(MARKER, history=True) == []


def test_other_spaces_are_untouched(memory, space):
    other = memory.in_space(f"{space}-other")
    tell_a_secret(memory), tell_a_secret(other)
    before = everything_stored(other)
    memory.erase(everything=True)
    assert everything_stored(other) == before
    memory.add("I live in Lima.")
    assert (memory.search("Lima")[0].fact.value, memory.verify()) == ("Lima", [])


def test_no_file_of_an_embedded_store_holds_it(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "WORTH_SAVING", 1)
    stem = MARKER.lower()[:-1].encode()

    def holders():
        contents = {p.name: p.read_bytes().lower() for p in tmp_path.rglob("*") if p.is_file()}
        return [name for name, content in contents.items() if stem in content]

    with Memory(tmp_path, llm=False, embedder=False) as memory:
        tell_a_secret(memory)
        memory.remember("A code.", subject=MARKER, predicate=MARKER, value=MARKER * 3000)
    assert any(name.endswith(".npz") for name in holders()), "the saved search index"
    with Memory(tmp_path, llm=False, embedder=False) as memory:
        memory.search(MARKER)
        memory.erase(entity=MARKER)
        assert holders() == []
    assert holders() == []


def test_an_erasure_names_one_thing_that_exists(memory):
    memory.remember("Kept.")
    for arguments in (
        {},
        {"session_id": "a", "everything": True},
        {"entity": ""},
        {"everything": "no"},
    ):
        with pytest.raises(InputError):
            memory.erase(**arguments)
    for what in "fact_id", "session_id", "entity":
        with pytest.raises(NotFoundError, match="absent"):
            memory.erase(**{what: "absent"})
    assert len(memory.log()) == 1
