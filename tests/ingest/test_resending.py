"""What counts as new: each turn once, at its first date, and nothing that was said is dropped."""

from datetime import UTC, datetime, timedelta

import pytest

from graphmem import Conversation, Message
from graphmem.ingest import sessions, transcript
from graphmem.ingest.resending import Stored
from graphmem.ledger import tombstones
from graphmem.store.records import TombstoneRecord
from tests.support.resending_clients import Client
from tests.support.scripted_model import values

HOME, NICE, PASTA = ("user", "I live in Ghent."), ("assistant", "Nice."), ("user", "Pasta tips?")
BEES, NOTED = ("user", "I keep bees."), ("assistant", "Noted.")
INSULIN = ("user", "I took my insulin.")


def said(memory, session_id="s"):
    turns = memory.session(session_id).messages
    return [(turn.content, turn.at) for turn in turns if turn.role == "user"]


def send(memory, *calls):
    """Each call on a day of its own. Returns how many turns each added."""
    days = (f"2024-01-{day:02}" for day in range(1, 32))
    return [memory.add(turns, session_id="s", at=next(days), wait=False).turns for turns in calls]


@pytest.mark.parametrize("seed", range(3))
def test_a_resending_clients_turns_are_stored_once_at_their_first_dates(memory, seed):
    client = Client(seed)
    for messages, at in client.calls():
        memory.add(messages, session_id="s", at=at, wait=False)
    assert said(memory) == client.said


def test_the_same_holds_of_many_more_clients_with_no_store():
    for seed in range(80):
        client, session, log = Client(seed), None, []
        for messages, at in client.calls():
            sent = transcript.Transcript.of(messages, at, at, "s", None, "team", None)
            planned, _ = sessions.compare(sent.sent, session, log, {})
            if planned.turns:
                session, _ = sessions.records("space", sent, planned, 1, at)
                log += [
                    Stored(t.words, t.at, i, None) for i, t in enumerate(planned.turns, len(log))
                ]
        assert [(t.words.text, t.at) for t in log if t.words.role == "user"] == client.said, seed


def test_a_resent_transcript_revives_no_replaced_fact(memory):
    memory.add([("system", "09:00"), HOME, NICE], session_id="s", at="2024-01-01")
    memory.add("I moved to Lyon.", at="2024-03-01")
    again = memory.add([("system", "10:00"), HOME, NOTED, PASTA], session_id="s", at="2024-06-01")
    assert (again.turns, values(memory.facts("user", "residence"))) == (3, ["Lyon"])


TOOL = ("tool", "42")
CALLS = {
    "daily": ([[INSULIN]] * 3, [1, 1, 1]),
    "daily with a reply": ([[INSULIN, NOTED], [INSULIN, NOTED], [INSULIN, NICE]], [2, 2, 2]),
    "daily when asked": ([[NICE, INSULIN]] * 2, [2, 2]),
    "daily in a transcript": ([[INSULIN, NOTED] * n for n in (1, 2, 3)], [2, 2, 2]),
    "daily after a resend": (
        [[HOME, NICE], [HOME, NICE, BEES], [INSULIN, NOTED], [INSULIN, NOTED]],
        [2, 1, 2, 2],
    ),
    "unchanged": ([[HOME, NICE, BEES]] * 2, [3, 0]),
    "the first reply again": ([[HOME, NICE], [HOME, NICE, BEES], [HOME, NOTED]], [2, 1, 1]),
    "the first turn edited": ([[HOME, NICE, BEES], [INSULIN, NICE, BEES, NOTED]], [3, 2]),
    "tool calls left out": ([[HOME, TOOL, TOOL, NICE], [HOME, NICE, BEES]], [4, 1]),
    "an agent's run": ([[HOME, TOOL], [HOME, TOOL, TOOL, NICE]], [2, 2]),
    "back to a branch": (
        [[HOME, NICE, BEES, NOTED], [HOME, NICE, INSULIN, NICE], [HOME, NICE, BEES, NOTED, PASTA]],
        [4, 2, 1],
    ),
    "typed again": (
        [
            [HOME, NICE, BEES, NICE, INSULIN],
            [HOME, NICE, BEES, NOTED],
            [HOME, NICE, BEES, NOTED, INSULIN],
        ],
        [5, 1, 1],
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_how_many_turns_are_new(memory, name):
    calls, expected = CALLS[name]
    assert send(memory, *calls) == expected


def test_single_turns_count_again_unless_they_are_replayed(memory, space):
    assert [memory.add(t, session_id="now").turns for t in (HOME, HOME, BEES, HOME)] == [1, 0, 1, 1]
    assert memory.in_space(space, actor="bo").add(HOME, session_id="now").turns == 1
    calls = [[INSULIN], [BEES], [INSULIN]]
    assert send(memory, *calls) + send(memory, *calls) == [1, 1, 1, 0, 0, 0]


def test_turns_with_times_of_their_own_are_told_apart_by_them(memory):
    days = [[Message(content=t, at=datetime(2024, 1, d, tzinfo=UTC)) for t in "AB"] for d in (1, 2)]
    assert [memory.add(turns, session_id="s").turns for turns in days * 2] == [2, 2, 0, 0]


def test_a_long_session_is_not_read_whole(memory, monkeypatch):
    turns = [("user", f"Line {number}.") for number in range(300)]
    memory.add(turns, session_id="s", wait=False, at="2024-01-01")
    read, read_turns = [], sessions.read_turns
    monkeypatch.setattr(sessions, "read_turns", lambda *a: read.extend(r := read_turns(*a)) or r)
    assert memory.add([turns[0], *turns[-4:], PASTA], session_id="s", wait=False).turns == 1
    assert len(read) < 40
    assert memory.add(turns[100:104], session_id="s", wait=False, at="2024-01-01").turns == 0


@pytest.mark.parametrize(
    ("stored", "sent"),
    [
        ("The token is [REDACTED], on [REDACTED].", "The token is next-page, on main."),
        (f"Use sk-{'a1B2c3D4' * 5} now.",) * 2,
    ],
    ids=["redacted then", "redacted now"],
)
def test_a_turn_that_format_1_redacted_otherwise_is_the_same(memory, monkeypatch, stored, sent):
    def in_format_1(*given, records=sessions.records):
        session, chunks = records(*given)
        return session, [
            chunk.model_copy(update={"chain": "1", "text": stored}) for chunk in chunks
        ]

    with monkeypatch.context() as patch:
        patch.setattr(sessions, "records", in_format_1)
        memory.add(sent, session_id="s")
    assert memory.add([("user", sent), NICE, PASTA], session_id="s").turns == 2


def conversation(text, at=None):
    return Conversation(messages=[Message(content=text)], at=at and datetime(at, 1, 1, tzinfo=UTC))


@pytest.mark.parametrize("place", range(3))
def test_an_undated_conversation_outranks_no_dated_one_of_its_import(memory, place):
    given = [conversation("I live in Rome.", 2023), conversation("I live in Oslo.", 2021)]
    given.insert(place, conversation("I live in Lima. I like jazz."))
    receipts = memory.add_many(iter(given))
    assert values(receipts[place].added) == ["Lima", "jazz"]
    assert values(memory.history("user", "residence")) == ["Lima", "Oslo", "Rome"]
    assert values(memory.facts("user")) == ["jazz", "Rome"]
    assert [
        receipt.turns
        for receipt in memory.add_many(given[::-1]) + memory.add_many(given[place:][:1])
    ] == [0] * 4


def test_only_an_import_with_no_dates_at_all_is_of_today(memory):
    memory.add("I live in Rome.", at="2023")
    memory.add_many(["I live in Oslo.", conversation("Hello.", 2024)])
    assert values(memory.facts()) == ["Rome"]
    memory.add_many(["I live in Lima."])
    assert values(memory.facts()) == ["Lima"]


def test_an_erased_transcript_stays_erased_however_it_is_resent(memory):
    memory.add([HOME, NICE], session_id="s", at="2023-01-01")
    memory.erase(session_id="s")
    grown = [HOME, NICE, BEES, NOTED]
    calls = [HOME, NICE], grown, grown, [*grown, PASTA], [HOME, NICE, INSULIN], [INSULIN]
    assert send(memory, *calls) == [0, 2, 0, 1, 1, 1]
    receipt = memory.add(HOME, session_id="s")
    assert [(r.check, r.text) for r in receipt.rejected] == [("erased", "1 erased turn")]
    assert "Ghent" not in repr(memory.session("s"))


def test_an_erased_last_turn_stays_erased_until_it_is_said_after_others(memory):
    memory.add([BEES, NOTED, HOME], session_id="s")
    memory.erase(entity="Ghent")
    chat = [BEES, NOTED, HOME, NICE, PASTA, NOTED]
    assert send(memory, chat[:3], chat, [*chat, HOME], [*chat, HOME]) == [0, 3, 1, 0]


def test_erased_words_that_were_said_again_do_not_shift_a_resent_transcript(memory):
    memory.add([INSULIN, NOTED], session_id="s", at="2023-01-01")
    memory.erase(session_id="s")
    chat = [INSULIN, NOTED, HOME, NICE, BEES, NICE, INSULIN, NOTED]
    assert send(memory, chat[:6], chat, [*chat, PASTA]) == [4, 2, 1]


DOCUMENT = "\n\n".join(f"Clause{i} applies to every order. " * 100 for i in range(3))


def test_erased_words_that_are_said_anew_count_again(memory, monkeypatch):
    def months_ago(**fields):
        return TombstoneRecord(**fields | {"erased_at": fields["erased_at"] - timedelta(days=90)})

    memory.add([HOME, BEES], session_id="s", at="2023-01-01")
    memory.add(f"{DOCUMENT} Returns take 30 days.", session_id="policy")
    with monkeypatch.context() as patch:
        patch.setattr(tombstones, "TombstoneRecord", months_ago)
        memory.erase(everything=True)
    assert memory.add(HOME, session_id="s", at="2023-01-01").turns == 0
    assert memory.add(HOME, session_id="s", at="2025-06-01").turns == 1
    assert memory.add(BEES, session_id="s").turns == 1
    memory.add(edition := f"{DOCUMENT} Returns take 14 days.", session_id="policy")
    assert memory.session("policy").messages[0].content == edition
    assert memory.add(edition, session_id="policy").turns == 0


def test_a_passage_that_was_erased_from_a_document_stays_out_of_its_next_edition(memory):
    memory.add(f"Ask Quixanthe. {DOCUMENT} Returns take 30 days.", session_id="s", at="2023")
    memory.erase(entity="Quixanthe")
    receipt = memory.add(f"Ask Quixanthe. {DOCUMENT} Returns take 14 days.", session_id="s")
    assert [rejection.check for rejection in receipt.rejected] == ["erased"]
    assert "14 days" in repr(memory.session("s")) and "Quixanthe" not in repr(memory.session("s"))
