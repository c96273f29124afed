"""Facts that a turn takes back: what it denies, and what its speaker asks to have forgotten."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from graphmem.ingest.validate.shape import as_said_by
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.language.words import is_firsthand, terms
from graphmem.ledger import lifecycle
from graphmem.ledger.write import Write
from graphmem.protocols import Candidate, Turn
from graphmem.store.records import ChunkRecord, FactRecord
from graphmem.text import digest, normalise


@dataclass(frozen=True)
class TakingBack:
    """A candidate whose action is `retract` or `forget`, and where it was said."""

    candidate: Candidate
    target_id: str | None
    turn: Turn
    chunk: ChunkRecord
    position: int

    @property
    def rank(self) -> tuple[datetime, int, int]:
        return self.chunk.document_date, self.chunk.revision, self.position

    def key(self, fact_id: str) -> str:
        """What makes a retraction the same one when its turn is extracted again."""
        return digest(self.turn.index, "retract", fact_id)

    def targets(self, write: Write, vocabulary: Vocabulary) -> list[str]:
        on_topic = self._on_topic(write, vocabulary) if self.candidate.topic else ()
        return list(dict.fromkeys(filter(None, (self.target_id, *on_topic))))

    def retractions(self, write: Write, fact_id: str) -> list[FactRecord] | None:
        """None if it is to be forgotten, but someone else has said it too."""
        chunk, records = self.chunk, []
        reading = write.reading(chunk.author if chunk.visibility == "private" else None)
        if fact_id not in reading.facts([fact_id]):  # It is one of the speaker's private facts.
            reading = write.reading(chunk.author)
        settled = reading.fact(fact_id)
        support = [fact for facts in reading.support(settled.edges).values() for fact in facts]
        said = [fact for fact in support if fact.rank < self.rank]
        forgets = self.candidate.action == "forget"
        if forgets and not all(self._is_own(f, "assistant") for f in said):
            return None
        for record in lifecycle.retractions(write, reading, settled):
            own = {
                "author": chunk.author,
                "visibility": "private" if chunk.visibility == "private" else record.visibility,
                "document_date": max(chunk.document_date, settled.record.document_date),
                "source_revision": chunk.revision,
                "position": self.position,
                "extraction_key": self.key(fact_id),
                "chunk_id": chunk.id,
                "disowns": forgets or None,
            }
            source = chunk.model_dump(include={"session_id", "session_uid", "speaker"})
            records.append(record.model_copy(update=own | source))
        return records

    def _is_own(self, fact: FactRecord, *others: str) -> bool:
        """A fact from `remember` has no speaker, and counts as the user's."""
        speakers = normalise(self.turn.speaker), *others
        return fact.author == self.chunk.author and normalise(fact.speaker or "user") in speakers

    def _on_topic(self, write: Write, vocabulary: Vocabulary) -> Iterator[str]:
        """What the speaker said earlier that names the topic, or has its words or its predicate."""
        topic, reading = self.candidate.topic or "", write.reading(self.chunk.author)
        roots = reading.entities_named(as_said_by(self.turn, topic))
        names = {member for root in roots for member in reading.aliases.members(root)}
        wanted, speaker = set(terms(topic)), self.turn.speaker
        predicates = {
            entry.name
            for entry in vocabulary.predicates.values()
            if any(set(terms(word)) == wanted for word in (*entry.synonyms, *entry.topics))
        }

        def is_about(fact: FactRecord) -> bool:
            words = set(terms(f"{fact.text} {fact.predicate or ''}".replace("_", " ")))
            by_words = wanted and (fact.predicate in predicates or wanted <= words)
            whose = (fact.subject or speaker).partition("'s ")[0]
            named = names & {fact.value_id, *fact.entity_ids}
            return bool(named or (by_words and (whose == speaker or not is_firsthand(topic))))

        for row in write.run("read/statements", space=write.space, author=self.chunk.author or ""):
            fact = FactRecord.model_validate(row["fact"])
            if fact.rank < self.rank and self._is_own(fact) and is_about(fact):
                yield fact.id
