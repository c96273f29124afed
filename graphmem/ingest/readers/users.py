"""Whose memory a record belongs in. Two users' records are never taken for one user's."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping

from graphmem import arguments
from graphmem.errors import InputError
from graphmem.ingest.readers import fields
from graphmem.ingest.readers.fields import Fields

_SENDER = (*fields.USER, "sender_id", "author_id", "from_id", "speaker_id", "user", "username")


class Users:
    """The users seen in one import. `column` is the field that names each record's space."""

    def __init__(self, column: str | None = None) -> None:
        self.column = arguments.optional_name("space_column", column)
        self._seen: dict[str, str] = {}

    def space(self, record: Fields, names: Collection[str] = fields.USER) -> str | None:
        """The space that the record names. With no `column`, a second user is refused."""
        if self.column:
            return arguments.optional_name(f"`{self.column}`", _value(record, self.column))
        if not record.has(*names, "metadata"):
            return None
        for name in names:
            if (user := _value(record, name)) and self._seen.setdefault(name, user) != user:
                raise InputError(
                    f"`{name}` names more than one user ({self._seen[name]!r:.60} and "
                    f"{user!r:.60}), whose facts would replace each other. Give each a space, with "
                    f"`graphmem add --space-column {name}` or "
                    f'`add_many(read_conversations(..., space_column="{name}"))`'
                )
        return None

    def of_message(self, message: object) -> str | None:
        """The same, for a message whose "I" would be taken for the user of the space."""
        if not isinstance(message, Mapping):
            return None
        record = Fields(message)
        if not (self.column or record.has(*_SENDER, "metadata")):
            return None
        if texts := fields.exchange(record):
            return self.space(record, [name for name in _SENDER if name not in texts])
        role, speaker = fields.author(record)
        if role not in (None, "user") or speaker:
            return None
        is_role = fields.role_named(record.text("user", "username"))
        return self.space(record, fields.USER if is_role else _SENDER)

    def of_row(self, row: Fields) -> str | None:
        """The same for a row of a file. Named people with no roles are a group in one chat."""
        if self.column:
            return self.space(row)
        if row.has(*_SENDER, "metadata"):
            self.of_message(row.record)
            if fields.author(row)[0] == "user":
                self.space(row)
        return None


def of_one_user(conversations: Iterable[object]) -> Iterable[object]:
    """Refuse the conversations of several users: a list at once, a stream on reaching them."""

    def checked() -> Iterator[object]:
        users = Users()
        for conversation in conversations:
            messages = conversation
            if isinstance(conversation, Mapping):
                record = Fields(conversation)
                if messages := record.items("messages"):
                    users.space(record, fields.OWNER)
                else:
                    messages = [conversation]
            for message in messages if isinstance(messages, list) else ():
                users.of_message(message)
            yield conversation

    return list(checked()) if isinstance(conversations, Collection) else checked()


def _value(record: Fields, name: str) -> str | None:
    """A field of the record or of its metadata. A field that is an object stands for its id."""
    for holder in (record, Fields(record.get("metadata") or {})):
        value = holder.get(name)
        if isinstance(value, float) and value.is_integer():  # pandas, where some ids are missing.
            return str(int(value))
        text = Fields(value).text("id", "uuid") if isinstance(value, Mapping) else holder.text(name)
        if text:
            return unicodedata.normalize("NFC", text)
    return None
