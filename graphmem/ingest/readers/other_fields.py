"""The rest of a record that is taken for a message, such as a ticket's customer and status."""

from collections.abc import Mapping

from graphmem.ingest.readers import content, fields
from graphmem.ingest.readers.fields import Fields, fold, is_record

_AUTHOR = frozenset(map(fold, (*fields.ROLE, *fields.SPEAKER)))
_IDS = ("", "message", "parent", "turn", "user", "author", "sender", "from", "speaker", "channel")
_ORDER = ("uuid", "index", "turn", "channel", "date", "time", "conversation_title")
_PLACING = frozenset(
    map(fold, (*_ORDER, *fields.TIME, *fields.ROW_GROUP, *(f"{kind}_id" for kind in _IDS)))
)
"""Fields that only place a message in its chat. They alone do not make it a record."""


def other_fields(record: Fields, read: tuple[str, ...], speaker: str | None) -> str:
    """As JSON, the fields that are not empty and not `read`. A plain message gives ""."""
    value = record.record
    if not isinstance(value, Mapping):
        value = value._asdict() if hasattr(value, "_asdict") else getattr(value, "__dict__", {})
    texts = set(map(fold, read))

    def is_other(key: str, item: object) -> bool:
        if key.startswith("_") or fold(key) in texts or Fields({key: item}).get(key) is None:
            return False
        if fold(key) in _AUTHOR:
            return not is_record(item) and str(item).strip() != speaker
        if isinstance(item, Mapping):
            return bool(item)
        return fold(key) != "type" or str(item).lower() not in ("message", "text")

    others = {str(key): item for key, item in value.items() if is_other(str(key), item)}
    return "" if _PLACING.issuperset(map(fold, others)) else content.output(others)
