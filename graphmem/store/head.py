"""The latest revision of a space, and the clock that goes with it."""

from datetime import UTC, datetime

from graphmem.store.base import Store
from graphmem.store.records import SpaceRecord

BEGINNING = datetime.min.replace(tzinfo=UTC)
"""The system time of a space that nothing has been written to."""


def read_head(store: Store, space: str) -> SpaceRecord:
    rows = store.read("read/head", space=space)
    return SpaceRecord.model_validate(rows[0]["head"] if rows else {"id": space, "space": space})


def latest(head: SpaceRecord) -> datetime:
    return head.recorded_at or BEGINNING


def now(head: SpaceRecord) -> datetime:
    """The present, which is never before the last write, even if the clock has stepped back."""
    return max(datetime.now(UTC), latest(head))
