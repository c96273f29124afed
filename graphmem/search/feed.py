"""Brings an index up to a space's head, by reading the revisions that it lacks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from graphmem.background import on_daemon_thread
from graphmem.search.index import Changes, EdgeRow, Index, Stamp
from graphmem.search.tables import micros, moment
from graphmem.store.base import Row, Store
from graphmem.store.records import (
    AliasRecord,
    ChunkRecord,
    FactRecord,
    MarkRecord,
    OverlayRecord,
    SpaceRecord,
    SummaryRecord,
    VerdictRecord,
)

_PAGE_NODES = 4000
_PAGE_REVISIONS = 100
"""Small revisions may be followed by large ones, as of `remember_many`."""


def belongs(index: Index, store: Store) -> bool:
    """Whether the store still has the history that the index was built from.

    It does not after an erasure, or when a database is restored or made anew at one address.
    """
    return all(
        any(
            (row["epoch"] or "", micros(row["revision"]["recordedAt"])) == (epoch, recorded)
            for row in store.read("index/stamp", space=space, revision=revision)
        )
        for space, (epoch, revision, recorded) in index.stamps.items()
        if revision
    )


def is_current(index: Index, head: SpaceRecord) -> bool:
    return index.stamps.get(head.id) == stamp(head)


def catch_up(index: Index, store: Store, heads: Sequence[SpaceRecord]) -> None:
    """Add the revisions up to each head's."""
    for head in heads:
        if (read := index.stamps.setdefault(head.id, Stamp(head.epoch))).revision < head.revision:
            _read(index, store, head, read)
    index.settle()


def _read(index: Index, store: Store, head: SpaceRecord, read: Stamp) -> None:
    index.embedder = head.embedder
    if head.has_aliases:
        span = {"since": moment(read.recorded), "until": head.recorded_at}
        rows = store.read("index/aliases", space=head.id, **span)
        index.add(Changes(aliases=[AliasRecord.model_validate(row["node"]) for row in rows]))
    for page in _pages(store, head, read.revision):
        index.add(_changes(page))
    index.stamps[head.id] = stamp(head)


def _pages(store: Store, head: SpaceRecord, done: int) -> Iterator[list[Row]]:
    """The revisions after `done`. While one page is being indexed, the store reads the next."""

    def read(step: int) -> list[Row]:
        last = min(done + step, head.revision)
        return store.read("index/revisions", space=head.id, first=done + 1, last=last)

    page = read(step := 8)
    while (done := done + step) < head.revision:
        nodes = sum(len(row["nodes"]) for row in page)
        step = max(1, min(4 * step, step * _PAGE_NODES // (nodes + 1), _PAGE_REVISIONS))
        ahead = on_daemon_thread(partial(read, step))
        yield page
        page = ahead.result()
    yield page


def stamp(head: SpaceRecord) -> Stamp:
    return Stamp(head.epoch, head.revision, micros(head.recorded_at) if head.recorded_at else 0)


def _changes(page: list[Row]) -> Changes:
    nodes = defaultdict(list, {row["label"]: row["nodes"] for row in page})
    return Changes(
        chunks=list(map(ChunkRecord.model_validate, nodes["Chunk"])),
        facts=list(map(FactRecord.model_validate, nodes["Fact"])),
        summaries=list(map(SummaryRecord.model_validate, nodes["Summary"])),
        edges=list(map(EdgeRow._make, nodes["Edge"])),
        verdicts=list(map(VerdictRecord.model_validate, nodes["Verdict"])),
        overlays=list(map(OverlayRecord.model_validate, nodes["Overlay"])),
        marks=list(map(MarkRecord.model_validate, nodes["Mark"])),
        expired={
            i: micros(datetime.fromisoformat(time)) for time, ids in nodes["Revision"] for i in ids
        },
    )
