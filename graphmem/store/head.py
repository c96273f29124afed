"""The latest revision of a space, and the clock that goes with it."""

from datetime import UTC, datetime, timedelta

from graphmem.store.base import Store
from graphmem.store.records import SpaceRecord

BEGINNING = datetime.min.replace(tzinfo=UTC)
"""The system time of a space that nothing has been written to."""
TOLERANCE = timedelta(hours=2)
"""A write that is further ahead of the clock than this was made by a clock that was wrong."""


def read_head(store: Store, space: str) -> SpaceRecord:
    rows = store.read("read/head", space=space)
    return SpaceRecord.model_validate(rows[0]["head"] if rows else {"id": space, "space": space})


def latest(head: SpaceRecord) -> datetime:
    return head.recorded_at or BEGINNING


def now(head: SpaceRecord) -> datetime:
    """The present. A clock that has stepped back a little does not put it before the last write."""
    return max(datetime.now(UTC), valid_time(latest(head)))


def valid_time(recorded_at: datetime) -> datetime:
    """The date of what a write says or does, given its system time.

    They are the same unless a fast clock has put system time, which never goes back, in the future.
    """
    clock = datetime.now(UTC)
    return clock if recorded_at - clock > TOLERANCE else recorded_at
