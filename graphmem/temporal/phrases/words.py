"""Tokens, and the tables of words that the grammar is built on."""

import re
from collections.abc import Callable
from functools import lru_cache

from dateutil.parser import parserinfo
from dateutil.relativedelta import FR, MO, SU, TH, relativedelta

from graphmem.language.numbers import CARDINALS, ORDINALS, joined
from graphmem.language.tokens import Tokenizer
from graphmem.temporal.instants import ZONE_HOURS
from graphmem.temporal.phrases.chart import Grammar

MONTHS = tuple("|".join(dict.fromkeys(names[::-1])).lower() for names in parserinfo.MONTHS)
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


HOLIDAYS = {
    "new year|years eve": relativedelta(month=12, day=31),
    "nye": relativedelta(month=12, day=31),
    "new years day?": relativedelta(month=1, day=1),
    "new year day": relativedelta(month=1, day=1),
    "st|saint? valentines day?": relativedelta(month=2, day=14),
    "st|saint patricks day": relativedelta(month=3, day=17),
    "april fools day": relativedelta(month=4, day=1),
    "juneteenth": relativedelta(month=6, day=19),
    "canada day": relativedelta(month=7, day=1),
    "independence day": relativedelta(month=7, day=4),
    "bastille day": relativedelta(month=7, day=14),
    "halloween": relativedelta(month=10, day=31),
    "veterans day": relativedelta(month=11, day=11),
    "christmas|xmas eve": relativedelta(month=12, day=24),
    "christmas|xmas day?": relativedelta(month=12, day=25),
    "boxing day": relativedelta(month=12, day=26),
    "mlk day": relativedelta(month=1, weekday=MO(3)),
    "presidents day": relativedelta(month=2, weekday=MO(3)),
    "mothers day": relativedelta(month=5, weekday=SU(2)),
    "memorial day": relativedelta(month=5, day=31, weekday=MO(-1)),
    "fathers day": relativedelta(month=6, weekday=SU(3)),
    "labor day": relativedelta(month=9, weekday=MO(1)),
    "thanksgiving day?": relativedelta(month=11, weekday=TH(4)),
    "black friday": relativedelta(month=11, day=23, weekday=FR),
    "cyber monday": relativedelta(month=11, day=26, weekday=MO),
}
"""Added to the first of January, each gives its day of that year."""

ENGLISH = Grammar()
add, rule, table = ENGLISH.add, ENGLISH.rule, ENGLISH.table
table("MONTH_NAME", {name: n for n, name in enumerate(MONTHS, 1)})
table("WEEKDAY_NAME", {name: n for n, name in enumerate(WEEKDAYS)})
table("SEASON_NAME", SEASONS)
table("WEEKDAYS", {name: n for name, n in PLURALS.items() if name.endswith("days")})
table("SEASONS", {name: n for name, n in PLURALS.items() if not name.endswith("days")})
table("ZONE", {name: hours for name, hours in ZONE_HOURS.items() if len(name) > 2})
table("HOLIDAY_NAME", HOLIDAYS)
table("FROM_EASTER", {"ash wednesday": -46, "palm sunday": -7, "good friday": -2})
table("FROM_EASTER", {"easter sunday|day?": 0, "easter monday": 1})
table("DECADE_NAME", DECADES)
table("UNIT", UNITS)
table("ONES", {word: n for word, n in CARDINALS.items() if 1 <= n < 10})
table("TEENS", {word: n for word, n in CARDINALS.items() if 10 <= n < 20})
table("TENS", _TENS)
table("FIRSTS", {word: n for word, n in ORDINALS.items() if n < 10})
table("ORDINAL", {word: n for word, n in ORDINALS.items() if n >= 10})
add("ORDINAL", "FIRSTS")
add("ORDINAL", "TENS FIRSTS", lambda _, tens, ones: joined(tens, ones))
add("TWO_FIGURES", "TENS ONES?", lambda _, tens, ones: joined(tens, ones or 0))
add("TWO_FIGURES", "TEENS")
add("SPELLED", "ONES|TWO_FIGURES")
add("NUMBER", "SPELLED")
add("HUNDRED", "SPELLED hundred", lambda _, n: 100 * n)
add("HUNDRED", "SPELLED hundred and? SPELLED", lambda _, n, rest: 100 * n + rest)
add("HUNDRED", "a hundred and? SPELLED?", lambda _, rest: 100 + (rest or 0))
add("NUMBER", "HUNDRED")
add("YEAR_NUMBER", "HUNDREDS hundred and? SPELLED?", lambda _, n, rest: n + (rest or 0))
table("HUNDREDS", {"eighteen": 1800, "nineteen": 1900, "twenty": 2000})
add("YEAR_NUMBER", "HUNDREDS TWO_FIGURES", lambda _, hundreds, rest: hundreds + rest)
add("YEAR_NUMBER", "HUNDREDS oh ONES", lambda _, hundreds, rest: hundreds + rest)
add("YEAR_NUMBER", "two thousand and? SPELLED?", lambda _, rest: 2000 + (rest or 0))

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
