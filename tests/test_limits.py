"""Past a limit, the refusal names it, comes before the input is used up, and writes nothing."""

import io
import json
import random
from datetime import UTC, datetime
from functools import reduce
from itertools import repeat

import pytest

from bench.limits import inputs
from graphmem import ExtractionRequest, LimitError, limits
from graphmem.ingest.offline import OfflineExtractor
from graphmem.ingest.readers import read, to_messages
from graphmem.protocols import Turn
from tests.support.chat_files import conversations, zipped


def nested(depth):
    return {"content": reduce(lambda inner, _: [inner], range(depth), "Hi")}


def test_calls_past_a_limit_are_refused_and_write_nothing(memory):
    long_query = "a" * (limits.QUERY_CHARS + 1)
    calls = {
        "message 2: the message has 1,000,001 characters; the limit is 1,000,000": lambda: (
            memory.add(["I live in Oslo.", "a" * (limits.MESSAGE_CHARS + 1)])
        ),
        "the session so far has 21,000,000 characters": lambda: memory.add(
            repeat("a" * limits.MESSAGE_CHARS)
        ),
        "nested more than 100 levels": lambda: memory.add(nested(5000)),
        "session_id has 501": lambda: memory.add("Hi", session_id="a" * 501),
        "metadata has": lambda: memory.add("Hi", metadata={"a": "a" * limits.METADATA_CHARS}),
        "text has 100,001": lambda: memory.remember("a" * (limits.FACT_CHARS + 1)),
        "query has 100,001": lambda: memory.search(long_query),
        "the query has 100,001": lambda: memory.cypher(long_query),
        "levels of nesting": lambda: memory.cypher("RETURN " + "(" * 5000),
    }
    for message, call in calls.items():
        with pytest.raises(LimitError, match=message):
            call()
    assert memory.history() == memory.search("Oslo Hi") == []


def test_input_at_a_limit_is_accepted():
    assert len(to_messages("a" * limits.MESSAGE_CHARS)[0].content) == limits.MESSAGE_CHARS
    assert conversations(json.dumps(nested(limits.NESTING - 1)))[0].messages[0].content == "Hi"


@pytest.mark.parametrize("item", ["Hi", "", {"content": ["Hi"]}])
def test_endless_messages_end(item, monkeypatch):
    monkeypatch.setattr(limits, "SESSION_MESSAGES", 50)
    with pytest.raises(LimitError, match="the session so far has 51 messages"):
        to_messages(repeat(item))


TURN = {"role": "user", "content": "Hi"}


@pytest.mark.parametrize(
    "give",
    [
        lambda count: to_messages([TURN | {"at": 0}] * count),
        lambda count: to_messages(repeat(TURN, count)),
        lambda count: to_messages(repeat(("user", "Hi"), count)),
        lambda count: next(read(io.BytesIO(json.dumps([TURN] * count).encode()))).messages,
        lambda count: next(read(io.BytesIO(b"role,text\n" + b"user,Hi\n" * count))).messages,
    ],
    ids=["a list", "dicts", "pairs", "JSON", "CSV"],
)
def test_too_many_messages_are_refused_before_one_is_read(give, monkeypatch):
    monkeypatch.setattr(limits, "SESSION_MESSAGES", 50)
    assert len(give(50)) == 50
    monkeypatch.setattr("graphmem.ingest.readers.fields.author", None)
    with pytest.raises(LimitError, match="has 51 messages"):
        give(51)


def test_counting_ahead_keeps_each_message_of_a_stream_that_reuses_its_dict():
    turn = dict(TURN)
    stream = (turn.update(content=text) or turn for text in ["a", ["b"], "c"])
    assert [message.content for message in to_messages(stream)] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("start", "unit", "message"),
    [
        ("", "word ", "the text so far has"),
        ("", '{"content": "Hi"}\n', "line 51: the session so far has 51 messages"),
        ("role,text\n", "user,Hi\n", "line 52: the session so far has 51 messages"),
        ('role,text\nuser,"', "a" * 999 + "\n", "line 2: the row is past the limit"),
        ('{"messages": [', "0,", "line 1: the JSON record has .* commas and brackets"),
        ("", "[", "line 1: it is nested more than 100 levels"),
    ],
    ids=["text", "JSON Lines", "rows", "a field", "a list", "nesting"],
)
def test_a_file_past_a_limit_is_not_read_to_its_end(start, unit, message, monkeypatch):
    monkeypatch.setattr(limits, "SESSION_MESSAGES", 50)
    monkeypatch.setattr(limits, "RECORD_VALUES", 5000)
    data = inputs.Shape(unit, start).text(30_000_000).encode()
    stream = io.BytesIO(data)
    with pytest.raises(LimitError, match=f"^big: {message}"):
        list(read(stream, name="big"))
    assert stream.tell() < len(data)


def test_a_line_of_an_export_past_the_limit_is_refused(memory, monkeypatch):
    monkeypatch.setattr(limits, "EXPORT_LINE_CHARS", 1000)
    with pytest.raises(LimitError, match="line 2 of the export, so far, has 1,001 characters"):
        memory.import_(io.StringIO("\n" + "a" * 5000))


def test_an_archive_that_expands_too_far_is_not_unpacked():
    with pytest.raises(LimitError, match=r"^a\.zip: unpacked, this archive .* 17,000,002 bytes"):
        conversations(zipped({"a.txt": "Hi", "b.txt": " " * 17_000_000}), "a.zip")


@pytest.mark.parametrize(
    "text",
    ["I ran today.\n" * 100_000, json.dumps({"role": "tool", "content": "I ran today." * 100_000})],
    ids=["notes", "tool output"],
)
def test_long_notes_and_tool_output_are_cut_into_turns(text):
    (conversation,) = conversations(text)
    assert len(conversation.messages) == 2
    assert "".join(m.content for m in conversation.messages).count("I ran today.") == 100_000


@pytest.mark.parametrize("name", inputs.FILES)
def test_the_benchmarks_hostile_files_are_read(name):
    shape = inputs.FILES[name]
    assert conversations(shape.text(2000), shape.name)


def test_the_benchmarks_hostile_texts_are_stored(memory):
    texts = [shape.text(300) for shape in inputs.TEXTS.values()]
    assert memory.add(texts).turns == len(texts)


# Fuzzing. The readers and the time-phrase parser have theirs beside their other tests.

SPEECH = """I moved to New York from Oslo last March, and my sister Mia's dog is called Rex.
Actually, I no longer work at Birch; I've been a nurse for three years now. We don't like olives.
My wife and I used to drive a red 2015 Golf, but we sold it on the 3rd. No, wait, I meant Rome!
We decided to use Postgres because it has joins. We rejected MongoDB. Never deploy on Fridays.
The deadline is now 4 May, not Friday. I'm 34, she's allergic to nuts, and he quit his job."""
NOISE = [*"\"'()[]{}*`#:;,.?!-—/$%\n\x00\u0301İß½٣", "'s", "n't", "...", "```", "9" * 30, "👩‍🎨"]


def garbled(seed):
    """Runs of ordinary words, cut anywhere and spliced with noise."""
    rng, words, pieces = random.Random(seed), SPEECH.split(), []
    for _ in range(rng.randint(1, 5)):
        start = rng.randrange(len(words))
        pieces += words[start : start + rng.randint(1, 8)]
        pieces += rng.sample(NOISE, rng.choice([0, 0, 1, 2]))
    text = "".join(piece + rng.choice([" "] * 9 + [""]) for piece in pieces)
    return rng.choice([str, str, str, str.lower, str.upper, str.title])(text)


def test_garbled_text_never_breaks_the_offline_extractor():
    extractor, said, found = OfflineExtractor(), datetime(2024, 6, 12, tzinfo=UTC), 0
    for seed in range(600):
        turn = Turn(index=0, role="user", speaker="user", text=garbled(seed), at=said)
        facts = extractor.extract(ExtractionRequest(turns=[turn])).facts
        assert all(fact.text.strip() for fact in facts), turn.text
        found += len(facts)
    assert found > 30


def test_garbled_text_leaves_a_sound_graph(memory):
    receipt = memory.add([garbled(seed) for seed in range(150)], at="2024-06-12")
    assert receipt.added
    assert memory.verify() == []
