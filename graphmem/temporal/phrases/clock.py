"""Rules for times of day: TIME is a reading of the clock, and PART_OF_DAY a longer stretch."""

from collections.abc import Callable
from datetime import datetime, timedelta, timezone

from graphmem.temporal.phrases.spans import (
    Now,
    Span,
    floor,
    holding,
    lasting,
    recurring,
    shift,
    within,
)
from graphmem.temporal.phrases.words import add, rule, table

_EVENING = (18, 24)


def _daily(now: Now, make: Callable[[datetime], Span]) -> Span:
    return recurring(now, "day", lambda at: make(floor(at, "day")))


@rule("CLOCK", "HOUR_24", "HOUR oclock? MERIDIEM", "NAMED_HOUR")
def _clock(now: Now, text: str, meridiem: int | None = None) -> Span:
    parts = [int(part) for part in text.replace(".", ":").split(":")]
    hour, minute, second = [*parts, 0, 0][:3]
    hour = hour if meridiem is None else hour % 12 + meridiem
    since_midnight = timedelta(hours=hour, minutes=minute, seconds=second)
    unit = ("hour", "minute", "second")[len(parts) - 1]
    return _daily(now, lambda day: lasting(day + since_midnight, unit))


@rule("DAYPART", "HOURS")
def _daypart(now: Now, hours: tuple[int, int]) -> Span:
    start, end = (timedelta(hours=hour) for hour in hours)
    return _daily(now, lambda day: Span(day + start, day + end, "day"))


@rule("TIME", "TIMESTAMP")
def _timestamp(now: Now, text: str) -> Span:
    moment, zone = datetime.fromisoformat(text), now.said.tzinfo
    moment = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    return holding(moment, "second" if text[16:17] == ":" else "minute")


@rule("TIME", "LOCAL_TIME ZONE")
def _zoned(now: Now, time: Span, hours: int) -> Span:
    if time.cycle == "day":
        raise ValueError("which day it is depends on the zone")
    start = time.start.replace(tzinfo=timezone(timedelta(hours=hours)))
    return lasting(start.astimezone(now.said.tzinfo), time.precision)


@rule("PART_OF_DAY", "NIGHTS_AWAY")
def _night(now: Now, days: int) -> Span:
    return within(now, _daypart(now, _EVENING), holding(shift(now.said, "day", days), "day"))


table("MERIDIEM", {"am": 0, "pm": 12, "in the morning": 0, "in the afternoon|evening": 12})
table("NAMED_HOUR", {"noon|midday": "12", "midnight": "24"})
table("HOURS", {"morning": (0, 12), "afternoon": (12, 18), "evening|night": _EVENING})
table("NIGHTS_AWAY", {"the? night before last": -2, "last night|evening": -1, "tonight": 0})
add("PART_OF_DAY", "this DAYPART", lambda now, part: within(now, part, holding(now.said, "day")))
add("PART_OF_DAY", "DAY DAYPART", lambda now, day, part: within(now, part, day))
add("PART_OF_DAY", "DAY in the DAYPART", lambda now, day, part: within(now, part, day))
add("PART_OF_DAY", "the DAYPART of DAY", within)
add("TIME", "LOCAL_TIME")
add("LOCAL_TIME", "CLOCK")
add("LOCAL_TIME", "CLOCK on|,? DAY|PART_OF_DAY", within)
add("LOCAL_TIME", "DAY|PART_OF_DAY ,? at? CLOCK", lambda now, day, clock: within(now, clock, day))

# "At 5" could be either half of the day, so only the day is known.
add("ROUGH_HOUR", "half|quarter past|to MONTH_NUMBER|SPELLED")
add("ROUGH_HOUR", "MONTH_NUMBER|SPELLED oclock?")
add("PART_OF_DAY", "DAY|PART_OF_DAY at ROUGH_HOUR", lambda _, day, _hour: day)
add("PART_OF_DAY", "first thing on? DAY|PART_OF_DAY")
