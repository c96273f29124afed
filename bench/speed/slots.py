"""Writes to a slot, and to one that is ten times as long. No embedder hides the cost."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from bench.speed import texts
from bench.speed.times import Figures, Times
from graphmem import Memory

Row = dict[str, Any]


def _move(number: int) -> Row:
    return texts.move(number).row(number)


def _same(number: int) -> Row:
    return texts.move(0).row(number)


def _first_is_private(number: int) -> Row:
    return _move(number) | {"visibility": "team" if number else "private"}


_FILLS: dict[str, Callable[[int], Row]] = {
    "a new value": _move,
    "a restated value": _same,
    "a new value beside a private fact": _first_is_private,
    "a backdated claim": _move,
    "a correction": _move,
}


def measure(address: str, versions: int, writes: int) -> Figures:
    times = Times()
    with Memory(address, llm=False, embedder=False, actor="ann") as memory:
        for kind, row in _FILLS.items():
            sizes = {"small": versions // 10, "large": versions}
            spaces = {name: memory.in_space(f"{kind} {name}") for name in sizes}
            facts = {n: spaces[n].remember_many(map(row, range(sizes[n]))) for n in sizes}
            for step in range(2 * writes):
                for name, size in sizes.items():
                    given, earlier = row(size + step), size * (step + 1) // (2 * writes + 1)
                    if kind == "a backdated claim":
                        given["at"] = texts.said_at(earlier) + timedelta(minutes=30)
                    elif kind == "a correction":
                        given["corrects"] = facts[name][earlier].id
                    with times.of(f"{kind}, {name}"):
                        spaces[name].remember(**given)
    return times.figures(skip=writes, ranks=[50])
