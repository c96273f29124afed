"""Brings an index forward by revisions that this process made, without reading them back."""

from collections import deque
from collections.abc import Container, Mapping
from typing import Any

from graphmem import forks
from graphmem.ledger.write import Committed
from graphmem.search import feed
from graphmem.search.changes import Changes, EdgeRow
from graphmem.search.index import Index
from graphmem.search.tables import micros

_KEPT = 16


class OwnWrites:
    """The latest few, of any space, until an index of their space is next opened."""

    def __init__(self) -> None:
        self._lock = forks.Lock()
        self._kept: deque[Committed[Any]] = deque(maxlen=_KEPT)

    def offer(self, done: Committed[Any]) -> None:
        """For a revision that only adds to its space."""
        with self._lock:
            self._kept.append(done)

    def take(self, spaces: Container[str]) -> list[Committed[Any]]:
        with self._lock:
            taken = [done for done in self._kept if done.head.id in spaces]
            self._kept = deque((done for done in self._kept if done.head.id not in spaces), _KEPT)
        return taken

    def add_to(self, index: Index) -> None:
        """Only one that follows straight on from the index is added."""
        for done in self.take(index.stamps):
            if done.records and done.before and feed.is_current(index, done.before):
                index.embedder = done.head.embedder
                index.add(_changes(done.records))
                index.stamps[done.head.id] = feed.stamp(done.head)


def _changes(records: Mapping[str, Mapping[str, Any]]) -> Changes:
    (revision,) = records["Revision"].values()
    edges = (edge.model_dump(mode="json") for edge in records["Edge"].values())
    return Changes(
        chunks=list(records["Chunk"].values()),
        facts=list(records["Fact"].values()),
        summaries=list(records["Summary"].values()),
        edges=[EdgeRow._make(edge[name] for name in EdgeRow._fields) for edge in edges],
        verdicts=list(records["Verdict"].values()),
        overlays=list(records["Overlay"].values()),
        marks=list(records["Mark"].values()),
        aliases=list(records["Alias"].values()),
        expired=dict.fromkeys(revision.expired, micros(revision.recorded_at)),
    )
