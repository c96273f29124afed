"""A small chart parser: rules are registered as patterns, and matched over tokens.

A pattern is a row of slots. A slot is a word or an upper-case SYMBOL, or several joined by `|`,
and is optional if it ends in `?`. Each upper-case slot passes its value (None if absent) to the
rule's function, after the context. Where two rules cover the same words, the earlier one wins.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, product
from typing import Any, NamedTuple, TypeVar

LONGEST = 24
"""The most tokens in one match. It keeps parsing linear in the length of the text."""

Action = Callable[..., Any]
A = TypeVar("A", bound=Action)


class _Rule(NamedTuple):
    rank: int
    symbol: str
    action: Action
    arguments: tuple[int | None, ...]
    """For each argument, which of the matched slots gives it."""


@dataclass(slots=True)
class _Branch:
    """A node in the trie of patterns."""

    slots: dict[str, "_Branch"] = field(default_factory=dict)
    rules: list[_Rule] = field(default_factory=list)


@dataclass(slots=True)
class Parse:
    """Tokens up to `end` that a rule covers. Its value is computed only on request."""

    end: int
    rule: _Rule | None = None
    parts: tuple["Parse", ...] = ()
    literal: Any = None

    def value(self, context: object) -> Any:
        if self.rule is None:
            return self.literal
        values = [None if i is None else self.parts[i].value(context) for i in self.rule.arguments]
        return self.rule.action(context, *values)


Column = dict[str, list[Parse]]
"""The matches that start at one token, by the slots they can fill."""


class Grammar:
    def __init__(self) -> None:
        self._root = _Branch()
        self._ranks = count()
        self.slots: dict[str, set[str]] = defaultdict(set)
        """The slots that each word or symbol can fill."""

    def add(self, symbol: str, pattern: str, action: Action = lambda _, value: value) -> None:
        """Add a rule. With no action, it passes on the value of its one symbol."""
        rank = next(self._ranks)
        self.slots[symbol].add(symbol)
        written = pattern.split()
        slots = [slot.rstrip("?") for slot in written]
        for slot in slots:
            for name in slot.split("|"):
                self.slots[name].add(slot)
        for kept in product(*[(True, False) if s.endswith("?") else (True,) for s in written]):
            present = [i for i, keep in enumerate(kept) if keep]
            branch = self._root
            for i in present:
                branch = branch.slots.setdefault(slots[i], _Branch())
            arguments = tuple(
                present.index(i) if kept[i] else None for i, s in enumerate(slots) if s.isupper()
            )
            branch.rules.append(_Rule(rank, symbol, action, arguments))

    def rule(self, symbol: str, *patterns: str) -> Callable[[A], A]:
        """`add`, as a decorator."""

        def register(action: A) -> A:
            for pattern in patterns:
                self.add(symbol, pattern, action)
            return action

        return register

    def table(self, symbol: str, values: Mapping[str, object]) -> None:
        """Add patterns that each stand for a constant."""
        for pattern, value in values.items():
            self.add(symbol, pattern, lambda _, value=value: value)

    def parse(self, tokens: Sequence[Mapping[str, object]]) -> list[Column]:
        """Find every match. A token is given as the words and symbols it can be, with values."""
        chart: list[Column] = [{} for _ in range(len(tokens) + 1)]
        for start in reversed(range(len(tokens))):
            column, limit = chart[start], start + LONGEST
            found: dict[tuple[str, int], Parse] = {}
            agenda = [(name, Parse(start + 1, literal=v)) for name, v in tokens[start].items()]
            for name, match in agenda:
                for slot in self.slots.get(name, ()):
                    column.setdefault(slot, []).append(match)
                    if slot not in self._root.slots:
                        continue
                    for rule, parts in _complete(self._root.slots[slot], (match,), chart, limit):
                        key = (rule.symbol, parts[-1].end)
                        known = found.get(key)
                        if known is None:
                            found[key] = Parse(key[1], rule, parts)
                            agenda.append((rule.symbol, found[key]))
                        elif known.rule and rule.rank < known.rule.rank:
                            known.rule, known.parts = rule, parts
        return chart


def _complete(
    branch: _Branch, parts: tuple[Parse, ...], chart: list[Column], limit: int
) -> Iterator[tuple[_Rule, tuple[Parse, ...]]]:
    """Every way to finish a pattern that begins with `parts`."""
    for rule in branch.rules:
        yield rule, parts
    column = chart[parts[-1].end]
    for slot, rest in branch.slots.items():
        for match in column.get(slot, ()):
            if match.end <= limit:
                yield from _complete(rest, (*parts, match), chart, limit)
