"""Matching what follows a verb against the patterns of `frames.toml`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from graphmem.ingest.offline import values
from graphmem.ingest.offline.lexicon import table, words
from graphmem.ingest.offline.tokens import TIME, Tokens, starts, word_at

ATTRIBUTE, SETTING, IGNORED = "?", "=", "_"
_SHAPES = {ATTRIBUTE: "thing", SETTING: "any", IGNORED: "thing"}
_ELEMENT = re.compile(r"\[[^]]+]|\S+")
_SLOT = re.compile(r"<(-?)(\w+|[?=])(?::(\w+)|(=))?>")
_LIST_ITEMS = 8


@dataclass(slots=True, frozen=True)
class Slot:
    predicate: str
    shape: str | None
    """None for a slot that takes no words: every value of the predicate."""
    over: bool


Element = frozenset[str] | Slot | tuple["Element", ...]
"""One of some words, a slot, or an optional run of elements."""


@dataclass(slots=True, frozen=True)
class Filled:
    slot: Slot
    tokens: Tokens


@dataclass(slots=True, frozen=True)
class Match:
    section: str
    filled: list[Filled]
    end: int


def _compile(pattern: str) -> tuple[Element, ...]:
    elements: list[Element] = []
    for part in _ELEMENT.findall(pattern):
        if part.startswith("["):
            elements.append(_compile(part[1:-1]))
        elif slot := _SLOT.fullmatch(part):
            over, name, shape, empty = slot.groups()
            usual = _SHAPES.get(name) or table("frames")["slots"][name]["shape"]
            elements.append(Slot(name, None if empty else shape or usual, bool(over)))
        else:
            elements.append(frozenset(part.split("|")))
    return tuple(elements)


@cache
def _patterns(section: str) -> dict[str, list[tuple[Element, ...]]]:
    by_verb = defaultdict(list)
    for pattern in table("frames")[section]:
        verbs, rest = pattern.split(" ", 1)
        for base in verbs.split("|"):
            by_verb[base].append(_compile(rest))
    return dict(by_verb)


def best(base: str, tokens: Tokens, at: int, *sections: str) -> Match | None:
    """The pattern of the verb `base` that covers most of the tokens from `at`."""
    matches = (
        Match(section, filled, end)
        for section in sections
        for pattern in _patterns(section).get(base, ())
        for filled, end in _matches(pattern, tokens, at)
    )
    return max(matches, key=lambda match: match.end, default=None)


def _matches(
    pattern: tuple[Element, ...], tokens: Tokens, at: int
) -> Iterator[tuple[list[Filled], int]]:
    if not pattern:
        yield [], at
        return
    element, rest = pattern[0], pattern[1:]
    if isinstance(element, tuple):
        yield from _matches(element + rest, tokens, at)
        yield from _matches(rest, tokens, at)
    elif isinstance(element, frozenset):
        while word_at(tokens, at) not in element and (size := _filler(tokens, at)):
            at += size
        if word_at(tokens, at) in element:
            yield from _matches(rest, tokens, at + 1)
    elif read := _fill(element, tokens, at, _next_words(rest)):
        for filled, end in _matches(rest, tokens, read[1]):
            yield read[0] + filled, end


def _filler(tokens: Tokens, at: int) -> int:
    """The length of an adverb or a time phrase, which may stand between a pattern's parts."""
    if word_at(tokens, at) in words("time_lead") and word_at(tokens, at + 1) == TIME:
        return 2
    return word_at(tokens, at) == TIME or starts(tokens, at, "adverb")


def _next_words(pattern: tuple[Element, ...]) -> frozenset[str]:
    if not pattern or isinstance(pattern[0], Slot):
        return frozenset()
    if isinstance(pattern[0], tuple):
        return _next_words(pattern[0]) | _next_words(pattern[1:])
    return pattern[0]


def _fill(
    slot: Slot, tokens: Tokens, at: int, stops: frozenset[str]
) -> tuple[list[Filled], int] | None:
    """Read a slot's value, or its list of values: "tea, cake and jam"."""
    if slot.shape is None:
        return [Filled(slot, ())], at
    while (end := values.read(slot.shape, tokens, at, stops)) == at:
        if not (size := _filler(tokens, at)):
            return None
        at += size
    items, closed = [Filled(slot, tokens[at:end])], 1
    reach = end
    while len(items) < _LIST_ITEMS and word_at(tokens, reach) in (",", "and", "or"):
        at = reach + 1 + (word_at(tokens, reach) == "," and word_at(tokens, reach + 1) == "and")
        reach = values.read(slot.shape, tokens, at, stops)
        if reach == at or word_at(tokens, reach) in words("auxiliary"):
            break
        items.append(Filled(slot, tokens[at:reach]))
        if tokens[at - 1].word != ",":
            closed, end = len(items), reach
            break
    return items[:closed], end
