"""A slot's facts, put through the timeline function for one audience."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from graphmem.ledger.slots import Slot, widen
from graphmem.ledger.stretches import Window
from graphmem.ledger.write import Write
from graphmem.store.aliases import predicate_of
from graphmem.store.reading import Reading, SettledFact
from graphmem.store.records import TEAM, Conclusion, EdgeRecord, FactRecord, VerdictRecord
from graphmem.temporal.claims import FOREVER, Claim, Interval, Link, Span, Strike, Timeline
from graphmem.temporal.timeline import timeline
from graphmem.temporal.verdicts import Verdict, verdicts
from graphmem.text import normalise


class Computed(NamedTuple):
    conclusions: list[Conclusion]
    """Edges and Verdicts, with no ids yet."""
    links: set[Link]


def compute(write: Write, slot: Slot, audience: str) -> Iterator[Computed]:
    """Each window by itself, and then whatever else is loaded."""
    for window in (window for (whose, _), window in slot.windows.items() if whose == audience):
        while True:
            facts = [slot.entries[i].fact for i in sorted(window.inside | window.border)]
            if computed := _compute(write, slot, audience, facts, window):
                break
            widen(write, slot, window)
        yield computed
    rest = [fact for fact in slot.heard_by(audience) if not slot.window_of(write, fact, audience)]
    if rest and (computed := _compute(write, slot, audience, rest)):
        yield computed


def whole_timeline(write: Write, slot: Slot, audience: str) -> Timeline:
    """Of a slot that is loaded whole."""
    claims, many = _all_claims(write, slot, audience, slot.heard_by(audience))
    return timeline(claims, many=many)


def _compute(
    write: Write, slot: Slot, audience: str, given: list[FactRecord], window: Window | None = None
) -> Computed | None:
    """None if the window is too narrow."""
    withdrawn = _withdrawn(given)
    claims, many = _all_claims(write, slot, audience, given)
    claims = window.standing_in(claims) if window else claims
    result = timeline(claims, many=many)
    if window and not window.recut(given, claims, result):
        return None
    disowning = {fact.id for fact in given if fact.disowns}
    judged = {
        verdict._replace(outcome="disowned") if verdict.by in disowning else verdict
        for verdict in verdicts(claims, result)
    } | {Verdict(i, "withdrawn", by) for i, by in withdrawn.items()}
    links = result.links | {Link(by, i, "retracts") for i, by in withdrawn.items()}

    # A verdict belongs to the slot of its fact, and a link to the slot of its older end.
    home = {e.fact.id for e in slot.at_home(write) if slot.decides(write, e.fact, audience)}
    place = {"id": "", "slot": slot.id, "audience": audience, **write.stamp}
    runs = (run for run in result.intervals if run.claim.id in home)
    conclusions: list[Conclusion] = [_edge(write, slot, run, place) for run in runs]
    conclusions += [
        VerdictRecord.model_validate(
            {"fact_id": claim, "outcome": outcome, "by": by, **place}
            | {"edge_from": edge_from, "words_from": words_from}
        )
        for claim, outcome, by, edge_from, words_from in judged
        if claim in home
    ]
    own_links = {link for link in links if link.older in home and link.older != link.newer}
    return Computed(conclusions, own_links)


def _edge(write: Write, slot: Slot, run: Interval, place: dict[str, Any]) -> EdgeRecord:
    aliases, fact, closer = write.aliases, slot.entries[run.claim.id].fact, run.closed_by
    object_id = fact.object_id if fact.object_id in fact.entities_at(write.recorded_at) else None
    return EdgeRecord(
        **place,
        fact_id=fact.id,
        kind=fact.kind,
        subject=fact.subject and aliases.name(fact.subject_id or "", fact.subject),
        subject_id=fact.subject_id and aliases.root(fact.subject_id),
        predicate=fact.predicate,
        value=fact.value,
        value_id=aliases.root(fact.value_id),
        object_id=object_id and aliases.root(object_id),
        valid_from=run.start,
        valid_to=run.end,
        closed_by=closer.id if closer else None,
        closed_as=("ended" if closer.effect == "ends" else "replaced") if closer else None,
        outcome=slot.entries[closer.id].fact.outcome if closer else None,
    )


def _withdrawn(facts: list[FactRecord]) -> dict[str, str]:
    return {f.target_id: f.id for f in facts if f.action == "withdraw" and f.target_id}


def _all_claims(
    write: Write, slot: Slot, audience: str, given: list[FactRecord]
) -> tuple[list[Claim], bool]:
    """What the facts say in this slot, and whether it holds many values."""
    withdrawn = _withdrawn(given)
    facts = [f for f in given if f.action != "withdraw" and f.id not in withdrawn]
    reader = audience.partition(":")[2] if audience != TEAM else None
    reading, extended = write.reading(reader), {fact.extends for fact in facts}
    needed = reading.facts(i for f in facts for i in (f.extends, *f.premises) if i)
    parents = {i: _as_corrected(reading, needed[i]) for i in needed.keys() & extended}
    many = write.cardinality.many(predicate_of(slot.id), audience)
    claims = [c for fact in facts for c in _claims(write, fact, slot.id, many, needed, parents)]
    return claims, many


def _claims(
    write: Write,
    fact: FactRecord,
    slot: str,
    many: bool,
    needed: dict[str, SettledFact],
    parents: dict[str, SettledFact],
) -> Iterator[Claim]:
    """What a fact says in this slot, which is its own, its target's, or both."""
    aliases = write.aliases
    at_home = aliases.slot(fact.slot) == slot
    targets_here = fact.target_slot is not None and aliases.slot(fact.target_slot) == slot
    value = aliases.root(fact.value_id) or None
    old_value = aliases.root(fact.target_value_id or "") or None
    published = write.documents.spans(fact)
    said = published[0][0] if published else fact.document_date
    order = fact.source_revision, fact.position
    claim = partial(Claim, fact.id, said=said, order=order, published=published)
    if fact.action == "retract":
        yield claim(None, strike=Strike(fact.target_id, None, "retracts"))
        return
    strike = None
    if targets_here and fact.link == "corrects":
        strike = Strike(fact.target_id, old_value, "corrects")
    supersedes = targets_here and fact.link == "supersedes"
    within = _within(fact, needed)
    if at_home:
        yield claim(
            value,
            stated_start=fact.stated_from,
            stated_end=fact.stated_to,
            ongoing=fact.ongoing,
            ends=fact.action == "end",
            supersedes=fact.target_id if supersedes else None,
            strike=strike,
            limit=_limit(fact, parents.get(fact.extends or "")),
            within=within,
            words=normalise(fact.text),
        )
    elif strike:
        yield claim(None, strike=strike)
    # Where the two values do not compete, replacing one means ending it.
    apart = not at_home or (many and old_value != value)
    if supersedes and old_value and within is None and apart:
        yield claim(
            old_value,
            stated_start=fact.stated_from,
            ongoing=fact.ongoing and not fact.stated_to,
            ends=True,
            supersedes=fact.target_id or "",
        )


def _as_corrected(reading: Reading, parent: SettledFact) -> SettledFact:
    """A speaker who corrects the name of their employer still has the same manager.

    So has a caller who corrects only its wording or its dates.
    """
    seen = {parent.record.id}
    while ids := parent.corrected_by - seen:
        seen |= ids
        correction = reading.facts(ids).get(min(ids))
        if not correction:
            break
        fixed = correction.record
        if not fixed.extraction_key and fixed.value_id != parent.record.value_id:
            break
        parent = correction
    return parent


def _limit(fact: FactRecord, parent: SettledFact | None) -> datetime:
    """A state that extends a state ends with it."""
    if parent is None or "event" in (fact.kind, parent.record.kind) or fact.action != "assert":
        return FOREVER
    start = fact.start
    return next((end for _, end in _spans(parent) if start < end), start)


def _within(fact: FactRecord, needed: dict[str, SettledFact]) -> tuple[Span, ...] | None:
    if not fact.premises:
        return None
    common = [(fact.start, FOREVER)]
    for premise in fact.premises:
        spans = _spans(needed[premise]) if premise in needed else []
        overlaps = ((max(a, c), min(b, d)) for a, b in common for c, d in spans)
        common = [(start, end) for start, end in overlaps if start < end]
    return tuple(common)


def _spans(fact: SettledFact) -> list[Span]:
    spans: list[Span] = []
    for edge in fact.lasting:
        start = spans.pop()[0] if spans and spans[-1][1] == edge.valid_from else edge.valid_from
        spans.append((start, edge.valid_to))
    return spans
