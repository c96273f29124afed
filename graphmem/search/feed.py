"""Brings an index up to a space's head, by reading the revisions that it lacks."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from graphmem.search.index import Changes, Index, Stamp
from graphmem.search.tables import micros
from graphmem.store.base import Row, Store
from graphmem.store.records import (
    AliasRecord,
    ChunkRecord,
    EdgeRecord,
    FactRecord,
    MarkRecord,
    OverlayRecord,
    SpaceRecord,
    SummaryRecord,
    VerdictRecord,
)

_PAGE_ROWS = 4000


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
    return index.stamps.get(head.id) == _stamp(head)


def catch_up(index: Index, store: Store, heads: Sequence[SpaceRecord]) -> None:
    """Add the revisions up to each head's."""
    for head in heads:
        if (read := index.stamps.setdefault(head.id, Stamp(head.epoch))).revision < head.revision:
            _read(index, store, head, read)
    index.settle()


def _read(index: Index, store: Store, head: SpaceRecord, read: Stamp) -> None:
    """A page at a time."""
    index.embedder = head.embedder
    since = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=read.recorded)
    if head.has_aliases:
        rows = store.read("index/aliases", space=head.id, since=since, until=head.recorded_at)
        index.add(Changes(aliases=[AliasRecord.model_validate(row["node"]) for row in rows]))
    step, done = 8, read.revision
    while done < head.revision:
        last = min(done + step, head.revision)
        rows = store.read("index/revisions", space=head.id, first=done + 1, last=last)
        index.add(_changes(rows))
        done, step = last, max(1, min(4 * step, step * _PAGE_ROWS // (len(rows) + 1)))
    index.stamps[head.id] = _stamp(head)


def _stamp(head: SpaceRecord) -> Stamp:
    return Stamp(head.epoch, head.revision, micros(head.recorded_at) if head.recorded_at else 0)


def _changes(rows: list[Row]) -> Changes:
    changes = Changes()
    for row in rows:
        node = row["node"]
        match row["label"]:
            case "Revision":
                changes.expired |= dict.fromkeys(node["expiredEdges"] or (), node["recordedAt"])
            case "Chunk":
                changes.chunks.append(ChunkRecord.model_validate(node))
            case "Fact":
                changes.facts.append(FactRecord.model_validate(node))
            case "Edge":
                changes.edges.append(EdgeRecord.model_validate(node))
            case "Verdict":
                changes.verdicts.append(VerdictRecord.model_validate(node))
            case "Summary":
                changes.summaries.append(SummaryRecord.model_validate(node))
            case "Overlay":
                changes.overlays.append(OverlayRecord.model_validate(node))
            case "Mark":
                changes.marks.append(MarkRecord.model_validate(node))
    return changes
