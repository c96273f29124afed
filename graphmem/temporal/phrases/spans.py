"""Calendar arithmetic, on the speaker's wall clock. What cannot be placed raises ValueError."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple, get_args

from dateutil.relativedelta import relativedelta

from graphmem.model import Precision

Tense = Literal["past", "present", "future", "unknown"]

TICK = timedelta(microseconds=1)
_SECONDS = {"second": 1, "minute": 60, "hour": 3600}
_DAYS = {"day": 1, "week": 7}
_MONTHS = {"month": 1, "season": 3, "quarter": 3, "year": 12, "decade": 120, "century": 1200}
_UNITS = [*_SECONDS, *_DAYS, *_MONTHS]
_PRECISIONS: dict[str, Precision] = {name: name for name in get_args(Precision)}


class Now(NamedTuple):
    """When the words were said, and which way they look."""

    said: datetime
    tense: Tense

    def day(self, year: int, month: int = 1, day: int = 1) -> datetime:
        return datetime(year, month, day, tzinfo=self.said.tzinfo)


@dataclass(frozen=True, slots=True)
class Span:
    """A half-open period, with what the grammar needs to combine it with others."""

    start: datetime
    end: datetime
    precision: Precision
    cycle: str | None = None
    """The unit in which it comes round again, as "March" does each year."""
    again: Callable[[datetime], "Span"] | None = None
    """Its occurrence in the cycle that holds a given moment."""
    inclusive: bool = False
    """Whether "until" runs to its end, however long it is."""


class Duration(NamedTuple):
    amounts: tuple[tuple[float, str], ...]

    @property
    def unit(self) -> str:
        """The finest unit that the words commit to. A fraction commits to a finer one."""
        finer = {"year": "month", "month": "week", "week": "day", "hour": "minute"}
        units = [finer.get(unit, unit) if n % 1 else unit for n, unit in self.amounts]
        return min(units, key=size)

    def after(self, moment: datetime, sign: int = 1) -> datetime:
        for amount, unit in self.amounts:
            moment = shift(moment, unit, sign * amount)
        return moment


def size(unit: str | None) -> int:
    """Orders units from short to long. None, the cycle of what never recurs, is longest."""
    return _UNITS.index(unit) if unit else len(_UNITS)


def precision_of(unit: str) -> Precision:
    return _PRECISIONS.get(unit, "year")


def shift(moment: datetime, unit: str, amount: float) -> datetime:
    """Hours and less are elapsed time; days and more keep the time on the clock."""
    if unit in _SECONDS:
        elapsed = timedelta(seconds=amount * _SECONDS[unit])
        return (moment.astimezone(UTC) + elapsed).astimezone(moment.tzinfo)
    if unit in _DAYS:
        return moment + timedelta(days=amount * _DAYS[unit])
    months = amount * _MONTHS[unit]
    return moment + relativedelta(months=int(months), days=round((months - int(months)) * 30))


def floor(moment: datetime, unit: str) -> datetime:
    """The first instant of the unit that holds a moment. Weeks start on Monday."""
    if unit in _SECONDS:
        minute = 0 if unit == "hour" else moment.minute
        second = moment.second if unit == "second" else 0
        return moment.replace(minute=minute, second=second, microsecond=0)
    day = moment.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    if unit in _DAYS:
        return day - timedelta(days=day.weekday() % _DAYS[unit])
    months = day.year * 12 + day.month - 1
    year, month = divmod(months - months % _MONTHS[unit], 12)
    return day.replace(year=year, month=month + 1, day=1)


def lasting(start: datetime, unit: str, amount: float = 1) -> Span:
    return Span(start, shift(start, unit, amount), precision_of(unit))


def holding(moment: datetime, unit: str) -> Span:
    """The calendar unit that holds a moment."""
    return lasting(floor(moment, unit), unit)


def recurring(now: Now, cycle: str, again: Callable[[datetime], Span]) -> Span:
    """The occurrence that the tense points to. One that is under way suits every tense."""
    said = now.said
    for reach in (1, 8):  # 29 February can be eight years away
        spans = []
        for step in range(-reach, reach + 1):
            with suppress(ValueError, OverflowError):
                span = again(shift(said, cycle, step))
                if not _wrong_side(span, cycle, now):
                    spans.append(span)
        if spans:
            nearest = min(spans, key=lambda span: max(span.start - said, said - span.end + TICK))
            return replace(nearest, cycle=cycle, again=again)
    raise ValueError("no such date")


def _wrong_side(span: Span, cycle: str, now: Now) -> bool:
    if now.tense in ("present", "future"):
        return now.tense == "future" and span.end <= now.said
    # Said on a Friday, "I went on Friday" is not about today.
    weekday = cycle == "week" and span.end - span.start == timedelta(days=1)
    return span.end > now.said if weekday else span.start > now.said


def seen_from(span: Span, moment: datetime, tense: Tense) -> Span:
    """Choose the occurrence anew, from another moment or in another tense."""
    return (
        recurring(Now(moment, tense), span.cycle, span.again) if span.cycle and span.again else span
    )


def derive(now: Now, whole: Span, part: Callable[[Span], Span]) -> Span:
    """A part of a period. The part recurs if the whole does, and the tense applies to the part."""
    if whole.cycle and (again := whole.again):
        return recurring(now, whole.cycle, lambda moment: part(again(moment)))
    return part(whole)


def within(now: Now, inner: Span, outer: Span) -> Span:
    """The occurrence of `inner` in `outer`: the 3rd in March, or March in 2020."""
    if not (again := inner.again) or size(inner.cycle) >= size(outer.cycle):
        raise ValueError("the first period is not part of the second")

    def occurrence(whole: Span) -> Span:
        span = again(whole.start)
        return span if span.end > whole.start else again(whole.end - TICK)

    return derive(now, outer, occurrence)


def stop(span: Span, start: datetime | None) -> datetime:
    """Where something that runs from `start` "until" a period ends.

    A day is included. Anything longer or shorter is not, unless nothing else would be left.
    """
    included = span.inclusive or span.precision == "day" or (start and span.start <= start)
    return span.end if included else span.start


def between(first: Span, last: Span) -> Span:
    """A range. The end that the words fix more firmly places the other."""
    if size(first.cycle) < size(last.cycle):
        first = seen_from(first, last.start - TICK, "past")
    else:
        last = seen_from(last, first.start, "future")
    end = stop(last, first.start)
    if end <= first.start:
        raise ValueError("the range runs backwards")
    return Span(first.start, end, min(first.precision, last.precision, key=size), inclusive=True)
