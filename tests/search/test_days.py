"""Counts, agendas and named days, in the asker's zone."""

import re

import pytest

from tests.support.toy_models import ToyEmbedder

DAYS = ["2023-03-04", "2023-09-11", "2024-03-18"]


@pytest.mark.parametrize("said", ["I donated blood.", "Hoy doné sangre, blood.", None])
def test_each_occurrence_comes_with_its_date(memory, said):
    for at in DAYS:
        if said:
            memory.add(said, at=at)
        else:
            memory.remember("Ana gave blood.", kind="event", at=at)
    text = str(memory.context("How many times was blood given?"))
    assert [at for at in DAYS if at in text] == DAYS


def test_a_repeat_within_a_day_comes_with_its_time(memory):
    for at in ("2024-03-04T08:05Z", "2024-03-04T15:30Z"):
        memory.add("Coffee time.", at=at)
    assert "Coffee time. (also said 2024-03-04 08:05)" in str(memory.context("coffee"))


def test_conversations_of_one_day_are_told_apart(memory):
    memory.add("I spilled my coffee.", at="2024-03-04T15:30+01:00")
    memory.add("I bought a coffee.", at="2024-03-04T08:05+01:00")
    memory.add("The coffee is gone.", at="2024-03-05T09:00+01:00")
    assert str(memory.context("coffee")).splitlines()[2:-1] == [
        "Monday 2024-03-04, conversation at 08:05:",
        "[1] user: I bought a coffee.",
        "Monday 2024-03-04, conversation at 15:30:",
        "[2] user: I spilled my coffee.",
        "Tuesday 2024-03-05:",
        "[3] user: The coffee is gone.",
    ]


@pytest.mark.parametrize("embedder", [False, ToyEmbedder()])
def test_an_agenda_has_what_lies_ahead_the_next_first(open_memory, embedder):
    memory = open_memory(embedder=embedder)
    for name, date in ("Dentist", "04-24"), ("Lisbon", "04-18"), ("Concert", "03-20"):
        memory.remember(f"{name}.", kind="event", event_date=f"2025-{date}", at="2025-03-01")
    memory.remember("Graz office.", kind="state", valid_from="2025-09-01", at="2025-03-01")
    view = memory.as_of("2025-04-12")
    for question in ("What's coming up?", "Do I have any plans?", "Show my calendar"):
        found = [hit.text for hit in view.context(question).hits]
        assert found == ["Lisbon.", "Dentist.", "Graz office."]
    assert not view.context("Suggest reading for planning a large herb garden").hits
    assert [hit.text for hit in view.context("What is on next week?").hits] == ["Lisbon."]


def test_a_named_day_outranks_its_neighbours(memory):
    memory.add("I ate ramen for lunch yesterday.", at="2024-03-04T09:00Z")
    memory.add("I ate tacos for lunch today.", at="2024-03-04T13:00Z")
    memory.add("I ate curry for lunch today.", at="2024-03-05T13:00Z")
    view = memory.as_of("2024-03-05T15:00Z")
    for when, dish in ("yesterday", "tacos"), ("today", "curry"), ("on March 3", "ramen"):
        assert dish in view.search(f"What did I eat for lunch {when}?")[0].text


def test_today_is_in_the_given_zone_or_else_in_that_of_the_latest_turn(open_memory):
    ana, ben = open_memory(actor="ana"), open_memory(actor="ben")
    ana.add("I ate tacos.", at="2024-03-05T13:00-11:00")
    ana.add("I ate curry.", at="2024-03-07T13:00+14:00", visibility="private")
    for at in ("2024-03-05T23:00-11:00", "2024-03-05T01:00+09:00", "2024-03-05"):
        assert "Today is Tuesday 2024-03-05." in str(ana.as_of(at).context("tacos"))
    for reader, zone in (ana, "+1400"), (ben, "-1100"):
        for context in reader.context("tacos"), reader.as_of().context("tacos"):
            assert f"{context.valid_at:%z}" == zone
            assert re.search(rf"Today is \w+ {context.valid_at:%Y-%m-%d}", str(context))
            again = reader.as_of(context.valid_at, known_at=context.known_at)
            assert again.context("tacos") == context
