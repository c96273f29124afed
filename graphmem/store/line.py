"""Makes the writers of a Neo4j space take it in the order that they came.

Neo4j gives a freed lock to any of its waiters, so one may be passed over for minutes, and each
keeps a core of the server busy. So a writer asks for the lock only when it is next. The line is the
server's own list of transactions, which a writer leaves however it ends.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import neo4j

_LINE = """
SHOW TRANSACTIONS YIELD transactionId, metaData WHERE metaData.line = $line
RETURN toInteger(last(split(transactionId, '-'))), metaData.write"""
_WAIT_SECONDS, _BUSY_SECONDS = 0.1, 10.0
"""After a wait of the first, the store counts as busy for the second."""
_STALL_SECONDS = 3.0


class Line:
    """Looking costs a round trip, so only a first write does, and those that follow a wait."""

    def __init__(self) -> None:
        self._busy_until = math.inf
        self._stalled: set[int] = set()

    @contextmanager
    def joined(self, tx: neo4j.ManagedTransaction, metadata: dict[str, str]) -> Iterator[None]:
        """The block takes the lock. The transaction's `metadata` names it and its line."""
        if (began := time.monotonic()) < self._busy_until:
            self._wait(tx, metadata)
        yield
        if time.monotonic() - began > _WAIT_SECONDS:
            self._busy_until = time.monotonic() + _BUSY_SECONDS
        elif self._busy_until == math.inf:
            self._busy_until = began

    def _wait(self, tx: neo4j.ManagedTransaction, metadata: dict[str, str]) -> None:
        """Until at most one writer is ahead. If the line stands still, the lock's timeout rules."""
        began = moved = time.monotonic()
        counts: list[int] = []
        while True:
            places = {write: place for place, write in tx.run(_LINE, line=metadata["line"])}
            own, now = places.get(metadata["write"], 0), time.monotonic()
            ahead = {place for place in places.values() if place < own} - self._stalled
            if len(ahead) <= 1:
                return
            if len(ahead) not in counts:
                moved, counts = now, [*counts, len(ahead)]
            elif now - moved > _STALL_SECONDS:  # Later writers do not wait behind these.
                self._stalled = ahead | (self._stalled & set(places.values()))
                return
            pace = max((now - began) / (counts[0] - len(ahead) + 1), 0.01)
            time.sleep(min(pace * (len(ahead) - 1) / 2, 1))
