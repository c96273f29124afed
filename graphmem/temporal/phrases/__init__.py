"""Time phrases: find them in text, and resolve them against the moment they were said.

Nothing here reads the clock or the host's time zone. Words that are not understood give None.
"""

from datetime import UTC, datetime

from graphmem.model import Period
from graphmem.temporal.phrases.finder import find
from graphmem.temporal.phrases.foreign import translations
from graphmem.temporal.phrases.grammar import Limit, Meaning, from_now, read, recent
from graphmem.temporal.phrases.spans import Duration, Now, Span, Tense, seen_from, stop

__all__ = ["Tense", "bounds", "find", "resolve"]

_LONGEST_PHRASE = 200
_NO_DATE = (ValueError, OverflowError)


def resolve(phrase: str, said: datetime, tense: Tense = "past") -> Period | None:
    """The period that a phrase names, in the zone of `said`.

    The tense chooses among the occurrences of "March" or "Friday": the latest, the nearest
    ("present") or the next.
    """
    now = Now(_aware(said), tense)
    try:
        span = _extent(_meaning(phrase, now), now)
        if span is None or span.end.astimezone(UTC) <= span.start.astimezone(UTC):
            return None
        return Period(start=_real(span.start), end=_real(span.end), precision=span.precision)
    except _NO_DATE:
        return None


def bounds(
    since: str | None, until: str | None, said: datetime, tense: Tense = "past"
) -> tuple[datetime | None, datetime | None]:
    """The stated start and end of a state. Each is None unless the words give it.

    "Until Friday" includes Friday. "Until 2017" stops where 2017 begins, and "through 2017" where
    it ends. An end that is not after the start is dropped.
    """
    now = Now(_aware(said), tense)
    first = _meaning(since, now._replace(tense="future" if tense == "future" else "past"), now)
    last = _meaning(until, now._replace(tense="past" if tense == "past" else "future"), now)
    start = end = None
    try:
        if isinstance(first, Duration) and last is not None and tense != "present":
            end = _end(last, None, now) if not isinstance(last, Duration) else None
            start = _real(first.after(end, -1)) if end else None
        else:
            if isinstance(first, Span) and isinstance(last, Span | Limit) and tense == "past":
                first = seen_from(first, _span(last).start, "past")
            start = _start(first, now)
            if last is None and isinstance(first, Limit) and first.role in _ENDINGS:
                last = first
            if start is None and isinstance(last, Limit) and last.role == "range":
                start = _start(last, now)
            end = _end(last, start, now)
    except _NO_DATE:
        pass
    if start and end and end.astimezone(UTC) <= start.astimezone(UTC):
        return start, None
    return start, end


_ENDINGS = ("range", "until", "before")


def _meaning(phrase: str | None, now: Now, spoken: Now | None = None) -> Meaning | None:
    if not phrase or len(phrase) > _LONGEST_PHRASE:
        return None
    phrase = " ".join(phrase.split()).strip(' .,;:!?"“”()[]')
    try:
        meaning = read(phrase, now)
        if meaning is None:
            meaning = next(filter(None, (read(text, now) for text in translations(phrase))), None)
        if spoken and isinstance(meaning, Limit) and meaning.role in ("range", "starting"):
            return read(phrase, spoken) or meaning
    except _NO_DATE:
        return None
    return meaning


def _extent(meaning: Meaning | None, now: Now) -> Span | None:
    """The time that a phrase covers, if it has two ends."""
    said, tense = now
    match meaning:
        case Duration():
            # "I lived there for three years" does not say when.
            return (
                {"present": recent, "future": from_now}[tense](now, meaning)
                if tense != "past"
                else None
            )
        case Limit("since", span):
            span = seen_from(span, said, "past")
            return Span(span.start, said, span.precision)
        case Limit("until", span):
            span = seen_from(span, said, "past" if tense == "past" else "future")
            return Span(said, stop(span, said), span.precision) if span.start > said else span
        case Limit("before" | "after", _):
            return None
        case Limit(_, span):
            return span
    return meaning if isinstance(meaning, Span) else None


def _span(meaning: Span | Limit) -> Span:
    return meaning.span if isinstance(meaning, Limit) else meaning


def _start(meaning: Meaning | None, now: Now) -> datetime | None:
    match meaning:
        case None | Limit("until" | "before", _):
            return None
        case Duration():
            return None if now.tense == "future" else _real(recent(now, meaning).start)
        case Limit("after", span):
            return _real(span.end)
        case Limit("since", span):
            return _real(seen_from(span, now.said, "past").start)
    return _real(_span(meaning).start)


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
    if isinstance(meaning, Limit) and meaning.role == "before":
        return _real(span.start)
    return _real(stop(span, after))


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _real(moment: datetime) -> datetime:
    """Move a time that the clocks skipped to the one they showed."""
    return moment.astimezone(UTC).astimezone(moment.tzinfo)
