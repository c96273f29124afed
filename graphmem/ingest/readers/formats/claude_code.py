"""Claude Code's transcripts: a line for each message, among many lines of bookkeeping."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from graphmem.ingest.readers import fields
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.fields import Fields, role_named
from graphmem.ingest.readers.messages import RawTurn, located, turns
from graphmem.ingest.readers.source import Source

# Claude Code files what its own machinery says under the user's role.
_INJECTED = re.compile(
    r"<(system-reminder|(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|task-notification"
    r"|teammate-message|user-prompt-submit-hook)(?: [^<>]{0,500})?>.*?(?:</\1>|\Z)"
    r"|\A\[Request interrupted by user[a-z ]*\]",
    re.DOTALL,
)
_NOT_SAID = ("is_sidechain", "is_meta", "is_compact_summary", "is_api_error_message")
_LINK = re.compile(r'(?<!\\)"parentUuid"\s*:')
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class _Line(NamedTuple):
    follows: str | None
    """The id of the message before it, or "" at the very start."""
    is_prompt: bool
    part: ConversationPart


def recognises(source: Source) -> bool:
    """It may open with any bookkeeping, of which each version has more kinds."""
    first = source.first
    if not first.has("type"):
        return False
    if first.has("parent_uuid", "is_sidechain") or _LINK.search(source.head):
        return True
    if first.text("type") in ("queue-operation", "file-history-snapshot"):
        return True
    return first.has("session_id", "leaf_uuid") and not first.has("role", *fields.CONTENT)


def read(source: Source) -> Iterator[ConversationPart]:
    """What the user, Claude and its tools said. Sub-agents and rewound prompts are left out."""
    lines: dict[str, _Line] = {}
    stands_for: dict[str | None, str | None] = {None: ""}  # Bookkeeping, for the message before.
    title = None
    for number, (record, place, _) in enumerate(source.records("type")):
        own = record.text("uuid")
        title = record.text("custom_title", "ai_title") or title
        if record.get("is_sidechain") or (own and own in stands_for):
            continue
        parent = record.text("parent_uuid", "logical_parent_uuid")
        follows = stands_for.get(parent, parent) if own and record.has("parent_uuid") else None
        if record.text("subtype") == "compact_boundary" and not parent:
            follows = own
        with located(place):
            found = _turns(record, place)
        if own:
            stands_for[own] = own if found else follows
        if found:
            session = record.text("session_id")
            part = ConversationPart(place, found, id=session, group=session or 0)
            is_prompt = role_named(record.text("type")) == "user" and found[0].role == "user"
            lines[own or f" {number}"] = _Line(follows, is_prompt, part)
    yield from (line.part._replace(title=title) for line in _without_rewound(lines))


def extras(paths: Collection[PurePosixPath]) -> Iterator[PurePosixPath]:
    """A session's own folder holds its sub-agents' chats and its tools' long output."""
    sessions = {p.with_suffix("") for p in paths if p.suffix == ".jsonl" and _UUID.match(p.name)}
    return (path for path in paths if sessions and not sessions.isdisjoint(path.parents))


def _turns(record: Fields, place: str) -> list[RawTurn]:
    said, attachment = record.record, Fields(record.get("attachment") or {})
    if attachment.text("type") == "queued_command":  # Typed while Claude was working.
        if attachment.text("command_mode") not in (None, "prompt") or not _is_human(attachment):
            return []
        said = {"role": "user", "content": attachment.get("prompt"), "at": record.time()}
    elif role_named(record.text("type")) not in ("user", "assistant") or not _is_human(record):
        return []
    if any(record.get(flag) for flag in _NOT_SAID):
        return []
    found = [
        turn._replace(text=_INJECTED.sub("", turn.text).strip()) if turn.role == "user" else turn
        for turn in turns(said, place)
    ]
    return [turn for turn in found if turn.text]


def _is_human(record: Fields) -> bool:
    return Fields(record.get("origin") or {}).text("kind") in (None, "human")


def _without_rewound(lines: dict[str, _Line]) -> Iterator[_Line]:
    """Of the prompts that follow one message, the last replaced the others and all after them.

    Other forks stay: tools that run side by side each start one.
    """
    last: dict[tuple[str | None, str | None], str] = {
        (line.part.id, line.follows): key
        for key, line in lines.items()
        if line.is_prompt and line.follows is not None
    }
    rewound = set()
    for key, line in lines.items():
        is_replaced = line.is_prompt and last.get((line.part.id, line.follows), key) != key
        if is_replaced or line.follows in rewound:
            rewound.add(key)
        else:
            yield line
