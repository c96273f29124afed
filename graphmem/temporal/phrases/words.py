"""Tokens, and the tables of words that the grammar is built on."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import lru_cache

from graphmem.language.numbers import CARDINALS, ORDINALS, joined
from graphmem.language.tokens import Tokenizer
from graphmem.temporal.instants import ZONE_HOURS
from graphmem.temporal.phrases.chart import Grammar

MONTHS = (
    *("january|jan", "february|feb", "march|mar", "april|apr", "may", "june|jun", "july|jul"),
    *("august|aug", "september|sep|sept", "october|oct", "november|nov", "december|dec"),
)
WEEKDAYS = (
    *("monday|mon", "tuesday|tue|tues", "wednesday|wed|weds", "thursday|thu|thur|thurs"),
    *("friday|fri", "saturday|sat", "sunday|sun"),
)
SEASONS = {"winter": -1, "spring": 2, "summer": 5, "autumn|fall": 8}
"""Months from the start of the year to the start of the season."""
PLURALS = {
    **{f"{name.partition('|')[0]}s": n for n, name in enumerate(WEEKDAYS)},
    **{f"{name.partition('|')[0]}s": first for name, first in SEASONS.items()},
}
UNITS = {
    "second|seconds|sec|secs": "second",
    "minute|minutes|min|mins": "minute",
    "hour|hours|hr|hrs": "hour",
    "day|days": "day",
    "week|weeks|wk|wks": "week",
    "month|months|mo|mos": "month",
    "quarter|quarters": "quarter",
    "year|years|yr|yrs": "year",
    "decade|decades": "decade",
    "century|centuries": "century",
}
_TENS = {word: n for word, n in CARDINALS.items() if 20 <= n < 100}
DECADES = {"tens": 10} | {word.removesuffix("y") + "ies": n for word, n in _TENS.items()}


def _fixed(month: int, day: int) -> Callable[[int], date]:
    return lambda year: date(year, month, day)


def _weekday_from(month: int, day: int, weekday: int, plus: int = 0) -> Callable[[int], date]:
    """The first such weekday on or after a date, and then some days."""

    def in_year(year: int) -> date:
        first = date(year, month, day)
        return first + timedelta(days=(weekday - first.weekday()) % 7 + plus)

    return in_year


def _easter(plus: int) -> Callable[[int], date]:
    def in_year(year: int) -> date:
        from dateutil.easter import easter  # dateparser depends on dateutil

        return easter(year) + timedelta(days=plus)

    return in_year


HOLIDAYS = {
    "new year|years eve": _fixed(12, 31),
    "nye": _fixed(12, 31),
    "new years day?": _fixed(1, 1),
    "new year day": _fixed(1, 1),
    "st|saint? valentines day?": _fixed(2, 14),
    "st|saint patricks day": _fixed(3, 17),
    "april fools day": _fixed(4, 1),
    "juneteenth": _fixed(6, 19),
    "canada day": _fixed(7, 1),
    "independence day": _fixed(7, 4),
    "bastille day": _fixed(7, 14),
    "halloween": _fixed(10, 31),
    "veterans day": _fixed(11, 11),
    "christmas|xmas eve": _fixed(12, 24),
    "christmas|xmas day?": _fixed(12, 25),
    "boxing day": _fixed(12, 26),
    "mlk day": _weekday_from(1, 15, 0),
    "presidents day": _weekday_from(2, 15, 0),
    "mothers day": _weekday_from(5, 8, 6),
    "memorial day": _weekday_from(5, 25, 0),
    "fathers day": _weekday_from(6, 15, 6),
    "labor day": _weekday_from(9, 1, 0),
    "thanksgiving day?": _weekday_from(11, 22, 3),
    "black friday": _weekday_from(11, 22, 3, plus=1),
    "cyber monday": _weekday_from(11, 22, 3, plus=4),
    "ash wednesday": _easter(-46),
    "palm sunday": _easter(-7),
    "good friday": _easter(-2),
    "easter sunday|day?": _easter(0),
    "easter monday": _easter(1),
}

ENGLISH = Grammar()
ENGLISH.table("MONTH_NAME", {name: n for n, name in enumerate(MONTHS, 1)})
ENGLISH.table("WEEKDAY_NAME", {name: n for n, name in enumerate(WEEKDAYS)})
ENGLISH.table("SEASON_NAME", SEASONS)
ENGLISH.table("WEEKDAYS", {name: n for name, n in PLURALS.items() if name.endswith("days")})
ENGLISH.table("SEASONS", {name: n for name, n in PLURALS.items() if not name.endswith("days")})
ENGLISH.table("ZONE", {name: hours for name, hours in ZONE_HOURS.items() if len(name) > 2})
ENGLISH.table("HOLIDAY_NAME", HOLIDAYS)
ENGLISH.table("DECADE_NAME", DECADES)
ENGLISH.table("UNIT", UNITS)
ENGLISH.table("ONES", {word: n for word, n in CARDINALS.items() if 1 <= n < 10})
ENGLISH.table("TEENS", {word: n for word, n in CARDINALS.items() if 10 <= n < 20})
ENGLISH.table("TENS", _TENS)
ENGLISH.table("FIRSTS", {word: n for word, n in ORDINALS.items() if n < 10})
ENGLISH.table("ORDINAL", {word: n for word, n in ORDINALS.items() if n >= 10})
ENGLISH.add("ORDINAL", "TENS? FIRSTS", lambda _, tens, ones: joined(tens, ones) if tens else ones)
ENGLISH.add("TWO_FIGURES", "TENS ONES?", lambda _, tens, ones: joined(tens, ones or 0))
ENGLISH.add("TWO_FIGURES", "TEENS")
ENGLISH.add("SPELLED", "ONES|TWO_FIGURES")
ENGLISH.add("NUMBER", "SPELLED")
ENGLISH.add("HUNDRED", "SPELLED hundred", lambda _, n: 100 * n)
ENGLISH.add("HUNDRED", "SPELLED hundred and? SPELLED", lambda _, n, rest: 100 * n + rest)
ENGLISH.add("HUNDRED", "a hundred and? SPELLED?", lambda _, rest: 100 + (rest or 0))
ENGLISH.add("NUMBER", "HUNDRED")
ENGLISH.add("YEAR_NUMBER", "HUNDREDS hundred and? SPELLED?", lambda _, n, rest: n + (rest or 0))
ENGLISH.table("HUNDREDS", {"eighteen": 1800, "nineteen": 1900, "twenty": 2000})
ENGLISH.add("YEAR_NUMBER", "HUNDREDS TWO_FIGURES", lambda _, hundreds, rest: hundreds + rest)
ENGLISH.add("YEAR_NUMBER", "HUNDREDS oh ONES", lambda _, hundreds, rest: hundreds + rest)
ENGLISH.add("YEAR_NUMBER", "two thousand and? SPELLED?", lambda _, rest: 2000 + (rest or 0))

_MONTH_NAMES = "|".join(MONTHS)
_SHORT_NAMES = "|".join(short for name in MONTHS + WEEKDAYS for short in name.split("|")[1:])
_tokenise = Tokenizer(
    rf"""(?i:
    \d{{4}}-\d\d-\d\d[t\ ]\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?(?:z|\ ?[+-]\d\d:?\d\d)?(?!\w)
    | \d{{1,2}}(?:[:.]\d\d)?(?=[ap]\.?m\b)
    | \d{{1,4}}(?=(?:{_MONTH_NAMES}|(?:day|week|month|year|yr)s?)(?![a-z]))
    | (?:{_MONTH_NAMES})(?=\d)
    | [ap]\.m\b\.?
    | (?:{_SHORT_NAMES}|st)\.(?=\ ?(?-i:[\da-z])|\ ?(?:patrick|valentine))
    | \d+(?:[.:]\d+|,\d{{3}}\b)*\w*(?:['’]s\b)?
    | q[1-4](?=['’]\d)
    | (?:(?<!\w)|(?<=q[1-4]))['’]\d\d(?:['’]?s)?\b
    | [^\W\d_]++(?:[\d_]\w*|['’]\w*) )"""
)
"""Times, dates and abbreviations keep their marks, and "Q4" and "o'clock" are one token each."""
_INNER_HYPHEN = re.compile(r"(?<=[^\W\d])-(?=[^\W\d])")


def tokenise(text: str) -> list[re.Match[str]]:
    """A hyphen between letters is no token, so "twenty-first" and "mid-May" are two words each."""
    return [t for t in _tokenise.as_written(text) if not _INNER_HYPHEN.match(text, t.start())]


_FIGURES: list[tuple[str, re.Pattern[str], Callable[[str], object]]] = [
    (symbol, re.compile(pattern, re.ASCII), value)
    for symbol, pattern, value in (
        ("NUMBER", r"(\d{1,5}(?:\.\d{1,2})?)", float),
        ("DAY_NUMBER", r"(0?[1-9]|[12]\d|3[01])", int),
        ("MONTH_NUMBER", r"(0?[1-9]|1[0-2])", int),
        ("YEAR_NUMBER", r"(1[5-9]\d\d|2[01]\d\d)", int),
        ("FOUR_DIGITS", r"(\d{4})", int),
        ("TWO_DIGITS", r"(\d\d)", int),
        ("SHORT_YEAR", r"'(\d\d)", int),
        ("ORDINAL", r"(\d\d?)(?:st|nd|rd|th)", int),
        ("DECADE_NAME", r"'?(\d0)s", int),
        ("DECADE_NUMBER", r"((?:1[5-9]|20)\d0)s", int),
        ("QUARTER_NUMBER", r"q([1-4])", int),
        ("QUARTER_NUMBER", r"([1-4])q", int),
        ("HALF_NUMBER", r"h([12])", int),
        ("HALF_NUMBER", r"([12])h", int),
        ("HOUR", r"((?:0?[1-9]|1[0-2])(?:[:.][0-5]\d){0,2})", str),
        ("HOUR_24", r"((?:[01]?\d|2[0-3])(?::[0-5]\d){1,2})", str),
        ("DOTTED", r"(\d\d?\.\d\d?\.(?:\d\d){1,2}|\d{4}\.\d\d?\.\d\d?)", str),
        ("DOTTED_MONTH", r"((?:19|20)\d\d\.(?:0?[1-9]|1[0-2]))", str),
        ("COMPACT", r"((?:19|20)\d\d[01]\d[0-3]\d)", str),
        ("TIMESTAMP", r"(\d{4}-\d\d-\d\d[t ].+)", str.upper),
    )
]
_SPELLINGS = {"–": "-", "—": "-", "~": "-", "\\": "/", "a.m": "am", "p.m": "pm"}
CHAT_SPELLINGS = {
    **dict.fromkeys(("tmr", "tmrw", "tomorow", "tommorow", "tommorrow"), "tomorrow"),
    "yday": "yesterday",
    "tonite": "tonight",
    "nite": "night",
    "wknd": "weekend",
}
_SPELLINGS |= CHAT_SPELLINGS


def spelling(token: str) -> str:
    """Fold case and apostrophes, and drop the full stop of an abbreviation."""
    word = token.lower().replace("’", "'")
    word = (word[0] + word[1:].replace("'", "")).rstrip(".") or word
    return _SPELLINGS.get(word, word)


def readings(token: str) -> dict[str, object]:
    """The words and symbols that a token can be. Empty if the grammar has no use for it."""
    return _readings(token) if len(token) <= 40 else {}


@lru_cache(maxsize=4096)
def _readings(token: str) -> dict[str, object]:
    word = spelling(token)
    if word in ENGLISH.slots:
        return {word: word}
    if word.isalpha():
        return {}
    return {
        symbol: value(match[1])
        for symbol, pattern, value in _FIGURES
        if (match := pattern.fullmatch(word))
    }
