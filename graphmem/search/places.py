"""Each fact's place on the timelines that a reader follows: its Edge, or why it has none.

Only the slots that differ from the last reading of the same index are worked out, so a write to a
large space costs the next reader little. That rests on a fact's being in one slot at a time.
"""

from weakref import WeakKeyDictionary

import numpy as np

from graphmem.search.index import NONE, OUTCOMES, Index
from graphmem.search.tables import Array

AHEAD, HOLDS, OVER = 1, 2, 3
"""Where the present is to an Edge. 0 is for one that is not believed."""
_FAR = np.iinfo(np.int64).max // 2

_latest: WeakKeyDictionary[Index, "Places"] = WeakKeyDictionary()


class Places:
    """`edge`, `phase` and `outcome` have an entry for each item. Nothing changes them later."""

    def __init__(self) -> None:
        self.edge = np.zeros(0, np.int32)
        """The one in force, else the next, else the last, else `NONE`."""
        self.phase, self.outcome = np.zeros(0, np.int8), np.zeros(0, np.int8)
        self.wording = np.zeros(0, np.int32)
        """For each Edge, the fact whose words it is shown in."""
        self._edge_states, self._verdict_states = np.zeros(0, np.int8), np.zeros(0, np.int8)
        """All that the rest depends on: 1 if in force, and 1 more for each of its times past."""

    @classmethod
    def of(cls, index: Index, believed: Array, followed: Array, now: int) -> "Places":
        """`believed` picks the Edges, and `followed` the Verdicts."""
        edges, verdicts, size = index.edges, index.verdicts, index.items.size
        last, new = _latest.get(index) or cls(), cls()
        new._edge_states = believed * (
            np.int8(AHEAD) + (edges["start"] <= now) + (edges["end"] <= now)
        )
        new._verdict_states = followed * (np.int8(1) + (verdicts["words_from"] <= now))
        new.edge = _padded(last.edge, size, NONE)
        new.phase, new.outcome = _padded(last.phase, size), _padded(last.outcome, size)
        new.wording = np.concatenate((last.wording, edges["fact"][len(last.wording) :]))

        slots = []
        for table, was, is_now in (
            (edges, _padded(last._edge_states, edges.size), new._edge_states),
            (verdicts, _padded(last._verdict_states, verdicts.size), new._verdict_states),
        ):
            rows = (was != is_now).nonzero()[0]
            slots.append(table["slot"][rows])
            facts = table["fact"][rows[was[rows] > 0]]
            new.edge[facts], new.phase[facts], new.outcome[facts] = NONE, 0, 0
        changed = np.unique(np.concatenate(slots))
        rows = index.edges_by_slot["row"][index.edges_by_slot.find_all(changed)[1]]
        new.wording[rows] = edges["fact"][rows]
        judged = (followed & np.isin(verdicts["slot"], changed)).nonzero()[0]
        new._place(index, np.sort(rows[believed[rows]]), judged, now)
        _latest[index] = new
        return new

    def _place(self, index: Index, live: Array, judged: Array, now: int) -> None:
        """Work out whole slots from their Edges and Verdicts."""
        edges, verdicts = index.edges, index.verdicts
        self.outcome[verdicts["fact"][judged]] = verdicts["outcome"][judged]
        rows = judged[verdicts["outcome"][judged] == OUTCOMES.index("restates")]
        rows = rows[np.argsort(verdicts["words_from"][rows], kind="stable")]
        named = live[np.isin(edges["interval"][live], verdicts["interval"][rows])]
        named = named[np.argsort(edges["interval"][named])]
        restated = named[edges["interval"][named].searchsorted(verdicts["interval"][rows])]

        facts = np.concatenate((edges["fact"][live], verdicts["fact"][rows]))
        supported = np.concatenate((live, restated))
        starts, phases = edges["start"][supported], self._edge_states[supported]
        order = np.argsort(np.where(phases == OVER, starts, _FAR - starts), kind="stable")
        self.edge[facts[order]], self.phase[facts[order]] = supported[order], phases[order]

        begun = verdicts["words_from"][rows] <= np.maximum(now, edges["start"][restated])
        begun &= verdicts["rewords"][rows]
        self.wording[restated[begun]] = verdicts["fact"][rows[begun]]


def _padded(array: Array, size: int, value: int = 0) -> Array:
    return np.concatenate((array, np.full(size - len(array), value, array.dtype)))
