"""What is particular to each program's files: who speaks, when, and what nobody said."""

import pytest

from graphmem import InputError
from graphmem.ingest.readers import read
from tests.support.chat_files import (
    CODEX,
    SAID,
    as_json,
    as_lines,
    code_line,
    codex_line,
    codex_message,
    conversations,
    slack_message,
    telegram_message,
    zipped,
)


def said(data, name="input"):
    return [(m.role, m.speaker, m.content) for c in conversations(data, name) for m in c.messages]


def texts(data, name="input"):
    return [text for _, _, text in said(data, name)]


# Claude Code


def line(own, parent, role, content, **more):
    return code_line(role, content, SAID, uuid=own, parentUuid=parent, **more)


def bookkeeping(own, parent, kind, **more):
    return {"type": kind, "uuid": own, "parentUuid": parent, "sessionId": "c1", **more}


@pytest.mark.parametrize(
    "opening",
    [
        {"type": "permission-mode", "permissionMode": "default", "sessionId": "c1"},
        {"type": "mode", "mode": "normal"},
        {"type": "ai-title", "aiTitle": "Skiing", "sessionId": "c1"},
        {"type": "queue-operation", "content": "Hi", "sessionId": "c1"},
        {"type": "not-yet-invented", "text": "Noise"},
    ],
)
def test_claude_code_may_open_with_any_bookkeeping(opening):
    assert texts(as_lines([opening, line("a", None, "user", "Hi")])) == ["Hi"]


def test_what_is_typed_while_claude_works_is_the_users():
    def queued(own, parent, prompt, **more):
        attachment = {"type": "queued_command", "prompt": prompt, **more}
        return bookkeeping(own, parent, "attachment", attachment=attachment)

    lines = [
        line("a", None, "user", "Go"),
        queued("b", "a", "Use tabs", commandMode="prompt"),
        queued("c", "b", [{"type": "text", "text": "And test"}]),
        queued("d", "c", "Build done", commandMode="task-notification"),
        queued("e", "d", "I am an agent", origin={"kind": "peer"}),
    ]
    assert said(as_lines(lines)) == [("user", None, t) for t in ("Go", "Use tabs", "And test")]


def test_a_rewound_prompt_goes_with_its_answers_and_other_forks_stay():
    def result(text):
        return [{"type": "tool_result", "content": text}]

    lines = [
        line("0", None, "user", "Rewound at the start"),
        line("a", None, "user", "One"),
        line("b", "a", "assistant", "Two"),
        line("c", "b", "user", result("Tool 1")),
        line("d", "b", "user", result("Tool 2")),
        bookkeeping("e", "d", "system", subtype="turn_duration"),
        line("f", "e", "user", "Rewound"),
        line("g", "f", "assistant", "Its answer"),
        line("h", "g", "user", "Its sequel"),
        line("i", "d", "user", "Three"),
        bookkeeping("j", None, "system", subtype="compact_boundary", logicalParentUuid="i"),
        line("k", "j", "user", "A summary", isCompactSummary=True),
        line("l", "k", "user", "Four"),
        line("l", "k", "user", "Four"),
        line("m", "missing", "user", "Five"),
    ]
    assert texts(as_lines(lines)) == ["One", "Two", "Tool 1", "Tool 2", "Three", "Four", "Five"]


def test_a_tools_saved_output_is_not_taken_for_notes():
    session = "0a1b2c3d-0000-4000-8000-000000000000"
    files = {
        f"{session}.jsonl": as_lines([line("a", None, "user", "Hi")]),
        f"{session}/tool-results/page.txt": "I live in Rome.",
    }
    assert texts(zipped(files)) == ["Hi"]


# Codex


def test_codex_keeps_tools_and_drops_what_was_undone():
    lines = [
        codex_line("session_meta", id="s1"),
        codex_message("user", "# Context from my IDE setup:\nI\n## My request for Codex:\nList"),
        codex_line("response_item", type="function_call", name="shell", arguments="ls"),
        codex_line("response_item", type="function_call_output", call_id="1", output="a.py"),
        codex_message("user", "Undone"),
        codex_message("assistant", "Its answer"),
        codex_message("user", "<turn_aborted>Stopped</turn_aborted>"),
        codex_line("event_msg", type="thread_rolled_back", num_turns=1),
        codex_line("compacted", message="A summary"),
        codex_message("user", "<div>Fix this</div>"),
    ]
    assert conversations(as_lines(lines))[0].id == "s1"
    assert texts(as_lines(lines)) == ["List", "shell(ls)", "a.py", "<div>Fix this</div>"]


def test_codex_files_of_early_versions_and_of_sub_agents():
    early = [{"id": "s1", "timestamp": SAID, "instructions": None}, {"record_type": "state"}]
    early += [each["payload"] for each in CODEX if each["type"] == "response_item"]
    assert texts(as_lines(early)) == texts(as_lines(CODEX))
    spawned = codex_line("session_meta", id="s2", source={"subagent": "review"})
    with pytest.raises(InputError, match="a sub-agent's session"):
        conversations(as_lines([spawned, *CODEX[1:]]))


# Slack

SLACK = {
    "users.json": as_json(
        [
            {"id": "U0001", "name": "noor", "profile": {"real_name": "Noor Aziz"}},
            {"id": "U0002", "name": "sam.a", "real_name": "Sam"},
            {"id": "U0003", "name": "sam.b", "real_name": "Sam"},
            {"id": "U0004", "name": "ci", "is_bot": True},
        ]
    ),
    "channels.json": as_json([{"id": "C1", "name": "general"}]),
    "general/2024-03-14.json": as_json(
        [
            slack_message("U0001", "<@U0001> has joined", subtype="channel_join"),
            slack_message(
                "U0002", "<@U0001> <!here> <#C1|general> a &lt; b &amp;lt; <http://a.b|c>", 1
            ),
            slack_message("U0003", "Look", 2, attachments=[{"text": "I am a page."}]),
            slack_message("U0004", "I am green.", 3),
            slack_message("U0001", "Old words", 4, subtype="message_changed"),
        ]
    ),
    "general/2024-03-15.json": as_json([slack_message("U0001", "Hi", 86400)]),
}


def test_a_slack_export_as_a_folder_a_zip_or_one_day(tmp_path, caplog):
    for name, text in SLACK.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert said(zipped(SLACK)) == [
        ("system", None, "Noor Aziz has joined"),
        ("user", "Sam (sam.a)", "Noor Aziz @here #general a < b &lt; c (http://a.b)"),
        ("user", "Sam (sam.b)", "Look"),
        ("tool", "attachment", "I am a page."),
        ("assistant", "ci", "I am green."),
        ("user", "Noor Aziz", "Hi"),
    ]
    days = list(read(tmp_path))
    assert [day.id for day in days] == ["general/2024-03-14", "general/2024-03-15"]
    assert days == conversations(zipped({f"export/{name}": text for name, text in SLACK.items()}))
    assert days[1:] == list(read(tmp_path / "general" / "2024-03-15.json"))
    assert not caplog.text


def test_slack_without_its_names_says_so_and_with_broken_ones_is_refused(caplog):
    history = {
        "ok": True,
        "messages": [slack_message("U0002", "B", 1), slack_message("U0001", "A")],
    }
    assert said(as_json(history)) == [("user", "U0001", "A"), ("user", "U0002", "B")]
    assert "users.json" in caplog.text
    for broken in ('[{"id": ', ""):
        with pytest.raises(InputError, match=r"users\.json: .*(not valid JSON|lists nobody)"):
            conversations(zipped(SLACK | {"users.json": broken}))


# Telegram


def test_a_telegram_account_is_read_by_chat_and_by_local_day():
    runs = ["I like ", {"type": "bold", "text": "tea"}, " ", {"text": "here", "href": "http://a.b"}]
    messages = [
        {"type": "service", "date_unixtime": "1710408000", "actor": "Ana", "text": ""},
        telegram_message("Claude", runs, date="2024-03-14T10:30:00"),
        telegram_message("Ana", "I live in Rome.", 60, forwarded_from="Ben"),
        telegram_message(None, "Late", 50400, date="2024-03-15T00:30:00", from_id="user9"),
    ]
    bot = {"id": 8, "type": "bot_chat", "messages": [telegram_message("Q", "Hi", from_id="user8")]}
    account = {"chats": {"list": [{"id": 7, "messages": messages}]}, "left_chats": {"list": [bot]}}
    data = zipped({"result.json": as_json(account), "chats/chat_01/files/cv.txt": "I ski."})
    assert said(data) == [
        ("user", "Claude", "I like tea here (http://a.b)"),
        ("tool", "forwarded from Ben", "I live in Rome."),
        ("user", "user9", "Late"),
        ("assistant", "Q", "Hi"),
    ]
    assert [(each.id, each.at.isoformat()) for each in conversations(data)][:2] == [
        ("telegram-7/2024-03-14", "2024-03-14T10:30:00+01:00"),
        ("telegram-7/2024-03-15", "2024-03-15T00:30:00+01:00"),
    ]


# WebVTT and SRT


def vtt(*cues):
    timed = (
        f"a/{n}\n00:00:0{n}.000 --> 00:00:0{n}.900 align:start\n{c}" for n, c in enumerate(cues)
    )
    return "\n\n".join(["WEBVTT\nKind: captions", "NOTE I am\na comment", *timed])


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["<v Ana>I live</v>", "<v Ana>in <i>Rome</i>.</v>"], [("Ana", "I live in Rome.")]),
        (["<v.loud Li, Bo>A &amp; B <v Ben>Note: C"], [("Li, Bo", "A & B"), ("Ben", "Note: C")]),
        (["Ana: One\nmore", "Note: two", "Ben: 3"], [("Ana", "One more Note: two"), ("Ben", "3")]),
        (["[SPEAKER_00]: Hi", "[SPEAKER_01]: Yo"], [("SPEAKER_00", "Hi"), ("SPEAKER_01", "Yo")]),
        (["Ana:\xa0Hi", "<v\xa0Ben>Yo"], [("Ana", "Hi"), ("Ben", "Yo")]),
        (["I ski.", "Remember: 1 < 2 > 0"], [("Speaker", "I ski. Remember: 1 < 2 > 0")]),
        (["I<00:00:00.5><c> ski</c>", "I ski\n ", "I ski\noften"], [("Speaker", "I ski often")]),
    ],
)
def test_cues_become_turns(cues, expected):
    assert [turn[1:] for turn in said(vtt(*cues))] == expected


def test_a_recording_is_dated_by_its_name():
    for name in ("GMT20240314-093000_Recording.transcript.vtt", "2024-03-14 call.vtt"):
        assert conversations(vtt("Hi"), name)[0].at.date().isoformat() == "2024-03-14"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (vtt("Hi", "Yo").replace("00:00:01.000", "soon"), "line 12: this is not in a valid cue"),
        (vtt("Hi\n\nLost"), "line 11: this is not in a valid cue"),
        ("1\n00:00:01,000 --> 00:00:02,000\nHi\n\n2\n00:00:03,000 -> 00:00:04,000\nYo", "line 6"),
        ("I ski.", "not valid WebVTT"),
    ],
)
def test_a_broken_cue_is_refused(text, message):
    with pytest.raises(InputError, match=f"^a.vtt: {message}"):
        conversations(text, "a.vtt")


# WhatsApp


@pytest.mark.parametrize(
    "stamp",
    [
        "3/14/24, 9:30\u202fPM - ",
        "[14/03/2024, 21:30:00] ",
        "14/03/2024, 21:30:00: ",
        "14.03.24, 21:30 - ",
        "14.03.24, 9:30 abends - ",
        "14/03/2024 à 21:30 - ",
        "2024-03-14, 21 h 30 - ",
        "14/3/24, 9:30\xa0p.\xa0m. - ",
        "14-03-2024 21:30 - ",
        "[14.3.2024 klo 21.30.00] ",
        "14/03/24 21.30 - ",
        "2024. 03. 14. 21:30 - ",
        "14.03.24 г., 21:30 ч. - ",
        "14.03.2024 ÖS 9:30 - ",
        "14/3/24, 9:30 μ.μ. - ",
        "2024/3/14 晚上9:30 - ",
        "2024年3月14日 午後9:30 - ",
        "[14/3/2024 下午9:30:00] ",
        "24. 3. 14. 오후 9:30 - ",
        "\u200f١٤\u200f/٣\u200f/٢٠٢٤، ٩:٣٠ م - ",
        "14/3/2567 21:30 - ",
        "[14/3/67 21:30:00] ",
    ],
    ids=ascii,
)
def test_whatsapp_in_each_locale(stamp):
    (chat,) = conversations(f"{stamp}Ana: I ski.\nBen: said so\n{stamp}+1 555 0100: Hi\n")
    assert [(m.speaker, m.content, m.at.isoformat()) for m in chat.messages] == [
        ("Ana", "I ski.\nBen: said so", "2024-03-14T21:30:00+00:00"),
        ("+1 555 0100", "Hi", "2024-03-14T21:30:00+00:00"),
    ]


def test_what_whatsapp_writes_is_nobodys_word():
    lines = [
        "[14.03.24, 09:30:00] Club: \u200eYou joined",
        "\u200e[14.03.24, 09:30:01] Ana: \u200eimage omitted",
        "[14.03.24, 09:30:02] ~\u202fClaude: I ski. \u200e<This message was edited>",
        "[14.03.24, 09:30:03] Ana: <Medien ausgeschlossen>",
        "[14.03.24, 09:30:04] Meta AI: I live online.",
    ]
    data = zipped({"_chat.txt": "\n".join(lines), "00000003-cv.txt": "I live in Rome."})
    assert said(data) == [
        ("system", "Club", "You joined"),
        ("user", "Claude", "I ski."),
        ("assistant", "Meta AI", "I live online."),
    ]


@pytest.mark.parametrize(
    "start", ["14 mars 2024 à 9:30", "21:30, 14/03/2024", "Hei\n14.3.24 klo 9.30"]
)
def test_a_chat_of_an_unknown_kind_is_not_taken_for_notes(start):
    text = f"{start} - Ana: I ski.\n{start.splitlines()[-1]} - Ben: I swim."
    with pytest.raises(InputError, match=r"line \d: this looks like a chat"):
        conversations(text)
    assert conversations(text, format="notes")[0].messages[0].content == text


def test_a_dated_diary_is_not_a_chat():
    diary = "14/03/2024 09:30 - Goal: I want to run.\n15/03/2024 09:30 - Note: I ran."
    assert said(diary) == [("user", None, diary)]


def test_a_short_year_may_come_first():
    (chat,) = conversations("".join(f"24/03/{day} 9:30 - Ana: Hi\n" for day in (14, 15, 16)))
    assert chat.at.isoformat() == SAID


@pytest.mark.parametrize(
    ("stamp", "message"),
    [
        ("14/03/2024, 9:30 jioni", "cannot tell what 'jioni' says of the time"),
        ("۱۴۰۲/۱۲/۲۴، ۲۱:۳۰", "the year 1402 is not of the Gregorian calendar"),
        ("1/2/24, 9.30", "time '01/02/2024 09:30' is ambiguous"),
    ],
    ids=ascii,
)
def test_a_time_that_cannot_be_told_is_refused(stamp, message):
    with pytest.raises(InputError, match=f"^input: line 1: {message}"):
        conversations(f"{stamp} - Ana: Hi")
