"""Whose memory a record belongs in. Two users' records are never taken for one user's."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from graphmem import arguments
from graphmem.errors import InputError
from graphmem.ingest.readers import fields
from graphmem.ingest.readers.fields import Fields


class Users:
    """The users seen in one import. `column` is the field that names each record's space."""

    def __init__(self, column: str | None = None) -> None:
        self.column = arguments.optional_name("space_column", column)
        self._seen: dict[str, str] = {}

    def space(self, record: Fields, names: Iterable[str] = fields.USER) -> str | None:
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


def of_one_user(conversations: Iterable[object]) -> Iterable[object]:
    """Refuse the conversations of several users: a list at once, a stream on reaching them."""

    def checked() -> Iterator[object]:
        users = Users()
        for conversation in conversations:
            if isinstance(conversation, Mapping):
                users.space(Fields(conversation))
                messages: object = Fields(conversation).items("messages")
            else:
                messages = conversation
            for message in messages if isinstance(messages, list) else ():
                if isinstance(message, Mapping) and is_unnamed_user(record := Fields(message)):
                    users.space(record)
            yield conversation

    return list(checked()) if isinstance(conversations, Collection) else checked()


def is_unnamed_user(message: Fields) -> bool:
    """Whether a message's "I" would be taken for the user of the space."""
    role, speaker = fields.author(message)
    return role in (None, "user") and not speaker


def _value(record: Fields, name: str) -> str | None:
    """A field of the record or of its metadata. A field that is an object stands for its id."""
    for holder in (record, Fields(record.get("metadata") or {})):
        value = holder.get(name)
        if isinstance(value, float) and value.is_integer():  # pandas, where some ids are missing.
            return str(int(value))
        text = Fields(value).text("id", "uuid") if isinstance(value, Mapping) else holder.text(name)
        if text:
            return text
    return None
