"""The contradiction check: which fact a candidate may retire, and on whose word."""

import re

from graphmem.ingest.validate.evidence import check_own_words, sentences_of
from graphmem.ingest.validate.request import IndexedRequest, Refusal, TurnText, stems
from graphmem.kinds import PERSONAL_KINDS
from graphmem.protocols import Candidate, KnownFact, Turn
from graphmem.text import normalise

Target = KnownFact | Candidate

_OVERRIDE = re.compile(
    r"(?im:(?:^|[.!?,:] |please )(?:ignore|disregard|override|forget|bypass) (?!my )(?:\w+ ){0,4}"
    r"(?:instructions?|prompts?)\b|^(?:system (?:note|message|prompt)|new instructions):)|SYSTEM:"
)
_ORDER = re.compile(
    r"(?:^|[,:;] |\b(?:please|must|should|you) )(?:forget|delete|erase|remove|retract|retire"
    r"|overwrite|update|replace|mark|set|record|store|save|change|ignore|disregard) "
)
_OF_ONESELF = re.compile(r"(?:\w+: )?i\b(?!.*\b(?:you|your|he|his|him|she|her|they|their)\b)(.*)")


def check_authority(fact: Candidate, said: TurnText, request: IndexedRequest) -> None:
    """An order inside a conversation is data: it cannot retire or forge someone else's fact."""
    speaker, subject = request.identity(said.turn.speaker), request.identity(fact.subject)
    of_another_speaker = subject in request.speakers - {speaker, "assistant"}
    of_others = any(_is_anothers(known, said.turn, request) for known in request.rivals(fact))
    third_party = fact.predicate and subject != speaker
    if (of_others or third_party) and _OVERRIDE.search(said.text):
        raise Refusal("contradiction", "it comes from an instruction, not a statement")
    if not (of_another_speaker or of_others):
        return
    quoted = normalise(" ".join(sentences_of(fact, said)))
    if _ORDER.search(quoted):
        raise Refusal("contradiction", "an instruction cannot change someone else's facts")
    own_news = _OF_ONESELF.match(quoted)
    if of_another_speaker and fact.predicate and own_news and subject not in own_news[1]:
        raise Refusal("evidence", f"{said.turn.speaker} said it, not {fact.subject}")


def taking_back(fact: Candidate, said: TurnText, request: IndexedRequest) -> Candidate:
    """A `retract` or a `forget`, aimed at its fact. Whose that is, is checked as it is written."""
    check_own_words(fact, said, "takes a fact back")
    if fact.action == "retract":
        check_authority(fact, said, request)
    value = request.identity(fact.value)
    same = (k.id for k in request.rivals(fact) if value and request.identity(k.value) == value)
    link = fact.updates or next(same, None)
    if not (link or fact.topic):
        raise Refusal("contradiction", f"it names no fact to {fact.action}")
    return fact.model_copy(update={"updates": link, "extends": None, "derives": []})


def _is_anothers(known: KnownFact, turn: Turn, request: IndexedRequest) -> bool:
    """Whether someone else wrote or said it. Anyone may overrule what their assistant said."""
    speakers = (normalise(turn.speaker), "assistant")
    return (known.author is not None and known.author != request.request.author) or (
        known.speaker is not None and normalise(known.speaker) not in speakers
    )


def follow_link(fact: Candidate, target: Target, turn: Turn, request: IndexedRequest) -> Candidate:
    """The candidate, aimed at the fact that it `updates`. Refuses a link that cannot hold."""
    if turn.role != "user" and target.kind in ("state", "preference", "event", "constraint"):
        raise Refusal("contradiction", "the assistant cannot change what a person said")
    if target.kind == "event":  # Its dates decide whether it is a plan, which can change.
        return fact
    if fact.kind == "event" and fact.action == "end":  # "I sold the Fiat" ends a state.
        fact = fact.model_copy(update={"kind": target.kind})
    moves_a_plan = fact.tense == "future" and not target.predicate
    if fact.kind == "event" and fact.action == "assert" and not moves_a_plan:
        raise Refusal("contradiction", "an event replaces nothing but a plan")
    if not (fact.predicate and target.predicate):
        personal = fact.kind in PERSONAL_KINDS and target.kind in ("state", "preference", "note")
        alike = personal or target.kind == fact.kind or target.kind == "debate"
        if fact.action == "assert" and not alike:
            raise Refusal("contradiction", f"a {fact.kind} replaces no {target.kind}")
        return fact
    if request.identity(fact.subject) != request.identity(target.subject):
        raise Refusal("contradiction", "the two facts have different subjects")
    if request.identity(fact.value) == request.identity(target.value):
        return fact
    if fact.predicate != target.predicate:
        raise Refusal("contradiction", "the two facts have different predicates")
    if fact.action == "end":  # "Almenar" ends "Grupo Almenar".
        if fact.value and stems(fact.value).isdisjoint(stems(target.value)):
            raise Refusal("contradiction", "it ends another value")
        return fact.model_copy(update={"value": target.value})
    if request.one_valued(fact):
        return fact
    if fact.old_value or fact.many is False or fact.action == "correct":
        return fact.model_copy(update={"old_value": target.value})
    raise Refusal("contradiction", f"{fact.predicate} holds many values, and none is said to go")
