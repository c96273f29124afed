"""A fact's status, interval and words in one view, from what the writes recorded about it.

Every read presents its facts through this module.
"""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from typing import Literal, NamedTuple

from graphmem.model import Fact, Period, Status
from graphmem.store.reading import Reading, SettledFact, Version
from graphmem.store.records import EdgeRecord, FactRecord
from graphmem.temporal.claims import FOREVER
from graphmem.temporal.verdicts import Outcome

_NEVER_HELD: dict[Outcome | None, Status] = {
    "beaten": "replaced",
    "unfounded": "ended",
    "corrected": "retracted",
    "retracted": "retracted",
    "withdrawn": "retracted",
    "disowned": "retracted",
}
_CONVERTED = {"subject", "metadata", "alternatives", "checks", "outcome"}
_AS_STORED = (Fact.model_fields.keys() & FactRecord.model_fields.keys()) - _CONVERTED


class Interval(NamedTuple):
    """As much of an Edge as it takes to present its fact."""

    valid_from: datetime
    valid_to: datetime
    closed_as: Literal["replaced", "ended"] | None
    subject: str | None
    outcome: str | None


def status_of(
    record: FactRecord,
    edge: EdgeRecord | Interval | None,
    outcome: Outcome | None,
    valid_at: datetime,
) -> Status:
    """An Edge gives the status by its dates; otherwise the Verdict does."""
    if edge is None:  # With no Verdict either, the fact is an ending or a retraction itself.
        return _NEVER_HELD.get(outcome, "ended" if record.action == "end" else "retracted")
    if valid_at < edge.valid_from:
        return "upcoming"
    return "current" if valid_at < edge.valid_to else edge.closed_as or "ended"


def present_settled(fact: SettledFact, valid_at: datetime) -> Fact:
    """With the Edge that is in force, else its next, else its last."""
    edges = [edge for edge in fact.edges if valid_at < edge.valid_to] or fact.edges[-1:]
    return present(fact.record, edges[0] if edges else None, valid_at, fact.outcome)


def in_latest_words(
    reading: Reading, versions: Sequence[Version], valid_at: datetime
) -> list[Version]:
    """Each version with the restatement that words it at `valid_at` as its fact, if one does."""
    latest = {}
    for _, edge, rewordings in versions:
        starts = {v.words_from: v.fact_id for v in rewordings if v.words_from}
        if begun := [start for start in starts if start <= max(valid_at, edge.valid_from)]:
            latest[edge.id] = starts[max(begun)]
    found = reading.facts(latest.values())
    return [
        version._replace(fact=found[latest[version.edge.id]].record.filled_from(version.fact))
        if version.edge.id in latest
        else version
        for version in versions
    ]


def present(
    record: FactRecord,
    edge: EdgeRecord | Interval | None,
    valid_at: datetime,
    outcome: Outcome | None = None,
) -> Fact:
    """The fact as callers see it. Give `outcome` where it has no Edge."""
    # Event dates keep the speaker's offset, so that their calendar day is the one that was meant.
    zone = timezone(timedelta(seconds=record.utc_offset))
    dates = zip(record.event_date, record.event_date_end, record.event_date_precision, strict=True)
    status = status_of(record, edge, outcome, valid_at)
    start = end = None
    if edge:
        start, end = edge.valid_from, None if edge.valid_to == FOREVER else edge.valid_to
    elif record.action == "end" and status == "ended":
        end = record.stated_from or record.document_date
    return Fact(
        **{name: getattr(record, name) for name in _AS_STORED},
        subject=edge.subject if edge else record.subject,
        status=status,
        event_dates=[
            Period(start=first.astimezone(zone), end=last.astimezone(zone), precision=precision)
            for first, last, precision in dates
        ],
        valid_from=start,
        valid_to=end,
        metadata=json.loads(record.metadata),
        alternatives=json.loads(record.alternatives) if record.alternatives else [],
        checks=json.loads(record.checks) if record.checks else [],
        outcome=edge.outcome if edge else record.outcome,
    )
