"""`graphmem hook`, given what Claude Code gives a hook."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support import command
from tests.support.command import failure, ok, run
from tests.support.scripted_model import Failure, ScriptedModel, values

embedded, embedded_held_open = command.embedded, command.embedded_held_open
in_empty_folder = command.in_empty_folder

SETTINGS = Path(__file__).parents[2] / "examples" / "claude_code_settings.json"


def event(name, session="s1"):
    path = str(Path("transcript.jsonl").absolute())
    return json.dumps(
        {"hook_event_name": name, "session_id": session, "transcript_path": path, "cwd": "/"}
    )


def write_transcript(*texts, ending=""):
    lines = [{"type": "file-history-snapshot", "messageId": "0", "snapshot": {}}]
    for number, text in enumerate(texts):
        role = ("user", "assistant")[number % 2]
        lines.append(
            {
                "type": role,
                "uuid": f"u{number}",
                "parentUuid": f"u{number - 1}" if number else None,
                "sessionId": "s1",
                "timestamp": f"2025-03-01T10:00:{number:02}Z",
                "message": {"role": role, "content": text},
            }
        )
    Path("transcript.jsonl").write_text("".join(f"{json.dumps(x)}\n" for x in lines) + ending)


def start(options=""):
    return json.loads(ok(f"hook {options}", stdin=event("SessionStart", "s2")))


def test_the_briefing_is_given_and_not_stored_again(embedded):
    embedded.remember("Never deploy on Fridays.", kind="constraint")
    reply = start()
    briefing = embedded.briefing().text
    assert "Fridays" in briefing
    assert reply == {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": briefing}
    }
    write_transcript(f"{briefing}\nI live in Porto.", "Noted.")
    assert ok("hook --wait", stdin=event("SessionEnd")) == ""
    assert [turn.content for turn in embedded.session("s1").messages] == [
        "I live in Porto.",
        "Noted.",
    ]
    assert values(embedded.facts("user", "residence")) == ["Porto"]


def test_a_long_briefing_fits_what_claude_code_shows(embedded):
    for number in range(4):
        embedded.remember(f"Rule {number}: {'keep it simple, ' * 300}", kind="constraint")
    text = start("--budget 20000")["hookSpecificOutput"]["additionalContext"]
    assert 1000 < len(text) <= 10_000 < len(embedded.briefing(budget=20_000).text)
    assert text.endswith("</memory>")


def test_a_growing_transcript_is_stored_once_and_extracted_after_the_end(embedded, monkeypatch):
    said = ["I live in Porto.", "Noted.", "Use DB_PASS=swordfish", "Done."]
    for name, end in ("Stop", 2), ("PreCompact", 2), ("Stop", 4):
        write_transcript(*said[:end])
        assert ok("hook --actor claude --visibility private", stdin=event(name)) == ""
    assert "1 session not yet extracted" in start("--actor claude")["systemMessage"]

    children, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: children.append(popen(*a, **k)) or children[-1]
    )
    Path("graphmem.py").write_text("raise SystemExit('a file of the project ran')")
    monkeypatch.delenv("GRAPHMEM_SPACE")
    ok(
        "hook --actor claude --visibility private --space",
        embedded.space,
        stdin=event("SessionEnd"),
    )
    assert [child.wait(120) for child in children] == [0]

    claude = embedded.in_space(embedded.space, actor="claude")
    stored = [turn.content for turn in claude.session("s1").messages]
    assert stored == [*said[:2], "Use DB_PASS=[REDACTED]", "Done."]
    assert values(claude.facts("user", "residence")) == ["Porto"]
    assert embedded.sessions() == []


def test_claude_code_waits_for_no_model_or_embedder(embedded, monkeypatch):
    write_transcript(*(f"Step {number}." for number in range(50)))
    line = "hook --llm scripted --embedder openai:scripted"
    with ScriptedModel() as model:
        monkeypatch.setenv("GRAPHMEM_LLM_URL", model.url)
        monkeypatch.setenv("GRAPHMEM_EMBEDDER_URL", model.url)
        ok(line, stdin=event("Stop"))
        ok(line, stdin=event("SessionStart"))
        assert (model.requests, model.embedded) == ([], [])
        ok(f"{line} --wait", stdin=event("SessionEnd"))
    assert len(model.requests) == 1
    assert "Step 49." in str(model.embedded)
    assert embedded.pending() == []


def test_a_model_that_fails_loses_no_text_and_is_reported(embedded, monkeypatch):
    write_transcript("I live in Porto.", "Noted.")
    with ScriptedModel(default=Failure(401)) as model:
        monkeypatch.setenv("GRAPHMEM_LLM_URL", model.url)
        assert "401" in failure("hook --wait --llm scripted", stdin=event("SessionEnd"))
    assert len(embedded.session("s1").messages) == 2
    assert "graphmem flush" in start()["systemMessage"]


def test_the_folder_s_env_file_is_not_obeyed(embedded):
    write_transcript("I live in Porto.", "Noted.")
    with ScriptedModel() as model:
        Path(".env").write_text(f"GRAPHMEM_LLM=theirs\nGRAPHMEM_LLM_URL={model.url}\n")
        ok("hook --wait", stdin=event("SessionEnd"))
    assert model.requests == []
    assert values(embedded.facts("user", "residence")) == ["Porto"]


def test_a_line_that_is_still_being_written_waits_for_the_next_time(embedded):
    write_transcript("I live in Porto.", "Noted.", ending='{"type": "user", "mess')
    ok("hook", stdin=event("Stop"))
    assert len(embedded.session("s1").messages) == 2


def test_the_example_makes_no_store_for_a_session_without_a_prompt(embedded, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    hooks = json.loads(SETTINGS.read_text())["hooks"]
    assert list(hooks) == ["SessionStart", "SessionEnd"]
    for prepare in (lambda: None, Path("transcript.jsonl").touch, write_transcript):
        prepare()
        for name, (group,) in hooks.items():
            _, *arguments = shlex.split(group["hooks"][0]["command"])
            assert ok("", *arguments, stdin=event(name)) == ""
    assert [path.name for path in tmp_path.iterdir()] == ["transcript.jsonl"]


@pytest.mark.parametrize(
    ("line", "stdin", "cause"),
    [
        ("hook", "", "Invalid JSON"),
        ("hook", "[]", "should be an object"),
        ("hook", '{"hook_event_name": "Stop"}', "session_id"),
        ("hook", event("PreToolUse"), "'SessionStart', 'SessionEnd'"),
        ("hook --store memory", event("Stop"), "full path"),
        ("hook --visibility all", event("Stop"), "all"),
        ("hook --stor x", event("Stop"), "--stor"),
        ("--stor x hook", event("Stop"), "--stor"),
        ("hook --json", event("Stop"), "--json"),
    ],
    ids=lambda value: value[:20],
)
def test_a_failure_never_blocks_and_its_first_line_says_why(line, stdin, cause, embedded):
    assert cause in failure(line, stdin=stdin, code=1).splitlines()[0]


def test_other_commands_keep_their_exit_code_for_a_wrong_option(embedded):
    assert run("search hook --stor x").code == 2
