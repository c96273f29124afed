"""Brings stored Edges, Verdicts and UPDATES links into line with the timeline function."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from graphmem.errors import InputError
from graphmem.ledger import slots
from graphmem.ledger.compute import compute
from graphmem.ledger.write import Write
from graphmem.store.records import (
    TEAM,
    Conclusion,
    EdgeRecord,
    FactRecord,
    OverlayRecord,
    UpdateRecord,
)
from graphmem.temporal.claims import Link
from graphmem.text import digest

_MOST_VISITS = 100

Update = tuple[Link, str]
"""A link, and the audience whose timeline has it."""


@dataclass
class Difference:
    """What a slot's stored output lacks, and what it has that it should not."""

    new: list[Conclusion] = field(default_factory=list)
    old: list[Conclusion] = field(default_factory=list)
    new_links: list[Update] = field(default_factory=list)
    old_links: list[Update] = field(default_factory=list)
    new_overlays: list[str] = field(default_factory=list)


def settle(
    write: Write,
    facts: Sequence[FactRecord] = (),
    whole: Iterable[str] = (),
    *,
    only: set[str] | None = None,
) -> list[Update]:
    """Recompute the slots of new `facts`, the slots in `whole`, and all that depend on them.

    Returns the links that this made. A replay passes `only`, the slots (as spoken) to stay within.
    """

    def chosen(spoken: Iterable[str | None]) -> set[str]:
        names = [s for s in spoken if s and (only is None or s in only)]
        write.aliases.load(names)
        return set(map(write.aliases.slot, names))

    slots.load_aliases(write, facts)
    news: dict[str, list[FactRecord]] = defaultdict(list)
    for fact in facts:
        for name in sorted(chosen([fact.slot, fact.target_slot])):
            news[name].append(fact)
    made: list[Update] = []
    visits: dict[str, int] = defaultdict(int)
    again = chosen(whole)
    while news or again:
        loaded, news, again = slots.load(write, news, again), {}, set()
        # A slot that depends on others reads their Edges from the store, so it goes after them.
        for slot in sorted(loaded, key=lambda slot: slot.has_dependencies):
            visits[slot.id] += 1
            if visits[slot.id] > _MOST_VISITS:
                raise InputError("these facts would depend on one another in a cycle")
            if slot.has_dependencies:
                write.flush()
            change = difference(write, slot)
            _store(write, slot, change)
            made += change.new_links
            if change.new or change.old or change.new_links or change.old_links:
                entries = slot.entries.values()
                again |= chosen(s for e in entries for pair in e.dependents for s in pair)
        # New facts that depend on one another were settled in no particular order.
        dependent = [slot.id for slot in loaded if slot.has_dependencies and visits[slot.id] == 1]
        again.update(dependent if len(dependent) > 1 else ())
        if again:
            write.flush()
    return made


def difference(write: Write, slot: slots.Slot) -> Difference:
    audiences = slot.audiences or slot.every_audience()
    change = Difference(new_overlays=sorted(audiences - slot.overlays - {TEAM}))
    due: dict[tuple[object, ...], Conclusion] = {}
    links: set[Update] = set()
    for audience in sorted(audiences):
        for computed in compute(write, slot, audience):
            due |= {conclusion.belief: conclusion for conclusion in computed.conclusions}
            links.update((link, audience) for link in computed.links)

    home = slot.at_home(write)
    stored = {
        conclusion.belief: conclusion
        for entry in home
        for conclusion in entry.conclusions
        if slot.decides(write, entry.fact, conclusion.audience)
    }
    stored_links = {
        (Link(newer, entry.fact.id, effect), audience)
        for entry in home
        for newer, effect, audience in entry.links
        if slot.decides(write, entry.fact, audience)
    }
    change.new = [conclusion for belief, conclusion in due.items() if belief not in stored]
    change.old = [conclusion for belief, conclusion in stored.items() if belief not in due]
    change.new_links, change.old_links = sorted(links - stored_links), sorted(stored_links - links)
    return change


def _store(write: Write, slot: slots.Slot, change: Difference) -> None:
    for conclusion in change.new:
        conclusion.id = digest(write.revision, *map(str, conclusion.belief))
        write.put("Edge" if isinstance(conclusion, EdgeRecord) else "Verdict", conclusion)
    for (newer, older, effect), audience in change.new_links:
        update = UpdateRecord(
            id=newer,
            older=older,
            effect=effect,
            space=write.space,
            audience=audience,
            recorded_at=write.recorded_at,
        )
        write.link(update)
    for audience in change.new_overlays:
        overlay = OverlayRecord(
            id=digest(slot.id, audience), **write.stamp, slot=slot.id, audience=audience
        )
        write.put("Overlay", overlay)
        write.head.has_overlays = True
    write.expire(change.old, [{**link._asdict(), "audience": to} for link, to in change.old_links])
    slots.save_cuts(write, slot)
