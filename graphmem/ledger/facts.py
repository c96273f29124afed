"""From drafts to stored facts: names, predicates, slots and links, then the timelines."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from graphmem.errors import InputError
from graphmem.kinds import Kind
from graphmem.ledger.entities import Entities
from graphmem.ledger.predicates import CardinalityClaim, learn
from graphmem.ledger.settle import settle
from graphmem.ledger.slots import look_up
from graphmem.ledger.write import Write
from graphmem.model import Period, Value, Visibility
from graphmem.protocols import Mention
from graphmem.store.aliases import name_id, predicate_of, slot_of
from graphmem.store.records import TEAM, FactRecord
from graphmem.temporal.claims import FOREVER
from graphmem.text import digest, normalise


@dataclass
class Draft:
    """A claim whose dates are resolved, but not yet its names. `said` is in the speaker's zone."""

    id: str
    text: str
    kind: Kind
    said: datetime
    action: Literal["assert", "end"] = "assert"
    subject: str | None = None
    predicate: str | None = None
    value: str | None = None
    slot: str | None = None
    """In place of the one that its subject and predicate give it."""
    cardinality: CardinalityClaim | None = None
    event_dates: Sequence[Period] = ()
    start: datetime | None = None
    end: datetime | None = None
    ongoing: bool = False
    link: Literal["supersedes", "corrects"] | None = None
    target: "FactRecord | Draft | None" = None
    """A stored fact, or an earlier draft of the same write."""
    old_value: str | None = None
    """With no `target`: the value that `link` is about."""
    opposite: str | None = None
    """A many-valued predicate whose same value this ends."""
    extends: str | None = None
    premises: Sequence[str] = ()
    mentions: Sequence[str] = ()
    record_names: Sequence[str] = ()
    """For the note of a record's version: the names that are to find its subject."""
    repeatable: bool = False
    """Whether the same words said again are a restatement, though there is no triple."""
    fields: dict[str, Any] = field(default_factory=dict)
    """Other fields of the record, passed through."""


def as_json(values: Sequence[Value]) -> str | None:
    return json.dumps([v.model_dump() for v in values], ensure_ascii=False) if values else None


def record_facts(
    write: Write,
    drafts: Sequence[Draft],
    author: str | None,
    visibility: Visibility,
    mentions: Sequence[Mention] = (),
    also: Sequence[FactRecord] = (),
    *,
    retype: bool = False,
) -> list[str]:
    """Store the drafts, and `also` as they are. Returns the ids of the facts they displace.

    With `retype`, a mention's type replaces the one that its entity has.
    """
    _look_up(write, drafts, mentions)
    entities = Entities(write, author, visibility)
    for mention in mentions:
        entities.introduce(mention)
        if retype:
            entities.retype(mention)
    for name in filter(None, (name for d in drafts for name in (d.subject, *d.mentions))):
        entities.resolve(name)
    entities.link_earlier_values()
    whole = entities.touched
    for draft in drafts:
        if draft.predicate and draft.cardinality and draft.kind != "event":
            whole |= learn(write, draft.predicate, draft.cardinality, author, visibility)
    records: dict[str, FactRecord] = {}
    for draft in drafts:
        target = records[draft.target.id] if isinstance(draft.target, Draft) else draft.target
        records[draft.id] = _record(write, draft, target, entities, author, visibility)
        for name in draft.record_names:
            entities.name_record(draft.fields["record"], draft.subject or "", name)
    return store_facts(write, [*also, *records.values()], whole)


def _look_up(write: Write, drafts: Sequence[Draft], mentions: Sequence[Mention]) -> None:
    """Read at once what the drafts will ask for: their names, and the slots that these give."""
    names = {name for d in drafts for name in (d.subject, d.value, d.old_value, *d.mentions)}
    names |= {name for mention in mentions for name in (mention.name, *mention.aliases)}
    ids = {name: name_id(write.space, name) for name in names if name}
    write.aliases.load(ids.values())
    spoken = (
        slot_of(ids[d.subject], predicate)
        for d in drafts
        for predicate in (d.predicate, d.opposite)
        if d.subject and predicate
    )
    look_up(write, map(write.aliases.slot, spoken), Entity=ids.values())


def store_facts(
    write: Write, records: Sequence[FactRecord], whole: Iterable[str] = ()
) -> list[str]:
    """Store finished records. Returns the ids of the facts they displace."""
    for fact in records:
        write.put("Fact", fact)
    audiences = {fact.id: fact.audience for fact in records}
    made = settle(write, records, whole)
    return list(dict.fromkeys(link.older for link, to in made if audiences.get(link.newer) == to))


def has_dependency_cycle(
    write: Write, draft: Draft, ids: Iterable[str], unstored: Mapping[str, Draft] | None = None
) -> bool:
    """Whether the draft would compete with a fact that it depends on, and so undo itself."""
    if not draft.predicate or draft.kind == "event":
        return False

    def lane(fact: Draft | FactRecord) -> list[str | None]:
        names = [fact.subject, fact.value] if many else [fact.subject]
        ids = [write.aliases.root(name_id(write.space, name or "")) for name in names]
        return [None if fact.kind == "event" else fact.predicate, *ids]

    many = draft.cardinality.many if draft.cardinality else True
    if write.cardinality.in_force(draft.predicate, TEAM):
        many = write.cardinality.many(draft.predicate)
    unstored, seen, ids = unstored or {}, set(), set(ids)
    while ids:
        seen |= ids
        stored = write.reading(write.author).facts(ids - unstored.keys()).values()
        facts: list[Draft | FactRecord] = [fact.record for fact in stored]
        facts += [unstored[i] for i in ids & unstored.keys()]
        if any(lane(fact) == lane(draft) for fact in facts):
            return True
        ids = {i for fact in facts for i in (fact.extends, *fact.premises) if i} - seen
    return False


def stated_interval(draft: Draft) -> tuple[datetime | None, datetime | None]:
    start, end = (t and t.astimezone(UTC) for t in (draft.start, draft.end))
    if end and end <= (start or draft.said) and (start or draft.link != "corrects"):
        raise InputError(
            f"the interval is reversed: it ends at {end.isoformat()}, which is not after its "
            f"start at {(start or draft.said).isoformat()}"
        )
    return start, end


def _record(
    write: Write,
    draft: Draft,
    target: FactRecord | None,
    entities: Entities,
    author: str | None,
    visibility: Visibility,
) -> FactRecord:
    subject = entities.resolve(draft.subject) if draft.subject else None
    thing = entities.find(draft.value) if draft.value else None
    named = [subject, thing, *(entities.resolve(name) for name in draft.mentions)]
    slot, value_id = _place(write.space, entities, draft, target, subject.id if subject else None)
    start, end = stated_interval(draft)
    offset = draft.said.utcoffset()
    fields = {"source_revision": write.revision, **draft.fields}
    fact = FactRecord(
        id=draft.id,
        **write.stamp,
        author=author,
        visibility=visibility,
        text=draft.text,
        kind=draft.kind,
        action=draft.action,
        document_date=draft.said.astimezone(UTC),
        utc_offset=int(offset.total_seconds()) if offset else 0,
        subject=subject.name if subject else None,
        subject_id=subject.id if subject else None,
        predicate=draft.predicate,
        value=draft.value,
        object_id=thing.id if thing else None,
        slot=slot,
        value_id=value_id,
        stated_from=start,
        stated_to=end,
        ongoing=draft.ongoing,
        event_date=[period.start.astimezone(UTC) for period in draft.event_dates],
        event_date_end=[period.end.astimezone(UTC) for period in draft.event_dates],
        event_date_precision=[period.precision for period in draft.event_dates],
        extends=draft.extends,
        premises=list(dict.fromkeys(draft.premises)),
        entity_ids=list(dict.fromkeys(entity.id for entity in named if entity)),
        private_entities=entities.described(named),
        **fields,
    )
    _set_target(entities, draft, target, fact)
    if target and draft.link == "corrects":
        _date_correction(write, fact, target)
    return fact


def _date_correction(write: Write, fact: FactRecord, wrong: FactRecord) -> None:
    """A correction takes its dates in the timeline. Where that cannot serve, store them with it."""
    if wrong.link == "corrects":  # The wrong fact must have taken its own by then.
        fact.document_date = max(fact.document_date, wrong.document_date)
    shares_a_timeline = wrong.slot == fact.slot and wrong.audience in (TEAM, fact.audience)
    if fact.stated_from or (shares_a_timeline and not fact.extends and not fact.premises):
        return
    is_private = "private" in (fact.visibility, wrong.visibility)
    settled = write.reading(fact.author if is_private else None).facts([wrong.id]).get(wrong.id)
    start, end = wrong.start, wrong.stated_to
    if settled and settled.edges:
        first, last = settled.edges[0], settled.edges[-1]
        if wrong.link == "corrects" and not wrong.stated_from:
            start = first.valid_from
        if last.valid_to < FOREVER and last.closed_as != "replaced" and not fact.ongoing:
            end = last.valid_to
    fact.stated_from, fact.stated_to = start, fact.stated_to or end


def _place(
    space: str, entities: Entities, draft: Draft, target: FactRecord | None, subject_id: str | None
) -> tuple[str, str]:
    """The slot that a draft joins, and what its value is compared by."""
    value_id = entities.id_of(draft.value) if draft.value else draft.id
    if draft.slot:
        return draft.slot, value_id
    if subject_id and draft.predicate and draft.kind != "event":
        ends_any = draft.action == "end" and not draft.value
        return slot_of(subject_id, draft.predicate), "" if ends_any else value_id
    if target and (not draft.predicate or predicate_of(target.slot) is None):
        return target.slot, target.value_id if draft.action == "end" else value_id
    if not draft.repeatable:
        return draft.id, value_id
    when = [period.start.astimezone(UTC).isoformat() for period in draft.event_dates]
    if draft.kind == "event" and not when:
        when = [draft.said.date().isoformat()]
    slot = digest(space, draft.kind, normalise(draft.text), *when)
    return slot, value_id if draft.value else slot


def _set_target(
    entities: Entities, draft: Draft, target: FactRecord | None, fact: FactRecord
) -> None:
    """Record which slot and value the fact replaces or corrects, so that it binds in any order."""
    if target:
        fact.link, fact.target_id = draft.link, target.id
        fact.target_slot, fact.target_value_id = target.slot, target.value_id
    elif predicate_of(fact.slot) is None:
        return
    elif draft.link == "corrects" or (draft.old_value and draft.action == "assert"):
        fact.link, fact.target_slot = draft.link or "supersedes", fact.slot
        fact.target_value_id = entities.id_of(draft.old_value) if draft.old_value else ""
    elif draft.opposite and fact.subject_id and draft.action == "assert":
        fact.link, fact.target_value_id = "supersedes", fact.value_id
        fact.target_slot = slot_of(fact.subject_id, draft.opposite)
