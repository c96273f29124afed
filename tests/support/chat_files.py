"""One short conversation, saved in every format that the readers take."""

import io
import json
import zipfile

from graphmem.ingest.readers import read

ASKED, ANSWERED = "I moved to Málaga; it's warm, and dry.", 'Try the "old town".'
SAID, REPLIED = "2024-03-14T09:30:00+00:00", "2024-03-14T09:31:00+00:00"
EPOCH = 1710408600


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


def conversations(data, name="input", **options):
    stream = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return list(read(stream, name=name, **options))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
