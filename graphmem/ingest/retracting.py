"""Facts that a turn takes back: what it denies, and what its speaker asks to have forgotten.

A request to forget a topic is stored too, as a retraction with no target. So it also covers what
was said before it and is extracted after it.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from graphmem.ingest.namesakes import kinship
from graphmem.ingest.validate.shape import as_said_by
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.language.words import is_firsthand, terms
from graphmem.ledger import lifecycle
from graphmem.ledger.write import Write
from graphmem.protocols import Candidate, Turn
from graphmem.store.records import ChunkRecord, FactRecord
from graphmem.text import digest, normalise

_SOURCE = {"author", "visibility", "document_date", "session_id", "session_uid", "speaker"}


@dataclass(frozen=True)
class TakingBack:
    request: FactRecord
    """Who asks, when and where. Its `value` is the topic, if it has one."""
    target_id: str | None = None

    @classmethod
    def of(
        cls,
        write: Write,
        asked: Candidate,
        target_id: str | None,
        chunk: ChunkRecord,
        position: int,
    ) -> "TakingBack":
        request = FactRecord(
            id=digest(chunk.id, position, write.revision),
            **write.stamp,
            **chunk.model_dump(include=_SOURCE),
            text=f"Forget: {asked.topic}",
            kind="note",
            action="retract",
            disowns=asked.action == "forget" or None,
            value=asked.topic,
            slot=_slot(write, chunk.author),
            source_revision=chunk.revision,
            position=position,
            chunk_id=chunk.id,
            extraction_key=digest(chunk.id, "forget", asked.topic),
        )
        return cls(request, target_id)

    def key(self, fact_id: str) -> str:
        """What makes a retraction the same one when its turn is extracted again."""
        return digest(self.request.chunk_id, "retract", fact_id)

    def targets(self, write: Write, vocabulary: Vocabulary) -> list[str]:
        on_topic = self._on_topic(write, vocabulary) if self.request.value else ()
        return list(dict.fromkeys(filter(None, (self.target_id, *on_topic))))

    def retractions(self, write: Write, fact_id: str) -> list[FactRecord] | None:
        """None if it is to be forgotten, but someone else has said it too."""
        request, private = self.request, self.request.visibility == "private"
        reading = write.reading(request.author if private else None)
        if fact_id not in reading.facts([fact_id]):  # It is one of the speaker's private facts.
            reading = write.reading(request.author)
        settled = reading.fact(fact_id)
        support = [fact for facts in reading.support(settled.edges).values() for fact in facts]
        said = [fact for fact in support if fact.rank < request.rank]
        if request.disowns and not all(self._is_own(fact, "assistant") for fact in said):
            return None
        shared = _SOURCE | {"source_revision", "position", "chunk_id", "disowns"}
        own = {name: getattr(request, name) for name in shared} | {
            "visibility": "private" if private else settled.record.visibility,
            "document_date": max(request.document_date, settled.record.document_date),
            "extraction_key": self.key(fact_id),
        }
        return [r.model_copy(update=own) for r in lifecycle.retractions(write, reading, settled)]

    def _is_own(self, fact: FactRecord, *others: str) -> bool:
        """A fact from `remember` has no speaker, and counts as the user's."""
        speakers = normalise(self.request.speaker or "user"), *others
        return fact.author == self.request.author and normalise(fact.speaker or "user") in speakers

    def _on_topic(self, write: Write, vocabulary: Vocabulary) -> list[str]:
        """What the speaker said earlier that names the topic, or has its words or its predicate."""
        request, reading = self.request, write.reading(self.request.author)
        topic, speaker = request.value or "", request.speaker or "user"
        rows = write.run("read/statements", space=write.space, author=request.author or "")
        stated = (FactRecord.model_validate(row["fact"]) for row in rows)
        facts = [fact for fact in stated if fact.rank < request.rank and self._is_own(fact)]
        wanted = set(terms(topic))
        predicates = {
            entry.name
            for entry in vocabulary.predicates.values()
            # A sister is a sibling, but so is a brother.
            for word in (*entry.topics, *(() if entry.many else entry.synonyms))
            if set(terms(word)) == wanted
        }

        def has_its_words(fact: FactRecord) -> bool:
            words = set(terms(f"{fact.text} {fact.predicate or ''}".replace("_", " ")))
            whose = (fact.subject or speaker).partition("'s ")[0]
            matches = bool(wanted) and (fact.predicate in predicates or wanted <= words)
            return matches and (whose == speaker or not is_firsthand(topic))

        worded = {fact.id: fact for fact in facts if has_its_words(fact)}
        turn = Turn(index=0, role="user", speaker=speaker, text=topic, at=request.document_date)
        roots = reading.entities_named(as_said_by(turn, topic))
        # "My cousin" is whoever the speaker has called that.
        relations = kinship() & set(map(vocabulary.canonical, topic.split()[-2:]))
        roots += [f.object_id for f in worded.values() if f.predicate in relations and f.object_id]
        names = {i for root in roots for i in reading.aliases.members(reading.aliases.root(root))}
        return [f.id for f in facts if f.id in worded or names & {f.value_id, *f.entity_ids}]


def later_requests(write: Write, chunks: Iterable[ChunkRecord]) -> list[TakingBack]:
    """Their author's stored requests to forget, that were made after any of these turns."""
    first = min(chunks, key=lambda chunk: (chunk.document_date, chunk.revision))
    rows = write.run("read/requests", slot=_slot(write, first.author))
    records = [FactRecord.model_validate(row["fact"]) for row in rows]
    withdrawn = {record.target_id for record in records}
    standing = (r for r in records if r.action == "retract" and r.id not in withdrawn)
    return [TakingBack(r) for r in standing if r.rank > (first.document_date, first.revision, 0)]


def _slot(write: Write, author: str | None) -> str:
    return digest(write.space, "requests to forget", author)
