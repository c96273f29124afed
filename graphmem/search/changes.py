"""What an index is given: all that some revisions wrote."""

from dataclasses import dataclass, field
from typing import NamedTuple

from graphmem.store.records import (
    AliasRecord,
    ChunkRecord,
    FactRecord,
    MarkRecord,
    OverlayRecord,
    SummaryRecord,
    VerdictRecord,
)


class EdgeRow(NamedTuple):
    """What the index keeps of an Edge, with its times as text. A record is slow to make."""

    id: str
    fact_id: str
    slot: str
    audience: str
    subject_id: str | None
    closed_by: str | None
    recorded_at: str
    expired_at: str
    valid_from: str
    valid_to: str
    closed_as: str | None
    subject: str | None
    outcome: str | None


@dataclass
class Changes:
    """What a run of whole revisions wrote."""

    chunks: list[ChunkRecord] = field(default_factory=list)
    facts: list[FactRecord] = field(default_factory=list)
    summaries: list[SummaryRecord] = field(default_factory=list)
    edges: list[EdgeRow] = field(default_factory=list)
    verdicts: list[VerdictRecord] = field(default_factory=list)
    overlays: list[OverlayRecord] = field(default_factory=list)
    marks: list[MarkRecord] = field(default_factory=list)
    aliases: list[AliasRecord] = field(default_factory=list)
    expired: dict[str, int] = field(default_factory=dict)
    """When each Edge or Verdict expired, by id."""
