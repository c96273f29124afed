"""Words, stems and numbers, and the tables of extract/validators.toml."""

import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from graphmem.language.numbers import joined, number
from graphmem.language.tokens import Tokenizer
from graphmem.language.words import english_stem

_tokenise = Tokenizer(r"\ -\ ")
_CLAUSE_MARKS = frozenset([*',;:()"\u2014\u2013', " - "])
_PLAIN = {
    **dict.fromkeys(range(0x300, 0x370)),
    **str.maketrans("\u2018\u201c\u201d", '\'""'),
}
_LONGEST_WORD = 40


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
    return [
        token.text if token.text.lower() == token.word else token.word
        for token in _tokenise(text)
        if token.is_word or is_mark(token.word)
    ]


def words(text: str) -> list[str]:
    return [token.casefold() for token in tokens(text)]


def is_mark(word: str) -> bool:
    return word in _CLAUSE_MARKS


def stem(word: str) -> str:
    """One spelling for a word's forms, and for a number's."""
    return word if len(word) > _LONGEST_WORD else _stem(word)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if (value := number(word)) is not None:
        return _spell(value)
    if word[:1].isdecimal():  # "1.2.3" and "2,5k"
        return word.rstrip("stndrhk")
    return english_stem(_tables()["forms"].get(word, word))


def _spell(value: Decimal) -> str:
    return f"{value.normalize():f}"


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
        value = number(word) if len(word) <= _LONGEST_WORD else None
        if value is None:
            total = None
            found.add(stem(before + word))
            continue
        starts_anew = word[0].isdecimal() or (total or 0) > 10**15
        total = value if total is None or starts_anew else joined(total, value)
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
