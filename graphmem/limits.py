"""Size limits, well above real use. Past one, the refusal is a `LimitError`."""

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
