"""Exact reads: what holds, what has held, and why."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import get_args

from graphmem.kinds import Kind
from graphmem.model import Fact, Metadata, Source, Status, Why
from graphmem.query.present import matches, nearest, present
from graphmem.query.scope import Scope
from graphmem.store.aliases import name_id, slot_of
from graphmem.store.reading import Held, Reading
from graphmem.store.records import TEAM, ChunkRecord, EdgeRecord, FactRecord

Version = tuple[FactRecord, EdgeRecord]


def reading_of(scope: Scope) -> Reading:
    return Reading(scope.store.read, scope.head, scope.known_at, scope.reader)


def facts(
    scope: Scope,
    subject: str | None = None,
    predicate: str | None = None,
    kinds: Sequence[Kind] = (),
    where: Metadata | None = None,
) -> list[Fact]:
    """The facts that hold, oldest first."""
    reading = reading_of(scope)
    found = versions(reading, scope.valid_at, subject, predicate, kinds)
    if others := [edge for fact, edge in found if not matches(fact.metadata, where)]:
        # A value that was restated holds for the restatement's metadata too.
        support = reading.restatements(others)
        chosen = [
            (next((f for f in support.get(e.id, [fact]) if matches(f.metadata, where)), None), e)
            for fact, e in found
        ]
        found = [(fact, edge) for fact, edge in chosen if fact]
    return [present(fact, edge, scope.valid_at) for fact, edge in found]


def history(scope: Scope, subject: str | None, predicate: str | None) -> list[Fact]:
    """Every version, oldest first. Undated history comes before the rest."""
    reading = reading_of(scope)
    found = versions(reading, None, subject, predicate)
    names = [m for root in _meanings(reading, subject) for m in reading.aliases.members(root)]
    slots = [slot_of(name, predicate) for name in names] if predicate else []
    rows = reading.run(
        "read/endings",
        slots=slots,
        subjects=[] if predicate else names,
        spaces=[] if subject else [scope.space],
    )
    seen = {(edge.slot, edge.value_id) for _, edge in found}
    undated = []
    endings = reading.facts(row["id"] for row in rows).values()
    for held in sorted(endings, key=lambda held: _said(held.record)):
        wanted = predicate in (None, held.record.predicate)
        if wanted and not held.struck and reading.key(held.record) not in seen:
            seen.add(reading.key(held.record))
            undated.append(shown(held, scope.valid_at))
    return undated + [present(fact, edge, scope.valid_at) for fact, edge in found]


def versions(
    reading: Reading,
    valid_at: datetime | None,
    subject: str | None = None,
    predicate: str | None = None,
    kinds: Sequence[Kind] = (),
) -> list[Version]:
    """The Edges that hold at `valid_at`, or all of them, each with its fact; oldest first."""
    subjects = _meanings(reading, subject)
    rows = reading.run(
        "read/versions",
        space=reading.head.id,
        topics=[{"subject": s, "predicate": predicate} for s in subjects if predicate],
        subjects=[] if predicate else subjects,
        kinds=[] if subjects else list(kinds or get_args(Kind)),
        predicate=predicate,
        audiences=[TEAM, reading.audience],
        validAt=valid_at,
        knownAt=reading.known_at,
    )
    by_id = {row["fact"]["id"]: row["fact"] for row in rows}
    edges = reading.readable([EdgeRecord.model_validate(row["edge"]) for row in rows])
    found = [
        (FactRecord.model_validate(by_id[edge.fact_id]), edge)
        for edge in edges
        if not kinds or edge.kind in kinds
    ]
    return sorted(found, key=lambda pair: (pair[1].valid_from, *_said(pair[0])))


def by_id(scope: Scope, ids: Iterable[str]) -> dict[str, Fact]:
    return {i: shown(held, scope.valid_at) for i, held in reading_of(scope).facts(ids).items()}


def why(scope: Scope, fact_id: str) -> Why:
    reading = reading_of(scope)
    held = reading.fact(fact_id)
    record = held.record
    support = [fact for facts in reading.restatements(held.edges).values() for fact in facts]
    chunk_ids = list(dict.fromkeys(f.chunk_id for f in (record, *support) if f.chunk_id))
    rows = reading.run("read/chunks", ids=chunk_ids)
    chunks = [ChunkRecord.model_validate(row["chunk"]) for row in rows]
    # A restatement shares the place in the chain of the fact that it restates.
    openers = reading.facts(e.fact_id for e in held.edges if e.fact_id != fact_id).values()
    newer = [i for item in (held, *openers) for i in item.newer]
    older = [i for item in (held, *openers) for i in item.older]
    extends = [record.extends] if record.extends else []
    related = reading.facts([*record.premises, *extends, *older, *newer])

    def listed(ids: Iterable[str]) -> list[Fact]:
        found = [related[i] for i in dict.fromkeys(ids) if i in related]
        return [shown(h, scope.valid_at) for h in sorted(found, key=lambda h: _said(h.record))]

    return Why(
        fact=shown(held, scope.valid_at),
        sources=[source(c) for c in sorted(chunks, key=lambda c: chunk_ids.index(c.id))],
        premises=listed(record.premises),
        extends=listed(extends),
        replaced=listed(older),
        replaced_by=listed(newer),
    )


def shown(held: Held, valid_at: datetime) -> Fact:
    unheld: Status = "retracted" if held.struck else "replaced" if held.newer else "ended"
    return present(held.record, nearest(held.edges, valid_at), valid_at, unheld)


def source(chunk: ChunkRecord) -> Source:
    return Source(**chunk.model_dump(include=set(Source.model_fields)))


def _meanings(reading: Reading, name: str | None) -> list[str]:
    return reading.aliases.meanings(name_id(reading.head.id, name), reading.reader) if name else []


def _said(fact: FactRecord) -> tuple[datetime, int, int]:
    return fact.document_date, fact.heard, fact.position
