"""Loads as few of a slot's facts as will give the same result as all of them.

A many-valued slot is recomputed for the values in question, and a long timeline in a window around
the new facts: see `stretches`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from graphmem.ledger.stretches import SIZE, Lane, Stretch, Window, is_strike
from graphmem.ledger.tails import LaneKey, LaneTails, put_lanes, read_lanes
from graphmem.ledger.write import Write
from graphmem.store.aliases import predicate_of
from graphmem.store.records import (
    TEAM,
    Conclusion,
    EdgeRecord,
    FactRecord,
    VerdictRecord,
)
from graphmem.temporal.claims import Effect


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
    audiences: set[str] | None = None
    """If set, only these audiences' timelines are being recomputed."""
    values: set[str] | None = None
    """If set, only these values are."""
    lanes: dict[LaneKey, Lane] = field(default_factory=dict)
    """The long lanes, as stored."""
    windows: dict[LaneKey, Window] = field(default_factory=dict)
    """What of each long lane is being recomputed."""

    @property
    def has_dependencies(self) -> bool:
        return any(entry.fact.extends or entry.fact.premises for entry in self.entries.values())

    def at_home(self, write: Write) -> list[Entry]:
        """Without the facts of other slots, which are here for what they replace or correct."""
        return [e for e in self.entries.values() if write.aliases.slot(e.fact.slot) == self.id]

    def heard_by(self, audience: str) -> list[FactRecord]:
        return [e.fact for e in self.entries.values() if e.fact.audience in (TEAM, audience)]

    def every_audience(self) -> set[str]:
        return {TEAM, *self.overlays, *(entry.fact.audience for entry in self.entries.values())}

    def window_of(self, write: Write, fact: FactRecord, audience: str) -> Window | None:
        if not self.windows:
            return None
        value = write.aliases.root(fact.value_id)
        return self.windows.get((audience, "")) or self.windows.get((audience, value))

    def decides(self, write: Write, fact: FactRecord, audience: str) -> bool:
        """Whether what is loaded gives all of a fact's output in an audience's timeline."""
        if window := self.window_of(write, fact, audience):
            return fact.id in window.inside
        return self.audiences is None or audience in self.audiences


def load(write: Write, news: dict[str, list[FactRecord]], whole: set[str]) -> list[Slot]:
    """The slots that have new facts, and those to be recomputed whole."""
    slots = {name: Slot(name) for name in [*news, *sorted(whole)]}
    for name, facts in news.items():
        slots[name].entries = {fact.id: Entry(fact) for fact in facts}
    unseen = {f.id for facts in news.values() for f in facts if f.slot == f.id} - whole
    old = {name: slot for name, slot in slots.items() if name not in unseen}
    look_up(write, old)
    for name, slot in old.items():
        overlays = write.lookup.get("Overlay", name) if write.head.has_overlays else []
        slot.overlays = {o.audience for o in overlays if o.recorded_at <= write.recorded_at}
        slot.lanes = read_lanes(write, name)

    long = {name: slot for name, slot in old.items() if slot.lanes and name not in whole}
    _fetch(write, long, ids=[f.target_id for name in long for f in news[name] if f.target_id])
    for name in old.keys() - whole:
        _narrow(write, old[name], news[name])
    spoken, keys = [], []
    for name, slot in old.items():
        wanted = {(a, v) for a in slot.audiences or [TEAM] for v in slot.values or [""]}
        if missing := {value for _, value in wanted - slot.windows.keys()}:
            spoken += write.aliases.spellings(name) if slot.values is None else []
            keys += _keys(write, name, missing) if slot.values else []
    ids = _fill(write, old.values())
    while ids or spoken or keys:
        _fetch(write, old, ids, spoken, keys)
        ids, spoken, keys = [], [], []
        for name, slot in old.items():  # A correction or replacement ties two values together.
            if slot.values:
                more = _values(write, *(e.fact for e in slot.entries.values())) - slot.values
                slot.values |= more
                keys += _keys(write, name, more)
    for slot in slots.values():
        if len(slot.entries) > 2 * SIZE:
            slot.windows = dict(_long_lanes(write, slot)) | slot.windows
    return list(slots.values())


def widen(write: Write, slot: Slot, window: Window) -> None:
    (key,) = (key for key, own in slot.windows.items() if own is window)
    window.widen(LaneTails(write, slot.id, key).unfolded)
    _fetch(write, {slot.id: slot}, _fill(write, [slot]))


def save_cuts(write: Write, slot: Slot) -> None:
    """Store how the long lanes are cut, now that their windows have been recomputed."""
    lanes = {
        (audience, value): lane
        for (audience, value), lane in slot.lanes.items()
        if audience not in (slot.audiences or [audience]) or value not in (slot.values or [value])
    }
    for key, window in slot.windows.items():
        lanes[key] = window.remade[0]
        LaneTails(write, slot.id, key).put_stretches(window)
    put_lanes(write, slot.id, slot.lanes, lanes)


def look_up(write: Write, slots: Iterable[str], **also: Iterable[str | None]) -> None:
    """Read what is known about some slots, and `also` other keys, in one round trip."""
    names = list(slots)
    overlaid = names if write.head.has_overlays else ()
    write.lookup.load(Tail=names, Overlay=overlaid, Predicate=map(predicate_of, names), **also)


def _narrow(write: Write, slot: Slot, news: list[FactRecord]) -> None:
    """Choose the audiences, values and windows that the new facts can change."""
    speakers = {fact.audience for fact in news}
    if speakers - slot.overlays - {TEAM}:  # A new private timeline starts as a copy.
        return
    slot.audiences = {TEAM, *slot.overlays} if TEAM in speakers else speakers
    many = {write.cardinality.many(predicate_of(slot.id), a) for a in slot.audiences}
    lanes: dict[str, list[FactRecord]] = defaultdict(list)
    if many == {False}:
        lanes[""] = news
    elif many == {True} and "" not in (values := _values(write, *news)):
        slot.values = {"", *values}
        if slot.lanes and all(len(_values(write, fact)) == 1 for fact in news):
            for fact in news:
                lanes[write.aliases.root(fact.value_id)].append(fact)
    for (audience, value), lane in slot.lanes.items():
        facts = [fact for fact in lanes.get(value, ()) if fact.audience in (TEAM, audience)]
        if facts:
            times = [time for fact in facts for time in _times(slot, fact)]
            unfold = LaneTails(write, slot.id, (audience, value)).unfolded
            slot.windows[audience, value] = Window.around(lane, facts, times, unfold)


def _times(slot: Slot, fact: FactRecord) -> list[datetime]:
    """Where a new fact is likely to act: at its start, and at its target's."""
    target = slot.entries.get(fact.target_id or "")
    if not target or not (fact.link or is_strike(fact)):
        return [fact.start]
    starts = [c.valid_from for c in target.conclusions if isinstance(c, EdgeRecord)]
    own = [] if is_strike(fact) and not fact.stated_from else [fact.start]
    return own + (starts or [target.fact.start])


def _long_lanes(write: Write, slot: Slot) -> Iterable[tuple[LaneKey, Window]]:
    """A window on the whole of each. The lane of a value that is tied to another is never cut."""
    facts = [entry.fact for entry in slot.entries.values()]
    by_value: dict[str, list[FactRecord]] = defaultdict(list)
    tied: set[str] = set()
    for fact in facts:
        values = _values(write, fact)
        by_value[min(values)].append(fact)
        tied |= values if len(values) > 1 or "" in values else set()
    long = {v: f for v, f in by_value.items() if len(f) > 2 * SIZE and tied.isdisjoint(("", v))}
    for audience in slot.audiences or slot.every_audience():
        many = write.cardinality.many(predicate_of(slot.id), audience)
        for value, lane in (long if many else {"": facts}).items():
            ids = [fact.id for fact in lane if fact.audience in (TEAM, audience)]
            yield (audience, value), Window(stretches=[Stretch(None, ids)], inside=set(ids))


def _fill(write: Write, slots: Iterable[Slot]) -> list[str]:
    """Read the stretches of some slots' windows. Returns the ids of the facts that they lack."""
    windows = [
        (slot, window, LaneTails(write, slot.id, key))
        for slot in slots
        for key, window in slot.windows.items()
        if window.news
    ]
    write.lookup.load(Tail=(i for _, w, tails in windows for i in tails.stretch_ids(w.cuts)))
    lacking: set[str] = set()
    for slot, window, tails in windows:
        window.fill(tails.stretches(window.cuts))
        lacking |= (window.inside | window.border) - slot.entries.keys()
    return list(lacking)


def _values(write: Write, *facts: FactRecord) -> set[str]:
    values = (i for fact in facts for i in (fact.value_id, fact.target_value_id))
    return {write.aliases.root(value) for value in values if value is not None}


def _keys(write: Write, slot: str, values: set[str]) -> list[dict[str, str]]:
    members = [member for value in values for member in write.aliases.members(value)]
    return [{"slot": s, "value": v} for s in write.aliases.spellings(slot) for v in members]


def _fetch(
    write: Write,
    slots: Mapping[str, Slot],
    ids: Sequence[str],
    spoken: Sequence[str] = (),
    keys: Sequence[dict[str, str]] = (),
) -> None:
    """Add to these slots the facts of these ids, slots as spoken, and values."""
    if not (ids or spoken or keys):
        return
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
    load_aliases(write, (entry.fact for entry in entries))
    for entry in entries:
        for name in {write.aliases.slot(s) for s in (entry.fact.slot, entry.fact.target_slot) if s}:
            if name in slots:
                slots[name].entries[entry.fact.id] = entry


def load_aliases(write: Write, facts: Iterable[FactRecord]) -> None:
    names = "slot", "target_slot", "value_id", "target_value_id", "subject_id", "object_id"
    write.aliases.load(getattr(fact, name) for fact in facts for name in names)
