"""Hiding superseded facts that nobody recalls, and bringing them back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta

from graphmem import forks
from graphmem.ledger.write import Write, lock, send
from graphmem.model import Hit
from graphmem.store.base import Runner, Store
from graphmem.store.reading import Reading
from graphmem.store.records import FactRecord, MarkRecord, UseRecord
from graphmem.temporal.claims import FOREVER
from graphmem.text import digest


def unused(reading: Reading, now: datetime, idle: timedelta, limit: int) -> list[str]:
    """The superseded facts that nobody has recalled for so long, longest idle first.

    The team's are judged by the team's timeline and come first, so that no private fact decides
    what the team forgets.
    """
    hidden, used = _marks(reading.run, reading.head.id)
    ids = []
    for own in _timelines(reading):
        found = [v for v in own.versions(None) if v.fact.audience == own.audience]
        # By its words, since taking a handoff or promoting a lesson replaces it by a copy.
        alive = {(e.slot, f.text) for f, e, _ in found if e.valid_to > now or not e.closed_as}
        since = {}
        for fact, edge, rewordings in found:
            if (edge.slot, fact.text) not in alive and fact.id not in hidden:
                uses = [used[i] for i in (fact.id, *(v.fact_id for v in rewordings)) if i in used]
                since[fact.id] = max(edge.valid_to, edge.recorded_at, *uses)
        ids += [i for i in sorted(since, key=since.__getitem__) if now - since[i] >= idle]
    return ids[:limit]


def _timelines(reading: Reading) -> list[Reading]:
    """The team's reading, then the reader's own if it can differ."""
    team = Reading(reading.run, reading.head, reading.known_at, None, reading.aliases)
    return [team, reading] if reading.reader and reading.head.has_overlays else [team]


def forget(write: Write, idle: timedelta, limit: int) -> list[str]:
    ids = unused(write.reading(write.author), write.now, idle, limit)
    return _mark(write, ids, hide=True)


def restore(write: Write, fact_id: str | None) -> list[str]:
    if fact_id is None:
        return _mark(write, _marks(write.run, write.space)[0], hide=False)
    return _mark(write, [write.reading(write.author).fact(fact_id).record.id], hide=False)


def _mark(write: Write, ids: Iterable[str], *, hide: bool) -> list[str]:
    """Hide facts from recall, or restore them, along with their restatements."""
    hidden = _marks(write.run, write.space)[0]
    ids = [i for i in ids if (i in hidden) != hide]
    facts: dict[str, FactRecord] = {}
    for own in _timelines(write.reading(write.author)):
        chosen = [
            settled
            for settled in own.facts(ids).values()
            if settled.record.audience == own.audience
        ]
        support = own.support([edge for settled in chosen for edge in settled.edges]).values()
        found = [*(settled.record for settled in chosen), *(f for group in support for f in group)]
        facts |= {fact.id: fact for fact in found if fact.audience == own.audience}
    for fact in facts.values():
        record = MarkRecord(
            id=digest(fact.id, write.revision),
            **write.stamp,
            author=write.author,
            visibility=fact.visibility,
            fact_id=fact.id,
            forgotten=hide,
        )
        write.put("Mark", record)
        if not hide:
            write.put("Use", UseRecord(id=fact.id, space=write.space, used_at=write.now))
    if all(fact.visibility == "private" for fact in facts.values()):
        write.visibility = "private"
    return [i for i in ids if i in facts]


class UseLog:
    """When superseded facts were last recalled, kept in memory between saves. Thread-safe."""

    def __init__(self) -> None:
        self._lock = forks.Lock()
        self._used: dict[str, dict[str, datetime]] = defaultdict(dict)

    def note(self, hits: Iterable[Hit]) -> bool:
        """Returns whether these are the first that wait to be saved."""
        used = [h.fact for h in hits if h.fact and h.fact.status in ("replaced", "ended")]
        with self._lock:
            first = bool(used) and not self._used
            for fact in used:
                self._used[fact.space][fact.id] = datetime.now(UTC)
        return first

    def save(self, store: Store) -> None:
        with self._lock:
            used, self._used = self._used, defaultdict(dict)
        for space, times in used.items():
            _save_use(store, space, times)


def _save_use(store: Store, space: str, used: Mapping[str, datetime]) -> None:
    """Facts erased in the meantime leave no trace."""

    def stored(run: Runner) -> list[str]:
        rows = run("read/facts", ids=list(used), space=space, knownAt=FOREVER)
        return [row["fact"]["id"] for row in rows]

    def transaction(run: Runner) -> None:
        lock(run, space)
        records = (UseRecord(id=i, space=space, used_at=used[i]) for i in stored(run))
        send(run, [("Use", record) for record in records])

    if stored(store.read):  # Taking the lock would make an erased space anew.
        store.write(transaction)


def _marks(run: Runner, space: str) -> tuple[dict[str, None], dict[str, datetime]]:
    """The facts hidden now, in the order hidden; and when facts were last used."""
    rows = sorted(run("read/marks", space=space), key=lambda row: row["revision"])
    latest = {row["id"]: row["forgotten"] for row in rows if not row["use"]}
    used = {row["id"]: row["use"]["usedAt"] for row in rows if row["use"]}
    return dict.fromkeys(i for i, hidden in latest.items() if hidden), used
