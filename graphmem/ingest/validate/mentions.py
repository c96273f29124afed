"""Keeps the entities and aliases that the turns support."""

import re
from collections.abc import Sequence

from graphmem.ingest.validate import documents, shape
from graphmem.ingest.validate.request import IndexedRequest, Refusal, TurnText, stems
from graphmem.language.redact import MARKER, redact
from graphmem.protocols import Candidate, Mention
from graphmem.text import normalise

_INTRODUCTION = r"\b(?:i am|i'm|im|my name is|my name's|call me|go by) {}\b(?!'s)"


def check_mention(
    mention: Mention, facts: Sequence[Candidate], request: IndexedRequest
) -> tuple[Mention, list[Refusal]]:
    """The entity, and why each alias that it has lost was refused."""
    name = _usable(mention.name)
    found = {said: _find(said, request) for said in (mention.name, *mention.aliases)}
    home = next(filter(None, found.values()), None)
    familiar = normalise(name) in request.speakers or normalise(name) in request.entities
    if not (home or familiar or any(name in (f.subject, f.value, *f.entities) for f in facts)):
        raise Refusal("evidence", "no turn names this entity")
    if home:
        documents.check_name(name, home.turn)
        name = shape.as_said_by(home.turn, name)
    aliases, refusals = [], []
    for said in mention.aliases:
        try:
            if place := found[said] or home:
                documents.check_name(said, place.turn)
            alias = shape.as_said_by(place.turn, _usable(said)) if place else _usable(said)
            if normalise(alias) != normalise(name):
                _check_alias(name, alias, bool(found[said]), facts, request)
                aliases.append(alias)
        except Refusal as refusal:
            reason = f"kept without its alias {said!r}: {refusal.reason}"
            refusals.append(Refusal(refusal.check, reason))
    kind = shape.name(mention.type)
    kept = Mention(
        name=name,
        type=kind and kind.casefold(),
        aliases=list(dict.fromkeys(aliases)),
        relation=None if home and home.turn.role == "document" else shape.name(mention.relation),
    )
    return kept, refusals


def _usable(said: str) -> str:
    name = shape.name(said)
    if name is None or name == "I" or shape.is_vague(name):
        raise Refusal("specificity", "it is not a name")
    if MARKER in redact(name):
        raise Refusal("sensitivity", "it holds a credential, or a card or identity number")
    return name


def _find(name: str, request: IndexedRequest) -> TurnText | None:
    """A turn that holds a name, a person's if possible."""
    wanted, folded = stems(name), normalise(name)
    found = [t for t in request.spoken if (wanted <= t.stems if wanted else folded in t.folded)]
    return min(found, key=lambda text: text.turn.role != "user", default=None)


def _check_alias(
    name: str, alias: str, said: bool, facts: Sequence[Candidate], request: IndexedRequest
) -> None:
    ours, theirs = (set(re.findall(r"\d+", x)) for x in (name, alias))
    if ours - theirs and theirs - ours:  # "Gate 21" and "Gate 22"
        raise Refusal("contradiction", "their numbers differ")
    speakers = [x for x in (name, alias) if {normalise(x), request.identity(x)} & request.speakers]
    if speakers:
        other = alias if speakers[0] == name else name
        if speakers[1:] or not _introduces(speakers[0], other, facts, request):
            raise Refusal("contradiction", "only a speaker can give themselves another name")
    elif not said and alias.partition("'s ")[0].casefold() not in request.speakers:
        short, full = sorted((name, alias), key=len)
        if normalise(short) != normalise("".join(filter(str.isupper, full))):
            raise Refusal("evidence", "no turn uses it")


def _introduces(
    speaker: str, name: str, facts: Sequence[Candidate], request: IndexedRequest
) -> bool:
    speaker, name = normalise(speaker), normalise(name)
    if speaker != "user" and name in request.entities:
        return False
    own = {i: t for i, t in request.turns.items() if normalise(t.turn.speaker) == speaker}
    names = (f for f in facts if f.predicate == "name" and f.turn in own)
    return any(
        (normalise(f.subject or ""), normalise(f.value or "")) == (speaker, name) for f in names
    ) or any(re.search(_INTRODUCTION.format(re.escape(name)), t.folded) for t in own.values())
