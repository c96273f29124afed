"""`add_record`: each version of a record is stored as the claims by which it differs from the last.

A version also leaves a note of its date and of the facts that make it up. So one that arrives late
is put between its neighbours, and a record only ever ends what it has itself stated. The note also
has the version's metadata, which readers show on the record's facts.
"""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from graphmem import arguments
from graphmem.errors import ConflictError
from graphmem.ingest.applying import cardinality_claim
from graphmem.ingest.record_fields import Record
from graphmem.ingest.statements import trial
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.ledger.facts import Draft, record_facts
from graphmem.ledger.keys import keyed
from graphmem.ledger.lifecycle import new_id
from graphmem.ledger.predicates import CardinalityClaim
from graphmem.ledger.vectors import Embedding, Vectors
from graphmem.ledger.write import Ledger, Write
from graphmem.model import Receipt, Visibility
from graphmem.protocols import Mention
from graphmem.query.lookup import by_id
from graphmem.query.scope import Scope
from graphmem.store.aliases import name_id, predicate_of
from graphmem.store.reading import Version
from graphmem.store.records import FactRecord, audience_of
from graphmem.text import digest, normalise


class _Place(NamedTuple):
    predicate: str
    value: str
    slot: str | None
    """None for the slot that the subject and predicate share with facts from elsewhere."""


_Values = dict[_Place, FactRecord | Draft]
"""The values of a version, each with the fact that states it."""


def add_record(
    ledger: Ledger,
    vocabulary: Vocabulary,
    embedding: Embedding,
    /,
    key: str | None,
    dry_run: bool,
    **given: Any,
) -> Receipt:
    """`given` is the other arguments of `Memory.add_record`, checked."""
    record = Record(given["record"], given["id"], given["type"], given["metadata"])
    at, backdated = given["at"], given["recorded_at"]
    visibility, vectors = arguments.visibility(given["visibility"], ledger.author), Vectors()
    receipt = partial(Receipt, session_id=record.id, space=ledger.space, redacted=record.redacted)
    if dry_run or embedding.embedder:
        change = _Change(trial(ledger), record, at or backdated, visibility, vocabulary)
        if dry_run:
            return receipt()
        # Only what has changed is embedded, and under no lock.
        vectors = embedding.vectors(ledger, (draft.text for draft in change.assertions))

    def work(write: Write) -> list[list[str]]:
        return _Change(write, record, at, visibility, vocabulary).store(vectors)

    done = ledger.commit("add_record", work, key=keyed(key, **given), recorded_at=backdated)
    scope = Scope.present(ledger.store, done.head, ledger.author)
    facts = by_id(scope, (i for ids in done.result for i in ids))
    added, replaced = ([facts[i] for i in ids if i in facts] for ids in done.result)
    return receipt(added=added, replaced=replaced, revision=done.revision)


class _Change:
    """The drafts that put one version into a record's history. Making them only reads."""

    def __init__(
        self,
        write: Write,
        record: Record,
        at: datetime | None,
        visibility: Visibility,
        vocabulary: Vocabulary,
    ) -> None:
        self._write, self._record, self._visibility = write, record, visibility
        self._reading = write.reading(write.author if visibility == "private" else None)
        self._audience = audience_of(write.author, visibility)
        self._key = digest("record", name_id(write.space, record.id), self._audience)
        self._drafts: list[Draft] = []
        said = at or write.now

        rows = write.run("read/record_versions", record=self._key, at=said.astimezone(UTC))
        notes = {row["place"]: FactRecord.model_validate(row["fact"]) for row in rows}
        versions = {place: json.loads(note.version or "") for place, note in notes.items()}
        self._type = self._checked_type(versions.values())
        stored = self._stored(versions)
        earlier = stored.get("before", {})
        old = stored.get("at", earlier)
        nearest = notes.get("at") or notes.get("before") or notes.get("after")
        carried = nearest.metadata if nearest else "{}"
        metadata = record.metadata or carried

        wanted = self._wanted(old, said, vocabulary)
        changed = _changed(old, wanted)
        # What an earlier version stated holds again if the one after it is replaced, or if what
        # ended it was retracted or erased.
        returning = {place: fact for place, fact in earlier.items() if place.predicate in changed}
        if notes:
            holding = (version.fact for version in self._holding(said))
            returning |= _values(fact for fact in holding if fact.record == self._key)
        new = self._move(old, wanted, changed, said, metadata, returning)
        self._added = [fact.id for place, fact in new.items() if place not in old]
        # A date counts when a late version comes.
        if changed or metadata != carried or (at and "at" not in notes):
            self._note(new, said, metadata)
        if changed and (after := notes.get("after")):
            count = len(self._drafts)
            following = self._move(
                new, stored["after"], changed, after.document_date, after.metadata, {}
            )
            if len(self._drafts) > count:
                self._note(following, after.document_date, after.metadata)

    @property
    def assertions(self) -> list[Draft]:
        return [draft for draft in self._drafts if draft.action == "assert"]

    def store(self, vectors: Vectors) -> list[list[str]]:
        """Returns the ids of the facts with new values, and of those that this displaces."""
        write = self._write
        if not self._drafts:
            return [[], []]
        for draft in self.assertions:
            draft.fields |= vectors.fields(write, draft.text)
        write.visibility = self._visibility
        typed = [Mention(name=self._record.id, type=self._type)] if self._type else []
        displaced = record_facts(
            write, self._drafts, write.author, self._visibility, typed, retype=True
        )
        own = {draft.id for draft in self._drafts}
        return [self._added, [i for i in displaced if i not in own]]

    def _checked_type(self, versions: Iterable[dict[str, Any]]) -> str | None:
        """Two records with one subject would be one entity, and end each other's fields."""
        record, type = self._record, self._record.type
        for version in versions:
            if version["id"] != record.id:
                raise ConflictError(
                    f"the id {record.id!r} differs from the record {version['id']!r} only as "
                    "spellings of one name do: use that spelling, or ids that differ by more"
                )
            type = type or version["type"]
            if version["type"] not in (None, type):
                raise ConflictError(
                    f"the id {record.id!r} belongs to a record of type {version['type']!r}: an id "
                    f"is unique in its space, so use another, such as '{type}-{record.id}'"
                )
        return type

    def _stored(self, versions: dict[str, dict[str, Any]]) -> dict[str, _Values]:
        """Each version's values, but for those that have been erased."""
        facts = self._reading.facts(i for version in versions.values() for i in version["facts"])
        return {
            place: _values(facts[i].record for i in version["facts"] if i in facts)
            for place, version in versions.items()
        }

    def _wanted(self, old: _Values, said: datetime, vocabulary: Vocabulary) -> _Values:
        """A value that stands beside others has a slot of its own.

        So a list never changes how many values its predicate holds for anyone else.
        """
        record, cardinality = self._record, self._write.cardinality
        wanted: _Values = {}
        cardinality.load(field.predicate for field in record.values)
        places = {place[:2]: place for place in old}
        for field in record.values:
            name, value = field.predicate, field.value
            claim = cardinality_claim(vocabulary, name, CardinalityClaim(False, "default"))
            known = cardinality.in_force(name, self._audience)
            many = field.listed or claim.many or (known and cardinality.many(name, self._audience))
            place = _Place(name, value, digest(self._key, name, value) if many else None)
            draft = Draft("", record.text(field, self._type), "state", said)
            draft.cardinality = None if many else claim
            wanted[places.get((name, value), place)] = draft
        return wanted

    def _move(
        self,
        old: _Values,
        wanted: _Values,
        predicates: set[str],
        said: datetime,
        metadata: str,
        others: _Values,
    ) -> _Values:
        """Draft what takes these predicates from the old values to the wanted ones. Returns those.

        `others` end too, unless they are wanted. A value that is replaced is ended first, so that
        it stays ended if its successor is erased.
        """
        gone = {p: fact for p, fact in old.items() if p.predicate in predicates and p not in wanted}
        kept = set(map(_compared, wanted))
        ending = {p: fact for p, fact in (others | gone).items() if _compared(p) not in kept}
        vouched = self._vouched_for(said) if any(place.slot is None for place in ending) else ()
        for place, fact in ending.items():
            if _compared(place) not in vouched:
                draft = self._draft(said, f"Ended: {fact.text}", place, metadata)
                draft.action, draft.target = "end", fact
        result = {place: old.get(place, fact) for place, fact in wanted.items()}
        successors = _successors(gone, wanted.keys() - old.keys())
        for place, fact in wanted.items():
            if place.predicate in predicates and not _is_same(place, old, wanted):
                result[place] = draft = self._draft(said, fact.text, place, metadata)
                if isinstance(fact, Draft):
                    draft.cardinality = fact.cardinality
                if replaced := successors.get(place):
                    draft.link, draft.target = "supersedes", gone[replaced]
        return result

    def _holding(self, moment: datetime) -> list[Version]:
        """What holds of its id, but not of the other records that have that as their name."""
        reading, id = self._reading, self._record.id
        own = reading.aliases.named(self._write.space, id, reading.reader)
        versions = reading.versions(moment.astimezone(UTC), id)
        return [version for version in versions if version.edge.subject_id in own]

    def _vouched_for(self, moment: datetime) -> set[_Place]:
        """The subject's values that another source states too, so the record may not end."""
        support = self._reading.support([version.edge for version in self._holding(moment)])
        stated = (fact for facts in support.values() for fact in facts if fact.start <= moment)
        return set(map(_compared, _values(fact for fact in stated if fact.record != self._key)))

    def _draft(self, said: datetime, text: str, place: _Place | None, metadata: str) -> Draft:
        draft = Draft(new_id(), text, "state", said, subject=self._record.id)
        if place:
            draft.predicate, draft.value, draft.slot = place
        draft.fields = {"record": self._key, "metadata": metadata, "position": len(self._drafts)}
        self._drafts.append(draft)
        return draft

    def _note(self, values: _Values, said: datetime, metadata: str) -> None:
        """The note is an ending whose target is the record, so no read takes it for a fact."""
        ids = [fact.id for fact in values.values()]
        version = {"id": self._record.id, "type": self._type, "facts": ids}
        draft = self._draft(said, f"A version of {self._record.title(self._type)}", None, metadata)
        draft.action, draft.record_names = "end", self._record.names
        draft.fields |= dict.fromkeys(["target_id", "target_value_id"], self._key)
        draft.fields["version"] = json.dumps(version, ensure_ascii=False)


def _values(facts: Iterable[FactRecord]) -> _Values:
    found: _Values = {}
    for fact in facts:
        slot = None if predicate_of(fact.slot) else fact.slot
        found[_Place(fact.predicate or "", fact.value or "", slot)] = fact
    return found


def _compared(place: _Place) -> _Place:
    """In a slot, "Open" and "open" are one value."""
    return place._replace(value=normalise(place.value))


def _is_same(place: _Place, old: _Values, new: _Values) -> bool:
    return place in old and place in new and old[place].text == new[place].text


def _changed(old: _Values, new: _Values) -> set[str]:
    """The predicates that differ in their values, or in the words of one."""
    return {p.predicate for p in old.keys() | new.keys() if not _is_same(p, old, new)}


def _successors(gone: Iterable[_Place], come: Iterable[_Place]) -> dict[_Place, _Place]:
    """Where a field lost one value and gained one, the new replaces the old."""
    lost: dict[str, list[_Place]] = {}
    gained: dict[str, list[_Place]] = {}
    for places, by_predicate in (gone, lost), (come, gained):
        for place in places:
            by_predicate.setdefault(place.predicate, []).append(place)
    return {
        new[0]: lost[predicate][0]
        for predicate, new in gained.items()
        if len(new) == len(lost.get(predicate, ())) == 1
    }
