"""Size limits, well above real use. Past one, the refusal is a `LimitError`."""

from collections.abc import Iterable, Sized
from itertools import chain

from graphmem.errors import LimitError

NAME_CHARS = 500
"""A space, actor, session id, key, subject, predicate, speaker or snapshot name."""
FACT_CHARS = 100_000
MESSAGE_CHARS = 1_000_000
SESSION_CHARS = 20_000_000
SESSION_MESSAGES = 100_000
RECORD_CHARS = 3 * SESSION_CHARS
RECORD_VALUES = 30 * SESSION_MESSAGES
"""A JSON record is held in memory whole: these leave room for the largest session."""
DOCUMENT_BYTES = 256 * 2**20
QUERY_CHARS = 100_000
METADATA_CHARS = 16_000
REQUEST_BYTES = 32 * 2**20
EXPORT_LINE_CHARS = 64 * 2**20
NESTING = 100
ARCHIVE_BYTES = 16 * 2**30
ARCHIVE_RATIO = 200


def check(what: str, size: int, limit: int, unit: str = "characters") -> None:
    """Refuse `what` if its size is past the limit."""
    if size > limit:
        raise LimitError(f"{what} has {size:,} {unit}; the limit is {limit:,}")


def counted(messages: Iterable[object]) -> Iterable[object]:
    """Refuse too many messages before any is read, which takes far longer than counting.

    A stream is counted ahead while its messages are plain text, whose size is known.
    """
    if isinstance(messages, Sized):
        check("the session", len(messages), SESSION_MESSAGES, "messages")
        return messages
    rest, ahead, characters = iter(messages), list[object](), 0
    for item in rest:
        parts: Iterable[object] = item if type(item) is tuple else [item]
        if type(item) is dict:
            item, parts = dict(item), item.values()  # A stream may fill one dict again and again.
        ahead.append(item)
        check("the session so far", len(ahead), SESSION_MESSAGES, "messages")
        for part in parts:
            characters += len(part) if type(part) is str else SESSION_CHARS
        if characters >= SESSION_CHARS:
            break
    return chain(ahead, rest)
