"""Brings an index up to a space's head, by reading the revisions that it lacks."""

from datetime import UTC, datetime, timedelta

from graphmem.search.index import Changes, Index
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


def belongs(index: Index, store: Store, space: str) -> bool:
    """Whether the store still has the history that the index was built from.

    It does not after an erasure, or when a database is restored or made anew at one address.
    """
    rows = store.read("index/stamp", space=space, revision=index.revision)
    return any(
        (row["epoch"] or "") == index.epoch
        and micros(row["revision"]["recordedAt"]) == index.recorded
        for row in rows
    )


def is_current(index: Index, head: SpaceRecord) -> bool:
    stamp = head.epoch, head.revision, micros(head.recorded_at) if head.recorded_at else 0
    return stamp == (index.epoch, index.revision, index.recorded)


def catch_up(index: Index, store: Store, head: SpaceRecord) -> None:
    """Add the revisions up to the head's, a page at a time."""
    index.embedder = head.embedder
    since = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=index.recorded)
    if head.has_aliases:
        rows = store.read("index/aliases", space=head.id, since=since, until=head.recorded_at)
        index.add(Changes(aliases=[AliasRecord.model_validate(row["node"]) for row in rows]))
    step = 8
    while index.revision < head.revision:
        last = min(index.revision + step, head.revision)
        rows = store.read("index/revisions", space=head.id, first=index.revision + 1, last=last)
        index.add(_changes(rows))
        index.revision = last
        step = max(1, min(4 * step, step * _PAGE_ROWS // (len(rows) + 1)))
    index.recorded = micros(head.recorded_at) if head.recorded_at else 0
    index.settle()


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
