"""From stored records to the values that callers see."""

import json
from datetime import datetime, timedelta, timezone

from graphmem.model import Fact, Metadata, Period, Status
from graphmem.store.records import EdgeRecord, FactRecord
from graphmem.temporal.claims import FOREVER


def status_of(edge: EdgeRecord, valid_at: datetime) -> Status:
    if valid_at < edge.valid_from:
        return "upcoming"
    return "current" if valid_at < edge.valid_to else edge.closed_as or "ended"


def nearest(edges: list[EdgeRecord], valid_at: datetime) -> EdgeRecord | None:
    """Of a fact's Edges, oldest first: the one in force, else the next, else the last."""
    return next((e for e in edges if valid_at < e.valid_to), edges[-1] if edges else None)


def present(
    record: FactRecord, edge: EdgeRecord | None, valid_at: datetime, unheld: Status = "replaced"
) -> Fact:
    """The fact with its interval. With no Edge, it is an ending or has the status `unheld`."""
    # Event dates keep the speaker's offset, so that their calendar day is the one that was meant.
    zone = timezone(timedelta(seconds=record.utc_offset))
    dates = zip(record.event_date, record.event_date_end, record.event_date_precision, strict=True)
    start = end = None
    if edge:
        status = status_of(edge, valid_at)
        start, end = edge.valid_from, None if edge.valid_to == FOREVER else edge.valid_to
    elif record.action == "end" and unheld != "retracted":
        status, end = "ended", record.stated_from or record.document_date
    else:
        status = unheld if record.action == "assert" else "retracted"
    return Fact(
        id=record.id,
        text=record.text,
        kind=record.kind,
        subject=edge.subject if edge else record.subject,
        predicate=record.predicate,
        value=record.value,
        status=status,
        document_date=record.document_date,
        event_dates=[
            Period(start=first.astimezone(zone), end=last.astimezone(zone), precision=precision)
            for first, last, precision in dates
        ],
        valid_from=start,
        valid_to=end,
        recorded_at=record.recorded_at,
        session_id=record.session_id,
        author=record.author,
        speaker=record.speaker,
        visibility=record.visibility,
        confidence=record.confidence,
        importance=record.importance,
        metadata=json.loads(record.metadata),
        rationale=record.rationale,
        alternatives=json.loads(record.alternatives) if record.alternatives else [],
        if_forgotten=record.if_forgotten,
        checks=json.loads(record.checks) if record.checks else [],
        recipient=record.recipient,
        taken_by=record.taken_by,
        promoted_by=record.promoted_by,
        outcome=edge.outcome if edge else record.outcome,
    )


def matches(metadata: str, where: Metadata | None) -> bool:
    """Whether stored metadata has every key of `where`, with an equal value."""
    if not where:
        return True
    stored = json.loads(metadata)
    return all(key in stored and stored[key] == value for key, value in where.items())
