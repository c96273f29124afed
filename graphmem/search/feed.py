"""Brings an index up to a space's head, by reading the revisions that it lacks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from graphmem.background import on_daemon_thread
from graphmem.search.changes import Changes, EdgeRow
from graphmem.search.index import Index, Stamp
from graphmem.search.tables import micros, moment
from graphmem.store.base import Row, Store
from graphmem.store.paging import pages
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


def is_current(index: Index, *heads: SpaceRecord) -> bool:
    return all(index.stamps.get(head.id) == stamp(head) for head in heads)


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
    read = pages(store, "index/revisions", head, done, lambda p: sum(len(r["nodes"]) for r in p))
    last, page = next(read)
    while last < head.revision:
        ahead = on_daemon_thread(partial(next, read))
        yield page
        last, page = ahead.result()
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
