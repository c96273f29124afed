"""Numbers, in figures and in English words."""

import re
from decimal import Decimal
from typing import TypeVar

N = TypeVar("N", int, Decimal)

_VALUES = [*range(1, 20), *range(20, 100, 10)]
_CARDINALS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"""

CARDINALS = dict(zip(_CARDINALS.split(), _VALUES, strict=True))
CARDINALS |= {"zero": 0, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
ORDINALS = dict(zip(_ORDINALS.split(), _VALUES, strict=False))
_WORDS = CARDINALS | ORDINALS | {"once": 1, "twice": 2, "couple": 2, "dozen": 12}
_FIGURES = re.compile(r"((?:\d{1,3}(?:,\d{2,3})*,\d{3}|\d+)(?:\.\d+)?)(?:st|nd|rd|th|(k))?")


def number(word: str) -> Decimal | None:
    """The value of one word in lower case: "twelve", "third", "1,200", "21st" or "5k"."""
    if figures := _FIGURES.fullmatch(word):
        return Decimal(figures[1].replace(",", "")) * (1000 if figures[2] else 1)
    return Decimal(_WORDS[word]) if word in _WORDS else None


def joined(before: N, following: N) -> N:
    """The value of two numbers in a row: "twenty five" is their sum, "two hundred" the product."""
    return before * following if following > before else before + following
