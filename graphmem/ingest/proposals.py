"""Asking an extractor about stored turns. Nothing here runs inside a transaction."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta, timezone
from itertools import groupby

from pydantic import ValidationError

from graphmem.errors import ModelError
from graphmem.ingest.redact import redact
from graphmem.ingest.validate import validate
from graphmem.ingest.vocabulary import Vocabulary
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
from graphmem.store.aliases import name_id
from graphmem.store.reading import Reading
from graphmem.store.records import ChunkRecord, EntityRecord, SessionRecord
from graphmem.store.sessions import read_turns

_EARLIER_TURNS = 8
_KNOWN_FACTS = 40
_PROBE_CHARS = 6000

Related = Callable[[Reading, str, int], list[Fact]]


@dataclass(frozen=True)
class Proposal:
    """An extractor's validated answer about some of a session's chunks."""

    chunks: list[ChunkRecord]
    extraction: Extraction
    rejected: list[Rejection]
    extractor: str


def name_of(extractor: Extractor) -> str:
    return str(getattr(extractor, "name", type(extractor).__name__))


def turns_of(chunks: list[ChunkRecord]) -> list[Turn]:
    turns = []
    for position, group in groupby(chunks, key=lambda chunk: chunk.position):
        first, *rest = group
        at = first.document_date.astimezone(timezone(timedelta(seconds=first.utc_offset)))
        text = "".join(chunk.text for chunk in (first, *rest))
        turns.append(Turn(index=position, role=first.role, speaker=first.speaker, text=text, at=at))
    return turns


def propose(
    extractor: Extractor,
    vocabulary: Vocabulary,
    reading: Reading,
    related: Related | None,
    session: SessionRecord,
    chunks: list[ChunkRecord],
) -> Proposal:
    """`reading` is that of the session's whole audience: the prompt holds nothing more."""
    turns, first = turns_of(chunks), chunks[0].position
    known: list[Fact] = []
    if related:
        probe = "\n".join(turn.text for turn in turns if turn.role == "user") or turns[0].text
        known = related(reading, probe[:_PROBE_CHARS], _KNOWN_FACTS)
        if first < session.extracted:  # A re-extraction must find the session's facts afresh.
            known = [fact for fact in known if fact.session_id != session.id]
    earlier = read_turns(reading.run, session.uid, max(0, first - _EARLIER_TURNS), first - 1)
    request = ExtractionRequest(
        turns=turns,
        earlier=turns_of(earlier),
        summary=session.summary if first else None,
        author=chunks[0].author,
        facts=[KnownFact(**fact.model_dump(include=set(KnownFact.model_fields))) for fact in known],
        entities=_entities(reading, known),
        predicates=_predicates(reading, vocabulary, known),
        entity_types=list(vocabulary.entity_types),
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
    return Proposal(chunks, extraction, rejected, name)


def _entities(reading: Reading, known: list[Fact]) -> list[Mention]:
    names = [name for fact in known for name in (fact.subject, fact.value) if name]
    ids = list(dict.fromkeys(name_id(reading.head.id, name) for name in names))
    rows = reading.run("read_entities", ids=ids) if ids else []
    entities = {row["entity"]["id"]: EntityRecord.model_validate(row["entity"]) for row in rows}
    return [
        Mention(name=entity.name, type=entity.type, aliases=entity.aliases[:5])
        for entity in filter(None, map(entities.get, ids))
        if entity.visibility == "team"
    ]


def _predicates(reading: Reading, vocabulary: Vocabulary, known: list[Fact]) -> list[Predicate]:
    """The user's own predicates, those of the known facts, then the built-in ones."""
    used = [fact.predicate for fact in known if fact.predicate]
    names = dict.fromkeys([*sorted(vocabulary.declared), *used, *vocabulary.predicates])
    cardinality = Cardinality(reading.run, reading.head.id, reading.known_at)
    cardinality.load(used)
    predicates = []
    for name in names:
        predicate = vocabulary.predicates.get(name) or Predicate(name=name, many=True)
        if name in used and cardinality.in_force(name, reading.audience):
            many = cardinality.many(name, reading.audience)
            predicate = predicate.model_copy(update={"many": many})
        predicates.append(predicate)
    return predicates
