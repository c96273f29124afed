"""A correction takes the place of the fact that it corrects."""

import pytest

from tests.temporal.test_timeline import moment, tell, values


def years(view, predicate="p"):
    facts = view.history("Ana", predicate)
    return [(f.value, f.valid_from.year, f.valid_to and f.valid_to.year) for f in facts]


@pytest.mark.parametrize("fate", ["corrected", "retracted", "beaten", "repeated", "run out"])
@pytest.mark.parametrize("later", [1, 20], ids=["short slot", "long slot"])
def test_correcting_an_old_fact_leaves_what_came_after_it(memory, fate, later):
    wrong = tell(memory, "Oslo", at="2000-01-01")
    moves = [tell(memory, f"town {n}", at=f"{2003 + n}-01-01").value for n in range(later)]
    if fate == "corrected":
        tell(memory, "Bodø", corrects=wrong.id)
    elif fate == "retracted":
        memory.retract(wrong.id)
    elif fate == "beaten":
        tell(memory, "Bodø", at="2000-01-01")
    elif fate == "repeated":
        first, wrong = wrong, tell(memory, "Oslo", at="2001-01-01")
        tell(memory, "Bergen", corrects=first.id)
    else:
        tell(memory, "Oslo", at="2001-01-01", valid_to="2002-01-01")
    tell(memory, "Bergen", corrects=wrong.id)
    assert values(memory.as_of("2000-06")) == ["Bergen"]
    assert [values(memory.as_of(f"{2003 + n}-06")) for n in range(later)] == [[m] for m in moves]
    assert (values(memory), memory.verify()) == (moves[-1:], [])


def test_the_second_correction_of_a_current_fact_wins(memory):
    wrong = tell(memory, "Oslo", at="2020-01-01")
    for value in "Bodø", "Bergen":
        tell(memory, value, corrects=wrong.id)
    assert values(memory) == values(memory.as_of("2020-06")) == ["Bergen"]


def test_a_correction_has_its_inherited_dates_for_what_refers_to_it(memory):
    typo = tell(memory, "Bregen", corrects=tell(memory, "Oslo", at="2020-01-01").id)
    tell(memory, "Rome", at="2022-01-01")
    for _ in range(2):
        tell(memory, "Bergen", corrects=typo.id)
    assert years(memory) == [("Bergen", 2020, 2022), ("Rome", 2022, None)]

    right = tell(memory, "Birch", "q", corrects=tell(memory, "Acme", "q", at="2020-01-01").id)
    tell(memory, "Elm", "q", supersedes=right.id, valid_from="2022-01-01")
    assert years(memory, "q") == [("Birch", 2020, 2022), ("Elm", 2022, None)]


@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize(
    "steps", ["value", "value value", "value again", "slot", "value slot", "wording"]
)
def test_the_correction_of_a_fact_that_is_over_is_over_too(memory, many, steps):
    first = fact = tell(memory, "Acme", at="2020-01-01", many=many)
    memory.end(fact.id, at="2022-01-01")
    for number, step in enumerate(steps.split()):
        value = "Acme" if step == "wording" else f"Firm {number}"
        wrong = first if step == "again" else fact
        fact = tell(memory, value, "q" if step == "slot" else "p", corrects=wrong.id)
    assert (fact.valid_from, fact.valid_to) == (moment("2020-01-01"), moment("2022-01-01"))
    assert (memory.facts(), memory.verify()) == ([], [])


@pytest.mark.parametrize("predicate", ["p", "q"])
def test_a_correction_that_is_ongoing_outlasts_the_ending(memory, predicate):
    wrong = memory.end(tell(memory, "Acme", at="2020-01-01").id, at="2022-01-01")
    fact = tell(memory, "Birch", predicate, corrects=wrong.id, ongoing=True)
    assert (fact.valid_from, fact.valid_to) == (moment("2020-01-01"), None)


def test_a_correction_is_not_said_before_the_one_that_it_corrects(memory):
    wrong = tell(memory, "Lyon", at="2020")
    tell(memory, "Oslo", at="2022")
    tell(memory, "Lille", corrects=tell(memory, "Lile", corrects=wrong.id).id, at="2024")
    assert years(memory) == [("Lille", 2020, 2022), ("Oslo", 2022, None)]


@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize("erased", [False, True])
def test_what_a_fact_replaced_returns_only_when_its_correction_is_retracted(memory, many, erased):
    tea = tell(memory, "tea", at="2020", many=many)
    wrong = tell(memory, "cocoa", at="2021", supersedes=tea.id)
    typo = tell(memory, "cofee", corrects=wrong.id)
    right = tell(memory, "coffee", corrects=typo.id)
    for fact in [typo, wrong] * erased:
        memory.erase(fact_id=fact.id)
        assert values(memory) == ["coffee"]
    assert years(memory) == [("tea", 2020, 2021), ("coffee", 2021, None)]
    memory.retract(right.id)
    assert (years(memory), memory.verify()) == ([("tea", 2020, None)], [])


@pytest.mark.parametrize("together", [False, True])
def test_the_last_correction_of_one_of_many_values_wins(memory, together):
    wrong = tell(memory, "tea", at="2020", many=True)
    rows = [{"text": value, "value": value, "corrects": wrong.id} for value in ("cofee", "coffee")]
    for batch in [rows] if together else [rows[:1], rows[1:]]:
        memory.remember_many(batch)
    assert years(memory) == [("coffee", 2020, None)]


def test_the_teams_correction_of_a_private_fact_has_its_dates_for_all(open_memory):
    ann, bo = open_memory(actor="ann"), open_memory(actor="bo")
    tell(ann, "Oslo", at="2022")
    wrong = tell(ann, "Gent", at="2021", visibility="private")
    tell(ann, "Ghent", corrects=wrong.id, visibility="team")
    assert years(ann) == years(bo) == [("Ghent", 2021, 2022), ("Oslo", 2022, None)]


def test_a_detail_goes_on_with_its_state_through_corrections_of_either(memory):
    job = tell(memory, "Acme", "employer", at="2020")
    typo = tell(memory, "paymnts", at="2021", extends=job.id)
    job = tell(memory, "Acme", "employer", corrects=job.id, valid_from="2019")
    assert years(memory) == [("paymnts", 2021, None)]
    tell(memory, "payments", corrects=typo.id)
    memory.end(job.id, at="2022")
    assert (years(memory), memory.verify()) == ([("payments", 2021, 2022)], [])
