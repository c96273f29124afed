"""What one reader can see of an index at one point on each clock, and how each fact stands.

Ranking starts from here, so nothing outside a reader's view can move a score or break a tie.
"""

import copy
from collections.abc import Collection

import numpy as np

from graphmem.model import Metadata
from graphmem.query.present import matches
from graphmem.query.scope import Scope
from graphmem.search.corpus import Corpus
from graphmem.search.index import CLAIM, ENDING, NONE, REPLY, SUMMARY, WITHDRAWAL, Index
from graphmem.search.tables import Array, Table, micros
from graphmem.store.aliases import name_id

# How an item stands. A passage is CURRENT once it has been said.
UNSEEN = 0
"""Another reader's, not yet recorded or said, or taken back by a re-extraction."""
CURRENT = 1
UPCOMING = 2
PAST = 3
"""Replaced or ended."""
UNTRUE = 4
"""Corrected or retracted."""
HIDDEN = 5
"""Forgotten, or to be treated as absent."""
LATER = 6
"""Neither true nor said yet, in a view of the past."""

_NEVER = np.iinfo(np.int64).max


class Visible:
    """`standing` and `edge` have an entry for each item; `edge` is `NONE` where there is none."""

    def __init__(self, index: Index, scope: Scope) -> None:
        self.index = index
        self._scope = scope
        self._known = micros(scope.known_at)
        self._corpora: dict[bool, Corpus] = {}
        self._mine = index.audiences.get(scope.audience, 0)
        now = micros(scope.valid_at)
        items, edges = index.items, index.edges
        self._seen = self._readable(items)
        self._believed = self._believed_edges()
        self.live = self._believed.nonzero()[0]
        """The rows of the Edges that the reader believes."""
        starts, ends = edges["start"][self.live], edges["end"][self.live]
        self.edge = np.full(items.size, NONE, np.intp)
        # Of a fact's own Edges: the one in force, else the next, else the last.
        order = np.argsort(np.where(now < ends, _NEVER // 2 - starts, starts), kind="stable")
        self.edge[edges["fact"][self.live[order]]] = self.live[order]
        claims = self._seen & (items["sort"] == CLAIM)
        self._match_restatements((claims & (self.edge == NONE)).nonzero()[0], now)
        self.standing = self._standing(claims, now)
        moments = np.concatenate((starts, ends, items["said"]))
        self._since = moments.max(where=moments <= now, initial=-_NEVER)
        self._until = moments.min(where=moments > now, initial=_NEVER)

    def serves(self, scope: Scope) -> bool:
        """Whether a scope sees just the same: nothing starts or ends between the two times."""
        same = scope.reader == self._scope.reader and scope.known_at == self._scope.known_at
        return bool(same and self._since <= micros(scope.valid_at) < self._until)

    @property
    def nbytes(self) -> int:
        return 60 * self.index.items.size

    def narrowed(self, where: Metadata | None, without: Collection[str] = ()) -> "Visible":
        """The same view with only the items that match, and some facts treated as absent."""
        if not where and not without:
            return self
        view = copy.copy(self)
        view.standing, view._corpora = self.standing.copy(), {}
        rows = self.index.rows
        view._hide(view.standing, [rows[fact] for fact in without if fact in rows])
        if where:
            allowed = np.array([matches(text, where) for text in self.index.metadata])
            view.standing[~allowed[self.index.items["metadata"]]] = UNSEEN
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

    def about(self, subject: str) -> Array:
        """The facts whose subject is this entity, without restatements."""
        index = self.index
        code = index.names.get(name_id(self._scope.space, subject))
        if code is None:
            return np.zeros(0, np.intp)
        edges = self.live[index.edges["about"][self.live] == self._merged_names()[code]]
        return np.unique(index.edges["fact"][edges])

    def summary_of(self, session: int) -> int | None:
        items = self.index.items
        rows = (items["session"] == session).nonzero()[0]
        rows = rows[(items["sort"][rows] == SUMMARY) & (self.standing[rows] == CURRENT)]
        return int(rows[0]) if len(rows) else None

    def facts_from(self, chunk: int) -> list[int]:
        """The claims drawn from a passage that the reader knows of."""
        (rows,) = self.index.claims_by_chunk.find(chunk)
        return [row for row in rows.tolist() if self.standing[row]]

    def facts_in(self, session: int) -> list[int]:
        items = self.index.items
        rows = (items["session"] == session).nonzero()[0]
        return [row for row in rows[items["sort"][rows] == CLAIM].tolist() if self.standing[row]]

    def version(self, row: int) -> int | None:
        """A fact's place in its slot's timeline, from 1."""
        edges, edge = self.index.edges, self.edge[row]
        if edge == NONE:
            return None
        rivals = self._in_slot_of(edge)
        starts, start = edges["start"][rivals], edges["start"][edge]
        earlier = (starts < start) | (starts == start) & (
            edges["fact"][rivals] < edges["fact"][edge]
        )
        return 1 + int(np.count_nonzero(earlier))

    def closer(self, row: int) -> int | None:
        """The fact that replaced or ended this one."""
        edge = self.edge[row]
        closer = NONE if edge == NONE else int(self.index.edges["closer"][edge])
        return None if closer == NONE else closer

    def heir(self, row: int) -> int | None:
        """The current fact that stands where a replaced one stood."""
        edges, edge, closer = self.index.edges, self.edge[row], self.closer(row)
        if closer is None or self.index.items["sort"][closer] != CLAIM:
            return None
        if self.standing[closer] == CURRENT:
            return closer
        facts = edges["fact"][self._in_slot_of(edge)]
        current = facts[self.standing[facts] == CURRENT]
        return int(current[0]) if len(current) == 1 else None

    def _in_slot_of(self, edge: int) -> Array:
        (rows,) = self.index.edges_by_slot.find(self.index.edges["slot"][edge])
        believed: Array = rows[self._believed[rows]]
        return believed

    def _readable(self, table: Table) -> Array:
        audience = table["audience"]
        readable: Array = (audience == 0) | (audience == self._mine)
        return readable & (table["recorded"] <= self._known)

    def _believed_edges(self) -> Array:
        edges, overlays = self.index.edges, self.index.overlays
        live = self._readable(edges) & (self._known < edges["expired"])
        if len(own := overlays["slot"][self._readable(overlays)]):
            live &= (edges["audience"] != 0) | ~np.isin(edges["slot"], own)
        return live

    def _merged_names(self) -> Array:
        """For each name, the name that it stands for."""
        merges = self.index.merges
        names = np.arange(len(self.index.names))
        live = (merges["recorded"] <= self._known) & (self._known < merges["expired"])
        sources = merges["source"][live]
        names[sources] = merges["target"][live]
        for _ in range(len(sources).bit_length()):
            names[sources] = names[names[sources]]
        return names

    def _match_restatements(self, rows: Array, now: int) -> None:
        """Give each claim with no Edge the one that it vouches for: `store.covering`, in bulk."""
        if not len(rows):
            return
        items, edges, names = self.index.items, self.index.edges, self._merged_names()
        values = names[items["value"][rows]]
        live = self.live[np.isin(edges["value"][self.live], values)]
        if not len(live):
            return
        subjects = np.concatenate((edges["subject"][live], names[items["subject"][rows]]))
        predicates = np.concatenate((edges["predicate"][live], items["predicate"][rows]))
        slots = np.unique(subjects * len(names) + predicates, return_inverse=True)[1]
        topics = slots * len(names) + np.concatenate((edges["value"][live], values))
        theirs, ours = topics[: len(live)], topics[len(live) :]
        order = np.lexsort((edges["start"][live], theirs))
        live, theirs = live[order], theirs[order]
        # Complex numbers sort by their real part first: here by topic, then by time.
        starts, ends = theirs + 1j * edges["start"][live], theirs + 1j * edges["end"][live]
        first = ends.searchsorted(ours + 1j * items["start"][rows], "right")
        last = starts.searchsorted(ours + 1j * items["reach"][rows], "right") - 1
        nearest = ends.searchsorted(ours + 1j * now, "right").clip(first, last)
        self.edge[rows[first <= last]] = live[nearest[first <= last]]

    def _standing(self, claims: Array, now: int) -> Array:
        items, edges, seen = self.index.items, self.index.edges, self._seen
        sort, said = items["sort"], items["said"] <= now
        standing = np.zeros(items.size, np.int8)
        standing[seen & said & (sort <= REPLY)] = CURRENT
        summaries = (seen & said & (sort == SUMMARY)).nonzero()[0]
        latest = dict(zip(items["session"][summaries].tolist(), summaries.tolist(), strict=True))
        standing[list(latest.values())] = CURRENT
        # An ending that was said is history in itself; one made by `end` only closes its target.
        told = (items["chunk"] != NONE) | (items["target"] == NONE)
        standing[seen & said & (sort == ENDING) & told] = PAST

        held = (self.edge != NONE).nonzero()[0]
        edge = self.edge[held]
        begun = np.where(now < edges["end"][edge], CURRENT, PAST)
        ahead = np.where(said[held], UPCOMING, LATER)
        standing[held] = np.where(now < edges["start"][edge], ahead, begun)

        # A claim with no Edge was beaten outright, unless something struck it or a premise.
        unheld = (claims & (self.edge == NONE)).nonzero()[0]
        strikes = items["strikes"][seen & (items["strikes"] != 0)]
        struck = np.isin(items["slot"][unheld], strikes) | np.isin(unheld, self.index.links["fact"])
        standing[unheld] = np.where(struck, UNTRUE, np.where(said[unheld], PAST, LATER))
        targets = items["target"][seen & (items["strikes"] != 0)]
        targets = targets[(targets != NONE) & (self.edge[targets] == NONE)]
        standing[targets[seen[targets]]] = UNTRUE
        withdrawn = items["target"][seen & (sort == WITHDRAWAL)]
        standing[withdrawn[withdrawn != NONE]] = UNSEEN

        marks, known = self.index.marks, self._readable(self.index.marks)
        last = dict(zip(marks["fact"][known].tolist(), known.nonzero()[0].tolist(), strict=True))
        # A fact that has come back into force since it was forgotten is recalled again.
        ends = np.zeros(items.size, np.int64)
        ends[held] = edges["end"][edge]
        forgotten = ((row, mark) for row, mark in last.items() if marks["forgotten"][mark])
        self._hide(standing, [r for r, mark in forgotten if ends[r] <= marks["recorded"][mark]])
        return standing

    def _hide(self, standing: Array, rows: list[int]) -> None:
        """Hide some facts, and those that restate them."""
        if rows:
            hidden = np.zeros(len(standing), np.bool_)
            hidden[rows] = True
            held = (self.edge != NONE).nonzero()[0]
            hidden[held] |= hidden[self.index.edges["fact"][self.edge[held]]]
            standing[hidden & (standing != UNSEEN)] = HIDDEN
