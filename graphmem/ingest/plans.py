"""What a link does to an event, or to a state that has not begun. Their dates decide it."""

from datetime import datetime
from typing import Literal, NamedTuple

from graphmem.ledger.facts import Draft
from graphmem.protocols import Candidate
from graphmem.store.records import FactRecord

Target = FactRecord | Draft


class _Times(NamedTuple):
    said: datetime
    start: datetime
    begins: datetime | None
    over: datetime | None
    """The first and last moments of its event dates."""


def _times(fact: Target) -> _Times:
    if isinstance(fact, FactRecord):
        said, start = fact.document_date, fact.start
        firsts, lasts = fact.event_date, fact.event_date_end
    else:
        said, start = fact.said, fact.start or fact.said
        firsts, lasts = [p.start for p in fact.event_dates], [p.end for p in fact.event_dates]
    return _Times(said, start, min(firsts, default=None), max(lasts, default=None))


def is_scheduled(target: Target, now: datetime) -> bool:
    """Whether it is a state that starts after `now`."""
    return target.kind != "event" and target.action == "assert" and _times(target).start > now


def reschedule(draft: Draft, candidate: Candidate, target: Target) -> None:
    """Call off or move a scheduled state. Its slot alone would still let it begin on its day."""
    start = _times(target).start
    if candidate.action == "end":
        if draft.start is None or draft.start <= start:
            _call_off(draft, target, None)
            draft.link = "supersedes"
    elif draft.kind != "event" and (draft.start, draft.value) != (start, target.value):
        not_sooner = draft.start is not None and draft.start >= start
        draft.target, draft.link = (
            target,
            draft.link or ("corrects" if not_sooner else "supersedes"),
        )


def change_event(
    draft: Draft, candidate: Candidate, target: Target
) -> Literal["changed", "denied", "happened"]:
    """A plan can be called off, moved or carried out. What has happened can only be denied."""
    said, _, begins, over = _times(target)
    happened = over is not None and over <= said
    if candidate.action == "end":
        if happened:
            return "denied" if candidate.kind == "event" else "happened"
        missed = begins is not None and said < begins < draft.said
        _call_off(draft, target, begins if missed else None)
        return "changed"
    moved = candidate.tense == "future" or candidate.old_value is not None
    if candidate.action == "assert" and (happened or (over is None and not moved)):
        return "happened"
    draft.target, draft.link = target, draft.link or "supersedes"
    return "changed"


def _call_off(draft: Draft, target: Target, at: datetime | None) -> None:
    """Any date in the words is the plan's, and not when it was given up."""
    draft.action, draft.kind, draft.target = "end", target.kind, target
    draft.start, draft.end, draft.event_dates, draft.ongoing = at, None, (), True
    draft.predicate = draft.value = draft.cardinality = None
