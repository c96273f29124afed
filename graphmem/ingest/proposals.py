"""Asking an extractor about stored turns. Nothing here runs inside a transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta, timezone
from itertools import groupby
from typing import TYPE_CHECKING

from pydantic import ValidationError

from graphmem.errors import ModelError
from graphmem.ingest import documents
from graphmem.ingest.offline.sentences import own_sentences
from graphmem.ingest.offline.standing import may_change_a_rule
from graphmem.ingest.validate import validate
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.language.redact import redact
from graphmem.language.redact.fields import fit_for_a_prompt
from graphmem.ledger.cardinality import Cardinality
from graphmem.model import Fact, Rejection
from graphmem.protocols import (
    Extraction,
    ExtractionRequest,
    Extractor,
    KnownFact,
    Mention,
    Predicate,
    Turn,
)
from graphmem.providers.stored_vectors import passage_text
from graphmem.query.lookup import holding
from graphmem.query.scope import Scope
from graphmem.query.status import in_latest_words, present
from graphmem.store.aliases import name_id
from graphmem.store.base import Runner
from graphmem.store.lookup import Lookup
from graphmem.store.reading import Reading
from graphmem.store.records import ChunkRecord, FactRecord, SessionRecord
from graphmem.store.sessions import read_turns

if TYPE_CHECKING:
    from graphmem.search.searcher import Searcher

_EARLIER_TURNS = 8
_KNOWN_FACTS = 40
_RECENT_FACTS = 16
_SPEAKERS = 3
_PROBES = 12
_PROBE_CHARS = 2000

Known = Sequence[Fact | FactRecord]


@dataclass(frozen=True)
class Proposal:
    """An extractor's validated answer about some of a session's chunks."""

    chunks: list[ChunkRecord]
    extraction: Extraction
    rejected: list[Rejection]
    extractor: str
    shown: frozenset[str] = frozenset()
    """The names of the known entities that the extractor was told of."""

    @property
    def texts(self) -> list[str]:
        return [candidate.text for candidate in self.extraction.facts]


def name_of(extractor: Extractor) -> str:
    return str(getattr(extractor, "name", type(extractor).__name__))


def turns_of(chunks: list[ChunkRecord]) -> list[Turn]:
    turns = []
    for position, group in groupby(chunks, key=lambda chunk: chunk.position):
        first, *rest = group
        at = first.document_date.astimezone(timezone(timedelta(seconds=first.utc_offset)))
        text = redact("".join(chunk.text for chunk in (first, *rest)))
        turn = Turn(index=position, role=first.role, speaker=first.speaker, text=text, at=at)
        turns.append(turn.model_copy(update={"heading": redact(first.heading)}))
    return turns


def propose(
    extractor: Extractor,
    vocabulary: Vocabulary,
    scope: Scope,
    searcher: "Searcher | None",
    session: SessionRecord,
    chunks: list[ChunkRecord],
) -> Proposal:
    """With a `searcher`, the extractor is also shown the known facts nearest to the turns."""
    reading, turns, first = scope.reading(), turns_of(chunks), chunks[0].position
    known: Known = []
    if searcher:
        known = [
            *_circumstances(scope, vocabulary, turns),
            *_nearest(searcher, scope, turns, chunks),
        ]
    if _may_change_a_rule(turns):
        rules = holding(scope, kinds=["constraint"])[-_KNOWN_FACTS:]
        known = [*(version.fact for version in rules), *known]
    if first < session.extracted:
        known = _before(reading, session, chunks, known)
    earlier = read_turns(reading.run, session.uid, max(0, first - _EARLIER_TURNS), first - 1)
    if session.kind == "document":
        earlier, dropped = documents.surroundings(reading, session, first)
        if searcher and dropped:  # So that a changed value gets the old one's predicate.
            known = [*extracted_from(reading.run, session, dropped)[:_KNOWN_FACTS], *known]
    earlier = [chunk for chunk in earlier if chunk.position not in session.refused]
    if earlier and any(turn.role == "user" for turn in turns):  # It may correct the last facts.
        recent = extracted_from(reading.run, session, earlier)[-_RECENT_FACTS:]
        if not searcher:  # The grammar takes every constraint that it is shown to be in force.
            recent = [fact for fact in recent if fact.kind != "constraint"]
        known = [*(fact for fact in recent if fact.action == "assert"), *known]
    known = list({fact.id: fit_for_a_prompt(fact) for fact in known}.values())
    names = (name for fact in known for name in (fact.subject, fact.value) if name)
    named = list(dict.fromkeys(name_id(scope.space, name) for name in names))
    lookup = Lookup(reading.run, scope.space)
    lookup.load(Entity=named, Predicate=(fact.predicate for fact in known))
    request = ExtractionRequest(
        turns=turns,
        earlier=turns_of(earlier),
        summary=session.summary if first else None,
        author=chunks[0].author,
        facts=[_as_known(fact, turns[0]) for fact in known],
        entities=[
            Mention(name=entity.name, type=entity.type, aliases=entity.aliases[:5])
            for entity_id in named
            for entity in lookup.get("Entity", entity_id)
            if entity.visibility == "team"
        ],
        predicates=_predicates(reading, lookup, vocabulary, known),
        entity_types=list(vocabulary.entity_types),
        type_descriptions={name: text for name, text in vocabulary.entity_types.items() if text},
        instructions=vocabulary.instructions,
    )
    name = name_of(extractor)
    try:
        answer = Extraction.model_validate(extractor.extract(request))
    except ModelError:
        raise
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "its result"
        raise ModelError(
            f"the extractor {name} gave no Extraction: {place}: {problem['msg']}"
        ) from None
    except Exception as error:
        cause = f"{type(error).__name__}: {redact(str(error))}"
        raise ModelError(f"the extractor {name} failed: {cause}") from error
    extraction, rejected = validate(answer, request, vocabulary)
    return Proposal(chunks, extraction, rejected, name, frozenset(e.name for e in request.entities))


def _circumstances(scope: Scope, vocabulary: Vocabulary, turns: list[Turn]) -> list[Fact]:
    """The speakers' homes, jobs and the like. A turn may change these in any words."""
    speakers = list(dict.fromkeys(turn.speaker for turn in turns if turn.role == "user"))
    predicates = [p.name for p in vocabulary.predicates.values() if p.topics and not p.many]
    reading = scope.reading()
    reading.aliases.load(name_id(scope.space, speaker) for speaker in speakers[:_SPEAKERS])
    subjects = [i for speaker in speakers[:_SPEAKERS] for i in reading.entities_named(speaker)]
    topics = [(subject, predicate) for subject in subjects for predicate in predicates]
    versions = reading.versions(scope.valid_at, topics=topics) if topics else []
    latest = {(v.edge.subject_id, v.edge.predicate): v for v in versions}
    found = in_latest_words(reading, [latest[t] for t in topics if t in latest], scope.valid_at)
    return [present(fact, edge, scope.valid_at) for fact, edge, _ in found]


def _nearest(
    searcher: "Searcher", scope: Scope, turns: list[Turn], chunks: list[ChunkRecord]
) -> list[Fact]:
    """The facts nearest to each turn. One that has just been embedded whole is not again."""
    said = [turn.text for turn in turns if turn.role in ("user", "document")] or [turns[0].text]
    step = -(-len(said) // _PROBES)
    probes = ("\n".join(said[at : at + step])[:_PROBE_CHARS] for at in range(0, len(said), step))
    vectors = {
        chunk.text: vector
        for chunk in chunks
        if (vector := chunk.embedding) and " " not in vector
        if passage_text(chunk.role, chunk.text) == chunk.text
    }
    return searcher.related(scope, probes, vectors, limit=_KNOWN_FACTS)


def _as_known(fact: Fact | FactRecord, turn: Turn) -> KnownFact:
    """Its days are those of the speaker's zone."""
    if isinstance(fact, FactRecord):
        stated = {"valid_from": fact.stated_from, "valid_to": fact.stated_to}
        fact = present(fact, None, turn.at).model_copy(update=stated)
    fields = {name: getattr(fact, name) for name in KnownFact.model_fields}
    for name in "document_date", "valid_from", "valid_to":
        fields[name] = fields[name] and fields[name].astimezone(turn.at.tzinfo)
    return KnownFact(**fields)


def _may_change_a_rule(turns: list[Turn]) -> bool:
    said = (s for turn in turns if turn.role == "user" for s in own_sentences(turn.text))
    return any(map(may_change_a_rule, said))


def _before(
    reading: Reading, session: SessionRecord, chunks: list[ChunkRecord], known: Known
) -> Known:
    """For a re-extraction: without the facts that these chunks gave, and with those they closed."""
    own = extracted_from(reading.run, session, chunks)
    closed = reading.facts(fact.target_id for fact in own if fact.target_id).values()
    facts: Known = [*(fact.record for fact in closed), *known]
    ids = {fact.id for fact in own}
    return [fact for fact in facts if fact.id not in ids]


def extracted_from(
    run: Runner, session: SessionRecord, chunks: list[ChunkRecord]
) -> list[FactRecord]:
    """The facts that earlier extractions of these chunks left."""
    rows = run("read/session_facts", uid=session.uid, first=chunks[0].position)
    facts = [FactRecord.model_validate(row["fact"]) for row in rows]
    withdrawn = {fact.target_id for fact in facts if fact.action == "withdraw"}
    chunk_ids = {chunk.id for chunk in chunks}
    left = (
        f for f in facts if f.extraction_key and f.chunk_id in chunk_ids and f.id not in withdrawn
    )
    return sorted(left, key=lambda fact: fact.position)


def _predicates(
    reading: Reading, lookup: Lookup, vocabulary: Vocabulary, known: Known
) -> list[Predicate]:
    """The user's own predicates, those of the known facts, then the built-in ones."""
    used = [fact.predicate for fact in known if fact.predicate]
    names = dict.fromkeys([*sorted(vocabulary.declared), *used, *vocabulary.predicates])
    cardinality = Cardinality(lookup, reading.known_at)
    predicates = []
    for name in names:
        predicate = vocabulary.predicates.get(name) or Predicate(name=name, many=True)
        if name in used and cardinality.in_force(name, reading.audience):
            many = cardinality.many(name, reading.audience)
            predicate = predicate.model_copy(update={"many": many})
        predicates.append(predicate)
    return predicates
