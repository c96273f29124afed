"""What one reader can see of an index at one point on each clock, and how each fact stands.

Ranking starts from here, so nothing outside a reader's view can move a score or break a tie.
"""

import copy
from collections.abc import Collection
from datetime import UTC, timedelta, timezone
from functools import cached_property

import numpy as np

from graphmem.filters import matches
from graphmem.model import Metadata
from graphmem.query.scope import Scope
from graphmem.search.corpus import Corpus
from graphmem.search.editions import EditionsInView
from graphmem.search.graph import names_in
from graphmem.search.index import CLAIM, ENDING, NONE, OUTCOMES, REPLY, SUMMARY, Index
from graphmem.search.places import AHEAD, HOLDS, OVER, Places
from graphmem.search.tables import Array, Table, components, join, micros
from graphmem.store.aliases import name_id
from graphmem.store.timelines import is_followed
from graphmem.temporal.verdicts import Outcome
from graphmem.text import normalise

# How an item stands. A passage is CURRENT once it has been said, and PAST once an edition drops it.
UNSEEN = 0
"""Another reader's, not yet recorded or said, or taken back by a re-extraction."""
CURRENT = 1
UPCOMING = 2
PAST = 3
"""Replaced or ended."""
UNTRUE = 4
"""Corrected, retracted, or inferred from something that was."""
HIDDEN = 5
"""Forgotten, or to be treated as absent."""
LATER = 6
"""Neither true nor said yet, in a view of the past."""

_STANDING: dict[Outcome, int] = {
    "beaten": PAST,
    "corrected": UNTRUE,
    "retracted": UNTRUE,
    "unfounded": UNTRUE,
    "withdrawn": UNSEEN,
    "disowned": HIDDEN,
}


class Visible:
    """`standing` and `edge` have an entry for each item; `edge` is `NONE` where there is none."""

    def __init__(self, index: Index, scope: Scope) -> None:
        self.index = index
        self._scope = scope
        self._known = micros(scope.known_at)
        self._corpora: dict[bool, Corpus] = {}
        self._mine = index.audiences.get(scope.audience, 0)
        self._now = now = micros(scope.valid_at)
        edges, verdicts = index.edges, index.verdicts
        self._believed = self._followed(edges)
        places = Places.of(index, self._believed, self._followed(verdicts), now)
        self.edge, self._outcome, self._wording = places.edge, places.outcome, places.wording
        known = self._readable(index.editions), self._readable(index.versions)
        self.editions = EditionsInView(index, *known, now)
        self.standing = self._standing(places.phase)
        said = (table["said"] for table in (index.items, index.editions, index.versions))
        moments = edges["start"], edges["end"], verdicts["words_from"], *said
        self._lasts = min(_time_to_next(times, now) for times in moments)

    def serves(self, scope: Scope) -> bool:
        """Whether a scope sees just the same: nothing starts or ends between the two times."""
        same = scope.reader == self._scope.reader and scope.known_at == self._scope.known_at
        return same and 0 <= micros(scope.valid_at) - self._now < self._lasts

    @property
    def nbytes(self) -> int:
        return 60 * self.index.items.size

    @cached_property
    def shared(self) -> Array:
        """Which items are from the spaces that are read beside the user's."""
        shared: Array = self.index.items["space"] != self.index.spaces.get(self._scope.space, NONE)
        return shared

    @cached_property
    def own_turns(self) -> Array:
        """Which items are turns of the user's conversations, replies included."""
        items = self.index.items
        turns: Array = (items["sort"] <= REPLY) & ~self.shared & ~items["document"]
        return turns

    @cached_property
    def zone(self) -> timezone:
        """That of the latest turn."""
        items = self.index.items
        rows = (self.own_turns & (self.standing == CURRENT)).nonzero()[0][::-1]
        if not len(rows):
            return UTC
        latest = self.index.chunk(rows[items["said"][rows].argmax()])
        return timezone(timedelta(seconds=latest.utc_offset))

    def narrowed(self, where: Metadata | None, without: Collection[str] = ()) -> "Visible":
        """The same view with only the items that match, and some facts treated as absent."""
        if not where and not without:
            return self
        view = copy.copy(self)
        view.standing, view._corpora = self.standing.copy(), {}
        vars(view).pop("_holding", None)
        rows = self.index.rows
        view._hide(view.standing, [rows[fact] for fact in without if fact in rows])
        if where:
            allowed = np.array([matches(text, where) for text in self.index.metadata])
            view.standing[~allowed[self.editions.metadata]] = UNSEEN
        return view

    def corpus(self, history: bool) -> Corpus:
        """What a search may return: what is current or upcoming, and with `history` the past."""
        if history not in self._corpora:
            eligible = (self.standing != UNSEEN) & (
                self.standing <= (PAST if history else UPCOMING)
            )
            past = ((self.standing == PAST) & (self.edge != NONE)).nonzero()[0]
            self._corpora[history] = Corpus(self.index, eligible, past)
        return self._corpora[history]

    def outcome(self, row: int) -> Outcome | None:
        return OUTCOMES[int(self._outcome[row])]

    def wording(self, row: int) -> int:
        """The fact to show for this one: itself, unless it has been restated in other words."""
        edge = self.edge.item(row)
        shown = row if edge == NONE else self._wording.item(edge)
        if shown == row or self.standing[shown] in (UNSEEN, HIDDEN):
            return row
        texts = {normalise(self.index.fact(fact).text) for fact in (row, shown)}
        return shown if len(texts) > 1 else row

    def about(self, subject: str) -> Array:
        """The facts whose subject goes by this name, each value once."""
        index, roots, entity = self.index, self._roots, self.entity(subject)
        named = index.aliases["target"][self._aliases & (roots[index.aliases["source"]] == entity)]
        live = self._believed.nonzero()[0]
        edges = live[np.isin(roots[index.edges["about"][live]], [entity, *roots[named]])]
        return np.unique(self._wording[self.edge[index.edges["fact"][edges]]])

    def entity(self, name: str) -> int:
        """The entity of a name, after merges, or `NONE`."""
        ids, names = (name_id(one.space, name) for one in self._scope.each(name)), self.index.names
        return next((int(self._roots[names[i]]) for i in ids if i in names), NONE)

    def meanings(self, name: int) -> list[int]:
        """The entities that the reader may mean by a name."""
        aliases = self.index.aliases
        targets = aliases["target"][self._aliases & (aliases["source"] == name)]
        return list(dict.fromkeys(self._roots[[name, *targets]].tolist()))

    def entities_of(self, row: int) -> list[int]:
        fact, names = self.index.fact(row), self.index.names
        ids = [*dict(names_in(fact)), *fact.entities_at(self._scope.known_at)]
        return [int(self._roots[names[i]]) for i in ids if i in names]

    def holding_at(self, moment: int, eligible: Array) -> "Visible":
        """The same view, for a walk over what held at an earlier moment.

        A slot that had no value then keeps its present one, which may be true of any time.
        """
        view, edges = copy.copy(self), self.index.edges
        rows = (self.edge != NONE).nonzero()[0]
        edge = self.edge[rows]
        held = (edges["start"][edge] <= moment) & (moment < edges["end"][edge])
        held &= self._wording[edge] == rows
        view._holding = self._holding.copy()
        view._holding[rows[np.isin(edges["slot"][edge], edges["slot"][edge[held]])]] = False
        view._holding[rows[held & eligible[rows]]] = True
        return view

    def steps_from(self, entities: Array) -> tuple[Array, Array, Array]:
        """For each step that holds: which entity it leaves, its place, and where it leads."""
        merged, steps = self._merged, self.index.graph.steps
        which, places = steps.find_all(entities)
        if len(merged):
            also, member = join(entities, self._roots[merged])
            more, other_places = steps.find_all(merged[member])
            which, places = np.append(which, also[more]), np.append(places, other_places)
        holds = self._holding[steps["row"][places]]
        return which[holds], places[holds], self._roots[steps["to"][places[holds]]]

    @cached_property
    def _holding(self) -> Array:
        """Which items are facts that hold, each value in one wording."""
        holding: Array = (self.standing == CURRENT) & (self.edge != NONE)
        rows = holding.nonzero()[0]
        shown = self._wording[self.edge[rows]]
        holding[rows] = (shown == rows) | ~holding[shown]
        return holding

    def summary_of(self, session: int) -> int | None:
        items = self.index.items
        rows = (items["session"] == session).nonzero()[0]
        rows = rows[(items["sort"][rows] == SUMMARY) & (self.standing[rows] == CURRENT)]
        return int(rows[0]) if len(rows) else None

    def facts_from(self, chunk: int) -> list[int]:
        """The claims drawn from a passage that the reader knows of."""
        return list(filter(self.standing.item, self.index.claims_by_chunk.rows(chunk).tolist()))

    def facts_in(self, session: int) -> list[int]:
        items = self.index.items
        rows = (items["session"] == session).nonzero()[0]
        return [row for row in rows[items["sort"][rows] == CLAIM].tolist() if self.standing[row]]

    def version(self, row: int) -> int | None:
        """A fact's place in its slot's timeline, from 1."""
        edges, edge = self.index.edges, self.edge.item(row)
        if edge == NONE:
            return None
        if len(rivals := self._in_slot_of(edge)) == 1:
            return 1
        in_order = rivals[np.lexsort((edges["fact"][rivals], edges["start"][rivals]))]
        return 1 + int(in_order.tolist().index(edge))

    def closer(self, row: int) -> int | None:
        """The fact that replaced or ended this one."""
        edge = self.edge.item(row)
        closer = NONE if edge == NONE else self.index.edges["closer"].item(edge)
        return None if closer == NONE else closer

    def heir(self, row: int) -> int | None:
        """The current fact that stands where a replaced one stood."""
        if (closer := self.closer(row)) is None or self.index.items["sort"].item(closer) != CLAIM:
            return None
        if self.standing.item(closer) == CURRENT:
            return closer
        facts = self.index.edges["fact"][self._in_slot_of(self.edge[row])]
        current = facts[self.standing[facts] == CURRENT]
        return int(current[0]) if len(current) == 1 else None

    def linked(self, row: int) -> list[int]:
        """The facts that this one extends or follows from, and those that do so from it."""
        facts, others = self.index.links["fact"], self.index.links["other"]
        return [*others[facts == row].tolist(), *facts[others == row].tolist()]

    def is_outdated(self, row: int) -> bool:
        """Whether a document's fact fails for some other reason than the document's own words."""
        index, session = self.index, self.index.items["session"]
        if self.standing[row] in (UNTRUE, HIDDEN):
            return self.outcome(row) != "unfounded"
        edges = index.edges_by_slot.rows(index.names.get(index.fact(row).slot, NONE))
        rivals = index.edges["fact"][edges[self._believed[edges]]]
        own = (session[rivals] == session[row]) & (self.standing[rivals] == CURRENT)
        return bool(self.standing[index.items["chunk"][row]] == CURRENT and not own.any())

    def _in_slot_of(self, edge: int) -> Array:
        rows = self.index.edges_by_slot.rows(self.index.edges["slot"].item(edge))
        believed: Array = rows[self._believed[rows]]
        return believed

    def _readable(self, table: Table) -> Array:
        audience = table["audience"]
        readable: Array = (audience == 0) | (audience == self._mine)
        return readable & (table["recorded"] <= self._known)

    def _followed(self, table: Table) -> Array:
        """Which Edges, or which Verdicts, are in force on the timelines that the reader follows."""
        overlays = self.index.overlays
        has_own = np.isin(table["slot"], overlays["slot"][self._readable(overlays)])
        followed: Array = is_followed(table["audience"] == 0, has_own)
        return followed & self._readable(table) & (self._known < table["expired"])

    @cached_property
    def _aliases(self) -> Array:
        """Which aliases are in force for the reader."""
        return self._readable(self.index.aliases) & (self._known < self.index.aliases["expired"])

    @cached_property
    def _roots(self) -> Array:
        """For each name, one that stands for it and for all the other names of its entity."""
        aliases, same = self.index.aliases, self.index.graph.same_name
        merges = self._aliases & aliases["merges"]
        a = np.concatenate((aliases["source"][merges], same["a"]))
        b = np.concatenate((aliases["target"][merges], same["b"]))
        return components(len(self.index.names), a, b)

    @cached_property
    def _merged(self) -> Array:
        """The names for which another stands, in the order of those."""
        merged = (self._roots != np.arange(len(self._roots))).nonzero()[0]
        ordered: Array = merged[np.argsort(self._roots[merged], kind="stable")]
        return ordered

    def _standing(self, phase: Array) -> Array:
        items, edges = self.index.items, self.index.edges
        sort, said = items["sort"], self.editions.said() <= self._now
        seen = self._readable(items) & said
        standing: Array = (seen & (sort <= REPLY)) * np.int8(CURRENT)
        summaries = (seen & (sort == SUMMARY)).nonzero()[0][::-1]
        standing[summaries[np.unique(items["session"][summaries], return_index=True)[1]]] = CURRENT
        standing[seen & (sort == ENDING) & (phase == 0)] = PAST
        standing += (phase == HOLDS) * np.int8(CURRENT) + (phase == OVER) * np.int8(PAST)
        ahead = (phase == AHEAD).nonzero()[0]
        standing[ahead] = np.where(said[ahead], UPCOMING, LATER)

        judged = (self._outcome != 0).nonzero()[0]
        for outcome, value in _STANDING.items():
            rows = judged[self._outcome[judged] == OUTCOMES.index(outcome)]
            standing[rows] = np.where(said[rows], PAST, LATER) if value == PAST else value

        replaced = self.editions.rows[self.editions.replaced]
        standing[replaced[np.isin(standing[replaced], (CURRENT, UPCOMING))]] = PAST

        marks = self.index.marks
        known = self._readable(marks).nonzero()[0][::-1]
        rows, last = np.unique(marks["fact"][known], return_index=True)
        forgotten, held = marks["forgotten"][known[last]], self.edge[rows] != NONE
        # A fact that has come back into force since it was forgotten is recalled again.
        forgotten[held] &= (
            edges["end"][self.edge[rows[held]]] <= marks["recorded"][known[last[held]]]
        )
        self._hide(standing, rows[forgotten].tolist())
        return standing

    def _hide(self, standing: Array, rows: list[int]) -> None:
        """Hide some facts, and those that restate them."""
        if rows:
            hidden = np.zeros(len(standing), np.bool_)
            hidden[rows] = True
            held = (self.edge != NONE).nonzero()[0]
            hidden[held] |= hidden[self.index.edges["fact"][self.edge[held]]]
            standing[hidden & (standing != UNSEEN)] = HIDDEN


def _time_to_next(times: Array, now: int) -> int:
    """How long it is until the first of these that is after `now`."""
    # Without a sign, the gaps to earlier times are the longest of all.
    return 1 + int((times - (now + 1)).view(np.uint64).min(initial=np.iinfo(np.int64).max))
