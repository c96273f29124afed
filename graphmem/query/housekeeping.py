"""Snapshots and forgetting: writes that first look at what the memory holds."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from graphmem.errors import ConflictError
from graphmem.kinds import OPEN_KINDS
from graphmem.ledger.erase import Selection
from graphmem.ledger.write import Ledger, Write, lock, send
from graphmem.model import Erasure
from graphmem.query.lookup import shown, source, versions
from graphmem.store.base import Runner
from graphmem.store.reading import Reading
from graphmem.store.records import FactRecord, MarkRecord, SnapshotRecord, UseRecord
from graphmem.store.sessions import read_sessions
from graphmem.temporal.claims import FOREVER
from graphmem.text import digest


def snapshot(write: Write, name: str) -> str:
    if any(row["node"]["name"] == name for row in write.run("read/snapshots", space=write.space)):
        raise ConflictError(f"a snapshot named {name!r} exists, and snapshots never change")
    pending = read_sessions(write.run, write.space, statuses=["pending"])
    record = SnapshotRecord(
        id=digest(write.space, "snapshot", name),
        **write.stamp,
        author=write.author,
        name=name,
        valid_at=write.recorded_at,
        pending_sessions=sum(session.visibility == "team" for session in pending),
        open_items=len(versions(write.reading(None), write.recorded_at, kinds=OPEN_KINDS)),
    )
    write.put("Snapshot", record)
    return name


def unused(reading: Reading, now: datetime, idle: timedelta, limit: int) -> list[str]:
    """The superseded facts that nobody has recalled for so long, longest idle first.

    The team's are judged by the team's timeline and come first, so that no private fact decides
    what the team forgets.
    """
    hidden, used = _marks(reading.run, reading.head.id)
    ids = []
    for own in _timelines(reading):
        found = [(f, edge) for f, edge in versions(own, None) if f.audience == own.audience]
        # By its words, since taking a handoff or promoting a lesson replaces it by a copy.
        alive = {(e.slot, f.text) for f, e in found if e.valid_to > now or not e.closed_as}
        since = {
            fact.id: max(edge.valid_to, edge.recorded_at, used.get(fact.id, edge.valid_to))
            for fact, edge in found
            if (edge.slot, fact.text) not in alive and fact.id not in hidden
        }
        ids += [i for i in sorted(since, key=since.__getitem__) if now - since[i] >= idle]
    return ids[:limit]


def _timelines(reading: Reading) -> list[Reading]:
    """The team's reading, then the reader's own if it can differ."""
    team = Reading(reading.run, reading.head, reading.known_at, None, reading.aliases)
    return [team, reading] if reading.reader and reading.head.has_overlays else [team]


def forget(write: Write, idle: timedelta, limit: int) -> list[str]:
    ids = unused(write.reading(write.author), write.recorded_at, idle, limit)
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
        chosen = [held for held in own.facts(ids).values() if held.record.audience == own.audience]
        support = own.restatements([edge for held in chosen for edge in held.edges]).values()
        found = [*(held.record for held in chosen), *(f for group in support for f in group)]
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
            write.put("Use", UseRecord(id=fact.id, space=write.space, used_at=write.recorded_at))
    if all(fact.visibility == "private" for fact in facts.values()):
        write.visibility = "private"
    return [i for i in ids if i in facts]


def record_use(ledger: Ledger, used: Mapping[str, datetime]) -> None:
    """Note when facts were recalled. Those erased in the meantime leave no trace."""

    def stored(run: Runner) -> list[str]:
        rows = run("read/facts", ids=list(used), space=ledger.space, knownAt=FOREVER)
        return [row["fact"]["id"] for row in rows]

    def transaction(run: Runner) -> None:
        lock(run, ledger.space)
        records = (UseRecord(id=i, space=ledger.space, used_at=used[i]) for i in stored(run))
        send(run, [("Use", record) for record in records])

    if stored(ledger.store.read):  # Taking the lock would make an erased space anew.
        ledger.store.write(transaction)


def describe(chosen: Selection, now: datetime, *, dry_run: bool) -> Erasure:
    """What an erasure removes, as far as the reader may see it."""
    reading, reader = chosen.reading, chosen.reading.reader
    held = sorted(
        reading.facts(chosen.facts | chosen.notes).values(),
        key=lambda item: (item.record.revision, item.record.text, item.record.document_date),
    )
    edges = [] if chosen.everything else [edge for item in held for edge in item.edges]
    support = (fact.id for facts in reading.restatements(edges).values() for fact in facts)
    staying = reading.facts(i for i in support if i not in chosen.facts)
    entities = (chosen.nodes["Entity"][i] for i in chosen.entities)
    return Erasure(
        dry_run=dry_run,
        facts=[shown(item, now) for item in held],
        passages=[source(chunk) for chunk in chosen.passages() if chunk.visible_to(reader)],
        sessions=list(dict.fromkeys(s.id for s in chosen.sessions if s.visible_to(reader))),
        entities=sorted(entity["name"] for entity in entities if chosen.visible(entity)),
        restated_by=[shown(item, now) for item in staying.values()],
    )


def _marks(run: Runner, space: str) -> tuple[dict[str, None], dict[str, datetime]]:
    """The facts hidden now, in the order hidden; and when facts were last used."""
    rows = sorted(run("read/marks", space=space), key=lambda row: row["revision"])
    latest = {row["id"]: row["forgotten"] for row in rows if not row["use"]}
    used = {row["id"]: row["use"]["usedAt"] for row in rows if row["use"]}
    return dict.fromkeys(i for i, hidden in latest.items() if hidden), used
