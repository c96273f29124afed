"""The kinds of node and relationship in a space."""

from collections.abc import Iterator
from typing import NamedTuple

from graphmem.store import records

LABELS: dict[str, type[records.Record]] = {
    "Space": records.SpaceRecord,
    "Revision": records.RevisionRecord,
    "Session": records.SessionRecord,
    "Chunk": records.ChunkRecord,
    "Summary": records.SummaryRecord,
    "Entity": records.EntityRecord,
    "Alias": records.AliasRecord,
    "Predicate": records.PredicateRecord,
    "Fact": records.FactRecord,
    "Edge": records.EdgeRecord,
    "Verdict": records.VerdictRecord,
    "Overlay": records.OverlayRecord,
    "Tail": records.TailRecord,
    "Rejection": records.RejectionRecord,
    "Mark": records.MarkRecord,
    "Snapshot": records.SnapshotRecord,
    "Tombstone": records.TombstoneRecord,
    "Use": records.UseRecord,
}
RELATIONSHIPS = (
    "PART_OF",
    "EXTRACTED_FROM",
    "MENTIONS",
    "ASSERTS",
    "SUBJECT",
    "OBJECT",
    "EXTENDS",
    "DERIVES",
    "JUDGES",
    "CITES",
    "UPDATES",
)


class Relationship(NamedTuple):
    type: str
    source: str
    target: str


def relationships(record: records.Record) -> Iterator[Relationship]:
    """Those that follow from a record's own fields, which is all but UPDATES."""
    targets: dict[str, list[str | None]] = {}
    if isinstance(record, records.ChunkRecord):
        targets = {"PART_OF": [record.session_uid]}
    elif isinstance(record, records.FactRecord):
        targets = {
            "EXTRACTED_FROM": [record.chunk_id],
            "MENTIONS": [*record.entity_ids],
            "EXTENDS": [record.extends],
            "DERIVES": [*record.premises],
        }
    elif isinstance(record, records.EdgeRecord):
        yield Relationship("ASSERTS", record.fact_id, record.id)
        targets = {"SUBJECT": [record.subject_id], "OBJECT": [record.object_id]}
    elif isinstance(record, records.VerdictRecord):
        targets = {"JUDGES": [record.fact_id], "CITES": [record.by]}
    for kind, ids in targets.items():
        yield from (Relationship(kind, record.id, target) for target in ids if target)
