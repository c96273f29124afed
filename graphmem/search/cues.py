"""What in a question can guide a walk: its words, and the entities that they name."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from graphmem.language.tokens import alphanumeric_runs
from graphmem.language.words import terms
from graphmem.search.index import CLAIM, NONE
from graphmem.search.question import Question
from graphmem.search.tables import Array
from graphmem.search.visible import Visible
from graphmem.text import USER

MOST_CUES = 24
_CAPITALISED = re.compile(r"\b[A-Z]\w*(?: (?:[a-z]{1,3} ){0,2}[A-Z]\w*)+")
"""Finds a name of common words alone, such as "All of Me", which has no terms."""
_READ_CHARS = 1000
_NAME_WORTH = 2
_FEW = 5


class Cues:
    """A question's words. A set of them is an integer, with a bit for each."""

    def __init__(self, view: Visible, question: Question, eligible: Array) -> None:
        index, text = view.index, question.topic[-_READ_CHARS:]
        said = [(term, word) for word in alphanumeric_runs(text) for term in terms(word)]
        found = dict(said)
        self.repeat = len(found) < len(said)
        """Whether some word is said twice."""
        if question.is_in_the_first_person:
            found = {USER: USER} | found
        titles = {t: view.entity(t) for t in _CAPITALISED.findall(text) if not terms(t)}
        titles = {title: entity for title, entity in titles.items() if entity != NONE}
        found = {title: title for title in titles} | found
        self._terms = list(found)[:MOST_CUES]
        self.words = [found[term].casefold() for term in self._terms]
        self.user = 1 << self._terms.index(USER) if USER in self._terms else 0
        self.in_item = np.zeros(index.items.size, np.int64)
        """For each item, the cues that it has word for word."""
        self.named = self._named(view)
        """The entities that the question names, each with the cues that name it."""
        self.named |= {titles[t]: 1 << bit for bit, t in enumerate(self._terms) if t in titles}
        proper = sum(1 << bit for bit, term in enumerate(self._terms) if not found[term].islower())
        self.telling = proper
        """The cues that single something out: they have a capital, or few facts have them."""
        for bit, term in enumerate(self._terms):
            if term != USER:
                rows = index.with_term(term)[0]
                rows = rows[eligible[rows]]
                self.in_item[rows] |= 1 << bit
                self.telling |= int(0 < (index.items["sort"][rows] == CLAIM).sum() <= _FEW) << bit
        # "My sister" and "cycling" may name something, but other facts may explain them too.
        self.proper_names = {
            entity: cues
            for entity, cues in self.named.items()
            if not cues & self.user and (cues & proper or cues.bit_count() > 1)
        }
        """The named entities whose cues a route explains only by passing through them."""
        self.names = reduce(or_, self.proper_names.values(), 0)
        names = self.unpacked([0, *self.proper_names.values()])
        sizes = (names * names.sum(axis=1, keepdims=True)).max(axis=0)
        self.is_a_name = (sizes > 0) | (self.unpacked([self.user])[0] > 0)
        self.worth = np.where(self.is_a_name, _NAME_WORTH * (sizes > 0) / sizes.clip(1), 1)
        """What explaining each cue earns. The words of a name share its worth."""

    def of_steps(self, facts: Array, entities: Array) -> Array:
        """The cues that each step has word for word, given its fact and where it leads."""
        sets: Array = self.in_item[facts] & ~self.names
        for entity, cues in self.proper_names.items():
            sets[entities == entity] |= cues
        return sets

    def unpacked(self, sets: Array | Sequence[int]) -> Array:
        """A row of zeros and ones for each set."""
        rows: Array = (np.asarray(sets, np.int64)[:, None] >> np.arange(len(self._terms))) & 1
        return rows

    def _named(self, view: Visible) -> dict[int, int]:
        """A name counts if the question has all its words, and they are no part of a longer one."""
        names, codes = view.index.graph.names_by_term, view.index.terms
        which, places = names.find_all(np.array([codes.get(term, NONE) for term in self._terms]))
        nodes, first, node_of = np.unique(names["row"][places], True, True)
        sets = np.bincount(node_of, 1 << which).astype(np.int64)
        whole = np.bitwise_count(sets) == names["size"][places[first]]
        named: dict[int, int] = {}
        for node, cues in zip(nodes[whole].tolist(), sets[whole].tolist(), strict=True):
            for entity in view.meanings(node):
                named[entity] = named.get(entity, 0) | cues
        entities = np.array(list(named), np.int64)
        named = {i: named[i] for i in entities[view.steps_from(entities)[0]].tolist()}
        return {
            entity: cues
            for entity, cues in named.items()
            if cues == self.user
            or not any(cues & other == cues != other for other in named.values())
        }
