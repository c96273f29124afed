"""Rules for lengths of time, and for the periods that lie such a length from another."""

from graphmem.temporal.phrases.dates import not_narrated
from graphmem.temporal.phrases.spans import (
    Duration,
    Now,
    Span,
    derive,
    holding,
    precision_of,
    seen_from,
    shift,
    size,
    within,
)
from graphmem.temporal.phrases.words import add, rule, table

HEDGES = ("like", "maybe", "perhaps", "probably", "some")
_ONE_DAY = Duration(((1, "day"),))


# Durations

table("FEW", {"a? couple of?": 2, "a? few": 3})
table("AMOUNT", {"a|an": 1, "half a|an": 0.5, "a half": 0.5, "a dozen": 12})
add("AMOUNT", "NUMBER|FEW")
add("AMOUNT", "NUMBER and a? half", lambda _, n: n + 0.5)
add("TERM", "AMOUNT -? +|plus|more|whole|full? UNIT", lambda _, n, unit: (n, unit))
add("TERM", "AMOUNT UNIT and a half", lambda _, n, unit: (n + 0.5, unit))
add("TERM", "AMOUNT fortnight|fortnights", lambda _, n: (2 * n, "week"))
add("TERM", "AMOUNT night|nights", lambda _, n: (n, "day"))
table("ABOUT", {"about|around|roughly|approximately|almost|nearly|exactly|only|just": 0})
table("ABOUT", {"just over|under": 0, "a little|bit over|under": 0, "close to": 0})
table("ABOUT", {"|".join(HEDGES): 0, "a good": 0})


@rule("DURATION", "TERM", "TERM ,|and? TERM", "TERM ,? TERM ,? and? TERM")
def _duration(_: Now, *terms: tuple[float, str]) -> Duration:
    return Duration(terms)


add("LENGTH", "ABOUT? DURATION", lambda _, _about, duration: duration)
add("LENGTH", "DURATION or so")
add("STRETCH", "DURATION")
add("STRETCH", "UNIT", lambda _, unit: Duration(((1, unit),)))
add("STRETCH", "fortnight", lambda _: Duration(((2, "week"),)))


def grain(duration: Duration) -> str:
    """A stretch of days or more is counted in whole days."""
    return min(duration.unit, "day", key=size)


# Offsets


def _away(now: Now, duration: Duration, sign: int) -> Span:
    return holding(duration.after(now.said, sign), duration.unit)


@rule("OFFSET", "LENGTH ago|back", "over LENGTH ago")
def ago(now: Now, duration: Duration) -> Span:
    return _away(now, duration, -1)


@rule("OFFSET", "in LENGTH time", "in? LENGTH from now", "LENGTH hence", "LENGTH in the future")
def ahead(now: Now, duration: Duration) -> Span:
    return _away(now, duration, 1)


@rule("OFFSET", "in LENGTH", "LENGTH later")
def _later_on(now: Now, duration: Duration) -> Span:
    """In the past, "I did it in two days" says how long it took."""
    return not_narrated(now, ahead(now, duration))


def _spread(now: Now, spread: tuple[float, float, str], sign: int) -> Span:
    """Two or three weeks ago: both weeks."""
    least, most, unit = spread
    if least >= most:
        raise ValueError("the numbers are not a range")
    ends = [_away(now, Duration(((n, unit),)), sign) for n in (least, most)][::sign]
    return Span(ends[0].start, ends[1].end, precision_of(unit), inclusive=True)


add("SPREAD", "ABOUT? NUMBER or|to|- NUMBER UNIT", lambda _, _about, *spread: spread)
add("SPREAD", "ABOUT? a|an UNIT or two", lambda _, _about, unit: (1, 2, unit))
add("OFFSET", "SPREAD ago|back", lambda now, spread: _spread(now, spread, -1))
add("OFFSET", "SPREAD from now", lambda now, spread: _spread(now, spread, 1))
add("OFFSET", "in SPREAD", lambda now, spread: not_narrated(now, _spread(now, spread, 1)))
add("DAY", "the? next|following day", lambda now: _later_on(now, _ONE_DAY))
add("OFFSET", "the? same UNIT", lambda now, unit: not_narrated(now, holding(now.said, unit)))
table("SIDE", {"after|from": 1, "before": -1, "prior to": -1})


@rule("OFFSET", "in? LENGTH SIDE DAY|TIME")
def counted(now: Now, duration: Duration, sign: int, origin: Span) -> Span:
    unit = min(grain(duration), origin.precision, key=size)
    if origin.cycle == "week":  # "A week from Monday" counts from the Monday that the tense means.
        origin = seen_from(origin, now.said, "past" if sign < 0 else "future")
        return holding(duration.after(origin.start, sign), unit)
    return derive(now, origin, lambda origin: holding(duration.after(origin.start, sign), unit))


add("OFFSET", "the? day SIDE DAY", lambda now, sign, day: counted(now, _ONE_DAY, sign, day))


@rule("OFFSET", "OFFSET at? CLOCK", "OFFSET on WEEKDAY", "OFFSET in the? NAMED_MONTH|NAMED_SEASON")
def _narrowed(now: Now, whole: Span, part: Span) -> Span:
    """Two years ago in March."""
    if whole.precision != part.cycle:
        raise ValueError("the second period is not part of the first")
    return within(now, part, whole)


@rule("OFFSET", "LENGTH ago DAY|WEEK|MONTH")
def _anniversary(_: Now, duration: Duration, origin: Span) -> Span:
    """A year ago today."""
    return holding(
        duration.after(origin.start + (origin.end - origin.start) / 2, -1), origin.precision
    )


@rule("OFFSET", "the WEEKDAY|BARE_WEEKEND SIDE DAY")
def _adjacent(now: Now, wanted: Span, sign: int, day: Span) -> Span:
    def beside(day: Span) -> Span:
        if sign > 0:
            return seen_from(wanted, day.end, "future")
        return seen_from(wanted, day.start, "past")

    return derive(now, day, beside)


@rule("OFFSET", "the week SIDE DAY")
def _adjacent_week(now: Now, sign: int, day: Span) -> Span:
    return derive(now, day, lambda day: holding(shift(day.start, "week", sign), "week"))
