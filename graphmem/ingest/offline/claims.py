"""From a clause to candidates: what its frame, tense and polarity say about each value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from graphmem.ingest.offline import frames, values
from graphmem.ingest.offline.clauses import Clause, times
from graphmem.ingest.offline.frames import ATTRIBUTE, IGNORED, SETTING, Filled, Match
from graphmem.ingest.offline.lexicon import table, words
from graphmem.ingest.offline.people import Cast, relation_type, spoken
from graphmem.ingest.offline.subjects import name_end
from graphmem.ingest.offline.tokens import (
    TIME,
    Tokens,
    first,
    has,
    is_number,
    span,
    starts,
    word_at,
)
from graphmem.ingest.offline.wording import Stance, retold, retold_clause, sentence, stated
from graphmem.ingest.vocabulary import builtin
from graphmem.protocols import Candidate

CONFIDENCE = 0.8


@dataclass(frozen=True)
class Reading:
    """A clause whose subject is known."""

    clause: Clause
    subject: str
    cast: Cast
    correcting: bool

    def candidate(self, text: str, **fields: Any) -> Candidate:
        quote = span(self.clause.sentence, self.clause.own)
        return Candidate(
            text=text, quote=quote, subject=self.subject, confidence=CONFIDENCE, **fields
        )


def claims(reading: Reading) -> Iterator[Candidate]:
    clause = reading.clause
    tokens, verb = clause.tokens[: clause.end], clause.verb
    if clause.subject.kind == "attribute":
        sections = ["attribute_holds", "attribute_changes"]
    else:
        sections = ["denials", "holds"] if verb.negated else ["holds", "changes"]
    match = frames.best(verb.base, tokens, verb.at + 1, *sections)
    if clause.subject.kind == "relative" and not clause.subject.name and not match:
        yield from _introduction(reading)
    if match and (stance := _stance(clause, match)):
        yield from _states(reading, match, stance)
    if clause.subject.kind != "attribute" and (not match or match.section != "holds"):
        yield from _event(reading)


def relative(cast: Cast, name: str, relation: str) -> dict[str, Any]:
    """The fields of the fact behind "my sister Mia"."""
    cast.person(name, relation)
    noun = relation.split()[-1]
    predicate = builtin().canonical(noun) if relation_type(relation) == "person" else "pet"
    known = predicate in builtin().predicates
    return {
        "text": sentence(f"{spoken(cast.speaker)}'s {relation} is {name}"),
        "predicate": predicate,
        "value": name,
        "many": None if known else True,
        "entities": [name],
    }


def _introduction(reading: Reading) -> Iterator[Candidate]:
    """Read "My sister is Mia"."""
    clause, cast = reading.clause, reading.cast
    match = frames.best(clause.verb.base, clause.tokens, clause.verb.at + 1, "introductions")
    if match and clause.verb.tense != "past" and not clause.verb.negated:
        name = span(clause.sentence, match.filled[0].tokens)
        own = Reading(clause, cast.speaker, cast, reading.correcting)
        yield own.candidate(**relative(cast, name, clause.subject.relation))


def _stance(clause: Clause, match: Match) -> Stance | None:
    """Whether the clause's values hold now, no longer, once or in future. None if in doubt."""
    verb, dated = clause.verb, times(clause, [t for f in match.filled for t in f.tokens])
    changes = match.section.endswith("changes") or verb.phase in ("starts", "stops")
    if has(clause.tokens[match.end : clause.end], "short_stay"):
        return None
    if verb.negated:
        if changes or verb.tense != "present" or verb.phase == "former":
            return None
        return "holds" if match.section == "denials" else "ended"
    if verb.tense == "future" or (changes and verb.tense == "present" and verb.phase != "former"):
        scheduled = dated["when"] or dated["since"]
        if not scheduled and not verb.progressive and not clause.subject.third_person:
            # "I switch to tea" is a habit, but "I quit" and "I've got" look like the present.
            return "holds" if clause.tokens[verb.at].word in ("got", "set", "cut") else None
        return "future" if scheduled else None
    if verb.phase == "stops":
        return "ended"
    bygone = has(clause.own, "bygone") or has(clause.tokens[clause.end : clause.end + 3], "bygone")
    if verb.phase == "former" or (bygone and verb.tense == "past"):
        return "former"
    if changes or verb.tense == "present":
        return "holds"
    lasting = verb.progressive or verb.base == "be" or dated["since"] or has(clause.own, "lasting")
    return "holds" if verb.tense == "perfect" and lasting else "former"


def _states(reading: Reading, match: Match, stance: Stance) -> Iterator[Candidate]:
    clause = reading.clause
    filled = [f for f in match.filled if f.slot.predicate not in (IGNORED, ATTRIBUTE)]
    new = [f for f in filled if not f.slot.over]
    displaced = _displaced(clause, match, new)
    for item in filled:
        peers = [f for f in filled if f.slot.predicate == item.slot.predicate]
        if item.slot.over and any(not f.slot.over for f in peers):
            continue
        slot = _slot(reading, match, item)
        if slot is None or (item.slot.over and stance in ("ended", "former")):
            continue
        known = builtin().predicates.get(slot["predicate"])
        if not (known and known.many) and sum(not f.slot.over for f in peers) > 1:
            continue
        if stance == "former" and slot.get("now") and clause.verb.phase != "former":
            continue
        old = next((f.tokens for f in peers if f.slot.over and f is not item), displaced)
        yield _state(reading, match, item, slot, stance, old)


def _displaced(clause: Clause, match: Match, new: list[Filled]) -> Tokens:
    """The value after "not" or "instead of"."""
    tokens = clause.tokens[: clause.end]
    found = first(tokens[match.end :], "contrast")
    if found is None or found > 4 or not new:
        return ()
    at = match.end + found + starts(tokens, match.end + found, "contrast")
    at += word_at(tokens, at) in words("preposition")
    return tokens[at : values.read(new[0].slot.shape or "thing", tokens, at)]


def _slot(reading: Reading, match: Match, item: Filled) -> dict[str, Any] | None:
    """A value's predicate, with its row of the slot table."""
    clause, name = reading.clause, item.slot.predicate
    if name != SETTING:
        if clause.subject.kind == "name" and name in words("speaker_only"):
            return None
        return {"predicate": name, **table("frames")["slots"][name]}
    named = next((f.tokens for f in match.filled if f.slot.predicate == ATTRIBUTE), ())
    nouns = [token.word for token in named] or clause.subject.attribute.split()
    changed = match.section.endswith("changes") or has(clause.own, "change") or reading.correcting
    definite = clause.subject.determiner == "the" or "the" in (t.word for t in clause.own[:4])
    nouns = [noun for noun in nouns if noun not in ("new", "current")]
    if not nouns or not _identifies(nouns, item.tokens, changed, definite):
        return None
    label = " ".join(nouns)
    predicate = builtin().canonical(
        label.replace("favourite", "favorite").replace("colour", "color")
    )
    entity = table("frames")["slots"].get(predicate, {}).get("entity")
    kind = "preference" if nouns[0].startswith(("favo", "prefer")) else "state"
    return {"predicate": predicate, "label": label, "entity": entity, "kind": kind}


def _identifies(nouns: list[str], value: Tokens, changed: bool, definite: bool) -> bool:
    """Whether "my X" or "the X" names one thing, whose value a later one may replace."""
    if nouns[0] in words("singling") and len(nouns) > 1:
        return nouns[-1] not in words("vague")
    if nouns[-1] in words("vague") or {*nouns} & words("unsingling"):
        return False
    if definite and len(nouns) == 1 and nouns[0] in words("ambiguous"):
        return False
    exact = any(t.capitalised or is_number(t) or t.word == TIME or "@" in t.word for t in value)
    if (
        nouns[-1] in words("attribute")
        or builtin().canonical(" ".join(nouns)) in builtin().predicates
    ):
        return exact or changed or not definite
    return exact and (changed or not definite or len(nouns) > 1)


def _state(
    reading: Reading, match: Match, item: Filled, slot: dict[str, Any], stance: Stance, old: Tokens
) -> Candidate:
    clause, cast = reading.clause, reading.cast
    phrase = item.tokens
    value = span(clause.sentence, _core(phrase)) or None
    said = retold(phrase, cast.speaker)
    fields: dict[str, Any] = {"predicate": slot["predicate"], "kind": slot.get("kind", "state")}
    ends = item.slot.over or stance == "ended" or clause.verb.phase == "stops"
    if name := _called(clause, item):
        noun = values.head(phrase)
        said, value = f"{said} named {name}", name
        if slot["predicate"] in ("kin", "pet") and reading.subject == cast.speaker:
            cast.person(name, noun)
    if slot["predicate"] == "kin":
        noun = values.head(phrase)
        fields["predicate"] = builtin().canonical(noun) if name else f"has_{noun}"
        fields["many"] = True
    elif fields["predicate"] not in builtin().predicates:
        fields["many"] = False
    if value and slot.get("entity") and _core(phrase)[0].capitalised:
        cast.mention(value, slot["entity"])
        fields["entities"] = [value]
    who = spoken(reading.subject)
    manner: Stance = "ended" if ends else stance
    if "label" in slot:
        text = stated(f"{who}'s {slot['label']}", "be", said, manner)
    elif value:
        text = stated(who, slot["says"], said, manner)
    else:
        text = retold_clause(clause, reading.subject, cast.speaker)
    wrong = reading.correcting or (old and has(clause.tokens[: clause.verb.at], "apology"))
    corrects = wrong and stance == "holds" and not has(clause.own, "change")
    corrects = corrects and not match.section.endswith("changes")
    return reading.candidate(
        text,
        value=value,
        action="end" if ends else "correct" if corrects else "assert",
        old_value=span(clause.sentence, _core(old)) or None,
        **fields,
        **_dates(clause, match, stance, ends),
    )


def _core(phrase: Tokens) -> Tokens:
    """A value without the words that do not tell it from another."""
    phrase = values.bare(phrase)
    while len(phrase) > 1 and phrase[0].text in words("inessential"):
        phrase = phrase[1:]
    return phrase[:-1] if len(phrase) > 1 and phrase[-1].word == "diet" else phrase


def _called(clause: Clause, item: Filled) -> str:
    """The name in "a dog named Rex" or "a daughter, Mia"."""
    if not item.tokens or item.slot.predicate not in ("kin", "pet"):
        return ""
    at = clause.tokens.index(item.tokens[-1]) + 1
    at += word_at(clause.tokens, at) == "," and word_at(clause.tokens, at + 1) in (
        "named",
        "called",
    )
    if word_at(clause.tokens, at) not in ("named", "called", ","):
        return ""
    end = min(name_end(clause.tokens, at + 1), clause.end)
    return span(clause.sentence, clause.tokens[at + 1 : end])


def _dates(clause: Clause, match: Match, stance: Stance, ends: bool) -> dict[str, Any]:
    dated = times(clause, [token for item in match.filled for token in item.tokens])
    since, until, when = ([t.text for t in dated[role]] for role in ("since", "until", "when"))
    changes = match.section.endswith("changes") or clause.verb.phase != "holds"
    tense = "future" if stance == "future" else "past"
    if ends:
        return {"until": next(iter(when + since + until), None), "tense": tense}
    if stance == "former":
        return {"ongoing": False, "when": when, "until": next(iter(until), None), "tense": tense}
    if changes or stance == "future":
        since += when
    if not since:
        tense = "future" if until else "present"
    return {"since": next(iter(since), None), "until": next(iter(until), None), "tense": tense}


def _event(reading: Reading) -> Iterator[Candidate]:
    """Something that happened or is planned: dated, or a milestone."""
    clause, verb = reading.clause, reading.clause.verb
    if verb.negated or verb.phase == "former":
        return
    rest = clause.tokens[verb.at + 1 : clause.end]
    dated = times(clause)
    when = [token.text for token in dated["when"]]
    planned = verb.tense == "future" or (verb.tense == "present" and verb.progressive)
    if verb.tense == "present" and not planned:
        return
    if verb.base in words("stative") and verb.phase == "holds":
        return
    if verb.tense == "perfect" and verb.progressive:
        return
    milestone = {verb.base, f"{verb.base} {word_at(rest, 0)}"} & words("milestone")
    fresh = has(clause.tokens[clause.opening : verb.at], "fresh") and verb.base not in (
        "be",
        "have",
    )
    if not when and (planned or not (milestone or fresh)):
        return
    if word_at(rest, 0) in words("pointer") - {"one"} or not (rest or milestone):
        return
    yield reading.candidate(
        retold_clause(clause, reading.subject, reading.cast.speaker),
        kind="event",
        when=when,
        tense="future" if planned else "past",
    )
