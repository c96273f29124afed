"""The timeline function, and the same rules through `Memory`."""

import uuid
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem import InputError
from graphmem.temporal.claims import Claim, Strike
from graphmem.temporal.timeline import timeline
from tests.support.naive_timeline import DAYS, stories, values_by_day
from tests.support.scripted_model import Proposer, claim
from tests.support.timeline_cases import CASES


def moment(text):
    return text and datetime.fromisoformat(text).replace(tzinfo=UTC)


def day(number):
    return None if number is None else datetime(2024, 1, 1, tzinfo=UTC) + timedelta(number)


def holding(result, when):
    return sorted(run.claim.value for run in result.intervals if run.start <= when < run.end)


def values(view, predicate="p"):
    return sorted(fact.value for fact in view.facts("Ana", predicate))


def tell(memory, value, predicate="p", **how):
    return memory.remember(f"Ana: {value}", subject="Ana", predicate=predicate, value=value, **how)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_worked_case_holds_in_every_order(case):
    claims = [
        Claim(
            str(number),
            c.value,
            moment(c.said),
            stated_start=moment(c.start),
            stated_end=moment(c.end),
            ongoing=c.ongoing,
            ends=c.ends,
            strike=None if c.corrects is None else Strike(str(c.corrects), None, "corrects"),
        )
        for number, c in enumerate(case.claims)
    ]
    for order in permutations(claims):
        result = timeline(order, many=case.many)
        assert {when: holding(result, moment(when)) for when in case.true_on} == case.true_on


@pytest.mark.parametrize("name", [n for n in CASES if not any(c.ends for c in CASES[n].claims)])
def test_a_worked_case_holds_in_a_store(memory, name):
    case, ids = CASES[name], {}
    # Newest first, but a correction needs the id of what it corrects.
    for number, c in sorted(
        enumerate(case.claims), key=lambda x: (x[1].corrects is not None, -x[0])
    ):
        dates = {"at": c.said, "valid_from": c.start, "valid_to": c.end, "ongoing": c.ongoing}
        ids[number] = tell(memory, c.value, corrects=ids.get(c.corrects), **dates).id
    assert {when: values(memory.as_of(when)) for when in case.true_on} == case.true_on


@settings(max_examples=600)
@given(stories(), st.booleans(), st.randoms())
def test_the_function_agrees_with_a_naive_model_in_any_order(story, many, random):
    claims = [
        Claim(str(c.said), c.value, day(c.said), (), day(c.start), day(c.end), c.ongoing, c.ends)
        for c in story
    ]
    random.shuffle(claims)
    result = timeline(claims, many=many)
    assert [holding(result, day(number)) for number in DAYS] == values_by_day(story, many)


@settings(max_examples=15)
@given(stories(endings=False), st.booleans())
def test_a_store_agrees_with_a_naive_model(memory, story, many):
    memory = memory.in_space(uuid.uuid4().hex)
    for c in story:
        dates = {"valid_from": day(c.start), "valid_to": day(c.end), "ongoing": c.ongoing}
        tell(memory, c.value, at=day(c.said), many=many, **dates)
    assert [values(memory.as_of(day(number))) for number in DAYS] == values_by_day(story, many)


def test_equal_dates_fall_back_to_the_order_stored(memory):
    tell(memory, "first", at="2024-01-01")
    tell(memory, "second", at="2024-01-01")
    assert values(memory) == ["second"]


def test_a_restatement_shows_once_and_keeps_the_start(memory):
    tell(memory, "Oslo", at="2024-01-01")
    tell(memory, "oslo", at="2024-05-01")
    (fact,) = memory.history("Ana", "p")
    assert (fact.value, fact.valid_from, fact.valid_to) == ("Oslo", moment("2024-01-01"), None)


def test_a_retraction_takes_the_restatements_and_leaves_past_beliefs(memory):
    tell(memory, "Oslo", at="2023-01-01")
    tell(memory, "Rome", at="2024-01-01")
    repeat = tell(memory, "Rome", at="2024-02-01")
    assert memory.retract(repeat.id, reason="misheard").status == "retracted"
    assert values(memory) == values(memory.as_of("2024-01-15")) == ["Oslo"]
    assert values(memory.as_of(known_at=repeat.recorded_at)) == ["Rome"]
    tell(memory, "Rome", at="2024-03-01")
    assert values(memory) == ["Rome"]


def test_what_supersedes_an_ending_of_any_value_ends_nothing(open_memory):
    memory = open_memory(llm=(model := Proposer()))
    tell(memory, "chess", at="2020", many=True)
    none = claim("Ana plays nothing now.", "Ana|p", action="end")
    model.tell(memory, "Ana plays nothing now.", none, at="2021")
    (row,) = memory.cypher("MATCH (f:Fact {space: $space, action: 'end'}) RETURN f.id AS id")
    tell(memory, "bridge", at="2022")
    tell(memory, "go", at="2023", supersedes=row["id"])
    assert values(memory) == ["bridge", "go"]


def test_an_ending_revives_nothing(memory):
    tell(memory, "Oslo", at="2023-01-01")
    ended = memory.end(tell(memory, "Rome", at="2024-01-01").id, at="2024-06-01")
    assert (ended.status, ended.valid_to) == ("ended", moment("2024-06-01"))
    assert (values(memory), values(memory.as_of("2024-05-31"))) == ([], ["Rome"])


def test_an_event_neither_expires_nor_replaces(memory):
    tell(memory, "Berlin", "ran", kind="event", at="2024-06-10", event_date="last month")
    tell(memory, "Paris", "ran", kind="event", at="2024-07-01", event_date="2025-04-13")
    assert values(memory, "ran") == values(memory.as_of("2024-07-02"), "ran") == ["Berlin", "Paris"]
    (period,) = memory.facts("Ana", "ran")[0].event_dates
    assert (period.start, period.precision) == (moment("2024-05-01"), "month")


def test_a_derived_fact_holds_only_while_all_its_premises_do(memory):
    home = tell(memory, "Oslo", "residence", at="2024-01-01")
    job = tell(memory, "Acme", "employer", at="2024-03-01")
    walk = tell(memory, "on foot", "commute", at="2024-01-01", derives=[home.id, job.id])
    tell(memory, "by day", "light", at="2024-01-01", derives=walk.id)
    move = tell(memory, "Rome", "residence", at="2024-09-01")
    for predicate in "commute", "light":
        (fact,) = memory.history("Ana", predicate)
        assert (fact.valid_from, fact.valid_to) == (moment("2024-03-01"), moment("2024-09-01"))
    assert [f.value for f in memory.why(walk.id).premises] == ["Oslo", "Acme"]
    memory.retract(move.id)
    assert values(memory, "light") == ["by day"]


def test_a_derived_fact_never_displaces_a_stated_one(memory):
    premise = tell(memory, "Oslo", "residence", at="2024-01-01")
    tell(memory, "UTC", at="2024-02-01")
    tell(memory, "CET", at="2024-03-01", derives=premise.id)
    assert values(memory) == ["UTC"]


def test_a_state_ends_with_the_state_that_it_extends(memory):
    job = tell(memory, "Acme", "employer", at="2024-01-01")
    tell(memory, "payments", "team", at="2024-02-01", extends=job.id)
    tell(memory, "Birch", "employer", at="2024-06-01")
    assert (values(memory, "team"), values(memory.as_of("2024-05"), "team")) == ([], ["payments"])


def test_a_cycle_is_refused(memory):
    home = tell(memory, "Oslo", "residence", at="2024-01-01")
    zone = tell(memory, "CET", at="2024-01-01", derives=home.id)
    with pytest.raises(InputError, match="cycle"):
        tell(memory, "Rome", "residence", derives=zone.id)


def test_a_change_of_cardinality_is_a_new_revision(memory):
    tell(memory, "chess", at="2024-01-01")
    before = tell(memory, "go", at="2024-02-01").recorded_at
    tell(memory, "bridge", at="2024-03-01", many=True)
    assert values(memory) == ["bridge", "chess", "go"]
    assert values(memory.as_of(known_at=before)) == ["go"]


def test_a_late_arrival_reorders_the_version_chain(memory):
    first, last = tell(memory, "A", at="2024-01-01"), tell(memory, "C", at="2024-03-01")
    middle = tell(memory, "B", at="2024-02-01")
    assert [f.id for f in memory.why(first.id).replaced_by] == [middle.id]
    assert [f.id for f in memory.why(last.id).replaced] == [middle.id]
    then = memory.as_of(known_at=last.recorded_at)
    assert [f.id for f in then.why(first.id).replaced_by] == [last.id]
