"""An idempotency key: a retry counts once, and another write under it is refused."""

import io
import json
from datetime import timedelta

import pytest

from graphmem import Check, ConflictError


def test_another_text_under_a_used_key_is_refused_and_a_retry_is_not(memory):
    first = memory.add("I live in Oslo.", key="k", metadata={"a": 1, "b": 2})
    retry = memory.add([("user", "I live in Oslo.")], key="k", metadata={"b": 2, "a": 1})
    assert (retry.session_id, retry.turns) == (first.session_id, 0)
    for change in (
        {"messages": "I like tea."},
        {"session_id": "s"},
        {"at": "2020"},
        {"metadata": {}},
    ):
        given = {"messages": "I live in Oslo.", "metadata": {"a": 1, "b": 2}} | change
        with pytest.raises(ConflictError, match="key 'k' was used for `add` with other arguments"):
            memory.add(**given, key="k")
    assert len(memory.log()) == 1


def test_every_keyed_call_tells_a_retry_from_another_write(open_memory, space):
    memory = open_memory(actor="ana")
    notes, handoffs, lessons = (
        [memory.remember(f"{name} has a {kind}.", subject=name, kind=kind).id for name in "AB"]
        for kind in ("note", "handoff", "lesson")
    )
    for home in "Oslo", "Rome":
        memory.remember(f"A lives in {home}.", subject="A", predicate="home", value=home)
    check = Check(question="Which?", must_include=["tea"])
    calls = [
        ("remember", {"text": "Tea.", "checks": [check], "event_date": "today"}, {"text": "Jam."}),
        ("remember", {"text": "Tea.", "at": "2024"}, {"importance": 0.9}),
        ("take", {"fact_id": handoffs[0]}, {"fact_id": handoffs[1]}),
        ("end", {"fact_id": handoffs[0]}, {"outcome": "Done."}),
        ("retract", {"fact_id": notes[0]}, {"fact_id": notes[1]}),
        ("promote", {"fact_id": lessons[0]}, {"fact_id": lessons[1]}),
        ("promote", {"fact_id": lessons[1], "space": f"{space}-b"}, {"fact_id": lessons[0]}),
        ("merge", {"name": "B", "into": "A"}, {"name": "A", "into": "B"}),
        ("unmerge", {"name": "B"}, {"name": "A"}),
        ("snapshot", {"name": "one"}, {"name": "two"}),
        ("forget", {"unused_for": timedelta(0), "dry_run": False}, {"limit": 1}),
        ("restore", {}, {"fact_id": notes[1]}),
    ]
    for number, (name, given, change) in enumerate(calls):
        call, key = getattr(memory, name), f"key {number}"
        first, revision = call(**given, key=key), memory.info().revision
        assert call(**given, key=key) == first
        with pytest.raises(ConflictError, match="other arguments"):
            call(**given | change, key=key)
        assert memory.info().revision == revision


def test_a_key_keeps_no_erased_words_and_one_of_format_1_still_counts_once(memory):
    kept = memory.remember("Tea.", key="old")
    memory.add("I live in Quixanthe.", key="added")
    memory.erase(entity="Quixanthe", key="erased")
    with pytest.raises(ConflictError, match="other arguments"):
        memory.erase(fact_id=kept.id, key="erased")
    assert memory.add("I live in Quixanthe.", key="added").turns == 0
    memory.export(file := io.StringIO())
    assert "quixanthe" not in file.getvalue().lower()

    lines = [json.loads(line) for line in file.getvalue().splitlines()]
    assert any([line.get("properties", {}).pop("request", None) for line in lines])  # noqa: C419
    memory.erase(everything=True)
    memory.import_(io.StringIO("\n".join(map(json.dumps, lines))))
    assert memory.remember("Tea.", key="old") == kept
