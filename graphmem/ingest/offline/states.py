"""From a matched frame to candidates: one for each value that it states or ends."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from graphmem.ingest.offline import phrases, values
from graphmem.ingest.offline.attributes import attribute_slot
from graphmem.ingest.offline.frames import ATTRIBUTE, IGNORED, SETTING, Filled, Match, slots
from graphmem.ingest.offline.lexicon import table, words
from graphmem.ingest.offline.people import People, relation_type, spoken
from graphmem.ingest.offline.reading import CONFIDENCE, ClauseReading, Stance, dates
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
from graphmem.ingest.offline.wording import retold, retold_clause, sentence, stated
from graphmem.ingest.vocabulary import builtin
from graphmem.protocols import Candidate
from graphmem.temporal.phrases import resolve

_DOSE = re.compile(r"\s*\b\d[\d.,]* ?(?:[mµ]g|mcg|g|ml|iu|units?)\b(?: of\b)?\s*", re.IGNORECASE)
_RELATIVES = ("kin", "pet")


def relative(people: People, owner: str, name: str, relation: str) -> Candidate:
    """The fact behind "my sister Mia"."""
    noun = relation.split()[-1]
    person = people.person(name, relation if owner == people.speaker else "")
    predicate = builtin().canonical(noun) if relation_type(relation) == "person" else "pet"
    several = noun.endswith("s") and not noun.endswith("ss")
    whose = f"{spoken(owner)}'s {relation}"
    return Candidate(
        text=sentence(f"{name} is one of {whose}" if several else f"{whose} is {name}"),
        subject=owner,
        predicate=predicate,
        value=person,
        many=None if predicate in builtin().predicates else noun not in words("sole"),
        entities=[person],
        confidence=CONFIDENCE,
    )


def states(reading: ClauseReading, match: Match, stance: Stance) -> Iterator[Candidate]:
    clause = reading.clause
    filled = [f for f in match.filled if f.slot.predicate not in (IGNORED, ATTRIBUTE)]
    for item in filled:
        peers = [f for f in filled if f.slot.predicate == item.slot.predicate]
        new = [f for f in peers if not f.slot.over]
        slot = _slot(reading, match, item)
        if slot is None or (item.slot.over and (new or stance in ("ended", "former"))):
            continue
        known = builtin().predicates.get(slot["predicate"])
        sole = not known.many if known else item.slot.predicate not in _RELATIVES
        if sole and not item.slot.over and (len(new) > 1 or _beside_another(reading, item)):
            continue
        if slot.get("simple") and clause.verb.progressive:
            continue
        remote = stance == "future" and not item.slot.over and clause.verb.phase != "stops"
        if slot.get("now") and (
            (remote and "label" not in slot)
            or (stance == "former" and clause.verb.phase != "former")
        ):
            continue
        old = next(
            (f.tokens for f in peers if f.slot.over and new), displaced(reading, match, item)
        )
        for fact in _values(reading, item, slot, "ended" if item.slot.over else stance):
            ends = fact.action == "end"
            update = dates(reading, match, stance, ends)
            corrects = stance == "holds" and not ends and corrected(reading, match)
            update |= {"action": "correct"} if corrects else {}
            if old and old[0].word == TIME and not any(t.word == TIME for t in item.tokens):
                update["old_value"] = fact.value if corrects else None  # Its date was wrong.
            else:
                update["old_value"] = _value(reading, old)
            yield fact.model_copy(update=update)
            if ends and "twin" in slot and has(item.tokens, "game"):
                says = slots()[slot["twin"]]["says"]
                text = stated(spoken(reading.subject), says, fact.value or "", "ended")
                yield fact.model_copy(update=update | {"predicate": slot["twin"], "text": text})


def _beside_another(reading: ClauseReading, item: Filled) -> bool:
    """ "I also work at Birch" does not end the first job."""
    clause = reading.clause
    around = [*clause.tokens[clause.verb_start : clause.verb.end], *clause.rest]
    return item.slot.predicate in words("doubled") and has(around, "additive")


def corrected(reading: ClauseReading, match: Match) -> bool:
    """Whether the clause says that an earlier one was never true, and not that things changed."""
    clause = reading.clause
    denied = any(token.word == "not" for token in clause.tokens[match.end : clause.end][:4])
    if has(clause.own, "change") or (match.changes and not denied):
        return False
    return reading.correcting or (denied and has(clause.tokens[: match.end], "apology"))


def displaced(reading: ClauseReading, match: Match, item: Filled) -> Tokens:
    """The value, or the date, after "not" or "instead of"."""
    tokens = reading.clause.tokens[: reading.clause.end]
    found = first(tokens[match.end :], "contrast")
    if found is None or item.slot.shape is None:
        return ()
    if any(t.is_word and t.word not in words("adverb") for t in tokens[match.end :][:found]):
        return ()
    at = match.end + found + starts(tokens, match.end + found, "contrast")
    at += word_at(tokens, at) in words("preposition")
    if word_at(tokens, at) == TIME:
        return tokens[at : at + 1]
    return tokens[at : values.read(item.slot.shape, tokens, at)]


def _slot(reading: ClauseReading, match: Match, item: Filled) -> dict[str, Any] | None:
    """A value's predicate, with its row of the slot table."""
    name = item.slot.predicate
    if name == SETTING:
        return attribute_slot(reading, match, item.tokens)
    subject = reading.clause.subject
    if name in words("of_others" if not subject.third_person else "of_oneself"):
        return None
    if subject.kind == "we" and name == "age":
        return None
    if subject.kind == "name" and name in words("personal") and not _is_person(reading):
        return None
    if name == "count":
        return {"predicate": f"number_of_{_counted(item.tokens)[1]}", **slots()[name]}
    return {"predicate": name, **slots()[name]}


def _counted(phrase: Tokens) -> tuple[Tokens, str]:
    """The number in "about 40 coins in my collection", and what it counts."""
    at = starts(phrase, 0, "roughly") + 1
    nouns = [t.word for t in phrase[at:] if t.word not in words("closed", "uncounted")]
    return phrase[:at], "_".join(nouns)


def _is_person(reading: ClauseReading) -> bool:
    known = reading.people.mentions.get(reading.subject)
    return bool(known and known.type) or reading.subject.split()[0].lower() in words("first_name")


def _values(
    reading: ClauseReading, item: Filled, slot: dict[str, Any], stance: Stance
) -> Iterator[Candidate]:
    """One value's candidate, undated. "Two cats, Luna and Milo" has one for each name."""
    clause, people, phrase = reading.clause, reading.people, item.tokens
    ends = stance == "ended" or (clause.verb.phase == "stops" and stance == "future")
    action = "end" if ends else "assert"
    subject, predicate = slot.get("subject", reading.subject), slot["predicate"]
    who, said = spoken(subject), item.slot.given or retold(phrase, people.speaker, subject=subject)
    if predicate in _RELATIVES and (called := phrases.called(phrase)):
        for name in called[1]:
            fact = relative(people, subject, span(clause.sentence, name), called[0])
            text = fact.text if stance == "holds" else stated(who, "have", said, stance)
            yield fact.model_copy(update={"text": text, "action": action})
        return
    core = _core(phrase)
    value = item.slot.given or _value(reading, phrase)
    many = None if predicate in builtin().predicates else False
    if predicate == "medication" and value:  # A new dose restates the medicine.
        value = _DOSE.sub(" ", value).strip() or value
    if item.slot.predicate == "count":
        value = span(clause.sentence, _counted(phrase)[0])
    if predicate in _RELATIVES and len(core) == 2 and is_number(core[0]) and not ends:
        noun = core[1].word
        plural = "children" if noun.startswith(("kid", "child")) else noun.rstrip("s") + "s"
        text = stated(who, "have", said, stance)
        if clause.verb.base == "have":
            yield reading.candidate(
                text, predicate=f"number_of_{plural}", value=core[0].text, many=False
            )
        if predicate == "kin":
            return
        value = said = core[1].text
    if predicate == "kin":
        if builtin().canonical(phrases.head(phrase)) not in ("child", "sibling", "partner"):
            return
        predicate, many = "family", True
    elif ends and predicate in ("vehicle", "phone") and str(value).lower() in words("generic"):
        value = None  # "I sold my car" ends whichever it was.
    named = bool(value and core and slot.get("entity") and not core[0].text.islower())
    if named and value:
        people.mention(value, slot["entity"], *_other_names(reading, predicate, core))
    denied = ends and clause.verb.negated and not has(clause.own, "ceased")
    manner: Stance | Literal["denied"] = "denied" if denied else "ended" if ends else stance
    if "label" in slot:
        text = stated(f"{who}'s {slot['label']}", "be", said + _date_note(reading, phrase), manner)
    elif value:
        based = predicate == "residence" and any(t.word in ("based", "located") for t in clause.own)
        text = stated(who, "be based in" if based else slot["says"], said, manner)
    else:
        text = retold_clause(clause, subject, people.speaker)
    yield reading.candidate(
        text,
        kind=slot.get("kind", "state"),
        subject=subject,
        predicate=predicate,
        value=value,
        many=many,
        action=action,
        entities=[value] if named else [],
    )


def _date_note(reading: ClauseReading, phrase: Tokens) -> str:
    """The date behind a value such as "next Friday", which would not keep."""
    said = phrase[0].text if phrase[0].word == TIME else ""
    relative = not words("deictic").isdisjoint(said.lower().split())
    period = resolve(said, reading.said, "future") if relative else None
    return f" ({period.start:%Y-%m-%d})" if period and period.precision == "day" else ""


def _other_names(reading: ClauseReading, predicate: str, core: Tokens) -> list[str]:
    """ "NYC" is New York City, and a "2019 Honda Civic" is later sold as "my Civic"."""
    if len(core) == 1 and (full := table("nouns")["initials"].get(core[0].text)):
        return [full]
    tails = (core[at:] for at in range(1, len(core)) if core[at].text.istitle())
    return [span(reading.clause.sentence, tail) for tail in tails if predicate == "vehicle"]


def _core(phrase: Tokens) -> Tokens:
    """A value without the words that do not tell it from another."""
    phrase = phrases.bare(phrase)
    while len(phrase) > 1 and not starts(phrase, 0, "place"):
        labelled = phrase[0].word == "project" and phrase[-1].word not in words("job")
        if phrase[0].text not in words("inessential") and not labelled:
            break
        phrase = phrase[1:]
    return phrase[:-1] if len(phrase) > 1 and phrase[-1].word in ("diet", "project") else phrase


def _value(reading: ClauseReading, phrase: Tokens) -> str | None:
    said = span(reading.clause.sentence, _core(phrase))
    if said and phrase[0].word == TIME and said.split()[0] in ("on", "at", "in", "for", "until"):
        return said.partition(" ")[2]
    return said.strip(",. ") or None
