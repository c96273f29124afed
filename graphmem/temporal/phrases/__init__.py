"""Time phrases: find them in text, and resolve them against the moment they were said.

Nothing here depends on today's date or the host's zone. Words that are not understood give None.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from graphmem.model import Period
from graphmem.temporal.instants import parse_time
from graphmem.temporal.phrases.finder import find
from graphmem.temporal.phrases.foreign import translations
from graphmem.temporal.phrases.grammar import Limit, Meaning, from_now, read, recent
from graphmem.temporal.phrases.spans import Duration, Now, Span, Tense, seen_from, stop

__all__ = ["Tense", "bounds", "find", "resolve"]

_LONGEST_PHRASE = 200
_STAMP = re.compile(r"(?=.*\b\d{4}\b).*\b\d\d?:\d\d")
_NO_DATE = (ValueError, OverflowError)


def resolve(phrase: str, said: datetime, tense: Tense = "unknown") -> Period | None:
    """The period that a phrase names, in the zone of `said`.

    The tense chooses among the occurrences of "March" or "Friday": the latest, the nearest
    ("present") or the next. With "unknown" it is the latest, but "this Friday" is this week's.
    """
    now = Now(_aware(said), tense)
    with suppress(*_NO_DATE):
        span = _extent(_meaning(phrase, now), now)
        if span and _in_order(span.start, span.end):
            return Period(start=_real(span.start), end=_real(span.end), precision=span.precision)
    return None


def bounds(
    since: str | None, until: str | None, said: datetime, tense: Tense = "past"
) -> tuple[datetime | None, datetime | None]:
    """The stated start and end of a state. Each is None unless the words give it.

    "Until Friday" includes Friday. "Until 2017" stops where 2017 begins, and "through 2017" where
    it ends. An end that is not after the start is dropped.
    """
    now = Now(_aware(said), tense)
    first, last = _meaning(since, now), _meaning(until, now)
    if last is None and _role(first) in ("range", "until", "before"):
        last = first
    if first is None and _role(last) == "range":
        first = last
    start = end = None
    with suppress(*_NO_DATE):
        if isinstance(last, Span | Limit) and tense == "past":
            # What is over is dated back from its end: "for two years, until March".
            if isinstance(first, Duration) and (end := _end(last, None, now)):
                began = _real(first.after(end, -1))
                return (began if _in_order(began, end) else None), end
            if isinstance(first, Span) and not _span(last).cycle:
                first = seen_from(first, _span(last).start, "past")
        start = _start(first, now)
    with suppress(*_NO_DATE):
        end = _end(last, start, now)
    return start, (None if start and end and not _in_order(start, end) else end)


def _meaning(phrase: str | None, now: Now) -> Meaning | None:
    if not phrase or len(phrase) > _LONGEST_PHRASE:
        return None
    phrase = " ".join(phrase.split()).strip(' .,;:!?"“”()[]~')
    with suppress(*_NO_DATE):
        return next(filter(None, (read(each, now) for each in _wordings(phrase, now))), None)
    return None


def _wordings(phrase: str, now: Now) -> Iterator[str]:
    """The phrase itself, then a timestamp from mail or a log in ISO 8601, then translations."""
    yield phrase
    if _STAMP.match(phrase):
        with suppress(*_NO_DATE):
            finest = "seconds" if re.search(r":\d\d:\d\d", phrase) else "minutes"
            yield parse_time(phrase, zone=now.said.tzinfo).isoformat(timespec=finest)
    yield from translations(phrase)


def _extent(meaning: Meaning | None, now: Now) -> Span | None:
    """The time that a phrase covers, if it has two ends."""
    said, tense = now
    match meaning:
        case Duration() if tense == "present":
            return _extent(Limit("since", recent(now, meaning)), now)
        case Duration():  # "I lived there for three years" does not say when.
            return from_now(now, meaning) if tense == "future" else None
        case Limit("since", span):
            span = seen_from(span, said, "past")
            return Span(span.start, said, span.precision)
        case Limit("until", span):
            span = seen_from(span, said, "past" if tense == "past" else "future")
            return Span(said, stop(span, said), span.precision) if span.start > said else span
        case None | Limit("before" | "after", _):
            return None
    return _span(meaning)


def _start(meaning: Meaning | None, now: Now) -> datetime | None:
    said, tense = now
    match meaning:
        case None | Limit("until" | "before", _):
            return None
        case Duration():
            return None if tense == "future" else _real(recent(now, meaning).start)
    role, span = _role(meaning), _span(meaning)
    if role == "since" or (tense == "present" and role != "starting"):
        span = seen_from(span, said, "past")
    elif tense == "present":
        span = seen_from(span, said, "future")
    return _real(span.end if role == "after" else span.start)


def _end(meaning: Meaning | None, start: datetime | None, now: Now) -> datetime | None:
    said, tense = now
    match meaning:
        case None | Limit("since" | "after", _):
            return None
        case Duration():
            return _real(meaning.after(start or said))
        case Limit("range", span):
            return _real(span.end)
    # An end that is still to come lies after both the start and the moment of speaking.
    after = start if tense == "past" else max(start or said, said)
    span = seen_from(_span(meaning), after, "future") if after else _span(meaning)
    return _real(span.start if _role(meaning) == "before" else stop(span, after))


def _role(meaning: Meaning | None) -> str | None:
    return meaning.role if isinstance(meaning, Limit) else None


def _span(meaning: Span | Limit) -> Span:
    return meaning.span if isinstance(meaning, Limit) else meaning


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _in_order(start: datetime, end: datetime) -> bool:
    """Python compares times in one zone by the clock on the wall, which can go back."""
    return start.astimezone(UTC) < end.astimezone(UTC)


def _real(moment: datetime) -> datetime:
    """Move a time that the clocks skipped to the one they showed."""
    return moment.astimezone(UTC).astimezone(moment.tzinfo)
