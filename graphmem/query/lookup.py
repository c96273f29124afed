"""Exact reads: what holds, what has held, and why."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from graphmem.filters import matches
from graphmem.kinds import Kind
from graphmem.model import Fact, Metadata, Source, Why
from graphmem.query.scope import Scope
from graphmem.query.status import in_latest_words, present, present_settled
from graphmem.store.aliases import slot_of
from graphmem.store.reading import Reading, SettledFact, Version
from graphmem.store.records import ChunkRecord, MarkRecord


def holding(
    scope: Scope,
    subject: str | None = None,
    predicate: str | None = None,
    kinds: Sequence[Kind] = (),
    value: str | None = None,
) -> list[Version]:
    """The versions that hold, oldest first, in their latest words."""
    reading = scope.reading()
    values, openers = set(reading.entities_named(value)), None
    if value and not subject:
        connections = reading.connections(scope.valid_at, values)
        openers = {found.fact_id for found in connections if found.value in values}
    versions = reading.versions(scope.valid_at, subject, predicate, kinds, openers)
    if value:
        versions = [v for v in versions if values & {v.edge.value_id, v.edge.object_id}]
    return in_latest_words(reading, versions, scope.valid_at)


def opened_by(scope: Scope, ids: Collection[str] | None) -> dict[str, Version]:
    """As `holding`, by the id of the fact that opened each: these facts, or with None any."""
    reading = scope.reading()
    versions = reading.versions(scope.valid_at, openers=ids)
    return {v.edge.fact_id: v for v in in_latest_words(reading, versions, scope.valid_at)}


def facts(
    scope: Scope,
    subject: str | None = None,
    predicate: str | None = None,
    kinds: Sequence[Kind] = (),
    where: Metadata | None = None,
    value: str | None = None,
) -> list[Fact]:
    """The facts that hold, oldest first. `where` finds a value by any statement of it."""
    versions = holding(scope, subject, predicate, kinds, value)
    others = [edge for fact, edge, _ in versions if not matches(fact.metadata, where)]
    support = scope.reading().support(others)
    found = []
    for fact, edge, _ in versions:
        if matching := [f for f in support.get(edge.id, [fact]) if matches(f.metadata, where)]:
            begun = [f for f in matching if f.start <= scope.valid_at] or matching[:1]
            found.append(present(begun[-1], edge, scope.valid_at))
    return found


def happened_in(fact: Fact, start: datetime | None, end: datetime | None) -> bool:
    """Whether one of its event dates overlaps a half-open span. None leaves an end open."""
    return any(
        (start is None or start < period.end) and (end is None or period.start < end)
        for period in fact.event_dates
    )


def history(scope: Scope, subject: str | None, predicate: str | None) -> list[Fact]:
    """Every version, oldest first. Undated history comes before the rest."""
    reading = scope.reading()
    versions = in_latest_words(reading, reading.versions(None, subject, predicate), scope.valid_at)
    names = [m for root in reading.entities_named(subject) for m in reading.aliases.members(root)]
    rows = reading.run(
        "read/endings",
        slots=[slot_of(name, predicate) for name in names] if predicate else [],
        subjects=[] if predicate else names,
        space="" if subject else scope.space,
    )
    seen = {(edge.slot, edge.value_id) for _, edge, _ in versions}
    undated = []
    endings = reading.facts(row["id"] for row in rows).values()
    for ending in sorted(endings, key=lambda ending: ending.record.rank):
        wanted = predicate in (None, ending.record.predicate)
        if wanted and not ending.struck and reading.key(ending.record) not in seen:
            seen.add(reading.key(ending.record))
            undated.append(present_settled(ending, scope.valid_at))
    return undated + [present(fact, edge, scope.valid_at) for fact, edge, _ in versions]


def by_id(scope: Scope, ids: Iterable[str]) -> dict[str, Fact]:
    found = scope.reading().facts(ids)
    return {i: present_settled(fact, scope.valid_at) for i, fact in found.items()}


def why(scope: Scope, fact_id: str) -> Why:
    reading = scope.reading()
    asked = reading.fact(fact_id)
    record = asked.record
    support = [fact for facts in reading.support(asked.edges).values() for fact in facts]
    chunk_ids = list(dict.fromkeys(f.chunk_id for f in (record, *support) if f.chunk_id))
    rows = reading.run("read/chunks", ids=chunk_ids)
    chunks = [ChunkRecord.model_validate(row["chunk"]) for row in rows]
    # A restatement shares the place in the chain of the fact that it restates.
    openers = reading.facts(e.fact_id for e in asked.edges if e.fact_id != fact_id).values()
    linked = {
        "premises": record.premises,
        "extends": [record.extends] if record.extends else [],
        "replaced": [i for fact in (asked, *openers) for i in fact.older],
        "replaced_by": [i for fact in (asked, *openers) for i in fact.newer],
        "restatements": [fact.id for fact in support if fact.id != fact_id],
    }
    related = reading.facts(i for ids in linked.values() for i in ids)

    def listed(ids: list[str]) -> list[Fact]:
        found = [related[i] for i in dict.fromkeys(ids) if i in related]
        found.sort(key=lambda fact: fact.record.rank)
        return [present_settled(fact, scope.valid_at) for fact in found]

    newer = (related[i].record for i in asked.newer if i in related)
    reasons = (other.rationale for other in newer if other.action == "retract")
    return Why(
        fact=present_settled(asked, scope.valid_at),
        sources=[source(c) for c in sorted(chunks, key=lambda c: chunk_ids.index(c.id))],
        reason=next(filter(None, reasons), None),
        forgotten=_is_forgotten(reading, asked),
        source_erased=record.chunk_id not in (None, *(chunk.id for chunk in chunks)),
        record=record.subject if record.record else None,
        **{name: listed(ids) for name, ids in linked.items()},
    )


def _is_forgotten(reading: Reading, fact: SettledFact) -> bool:
    """A fact that has come back into force since it was forgotten is recalled again."""
    ids = [fact.record.id, *(edge.fact_id for edge in fact.edges)]
    rows = reading.run("read/fact_marks", space=reading.head.id, ids=ids, knownAt=reading.known_at)
    marks = [MarkRecord.model_validate(row["mark"]) for row in rows]
    latest = {mark.fact_id: mark for mark in marks if mark.visible_to(reading.reader)}
    return fact.outcome == "disowned" or any(
        mark.forgotten and all(edge.valid_to <= mark.recorded_at for edge in fact.edges)
        for mark in latest.values()
    )


def source(chunk: ChunkRecord) -> Source:
    return Source(**chunk.model_dump(include=set(Source.model_fields)), turn=chunk.position)
