"""Loads as few of a slot's facts as will give the same result as all of them.

A long one-valued slot is recomputed from its tail, and a many-valued one for the values in
question. Anything else, and any slot with a private timeline, is recomputed whole.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from graphmem.ledger.write import Write
from graphmem.store.aliases import predicate_of
from graphmem.store.records import (
    Conclusion,
    EdgeRecord,
    FactRecord,
    OverlayRecord,
    TailRecord,
    VerdictRecord,
)
from graphmem.temporal.claims import Claim, Effect, Timeline

_LONG = 16


@dataclass
class Entry:
    """A fact, and the output last stored for it."""

    fact: FactRecord
    conclusions: list[Conclusion] = field(default_factory=list)
    links: list[tuple[str, Effect, str]] = field(default_factory=list)
    """The UPDATES links to it: newer fact, effect, audience."""
    dependents: list[list[str | None]] = field(default_factory=list)
    """The slots of the facts that depend on it."""


@dataclass
class Slot:
    id: str
    entries: dict[str, Entry] = field(default_factory=dict)
    overlays: set[str] = field(default_factory=set)
    tail: TailRecord | None = None
    """The stored shortcut, whether or not it can be used."""
    from_tail: bool = False
    values: set[str] | None = None
    """If set, only these values are being recomputed."""

    @property
    def has_dependencies(self) -> bool:
        return any(entry.fact.extends or entry.fact.premises for entry in self.entries.values())

    def at_home(self, write: Write) -> list[Entry]:
        """Without the facts of other slots, which are here for what they replace or correct."""
        return [e for e in self.entries.values() if write.aliases.slot(e.fact.slot) == self.id]


def load(write: Write, news: dict[str, list[FactRecord]], whole: set[str]) -> list[Slot]:
    """The slots that have new facts, and those to be recomputed whole."""
    slots = {name: Slot(name) for name in [*news, *sorted(whole)]}
    for name, facts in news.items():
        slots[name].entries = {fact.id: Entry(fact) for fact in facts}
    unseen = {f.id for facts in news.values() for f in facts if f.slot == f.id} - whole
    old = {name: slot for name, slot in slots.items() if name not in unseen}
    write.cardinality.load(map(predicate_of, old))
    many = {name for name in old if write.cardinality.many(predicate_of(name))}
    if old and write.head.has_overlays:
        for row in write.run("read/overlays", slots=list(old)):
            overlay = OverlayRecord.model_validate(row["overlay"])
            if overlay.recorded_at <= write.recorded_at:
                old[overlay.slot].overlays.add(overlay.audience)
    if single := list(old.keys() - many | whole):
        for row in write.run("read/tails", slots=single):
            old[row["tail"]["id"]].tail = TailRecord.model_validate(row["tail"])

    for name, slot in old.items():
        if name in whole or slot.overlays or any(f.visibility == "private" for f in news[name]):
            continue
        if name in many and all(f.value_id and f.target_value_id != "" for f in news[name]):
            slot.values = {""} | _values(write, slot)
        elif name not in many and slot.tail:
            slot.from_tail = all(_follows(fact, slot.tail) for fact in news[name])

    pending = {name: slot.values for name, slot in old.items()}
    while pending:
        _fetch(write, old, pending)
        # A correction or replacement ties two values together.
        pending = {}
        for name, slot in old.items():
            if slot.values is not None and (more := _values(write, slot) - slot.values):
                slot.values |= more
                pending[name] = more
    return list(slots.values())


def next_tail(write: Write, slot: Slot, result: Timeline) -> TailRecord | None:
    """The latest change of value that no earlier claim reaches past, if the slot is long."""
    if slot.has_dependencies or (len(slot.entries) < _LONG and not slot.from_tail):
        return None
    facts = [entry.fact for entry in slot.entries.values()]
    if any(fact.passage is not None for fact in facts):  # Its editions give it its dates.
        return None
    strikes = [f.document_date for f in facts if _strikes(f)]
    struck_at = slot.tail.struck_at if slot.from_tail and slot.tail else max(strikes, default=None)
    changes = {run.start: run.claim.id for run in result.intervals}
    claims = sorted(result.standing, key=lambda claim: claim.start)
    cut = None
    reaching: list[Claim] = []
    for claim in claims:
        reaching = [c for c in reaching if c.vouches(claim.start)]
        if changes.get(claim.start) == claim.id and all(c.start == claim.start for c in reaching):
            cut = claim.start
        reaching.append(claim)
        if len(reaching) > _LONG * _LONG:
            break
    if cut is None:
        return None
    ids = list(dict.fromkeys(claim.id for claim in claims if claim.start >= cut))
    if any(_strikes(slot.entries[i].fact) for i in ids):
        return None
    return TailRecord(id=slot.id, space=write.space, cut=cut, facts=ids, struck_at=struck_at)


def _strikes(fact: FactRecord) -> bool:
    return fact.link == "corrects" or fact.action in ("retract", "withdraw")


def _follows(fact: FactRecord, tail: TailRecord) -> bool:
    return (
        not (_strikes(fact) or fact.extends or fact.premises)
        and fact.passage is None
        and (fact.start) > tail.cut
        and (tail.struck_at is None or fact.document_date > tail.struck_at)
    )


def _values(write: Write, slot: Slot) -> set[str]:
    values = [i for e in slot.entries.values() for i in (e.fact.value_id, e.fact.target_value_id)]
    write.aliases.load(values)
    return {write.aliases.root(value) for value in values if value is not None}


def _fetch(write: Write, slots: dict[str, Slot], wanted: dict[str, set[str] | None]) -> None:
    aliases = write.aliases
    ids, spoken, keys = [], [], []
    for name, values in wanted.items():
        tail = slots[name].tail
        if slots[name].from_tail and tail:
            ids += tail.facts
        elif values is None:
            spoken += aliases.spellings(name)
        else:
            members = [member for value in values for member in aliases.members(value)]
            keys += [{"slot": s, "value": v} for s in aliases.spellings(name) for v in members]
    rows = write.run("read/claims", ids=ids, slots=spoken, values=keys, knownAt=write.recorded_at)
    entries = [
        Entry(
            FactRecord.model_validate(row["fact"]),
            [
                *map(EdgeRecord.model_validate, row["edges"]),
                *map(VerdictRecord.model_validate, row["verdicts"]),
            ],
            row["links"],
            row["dependents"],
        )
        for row in rows
    ]
    aliases.load(i for e in entries for i in _ids(e.fact))
    tails = {n: set(s.tail.facts) for n, s in slots.items() if s.from_tail and s.tail}
    for entry in entries:
        for name in slots_of(write, entry.fact):
            if name in wanted and (name not in tails or entry.fact.id in tails[name]):
                slots[name].entries[entry.fact.id] = entry


def slots_of(write: Write, fact: FactRecord) -> set[str]:
    return {write.aliases.slot(slot) for slot in (fact.slot, fact.target_slot) if slot}


def _ids(fact: FactRecord) -> Iterable[str | None]:
    return (
        fact.slot,
        fact.target_slot,
        fact.value_id,
        fact.target_value_id,
        fact.subject_id,
        fact.object_id,
    )
