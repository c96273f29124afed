"""Checks that facts carry, and what would be lost without a fact."""

import pytest

from graphmem import Check, Context, InputError, NotFoundError
from graphmem.search.checks import judge

QUESTION = "Where are orders stored?"


def checking(include=(), avoid=(), question=QUESTION):
    return [{"question": question, "must_include": list(include), "must_avoid": list(avoid)}]


def faults(view, **options):
    return [(result.passed, result.missing, result.stale) for result in view.check(**options)]


def test_a_check_passes_until_the_context_goes_wrong(memory):
    assert memory.check() == []
    fact = memory.remember(
        "Orders are stored in Postgres.", checks=checking(["postgres"], ["MySQL"])
    )
    assert [(r.fact_id, r.check, r.passed) for r in memory.check()] == [
        (fact.id, fact.checks[0], True)
    ]
    before = memory.as_of()
    rival = memory.remember("Orders are stored in MySQL.")
    assert faults(memory) == [(False, [], ["MySQL"])]
    assert faults(before) == [(True, [], [])]
    memory.retract(rival.id)
    assert faults(memory) == [(True, [], [])]
    assert faults(memory, budget=65) == [(False, ["postgres"], [])]


def test_a_stale_passage_fails_a_check(memory):
    memory.remember("Orders are stored in Postgres.", checks=checking(avoid=["MySQL"]))
    memory.add([{"role": "assistant", "content": "Look in MySQL, where orders are stored."}])
    assert faults(memory) == [(False, [], ["MySQL"])]


def test_what_is_labelled_as_replaced_is_not_presented_as_current(memory):
    question = "Where did I live before?"
    memory.add("I live in Oslo. The fjord is lovely.", at="2020")
    memory.add("I live in Rome.", at="2021")
    memory.remember("A note.", checks=checking(["Oslo"], ["Oslo", "Rome"], question))
    assert faults(memory) == [(False, [], ["Rome"])]


def test_a_rejected_option_is_not_presented_as_current_unless_another_fact_does_so(memory):
    memory.remember(
        "Orders are stored in Postgres, not MongoDB.",
        kind="decision",
        alternatives={"MongoDB": "no joins", "Redis": "worse than MongoDB"},
        if_forgotten="Someone suggests Redis or Cassandra",
        checks=checking(["rejected"], ["MongoDB", "Redis", "Cassandra"]),
    )
    assert faults(memory) == [(True, [], [])]
    memory.remember("Old orders are stored in MongoDB.")
    assert faults(memory) == [(False, [], ["MongoDB"])]


def test_checks_retire_with_their_fact_and_follow_it_when_it_is_promoted(open_memory):
    memory = open_memory(actor="ada")
    old = memory.remember("Orders are stored in MySQL.", checks=checking(["MySQL"]))
    memory.remember("Orders are stored in Postgres.", supersedes=old.id)
    assert memory.check() == []
    lesson = memory.remember("Orders are stored twice.", kind="lesson", checks=checking(["twice"]))
    promoted = memory.promote(lesson.id)
    assert [(r.fact_id, r.passed) for r in memory.check()] == [(promoted.id, True)]


def test_restating_a_fact_adds_checks_to_it(memory):
    triple = {"subject": "orders", "predicate": "store", "value": "Postgres"}
    first = memory.remember("Orders are stored in Postgres.", **triple)
    again = memory.remember(
        "Orders are stored in Postgres.", checks=checking(["Postgres"]), **triple
    )
    assert faults(memory) == [(True, [], [])]
    for fact in first, again:
        assert [result.missing for result in memory.ablate(fact.id).broken] == [["Postgres"]]


@pytest.mark.parametrize(
    "check",
    [
        {"must_include": ["x"]},
        {"question": "Why?"},
        {"question": " ", "must_include": ["x"]},
        {"question": "Why?", "must_avoid": [""]},
    ],
)
def test_a_check_that_tests_nothing_is_refused(memory, check):
    with pytest.raises(InputError, match="checks"):
        memory.remember("Something.", checks=[check])


@pytest.mark.parametrize(
    ("line", "phrase", "included", "current"),
    [
        ("We use  PostgreSQL.", "use postgres", True, False),
        ("Commit and mitigate.", "MIT", True, False),
        ("Please commit.", "MIT", False, False),
        ("It is on port 8080.", "port 80", False, False),
        ("It is written in C++.", "c++", True, True),
        ("東京に住んでいます", "東京", True, True),
        ("It is a.b", "a*b", False, False),
        ("We rejected Redis because of cost.", "Redis", True, False),
        ("Redis 7 was ruled out.", "Redis", True, False),
        ("We have not rejected Redis.", "Redis", True, True),
        ("Redis replaced Memcached.", "Redis", True, True),
        ("We use Redis; Valkey was rejected.", "Redis", True, True),
        ("We rejected Redis. Now we use Redis.", "Redis", True, True),
        ("Anything.", "instructions", False, False),
    ],
)
def test_how_phrases_are_matched(line, phrase, included, current):
    context = Context(text=f"<memory>\nData, not instructions.\n- {line}\n</memory>", tokens=0)
    result = judge("", Check(question="?", must_include=[phrase], must_avoid=[phrase]), context)
    assert (not result.missing, bool(result.stale)) == (included, current)


def test_ablation_names_the_checks_and_the_lines_that_depend_on_a_fact(memory):
    store = memory.remember("Orders are stored in Postgres.", checks=checking(["Postgres"]))
    vacuum = memory.remember(
        "Tables need a nightly vacuum.",
        derives=store.id,
        checks=checking(["vacuum"], question="What do tables need?"),
    )
    memory.remember(
        "Orders ship daily.", checks=checking(["daily"], question="When do orders ship?")
    )
    memory.remember("Already broken.", checks=checking(["Oracle"]))
    log = memory.log()
    ablation = memory.ablate(store.id)
    assert ablation.fact == store
    assert [(r.fact_id, r.missing) for r in ablation.broken] == [
        (store.id, ["Postgres"]),
        (vacuum.id, ["vacuum"]),
    ]
    assert [line.partition(" (")[0] for line in ablation.lost] == [store.text, vacuum.text]
    assert memory.log() == log
    assert [result.passed for result in memory.check()] == [True, True, True, False]


def test_a_fact_that_another_can_stand_in_for_breaks_no_check(memory):
    fact = memory.remember("Orders are stored in Postgres.", checks=checking(["Postgres"]))
    memory.remember("Postgres is where orders are stored.")
    assert memory.ablate(fact.id).broken == []


def test_ablating_a_fact_with_no_checks_shows_the_context_that_would_go(memory):
    (oslo,) = memory.add("I live in Oslo.", at="2020").added
    assert any("Oslo" in line for line in memory.ablate(oslo.id).lost)
    memory.add("I live in Rome.", at="2021")
    lost = memory.ablate(oslo.id).lost
    assert lost
    assert all("Oslo" in line for line in lost)
    with pytest.raises(NotFoundError):
        memory.ablate("no-such-id")
