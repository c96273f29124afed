"""Keeps a slot's cuts and stretches in Tail nodes, of which a write reads and changes few.

The slot's own Tail lists the cuts. A long run of them is *folded*: it has a Tail of its own, and is
listed as one cut, until a window reaches into it.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from graphmem.ledger.stretches import Anchor, Cut, Lane, Stretch, Window
from graphmem.ledger.write import Write
from graphmem.store.records import TailRecord
from graphmem.text import digest

LaneKey = tuple[str, str]
"""An audience, and the value if the slot holds many."""
FOLD = 24
"""The fewest cuts that are folded together."""
_KEPT_OPEN = 2
"""So many of the last cuts are never folded, since most claims come last."""


@dataclass(frozen=True)
class LaneTails:
    write: Write
    slot: str
    key: LaneKey

    def id(self, cut: Cut) -> str:
        return digest(self.slot, *self.key, cut.start, *["folded"] * cut.folded)

    def stretch_ids(self, cuts: Sequence[Cut]) -> list[str]:
        """A folded cut gives the first of its stretches."""
        return [self.id(cut._replace(folded=False)) for cut in cuts]

    def stretches(self, cuts: Sequence[Cut]) -> list[Stretch]:
        stored = ((json.loads(t.anchor), t.facts) for t in self._read(self.stretch_ids(cuts)))
        return [Stretch(anchor and Anchor(*anchor), facts) for anchor, facts in stored]

    def unfolded(self, folded: Sequence[Cut]) -> dict[Cut, list[Cut]]:
        runs = (json.loads(tail.cuts) for tail in self._read(list(map(self.id, folded))))
        return {cut: [Cut(*c) for c in run] for cut, run in zip(folded, runs, strict=True)}

    def put_stretches(self, window: Window) -> None:
        lane, stretches = window.remade
        for cut, stretch in zip(lane.cuts[window.first :], stretches, strict=False):
            if not window.news or stretch not in window.stretches:
                self._put(cut, anchor=json.dumps(stretch.anchor), facts=stretch.facts)

    def put_cuts(self, old: Sequence[Cut], new: Sequence[Cut]) -> list[Cut]:
        """Drop the Tails that only `old` needs. Returns `new`, folded."""
        gone = set(old) - set(new)
        opened = self.unfolded([cut for cut in gone if cut.folded])
        listed = []
        for run in _runs(new):
            listed.append(cut := _folded(run) if len(run) > 1 else run[0])
            if len(run) > 1 and opened.get(cut) != run:
                self._put(cut, cuts=json.dumps(run), stretches=list(map(self.id, run)))
        kept = {*new, *listed}
        if gone := gone.union(*opened.values()) - kept:
            self.write.drop_tails(set(map(self.id, gone)) - set(map(self.id, kept)))
        return listed

    def _read(self, ids: list[str]) -> list[Any]:
        self.write.lookup.load(Tail=ids)
        return [self.write.lookup.get("Tail", i)[0] for i in ids]

    def _put(self, cut: Cut, **fields: Any) -> None:
        self.write.put("Tail", TailRecord(id=self.id(cut), space=self.write.space, **fields))


def read_lanes(write: Write, slot: str) -> dict[LaneKey, Lane]:
    return {
        (audience, value): Lane([Cut(*cut) for cut in cuts], *strikes)
        for tail in write.lookup.get("Tail", slot)
        for audience, value, cuts, *strikes in json.loads(tail.lanes or "[]")
    }


def put_lanes(
    write: Write, slot: str, old: Mapping[LaneKey, Lane], new: Mapping[LaneKey, Lane]
) -> None:
    if new == old:
        return
    tails, lanes = {key: LaneTails(write, slot, key) for key in old.keys() | new.keys()}, {}
    for key in sorted(tails):
        cuts = tails[key].put_cuts(
            *(found[key].cuts if key in found else () for found in (old, new))
        )
        if key in new:
            lanes[key] = new[key]._replace(cuts=cuts)
    if lanes != old:
        listed = json.dumps([[*key, *lane] for key, lane in lanes.items()])
        ids = [tails[key].id(cut) for key, lane in lanes.items() for cut in lane.cuts]
        write.put("Tail", TailRecord(id=slot, space=write.space, lanes=listed, stretches=ids))


def _runs(cuts: Sequence[Cut]) -> Iterator[list[Cut]]:
    """All the cuts: those to be folded in runs of about one length, and the others singly."""
    for folded, group in groupby(cuts[:-_KEPT_OPEN], lambda cut: cut.folded):
        run = list(group)
        parts = len(run) if folded or len(run) < FOLD else len(run) // FOLD
        ends = (len(run) * part // parts for part in range(parts + 1))
        yield from (run[start:end] for start, end in pairwise(ends))
    yield from ([cut] for cut in cuts[-_KEPT_OPEN:])


def _folded(run: list[Cut]) -> Cut:
    earliest, latest = min(cut.earliest for cut in run), max(cut.latest for cut in run)
    return run[0]._replace(earliest=earliest, latest=latest, folded=True)
