"""JSON and JSON Lines: each record is a conversation, a list of them, or one turn."""

from collections.abc import Iterable, Iterator
from typing import TextIO

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers import exports, fields, json_values
from graphmem.ingest.readers.fields import Fields
from graphmem.ingest.readers.messages import NoConversationError, RawTurn, located, turns
from graphmem.ingest.readers.sessions import ConversationPart

_LISTS = (*fields.TURNS, "sessions", "chats", "data")


def read_json(stream: TextIO) -> Iterator[ConversationPart]:
    """Find the conversations in any of the JSON formats, by the shape of each record."""
    recognised = in_claude_code = False
    for number, (value, line, array) in enumerate(json_values.records(stream), 1):
        place = f"line {line}, record {number}" if array else f"line {line}"
        record = Fields(value)
        in_claude_code = in_claude_code or exports.is_claude_code(record)
        try:
            if in_claude_code and record.has("type"):
                with located(place):
                    found = exports.claude_code(record, place)
                session = record.text("session_id")
                yield ConversationPart(place, found, id=session, group=session or array)
            elif _is_conversation(value):
                yield from _conversations(value, place)
            else:
                yield row(value, place, array)
        except NoConversationError as error:
            if recognised:  # A broken file of ours, which must not be passed over in a folder.
                raise InputError(str(error)) from None
            raise
        recognised = True


def row(value: object, place: str, table: int = 0) -> ConversationPart:
    """One turn, filed under the conversation that it names or else under its table."""
    record = Fields(value)
    with located(place):
        if isinstance(value, str):
            raise NoConversationError("expected a message or a conversation, but found a string")
        found = turns(value, place)
    session = record.text(*fields.ROW_GROUP)
    title = record.text("conversation_title", "title")
    return ConversationPart(place, found, id=session, title=title, group=session or table)


def _is_conversation(value: object) -> bool:
    if isinstance(value, list):
        return not (len(value) == 2 and isinstance(value[0], str))
    record = Fields(value)
    if record.has("mapping", "chat_messages"):
        return True
    if record.has("role", "content", "text"):
        return bool(record.items("messages"))
    return bool(record.items(*_LISTS)) or record.has("messages", "conversations")


def _conversations(value: object, place: str) -> Iterator[ConversationPart]:
    record = Fields(value)
    messages: Iterable[object]
    if record.has("mapping"):
        messages = exports.chatgpt(record)
    elif record.has("chat_messages"):
        messages = exports.claude(record)
    else:
        messages = listed = value if isinstance(value, list) else record.items(*_LISTS)
        if not listed and record.get("messages", "conversations"):
            raise NoConversationError(f"{place}: the messages must be in a list")
        if listed and _is_conversation(listed[0]):
            for number, item in enumerate(listed, 1):
                if not _is_conversation(item):
                    found = Fields(item).describe()
                    raise InputError(
                        f"{place}, item {number}: expected a conversation, not {found}"
                    )
                yield from _conversations(item, f"{place}, conversation {number}")
            return
        if system := record.get("system"):
            messages = [("system", system), *listed]
    yield ConversationPart(
        place,
        _turns(messages, place),
        id=record.text(*fields.CONVERSATION_ID, "uuid", "id"),
        title=record.text("title", "name"),
        at=record.time(),
    )


def _turns(messages: Iterable[object], place: str) -> list[RawTurn]:
    with located(place):
        listed = list(messages)
        limits.check("the session", len(listed), limits.SESSION_MESSAGES, "messages")
    found: list[RawTurn] = []
    for number, item in enumerate(listed, 1):
        try:
            with located(here := f"{place}, message {number}"):
                found += turns(item, here)
        except NoConversationError as error:
            raise InputError(str(error)) if number > 1 else error from None
    return found
