"""A slot's facts, put through the timeline function for one audience."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

from graphmem.ledger.slots import Slot
from graphmem.ledger.write import Write
from graphmem.store.aliases import predicate_of
from graphmem.store.reading import Held
from graphmem.store.records import TEAM, EdgeRecord, FactRecord
from graphmem.temporal.claims import FOREVER, Claim, Interval, Link, Span, Strike, Timeline
from graphmem.temporal.timeline import timeline
from graphmem.text import digest


def compute(write: Write, slot: Slot, audience: str) -> Timeline:
    facts = [e.fact for e in slot.entries.values() if e.fact.audience in (TEAM, audience)]
    withdrawn = {f.target_id: f.id for f in facts if f.action == "withdraw" and f.target_id}
    facts = [f for f in facts if f.action != "withdraw" and f.id not in withdrawn]
    reader = audience.partition(":")[2] if audience != TEAM else None
    leaned_on = write.reading(reader).facts(i for f in facts for i in (f.extends, *f.premises) if i)
    many = write.cardinality.many(predicate_of(slot.id), audience)
    claims = [c for fact in facts for c in _claims(write, fact, slot.id, many, leaned_on)]
    result = timeline(claims, many=many)
    result.links.update(Link(newer, older, "retracts") for older, newer in withdrawn.items())
    # A link belongs to the slot of its older end.
    home = {
        i for i, entry in slot.entries.items() if write.aliases.slot(entry.fact.slot) == slot.id
    }
    result.links = {
        link for link in result.links if link.older in home and link.older != link.newer
    }
    return result


def edge_for(write: Write, slot: Slot, audience: str, run: Interval) -> EdgeRecord:
    aliases, fact = write.aliases, slot.entries[run.claim.id].fact
    closer = run.closed_by
    edge = EdgeRecord(
        id="",
        **write.stamp,
        fact_id=fact.id,
        kind=fact.kind,
        slot=slot.id,
        audience=audience,
        subject=fact.subject and aliases.name(fact.subject_id or "", fact.subject),
        subject_id=fact.subject_id and aliases.root(fact.subject_id),
        predicate=fact.predicate,
        value=fact.value,
        value_id=aliases.root(fact.value_id),
        object_id=fact.object_id and aliases.root(fact.object_id),
        valid_from=run.start,
        valid_to=run.end,
        closed_by=closer.id if closer else None,
        closed_as=("ended" if closer.effect == "ends" else "replaced") if closer else None,
        outcome=slot.entries[closer.id].fact.outcome if closer else None,
    )
    edge.id = digest(write.revision, *map(str, belief(edge)))
    return edge


def belief(edge: EdgeRecord) -> tuple[object, ...]:
    """What an Edge says, apart from when it was believed."""
    return (
        *(edge.fact_id, edge.audience, edge.slot, edge.subject_id, edge.value_id, edge.object_id),
        *(edge.valid_from, edge.valid_to, edge.closed_by, edge.closed_as),
    )


def _claims(
    write: Write, fact: FactRecord, slot: str, many: bool, leaned_on: dict[str, Held]
) -> Iterator[Claim]:
    """What a fact says in this slot, which is its own, its target's, or both."""
    aliases = write.aliases
    at_home = aliases.slot(fact.slot) == slot
    targets_here = fact.target_slot is not None and aliases.slot(fact.target_slot) == slot
    value = aliases.root(fact.value_id) or None
    old_value = aliases.root(fact.target_value_id or "") or None
    claim = partial(Claim, fact.id, said=fact.document_date, order=(fact.heard, fact.position))
    if fact.action == "retract":
        yield claim(None, strike=Strike(fact.target_id, None, "retracts"))
        return
    strike = None
    if targets_here and fact.link == "corrects":
        strike = Strike(fact.target_id, old_value, "corrects")
    supersedes = targets_here and fact.link == "supersedes"
    within = _within(fact, leaned_on)
    if at_home:
        yield claim(
            value,
            stated_start=fact.stated_from,
            stated_end=fact.stated_to,
            ongoing=fact.ongoing,
            ends=fact.action == "end",
            supersedes=fact.target_id if supersedes else None,
            strike=strike,
            limit=_limit(fact, leaned_on.get(fact.extends or "")),
            within=within,
        )
    elif strike:
        yield claim(None, strike=strike)
    # Where the two values do not compete, replacing one means ending it.
    if supersedes and within is None and (not at_home or (many and old_value != value)):
        yield claim(
            old_value,
            stated_start=fact.stated_from,
            ongoing=fact.ongoing and not fact.stated_to,
            ends=True,
            supersedes=fact.target_id or "",
        )


def _limit(fact: FactRecord, parent: Held | None) -> datetime:
    """A state that extends a state ends with it."""
    if parent is None or "event" in (fact.kind, parent.record.kind) or fact.action != "assert":
        return FOREVER
    start = fact.stated_from or fact.document_date
    return next((end for _, end in _spans(parent) if start < end), start)


def _within(fact: FactRecord, leaned_on: dict[str, Held]) -> tuple[Span, ...] | None:
    if not fact.premises:
        return None
    common = [(fact.stated_from or fact.document_date, FOREVER)]
    for premise in fact.premises:
        spans = _spans(leaned_on[premise]) if premise in leaned_on else []
        overlaps = ((max(a, c), min(b, d)) for a, b in common for c, d in spans)
        common = [(start, end) for start, end in overlaps if start < end]
    return tuple(common)


def _spans(held: Held) -> list[Span]:
    spans: list[Span] = []
    for edge in held.lasting:
        start = spans.pop()[0] if spans and spans[-1][1] == edge.valid_from else edge.valid_from
        spans.append((start, edge.valid_to))
    return spans
