"""The main job through the public API: conversations in, as-of answers out."""

import time
from datetime import UTC, date, datetime
from itertools import permutations

import pytest

from graphmem import ConflictError, InputError, Memory, NotFoundError, StoreError


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def home(view):
    return [fact.value for fact in view.facts("user", "residence")]


def test_now_then_and_every_version(memory):
    memory.add("I live in NYC.", at="2024-01-10", session_id="s1")
    receipt = memory.add(
        [{"role": "user", "content": "I moved to Boston in March."}], at="2024-06-10"
    )
    assert [fact.value for fact in receipt.replaced] == ["NYC"]
    assert (home(memory), home(memory.as_of("2024-02-01"))) == (["Boston"], ["NYC"])
    old, new = memory.history("user", "residence")
    assert (old.valid_to, new.valid_from, new.valid_to) == (utc(2024, 3, 1), utc(2024, 3, 1), None)
    why = memory.why(new.id)
    assert [source.text for source in why.sources] == ["I moved to Boston in March."]
    assert why.replaced == [old]
    assert memory.search("where does the user live?")[0].fact.id == new.id


def test_told_in_june_of_a_move_in_march(memory):
    memory.add("I live in Lyon.", at="2024-01-10", recorded_at="2024-01-10")
    memory.add("I moved to Ghent in March.", at="2024-06-10", recorded_at="2024-06-10")
    assert home(memory.as_of("2024-04-15", known_at="2024-05-15")) == ["Lyon"]
    assert home(memory.as_of("2024-04-15", known_at="2024-07-15")) == ["Ghent"]
    assert home(memory.as_of(known_at="2024-05-15")) == ["Lyon"]
    assert memory.as_of(known_at="2023").facts() == []


def test_three_sessions_give_one_timeline_in_every_order(memory, space):
    sessions = {"2021-02-01": "Lyon", "2022-02-01": "Ghent", "2023-02-01": "Porto"}
    for number, order in enumerate(permutations(sessions)):
        other = memory.in_space(f"{space}-{number}")
        for at in order:
            other.add(f"I live in {sessions[at]}.", at=at)
        assert [(f.value, f.valid_to) for f in other.history("user", "residence")] == [
            ("Lyon", utc(2022, 2, 1)),
            ("Ghent", utc(2023, 2, 1)),
            ("Porto", None),
        ]


def test_a_bare_day_is_its_first_instant_in_a_write_and_its_last_in_a_view(memory):
    fact = memory.remember("The shop is open.", valid_from="2024-03", valid_to=date(2024, 4, 2))
    assert (fact.valid_from, fact.valid_to) == (utc(2024, 3, 1), utc(2024, 4, 2))
    holds = {
        when: bool(memory.as_of(when).facts()) for when in ("2024-02", "2024-03", "2024-04-02")
    }
    assert holds == {"2024-02": False, "2024-03": True, "2024-04-02": False}


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the host's zone cannot be changed")
def test_the_hosts_zone_changes_nothing(memory, monkeypatch):
    try:
        monkeypatch.setenv("TZ", "America/Los_Angeles")
        time.tzset()
        fact = memory.remember("Ran.", at="2025-01-02T00:30+09:00", event_date="yesterday")
        naive = memory.remember("Rested.", at=datetime.fromisoformat("2025-01-05T12:00"))
    finally:
        monkeypatch.undo()
        time.tzset()
    assert fact.event_dates[0].start.isoformat() == "2025-01-01T00:00:00+09:00"
    assert naive.document_date == utc(2025, 1, 5, 12)


def test_a_view_is_a_value(memory):
    memory.remember("Tea.", subject="user", predicate="drink", value="tea", at="2024")
    view = memory.as_of()
    memory.remember("Coffee.", subject="user", predicate="drink", value="coffee", at="2024")
    assert [fact.value for fact in view.facts()] == ["tea"]


def test_spaces_share_nothing(memory, space):
    a, b = memory.in_space(f"{space}-a"), memory.in_space(f"{space}-b")
    first = a.remember("Sam lives in Oslo.", subject="Sam", predicate="residence", value="Oslo")
    b.remember("Sam lives in Lima.", subject="Sam", predicate="residence", value="Lima")
    a.add("Sam plays the oboe.", session_id="s")
    b.add("Sam plays the drums.", session_id="s")
    assert [fact.value for fact in a.history("Sam", "residence")] == ["Oslo"]
    seen = str([b.search("Sam Oslo oboe", history=True), b.profile("Sam"), b.history()])
    assert "Lima" in seen
    assert "Oslo" not in seen and "oboe" not in seen
    for call in b.why, b.end, b.retract:
        with pytest.raises(NotFoundError):
            call(first.id)


@pytest.mark.parametrize(
    "text",
    [
        "'}) DETACH DELETE n //",
        "$space `x` \\u0041",
        "2024-01-01T00:00:00",
        "007",
        "#1:2",
        "東京 🙂\n\t",
    ],
)
def test_text_stays_text(memory, space, text):
    memory = memory.in_space(text + space, actor=text)
    memory.remember(text, subject=text, predicate="is", value=text, metadata={text: text}, key=text)
    (fact,) = memory.facts(text, "is", where={text: text})
    assert (fact.text, fact.value, fact.author, fact.metadata) == (text, text, text, {text: text})
    assert memory.verify() == []


def test_facts_are_chosen_by_subject_predicate_kind_and_metadata(memory):
    note = memory.remember("Ana is shy.", subject="Ana", metadata={"n": 1})
    job = memory.remember("Ana works at Birch.", subject="Ana", predicate="employer", value="Birch")
    rule = memory.remember("No Friday deploys.", kind="constraint")
    assert memory.facts() == [note, job, rule]
    assert memory.facts("ana") == [note, job]
    assert memory.facts(predicate="Employer") == [job]
    assert memory.facts("Ana", "works at") == [job]
    assert memory.facts(kind="constraint") == [rule]
    assert memory.facts(where={"n": 1}) == [note]
    assert memory.facts("nobody") == []


def test_a_write_is_one_revision_and_a_key_counts_once(memory):
    first = memory.remember("Once.", key="k")
    assert memory.remember("Once.", key="k") == first
    memory.add("I live in Oslo. I work at Birch.")
    assert [(r.number, r.operation) for r in memory.log()] == [(2, "add"), (1, "remember")]
    with pytest.raises(ConflictError, match="'k'"):
        memory.retract(first.id, key="k")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"at": "the day after never"}, "the day after never"),
        ({"at": "2024-02-30"}, "2024-02-30"),
        ({"valid_from": "2024-06", "valid_to": "2024-01"}, "reversed"),
        ({"event_date": "whenever"}, "event_date"),
        ({"recorded_at": "2999"}, "future"),
        ({"recorded_at": "2001"}, "only moves forward"),
        ({"subject": "Ana", "predicate": "age"}, "value is missing"),
        ({"kind": "rumour"}, "kind must be one of"),
        ({"confidence": 2}, "confidence"),
        ({"metadata": {"a": {"b": 1}}}, "metadata"),
        ({"visibility": "private"}, "name an actor"),
        ({"text": " "}, "text"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(memory, arguments, cause):
    memory.remember("First.")
    with pytest.raises(InputError, match=cause):
        memory.remember(**{"text": "Second."} | arguments)
    assert len(memory.log()) == len(memory.facts()) == 1


@pytest.mark.parametrize("name", ["", None, " "])
def test_a_space_needs_a_name(memory, store, name):
    with pytest.raises(InputError, match="space"):
        memory.in_space(name)
    with pytest.raises(InputError, match="space"):
        Memory(store, space=name)


def test_settings_come_from_the_environment(store, space, monkeypatch):
    for name, value in {"STORE": store, "SPACE": space, "ACTOR": "a", "EMBEDDER": "none"}.items():
        monkeypatch.setenv(f"GRAPHMEM_{name}", value)
    with Memory() as memory:
        assert memory.remember("Set.").author == "a"
    with Memory(store, space=space) as again:
        assert [fact.text for fact in again.facts()] == ["Set."]
    with pytest.raises(StoreError, match="closed"):
        memory.facts()
