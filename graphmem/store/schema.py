"""The kinds of node and relationship in a space."""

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
    "Overlay": records.OverlayRecord,
    "Tail": records.TailRecord,
    "Rejection": records.RejectionRecord,
    "Mark": records.MarkRecord,
    "Snapshot": records.SnapshotRecord,
    "Tombstone": records.Record,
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
    "UPDATES",
)
