"""A clause in its setting, and what its tense, polarity and dates say of the present."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from graphmem.ingest.offline.clauses import Clause
from graphmem.ingest.offline.frames import Match
from graphmem.ingest.offline.lexicon import words
from graphmem.ingest.offline.people import People
from graphmem.ingest.offline.subjects import read_relative
from graphmem.ingest.offline.tokens import TIME, Tokens, first, has, span, word_at
from graphmem.protocols import Candidate
from graphmem.temporal.phrases import Tense, bounds, resolve

Stance = Literal["holds", "ended", "former", "future"]
CONFIDENCE = 0.8
_YEARS = re.compile(r"\d{4}|year")
_STOPGAP = timedelta(days=45)
_BOUT = re.compile(r"minute|hour")
_CLOCK = re.compile(r"(?:\w+ )?(?:noon|midday|midnight|[\d-]{1,5}(?::\d\d| ?[ap]\.?m)).{0,9}", re.I)


def is_clock(phrase: str) -> bool:
    return bool(_CLOCK.fullmatch(phrase))


@dataclass(frozen=True)
class Times:
    """A clause's own time phrases: those that open, close, date and measure what it says."""

    since: list[str]
    until: list[str]
    when: list[str]
    length: list[str]


@dataclass(frozen=True)
class ClauseReading:
    """A clause whose subject is known."""

    clause: Clause
    subject: str
    people: People
    said: datetime
    correcting: bool
    over: frozenset[str | None]
    """The subject's predicates of which this turn has ended a value."""

    def candidate(self, text: str, **fields: Any) -> Candidate:
        fields = {"subject": self.subject, "confidence": CONFIDENCE, **fields}
        return Candidate(text=text, **fields)

    def times(self, taken: Tokens = ()) -> Times:
        """Leave out those in a value, in a relative clause, after "not", or of another matter."""
        clause, found = self.clause, Times([], [], [], [])
        other = first(clause.rest, "relative", "contrast")
        for at in range(clause.opening, clause.end if other is None else clause.verb.end + other):
            token = clause.tokens[at]
            if taken and token.start > taken[-1].start and _turns_away(clause.tokens, at):
                break
            if token.word != TIME or token in taken:
                continue
            around = {word_at(clause.tokens, at - 1), token.text.lower().split()[0]}
            if is_clock(token.text):
                found.when.append(token.text)
            elif around & {"until", "till", "through"}:
                found.until.append(token.text)
            elif around & {"since", "starting", "as", "effective", "ever"} or (
                "from" in around and clause.verb.tense != "past" and " to " not in token.text
            ):
                found.since.append(token.text)
            elif "for" in around and not {"next", "this"} & {*token.text.split()}:
                found.length.append(token.text)
            else:
                found.when.append(token.text)
        return found

    def ahead(
        self, phrases: list[str], tense: Tense = "present", beyond: timedelta = timedelta()
    ) -> bool:
        """Whether one of the phrases names a time to come."""
        periods = (resolve(phrase, self.said, tense) for phrase in phrases)
        return any(period and period.start > self.said + beyond for period in periods)


def _turns_away(tokens: Tokens, at: int) -> bool:
    """True at "and the weather is grim today" and at ", off work until Monday"."""
    if tokens[at].word not in ("and", ",") or at + 1 == len(tokens):
        return False
    following = tokens[at + 1]
    return not (following.capitalised or following.word in (TIME, *words("time_lead", "adverb")))


def stance(reading: ClauseReading, match: Match) -> Stance | None:
    """Whether the clause's values hold now, no longer, once or in future. None if in doubt."""
    clause, dated = reading.clause, reading.times(match.tokens)
    verb = clause.verb
    changes = match.changes or verb.phase in ("starts", "stops")
    if has(clause.tokens[match.end : clause.end], "passing") or any(map(is_clock, dated.when)):
        return None
    if verb.base in words("acquiring") and _for_another(clause.tokens[match.end : clause.end]):
        return None
    if verb.negated:
        pending = has(clause.tokens[verb.at : clause.end + 1], "so_far")
        if changes or verb.phase == "former" or dated.when or pending:
            return None
        never = any(token.word == "never" for token in clause.own)
        if never and (reading.correcting or has(clause.tokens[: verb.at], "apology")):
            return "ended" if match.section != "denials" else None
        lifelong = never and verb.tense == "perfect" and verb.base in words("stative")
        lapsed = verb.tense == "perfect" and any(map(_YEARS.search, dated.since))
        if verb.tense != "present" and not (lifelong or lapsed):
            return None
        return "holds" if match.section == "denials" else "ended"
    if verb.phase == "former":
        return None if changes else "former"
    if verb.tense == "future" or (changes and verb.tense == "present"):
        periods = (resolve(phrase, reading.said, "future") for phrase in dated.when + dated.since)
        fixed = any(period and period.precision != "year" for period in periods)
        return "future" if fixed and not dated.length and not verb.intended else None
    recalled = has(clause.own, "bygone") or clause.recalled
    if changes:
        if "starting" in span(clause.sentence, clause.rest) and verb.base in words("agreeing"):
            return "future" if reading.ahead(dated.since, "future") else None
        if has(clause.tokens[clause.end :], "undone") and match.section != "origins":
            return None
        if dated.length or (recalled and not dated.when and match.section != "origins"):
            return None
        return "ended" if verb.phase == "stops" and match.section != "denials" else "holds"
    if verb.tense == "present":
        opening = [p for p in dated.since if not p.lower().startswith(("since", "ever"))]
        if reading.ahead(opening):
            return "future"
        brief = dated.when or (dated.length and not has(clause.own, "change"))
        if dated.until and (verb.progressive or verb.base == "have"):
            # "I have a Nissan until Monday" would leave no car once it is given back.
            end = bounds(None, dated.until[0], reading.said, "present")[1]
            return None if brief or not end or end - reading.said < _STOPGAP else "holds"
        return None if brief or clause.recalled else "holds"
    if verb.tense == "perfect":
        lasting = verb.progressive or verb.base == "be" or bool(dated.since or dated.length)
        lasting = lasting or has(clause.tokens[clause.opening : clause.end + 1], "lasting")
        return "holds" if lasting else None
    # "I worked at Acme yesterday" does not say that the job is over.
    if not all(map(_YEARS.search, dated.when)) or (verb.progressive and not recalled):
        return None
    return "former"


def _for_another(tokens: Tokens) -> bool:
    """True of "for my nephew", "for her" and "for Mia's birthday"."""
    aims = (at + 1 for at, token in enumerate(tokens) if token.word == "for")
    return any(
        word_at(tokens, at) in words("first_name", "someone") or read_relative(tokens, at)
        for at in aims
    )


def dates(reading: ClauseReading, match: Match, stance: Stance, ends: bool) -> dict[str, Any]:
    """The time fields of a state's candidate."""
    dated, verb = reading.times(match.tokens), reading.clause.verb
    until = next(iter(dated.until), None)
    tense = "future" if stance == "future" else "past"
    if ends:
        moment = next(iter(dated.when + dated.since), until)
        return {"since" if stance == "future" else "until": moment, "tense": tense}
    if stance == "former":
        when = [phrase for phrase in dated.when if _settled(reading, phrase)]
        return {"ongoing": False, "when": when, "until": until, "tense": tense}
    if match.section == "origins":
        return {}
    if match.changes or verb.phase != "holds" or stance == "future":
        return {"since": next(iter(dated.since + dated.when), None), "until": until, "tense": tense}
    lengths = [phrase for phrase in dated.length if not _BOUT.search(phrase)]
    return {"since": next(iter(dated.since + lengths), None), "until": until}


def _settled(reading: ClauseReading, phrase: str) -> bool:
    """ "I worked there last year" does not claim the whole year, in which a new job may begin."""
    period = resolve(phrase, reading.said)
    ranged = phrase.lower().startswith(("from", "between"))
    return bool(period and (ranged or reading.said - period.end > timedelta(days=365)))
