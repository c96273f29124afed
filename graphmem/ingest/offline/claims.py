"""What a clause claims: states through its frame, and otherwise an event or a habit."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

from graphmem.ingest.offline import frames
from graphmem.ingest.offline.clauses import Clause
from graphmem.ingest.offline.frames import Match
from graphmem.ingest.offline.lexicon import listed_verb, words
from graphmem.ingest.offline.people import one_of_many, relation_type
from graphmem.ingest.offline.reading import ClauseReading, is_clock, stance
from graphmem.ingest.offline.sentences import OMITTED
from graphmem.ingest.offline.states import corrected, displaced, relative, states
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
from graphmem.ingest.offline.wording import retold, retold_clause
from graphmem.protocols import Candidate

_LONGEST_EVENT = 30
_LONGEST_HABIT = 8
_TODAY = timedelta(hours=23)
"""A turn dated by its day alone is said at midnight, before "this afternoon"."""


def claims(reading: ClauseReading) -> Iterator[Candidate]:
    clause = reading.clause
    subject, verb = clause.subject, clause.verb
    if introduced := list(_introduction(reading)):
        yield from introduced
        return
    if subject.kind == "attribute":
        sections = ["attribute_holds", "attribute_changes"]
    elif verb.negated:
        sections = ["denials", "holds"]
    else:
        sections = ["denials"] * (verb.phase == "stops") + ["holds", "changes", "origins"]
    match = frames.best(clause, *sections, over=reading.over)
    found = []
    someone = not subject.name and one_of_many(subject.relation)
    if match and not someone and (manner := stance(reading, match)):
        found = list(states(reading, match, manner))
    yield from found
    yield from _death(reading)
    occasion = subject.attribute.rpartition(" ")[2] in words("occasion")
    if subject.kind != "attribute" or subject.determiner == "my" or occasion:
        yield from _event(reading, match, found)
    if not found and not subject.third_person:
        yield from _habit(reading)


def _introduction(reading: ClauseReading) -> Iterator[Candidate]:
    """Read "My sister is Mia" and "Ana's dentist is now Dr. Lee"."""
    clause, verb = reading.clause, reading.clause.verb
    subject, owner, relation = clause.subject, reading.people.speaker, clause.subject.relation
    if subject.kind == "attribute":
        owner, relation = reading.subject, subject.attribute.removeprefix("new ")
        if relation not in words("kin", "animal") or subject.determiner == "the":
            return
    elif subject.kind != "relative" or subject.name:
        return
    match = frames.best(clause, "introductions")
    if not match or verb.tense == "future" or (verb.negated and not has(clause.own, "ceased")):
        return
    if verb.base == "be" and (verb.tense != "present" or verb.phase != "holds"):
        return
    new = [item for item in match.filled if not item.slot.over]
    old = next((f.tokens for f in match.filled if f.slot.over), displaced(reading, match, new[0]))
    update = {
        "action": "correct" if corrected(reading, match) else "assert",
        "old_value": span(clause.sentence, old) or None,
    }
    for item in new:
        fact = relative(reading.people, owner, span(clause.sentence, item.tokens), relation)
        ended = {"action": "end", "text": fact.text.replace(" is ", " is no longer ", 1)}
        yield fact.model_copy(update=ended if verb.negated else update)


def _death(reading: ClauseReading) -> Iterator[Candidate]:
    """A pet that has died is no longer kept."""
    clause, people = reading.clause, reading.people
    known = people.mentions.get(reading.subject)
    relation = clause.subject.relation
    pet = relation_type(relation) == "animal" if relation else known and known.type == "animal"
    gone = clause.verb.tense in ("past", "perfect") and not clause.verb.negated
    if not (pet and gone and clause.subject.kind != "attribute" and frames.best(clause, "deaths")):
        return
    # "My dog" may be on record under its name, or as just a dog.
    for value in dict.fromkeys(
        [reading.subject, clause.subject.name or relation or reading.subject]
    ):
        yield reading.candidate(
            retold_clause(clause, reading.subject, people.speaker),
            subject=people.speaker,
            predicate="pet",
            value=value,
            action="end",
            tense="past",
            until=next(iter(reading.times().when), None),
        )


def _event(
    reading: ClauseReading, match: Match | None, found: list[Candidate]
) -> Iterator[Candidate]:
    """Something that happened or is planned: dated, a milestone, or fresh news."""
    clause, verb = reading.clause, reading.clause.verb
    dated = reading.times()
    planned = verb.tense in ("future", "present")
    when = [p for p in dated.when if planned or not reading.ahead([p], "past", _TODAY)]
    rest = [token for token in clause.rest if token.word != TIME]
    if verb.negated or verb.phase == "former" or (verb.tense == "perfect" and verb.progressive):
        return
    if verb.base in words("stative") and verb.phase == "holds":
        return
    phrasal = {" ".join([verb.base, *(token.word for token in rest[:n])]) for n in range(3)}
    milestone = bool(phrasal & words("milestone"))
    changes = bool(match and match.changes)
    if any(fact.action != "end" for fact in found) and not (milestone and when):
        return  # The state tells of it, and unlike an event is retired in its turn.
    if planned:
        booked = verb.base == "have" and has(rest, "occasion")
        intended = verb.progressive or verb.tense == "future"
        if (
            not (intended or booked or (verb.base != "be" and reading.ahead(when)))
            or clause.subject.kind == "attribute"
        ):
            return
        if all(map(is_clock, when)) and not (intended and changes and not found):
            return
    elif not when:
        fresh = _news(clause, rest, bool(phrasal & words("notable")) and not found)
        stranger = clause.subject.kind in ("name", "pronoun") and not milestone
        stranger = stranger or clause.subject.determiner == "the"
        if clause.recalled or stranger or not (fresh or (milestone and not found)):
            return
    whole = when and verb.base not in words("light", "elliptical")
    if _self_contained(rest, bool(whole or milestone or clause.subject.kind == "attribute")):
        yield reading.candidate(
            retold_clause(_brief(clause), reading.subject, reading.people.speaker, when),
            kind="event",
            when=when,
            tense="future" if planned else "past",
        )


def _news(clause: Clause, rest: Tokens, notable: bool) -> bool:
    """Whether an event with no date is fresh, or else a tally or notable, and stands alone."""
    verb = clause.verb
    if verb.progressive:
        return False
    if has(clause.tokens[clause.opening : verb.end], "fresh") and verb.base not in ("be", "have"):
        return bool(rest)
    counts = (a for a, b in pairwise(rest[:4]) if b.word not in words("closed"))
    tally = verb.tense == "perfect" and verb.base not in words("light")
    return (notable or (tally and any(map(is_number, counts)))) and not has(rest, "stand_in")


def _brief(clause: Clause) -> Clause:
    """The clause without a comment that follows it: ", and it adds a nice touch"."""
    tokens = clause.tokens
    long = len(clause.rest) > _LONGEST_EVENT or tokens[clause.opening].word == "who"
    ends = (
        at
        for at in range(clause.verb.end, clause.end)
        if tokens[at].word == "," and (long or starts(tokens, at + 1, "comment"))
    )
    return replace(clause, end=next(ends, clause.end))


def _self_contained(rest: Tokens, milestone: bool) -> bool:
    """False of "bought it" and "went there"."""
    content = [token for token in rest if token.word not in words("preposition", "adverb")]
    if not content or any(token.word == OMITTED for token in content):
        return milestone and not content
    if has(content[:3], "substitute"):
        return False
    pointing = content[0].word in words("anaphor")
    return not pointing or (content[0].word in ("this", "these") and len(content) > 2)


def _habit(reading: ClauseReading) -> Iterator[Candidate]:
    """Read "I swim twice a week", "I usually wake up at six" and "I sing in a choir"."""
    clause, verb = reading.clause, reading.clause.verb
    going_on = verb.tense == "present" or (verb.tense == "perfect" and verb.progressive)
    begun = verb.phase == "starts" and has(clause.rest, "recurrence") and not clause.recalled
    going_on = going_on or (begun and all(map(is_clock, reading.times().when)))
    if not going_on or verb.negated or verb.base in words("stative") | {"be", "have"}:
        return
    rest, dated = clause.rest[: _habit_end(clause.rest)], reading.times()
    rate, practised = first(rest, "recurrence"), verb.base in words("practised")
    if rate is None:
        usual = practised or has(clause.tokens[clause.opening : verb.at], "usually")
        leaning = has(rest, "anaphor", "wh") or len(rest) > _LONGEST_HABIT or clause.recalled
        leaning = leaning or word_at(clause.tokens, clause.end) in words("temporal")
        if not usual or leaning or verb.progressive or not all(map(is_clock, dated.when)):
            return
    elif rate > _LONGEST_HABIT or has(rest[:rate], "hedge"):
        return
    if (
        verb.tense == "future"
        or verb.phase in ("stops", "former")
        or not _self_contained(rest, practised)
    ):
        return
    doing = [clause.tokens[verb.at], *rest]
    yield reading.candidate(
        retold_clause(
            replace(clause, end=verb.end + len(rest)), reading.subject, reading.people.speaker
        ),
        predicate="habit",
        value=retold(doing, reading.people.speaker, subject=reading.subject).strip(" ,."),
        since=next(iter(dated.since), None),
    )


def _habit_end(rest: Tokens) -> int:
    """Where a habit's words end. A list of days runs on over its commas."""
    for at, token in enumerate(rest):
        after = at + 1 + (word_at(rest, at + 1) == "and")
        if token.word == "," and starts(rest, after, "recurrence"):
            continue
        another = token.word == "and" and listed_verb(word_at(rest, at + 1))
        if another or token.word in (",", "-", "like", "but", "so", *words("relative")):
            return at
    return len(rest)
