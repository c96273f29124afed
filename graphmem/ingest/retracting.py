"""Facts that a turn takes back: what it denies, and what its speaker asks to have forgotten.

A request to forget a topic is stored too, as a retraction with no target. So it also covers what
was said before it and is extracted after it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from graphmem.ingest.namesakes import kinship
from graphmem.ingest.validate.shape import as_said_by
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.language.words import is_firsthand, terms
from graphmem.ledger import lifecycle
from graphmem.ledger.facts import Draft
from graphmem.ledger.write import Write
from graphmem.protocols import Candidate, Turn
from graphmem.store.records import ChunkRecord, FactRecord
from graphmem.text import digest, normalise

_SOURCE = {"author", "visibility", "document_date", "session_id", "session_uid", "speaker"}
_NO_MATCH = "no fact of the speaker's matches it; a turn that gave no fact stays until it is erased"


class Retracting:
    """All that one author's run of turns takes back, or that they have since asked to forget."""

    def __init__(self, write: Write, vocabulary: Vocabulary, chunks: list[ChunkRecord]) -> None:
        self._write, self._vocabulary = write, vocabulary
        self._first = min(chunks, key=lambda chunk: (chunk.document_date, chunk.revision))
        self._asked: list[tuple[_TakingBack, Candidate]] = []

    def add(
        self, asked: Candidate, target_id: str | None, chunk: ChunkRecord, position: int
    ) -> None:
        self._asked.append((_TakingBack.of(self._write, asked, target_id, chunk, position), asked))

    def records(
        self,
        drafts: Mapping[str, Draft],
        earlier: Mapping[str | None, FactRecord],
        kept: set[str],
        report: Callable[[Candidate, str], None],
    ) -> list[FactRecord]:
        """Call it once the drafts are stored, since a turn may take back the one before it.

        `earlier` is what these turns gave before, by key. What is found again is added to `kept`.
        """

        def is_new(key: str | None) -> bool:
            kept.update([earlier[key].id] if key in earlier else ())
            return key not in earlier

        write, later = self._write, self._later_requests() if drafts else []
        found: dict[str | None, list[FactRecord]] = {}
        if self._asked or later:
            write.flush()
        for asked, candidate in self._asked:
            if asked.request.value and is_new(key := asked.request.extraction_key):
                found[key], write.head.has_requests = [asked.request], True
            targets = self._targets(asked)
            if not targets and not any(draft.action == "end" for draft in drafts.values()):
                report(candidate, _NO_MATCH)
            for target in (i for i in targets if is_new(asked.key(i))):
                if (records := asked.retractions(write, target)) is not None:
                    found.setdefault(target, records)
                else:
                    report(candidate, f"someone else said the fact {target}")
        lost = {fact.id for fact in earlier.values()} - kept
        for asked in (asked for asked in later if asked.request.id not in lost):
            for target in drafts.keys() & self._targets(asked):
                found.setdefault(target, asked.retractions(write, target) or [])
        return [record for records in found.values() for record in records]

    def _targets(self, asked: "_TakingBack") -> list[str]:
        targets = [asked.target_id] if asked.target_id else []
        if asked.request.value:
            targets += asked.on_topic(self._write, self._vocabulary, self._statements)
        return list(dict.fromkeys(targets))

    @cached_property
    def _statements(self) -> list[tuple[FactRecord, set[str]]]:
        """All that the author has stated, each with its words."""
        write = self._write
        rows = write.run("read/statements", space=write.space, author=self._first.author or "")
        facts = (FactRecord.model_validate(row["fact"]) for row in rows)
        return [(f, set(terms(f"{f.text} {f.predicate or ''}".replace("_", " ")))) for f in facts]

    def _later_requests(self) -> "list[_TakingBack]":
        """The author's stored requests to forget, that were made after any of these turns."""
        write, first = self._write, self._first
        if not write.head.has_requests:
            return []
        rows = write.run("read/requests", slot=_slot(write, first.author))
        records = [FactRecord.model_validate(row["fact"]) for row in rows]
        withdrawn, said = {r.target_id for r in records}, (first.document_date, first.revision, 0)
        standing = (r for r in records if r.action == "retract" and r.id not in withdrawn)
        return [_TakingBack(request) for request in standing if request.rank > said]


@dataclass(frozen=True)
class _TakingBack:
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
    ) -> "_TakingBack":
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

    def on_topic(
        self, write: Write, vocabulary: Vocabulary, stated: list[tuple[FactRecord, set[str]]]
    ) -> list[str]:
        """What the speaker said earlier that names the topic, or has its words or its predicate."""
        request, reading = self.request, write.reading(self.request.author)
        topic, speaker = request.value or "", request.speaker or "user"
        facts = [(f, words) for f, words in stated if f.rank < request.rank and self._is_own(f)]
        wanted = set(terms(topic))
        predicates = {
            entry.name
            for entry in vocabulary.predicates.values()
            # A sister is a sibling, but so is a brother.
            for word in (*entry.topics, *(() if entry.many else entry.synonyms))
            if set(terms(word)) == wanted
        }

        def has_its_words(fact: FactRecord, words: set[str]) -> bool:
            whose = (fact.subject or speaker).partition("'s ")[0]
            matches = bool(wanted) and (fact.predicate in predicates or wanted <= words)
            return matches and (whose == speaker or not is_firsthand(topic))

        worded = {fact.id: fact for fact, words in facts if has_its_words(fact, words)}
        turn = Turn(index=0, role="user", speaker=speaker, text=topic, at=request.document_date)
        roots = reading.entities_named(as_said_by(turn, topic))
        # "My cousin" is whoever the speaker has called that.
        relations = kinship() & set(map(vocabulary.canonical, topic.split()[-2:]))
        roots += [f.object_id for f in worded.values() if f.predicate in relations and f.object_id]
        names = {i for root in roots for i in reading.aliases.members(reading.aliases.root(root))}
        return [f.id for f, _ in facts if f.id in worded or names & {f.value_id, *f.entity_ids}]


def _slot(write: Write, author: str | None) -> str:
    return digest(write.space, "requests to forget", author)
