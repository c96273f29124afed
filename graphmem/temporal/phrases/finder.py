"""Finding time phrases in running English, where "may", "sat" and "2000" are seldom dates."""

import re
from collections.abc import Iterator
from itertools import pairwise

from graphmem.language.numbers import CARDINALS
from graphmem.temporal.phrases import grammar  # noqa: F401 - importing it adds its rules
from graphmem.temporal.phrases.chart import LONGEST
from graphmem.temporal.phrases.offsets import HEDGES
from graphmem.temporal.phrases.words import (
    CHAT_SPELLINGS,
    DECADES,
    ENGLISH,
    MONTHS,
    PLURALS,
    SEASONS,
    UNITS,
    WEEKDAYS,
    readings,
    spelling,
    tokenise,
)

Token = re.Match[str]


def _words(*rows: str) -> frozenset[str]:
    return frozenset(word for row in rows for word in row.replace("|", " ").split())


_MONTHS = _words(*MONTHS)
_DAYS = _words(*WEEKDAYS, "today tomorrow")
_NAMES = _MONTHS | _words(*WEEKDAYS, *SEASONS)
_UNITS = _words(*UNITS, "fortnight fortnights night nights")
_TIME_WORDS = (
    _NAMES
    | _UNITS
    | _words(
        *DECADES,
        *PLURALS,
        *CHAT_SPELLINGS,
        "today yesterday tomorrow tonight eod eow eom eoq eoy",
        "morning afternoon evening weekend weekends noon",
        "midday midnight noughties aughts",
        "christmas xmas easter halloween thanksgiving juneteenth nye",
    )
)
_PLAIN = {word for word in ENGLISH.slots if not word.isupper()} - _TIME_WORDS - {"/", "am", "pm"}
_PLAIN |= {"NUMBER", "DAY_NUMBER", "MONTH_NUMBER", "TWO_DIGITS", "HOUR"}
"""Readings that make no date by themselves."""
_DIGIT = re.compile(r"[0-9]")
_LETTERS = re.compile(r"[a-z]+")

_ALSO_WORDS = _words("may march mar sat sun wed weds mon dec sep")
"""Ordinary words too, unless capitalised or beside a word that marks them as dates."""
_ALSO_NAMES = _ALSO_WORDS | _words(
    *SEASONS,
    "april june august jan feb apr jun jul aug sept oct nov tue tues thu thur thurs fri",
    "weekend christmas xmas easter halloween thanksgiving nye noon midday midnight",
)
"""People, things or adjectives too, unless a preposition of time leads them."""
_MARKS = _words("in since until till til during last next early late mid throughout")
_PREPOSITIONS = _MARKS | _words(
    "on at by from for over around before after through thru between starting beginning effective",
    "as of back ever up to prior sometime within all the about toward towards",
)
_LEADS_A_YEAR = _words("in since until till til during from between before after through by of")
_FOLLOWS_A_DATE = _words(
    "i we you he she they it my our the a an and but or so when at in on to for with because",
    "is was will as if then that which this there after before while from though too",
)
_MEASURES = _words(
    "dollars euros pounds usd eur gbp yen bucks words steps calories kcal people users points",
    "miles km meters metres feet ft pages lines rows items pieces times units tokens characters",
    "px pixels ms rpm mb gb kg g mg ml sq square records requests files copies iterations",
)
_NOT_AFTER = _words("every each per my his their your our its other following previous")
_NARRATED = _words("following previous prior")
"""After "the", these count from some other event in a story."""
_HOURS = _words(*map(str, range(1, 13)), *(w for w, n in CARDINALS.items() if 1 <= n <= 12))
_BATCH = 2000


def find(text: str) -> list[tuple[int, int]]:
    """The spans of the time phrases in a text, each with its preposition, in order.

    A phrase that is found may still not resolve: "before Easter" has only one end.
    """
    if not _DIGIT.search(text) and _TIME_WORDS.isdisjoint(_LETTERS.findall(text.lower())):
        return []
    tokens = tokenise(text)
    return [
        (tokens[first].start(), tokens[last - 1].end())
        for start, end in _runs(tokens)
        for first, last in _phrases(tokens, start, end)
    ]


def _runs(tokens: list[Token]) -> Iterator[tuple[int, int]]:
    """Stretches of words that the grammar knows, and that could hold a date."""
    start, promising = 0, False
    for i, token in enumerate(tokens):
        if known := readings(token[0]):
            promising = promising or not known.keys() <= _PLAIN
        else:
            if promising:
                yield start, i
            start, promising = i + 1, False
    if promising:
        yield start, len(tokens)


def _phrases(tokens: list[Token], start: int, end: int) -> Iterator[tuple[int, int]]:
    """The longest credible match at each place. A long run is parsed a batch at a time."""
    while start < end:
        base = start
        batch = tokens[base : min(end, base + _BATCH + LONGEST)]
        chart = ENGLISH.parse([readings(token[0]) for token in batch])
        while start < min(end, base + _BATCH):
            ends = sorted(
                (base + m.end for m in chart[start - base].get("PHRASE", ())), reverse=True
            )
            if ends and _counts_something(tokens, ends[0]):  # "From 1900 to 2000 euros"
                ends = [last for last in ends if not tokens[last - 1][0].isdigit()]
            last = next((last for last in ends if _credible(tokens, start, last)), None)
            if last:
                yield start, last
            start = last or start + 1


def _counts_something(tokens: list[Token], end: int) -> bool:
    return end < len(tokens) and tokens[end][0].lower() in _MEASURES


def _credible(tokens: list[Token], start: int, end: int) -> bool:
    """Whether words that can be read as a time are likely to be meant as one."""
    written = [token[0] for token in tokens[start:end]]
    words = [spelling(word) for word in written]
    before = spelling(tokens[start - 1][0]) if start else ""
    after = spelling(tokens[end][0]) if end < len(tokens) else ""
    if before in _NOT_AFTER or _attached(tokens[start], tokens[end - 1]):
        return False
    if words[0] in HEDGES or (before == "that" and words[0] in _NAMES):
        return False
    narrated = any(a == "the" and b in _NARRATED for a, b in pairwise([before, *words]))
    if narrated and words[-1][-1] != "s":  # But "the previous two weeks" end now.
        return False
    if _weeks_later(tokens[max(0, start - 2) : start], words, after):
        return False
    if words[-1] in _HOURS and "at" in words[-2:] and not _alone(after):
        return False  # "Tomorrow at 5 Main Street"
    if words[0].isdigit() and words[1:2] in (["last"], ["this"], ["next"]):
        return False  # "I bought 3 last month"
    if any(_ordinary(word, words, i) for i, word in enumerate(written)):
        return False
    split = next((i for i, word in enumerate(words) if word not in _PREPOSITIONS), 0)
    lead, core = set(words[:split]), words[split:]
    if _TIME_WORDS.isdisjoint(core):
        return _credible_figures(lead, core, after)
    if core[-1] in _UNITS:
        idiom = core[-1] in ("second", "sec", "minute", "min") and core[0] in ("a", "one", "last")
        # "The last day of school", "for five year olds"
        return not idiom and after not in ("old", "olds") and (after != "of" or "for" in lead)
    if len(core) == 1 and core[0] in _ALSO_NAMES:
        if core[0] in _MONTHS:
            return bool(lead - {"for", "the", "on", "at", "over", "all", "to", "up"})
        return bool(lead & _MARKS or (lead - {"the"} and _alone(after))) and after != "of"
    if core[-1] in DECADES:
        return "the" in lead and after != "of"
    if core[-1] in ("one", "second"):  # "In March one of us left"
        return _alone(after)
    return True


def _weeks_later(earlier: list[Token], words: list[str], after: str) -> bool:
    """Whether this is only the day in "a week on Friday" or "tomorrow week", which is not meant."""
    if words[-1] not in _DAYS or words[:-1] not in ([], ["on"]):
        return False
    before = [word for token in earlier if (word := spelling(token[0])) != "on"]
    return after == "week" or not {"week", "weeks", "fortnight"}.isdisjoint(before[-1:])


def _alone(after: str) -> bool:
    """Whether the next word is plainly not a noun that the phrase describes."""
    return not after.isalpha() or after in _FOLLOWS_A_DATE


def _attached(first: Token, last: Token) -> bool:
    """Whether the words are part of something longer: a price, a path, a code or a compound."""
    text, start, end = first.string, first.start(), last.end()
    return bool(
        _GLUED_BEFORE.search(text[max(0, start - 2) : start]) or _GLUED_AFTER.match(text, end)
    )


_GLUED_BEFORE = re.compile(r"(?:[$€£¥#@/\\=_]|\w[-.:])\Z")
_GLUED_AFTER = re.compile(r"[%$€£°]|[-/@.:]\w|\(")


def _ordinary(written: str, words: list[str], i: int) -> bool:
    """Whether this is "may" or "sat" as a verb."""
    if written not in _ALSO_WORDS:
        return False
    before = words[i - 1] if i else ""
    dated = any(word[:1].isdigit() for word in words[i + 1 : i + 2])
    month = written in _MONTHS
    marked = before in _MARKS or before == "of" or (before == "on" and not month)
    return not (marked or (dated and month) or (before[:1].isdigit() and not before.isdigit()))


def _credible_figures(lead: set[str], core: list[str], after: str) -> bool:
    """Judge a phrase with no time word in it, only numbers."""
    kinds = {kind for word in core for kind in readings(word)}
    figures = [word for word in core if word.isdigit()]
    alone = _alone(after)
    if after in _UNITS:
        return False
    if kinds & {"TIMESTAMP", "DECADE_NUMBER", "am", "pm"}:
        return True
    if kinds & {"QUARTER_NUMBER", "HALF_NUMBER"}:
        led = bool(lead - {"the"}) or "of" in core
        return "YEAR_NUMBER" in kinds or ("QUARTER_NUMBER" in kinds and led)
    if "DOTTED" in kinds:
        return bool(lead) and any(len(part) == 4 for part in core[0].split("."))
    if "HOUR_24" in kinds:
        return bool(lead - {"in", "for"})
    if "DECADE_NAME" in kinds:
        return "the" in lead and bool(_MARKS.intersection([*lead, *core]))
    if "YEAR_NUMBER" in kinds and figures:
        if not all(1900 <= int(figure) < 2100 for figure in figures if len(figure) == 4):
            return False
        whole_date = len(figures) == 3 and len(core) == 5 and core[1] == core[3]
        counted = core[-1] == "2000" and after.endswith("s") and not alone
        return whole_date or (
            bool((lead | set(core[:2])) & (_LEADS_A_YEAR | _MARKS)) and not counted
        )
    if "SHORT_YEAR" in kinds:
        return bool(lead & _LEADS_A_YEAR)
    if "/" in core:  # "On 4/22", but not "for 1/2 of them" or "on 24/7"
        dated = lead & {"on", "since", "until", "till", "by", "from", "before", "after"}
        return bool(dated or len(figures) == 3) and after != "of" and figures != ["24", "7"]
    if "ORDINAL" in kinds:  # "On the 3rd", but not "on the 3rd floor"
        return alone and bool(lead - {"the", "in", "at", "for", "over"})
    return False
