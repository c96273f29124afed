"""The readers: every format, however it was saved, and the objects that SDKs return."""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem import ConfigError, InputError
from graphmem.ingest import vocabulary
from graphmem.ingest.readers import fields, read, to_messages
from tests.support.chat_files import (
    ANSWERED,
    ASKED,
    CHATGPT,
    EPOCH,
    FILES,
    GROUPS,
    MESSAGES,
    OTHER_MEMORIES,
    REPLIED,
    SAID,
    TIMED,
    as_json,
    as_lines,
    conversations,
    node,
    zipped,
)


def said(messages):
    return [(m.speaker or m.role, m.content) for m in messages]


def turns(data, name="input", **options):
    (conversation,) = conversations(data, name, **options)
    return said(conversation.messages)


def times(data, **options):
    found = conversations(data, **options)
    return [m.at and m.at.isoformat() for each in found for m in each.messages]


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_detected_and_keeps_its_times(name):
    assert turns(FILES[name]) == [("user", ASKED), ("assistant", ANSWERED)]
    assert times(FILES[name]) == ([SAID, REPLIED] if name in TIMED else [None, None])


SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "Windows-1252": lambda text: text.replace("【3†source】", "").encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines around": lambda text: f"\n\n{text}\n\n",
    "upper case": lambda text: re.sub(
        r"(?i)\b(user|human|assistant|role|content|messages|date|from)\b",
        lambda word: word[0].upper(),
        text,
    ),
    "zipped": lambda text: zipped({"a/chat.txt": text, "__MACOSX/._chat.txt": "junk"}),
}


@pytest.mark.parametrize("name", GROUPS)
def test_each_format_of_people_talking_is_detected(name):
    assert turns(GROUPS[name]) == [("Ana", ASKED), ("Ben", ANSWERED)]
    timed = not name.endswith((".vtt", ".srt"))
    assert times(GROUPS[name]) == ([SAID, REPLIED] if timed else [None, None])


@pytest.mark.parametrize("way", SAVED)
def test_how_a_file_was_saved_changes_nothing(way):
    for name, text in (FILES | GROUPS).items():
        assert conversations(SAVED[way](text), name) == conversations(text, name), name


ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "text", ["Zoë", "Un café", "Ça été à Noël", "I paid €5 — “ok”", "Viel „Spaß“"]
)
def test_a_short_text_is_read_in_every_listed_encoding(text, encoding):
    assert turns(text.encode(encoding)) == [("user", text)]


@pytest.mark.parametrize("text", ["→ ✓ ★ ±", "🎉🎉", "你好,世界", "Привет мир", "Hi"])
def test_valid_utf8_is_never_taken_for_another_encoding(text):
    assert turns(text) == [("user", text)]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_character_is_read_wherever_it_falls_in_a_large_file(encoding):
    letter = "é" if encoding == "cp1252" else "🎉"
    for length in (2**15, 2**16, 2**17, 2**18):
        for shift in range(4):
            text = ("some words " * 30_000)[: length - shift] + letter + " and more" * 20_000
            assert turns(text.encode(encoding)) == [("user", text)], (length, shift)


@pytest.mark.parametrize("gap", [0, 30_000])
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_file_in_two_encodings_is_refused(encodings, gap):
    first, second = ("Un café noir\n".encode(encoding) for encoding in encodings)
    with pytest.raises(InputError, match=rf"line (1|{gap + 2}): the text is not valid"):
        conversations(first + b"some words\n" * gap + second)


@pytest.mark.parametrize(
    "text",
    [
        '[{"content": "A"},\n{"content": "B"},\n]',
        '{"content": "A"},\n{"content": "B"},\n',
        '```json\n// say "hi\n{"content": "A"}\n\ufeff{"content": "B"}\n```',
        '[{"text": "A", "id": [NaN, -Infinity]}, {"text": "B", "id": 18446744073709551616}]',
    ],
)
def test_json_as_other_programs_write_it(text):
    assert turns(text, "a.json") == [("user", "A"), ("user", "B")]


def test_json_strings_are_kept_but_for_half_an_emoji():
    text = "NaN, ] // \\ud83d 🎉 \ud83d\u00e9 \udc00"
    assert turns(json.dumps({"content": text})) == [("user", text[:-4] + "\ufffdé \ufffd")]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("when", [SAID, "14.03.2024 09:30", "3/14/24 9:30 AM", "45365.3958333"])
def test_tables_as_spreadsheets_save_them(separator, when):
    rows = ["Chat export", "", "Created At,Sender, Message ,", f"{when},Ana,Hi,", ",,,"]
    text = "\n".join(rows).replace(",", separator)
    assert (turns(text), times(text)) == ([("Ana", "Hi")], [SAID])


def test_colour_codes_and_padding_are_dropped_in_every_format():
    text = "\x1b[32mI ski.\x1b[0m\x00"
    files = text, f"role,text\nuser,{text}\n", as_lines([{"content": text}, {"content": "\x00"}])
    assert [turns(file) for file in files] == [[("user", "I ski.")]] * 3


def test_interleaved_rows_are_gathered_by_conversation():
    found = conversations("chat_id,role,text\na,user,One\nb,user,Two\na,assistant,Three\n")
    assert [(c.id, [m.content for m in c.messages]) for c in found] == [
        ("a", ["One", "Three"]),
        ("b", ["Two"]),
    ]


def test_any_date_in_a_file_settles_the_order_of_day_and_month():
    def file(*days):
        return as_lines({"date": day, "messages": [{"content": "Hi"}]} for day in days)

    def months(text, **options):
        return [each.at.month for each in conversations(text, **options)]

    assert months(file("01/02/2024", "13/03/2024")) == [2, 3]
    assert months(file("01/02/2024", "03/13/2024")) == [1, 3]
    assert months(file("01/02/2024"), day_first=True) == [2]
    with pytest.raises(InputError, match="line 1: time '01/02/2024' is ambiguous"):
        months(file("01/02/2024", "13/03/2024", "03/13/2024"))


@pytest.mark.parametrize("unknown", [None, 0, "", "N/A", float("nan")])
def test_a_turn_with_no_time_takes_the_one_before(unknown):
    assert times(as_lines([MESSAGES[0], {"content": "Hi", "timestamp": unknown}])) == [SAID, SAID]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ana: I ski.\nOften.\nBen: Do you?", [("Ana", "I ski.\nOften."), ("Ben", "Do you?")]),
        ("You said:\nHi\nChatGPT said:\nHello", [("user", "Hi"), ("assistant", "Hello")]),
        ("\x1b[32mUser:\x1b[0m Hi\nAI: Hello", [("user", "Hi"), ("assistant", "Hello")]),
        (
            "User: Hi\nAssistant: See\n```\nUser: x\n```\nModel: T-100",
            [("user", "Hi"), ("assistant", "See\n```\nUser: x\n```\nModel: T-100")],
        ),
        (
            "3/14/24, 9:30 - Ana joined\n3/14/24, 9:31 - +1 555 0100: Hi\n3/14/24, 9:32 - B 🎉: Yo",
            [("system", "3/14/24, 9:30 - Ana joined"), ("+1 555 0100", "Hi"), ("B 🎉", "Yo")],
        ),
        (
            "Ana  9:30 AM\nHi\nBen  9:31 AM\nYo\nAna  9:32 AM\nBye",
            [("Ana", "Hi"), ("Ben", "Yo"), ("Ana", "Bye")],
        ),
    ],
)
def test_transcripts(text, expected):
    assert turns(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I live in Rome, with a role, and text.",
        "Name: Ana\nCity: Rome\nJob: nurse",
        "# Plan\n\nGoal: I want to run.\nNote: my knee hurts.",
        "Lunch  12:30\nGym  14:00\nLunch  12:30",
        "[A link](http://example.org) that I like",
    ],
)
def test_notes_are_the_users_own_words(text):
    assert turns(text) == [("user", text)]


def test_notes_are_dated_by_their_headings_or_their_name():
    journal = "Diary\n## 2024-03-14\nI ran.\n## 2 April 2024\nI swam."
    assert [at[:10] for at in times(journal)[1:]] == ["2024-03-14", "2024-04-02"]
    assert conversations("I ran.", "journal/2024-03-14.md")[0].at.day == 14


def test_the_format_can_be_named():
    assert turns("User: Hi\nAI: Yo", format="notes") == [("user", "User: Hi\nAI: Yo")]
    assert turns("ana: tea\nben: milk", format="transcript") == [("ana", "tea"), ("ben", "milk")]
    with pytest.raises(InputError, match=r"no format 'pdf'; use one of .*csv"):
        conversations("Hi", format="pdf")


def test_an_export_gives_only_its_conversations_also_through_a_pipe():
    files = {"conversations.json": as_json([CHATGPT]), "user.json": "{}", "file-1/a.txt": "Upload"}
    reader, writer = os.pipe()
    with open(writer, "wb") as pipe:
        pipe.write(zipped(files))
    with open(reader, "rb") as pipe:
        assert [(each.id, each.title) for each in read(pipe)] == [("c1", "Moving")]


def test_a_folder_is_read_in_order_and_other_files_are_reported(tmp_path, caplog):
    files = {"10.txt": "Ten", "2.TXT": "Two", ".a.txt": "Hidden", "package.json": '{"name": "x"}'}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert [each.messages[0].content for each in read(tmp_path)] == ["Two", "Ten"]
    assert "package.json" in caplog.text


def test_an_export_streams():
    stream = io.BytesIO(json.dumps([CHATGPT] * 5000).encode())
    next(read(stream))
    assert stream.tell() < len(stream.getvalue()) / 5


LOOP = {"mapping": {"a": {"parent": "b"}, "b": {"parent": "a"}}}


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.json", '[{"content": "Hi"},\n{"content": "Cut', "line 2, column 13: .*cut short"),
        ("a.jsonl", '{"content": "Hi"}\n{"content" "Hi"}', "line 2, column 12: not valid JSON"),
        ("a.jsonl", '{"content": "Hi"}\n{"colour": "red"}', "line 2: expected a message.*'colour'"),
        ("a.json", '{"messages": [{"content": "Hi", "at": "soon"}]}', "line 1, message 1: time"),
        ("a.json", json.dumps(LOOP), "line 1: its messages are each other's parents"),
        ("a.json", '{"content": ' + "1" * 5000 + "}", "line 1, column 13: .*too many digits"),
        ("a.json", '[\n{"content": "Hi"}\n', "line 2, column 18: .*cut short"),
        ("a.jsonl", '{"content": "Hi"}\n"Cut', "line 2, column 1: .*cut short"),
        ("a.jsonl", '{"content": 5}\nLog ends', "line 2, column 1: not valid JSON"),
        ("a.jsonl", '{"content": "Hi"}\n{"chat_messages": []}', "line 2: .*another format"),
        ("a.json", "// Nothing", "there are no messages"),
        ("a.csv", "role,text\nuser,Hi, you\n", "line 2: the row has 3 fields"),
        ("a.csv", 'role,text\nuser,Hi\nuser,"Hi\nuser,Yo\n', "line 3: .*a quote is never closed"),
        ("a.csv", "user,Hi\n", "line 1: no header names a column of text"),
        ("a.txt", "[01/02/2024 09:30] Ana: Hi", "line 1: time '01/02/2024 09:30' is ambiguous"),
        ("a.txt", "Hi\nПривет мир".encode("cp1251"), "line 2: the text is not valid UTF-8"),
        ("a.txt", "", "it is empty"),
        ("a.txt", bytes(range(256)), "this is binary data"),
        ("a.pdf", "%PDF-1.7", "this is a PDF"),
        ("a.zip", zipped({"a.txt": "Hi"})[:-9], "the zip archive is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_broken_file_is_named_with_the_place_and_the_cause(name, data, message):
    with pytest.raises(InputError, match=f"^{name}: {message}"):
        conversations(data, name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.json: cannot be read: No such file"):
        list(read(tmp_path / "gone.json"))


def test_adding_a_file_again_adds_nothing(memory):
    first, second = (as_json({"id": 1, "messages": [{"content": text}]}) for text in "ab")
    files = [FILES["chatgpt.json"], FILES["turns.csv"], FILES["plain.txt"], first, second]

    def add_all():
        return [r.turns for text in files for r in memory.add_many(conversations(text))]

    assert add_all()[-3:] == [2, 1, 1]
    assert not any(add_all())
    assert {fact.document_date.isoformat() for fact in memory.history()} >= {SAID}


# Message objects

TOOL_USE = [("assistant", "Looking."), ("weather", 'weather({"city": "Oslo"})')]
CALL = {"name": "weather", "arguments": '{"city": "Oslo"}'}


def test_openai_objects():
    from openai.types.chat import ChatCompletion
    from openai.types.responses import Response

    calls = [{"id": "1", "type": "function", "function": CALL}]
    message = {"role": "assistant", "content": "Looking.", "tool_calls": calls}
    completion = ChatCompletion.construct(choices=[{"index": 0, "message": message}])
    words = [{"type": "output_text", "text": "Looking."}]
    output = [
        {"type": "reasoning", "summary": []},
        {"type": "message", "role": "assistant", "content": words},
        {"type": "function_call", **CALL},
    ]
    response = Response.construct(object="response", output=output)
    choice = completion.choices[0]
    for value in (completion, choice, [choice.message], response, [response], response.output):
        assert said(to_messages(value)) == TOOL_USE
    assert said(to_messages({**message, "content": None})) == TOOL_USE[1:]


def test_anthropic_blocks_and_a_tools_result_is_not_the_users_word():
    blocks = [
        SimpleNamespace(type="thinking", thinking="Hmm."),
        SimpleNamespace(type="text", text="Looking."),
        SimpleNamespace(type="tool_use", name="weather", input={"city": "Oslo"}),
    ]
    result = [{"type": "tool_result", "content": "I live in Oslo."}, {"type": "image"}]
    messages = [SimpleNamespace(role="assistant", content=blocks), ("user", result)]
    assert said(to_messages({"system": "Be brief.", "messages": messages})) == [
        ("system", "Be brief."),
        *TOOL_USE,
        ("tool", "I live in Oslo."),
    ]


def test_langchain_objects_live_and_serialised():
    from langchain_core.load import dumpd
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict

    call = {"name": "weather", "args": {"city": "Oslo"}, "id": "1"}
    chat = [
        HumanMessage("Hi", name="Ana"),
        AIMessage("Looking.", tool_calls=[call]),
        ToolMessage("Rain", tool_call_id="1"),
    ]
    for value in (chat, {"messages": chat}, messages_to_dict(chat), [dumpd(m) for m in chat]):
        assert said(to_messages(value)) == [("Ana", "Hi"), *TOOL_USE, ("tool", "Rain")]


def test_pydantic_ai_messages_have_a_role_in_each_part():
    """The file is what `result.all_messages_json()` gave in pydantic-ai 2.84."""
    path = Path(__file__).parents[1] / "fixtures" / "pydantic-ai-messages.json"
    expected = [
        ("system", "You are Max. I work at Globex."),
        ("user", "I live in Oslo."),
        *TOOL_USE,
        ("weather", '{"sky": "I live in Rain."}'),
        ("assistant", "Noted. I live in Paris."),
    ]
    plain = json.loads(path.read_text())
    live = [
        SimpleNamespace(**{**each, "parts": [SimpleNamespace(**part) for part in each["parts"]]})
        for each in plain
    ]
    assert said(to_messages(plain)) == said(to_messages(live)) == expected
    assert turns(path.read_text()) == expected
    assert said(to_messages(live[-1])) == expected[-1:]


def test_zeps_older_messages_have_the_role_in_role_type():
    (message,) = to_messages({"role": "Me", "role_type": "assistant", "content": "Hi"})
    assert message.role == "assistant"


@pytest.mark.parametrize(
    ("record", "text", "rest"),
    [
        ({"id": "T-1", "customer": "Acme", "body": "It fails"}, "It fails", "id customer"),
        ({"name": "Deal", "value": 500, "open": False}, "500", "open"),
        ({"from": "a@b.org", "subject": "Rent", "body": "Hi", "cc": []}, "Hi", "subject"),
        ({"type": "sales_call", "text": "Went well", "value": 9}, "Went well", "type value"),
        ({"name": "Ana", "role": "engineer", "text": "Hi"}, "Hi", "role"),
        ({"question": "Why?", "answer": "So.", "tags": ["a"]}, "Why?", "tags"),
        ({"body": "It fails", "history": ["opened"]}, "It fails", "history"),
    ],
)
def test_the_other_fields_of_a_record_are_kept(record, text, rest):
    (in_file,) = conversations(as_json([record]))
    for found in (to_messages(record), to_messages([SimpleNamespace(**record)]), in_file.messages):
        assert (found[0].content, found[-1].role) == (text, "tool")
        assert json.loads(found[-1].content) == {name: record[name] for name in rest.split()}


def test_a_records_other_fields_can_be_found_and_a_message_has_none(memory):
    assert memory.add({"customer": "Acme", "status": "open", "body": "Export fails"}).turns == 2
    assert "Acme" in memory.search("Acme")[0].text
    assert turns("id,date,channel,author,text,reactions\n1,2024-03-14,dev,Ana,Hi,\n") == [
        ("Ana", "Hi")
    ]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["[Noor]: I ski."], [("Noor", "I ski.")]),
        (["<noor> I ski."], [("noor", "I ski.")]),
        (["[2024-03-14 09:30] [Noor Aziz (id 7)]: I ski."], [("Noor Aziz", "I ski.")]),
        (["See:\n[Noor]: A\nB\n[Ben]: C"], [("user", "See:"), ("Noor", "A\nB"), ("Ben", "C")]),
        (["Noor: A", "**Ben:** B", "[Cy] C"], [("Noor", "A"), ("Ben", "B"), ("Cy", "C")]),
        (["[noor aziz]:A", "[+31 6 1234]:\nB"], [("noor aziz", "A"), ("+31 6 1234", "B")]),
        (["[WARN]: I ski.", "<div> is broken", "[fun fact]: I ski."], None),
        (["Honestly: I ski."], None),
        (["Monday: I ran.", "Tuesday: I swam."], None),
        (["Diet: I am vegan.", "Job: I teach."], None),
        (["Noor: A", "Ben: B", "I ski."], None),
        (["[Note]: I ski.", "[docs]: https://example.org", "<b> bold </b>"], None),
    ],
)
def test_a_relayed_line_belongs_to_the_person_in_front_of_it(texts, expected):
    found = to_messages([{"role": "user", "content": text} for text in texts])
    assert said(found) == (expected or [("user", text) for text in texts])


def test_a_conversation_with_only_a_time_of_change_is_dated_by_it():
    tree = {"n": node(None, "user", "Hi")}
    (found,) = conversations(as_json({"mapping": tree, "create_time": 0, "update_time": EPOCH}))
    assert found.at.isoformat() == SAID


def test_a_plain_add_imports_no_format():
    code = "import sys, graphmem.ingest.pipeline; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "readers.messages" in loaded
    assert "readers.formats" not in loaded and "webvtt" not in loaded


def test_a_string_is_one_turn_verbatim():
    assert said(to_messages("User: Hi\nAI: Yo ")) == [("user", "User: Hi\nAI: Yo ")]


@pytest.mark.parametrize("value", [None, 5, b"Hi", {"role": "user"}, {"content": {"a": 1}}])
def test_other_values_are_refused_by_position(value):
    with pytest.raises(InputError, match=r"^message 2: "):
        to_messages(["Hi", value])


@pytest.mark.parametrize("way", list(SAVED)[:7])
def test_how_a_vocabulary_was_saved_changes_nothing(way, tmp_path):
    saved = SAVED[way]('entity_types = ["café"]\n[predicates.waters]\nmany = true\n')
    path = tmp_path / "own.toml"
    path.write_bytes(saved.encode() if isinstance(saved, str) else saved)
    loaded = vocabulary.load(path)
    assert "café" in loaded.entity_types and loaded.predicates["waters"].many


def test_a_broken_vocabulary_is_named_with_the_line(tmp_path):
    (tmp_path / "own.toml").write_text("[predicates.waters]\nmany = yes\n")
    with pytest.raises(ConfigError, match=r"own\.toml: .*line 2"):
        vocabulary.load(tmp_path / "own.toml")


# Fuzzing: whatever comes in, out come storable messages or an InputError.


def check_survives(data, name="input"):
    with suppress(InputError):
        for conversation in conversations(data, name):
            assert conversation.messages and conversation.model_dump_json()
            assert all(m.content.strip() for m in conversation.messages if m.role != "tool")


SEEDS = [text.encode() for text in (FILES | GROUPS).values()]
SEEDS += [
    zipped({"a.json": FILES["chatgpt.json"]}),
    *map(Path.read_bytes, OTHER_MEMORIES.iterdir()),
]
JUNK = st.binary(max_size=3) | st.sampled_from(
    [text.encode() for text in ('"', "\n", ":", "[", "}", ",", "**", "```", "\\ud800", "\xa0", "9")]
)
EDITS = st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 20), JUNK), max_size=4)
KEYS = [*fields.CONTENT[:5], *fields.ROLE[:4], "messages", "mapping", "chat_messages", "parent"]
KEYS += ["type", "id", "date", "time", "timestamp", "tool_calls", "choices", "parentUuid", "name"]
WORDS = ["user", "tool", "text", "tool_use", "tool_result", "document", "a", "\ud800", " ", SAID]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


@settings(max_examples=300)
@given(st.sampled_from(SEEDS), EDITS, st.sampled_from(["input", "a.csv", "a.json", "a.md"]))
def test_damaged_files(data, edits, name):
    for position, length, junk in edits:
        position %= len(data) + 1
        data = data[:position] + junk + data[position + length :]
    check_survives(data, name)


@settings(max_examples=150)
@given(VALUES)
def test_json_of_any_shape(value):
    check_survives(json.dumps(value), "a.json")
    with suppress(InputError):
        assert all(message.model_dump_json() for message in to_messages(value))
