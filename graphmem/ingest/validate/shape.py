"""The checks that need no turn: schema, sensitivity and specificity."""

import math
import re

from graphmem import limits
from graphmem.ingest.validate.request import Refusal
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.kinds import PERSONAL_KINDS
from graphmem.language.redact import MARKER, redact
from graphmem.model import Alternative
from graphmem.protocols import Candidate, Turn
from graphmem.text import normalise, storable

_OWNED = re.compile(r"(?:[Mm]y|[Oo]ur|(?:[Tt]he )?[Uu]ser['\u2019]s) (?=[^A-Z])")
_NO_VALUE = ("", "null", "none", "n/a")
_VAGUE = re.compile(
    r"(?:some|any)(?:thing|where|one|body)|it|this|that|t?here|[Ss]?he|He|[Tt]hey|him|her|them|you"
    r"|unknown|unspecified|n/a|null|undefined|string|[.?-]+"
)


def tidy(text: str | None) -> str | None:
    return storable(text).replace("\0", "").strip() or None if text else None


def name(text: str | None) -> str | None:
    """A name on one line, or None if there is none or it is past the limit."""
    line = " ".join((tidy(text) or "").split())
    return line if 0 < len(line) <= limits.NAME_CHARS else None


def check_schema(fact: Candidate, vocabulary: Vocabulary) -> Candidate:
    """The candidate with every field in range, and its triple whole or absent."""
    text, value = tidy(fact.text), tidy(fact.value)
    if not text:
        raise Refusal("schema", "it has no text")
    prose = (text, value, fact.rationale, fact.if_forgotten)
    if max(len(part or "") for part in prose) > limits.FACT_CHARS:
        raise Refusal("schema", f"it is longer than {limits.FACT_CHARS:,} characters")
    if max(len(fact.subject or ""), len(fact.predicate or "")) > limits.NAME_CHARS:
        raise Refusal("schema", f"its subject or predicate is over {limits.NAME_CHARS} characters")
    subject, predicate = name(fact.subject), name(fact.predicate)
    if fact.action == "end" and (value or "").casefold() in _NO_VALUE:
        value = None
    entities = [subject, *map(name, fact.entities)]
    if subject and predicate and (value or fact.action == "end"):
        predicate, entities = vocabulary.canonical(predicate), entities[1:]
    else:
        subject = predicate = value = None
    entry = vocabulary.predicates.get(predicate or "")
    return fact.model_copy(
        update={
            "text": text,
            "quote": redact(tidy(fact.quote) or ""),
            "subject": subject,
            "predicate": predicate,
            "value": value,
            "old_value": tidy(fact.old_value) if predicate or fact.updates else None,
            "entities": [entity for entity in entities if entity],
            "confidence": _unit(fact.confidence),
            "importance": _unit(max(_unit(fact.importance), entry.importance if entry else 0)),
            "rationale": tidy(fact.rationale),
            "if_forgotten": tidy(fact.if_forgotten),
            "recipient": name(fact.recipient),
            "topic": name(redact(fact.topic or "")) if fact.action == "forget" else None,
            "alternatives": [
                Alternative(option=option, reason=tidy(other.reason))
                for other in fact.alternatives
                if (option := tidy(other.option))
            ],
        }
    )


def _unit(number: float) -> float:
    return 0.5 if math.isnan(number) else min(1.0, max(0.0, number))


def check_sensitivity(fact: Candidate) -> None:
    parts = [fact.text, fact.subject, fact.predicate, fact.value, fact.old_value, fact.rationale]
    parts += [fact.if_forgotten, fact.recipient, *fact.entities]
    parts += [part for other in fact.alternatives for part in (other.option, other.reason)]
    if MARKER in redact("\n".join(part for part in parts if part)):
        raise Refusal("sensitivity", "it holds a credential, or a card or identity number")


def is_vague(name: str) -> bool:
    return bool(_VAGUE.fullmatch(name))


def check_specificity(fact: Candidate) -> None:
    for part, said in (("subject", fact.subject), ("value", fact.value)):
        if said and is_vague(said):
            raise Refusal("specificity", f"its {part}, {said!r}, names nothing")


def as_said_by(turn: Turn, said: str) -> str:
    """Spell "I" and "my sister" with the speaker's name."""
    person = turn.speaker if turn.role == "user" else "user"
    if said.casefold() in ("i", "me", "myself"):
        return turn.speaker
    if said.casefold() in ("user", "the user"):
        return person
    if turn.role == "assistant" and normalise(said) == "assistant":
        return turn.speaker
    if owned := _OWNED.match(said):
        owner = person if "ser" in owned[0] else turn.speaker
        return name(f"{owner}'s {said[owned.end() :]}") or said
    return said


def name_the_speaker(fact: Candidate, turn: Turn) -> Candidate:
    subject, value = fact.subject, fact.value
    if subject and subject.casefold() == "we" and fact.kind in PERSONAL_KINDS:
        subject = "I"
    if value and (value in ("me", "myself") or _OWNED.match(value)):
        value = as_said_by(turn, value)
    entities = [as_said_by(turn, entity) for entity in fact.entities]
    return fact.model_copy(
        update={
            "turn": turn.index,
            "subject": subject and as_said_by(turn, subject),
            "value": value,
            "recipient": fact.recipient and as_said_by(turn, fact.recipient),
            "entities": [entity for entity in dict.fromkeys(entities) if not is_vague(entity)],
        }
    )


def give_a_subject(fact: Candidate, proposed: str | None, turn: Turn) -> Candidate:
    """A fact with no triple is still about someone: whom the extractor names, or its speaker."""
    personal = fact.kind in PERSONAL_KINDS
    if fact.subject or (personal and turn.role != "user"):
        return fact
    subject = as_said_by(turn, name(proposed) or "")
    if subject not in fact.entities:
        opens = normalise(fact.text).startswith((f"{normalise(turn.speaker)} ", "i "))
        subject = turn.speaker if opens and personal and fact.kind != "note" else ""
    return fact.model_copy(update={"subject": subject or None})
