"""Absolute dates and times, as callers and files spell them. Nothing is ever guessed."""

import calendar
import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from graphmem.errors import InputError

When = str | datetime | date

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_OPEN_END = datetime(9999, 12, 31, tzinfo=UTC)
_LONGEST = 120

_NAMES = "january february march april may june july august september october november december"
MONTH_NAMES = _NAMES.split()
_MONTHS = {name[:size]: n for n, name in enumerate(MONTH_NAMES, 1) for size in (3, 4, None)}
# RFC 2822's zone names, and a few more that have one meaning. IST and BST have several.
ZONE_HOURS = {
    "z": 0,
    "ut": 0,
    "utc": 0,
    "gmt": 0,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "jst": 9,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
}

_ISO_INSTANT = re.compile(r"\d{4}-?\d\d-?\d\d[T ]\d\d[\d:.,]*(?:Z|[+-]\d\d(?::?[0-5]\d)?)?")
_NUMBER = re.compile(r"\d{9,19}(?:\.\d+)?|\d\.\d+e\+?\d\d?")
_ZONE_NAME = re.compile(r"[ \[]((?:[A-Z][\w+-]+/){1,2}[A-Z][\w+-]+|UTC(?=\]))\]?$")
_CLOCK = re.compile(
    r"""(?: (?<=\d)t | (?<![\d:])(?=\d\d?(?::\d\d|(?:\.\d\d){0,2}\ ?[ap]\.?m)) )
    (?P<hour>\d\d?) (?:[:.]?(?P<minute>\d\d) (?:[:.]?(?P<second>\d\d) (?:[.,](?P<part>\d+))?)?)?
    (?:\ ?(?P<half>[ap])\.?m\b\.?)?
    (?:\ ?\(?(?P<zone>ZONES)\b\)?)?
    (?:\ ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?\b (?:\ \([a-z ]+\)|\ utc)?)?
    """.replace("ZONES", "|".join(ZONE_HOURS)),
    re.VERBOSE,
)
_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?|(?:at|on|of|the)\b)"
    r"|(?<=\d)(?:st|nd|rd|th)\b|[(),]"
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. 年] ?(\d\d?)(?:[-/. 月] ?(\d\d?)日?|月)?)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")


class AmbiguousDateError(InputError):
    """A date such as 01/02/2024, with nothing to say whether its day or its month is first."""


class _UnreadableError(Exception):
    """The value has none of the known shapes."""


def parse_time(
    value: When | float,
    *,
    last: bool = False,
    what: str = "date",
    day_first: bool | None = None,
    zone: tzinfo | None = UTC,
) -> datetime:
    """Read an absolute time. It keeps its offset or zone; with none it is in `zone`.

    A bare day, month or year means its first instant, or with `last` its last microsecond.
    `day_first` settles dates such as 01/02/2024. Errors call the value `what`.
    """
    try:
        instant = _read(value, last, day_first)
        if instant.utcoffset() is None:
            instant = instant.replace(tzinfo=zone or UTC)
        if instant.astimezone(UTC) >= _OPEN_END:
            raise OverflowError
    except AmbiguousDateError:
        raise AmbiguousDateError(
            f"{what} {_shown(value)} is ambiguous: its day or its month could be first; "
            "write it as YYYY-MM-DD"
        ) from None
    except _UnreadableError:
        problem = "is not an absolute date or time; write it like 2024-03-10 or 2024-03-10T14:30Z"
    except OverflowError:
        problem = "is out of range; use a time from the year 1 to 9999-12-30, in UTC"
    except ValueError as error:
        problem = f"does not exist ({error}); write a real date, like 2024-03-10"
    else:
        return instant
    raise InputError(f"{what} {_shown(value)} {problem}")


def shows_day_first(value: object) -> bool | None:
    """True for a date like 13/02/2024, False for one like 02/13/2024, else None."""
    match = _YEAR_LAST.search(value[:_LONGEST]) if isinstance(value, str) else None
    if not match or match.string[: match.start()][-1:].isdigit():
        return None
    first, second = int(match[1]), int(match[3])
    return first > 12 if min(first, second) <= 12 < max(first, second) <= 31 else None


def _shown(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 128:
        return "(a huge number)"
    text = value.isoformat() if isinstance(value, date) else value
    return f"{text!r:.{_LONGEST}}"


def _read(value: object, last: bool, day_first: bool | None) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time.max if last else time.min)
    if isinstance(value, int | float) and not isinstance(value, bool):
        if value >= 1e8:
            return _from_epoch(value)
        value = str(value) if isinstance(value, int) and value > 0 else ""  # 2024, or 20240310
    if not isinstance(value, str) or len(value) > _LONGEST:
        raise _UnreadableError
    if _ISO_INSTANT.fullmatch(value):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            pass  # 24:00 and leap seconds are read below.
    return _from_text(" ".join(value.replace("\u2212", "-").split()), last, day_first)


def _from_epoch(number: float) -> datetime:
    """Seconds, or milli-, micro- or nanoseconds: since 1973, the size tells which."""
    for per_second in (1, 10**3, 10**6, 10**9):
        if number < 10**11 * per_second:
            return _EPOCH + timedelta(seconds=number / per_second)
    raise OverflowError


def _from_text(text: str, last: bool, day_first: bool | None) -> datetime:
    zone = None
    if named := _ZONE_NAME.search(text):
        zone, text = _zone(named[1]), text[: named.start()]
    text = text.lower()
    if re.fullmatch(r"(?:19|20)\d{10}(?:\d\d)?", text):
        text = f"{text[:8]}t{text[8:]}"
    if _NUMBER.fullmatch(text):
        return _from_epoch(float(text))
    clock = _CLOCK.search(text)
    if clock:
        text = f"{text[: clock.start()]} {text[clock.end() :]}"
    first, final = _days(" ".join(_FILLER.sub(" ", text).split()).strip(" -."), day_first)
    if not clock:
        return datetime.combine(*((final, time.max) if last else (first, time.min)), zone)
    if first != final:
        raise _UnreadableError
    offset = _offset(clock)
    instant = datetime.combine(first, time.min, offset or zone) + _since_midnight(clock)
    return instant.astimezone(zone) if zone and offset else instant


def _days(text: str, day_first: bool | None) -> tuple[date, date]:
    """The first and last day of a date, a week, a month or a year."""
    if re.fullmatch(r"\d{8}|\d{4}-\d{3}", text):
        from dateutil.parser import isoparse

        first = isoparse(text).date()
        return first, first
    if re.fullmatch(r"\d{4}-?w\d\d(?:-?\d)?", text):
        first = date.fromisoformat(text.upper())
        return first, first + timedelta(days=6 if text[-3] == "w" else 0)
    year, month, day = _fields(text, day_first)
    if month is None:
        return date(year, 1, 1), date(year, 12, 31)
    if day is None:
        return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])
    return date(year, month, day), date(year, month, day)


def _fields(text: str, day_first: bool | None) -> tuple[int, int | None, int | None]:
    if match := _YEAR_FIRST.fullmatch(text):
        month, day = (int(field) if field else None for field in match.group(2, 3))
        return int(match[1]), month, day
    if match := _YEAR_LAST.fullmatch(text):
        first, second = int(match[1]), int(match[3])
        if first == second or max(first, second) > 12 or min(first, second) == 0:
            day_first = first > 12
        elif day_first is None and match[2] != ".":  # With dots, the day is first everywhere.
            raise AmbiguousDateError
        month, day = (second, first) if day_first is not False else (first, second)
        return _year(match[4]), month, day
    if match := re.fullmatch(r"(\d\d?)[-/.](\d{4})", text):
        return int(match[2]), int(match[1]), None
    tokens = re.findall(r"\d+|[^\d ./-]+", text)
    months = [_MONTHS[token] for token in tokens if token in _MONTHS]
    numbers = [token for token in tokens if token.isdecimal()]
    if len(months) == 1 and len(numbers) == len(tokens) - 1:
        match [len(number) for number in numbers]:
            case [4]:
                return int(numbers[0]), months[0], None
            case [4, 1 | 2]:
                return int(numbers[0]), months[0], int(numbers[1])
            case [1 | 2, 2 | 4]:
                return _year(numbers[1]), months[0], int(numbers[0])
    raise _UnreadableError


def _year(digits: str) -> int:
    """Two digits mean 1969 to 2068, as in POSIX."""
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= 69 else 2000)


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour, minute, second = (int(clock[unit] or 0) for unit in ("hour", "minute", "second"))
    microsecond = int((clock["part"] or "")[:6].ljust(6, "0"))
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("hour must be in 1..12 before am or pm")
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    if minute > 59 or second > 60 or (hour, minute, second, microsecond) > (24, 0, 0, 0):
        raise ValueError("no such time of day")
    return timedelta(hours=hour, minutes=minute, seconds=min(second, 59), microseconds=microsecond)


def _offset(clock: re.Match[str]) -> tzinfo | None:
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        if offset >= timedelta(days=1):
            raise ValueError("no such UTC offset")
        return timezone(offset if clock["sign"] == "+" else -offset)
    return timezone(timedelta(hours=ZONE_HOURS[clock["zone"]])) if clock["zone"] else None


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        raise ValueError(f"no time zone is called {name}") from None
