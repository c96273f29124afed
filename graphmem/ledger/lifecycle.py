"""Claims about other claims: ending, retracting, taking and promoting a fact."""

import uuid
from datetime import UTC, datetime
from typing import Any

from graphmem.errors import ConflictError, InputError
from graphmem.ledger.facts import Draft, record_facts, store_facts
from graphmem.ledger.vectors import Vectors
from graphmem.ledger.write import Write
from graphmem.store.reading import Reading, SettledFact
from graphmem.store.records import EdgeRecord, FactRecord
from graphmem.temporal.claims import FOREVER
from graphmem.text import digest, normalise


def new_id() -> str:
    return digest(uuid.uuid4().hex)


def end(write: Write, fact_id: str, at: datetime | None, outcome: str | None) -> str:
    """Record that a fact stopped holding. Returns the id of the version that this closes."""
    settled = _settled(write, fact_id)
    at = (at or write.now).astimezone(UTC)
    edge = next((edge for edge in settled.lasting if at < edge.valid_to), None)
    if edge is None:
        since = f" at {settled.lasting[-1].valid_to.isoformat()}" if settled.lasting else ""
        raise ConflictError(f"fact {fact_id} has already ended{since}")
    if at < edge.valid_from:
        raise InputError(
            f"the interval is reversed: fact {fact_id} starts at {edge.valid_from.isoformat()}, "
            f"after {at.isoformat()}; retract it if it never held"
        )
    last_said = _last_said(_reading(write, settled.record), settled, edge)
    ending = _about(
        write,
        settled.record,
        action="end",
        text=f"Ended: {settled.record.text}",
        document_date=max(min(at, write.now), last_said),
        stated_from=at,
        ongoing=True,
        outcome=outcome,
    )
    store_facts(write, [ending])
    return fact_id if edge in settled.edges else edge.fact_id


def retract(write: Write, fact_id: str, reason: str | None) -> str:
    settled = _settled(write, fact_id)
    if settled.record.action not in ("assert", "end"):
        raise InputError(f"fact {fact_id} is a retraction; remember the fact again to restore it")
    if records := retractions(write, _reading(write, settled.record), settled, reason):
        store_facts(write, records)
    return fact_id


def retractions(
    write: Write, reading: Reading, settled: SettledFact, reason: str | None = None
) -> list[FactRecord]:
    """The claims that strike a fact and its copies, unless they are struck already."""
    return [
        _about(
            write,
            version.record,
            action="retract",
            text=f"Retracted: {version.record.text}",
            document_date=_last_said(reading, version, *version.edges),
            rationale=reason,
        )
        for version in copies(reading, settled)
        if not version.struck
    ]


def withdrawal(write: Write, fact: FactRecord) -> FactRecord:
    """Takes back one extracted fact, as though it had never been found."""
    text = f"Not found again: {fact.text}"
    return _about(write, fact, action="withdraw", text=text, chunk_id=fact.chunk_id)


def take(write: Write, fact_id: str, *, force: bool) -> str:
    """Give an open handoff to the writer. The space's lock lets exactly one racer see it free."""
    handoff = _open_version(write, fact_id, "handoff")
    if handoff.taken_by == write.author:
        return handoff.id
    if not force and handoff.taken_by:
        raise ConflictError(f"handoff {fact_id} is already taken by {handoff.taken_by!r}")
    writer = normalise(write.author or "")
    if not force and handoff.recipient and normalise(handoff.recipient) != writer:
        raise ConflictError(f"handoff {fact_id} is meant for {handoff.recipient!r}")
    return _supersede_by_copy(write, handoff, taken_by=write.author)


def promote(write: Write, fact_id: str) -> str:
    lesson = _open_version(write, fact_id, "lesson")
    if lesson.promoted_by:
        return lesson.id
    return _supersede_by_copy(write, lesson, promoted_by=write.author)


def adopt(write: Write, lesson: FactRecord, vectors: Vectors) -> str:
    """Promote another space's lesson into this one. Its words come; its sources stay behind."""
    copy_id = digest(write.space, "promoted", lesson.slot, lesson.value_id)
    if earlier := write.reading(write.author).facts([copy_id]).get(copy_id):
        if earlier.lasting and write.now < earlier.lasting[-1].valid_to:
            return copy_id
        copy_id = new_id()
    details = {"rationale", "alternatives", "if_forgotten", "checks", "confidence", "importance"}
    fields = lesson.model_dump(include=details | {"metadata"}) | vectors.fields(write, lesson.text)
    fields["promoted_by"] = write.author
    draft = Draft(copy_id, lesson.text, "lesson", write.now, fields=fields)
    write.visibility = lesson.visibility
    record_facts(write, [draft], lesson.author, lesson.visibility)
    return draft.id


def _settled(write: Write, fact_id: str) -> SettledFact:
    settled = write.reading(write.author).fact(fact_id)
    write.visibility = settled.record.visibility
    return _reading(write, settled.record).fact(fact_id) if write.head.has_overlays else settled


def _reading(write: Write, fact: FactRecord) -> Reading:
    """What the team is told must not depend on the writer's private timeline."""
    return write.reading(write.author if fact.visibility == "private" else None)


def copies(reading: Reading, settled: SettledFact) -> list[SettledFact]:
    """A fact and the copies that taking or promoting made of it, or it of them; oldest first."""

    def is_copy(fact: FactRecord) -> bool:
        return fact.link == "supersedes" and bool(fact.taken_by or fact.promoted_by)

    while is_copy(settled.record) and (older := reading.facts([settled.record.target_id or ""])):
        (settled,) = older.values()
    chain = [settled]
    for version in chain:
        newer = reading.facts(version.newer).values()
        chain += [h for h in newer if is_copy(h.record) and h.record.target_id == version.record.id]
    return chain


def last_corrected(reading: Reading, fact: FactRecord) -> FactRecord:
    """The correction that has taken a fact's place, or the fact if none has."""
    seen = {fact.id}
    while settled := reading.facts([fact.id]).get(fact.id):
        ids = settled.corrected_by - seen
        found = (correction.record for correction in reading.facts(ids).values())
        if not (own := [record for record in found if record.target_id in (fact.id, None)]):
            break
        fact, seen = max(own, key=lambda record: record.rank), seen | ids
    return fact


def in_force(
    reading: Reading, actor: str | None, fact_id: str, kind: str, now: datetime
) -> FactRecord:
    """The version in force of a handoff or a lesson, for a step that is attributed."""
    if actor is None:
        raise InputError(f"this step is attributed: name an actor to act on a {kind}")
    settled = reading.fact(fact_id)
    if settled.record.kind != kind:
        raise InputError(f"fact {fact_id} is of kind {settled.record.kind!r}, not {kind!r}")
    if not settled.lasting or settled.lasting[-1].valid_to <= now:
        raise ConflictError(f"{kind} {fact_id} is no longer open")
    edge = settled.lasting[-1]
    support = reading.support([edge])[edge.id]
    first = next(fact for fact in support if fact.id == edge.fact_id)
    return [fact for fact in support if fact.audience == first.audience][-1].filled_from(first)


def _open_version(write: Write, fact_id: str, kind: str) -> FactRecord:
    reading = _reading(write, _settled(write, fact_id).record)
    return in_force(reading, write.author, fact_id, kind, write.now)


def _supersede_by_copy(write: Write, fact: FactRecord, **changes: Any) -> str:
    (row,) = write.run("read/vector", id=fact.id)
    start = max(write.now, fact.start)
    copy = fact.model_copy(
        update={
            "id": new_id(),
            **write.stamp,
            "source_revision": write.revision,
            "document_date": max(write.now, fact.document_date),
            "stated_from": start,
            "stated_to": fact.stated_to if (fact.stated_to or FOREVER) > start else None,
            "extraction_key": None,
            "link": "supersedes",
            "target_id": fact.id,
            "target_slot": fact.slot,
            "target_value_id": fact.value_id,
            "embedding": row["embedding"],
            **changes,
        }
    )
    store_facts(write, [copy])
    return copy.id


def _last_said(reading: Reading, settled: SettledFact, *edges: EdgeRecord) -> datetime:
    """A claim dated so outranks every restatement so far, and nothing said after them."""
    support = reading.support(edges).values()
    return max(f.document_date for facts in ([settled.record], *support) for f in facts)


def _about(write: Write, target: FactRecord, **fields: Any) -> FactRecord:
    shared = {"kind", "subject", "subject_id", "predicate", "value", "value_id", "slot"}
    shared |= {"visibility", "metadata", "document_date", "entity_ids"}
    if fields["action"] != "end":  # Whatever the target did in another slot is undone too.
        shared |= {"target_slot", "target_value_id"}
    author = target.author if target.visibility == "private" else write.author
    return FactRecord(
        id=new_id(),
        **write.stamp,
        author=author,
        source_revision=write.revision,
        target_id=target.id,
        **(target.model_dump(include=shared) | fields),
    )
