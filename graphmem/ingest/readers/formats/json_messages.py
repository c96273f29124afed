"""JSON and JSON Lines of no particular program: each record is a conversation or one turn."""

from collections.abc import Iterable, Iterator

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers import fields
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.fields import fold, role_named
from graphmem.ingest.readers.messages import NoConversationError, RawTurn, located, turns
from graphmem.ingest.readers.read_ahead import counted
from graphmem.ingest.readers.source import Record, Source, is_conversation


def recognises(source: Source) -> bool:
    return source.is_json or (source.kind == "json" and bool(source.head.strip()))


def read(source: Source) -> Iterator[ConversationPart]:
    return from_rows(source.records(), source)


def from_rows(records: Iterable[Record], source: Source) -> Iterator[ConversationPart]:
    """The records of a JSON file or the rows of a table."""
    spaces: dict[str, str | None] = {}
    recognised = False
    for record in counted(records, source.options.users.column):
        if record.fields.has("mapping", "chat_messages", "is_sidechain"):
            raise InputError(f"{record.place}: this record is of another format; split the file")
        try:
            if is_conversation(record.fields):
                yield conversation_of(record, _listed(record), source)
            else:
                with located(record.place):
                    part = _row(record, source, spaces)
                yield part
        except NoConversationError as error:
            if recognised:  # A broken file of ours, which must not be passed over in a folder.
                raise InputError(str(error)) from None
            raise
        recognised = True


def conversation_of(record: Record, messages: Iterable[object], source: Source) -> ConversationPart:
    """A whole conversation, with the id, title, time and user that its record gives."""
    about, place, users = record.fields, record.place, source.options.users
    with located(place):
        listed = list(messages)
        limits.check("the session", len(listed), limits.SESSION_MESSAGES, "messages")
        space = users.space(about, fields.OWNER)
        spaces = {space} if space else set(map(users.of_message, listed)) - {None}
        if len(spaces) > 1:
            raise InputError(f"the messages of one conversation differ in `{users.column}`")
    found: list[RawTurn] = []
    for number, item in enumerate(listed, 1):
        try:
            with located(here := f"{place}, message {number}"):
                found += turns(item, here)
        except NoConversationError as error:
            raise InputError(str(error)) if number > 1 else error from None
    return ConversationPart(
        place,
        found,
        id=about.text(*fields.CONVERSATION_ID, "uuid", "id"),
        title=about.text("title", "name"),
        at=about.time(),
        space=next(iter(spaces), None),
    )


def _listed(record: Record) -> list[object]:
    value = record.fields.record
    listed = value if isinstance(value, list) else record.fields.items(*fields.LISTS)
    if not listed and record.fields.get("messages", "conversations"):
        raise NoConversationError(f"{record.place}: the messages must be in a list")
    system = record.fields.get("system")
    return [("system", system), *listed] if system else listed


def _row(record: Record, source: Source, spaces: dict[str, str | None]) -> ConversationPart:
    """One turn, filed under the conversation that it names or else under its table.

    `spaces` has each conversation's latest space, for the replies that name no user.
    """
    row, value, users = record.fields, record.fields.record, source.options.users
    if isinstance(value, str):
        raise NoConversationError("expected a message or a conversation, but found a string")
    session = row.text(*fields.ROW_GROUP)
    space = users.of_row(row)
    if users.column and isinstance(value, dict):
        if session:
            is_reply = fields.author(row)[0] not in (None, "user")
            space = spaces[session] = space or (spaces.get(session) if is_reply else None)
        if not role_named(space):  # In their own space a person is the user, not a speaker.
            value = {key: item for key, item in value.items() if fold(key) != fold(users.column)}
    found = turns(value, record.place)
    title, group = row.text("conversation_title", "title"), session or record.array
    return ConversationPart(record.place, found, id=session, title=title, group=group, space=space)
