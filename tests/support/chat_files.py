"""One short conversation, saved in every format that the readers take."""

import io
import json
import zipfile
from pathlib import Path

from graphmem.ingest.readers import read

ASKED, ANSWERED = "I moved to Málaga; it's warm, and dry.", 'Try the "old town".'
SAID, REPLIED = "2024-03-14T09:30:00+00:00", "2024-03-14T09:31:00+00:00"
EPOCH = 1710408600
OTHER_MEMORIES = Path(__file__).parents[1] / "fixtures" / "other-memories"
"""Written by mem0ai 2.2.1 and graphiti-core 0.31.2 with a scripted model, by the MCP memory server
2026.8.31, and by the models of zep-cloud 4.0.1."""


def node(parent, role, text, at=None, **more):
    content = {"content_type": "text", "parts": [text]}
    message = {"author": {"role": role}, "create_time": at, "content": content, **more}
    return {"parent": parent, "message": message}


def claude_message(uuid, parent, sender, text, at):
    content = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": text}]
    links = {"uuid": uuid, "parent_message_uuid": parent}
    return {**links, "sender": sender, "text": text, "content": content, "created_at": at}


def code_line(role, content, at, **more):
    about = {"type": role, "parentUuid": None, "sessionId": "c1", "timestamp": at}
    return {**about, "message": {"role": role, "content": content}, **more}


def codex_line(kind, at=SAID, **payload):
    return {"timestamp": at, "type": kind, "payload": payload}


def codex_message(role, text, at=SAID):
    content = [{"type": "input_text", "text": text}]
    return codex_line("response_item", at, type="message", role=role, content=content)


def slack_message(user, text, seconds=0, **more):
    return {
        "type": "message",
        "user": user,
        "text": text,
        "ts": f"{EPOCH + seconds}.000000",
        **more,
    }


def telegram_message(sender, text, seconds=0, **more):
    at = str(EPOCH + seconds)
    return {"type": "message", "date_unixtime": at, "from": sender, "text": text, **more}


MESSAGES = [
    {"role": "user", "content": [{"type": "text", "text": ASKED}], "timestamp": SAID},
    {"role": "assistant", "content": ANSWERED, "timestamp": REPLIED},
]
CHATGPT = {
    "id": "c1",
    "title": "Moving",
    "current_node": "kept",
    "mapping": {
        "root": {"parent": None, "message": None},
        "hidden": node(
            "root", "system", "Be kind.", metadata={"is_visually_hidden_from_conversation": True}
        ),
        "asked": node("hidden", "user", ASKED, EPOCH),
        "kept": node("asked", "assistant", f"{ANSWERED}【3†source】", EPOCH + 60),
        "dropped": node("asked", "assistant", "An abandoned answer.", EPOCH + 90),
    },
}
CLAUDE = {
    "uuid": "c1",
    "name": "Moving",
    "chat_messages": [
        claude_message("first", "root", "human", "A question that was edited.", SAID),
        claude_message("asked", "root", "human", ASKED, SAID),
        claude_message("kept", "asked", "assistant", ANSWERED, REPLIED),
    ],
}
CLAUDE_CODE = [
    {"type": "file-history-snapshot", "snapshot": {}},
    code_line("user", "<command-name>/clear</command-name>", SAID),
    code_line("user", f"<system-reminder>I am a rule.</system-reminder>{ASKED}", SAID),
    code_line("user", "A sub-agent's task.", SAID, isSidechain=True),
    code_line("assistant", [{"type": "text", "text": ANSWERED}], REPLIED),
]
CODEX = [
    codex_line("session_meta", id="c1"),
    codex_message("developer", "I am a rule."),
    codex_message("user", "# AGENTS.md instructions for /app\n\nI am a rule."),
    codex_message("user", "<environment_context>\n<cwd>/app</cwd>\n</environment_context>"),
    codex_message("user", ASKED),
    codex_line("event_msg", type="user_message", message=ASKED),
    codex_line("response_item", type="reasoning", summary=[], content=None),
    codex_message("assistant", ANSWERED, REPLIED),
]
SHAREGPT = {
    "conversations": [{"from": "human", "value": ASKED}, {"from": "gpt", "value": ANSWERED}]
}


def as_json(value):
    return json.dumps(value, ensure_ascii=False, indent=1)


def as_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


TIMED = {
    "messages.json": as_json(MESSAGES),
    "request.json": as_json({"model": "m", "messages": MESSAGES}),
    "turns.jsonl": as_lines(MESSAGES),
    "chatgpt.json": as_json([CHATGPT]),
    "claude.json": as_json([CLAUDE]),
    "claude-code.jsonl": as_lines(CLAUDE_CODE),
    "codex.jsonl": as_lines(CODEX),
    "turns.csv": f'role,text,date\nuser,"{ASKED}",{SAID}\nai,"Try the ""old town"".",{REPLIED}\n',
    "log.txt": f"[2024-03-14 09:30] User: {ASKED}\n[2024-03-14 09:31] Assistant: {ANSWERED}\n",
    "day.md": f"Date: 14 March 2024\n\n**You** (9:30 AM): {ASKED}\n\n**AI** (9:31 AM): {ANSWERED}",
}
UNTIMED = {
    "sharegpt.json": as_json([SHAREGPT]),
    "pairs.jsonl": as_lines([{"prompt": ASKED, "response": ANSWERED}]),
    "plain.txt": f"Human: {ASKED}\n\nAssistant: {ANSWERED}\n",
    "headings.md": f"# Moving\n\n## User\n\n{ASKED}\n\n---\n\n## ChatGPT\n\n{ANSWERED}\n",
}
FILES = TIMED | UNTIMED
GROUPS = {
    "slack.json": as_json(
        [
            slack_message("U1", ASKED, user_profile={"real_name": "Ana"}),
            slack_message("U2", ANSWERED, 60, user_profile={"real_name": "Ben"}),
        ]
    ),
    "telegram.json": as_json(
        {
            "id": 7,
            "messages": [telegram_message("Ana", ASKED), telegram_message("Ben", ANSWERED, 60)],
        }
    ),
    "whatsapp.txt": f"14.3.2024 klo 9.30 - Ana: {ASKED}\n14.3.2024 klo 9.31 - Ben: {ANSWERED}\n",
    "call.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ana>{ASKED}</v>\n\n"
    f"00:03.000 --> 00:04.000\n<v Ben>{ANSWERED}</v>\n",
    "call.srt": f"1\n00:00:01,000 --> 00:00:02,000\nAna: {ASKED}\n\n"
    f"2\n00:00:03,000 --> 00:00:04,000\nBen: {ANSWERED}\n",
}
"""The same between two people."""


def conversations(data, name="input", **options):
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return list(read(stream, name=name, **options))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
