"""Telegram Desktop's JSON export (`result.json`), of one chat or of a whole account."""

import re
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta, timezone
from pathlib import PurePosixPath

from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.fields import Fields
from graphmem.ingest.readers.messages import RawTurn, located
from graphmem.ingest.readers.source import Source
from graphmem.model import Role
from graphmem.temporal.instants import parse_time

_LISTS = ("chats", "left_chats")
_ATTACHED = re.compile(r"(?:chats/chat_\d+/)?files")


def recognises(source: Source) -> bool:
    first = source.first
    if any(Fields(first.get(name) or {}).has("list") for name in _LISTS):
        return True
    message = next(map(Fields, first.items("messages")), Fields({}))
    has_sender = message.has("from_id", "actor_id") and message.has("type") and message.has("date")
    return not message.has("role") and (has_sender or message.has("date_unixtime", "text_entities"))


def read(source: Source) -> Iterator[ConversationPart]:
    """A conversation for each day of each chat, since a chat may run for years."""
    for record, line, _ in source.records("messages", *_LISTS):
        listed = [chat for name in _LISTS for chat in Fields(record.get(name)).items("list")]
        for index, chat in enumerate(map(Fields, listed or [record.record]), 1):
            key, title = chat.text("id"), chat.text("name")
            for number, message in enumerate(map(Fields, chat.items("messages")), 1):
                with located(place := f"{line}, chat {index}, message {number}"):
                    turn = _turn(message, chat, place)
                day = f"{turn.at or ''}"[:10]
                session = key and f"telegram-{key}/{day}"
                yield ConversationPart(place, [turn], session, title, group=f"{line} {index} {day}")


def extras(paths: Collection[PurePosixPath]) -> Iterator[PurePosixPath]:
    """The documents that people sent."""
    exports = {path.parent for path in paths if path.name == "result.json"}
    for path in paths:
        folders = (path.parent.relative_to(top) for top in exports.intersection(path.parents))
        if any(_ATTACHED.fullmatch(str(folder)) for folder in folders):
            yield path


def _turn(message: Fields, chat: Fields, place: str) -> RawTurn:
    """A notice, such as that somebody joined, has no text."""
    body = message.get("text") or ""
    text = "".join(map(_piece, body if isinstance(body, list) else [body]))
    sender = message.text("from_id")
    speaker = message.text("from", "actor") or sender or "Deleted Account"
    role: Role = "user"
    if message.has("forwarded_from"):  # Another's words, from another time.
        role, speaker = "tool", f"forwarded from {message.text('forwarded_from') or 'someone'}"
    elif chat.text("type") == "bot_chat" and sender == f"user{chat.text('id')}":
        role = "assistant"
    return RawTurn(role, text, speaker, _time(message), place)


def _piece(piece: object) -> str:
    """Plain text, or a run of it that is bold, a link and so on."""
    if isinstance(piece, str | int | float):
        return str(piece)
    text, address = Fields(piece).get("text") or "", Fields(piece).text("href")
    return f"{text} ({address})" if address else str(text)


def _time(message: Fields) -> datetime | str | None:
    """`date` is the exporter's local time, so its distance from the Unix time gives the offset."""
    local, unix = message.text("date"), message.text("date_unixtime")
    if not unix:
        return local
    instant = parse_time(unix, what="time")
    offset = parse_time(local, what="time").replace(tzinfo=UTC) - instant if local else timedelta()
    is_zone = abs(offset) <= timedelta(hours=14) and not offset % timedelta(minutes=15)
    return instant.astimezone(timezone(offset)) if is_zone else instant
