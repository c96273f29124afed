"""Whether an extracted fact tells a reader anything that its passage does not."""

import re

from graphmem.language.words import terms
from graphmem.model import Fact
from graphmem.search.render import day

_NAME_OR_FIGURE = re.compile(r"\b(?:[^\W\d_a-z]\w*|\d+)")


def adds_words(fact: str, passage: str) -> bool:
    """Whether it names what the passage only refers to, or is mostly in other words."""
    words = set(terms(fact)) - {"user"}
    new = words - set(terms(passage))
    names = terms(" ".join(_NAME_OR_FIGURE.findall(fact)))
    return not new.isdisjoint(names) or len(new) > max(2, len(words) / 2)


def adds_a_date(fact: Fact, utc_offset: int) -> bool:
    """Whether it has a date that is neither the day it was said nor spelled out in its text."""
    said = day(fact.document_date, utc_offset)
    figures = set(map(int, re.findall(r"(?<!\d)\d{1,4}(?!\d)", fact.text)))
    for period in fact.event_dates:
        spelled = period.start.day if period.precision == "day" else period.start.year
        if str(period) != said and spelled not in figures:
            return True
    bounds = () if fact.event_dates else (fact.valid_from, fact.valid_to)
    return any(moment and day(moment, utc_offset) != said for moment in bounds)
