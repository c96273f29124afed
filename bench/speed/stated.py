"""Fills large stores quickly: facts go in by `remember_many`, with vectors made from parts."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np

from bench.speed import texts
from bench.speed.texts import FACTS_A_SESSION, Layout
from graphmem import Embedder


def batches(layout: Layout, most: int = 10_000) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """The rows for `remember_many`, after their space."""
    numbers = range(layout.spaces * layout.facts)
    for space, own in groupby(numbers, lambda number: layout.space_of(number // FACTS_A_SESSION)):
        rows = (texts.statement(number).row(number // FACTS_A_SESSION) for number in own)
        while batch := list(islice(rows, most)):
            yield space, batch


class PartsEmbedder:
    """A fact's vector is the sum of a model's for its subject and for the rest of its text.

    So a million facts cost the model a tenth as many short texts, and its queries still find them.
    """

    def __init__(self, model: Embedder) -> None:
        self.name, self._model = model.name, model
        self._known: dict[str, Any] = {}

    def embed(self, facts: Sequence[str]) -> Any:
        subjects = [" ".join(fact.split()[:2]) for fact in facts]
        rests = [fact.removeprefix(subject) for fact, subject in zip(facts, subjects, strict=True)]
        if new := list({*subjects, *rests} - self._known.keys()):
            self._known.update(zip(new, np.asarray(self._model.embed(new)), strict=True))
        return sum(np.array([self._known[part] for part in parts]) for parts in (subjects, rests))
