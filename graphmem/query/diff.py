"""What changed between two views."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from graphmem.model import Diff, Fact, Replacement
from graphmem.query.lookup import by_id, opened_by
from graphmem.query.scope import Scope
from graphmem.query.status import present, present_settled
from graphmem.store.head import BEGINNING, latest
from graphmem.store.keys import time_key
from graphmem.store.reading import Reading, SettledFact
from graphmem.store.records import FactRecord
from graphmem.temporal.claims import FOREVER

_CLOSING = {"status", "valid_to", "outcome", "taken_by"}


def diff(before: Scope, after: Scope) -> Diff:
    if after.valid_at < before.valid_at:
        return _mirrored(_in_force(after, before), after)
    found = _in_force(before, after)
    listed = {fact.id for fact in (*found.ended, *(change.old for change in found.replaced))}
    corrected, retracted = [], []
    for wrong, correction in _strikes(before, after, listed):
        if correction:
            corrected.append(Replacement(old=wrong, new=correction))
        else:
            retracted.append(wrong)
    corrections = {change.new.id for change in corrected}
    return Diff(
        added=[fact for fact in found.added if fact.id not in corrections],
        replaced=found.replaced + corrected,
        ended=found.ended + retracted,
        reworded=[change for change in found.reworded if change.new.id not in corrections],
    )


def _in_force(before: Scope, after: Scope) -> Diff:
    """How the facts that hold differ. A version is known by the fact that opened it."""
    reading, openers = after.reading(), _changed(before, after)
    then, now = (opened_by(scope, openers) for scope in (before, after))
    gone = {i: version for i, version in then.items() if i not in now}
    new = {i: version for i, version in now.items() if i not in then}
    by_slot = {edge.slot: i for i, (_, edge, _) in new.items()}
    by_value = {(edge.slot, edge.value_id): i for i, (f, edge, _) in new.items() if not f.link}
    settled = reading.facts(i for fact, edge, _ in gone.values() for i in (fact.id, edge.fact_id))
    replaced, ended, kept = [], [], {i: i for i in then if i in now}
    paired = set()

    def holds_now(i: str) -> Fact:
        return present(now[i].fact, now[i].edge, after.valid_at)

    for i, (fact, edge, _) in gone.items():
        if fact.id not in settled:  # The later view knows less than the earlier.
            ended.append(present(fact, edge, before.valid_at))
            continue
        opener, old = settled[i], present_settled(settled[fact.id], after.valid_at)
        key = reading.key(opener.record)
        successor = next((newer for newer in opener.newer if newer in new), None)
        if successor is None and key in by_value:  # The same value, on another fact's word.
            kept[i] = by_value[key]
            continue
        if successor is None and opener.newer and old.status == "replaced":
            successor = by_slot.get(key[0])
        if successor is None:
            ended.append(_as_it_ended(reading, settled[fact.id], after))
        else:
            paired.add(successor)
            replaced.append(Replacement(old=old, new=holds_now(successor)))
    reworded = [
        Replacement(old=present(then[a].fact, then[a].edge, before.valid_at), new=holds_now(b))
        for a, b in kept.items()
        if then[a].fact.text != now[b].fact.text
    ]
    paired.update(kept.values())
    added = [holds_now(i) for i in new if i not in paired]
    return Diff(added=added, replaced=replaced, ended=ended, reworded=reworded)


def _changed(before: Scope, after: Scope) -> set[str] | None:
    """The openers of the versions that may differ, or None where any may."""
    if (before.store, before.space, before.reader) != (after.store, after.space, after.reader):
        return None
    known = [] if before.known_at == after.known_at else sorted(map(_revision, (before, after)))
    rows = after.store.read(
        "read/changed",
        space=after.space,
        audience=after.audience,
        revisions=list(range(known[0] + 1, known[1] + 1)) if known else [],
        **_span(after, before.valid_at, after.valid_at),
    )
    return {row["id"] for row in rows}


def _revision(scope: Scope) -> int:
    """The last revision that a view knows. Those from before the space was erased are gone."""

    def recorded_at(number: int) -> datetime:
        rows = scope.store.read("read/revisions", space=scope.space, first=number, last=number)
        return rows[0]["node"]["recordedAt"] if rows else BEGINNING

    if scope.known_at == latest(scope.head):
        return scope.head.revision
    return bisect_right(range(1, scope.head.revision + 1), scope.known_at, key=recorded_at)


def _span(scope: Scope, start: datetime, end: datetime) -> dict[str, str]:
    return {"from": time_key(scope.space, start), "to": time_key(scope.space, end)}


def _as_it_ended(reading: Reading, fact: SettledFact, after: Scope) -> Fact:
    """A handoff that was taken and then closed has its taker and outcome on its last version."""
    begun = [edge for edge in fact.lasting if edge.valid_from <= after.valid_at]
    last = reading.fact(begun[-1].fact_id) if len(begun) > len(fact.edges) else fact
    closing = present_settled(last, after.valid_at).model_dump(include=_CLOSING)
    return present_settled(fact, after.valid_at).model_copy(update=closing)


def _strikes(before: Scope, after: Scope, listed: set[str]) -> Iterator[tuple[Fact, Fact | None]]:
    """The other facts that were struck between the two views, each with its correction if any.

    A struck fact holds in neither view when both use the latest knowledge.
    """
    reading = after.reading()
    since = _span(after, min(before.valid_at, before.known_at), FOREVER)
    rows = reading.run("read/strikes", knownAt=after.known_at, **since)
    struck_by = defaultdict(list)
    for fact in reading.facts(row["id"] for row in rows).values():
        for verdict in fact.verdicts if fact.struck else ():
            struck_by[verdict.by or ""].append(fact)

    def is_between(strike: FactRecord) -> bool:
        times = [strike.recorded_at, *[strike.document_date] * (strike.link == "corrects")]
        in_span = any(before.valid_at < time <= after.valid_at for time in times)
        return in_span or before.known_at < strike.recorded_at

    strikes = sorted(reading.facts(struck_by).values(), key=lambda strike: strike.record.revision)
    for strike in (strike for strike in strikes if is_between(strike.record)):
        # Restatements fall together, and are listed once.
        fallen = sorted(struck_by[strike.record.id], key=lambda fact: fact.record.rank)
        if listed.isdisjoint(fact.record.id for fact in fallen):
            correction = present_settled(strike, after.valid_at)
            wrong = present_settled(fallen[-1], after.valid_at)
            yield wrong, correction if strike.record.link == "corrects" else None


def _mirrored(forwards: Diff, earlier: Scope) -> Diff:
    then = by_id(earlier, [f.id for f in (*forwards.ended, *(r.old for r in forwards.replaced))])
    return Diff(
        added=[then[fact.id] for fact in forwards.ended],
        replaced=[Replacement(old=r.new, new=then[r.old.id]) for r in forwards.replaced],
        ended=forwards.added,
        reworded=[Replacement(old=r.new, new=r.old) for r in forwards.reworded],
    )
