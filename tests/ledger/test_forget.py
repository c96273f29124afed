"""Forgetting hides superseded facts from recall, and can be undone."""

from datetime import timedelta

import pytest

from graphmem import InputError, NotFoundError

AT_ONCE, MONTH = timedelta(), timedelta(days=30)


def chain(memory, *cities, year=2020):
    """One residence a year, each recorded when it was said."""
    return [
        memory.remember(
            f"Al lives in {city}.",
            subject="Al",
            predicate="residence",
            value=city,
            at=str(year + n),
            recorded_at=str(year + n),
        )
        for n, city in enumerate(cities)
    ]


def values(facts):
    return [fact.value for fact in facts]


def recalled(view):
    return {hit.fact.value for hit in view.search("Al lives", history=True) if hit.fact}


def test_it_is_a_dry_run_by_default(memory):
    chain(memory, "Oslo", "Rome")
    log = memory.log()
    assert values(memory.forget(MONTH)) == ["Oslo"]
    assert memory.log() == log
    assert recalled(memory) == {"Oslo", "Rome"}


def test_it_hides_from_recall_alone_and_is_recoverable(memory):
    oslo, _, _ = chain(memory, "Oslo", "Rome", "Lima")
    memory.snapshot("before")
    assert values(memory.forget(MONTH, dry_run=False)) == ["Oslo", "Rome"]
    assert recalled(memory) == {"Lima"}
    assert "Oslo" not in str(memory.context("Where did Al live before?"))
    assert values(memory.history("Al")) == ["Oslo", "Rome", "Lima"]
    assert values(memory.as_of("2020-06").facts()) == ["Oslo"]
    assert memory.forget(MONTH) == []
    assert recalled(memory.as_of(snapshot="before")) == {"Oslo", "Rome", "Lima"}

    assert values(memory.restore(oslo.id)) == ["Oslo"]
    assert recalled(memory) == {"Oslo", "Lima"}
    assert values(memory.restore()) == ["Rome"]
    assert recalled(memory) == {"Oslo", "Rome", "Lima"}
    assert memory.restore() == []


def test_it_is_capped_and_takes_the_longest_idle_first(memory):
    chain(memory, "Oslo", "Rome", "Lima", "Kyiv")
    assert values(memory.forget(MONTH, limit=2, dry_run=False)) == ["Oslo", "Rome"]
    assert values(memory.forget(MONTH, limit=2)) == ["Lima"]


def test_it_never_touches_what_is_current_or_to_come(memory):
    chain(memory, "Oslo")
    memory.remember("An old note.", at="2021", recorded_at="2021")
    move = {"subject": "Al", "predicate": "residence", "value": "Rome"}
    memory.remember("Al moves to Rome.", valid_from="2999", **move)
    assert memory.forget(AT_ONCE, dry_run=False) == []


def test_idleness_counts_from_the_replacement_and_from_the_last_recall(memory, open_memory):
    chain(memory, "Oslo", "Rome", "Lima")
    memory.remember("Al lives in Kyiv.", subject="Al", predicate="residence", value="Kyiv")
    assert values(memory.forget(MONTH)) == ["Oslo", "Rome"]
    with open_memory() as other:
        assert other.search("Oslo", history=True, limit=1)[0].fact.value == "Oslo"
    assert values(memory.forget(MONTH)) == ["Rome"]


def test_a_restored_fact_counts_as_used(memory):
    oslo, _ = chain(memory, "Oslo", "Rome")
    memory.forget(MONTH, dry_run=False)
    memory.restore(oslo.id)
    assert memory.forget(MONTH) == []


def test_the_passage_and_the_restatements_go_with_the_fact(memory):
    memory.add("I live in Oslo.", at="2020-01-01")
    memory.add("I live in Oslo. The fjord is lovely.", at="2020-06-01")
    memory.add("I live in Rome.", at="2021-01-01")
    assert values(memory.forget(AT_ONCE, dry_run=False)) == ["Oslo"]
    context = str(memory.context("Oslo fjord", history=True))
    assert "Oslo" not in context
    assert "fjord is lovely" in context


def test_a_forgotten_fact_that_holds_again_is_recalled_again(memory):
    _, rome = chain(memory, "Oslo", "Rome")
    memory.forget(MONTH, dry_run=False)
    memory.retract(rome.id)
    assert recalled(memory) == {"Oslo"}


def test_a_handoff_is_not_forgotten_because_it_was_taken(open_memory):
    memory = open_memory(actor="ada")
    handoff = memory.remember("Ship it.", kind="handoff")
    memory.take(handoff.id)
    assert memory.forget(AT_ONCE) == []
    memory.end(handoff.id)
    assert memory.forget(AT_ONCE, dry_run=False)
    assert memory.search("Ship it", history=True) == []


def test_recalling_a_fact_that_is_then_erased_leaves_no_trace(memory):
    chain(memory, "Oslo", "Rome")
    assert "Oslo" in recalled(memory)
    memory.erase(everything=True)
    assert memory.forget(AT_ONCE) == []
    assert memory.cypher("MATCH (n:Use {space: $space}) RETURN n.id AS id") == []


def test_bad_arguments_are_refused(memory):
    for idle in 30, "30 days", -MONTH:
        with pytest.raises(InputError, match="unused_for"):
            memory.forget(idle)
    with pytest.raises(InputError, match="limit"):
        memory.forget(MONTH, limit=0)
    with pytest.raises(NotFoundError):
        memory.restore("no-such-id")
