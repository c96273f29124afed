"""Rules for the periods that have a name: days, weeks, months, seasons, years and times of day.

DAY, WEEK, MONTH and YEAR are such units however they are put; SEASON is any other part of a year.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta

from graphmem.temporal.phrases.spans import (
    TICK,
    Now,
    Span,
    derive,
    floor,
    holding,
    lasting,
    recurring,
    seen_from,
    shift,
    within,
)
from graphmem.temporal.phrases.words import add, rule, table

T = TypeVar("T")


def not_narrated(now: Now, value: T) -> T:
    if now.tense == "past":
        raise ValueError("in a story, this counts from some other event")
    return value


add("STEP", "the next|following", lambda now: not_narrated(now, 1))
table("STEP", {"the? last|previous|prior": -1, "this|current|present": 0, "the current": 0})
table("STEP", {"this past|last": -1, "the|this? next|coming|upcoming|following": 1})
table("NTH", {"last|final": -1})
add("NTH", "ORDINAL")


# Years


def _full_year(now: Now, year: int) -> int:
    """Two digits mean a year at most twenty years ahead."""
    latest = now.said.year + 20
    return year if year >= 100 else latest - (latest - year) % 100


@rule("YEAR", "YEAR_NUMBER|SHORT_YEAR", "the? calendar? year of? YEAR_NUMBER")
def _year(now: Now, year: int) -> Span:
    return lasting(now.day(_full_year(now, year)), "year")


@rule("ERA", "the? DECADE_NUMBER")
def _decade(now: Now, year: int) -> Span:
    return lasting(now.day(year), "decade")


@rule("ERA", "the? HUNDREDS? DECADE_NAME")
def _short_decade(now: Now, hundreds: int | None, tens: int) -> Span:
    year = now.said.year
    latest = year - (year - tens) % 100
    if now.tense == "future" and latest + 10 <= year:
        latest += 100
    return _decade(now, hundreds + tens if hundreds else latest)


add("ERA", "the? noughties|aughts", lambda now: _decade(now, 2000))
add("ERA", "the two thousands", lambda now: _decade(now, 2000))
add("ERA", "the? ORDINAL century", lambda now, n: lasting(now.day(100 * n - 100), "century"))


# This, last and next


def _unit_rules(symbol: str, unit: str) -> None:
    def stepped(now: Now, step: int) -> Span:
        return holding(shift(now.said, unit, step), unit)

    add(symbol, f"STEP {unit}", stepped)
    add(symbol, f"the? {unit} before the? last", lambda now: stepped(now, -2))
    add(symbol, f"the? {unit} after the? next", lambda now: stepped(now, 2))
    add(f"THE_{symbol}", f"the|my|our? {unit}", lambda now: stepped(now, 0))


for _symbol in ("WEEK", "MONTH", "YEAR"):
    _unit_rules(_symbol, _symbol.lower())
_unit_rules("SEASON", "quarter")
_unit_rules("ERA", "decade")
_unit_rules("ERA", "century")

table("DAYS_AWAY", {"today": 0, "yesterday": -1, "tomorrow": 1})
table("DAYS_AWAY", {"the? day before yesterday": -2, "the? day after tomorrow": 2})
add("NEAR_DAY", "DAYS_AWAY", lambda now, days: holding(shift(now.said, "day", days), "day"))
add("DAY", "NEAR_DAY")


def _fixed(span: Span) -> Span:
    return replace(span, cycle=None, again=None)


@rule("DAY", "the|this? coming|upcoming WEEKDAY")
@rule("WEEKEND", "the|this? coming|upcoming BARE_WEEKEND")
def _coming(now: Now, span: Span) -> Span:
    """The first that is yet to begin."""
    first = seen_from(span, now.said, "future")
    return _fixed(first if first.start > now.said else seen_from(span, first.end, "future"))


@rule("DAY", "STEP WEEKDAY|ANNUAL_DAY")
@rule("MONTH", "STEP NAMED_MONTH")
@rule("SEASON", "STEP NAMED_SEASON")
@rule("WEEKEND", "STEP BARE_WEEKEND")
def _stepped(now: Now, step: int, span: Span) -> Span:
    """The last is the latest that is over. The next weekday or weekend is next week's."""
    assert span.again
    if step > 0:
        weekly = span.cycle == "week"
        return span.again(shift(now.said, "week", 1)) if weekly else _coming(now, span)
    if step < 0:
        latest = seen_from(span, now.said, "past")
        over = latest.end <= now.said
        return _fixed(latest if over else seen_from(span, latest.start - TICK, "past"))
    nearest = seen_from(span, now.said, "present")
    if nearest.start <= now.said < nearest.end:
        return _fixed(nearest)
    if now.tense in ("past", "future"):
        return _fixed(span)
    return _fixed(nearest) if span.precision == "season" else span.again(now.said)


def _times_ago(now: Now, count: float, span: Span) -> Span:
    """The last is one ago."""
    latest = _stepped(now, -1, span)
    assert span.again and span.cycle
    return span.again(shift(latest.end - TICK, span.cycle, 1 - int(count)))


for _symbol, _recurring in (("DAY", "WEEKDAY|HOLIDAY"), ("SEASON", "NAMED_SEASON")):
    add(_symbol, f"the? {_recurring} before the? last", lambda now, s: _times_ago(now, 2, s))
add("WEEKEND", "the? past BARE_WEEKEND", lambda now, weekend: _stepped(now, -1, weekend))


# Months and other parts of a year


def _yearly(now: Now, first: int, unit: str, amount: int = 1) -> Span:
    return recurring(
        now, "year", lambda at: lasting(shift(floor(at, "year"), "month", first), unit, amount)
    )


add("NAMED_MONTH", "MONTH_NAME", lambda now, month: _yearly(now, month - 1, "month"))
add("MONTH", "NAMED_MONTH")
add("MONTH", "the? month of MONTH")
add("MONTH", "the new year", lambda now: _yearly(now, 0, "month"))
add("MONTH", "NAMED_MONTH of|in|,|-|/? YEAR", within)
add("MONTH", "YEAR ,|-|/|in? NAMED_MONTH", lambda now, year, month: within(now, month, year))


@rule("MONTH", "YEAR_NUMBER -|/ MONTH_NUMBER")
def _month(now: Now, year: int, month: int) -> Span:
    return lasting(now.day(year, month), "month")


add("MONTH", "MONTH_NUMBER -|/ YEAR_NUMBER", lambda now, month, year: _month(now, year, month))
add("MONTH", "DOTTED_MONTH", lambda now, text: _month(now, *map(int, text.split("."))))


@rule("NAMED_SEASON", "QUARTER_NUMBER", "ORDINAL quarter")
def _quarter(now: Now, n: int) -> Span:
    if not 1 <= n <= 4:
        raise ValueError("no such quarter")
    return _yearly(now, 3 * n - 3, "quarter")


@rule("NAMED_SEASON", "SEASON_NAME")
def _season(now: Now, first: int) -> Span:
    return _yearly(now, first, "season")


add("SEASON", "NUMBER SEASONS ago", lambda now, n, first: _times_ago(now, n, _season(now, first)))
add("NAMED_SEASON", "HALF_NUMBER", lambda now, n: _yearly(now, 6 * n - 6, "quarter", 2))
add("SEASON", "the? NAMED_SEASON")
add("SEASON", "the? NAMED_SEASON of|in|,|-? YEAR|THE_YEAR", within)
add("SEASON", "YEAR ,|-|in? the? NAMED_SEASON", lambda now, year, part: within(now, part, year))


# Days


@rule("WEEKDAY", "WEEKDAY_NAME")
def _weekday(now: Now, weekday: int) -> Span:
    return recurring(now, "week", lambda at: lasting(floor(at, "week") + timedelta(weekday), "day"))


add("DAY", "NUMBER WEEKDAYS ago", lambda now, n, day: _times_ago(now, n, _weekday(now, day)))


@rule("HOLIDAY", "HOLIDAY_NAME")
def _holiday(now: Now, day: relativedelta) -> Span:
    return recurring(now, "year", lambda at: lasting(now.day(at.year) + day, "day"))


@rule("HOLIDAY", "FROM_EASTER")
def _near_easter(now: Now, days: int) -> Span:
    def in_year(at: datetime) -> Span:
        day = easter(at.year) + timedelta(days)
        return _date(now, day.year, day.month, day.day)

    return recurring(now, "year", in_year)


@rule("MONTHDAY", "the? ORDINAL|DAY_NUMBER|SPELLED")
def monthday(now: Now, day: int) -> Span:
    return recurring(now, "month", lambda at: lasting(now.day(at.year, at.month, day), "day"))


def _date(now: Now, year: int, month: int, day: int) -> Span:
    return lasting(now.day(year, month, day), "day")


@rule("DATE", "DAY_NUMBER / DAY_NUMBER")
@rule("DATE", "DAY_NUMBER -|/ DAY_NUMBER -|/ FOUR_DIGITS|TWO_DIGITS")
def _either_order(now: Now, first: int, second: int, year: int | None = None) -> Span:
    month, day = sorted((first, second))
    if month > 12 or month != day <= 12:
        raise ValueError("the month could be either number, or neither")
    if year is None:
        return within(now, monthday(now, day), _yearly(now, month - 1, "month"))
    return _date(now, _full_year(now, year), month, day)


@rule("DATE", "DOTTED")
def _dotted(now: Now, text: str) -> Span:
    numbers = map(int, text.split("."))
    return _date(now, *numbers) if text.index(".") == 4 else _either_order(now, *numbers)


add("DATE", "FOUR_DIGITS -|/ MONTH_NUMBER -|/ DAY_NUMBER", _date)


@rule("DATE", "DAY_NUMBER -|/ MONTH_NAME -|/ TWO_DIGITS")
def _abbreviated(now: Now, day: int, month: int, year: int) -> Span:
    return _date(now, _full_year(now, year), month, day)


add("DATE", "COMPACT", lambda now, s: _date(now, int(s[:4]), int(s[4:6]), int(s[6:])))
add("ANNUAL_DAY", "MONTHDAY of|-|/? NAMED_MONTH", within)
add("ANNUAL_DAY", "NAMED_MONTH -|/? MONTHDAY", lambda now, month, day: within(now, day, month))
add("ANNUAL_DAY", "HOLIDAY")
add("DATE", "ANNUAL_DAY")
add("DATE", "ANNUAL_DAY of|in|,|-|/? YEAR", within)
add("DATE", "YEAR ,|-|/|on? ANNUAL_DAY", lambda now, year, day: within(now, day, year))
add("DATE", "MONTHDAY day? of|in|,? MONTH", within)
add("DATE", "MONTHDAY of THE_MONTH", within)
add("DATE", "MONTH ,|on? the ORDINAL", lambda now, month, n: within(now, monthday(now, n), month))
add("DAY", "DATE|WEEKDAY")
add("DAY", "the ORDINAL day?", monthday)
add("DAY", "WEEKDAY of|in|,? WEEK", within)
add("DAY", "DATE , WEEKDAY_NAME", lambda _, day, _weekday: day)
add("DAY", "WEEK ,|on? WEEKDAY", lambda now, week, day: within(now, day, week))


@rule("DAY", "STEP? WEEKDAY_NAME ,? DATE|MONTHDAY")
def _weekday_and_date(now: Now, _step: int | None, weekday: int, day: Span) -> Span:
    """The weekday chooses between the date just past and the one to come."""
    for span in (day, seen_from(day, now.said, "past"), seen_from(day, now.said, "future")):
        if span.start.weekday() == weekday or not span.cycle:
            return _fixed(span)
    raise ValueError("the date does not fall on that weekday")


# Weeks and weekends


@rule("BARE_WEEKEND", "weekend")
def _weekend(now: Now) -> Span:
    return recurring(now, "week", lambda at: lasting(floor(at, "week") + timedelta(5), "day", 2))


@rule("WEEKEND", "NUMBER|FEW weekend|weekends ago")
def _weekends_ago(now: Now, count: float) -> Span:
    return within(now, _weekend(now), holding(shift(now.said, "week", -count), "week"))


@rule("WEEKEND", "the|my|our? BARE_WEEKEND")
def _the_weekend(now: Now, weekend: Span) -> Span:
    return seen_from(weekend, now.said, "future") if now.tense == "present" else weekend


add("WEEKEND", "the? weekend before the? last", lambda now: _weekends_ago(now, 2))
add("WEEKEND", "the? weekend after the? next", lambda now: _weekends_ago(now, -2))


@rule("WEEKEND", "the? weekend of DAY", "ANNUAL_DAY weekend")
def _weekend_of(now: Now, day: Span) -> Span:
    def nearest(day: Span) -> Span:
        weekend = seen_from(_weekend(now), day.start, "present")
        return Span(min(weekend.start, day.start), max(weekend.end, day.end), "day")

    return derive(now, day, nearest)


@rule("WEEK", "the? week of DAY", "the? week starting|beginning|commencing|ending on? DAY")
def _week_of(now: Now, day: Span) -> Span:
    return derive(now, day, lambda day: holding(day.start, "week"))


def _nth(now: Now, n: int, whole: Span, weekday: int, make: Callable[[datetime], Span]) -> Span:
    """Make a period from the nth such weekday in `whole`, or the last if n is negative."""

    def part(whole: Span) -> Span:
        if n < 0:
            day = whole.end - timedelta((whole.end.weekday() - weekday - 1) % 7 + 1)
        else:
            day = whole.start + timedelta((weekday - whole.start.weekday()) % 7 + 7 * n - 7)
        if not whole.start <= day < whole.end:
            raise ValueError("there are not that many")
        return make(day)

    return derive(now, whole, part)


add("LONG", "MONTH|SEASON|YEAR|THE_MONTH|THE_YEAR")


@rule("WEEK", "the? NTH week of|in LONG", "the? NTH week MONTH|YEAR")
def _nth_week(now: Now, n: int, whole: Span) -> Span:
    """A week belongs where its Thursday does, as in ISO 8601."""
    return _nth(now, n, whole, 3, lambda thursday: holding(thursday, "week"))


@rule("WEEK", "week NUMBER", "week NUMBER of|in|,? YEAR")
def _numbered_week(now: Now, n: float, year: Span | None = None) -> Span:
    return _nth_week(now, int(n), year or holding(now.said, "year"))


@rule("WEEKEND", "the? NTH weekend of|in LONG")
def _nth_weekend(now: Now, n: int, whole: Span) -> Span:
    return _nth(now, n, whole, 5, lambda saturday: lasting(saturday, "day", 2))


@rule("DAY", "the? NTH WEEKDAY_NAME of|in LONG")
def _nth_weekday(now: Now, n: int, weekday: int, whole: Span) -> Span:
    return _nth(now, n, whole, weekday, lambda day: lasting(day, "day"))
