"""Past a limit, the refusal names it, comes before the input is used up, and writes nothing."""

import io
import json
from functools import reduce
from itertools import repeat

import pytest

from bench.limits import inputs
from graphmem import LimitError, limits
from graphmem.ingest.readers import read, to_messages
from tests.chat_files import conversations, zipped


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


@pytest.mark.parametrize("item", ["Hi", ""])
def test_endless_messages_end(item, monkeypatch):
    monkeypatch.setattr(limits, "SESSION_MESSAGES", 50)
    with pytest.raises(LimitError, match="message 51: the session so far has 51 messages"):
        to_messages(repeat(item))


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
    data = inputs.Shape(unit, start).text(30_000_000).encode()
    stream = io.BytesIO(data)
    with pytest.raises(LimitError, match=f"^big: {message}"):
        list(read(stream, name="big"))
    assert stream.tell() < len(data)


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
