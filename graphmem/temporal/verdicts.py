"""What became of each claim in a timeline. A claim that only opens intervals needs no verdict."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal, NamedTuple

from graphmem.temporal.claims import Claim, Effect, Interval, Timeline

Outcome = Literal[
    "restates", "beaten", "corrected", "retracted", "withdrawn", "unfounded", "disowned"
]
"""`beaten`: another claim won before it could hold. `withdrawn`: a re-extraction did not find it
again. `unfounded`: what it derives from or extends leaves it no time in which to hold.
`disowned`: it was retracted because its speaker asked to have it forgotten."""

_STRIKES: dict[Effect, Outcome] = {"corrects": "corrected", "retracts": "retracted"}


class Verdict(NamedTuple):
    claim: str
    outcome: Outcome
    by: str | None = None
    """The claim that struck or beat it, or that opened the interval which it restates."""
    interval_start: datetime | None = None
    words_from: datetime | None = None
    """If it restates in other words: the moment from which its words are the latest."""


def verdicts(claims: Iterable[Claim], timeline: Timeline) -> set[Verdict]:
    """A claim is struck; or it opens and restates intervals; or it is beaten, or unfounded."""
    standing = {claim.id: claim for claim in timeline.standing if not claim.ends}
    found = {v for run in timeline.intervals for v in _restatements(run, standing)}
    holding = {run.claim.id for run in timeline.intervals} | {verdict.claim for verdict in found}
    # A claim that opened nothing still supports the intervals of its value that it vouches for.
    found |= {
        Verdict(claim.id, "restates", run.claim.id, run.start)
        for claim in map(standing.__getitem__, standing.keys() - holding)
        for run in timeline.intervals
        if claim.value == run.claim.value and _vouches_for(claim, run)
    }
    found |= {
        Verdict(link.older, _STRIKES[link.effect], link.newer)
        for link in timeline.links
        if link.effect in _STRIKES
    }
    settled = holding | {verdict.claim for verdict in found}
    left = {claim.id for claim in claims if claim.value is not None and not claim.ends} - settled
    beaten = {
        Verdict(older, "beaten", newer) for newer, older, _ in timeline.links if older in left
    }
    unfounded = {Verdict(i, "unfounded") for i in left - {verdict.claim for verdict in beaten}}
    return found | beaten | unfounded


def _restatements(run: Interval, standing: dict[str, Claim]) -> Iterator[Verdict]:
    """At each moment, the interval is worded by the last said of the claims that have begun."""
    opener = latest = run.claim
    repeats = [standing[i] for i in run.support - {opener.id} if standing[i].start < run.end]
    reworded_by: dict[datetime, str] = {}
    for claim in sorted(repeats, key=lambda claim: (max(claim.start, run.start), claim.rank)):
        if claim.rank > latest.rank and not claim.lapses:  # Its words may go before the value does.
            if claim.words != latest.words:
                reworded_by[max(claim.start, run.start)] = claim.id
            latest = claim
    words_from = {claim_id: moment for moment, claim_id in reworded_by.items()}
    for claim in repeats:
        yield Verdict(claim.id, "restates", opener.id, run.start, words_from.get(claim.id))


def _vouches_for(claim: Claim, run: Interval) -> bool:
    moment = max(claim.start, run.start)
    spans = claim.published if claim.within is None else claim.within
    founded = spans is None or any(moment < b and a < run.end for a, b in spans)
    return founded and moment < run.end and claim.vouches(moment)
