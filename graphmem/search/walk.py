"""Follows facts from entity to entity, to answer a question that no single fact answers.

A *route* is a sequence of kinds of step, such as "sister, employer, employer backwards", and its
*chains* are the runs of facts that take it. A route earns the question's words that it explains,
by having them or a predicate like them, and pays for each step and for fanning out. The best few
routes are extended, one step at a time. Dead ends drop out, so only whole chains are paid for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphmem.search.cues import MOST_CUES, Cues
from graphmem.search.graph import NOWHERE
from graphmem.search.index import NONE
from graphmem.search.meaning import Meaning
from graphmem.search.question import Question
from graphmem.search.ranking import Ranking
from graphmem.search.tables import Array, micros
from graphmem.text import NAME_PREDICATES, USER

_MOST_HOPS = 4
_BEST_HITS = 3
_ROUTES, _CHAINS_A_ROUTE = 12, 200
"""How many are extended at each step."""
_SHOWN_A_ROUTE, _MOST_FACTS = 12, 20
_FEW_PREDICATES = 256

# Costs, in words of the question.
_STEP = 0.22
_UNASKED_FORWARDS, _UNASKED_BACKWARDS, _UNASKED_TURN = 0.05, 0.25, 0.5
"""More, for a step that explains nothing. A turn goes back along the predicate just followed."""
_PAST_A_TURN = 1.0
"""For going on from those who share a value with someone: they are seldom what is asked about."""
_FAN_OUT = 0.06
"""Times the logarithm of the number of chains."""
_UNNAMED_START = 0.5
_MARGIN = 0.6
"""How far a route may be behind the best one."""

_GAIN, _LEAD = 0.2, 0.35
"""How much more than one item a route must explain to be shown, and to be shown first."""
_LIKE_A_WORD = 0.9
"""The most that a predicate explains of a word that the fact does not have."""
_FROM_THE_USER = 0.3
"""How much of a word the first step from the user must explain."""
_OTHERS = "others"
"""What a step back along the predicate just followed is about: who else has that value."""


class Chains(NamedTuple):
    """Runs of facts, best first."""

    facts: Sequence[list[int]] = ()
    lead: bool = False
    """Whether the best explains more of the question than any one fact or passage."""


class _Route(NamedTuple):
    score: float
    explained: float
    chains: Array


@dataclass
class _Routes:
    """Routes of one length, best first. The last three fields have a row for each chain."""

    explained: Array
    """For each route and cue, from 0 to 1."""
    cost: Array
    score: Array
    predicate: Array
    """That of the last step, if it went forwards."""
    has_turned: Array
    route: Array
    facts: Array
    entities: Array


class Walk:
    def __init__(self, ranking: Ranking, question: Question, meaning: Meaning | None) -> None:
        self._view, self._ranking, self._meaning = ranking.view, ranking, meaning
        ends = [period.end for period in question.periods]
        if ends and max(ends) <= question.asked_at:  # "Where was her firm based in 2023?"
            self._view = self._view.holding_at(micros(max(ends)) - 1, ranking.eligible)
        self._cues = Cues(self._view, question, ranking.eligible)
        self._user = self._view.entity(USER)
        self._likeness: dict[str, Array] = {}

    def chains(self) -> Chains:
        cues, most = self._cues, self._explainable()
        if self._stated_of_the_names() + _GAIN > most and not cues.repeat:
            return Chains()
        if (first := self._extended(self._starts())) is None:
            return Chains()
        by_one = self._explained_by_one_fact(first)
        # A word that is said twice, as in "my boss's boss", may ask for a second step.
        needed = by_one + (-2 * _STEP if cues.repeat else _GAIN)
        levels = [first] if needed <= min(cues.worth.sum() - _STEP, most) else []
        while 0 < len(levels) < _MOST_HOPS and (longer := self._extended(levels[-1])):
            levels.append(longer)
        found = [
            _Route(level.score[number], explained, level.facts[level.route == number])
            for level in levels
            for number, explained in enumerate(level.explained @ cues.worth)
            if explained >= needed
        ]
        if not found:
            return Chains()
        found.sort(key=lambda route: -route.score)
        by_items = cues.unpacked(np.unique(cues.in_item[cues.in_item > 0])) @ cues.worth
        return Chains(_shown(found), found[0].explained >= by_items.max(initial=by_one) + _LEAD)

    def _stated_of_the_names(self) -> float:
        """The most that one fact about all the question's names has word for word."""
        cues = self._cues
        rows = (cues.in_item & cues.names == cues.names).nonzero()[0] if cues.names else []
        sets = cues.in_item[rows][self._view.edge[rows] != NONE]
        return float((cues.unpacked(sets) @ cues.worth).max(initial=0))

    def _explained_by_one_fact(self, routes: _Routes) -> float:
        """The most that a first step explains, without the aliases that its fact does not say."""
        cues = self._cues
        starts = np.array([cues.named.get(entity, 0) for entity in routes.entities[:, 0].tolist()])
        unsaid = cues.unpacked(starts & ~cues.in_item[routes.facts[:, 0]])
        return float(((routes.explained[routes.route] - unsaid) @ cues.worth).max())

    def _explainable(self) -> float:
        """The most that any route could explain. Most questions are spared the walk by this."""
        cues, graph = self._cues, self._view.index.graph
        if len(graph.predicates) > _FEW_PREDICATES:  # Comparing them all would cost more.
            return float(cues.worth.sum())
        alike = self._alike([_OTHERS, *graph.labels(graph.predicates.values())]).max(axis=0)
        literal = np.bitwise_or.reduce([*cues.named.values(), np.bitwise_or.reduce(cues.in_item)])
        return float(np.maximum(alike, cues.unpacked([literal])[0]) @ cues.worth)

    def _starts(self) -> _Routes:
        """The entities that the question names, and those of the best facts that it singles out."""
        cues, starts = self._cues, dict(self._cues.named)
        telling = cues.telling & ~cues.names
        best = self._ranking.best_facts(_BEST_HITS) if telling else []
        best = [fact for fact in best if cues.in_item[fact] & telling]
        for entities in map(self._view.entities_of, best):
            if all(entity == self._user or entity not in cues.named for entity in entities):
                starts = dict.fromkeys(entities, 0) | starts
        sets = np.array(list(starts.values()), np.int64)
        # Where a fact says who "my sister" is, the route through that fact should come first.
        indirect = (sets == 0) | (sets & cues.user > 0) & (sets != cues.user)
        cost, none = _UNNAMED_START * indirect, np.zeros(len(sets), np.int64)
        chains = np.arange(len(sets)), np.zeros((len(sets), 0), np.int64)
        first = np.array(list(starts), np.int64)[:, None]
        return _Routes(cues.unpacked(sets), cost, -cost, none, none, *chains, first)

    def _extended(self, routes: _Routes) -> _Routes | None:
        """The best routes that are one step longer."""
        cues, steps = self._cues, self._view.index.graph.steps
        ends = routes.entities[:, -1]
        if routes.facts.shape[1]:  # Nearly everything is about the user, so that joins nothing.
            ends = np.where(ends == self._user, NOWHERE, ends)
        chain, places, to = self._view.steps_from(ends)
        fact = steps["row"][places]
        new = (routes.entities[chain] != to[:, None]).all(axis=1)
        new &= (routes.facts[chain] != fact[:, None]).all(axis=1)
        chain, places, to, fact = chain[new], places[new], to[new], fact[new]
        if not len(chain):
            return None

        # Steps make one route if they extend the same one, with one predicate, way and set of cues.
        has = cues.of_steps(fact, to)
        kinds = routes.route[chain] << 24 | steps["predicate"][places]
        kinds = (kinds << 1 | steps["backward"][places]) << MOST_CUES | has
        _, first, kind, sizes = np.unique(kinds, True, True, True)
        parent, one = routes.route[chain[first]], places[first]
        predicate, backward = steps["predicate"][one], steps["backward"][one]
        bare = ~np.isin(chain[first], chain[steps["backward"][places] == 0])
        weighed = self._weighed(routes, parent, predicate, backward, has[first], bare)
        explained, relevance, cost = weighed
        score = (explained @ cues.worth - cost - _FAN_OUT * np.log(sizes)).round(6)
        allowed = np.flatnonzero((ends[chain[first]] != self._user) | (relevance >= _FROM_THE_USER))
        kept = allowed[np.lexsort((fact[first][allowed], -score[allowed]))][:_ROUTES]
        if not len(kept):
            return None

        number = np.full(len(first), -1)
        number[kept] = np.arange(len(kept))
        rows = np.flatnonzero(number[kind] >= 0)
        rows = rows[np.lexsort((fact[rows], -self._ranking.own[fact[rows]], number[kind[rows]]))]
        route = number[kind[rows]]
        rows = rows[np.arange(len(rows)) - route.searchsorted(route) < _CHAINS_A_ROUTE]
        return _Routes(
            explained=explained[kept],
            cost=cost[kept],
            score=score[kept],
            predicate=np.where(backward, 0, predicate)[kept],
            has_turned=(backward & (routes.predicate[parent] > 0) & ~self._names(predicate))[kept],
            route=number[kind[rows]],
            facts=np.column_stack((routes.facts[chain[rows]], fact[rows])),
            entities=np.column_stack((routes.entities[chain[rows]], to[rows])),
        )

    def _weighed(
        self,
        routes: _Routes,
        parent: Array,
        predicate: Array,
        backward: Array,
        has: Array,
        bare: Array,
    ) -> tuple[Array, Array, Array]:
        """For each longer route: what it explains, its last step's relevance, and its cost.

        A step is `bare` if it leaves a value that has no facts of its own, such as a status.
        """
        cues, before = self._cues, routes.explained[parent]
        names = self._names(predicate)
        turns_back = backward & (predicate == routes.predicate[parent]) & ~names
        codes, which = np.unique(predicate, return_inverse=True)
        alike = self._alike([_OTHERS, *self._view.index.graph.labels(codes.tolist())])
        by_step = np.maximum(alike[1:][which], alike[0] * turns_back[:, None])
        literal = cues.unpacked(has)  # Where a step has "sister", a mere sibling counts for less.
        by_step = np.maximum(by_step / (1 + literal.any(axis=0)), literal)
        explained = np.maximum(before, by_step)
        relevance = np.where(cues.is_a_name, explained - before, by_step).max(axis=1, initial=0)
        unasked = np.where(backward | (predicate == 0), _UNASKED_BACKWARDS, _UNASKED_FORWARDS)
        unasked[names] = -_STEP
        cost = routes.cost[parent] + _STEP + _PAST_A_TURN * routes.has_turned[parent]
        cost += np.where(turns_back, _UNASKED_TURN, unasked) * (1 - relevance)
        # Once the whole question is explained, nothing asks for the others who share a bare value.
        idle = turns_back & bare & ((1 - before) @ cues.worth == 0) & (not cues.repeat)
        return explained, relevance, cost + _UNASKED_TURN * idle

    def _names(self, predicates: Array) -> Array:
        """Which steps join a thing to its name. They stay with one thing, so they cost nothing."""
        codes = self._view.index.graph.predicates
        return np.isin(predicates, [codes[name] for name in NAME_PREDICATES if name in codes])

    def _alike(self, labels: list[str]) -> Array:
        """For each predicate, how like it each cue is. A name is like nothing."""
        cues, known = self._cues, self._likeness
        if new := [label for label in dict.fromkeys(labels) if label not in known]:
            table, columns = np.zeros((len(new), len(cues.words))), np.flatnonzero(~cues.is_a_name)
            if self._meaning and len(columns):
                words = [cues.words[column] for column in columns]
                table[:, columns] = _LIKE_A_WORD * self._meaning.likeness(new, words)
            known.update(zip(new, table, strict=True))
        return np.array([known[label] for label in labels])


def _shown(routes: list[_Route]) -> list[list[int]]:
    """The chains of the routes that are near the best, for as long as their facts are few."""
    chains: dict[frozenset[int], list[int]] = {}
    taken: set[int] = set()
    for route in (route for route in routes if route.score >= routes[0].score - _MARGIN):
        for facts in route.chains[:_SHOWN_A_ROUTE].tolist():
            if len(taken.union(facts)) <= _MOST_FACTS:
                taken.update(chains.setdefault(frozenset(facts), facts))
    in_longer = {fact for facts in chains.values() if len(facts) > 1 for fact in facts}
    return [facts for facts in chains.values() if len(facts) > 1 or facts[0] not in in_longer]
