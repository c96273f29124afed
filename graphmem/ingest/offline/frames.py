"""Matching what follows a verb against the patterns of `frames.toml`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from graphmem.ingest.offline import values
from graphmem.ingest.offline.clauses import Clause
from graphmem.ingest.offline.lexicon import table, words
from graphmem.ingest.offline.tokens import TIME, Tokens, adverb, has, is_number, starts, word_at

ATTRIBUTE, SETTING, IGNORED = "?", "=", "_"
_SHAPES = {ATTRIBUTE: "thing", SETTING: "any|activity", IGNORED: "thing"}
_ELEMENT = re.compile(r"\[[^]]+]|\S+")
_SLOT = re.compile(r"<(-?)(\w+|[?=])(?::([\w|]+)|(=\w*))?>")
_GROUP = re.compile(r"{(\w+)}")
_LIST_ITEMS = 8


@dataclass(slots=True, frozen=True)
class FrameSlot:
    predicate: str
    shape: str | None
    """None for a slot that takes no words. With nothing `given`, it is every value."""
    over: bool
    given: str = ""
    """The value that the pattern itself gives."""


Element = frozenset[str] | FrameSlot | tuple["Element", ...] | str
"""One of some words, a slot, an optional run of elements, or a condition such as "$"."""


@dataclass(slots=True, frozen=True)
class Filled:
    slot: FrameSlot
    tokens: Tokens


@dataclass(slots=True, frozen=True)
class Match:
    section: str
    filled: list[Filled]
    end: int

    @property
    def changes(self) -> bool:
        return self.section in ("changes", "attribute_changes", "origins")

    @property
    def tokens(self) -> Tokens:
        return [token for f in self.filled if f.slot.predicate != IGNORED for token in f.tokens]


@cache
def slots() -> dict[str, dict[str, Any]]:
    return dict(table("frames")["slots"])


def _compile(pattern: str) -> tuple[Element, ...]:
    elements: list[Element] = []
    for part in _ELEMENT.findall(pattern):
        if part.startswith("["):
            elements.append(_compile(part[1:-1]))
        elif slot := _SLOT.fullmatch(part):
            over, name, shape, given = slot.groups()
            usual = _SHAPES.get(name) or slots()[name]["shape"]
            elements.append(
                FrameSlot(name, None if given else shape or usual, bool(over), (given or "")[1:])
            )
        elif part[0] in "$&^":
            elements.append(part)
        else:
            elements.append(frozenset(part.split("|")))
    return tuple(elements)


def _spelled_out(pattern: str) -> list[str]:
    """One pattern for each member of its {groups}."""
    if not (group := _GROUP.search(pattern)):
        return [pattern]
    members = table("frames")["groups"][group[1]]
    return [one for m in members for one in _spelled_out(pattern.replace(group[0], m, 1))]


@cache
def _patterns(section: str) -> dict[str, list[tuple[Element, ...]]]:
    by_verb = defaultdict(list)
    for pattern in (one for row in table("frames")[section] for one in _spelled_out(row)):
        verbs, _, rest = pattern.partition(" ")
        for base in verbs.split("|"):
            by_verb[base].append(_compile(rest))
    return dict(by_verb)


def best(clause: Clause, *sections: str, over: Collection[str | None] = ()) -> Match | None:
    """The pattern of the clause's verb that covers most of what follows it.

    `over` holds the predicates of which the turn has already ended a value.
    """
    tokens = clause.tokens[: clause.end]

    def met(condition: Element) -> bool:
        if not isinstance(condition, str) or condition == "$":
            return True
        return condition[1:] in over if condition[0] == "^" else has(clause.tokens, condition[1:])

    matches = (
        Match(section, filled, end)
        for section in sections
        for pattern in _patterns(section).get(clause.verb.base, ())
        if all(map(met, pattern[-1:]))
        for filled, end in _matches(pattern, tokens, clause.verb.end)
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
    elif isinstance(element, str):
        if element != "$" or _finished(tokens, at):
            yield from _matches(rest, tokens, at)
    elif isinstance(element, frozenset):
        while word_at(tokens, at) not in element and (size := _filler(tokens, at)):
            at += size
        if word_at(tokens, at) in element:
            yield from _matches(rest, tokens, at + 1)
    elif read := _fill(element, tokens, at, _next_words(rest)):
        for filled, end in _matches(rest, tokens, read[1]):
            yield read[0] + filled, end


def _finished(tokens: Tokens, at: int) -> bool:
    while size := _filler(tokens, at):
        at += size
    return (
        at >= len(tokens)
        or not tokens[at].is_word
        or bool(starts(tokens, at, "conjunction", "contrast"))
    )


def _filler(tokens: Tokens, at: int) -> int:
    """The length of an adverb or a time phrase, which may stand between a pattern's parts."""
    if word_at(tokens, at) in words("time_lead") and word_at(tokens, at + 1) == TIME:
        return 2
    if word_at(tokens, at) in ("over", "here", "right") and word_at(tokens, at + 1) in ("at", "in"):
        return 1
    return word_at(tokens, at) == TIME or adverb(tokens, at)


def _next_words(pattern: tuple[Element, ...]) -> frozenset[str]:
    if not pattern or isinstance(pattern[0], FrameSlot | str):
        return frozenset()
    if isinstance(pattern[0], tuple):
        return _next_words(pattern[0]) | _next_words(pattern[1:])
    return pattern[0]


def _fill(
    slot: FrameSlot, tokens: Tokens, at: int, stops: frozenset[str]
) -> tuple[list[Filled], int] | None:
    """Read a slot's value, or its list of values: "tea, cake and jam"."""
    if slot.shape is None:
        return [Filled(slot, ())], at
    at += starts(tokens, at, "quantity")
    while (end := values.read(slot.shape, tokens, at, stops)) == at:
        if not (size := _filler(tokens, at)):
            return None
        at += size
    items, closed = [Filled(slot, tokens[at:end])], 1
    reach = end
    while len(items) < _LIST_ITEMS and word_at(tokens, reach) in (",", "and", "or"):
        at = reach + 1 + (word_at(tokens, reach) == "," and word_at(tokens, reach + 1) == "and")
        at += starts(tokens, at, "quantity", "smattering")
        reach = values.read(slot.shape, tokens, at, stops)
        # In "working at cafes and parks" the list belongs to the first value.
        inner = has(items[0].tokens[1:], "preposition") and not word_at(tokens, at).endswith("ing")
        if reach == at or inner or word_at(tokens, reach) in words("auxiliary"):
            break
        if word_at(tokens, at) in (*words("light"), "i", "we", "he", "she", "they"):
            break
        items.append(Filled(slot, tokens[at:reach]))
        if tokens[at - 1].word != ",":
            closed, end = len(items), reach
            break
    if closed > 1 and (slot.predicate == SETTING or _one_thing(items[0].tokens, items[-1].tokens)):
        return [Filled(slot, tokens[tokens.index(items[0].tokens[0]) : end])], end
    return items[:closed], end


def _one_thing(first: Tokens, last: Tokens) -> bool:
    """True of "a sweet and smoky rub", and not of "a cat and a dog"."""
    counted = last[0].word in words("determiner", "possessive") or is_number(last[0])
    return first[0].word in ("a", "an") and not counted and not last[0].capitalised
