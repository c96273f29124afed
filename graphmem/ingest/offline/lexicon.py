"""The grammar's tables: word classes and verb forms."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from graphmem.language.numbers import CARDINALS

Form = Literal["base", "s", "ing", "past", "participle"]
_BE: dict[str, Form] = {"am": "s", "is": "s", "are": "s", "were": "past", "being": "ing"}


@cache
def table(name: str) -> dict[str, Any]:
    path = files("graphmem.extract").joinpath("offline").joinpath(f"{name}.toml")
    return tomllib.loads(path.read_text("utf-8"))


def _expand(name: str, pattern: str) -> str:
    """A regular expression with each {part} replaced from its table's `parts`."""
    parts = table(name)["parts"] | {"number": f"(?:{'|'.join(CARDINALS)})"}
    return re.sub(r"{([a-z_]+)}", lambda m: _expand(name, parts[m[1]]), pattern)


@cache
def regex(name: str, pattern: str) -> re.Pattern[str]:
    """One of a table's regular expressions, in any letter case."""
    return re.compile(_expand(name, pattern), re.IGNORECASE)


@cache
def words(*classes: str) -> frozenset[str]:
    """The members of some word classes, with the words of a phrase separated by spaces."""
    listed = table("words") | table("nouns") | {"number": " ".join(CARDINALS)}
    entries = [entry for name in classes for entry in listed[name].split()]
    own = frozenset(entry.replace("_", " ") for entry in entries if entry[0] != "+")
    return own.union(*(words(entry[1:]) for entry in entries if entry[0] == "+"))


@cache
def phrases(*classes: str) -> dict[str, list[list[str]]]:
    """The members of some word classes by their first word, longest first."""
    index = defaultdict(list)
    for phrase in sorted(words(*classes), key=len, reverse=True):
        index[phrase.split()[0]].append(phrase.split())
    return dict(index)


def third_person(base: str) -> str:
    if base in ("be", "have"):
        return "is" if base == "be" else "has"
    if base.endswith(("s", "sh", "ch", "x", "o")):
        return base + "es"
    return base[:-1] + "ies" if base[-1] == "y" and base[-2:-1] not in "aeiou" else base + "s"


@cache
def _verbs() -> dict[str, tuple[str, frozenset[Form]]]:
    found: dict[str, tuple[str, frozenset[Form]]] = {
        word: ("be", frozenset([form])) for word, form in _BE.items()
    }
    for entry in sorted(words("regular", "irregular")):
        base, *pasts = entry.split("/")
        stem = base + base[-1] if base in words("doubling") else base
        if base.endswith("e") and not base.endswith("ee"):
            stem = base[:-1]
        past = base + "d" if base.endswith("e") else stem + "ed"
        if third_person(base).endswith("ies") and base.endswith("y"):
            past = base[:-1] + "ied"
        past, participle = pasts or (past, past)
        forms: list[tuple[str, Form]] = [
            (base, "base"),
            (third_person(base), "s"),
            (stem + "ing", "ing"),
            (past, "past"),
            (participle, "participle"),
        ]
        for word, form in forms:
            found[word] = (base, found.get(word, (base, frozenset()))[1] | {form})
    return found


def verb(word: str) -> tuple[str, frozenset[Form]]:
    """A word's base form, and which forms of it the word can be: none, if it is no verb.

    A verb outside the tables is known by its ending and stands as its own base.
    """
    if known := _verbs().get(word):
        return known
    if len(word) > 4 and word.endswith("ed") and not word.endswith("eed"):
        return word, frozenset(["past", "participle"])
    if len(word) > 5 and word.endswith("ing") and not word.endswith("thing"):
        return word, frozenset(["ing"])
    return word, frozenset()


def listed_verb(word: str) -> bool:
    return word in _verbs()
