"""The part of the index that the walk follows: which entities each fact joins, and their names."""

from collections.abc import Collection, Iterable, Iterator
from itertools import combinations, pairwise

import numpy as np

from graphmem.language.words import terms
from graphmem.search.strings import Codes, PackedCodes, Texts
from graphmem.search.tables import Postings, Table
from graphmem.store.aliases import name_id
from graphmem.store.records import FactRecord
from graphmem.text import is_the_users, normalise

NOWHERE = 0
"""Where a fact about one entity alone leads."""
_MOST_ENTITIES = 6
_LONGEST_NAME = 120


class Graph:
    """Entities go by their codes in the index's `names`, before merges. A value is an entity."""

    def __init__(self) -> None:
        self.steps = Postings(to=np.int32, predicate=np.int32, backward=np.bool_)
        """For each entity: the rows of the facts that lead away from it."""
        self.names_by_term = Postings(size=np.int8)
        """For each term: the entities whose names have it, and how many terms those have."""
        self.predicates, self.named = Codes([""]), PackedCodes()
        self.spellings = Texts()
        """The names that would mean the same in another space."""
        self.same_name = Table(a=np.int32, b=np.int32)
        """The entities that have one name in two spaces."""

    def labels(self, codes: Iterable[int]) -> list[str]:
        """Predicates in words. A blank stands for a step that only follows a mention."""
        spelled = list(self.predicates)
        return [spelled[code].replace("_", " ") or " " for code in codes]

    def add_facts(self, facts: Iterable[tuple[int, FactRecord]], names: PackedCodes) -> None:
        steps = []
        for row, fact in facts:
            for a, b, is_the_triple in _pairs(fact):
                code = self.predicates[fact.predicate or ""] if is_the_triple else 0
                step = {"row": row, "predicate": code}
                steps.append(step | {"key": names[a], "to": names[b]})
                if b:
                    steps.append(step | {"key": names[b], "to": names[a], "backward": bool(code)})
        self.steps.append(steps)

    def add_names(
        self, spelled: Iterable[tuple[str, str]], names: PackedCodes, codes: PackedCodes
    ) -> None:
        """Each name comes after its entity's id. `codes` numbers the terms."""
        entries, spellings = [], []
        for entity, name in spelled:
            if len(name) <= _LONGEST_NAME and len(self.named) == self.named[entity]:  # It is new.
                words = set(terms(spelling := normalise(name)))
                if not is_the_users(spelling):
                    spellings.append(spelling.encode())
                entry = {"row": names[entity], "size": min(len(words), 127)}
                entries += [entry | {"key": codes[word]} for word in sorted(words)]
        self.names_by_term.append(entries)
        self.spellings.extend(spellings)

    def join_spaces(self, spaces: Collection[str], names: PackedCodes) -> None:
        """Take each new name to mean one entity in all of these spaces."""
        if len(spaces) > 1:
            rows = range(self.same_name.size // (len(spaces) - 1), len(self.spellings))
            new = (self.spellings[row].decode() for row in rows)
            ids = (pairwise(name_id(space, name) for space in spaces) for name in new)
            self.same_name.append([{"a": names[a], "b": names[b]} for each in ids for a, b in each])


def names_in(fact: FactRecord) -> Iterator[tuple[str, str]]:
    for entity, name in (fact.subject_id, fact.subject), (_object(fact), fact.value):
        if entity and name:
            yield entity, name


def _object(fact: FactRecord) -> str | None:
    return fact.object_id or (fact.value_id if fact.value else None)


def _pairs(fact: FactRecord) -> Iterator[tuple[str, str, bool]]:
    triple = fact.subject_id, _object(fact)
    entities = [i for i in dict.fromkeys([*triple, *fact.entity_ids]) if i][:_MOST_ENTITIES]
    for a, b in combinations(entities if len(entities) != 1 else [*entities, ""], 2):
        yield a, b, (a, b) == triple
