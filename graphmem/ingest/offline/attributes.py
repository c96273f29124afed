"""Predicates that the speaker coins: "my X is Y", "the X is now Y"."""

import re
from typing import Any

from graphmem.ingest.offline import phrases, values
from graphmem.ingest.offline.frames import ATTRIBUTE, Match, slots
from graphmem.ingest.offline.lexicon import words
from graphmem.ingest.offline.reading import ClauseReading, is_clock
from graphmem.ingest.offline.tokens import TIME, Tokens, has, is_number, word_at
from graphmem.ingest.vocabulary import builtin

_SPELLINGS = {"favourite": "favorite", "fav": "favorite", "fave": "favorite", "colour": "color"}
_ADJECTIVE = re.compile(r"(?:ful|ous|ive|ing|ed|y|al|ic|able|ible|less|ish|er)$")


def attribute_slot(reading: ClauseReading, match: Match, value: Tokens) -> dict[str, Any] | None:
    """The row that the slot table would have for the attribute, if it names one thing."""
    clause = reading.clause
    named = next((f.tokens for f in match.filled if f.slot.predicate == ATTRIBUTE), ())
    said = [token.word for token in named] or clause.subject.attribute.split()
    article = word_at(clause.tokens, clause.tokens.index(named[0]) - 1) if named else ""
    definite = (article or clause.subject.determiner) == "the"
    changed = match.changes or has(clause.own, "change") or reading.correcting
    nouns = [noun for noun in said if noun not in ("new", "current")]
    if not nouns or nouns[-1] in words("vague", "kin", "animal") - {"client"}:
        return None
    if {*nouns} & words("unsingling") and " ".join(nouns) not in words("set_phrase"):
        return None
    if has(clause.tokens[clause.verb.at : match.end], "naming"):
        nouns = [*nouns, "name"] if nouns[-1] != "name" else nouns
    if any(t.word == "due" for t in clause.rest[:2]) and nouns[-1] not in ("deadline", "date"):
        nouns = [*nouns, "due", "date"]
    elif clause.verb.base in ("end", "expire") or word_at(clause.rest, 0) == "up":
        nouns = [*nouns, "end"] if value[0].word == TIME else nouns
    elif clause.verb.base in ("start", "begin") and nouns[-1] not in words("occasion"):
        nouns = [*nouns, "start"]
    label = " ".join([*nouns, *clause.subject.qualifier.split()])
    # "The budget for the trip" is the trip budget.
    topic = [noun for noun in clause.subject.qualifier.lower().split()[1:] if noun != "the"]
    if (topic and topic[-1] in words("vague")) or (definite and "best" in nouns[:-1]):
        return None
    nouns[-1:-1] = topic
    predicate = builtin().canonical(" ".join(_SPELLINGS.get(noun, noun) for noun in nouns))
    row = slots().get(predicate, {})
    if predicate in builtin().predicates:
        # "The address is ..." may be anyone's, and "my car is filthy" names no car.
        moved = not named and clause.verb.base in words("carrying")
        fits = not (definite or moved) and _fits(
            row.get("named", row.get("shape")), clause.tokens, value
        )
    elif named and clause.verb.base in words("carrying") and not _dated(value):
        fits = nouns[-1] in words("attribute", "site", "occasion") and _exact(value)
    else:
        fits = _identifies(nouns, value, changed, definite)
    if not fits:
        return None
    if nouns[-1] in words("occasion"):
        aspect = "time" if is_clock(value[-1].text) else "date"
        predicate += f"_{aspect if _dated(value) else 'location'}"
    return {
        "predicate": predicate,
        "label": label,
        "now": predicate not in builtin().predicates,
        "subject": reading.people.group if definite or article == "our" else reading.subject,
        "entity": row.get("entity"),
        "kind": "preference" if nouns[0].startswith(("fav", "prefer")) else "state",
    }


def _fits(shape: str | None, tokens: Tokens, value: Tokens) -> bool:
    if shape in (None, "any"):
        return _exact(value) or "/" in value[0].word
    start = tokens.index(value[0])
    return values.read(shape or "", tokens, start) > start


def _dated(value: Tokens) -> bool:
    return any(token.word == TIME for token in value) or has(value, "recurrence")


def _exact(value: Tokens) -> bool:
    marked = any(t.capitalised or is_number(t) or t.word == TIME or "@" in t.word for t in value)
    return marked or has(value, "software", "colour", "recurrence")


def _identifies(nouns: list[str], value: Tokens, changed: bool, definite: bool) -> bool:
    """Whether "my X" or "the X" names one thing, whose value a later one may replace."""
    head, opening, last = nouns[-1], value[0].word, value[-1].word
    dated, exact = _dated(value), _exact(value)
    known = head in words("attribute", "site", "occasion")
    if nouns[0] in words("singling"):
        return len(nouns) > 1 and (changed or not definite or (known and exact))
    defined = any(token.word == "of" for token in value) and not phrases.bare(value)[0].capitalised
    if opening == "to" or defined or last in words("measure") or has(value, "quality"):
        return False
    if (
        definite
        and not changed
        and not (known and (len(nouns) > 1 or head not in words("ambiguous")))
    ):
        return False
    if opening in words("preposition") - words("roughly") and not dated:
        return head in words("site", "occasion")
    if head in words("occasion"):
        return dated or (changed and exact)
    if not known:
        plural = head.endswith("s") and not head.endswith(("ss", "us"))
        exact = exact and not has(value, "colour")
        bare = changed and opening not in words("determiner") and not _describes(value)
        return bare or (exact and (changed or not plural))
    return (
        exact
        or head in words("condition_of")
        or ((changed or not definite) and not _describes(value))
    )


def _describes(value: Tokens) -> bool:
    return any(_ADJECTIVE.search(token.word) for token in (value[0], value[-1]))
