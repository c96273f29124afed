"""`add_many` for a server: any number of conversations, in requests of a bounded size."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from graphmem.errors import InputError
from graphmem.ingest.readers import to_messages
from graphmem.ingest.readers.users import of_one_user
from graphmem.model import Conversation, Message

_MOST_CHARS = 1_000_000


class Numbered(NamedTuple):
    number: int
    """Its place in the input."""
    conversation: Conversation | list[Message]

    @property
    def messages(self) -> list[Message]:
        given = self.conversation
        return given.messages if isinstance(given, Conversation) else given


def batches(given: Iterable[object], most: int, *, all_dated: bool) -> Iterator[list[Numbered]]:
    """In order, but with the undated last, as `add_many` stores them.

    A server places undated conversations before the dated ones that it is sent with. So where
    there are both, all the undated go in one request, with the last of the dated.
    """
    if isinstance(given, str | bytes | Mapping | Conversation) or not isinstance(given, Iterable):
        raise InputError("add_many takes a list of conversations; for one, use add")
    undated: list[Numbered] = []

    def dated() -> Iterator[Numbered]:
        for number, each in enumerate(of_one_user(given)):
            item = Numbered(number, each if isinstance(each, Conversation) else to_messages(each))
            has_date = isinstance(each, Conversation) and each.at
            if all_dated or has_date or any(message.at for message in item.messages):
                yield item
            else:
                undated.append(item)

    batch: list[Numbered] = []
    try:
        for item in dated():
            if _is_full(batch, item, most):
                yield batch
                batch = []
            batch.append(item)
    except Exception:  # A bad file, say: what came before it is still stored.
        yield from filter(None, [batch])
        raise
    apart = not batch
    for item in undated:
        if apart and _is_full(batch, item, most):
            yield batch
            batch = []
        batch.append(item)
    yield from filter(None, [batch])


def _is_full(batch: list[Numbered], item: Numbered, most: int) -> bool:
    size = sum(len(message.content) for each in (*batch, item) for message in each.messages)
    return len(batch) >= most or (bool(batch) and size > _MOST_CHARS)
