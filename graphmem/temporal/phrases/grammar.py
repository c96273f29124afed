"""Rules that build on named periods: parts, ranges and prepositions.

A whole PHRASE has one of three values: a `Span`, a `Limit` or a `Duration`.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

from graphmem.temporal.phrases import clock  # noqa: F401 - importing it adds its rules
from graphmem.temporal.phrases.dates import monthday, not_narrated
from graphmem.temporal.phrases.offsets import ago, ahead, counted, grain
from graphmem.temporal.phrases.spans import (
    Duration,
    Now,
    Span,
    between,
    derive,
    floor,
    holding,
    precision_of,
    seen_from,
    shift,
    size,
    within,
)
from graphmem.temporal.phrases.words import ENGLISH, add, readings, rule, table, tokenise

Role = Literal["since", "starting", "after", "until", "before", "range"]


class Limit(NamedTuple):
    """A period in the role that the words give it. A "range" states both a start and an end."""

    role: Role
    span: Span


Meaning = Span | Limit | Duration


def read(phrase: str, now: Now) -> Meaning | None:
    """What a whole phrase means. None if it is not in the grammar; ValueError if it is no date."""
    tokens = [readings(token[0]) for token in tokenise(phrase)]
    for match in ENGLISH.parse(tokens)[0].get("ALONE", ()):
        if match.end == len(tokens):
            meaning: Meaning = match.value(now)
            return meaning
    return None


# Parts of a period

table("PART", {"early in?": (0, 1 / 2), "late in?": (1 / 2, 1), "mid -?": (1 / 3, 2 / 3)})
table("PART", {"first half of": (0, 1 / 2), "second|latter|last half of": (1 / 2, 1)})
table(
    "PART", {"start|beginning of": (0, 1 / 3), "middle of": (1 / 3, 2 / 3), "end of?": (2 / 3, 1)}
)
add("WHOLE", "WEEK|MONTH|SEASON|YEAR|ERA")
add("THE_WHOLE", "THE_WEEK|THE_MONTH|THE_SEASON|THE_YEAR|THE_ERA")


@rule("PORTION", "the? PART WHOLE|THE_WHOLE")
def _part(now: Now, fractions: tuple[float, float], whole: Span) -> Span:
    def part(whole: Span) -> Span:
        days = (whole.end - whole.start).days
        unit, length = ("day", 1) if days < 80 else ("month", 30.4) if days < 400 else ("year", 365)
        count = round(days / length)
        start, end = (shift(whole.start, unit, int(count * share)) for share in fractions)
        return Span(start, end, precision_of(unit), inclusive=True)

    return derive(now, whole, part)


add("PORTION", "THE_WHOLE end", lambda now, whole: _part(now, (2 / 3, 1), whole))
for _short, _unit in (("eow", "week"), ("eom", "month"), ("eoq", "quarter"), ("eoy", "year")):
    add("PORTION", _short, lambda now, unit=_unit: _part(now, (2 / 3, 1), holding(now.said, unit)))
add("END_OF_DAY", "the? end of the? day", lambda now: holding(now.said, "day"))
add("END_OF_DAY", "eod|cob", lambda now: holding(now.said, "day"))
add("END_OF_DAY", "close of business|play", lambda now: holding(now.said, "day"))
add("PORTION", "END_OF_DAY on? DAY", lambda _, _today, day: day)
add("PORTION", "early|earlier|late|later on? DAY|PART_OF_DAY|WEEKEND")
add("PORTION", "this time DAY")


@rule("PORTION", "this time STEP UNIT", "the? same time STEP UNIT")
@rule("PORTION", "STEP UNIT around|about|at this time")
def _this_time(now: Now, step: int, unit: str) -> Span:
    return holding(shift(now.said, unit, step), "month" if unit == "year" else "day")


@rule("PORTION", "YEAR or YEAR", "NAMED_MONTH or MONTH", "WEEKDAY or WEEKDAY")
def _either(_: Now, first: Span, second: Span) -> Span:
    """March or April: both months."""
    both = between(first, _included(second))
    if both.end - both.start > 2.2 * (first.end - first.start):
        raise ValueError("the two are not neighbours")
    return both


@rule("PORTION", "the? NTH STRETCH of WHOLE|THE_WHOLE", "the NTH STRETCH in WHOLE|THE_WHOLE")
def _nth_stretch(now: Now, n: int, duration: Duration, whole: Span) -> Span:
    def part(whole: Span) -> Span:
        start = duration.after(whole.end, -1) if n < 0 else duration.after(whole.start, n - 1)
        if not whole.start <= start < whole.end:
            raise ValueError("there are not that many")
        unit = "day" if duration.unit == "week" else duration.unit
        return Span(start, duration.after(start), precision_of(unit), inclusive=True)

    return derive(now, whole, part)


def _split_at_today(now: Now, whole: Span, earlier: bool) -> Span:
    today = holding(now.said, "day")
    if not whole.start <= now.said < whole.end:
        return _part(now, (0, 1 / 2) if earlier else (1 / 2, 1), whole)
    start, end = (whole.start, today.end) if earlier else (today.start, whole.end)
    return Span(start, end, whole.precision, inclusive=True)


@rule("PORTION", "earlier in? WHOLE|THE_WHOLE", "so far WHOLE", "WHOLE so far")
@rule("PORTION", "WHOLE|THE_WHOLE to date")
def _earlier(now: Now, whole: Span) -> Span:
    return _split_at_today(now, whole, earlier=True)


@rule("PORTION", "later in? WHOLE|THE_WHOLE", "the? rest|remainder of WHOLE|THE_WHOLE")
def _later(now: Now, whole: Span) -> Span:
    return _split_at_today(now, whole, earlier=False)


# Stretches that touch the present


@rule("RECENT", "the|this|these? past STRETCH", "the|these? last|previous DURATION")
@rule("RECENT", "the last STRETCH")
def recent(now: Now, duration: Duration) -> Span:
    start = floor(duration.after(now.said, -1), grain(duration))
    return Span(start, holding(now.said, grain(duration)).end, precision_of(duration.unit))


def from_now(now: Now, duration: Duration) -> Span:
    end = holding(duration.after(now.said), grain(duration)).end
    return Span(now.said, end, precision_of(duration.unit), inclusive=True)


@rule("COMING", "the? next|coming|upcoming|following DURATION")
def _next_stretch(now: Now, duration: Duration) -> Span:
    start = holding(now.said, grain(duration)).end
    return replace(from_now(now, duration), start=start)


# Ranges

add("POINT", "DAY|WEEK|WEEKEND|MONTH|SEASON|YEAR|ERA|PART_OF_DAY|TIME|OFFSET|PORTION")
add("NOW", "right? now", lambda now: holding(now.said, "second"))
add("NOW", "the? present", lambda now: holding(now.said, "second"))
add("END", "POINT|NOW|MONTHDAY")
table("TO", {"to|until|till|til|-": False, "up to|until": False})
table("AND", {"and": False})
table("TO", {"through|thru": True, "to and including": True})


@rule("RANGE", "starting|beginning? from END TO END", "POINT|NOW TO POINT|NOW")
@rule("RANGE", "MONTHDAY TO DATE", "DATE TO MONTHDAY")
def _range(_: Now, first: Span, inclusive: bool, last: Span) -> Span:
    return between(first, _included(last) if inclusive else last)


def _included(span: Span) -> Span:
    again = span.again
    return replace(span, inclusive=True, again=again and (lambda at: _included(again(at))))


add("RANGE", "between END TO END", _range)
add("RANGE", "between END and END", lambda _, first, last: between(first, last))


@rule("RANGE", "from|between? NAMED_MONTH MONTHDAY TO|AND MONTHDAY ,? YEAR")
def _days_of(now: Now, month: Span, first: Span, _to: bool, last: Span, year: Span) -> Span:
    return between(within(now, first, within(now, month, year)), last)


@rule("RANGE", "WEEK from|between? WEEKDAY TO|AND WEEKDAY")
@rule("RANGE", "MONTH from|between MONTHDAY TO|AND MONTHDAY")
def _range_within(now: Now, whole: Span, first: Span, _to: bool, last: Span) -> Span:
    return between(within(now, first, whole), last)


@rule("RANGE", "for DURATION ,? from|starting|beginning from|on|in? POINT|NOW")
@rule("RANGE", "DURATION ,? starting|beginning from|on|in? POINT|NOW")
def _running(now: Now, duration: Duration, first: Span) -> Span:
    start = seen_from(first, now.said, "future" if now.tense == "present" else now.tense).start
    return Span(
        start, duration.after(start), min(first.precision, precision_of(duration.unit), key=size)
    )


add("RANGE", "from|starting POINT ,? for DURATION", lambda now, first, n: _running(now, n, first))
add("AHEAD", "for|in|over|during|within the next|coming|upcoming STRETCH", from_now)
add("AHEAD", "within next|coming|upcoming DURATION", from_now)
add("AHEAD", "within DURATION of|from today|now", from_now)
add("AHEAD", "for another STRETCH", from_now)
add("AHEAD", "within DURATION", from_now)


# Whole phrases


def _limit(role: Role, pattern: str) -> None:
    add("PHRASE", pattern, lambda _, span: Limit(role, span))


table("AT", {"in|on|at|during|over|for|by|around|throughout|within|sometime|all": 0})
table("AT", {"back|sometime in|on|around": 0, "in|at|on around|about": 0, "toward|towards": 0})
table("AT", {"for? all|most of": 0, "for? the whole of": 0})
_limit("since", "for|in|over|during|within? RECENT")
_limit("since", "for|in|over|during|within? RECENT or so")
add("PHRASE", "less than LENGTH ago", lambda now, n: Limit("since", recent(now, n)))
add("PHRASE", "more than LENGTH ago", lambda now, n: Limit("before", ago(now, n)))
add("PHRASE", "at least LENGTH ago", lambda now, n: Limit("before", ago(now, n)))
add("PHRASE", "by|before END_OF_DAY")
_limit("range", "AHEAD")
_limit("range", "for|in|over|during? COMING")
add(
    "PHRASE",
    "for the? rest|remainder of WHOLE|THE_WHOLE",
    lambda now, whole: Limit("range", _later(now, whole)),
)
add("PHRASE", "AT? POINT", lambda _, _at, span: span)
add("PHRASE", "as of POINT|NOW")
_limit("range", "in|on|during? RANGE")
add("PHRASE", "ever? since ABOUT? POINT", lambda _, _about, span: Limit("since", span))
_limit("starting", "as from POINT|NOW")
_limit("starting", "starting|beginning|effective from|on|in|at? POINT|NOW")
_limit("starting", "from POINT|NOW on|onward|onwards")
add("PHRASE", "from POINT")
_limit("after", "after POINT")
_limit("before", "before POINT")
_limit("before", "prior to POINT")
_limit("until", "up? until|till|til around|about? POINT|NOW")
_limit("until", "up to POINT")
add("PHRASE", "through|thru POINT", lambda _, span: Limit("until", _included(span)))
add("PHRASE", "for over? LENGTH")
add("PHRASE", "for more than LENGTH")
add("PHRASE", "no|not later than POINT")
add("PHRASE", "for LENGTH straight|running")


@rule("PHRASE", "for? over? LENGTH now|already", "for? going on LENGTH now?", "since LENGTH")
def _so_far(now: Now, duration: Duration) -> Limit:
    return Limit("since", recent(now, duration))


def _week_on(now: Now, day: Span) -> Span:
    return counted(now, Duration(((1, "week"),)), 1, day)


# These are times only when someone has already said that the words are one.
add("ALONE", "PHRASE|LENGTH|NOW|END_OF_DAY")
add("ALONE", "ABOUT PHRASE", lambda _, _about, meaning: meaning)
add("ALONE", "on|the MONTHDAY")
add("ALONE", "ORDINAL", monthday)
add("ALONE", "LENGTH away|out", ahead)
add("ALONE", "LENGTH on WEEKDAY", lambda now, length, day: counted(now, length, 1, day))
add("ALONE", "LENGTH NEAR_DAY", lambda now, n, day: not_narrated(now, counted(now, n, 1, day)))
add("ALONE", "on? WEEKDAY|NEAR_DAY week", lambda now, day: not_narrated(now, _week_on(now, day)))
add("ALONE", "LENGTH ago now", ago)
add("ALONE", "ytd", lambda now: _earlier(now, holding(now.said, "year")))
add("ALONE", "due on|by? POINT")
add("ALONE", "all UNIT", lambda now, unit: holding(now.said, unit))
add("ALONE", "for? the whole|entire SEASON|MONTH|WEEKEND")
add("ALONE", "a moment ago", lambda now: holding(now.said, "day"))
add("ALONE", "just now?", lambda now: holding(now.said, "day"))
add("ALONE", "to POINT", lambda _, span: Limit("until", span))
