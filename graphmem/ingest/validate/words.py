"""Words, stems and numbers, and the tables of extract/validators.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import Stemmer

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts that are compared a character at a time."""
_TOKEN = re.compile(
    rf"[{_UNSPACED}]"
    rf"|[^\W\d_{_UNSPACED}]++(?:'[a-zA-Z]{{1,2}}\b|\+\+|#)?"
    r"|\d++(?:[.,]\d++)*+(?:st\b|nd\b|rd\b|th\b|[kK]\b)?"
    r'|[,;:()"\u2014\u2013]| - '
)
_PLAIN = {
    **dict.fromkeys(range(0x300, 0x370)),
    **str.maketrans("\u2019\u2018\u201c\u201d", "''\"\""),
}
_CONTRACTED = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would", "s": "'s"}
_SPELLED_OUT = {
    **{f"{verb}nt": (verb, "not") for verb in ("do", "does", "did", "is", "was", "have")},
    **dict.fromkeys(("can't", "cant", "cannot"), ("can", "not")),
    "won't": ("will", "not"),
    "let's": ("let", "us"),
    "im": ("I", "am"),
    "ive": ("I", "have"),
}
_GROUPED = re.compile(r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?")


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(files("graphmem.extract").joinpath("validators.toml").read_text("utf-8"))


@cache
def table(*names: str) -> frozenset[str]:
    """The words of some tables, as written."""
    return frozenset(word for name in names for word in _tables()[name].split())


@cache
def stemmed(*names: str) -> frozenset[str]:
    return frozenset(map(stem, table(*names)))


def tokens(text: str) -> list[str]:
    """Words in their own case, numbers, and the marks that end a clause."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).translate(_PLAIN)
        text = unicodedata.normalize("NFC", text)
    found: list[str] = []
    for token in _TOKEN.findall(text):
        if spelled := _SPELLED_OUT.get(token.lower()):
            found += spelled
        elif "'" not in token:
            found.append(token)
        else:
            head, _, tail = token.partition("'")
            tail = tail.lower()
            found += (head[:-1], "not") if tail == "t" else (head, _CONTRACTED.get(tail, tail))
    return found


def words(text: str) -> list[str]:
    return [token.casefold() for token in tokens(text)]


def is_mark(word: str) -> bool:
    return word in ',;:()"\u2014\u2013' or word == " - "


def stem(word: str) -> str:
    """One spelling for a word's forms, and for a number's."""
    return word if len(word) > 40 else _stem(word)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if word[:1].isdecimal():
        return _number(word)
    if (number := _tables()["numbers"].get(word)) is not None:
        return str(number)
    # A stemmer is not thread-safe, and costs little to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(_tables()["forms"].get(word, word)))


def _number(word: str) -> str:
    digits = word.rstrip("stndrhk")
    if _GROUPED.fullmatch(digits):
        digits = digits.replace(",", "")
    if not re.fullmatch(r"\d+(?:\.\d+)?", digits):
        return digits
    return _spell(Decimal(digits) * (1000 if word.endswith("k") else 1))


def _spell(number: Decimal) -> str:
    return f"{number.normalize():f}"


def is_number(stem: str) -> bool:
    return stem[:1].isdecimal()


def content(some: Iterable[str]) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    function = table("function")
    return frozenset(stem(word) for word in some if word not in function and not is_mark(word))


def stems(text: str | None) -> frozenset[str]:
    return content(words(text)) if text else frozenset()


def names(text: str) -> frozenset[str]:
    """The stems of the capitalised words, but for the first word and the calendar's."""
    capitalised = (token.casefold() for token in tokens(text)[1:] if token[:1].isupper())
    return content(capitalised) - stemmed("calendar")


def compounds(some: Sequence[str]) -> set[str]:
    """What neighbours spell together: "twenty five" is 25, and "ice cream" is "icecream"."""
    found: set[str] = set()
    total: Decimal | None = None
    for before, word in zip(["", *some], some, strict=False):
        if not (is_number(root := stem(word)) and re.fullmatch(r"\d{1,20}(?:\.\d+)?", root)):
            total = None
            found.add(stem(before + word))
            continue
        number = Decimal(root)
        if total is None or word[0].isdecimal() or total > 10**15:
            total = number
        else:
            total = total * number if number > total else total + number
        found.add(_spell(total))
    return found


def cue_at(some: Sequence[str], position: int, cues: frozenset[str]) -> bool:
    """Whether the word at a position is one of the cues, or ends one of their phrases."""
    word = some[position]
    return word in cues or (position > 0 and f"{some[position - 1]}_{word}" in cues)


def says(some: Sequence[str], *names: str) -> bool:
    """Whether any of the words is in one of the tables, in any of its forms."""
    exact, roots = table(*names), stemmed(*names)
    return any(cue_at(some, i, exact) or stem(word) in roots for i, word in enumerate(some))


def initials(name: str) -> set[str]:
    """The ways to abbreviate a name of several words: "nyc", or "doj" and "dj"."""
    every = [word for word in words(name) if not is_mark(word)]
    main = [word for word in every if word not in table("function")]
    return {"".join(word[0] for word in some) for some in (every, main) if len(some) > 1}
