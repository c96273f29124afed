"""The timeline function: from the claims of one slot to the intervals in which each value holds.

It is pure, and the order of its input does not matter. `docs/time.md` states its rules.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from graphmem.temporal.claims import FOREVER, Claim, Interval, Link, Timeline


def timeline(claims: Iterable[Claim], *, many: bool) -> Timeline:
    result = Timeline()
    _apply_strikes(sorted(claims, key=_rank), many, result)
    for lane in _lanes(result.standing, many):
        stated = _sweep([c for c in lane if c.within is None], result.links)
        pieces = [piece for c in lane if c.within is not None for piece in _clipped(c)]
        derived = _sweep(pieces + [c for c in lane if c.ends], result.links) if pieces else []
        result.intervals += stated
        result.intervals += [part for run in derived for part in _outside(run, stated)]
    result.intervals.sort(key=lambda run: (run.start, run.claim.rank))
    return result


def _sweep(claims: list[Claim], links: set[Link]) -> list[Interval]:
    """Walk valid time, with at most one value holding."""
    claims = [piece for claim in claims for piece in _as_published(claim)]
    starting = defaultdict(list)
    for claim in claims:
        if claim.start < claim.stop:
            starting[claim.start].append(claim)
    runs: list[Interval] = []
    run: Interval | None = None
    vouching: list[Claim] = []
    spoken: list[Claim] = []  # The run's claims that do not lapse, and the end that they give it.
    spoken_end = FOREVER
    for now in sorted({*starting, *(c.stop for c in claims)} - {FOREVER}):
        vouching = sorted([c for c in vouching if c.vouches(now)] + starting[now], key=_rank)
        # Only a stated end lets an earlier claim return.
        lapsed = run is not None and run.claim.lapses and run.claim.stop == now
        expiring = lapsed or (run is not None and run.end == now)
        contenders = [c for c in vouching if expiring or c.start == now]
        if lapsed and now < spoken_end:  # The value goes on, in the name of one who still says it.
            contenders = sorted({*contenders, *(c for c in spoken if now < c.stop)}, key=_rank)
        winners = _unbeaten(contenders, vouching, links)
        values = [c for c in winners if not c.ends]

        if run and (closer := next((c for c in reversed(winners) if run.yields_to(c)), None)):
            run.end, run.closed_by = now, closer
            links.add(Link(closer.id, run.claim.id, closer.effect))
            run = None
        elif run and (lapsed or (expiring and not values)):
            run.end, run = now, None
        if values:
            if run is None:
                run, spoken, spoken_end = Interval(values[0], now), [], now
                if runs and runs[-1].closed_by is None and values[0].start == now:
                    links.add(Link(values[0].id, runs[-1].claim.id, "replaces"))
                runs.append(run)
            if said := [c for c in values if not c.lapses]:
                # A restatement keeps the stated end, unless it states another.
                stops = [c.stop for c in said if c.stop < FOREVER]
                spoken_end = stops[-1] if stops else FOREVER if spoken_end <= now else spoken_end
                spoken += said
            run.end = max([spoken_end, *(c.stop for c in values if c.lapses)])
            run.support.update(c.id for c in values)
        # What an open-ended claim has beaten never returns.
        vouching = _unbeaten(vouching, [c for c in vouching if c.stop == FOREVER], set())
    return runs


def _unbeaten(claims: list[Claim], rivals: list[Claim], links: set[Link]) -> list[Claim]:
    """The claims that no rival said later contradicts. `rivals` is in the order said."""
    strongest = sorted({(r.value, r.ends, r.supersedes): r for r in rivals}.values(), key=_rank)
    unbeaten = []
    for claim in claims:
        later = range(bisect_right(strongest, claim.rank, key=_rank), len(strongest))
        winner = next((strongest[i] for i in later if strongest[i].denies(claim)), None)
        if winner is None:
            unbeaten.append(claim)
        elif not claim.ends:
            links.add(Link(winner.id, claim.id, winner.effect))
    return unbeaten


def _apply_strikes(claims: list[Claim], many: bool, result: Timeline) -> None:
    """Set apart what was corrected, retracted, or superseded before it began.

    A value may share its id with an ending of the value that it replaces. That ending outlasts
    the value's corrections, and goes when the last of them is retracted.
    """
    by_id, links = {c.id: c for c in reversed(claims)}, result.links
    struck: set[tuple[str, bool]] = set()
    first_ids: dict[str, str] = {}  # For each correction, where its chain of corrections began.
    kept: list[Claim] = []
    for claim in claims:
        target = by_id.get(claim.supersedes or "")
        if target and target.rank < claim.rank and target.start > claim.start:
            struck |= {(target.id, False), (target.id, True)}
            links.add(Link(claim.id, target.id, "replaces"))
        if claim.strike:
            earlier = [c for c in kept if (c.id, c.ends) not in struck]
            wrong, run = _mistakes(claim, earlier, by_id, many)
            struck.update((c.id, c.ends) for c in wrong)
            if claim.strike.effect == "retracts":
                struck.update((first_ids.get(c.id, c.id), True) for c in wrong)
            links.update(Link(claim.id, c.id, claim.strike.effect) for c in wrong)
            if wrong:
                run = run or _would_be_run(wrong[0], earlier, many)
                claim = by_id[claim.id] = _inherit(claim, wrong[0], run)
                first_ids[claim.id] = first_ids.get(wrong[0].id, wrong[0].id)
        if claim.value is not None or claim.ends:
            kept.append(claim)
    for claim in kept:
        (result.struck if (claim.id, claim.ends) in struck else result.standing).append(claim)


def _mistakes(
    claim: Claim, earlier: list[Claim], by_id: dict[str, Claim], many: bool
) -> tuple[list[Claim], Interval | None]:
    """The claim that `claim` strikes, then the restatements that fall with it; and their run."""
    assert claim.strike is not None
    target_id, value, effect = claim.strike
    if target_id is not None:
        target = by_id.get(target_id)
    else:
        named = (c for c in earlier if not c.ends and (c.value == value or not (value or many)))
        target = max(named, key=_rank, default=None)
    if target is None:
        return [], None
    bearing = (c for c in earlier if c.value == target.value or c.start > target.start)
    if target.stop == FOREVER and all(c is target for c in bearing):
        return [target], None  # Nothing repeats it or can close it, so its run is not needed.
    runs = [run for lane in _lanes(earlier, many) for run in _sweep(lane, set())]
    run = next((run for run in reversed(runs) if target.id in run.support), None)
    repeats = [c for c in earlier if run and c.id in run.support]
    if target_id is None:
        return repeats or [target], run
    if effect == "corrects":
        repeats = [c for c in repeats if c.rank > target.rank]
    return [target, *repeats], run


def _would_be_run(wrong: Claim, earlier: list[Claim], many: bool) -> Interval:
    """For a claim that was beaten or is struck already: until the next one that starts."""
    rivals = (c for c in earlier if not many or c.value in (wrong.value, None))
    later = (c for c in rivals if c.start > wrong.start and (not c.ends or c.denies(wrong)))
    closer = min(later, key=lambda c: c.start, default=None)
    return Interval(wrong, wrong.start, closer.start if closer else FOREVER, closer)


def _inherit(correction: Claim, wrong: Claim, run: Interval) -> Claim:
    if correction.stated_start is not None or wrong.start >= correction.stop:
        return correction
    end, closer = wrong.stated_end, run.closed_by
    if closer and closer.ends and not closer.denies(correction) and not correction.ongoing:
        end = min(end or FOREVER, run.end)  # That ending names the wrong value alone.
    end = correction.stated_end or end
    return replace(correction, stated_start=wrong.start, stated_end=end, ongoing=run.end == FOREVER)


def _lanes(claims: list[Claim], many: bool) -> Iterable[list[Claim]]:
    """The groups of claims that compete: all of them, or those of each value."""
    if not many:
        return [claims]
    lanes = defaultdict(list)
    for claim in claims:
        lanes[claim.value].append(claim)
    ends_all = lanes.pop(None, [])
    return [lane + ends_all for lane in lanes.values()]


def _as_published(claim: Claim) -> Iterator[Claim]:
    """A document's claim, said anew by each edition that brings its passage back."""
    if claim.published is None or (claim.ends and claim.published):
        yield claim
        return
    for number, (start, end) in enumerate(claim.published):
        since = max(start, claim.start) if number else claim.start
        yield replace(claim, said=start, stated_start=since, stated_end=min(end, claim.stop))


def _clipped(claim: Claim) -> Iterator[Claim]:
    """A derived claim, once for each span in which all its premises hold."""
    for start, end in claim.within or ():
        start, end = max(start, claim.start), min(end, claim.stop)
        yield replace(claim, stated_start=start, stated_end=end)


def _outside(run: Interval, stated: list[Interval]) -> Iterator[Interval]:
    """The parts of a derived interval that no stated one covers."""
    start = run.start
    for other in stated:
        if other.start < run.end and start < other.end:
            if start < other.start:
                yield replace(run, start=start, end=other.start, closed_by=other.claim)
            start = other.end
    if start < run.end:
        yield replace(run, start=start)


def _rank(claim: Claim) -> tuple[datetime, tuple[int, ...]]:
    return claim.rank
