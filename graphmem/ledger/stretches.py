"""Cuts a long timeline into stretches, so that a claim is settled among its neighbours alone.

A *lane* is the claims that compete in one audience's timeline. It is cut at *anchors*: claims that
nothing strikes, at whose start no other claim starts or vouches, and that come between no claim and
its target. An anchor wins at its start whatever else is said, so little that precedes it matters:

- If it changes the value that the claim before it set, nothing does. It is *firm*.
- If it restates a value, only the claim that opened the run does, and the latest to word it.

A strike acts on the timeline of what was said before it. So a cut serves only if each strike finds
there either the anchor, or nothing that lies after it.

A `Window` is some stretches in a row. If its timeline, with the new claims, still has the anchors
at its ends, that is the lane's timeline there, and the rest is as it was. If not, it is widened.

Times and ranks are integers here. `tails` stores the cuts.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise
from typing import NamedTuple

from graphmem.store.records import FactRecord
from graphmem.temporal.claims import Claim, Interval, Timeline

SIZE = 8
"""The fewest facts between two cuts."""
_EPOCH, _TICK = datetime.min.replace(tzinfo=UTC), timedelta(microseconds=1)
_LAST = 2**160
"""After every time and every rank."""


class Anchor(NamedTuple):
    id: str
    carried: list[str]
    """If it restates a value: the claims that opened the run and last worded it."""
    since: int
    """When its run began."""
    ending: str
    """How its run ends. Facts outside a window may depend on that."""


class Cut(NamedTuple):
    """Where a stretch starts, with the ranks of its anchor and of its first and last said facts."""

    start: int
    firm: bool
    rank: int
    earliest: int
    latest: int
    folded: bool = False
    """Whether it stands for a run of cuts, as if their stretches were one."""


Unfold = Callable[[Sequence[Cut]], Mapping[Cut, list[Cut]]]
"""Reads the runs that folded cuts stand for."""


class Stretch(NamedTuple):
    anchor: Anchor | None
    """The first stretch has none."""
    facts: list[str]


class Lane(NamedTuple):
    """Its cuts, and the ranks of its first strike, its last, and the last that names no claim."""

    cuts: Sequence[Cut] = (Cut(-1, True, -1, _LAST, _LAST),)
    first_strike: int = _LAST
    last_strike: int = -1
    last_search: int = -1

    def with_strikes(self, facts: Iterable[FactRecord]) -> "Lane":
        strikes = [(_rank(fact), fact.target_id) for fact in facts if is_strike(fact)]
        return self._replace(
            first_strike=min([self.first_strike, *(rank for rank, _ in strikes)]),
            last_strike=max([self.last_strike, *(rank for rank, _ in strikes)]),
            last_search=max([self.last_search, *(rank for rank, target in strikes if not target)]),
        )


@dataclass
class Window:
    """The stretches of a lane from `first` up to, but not including, `last`."""

    lane: Lane = field(default_factory=Lane)
    news: Sequence[FactRecord] = ()
    first: int = 0
    last: int = 1
    stretches: list[Stretch] = field(default_factory=list)
    inside: set[str] = field(default_factory=set)
    """The facts whose Edges, Verdicts and links it decides."""
    border: set[str] = field(default_factory=set)
    """The other facts that its timeline needs."""
    remade: tuple[Lane, list[Stretch]] = field(init=False)
    """Set by `recut`: the lane, and the stretches that take the place of the window's."""

    @classmethod
    def around(
        cls, lane: Lane, news: Sequence[FactRecord], times: list[datetime], unfold: Unfold
    ) -> "Window":
        """`times` are where the news are likely to act. A wrong guess only costs a widening."""
        window = cls(lane, news)
        # A withdrawal changes what every strike found, and so may a claim that a search could find.
        redone = any(f.action == "withdraw" or _rank(f) <= lane.last_search for f in news)
        window._cover(_micros(min(times)), _micros(max(times)), _LAST if redone else 0, unfold)
        return window

    def widen(self, unfold: Unfold) -> None:
        """By its own width on each side."""
        first, last = self.lane.cuts[self.first], self.lane.cuts[self.last - 1]
        self._cover(first.start + 1, last.start, self.last - self.first, unfold)

    def _cover(self, since: int, until: int, more: int, unfold: Unfold) -> None:
        """Two times, `more` stretches on each side, and on as far as the next cuts that serve."""
        lane, cuts = self.lane.with_strikes(self.news), self.lane.cuts
        starts = [cut.start for cut in cuts]
        earliest = list(accumulate((cut.earliest for cut in reversed(cuts)), min))[::-1]
        first_new = min(map(_rank, self.news))

        def serves(at: int, new: int = _LAST) -> bool:
            known = cuts[at].rank < lane.first_strike or cuts[at].rank <= min(earliest[at], new)
            return known and (cuts[at].firm or lane.last_strike < new < _LAST)

        first, last = bisect_left(starts, since) - 1 - more, bisect_right(starts, until) + more
        self.first = next((at for at in range(first, 0, -1) if serves(at, first_new)), 0)
        self.last = next(filter(serves, range(last, len(cuts))), len(cuts))
        if runs := unfold([cut for cut in cuts[self.first : self.last] if cut.folded]):
            self.lane = self.lane._replace(cuts=[c for cut in cuts for c in runs.get(cut, [cut])])
            self._cover(since, until, more, unfold)

    @property
    def left(self) -> Anchor | None:
        return self.stretches[0].anchor if self.first else None

    @property
    def right(self) -> Anchor | None:
        return self.stretches[-1].anchor if self.last < len(self.lane.cuts) else None

    @property
    def cuts(self) -> Sequence[Cut]:
        """Those of its stretches, and the next."""
        return self.lane.cuts[self.first : self.last + 1]

    def fill(self, stretches: list[Stretch]) -> None:
        """Give it the stretches of its `cuts`."""
        self.stretches = stretches
        self.inside = {i for stretch in stretches[: self.last - self.first] for i in stretch.facts}
        self.inside |= {fact.id for fact in self.news}
        self.border = {*(self.left.carried if self.left else ())}
        self.border |= {self.right.id} if self.right else set()

    def standing_in(self, claims: list[Claim]) -> list[Claim]:
        """Those that the first anchor carries keep only what the rest of their run needs."""
        if not self.left:
            return claims
        start, carried = _EPOCH + self.left.since * _TICK, self.left.carried
        return [
            Claim(c.id, c.value, c.said, c.order, start, words=c.words) if c.id in carried else c
            for c in claims
        ]

    def recut(self, facts: Sequence[FactRecord], claims: Sequence[Claim], result: Timeline) -> bool:
        """Cut it again, given its timeline. False if it is too narrow."""
        cuts, left, right = self.lane.cuts, self.left, self.right
        places, anchors = _survey(facts, claims, result)
        if (left or right) and not self._suffices(facts, claims, result, places, anchors):
            return False
        made = [cuts[self.first]._replace(earliest=_LAST, latest=-1)]
        stretches = [Stretch(left, [])]
        inside = [fact for fact in facts if fact.id in self.inside]
        for fact in sorted(inside, key=lambda fact: (places[fact.id], fact.id not in anchors)):
            rank = _rank(fact)
            if fact.id in anchors and len(stretches[-1].facts) >= SIZE:
                anchor, firm = anchors[fact.id]
                made.append(Cut(places[fact.id], firm, rank, rank, rank))
                stretches.append(Stretch(anchor, []))
            stretches[-1].facts.append(fact.id)
            start, firm, own, earliest, latest, _ = made[-1]
            made[-1] = Cut(start, firm, own, min(earliest, rank), max(latest, rank))
        if not right:  # Then most appends leave the cuts as they are.
            made[-1] = made[-1]._replace(latest=_LAST)
        lane = self.lane._replace(cuts=[*cuts[: self.first], *made, *cuts[self.last :]])
        self.remade = lane.with_strikes(inside), stretches
        return True

    def _suffices(
        self,
        facts: Sequence[FactRecord],
        claims: Sequence[Claim],
        result: Timeline,
        places: dict[str, int],
        anchors: dict[str, tuple[Anchor, bool]],
    ) -> bool:
        cuts, left, right = self.lane.cuts, self.left, self.right
        if left and (left.id not in anchors or anchors[left.id][0] != left):
            return False
        if right and not (right.id in anchors and anchors[right.id][1]):
            return False
        start, end = cuts[self.first].start, cuts[self.last].start if right else _LAST
        if not all(start <= places[i] < end for i in self.inside):
            return False
        news = {fact.id for fact in self.news}
        for claim in (claim for claim in claims if claim.id in news):
            targets = claim.supersedes, claim.strike and claim.strike.id
            if any(target and target not in places for target in targets):
                return False
            if claim.strike and not claim.strike.id:  # It takes the last said that matches.
                struck = (f for f in facts if (claim.id, f.id, "corrects") in result.links)
                outside = max(cut.latest for cut in (*cuts[: self.first], *cuts[self.last :]))
                if max(map(_rank, struck), default=-1) <= outside:
                    return False
        return True


def is_strike(fact: FactRecord) -> bool:
    return fact.link == "corrects" or fact.action == "retract"


def _survey(
    facts: Sequence[FactRecord], claims: Sequence[Claim], result: Timeline
) -> tuple[dict[str, int], dict[str, tuple[Anchor, bool]]]:
    """By id: where each fact lies in valid time; and the anchors, with whether each is firm."""
    dated = [*result.standing, *result.struck]
    places = {fact.id: _micros(fact.document_date) for fact in facts}
    places |= {claim.id: _micros(claim.start) for claim in dated}
    if any(fact.extends or fact.premises or fact.passage is not None for fact in facts):
        return places, {}  # Other slots, or a document's editions, move their dates.
    ties = [(n, o) for n, o, effect in result.links if effect in ("corrects", "retracts")]
    targets, reaches = dict(sorted(ties)), {claim.id: _reach(claim) for claim in dated}
    for claim in sorted(claims, key=lambda claim: claim.rank):
        if claim.id not in reaches:  # It only strikes.
            places[claim.id] = reaches[claim.id] = places[targets.get(claim.id, claim.id)]
        if claim.supersedes in places:
            ties.append((claim.id, claim.supersedes))
    spans = [(places[i], reach, i) for i, reach in reaches.items()]
    between = (sorted((places[a], places[b])) for a, b in ties)
    spans = sorted(spans + [(a + 1, b - 1, "") for a, b in between if a + 1 < b])
    alone = list(_alone(spans, result))
    firm = {claim.id: is_firm for claim, is_firm in alone}
    found = _anchors(result, [claim for claim, _ in alone])
    return places, {anchor.id: (anchor, firm[anchor.id]) for anchor in found}


def _alone(spans: list[tuple[int, int, str]], result: Timeline) -> Iterator[tuple[Claim, bool]]:
    """The plain claims whose start is in no other span, and whether each would be firm.

    A span is a claim's, by its id, or has no id and lies between a claim and its target.
    """
    plain = {c.id: c for c in result.standing if not c.strike and c.start < c.stop}
    reached, before = -1, None
    for (start, reach, i), (following, _, _) in pairwise([*spans, (_LAST, _LAST, "")]):
        this = plain.get(i) if reached < start < following else None
        if this and before and before.rank < this.rank and not this.ends:
            yield this, this.denies(before) and (before.ends or before.value != this.value)
        elif this:
            yield this, False
        reached, before = max(reached, reach), this if i else before


def _anchors(result: Timeline, candidates: list[Claim]) -> Iterator[Anchor]:
    runs, standing = result.intervals, {claim.id: claim for claim in result.standing}
    wanted = {claim.id for claim in candidates}
    after: Interval | None = None
    for run in reversed(runs):
        if not (after and (after.start, after.claim.value) == (run.end, run.claim.value)):
            lasts = run.end
        heir = run.closed_by or (after and after.claim)
        ending = f"{_micros(run.end)} {_micros(lasts)} {heir and heir.id}"
        after, latest = run, run.claim
        for claim in sorted(map(standing.__getitem__, run.support), key=lambda claim: claim.start):
            if claim.id in wanted and claim.start >= run.start:
                carried = sorted({run.claim.id, latest.id} - {claim.id})
                yield Anchor(claim.id, carried, _micros(run.start), ending)
            latest = max(latest, claim, key=lambda claim: claim.rank)
    for claim in (claim for claim in candidates if claim.ends):
        # A run that is open goes on, and one that has lapsed is still linked to the next.
        begun = bisect_left(runs, claim.start, key=lambda run: run.start)
        if not begun or (runs[begun - 1].closed_by and runs[begun - 1].end <= claim.start):
            yield Anchor(claim.id, [], 0, "")


def _reach(claim: Claim) -> int:
    """The last moment that it vouches for."""
    if claim.stated_end:
        return max(_micros(claim.start), _micros(claim.stated_end) - 1)
    return _micros(max(claim.start, claim.said) if claim.ongoing else claim.start)


def _micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _TICK


def _rank(fact: FactRecord) -> int:
    return (_micros(fact.document_date) << 32 | fact.source_revision) << 48 | fact.position
