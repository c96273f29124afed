"""Turns a candidate's time phrases into dates, against the moment they were said."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from graphmem.kinds import LASTING_KINDS, Kind
from graphmem.model import Period
from graphmem.protocols import Candidate
from graphmem.temporal.phrases import bounds, resolve

_NEWS = timedelta(days=365)


class Dates(NamedTuple):
    kind: Kind
    action: Literal["assert", "end"]
    periods: list[Period]
    start: datetime | None = None
    end: datetime | None = None
    ongoing: bool = False


def implied_start(kind: Kind, periods: list[Period], said: datetime) -> datetime | None:
    """A state starts when it happens. A plan or a deadline holds from when it was said."""
    first = min((period.start for period in periods), default=None)
    return first if first is None or kind in LASTING_KINDS or first < said else None


def date(candidate: Candidate, said: datetime) -> Dates:
    kind, tense = candidate.kind, candidate.tense
    # "I have lived here since March" is present tense, yet its March is behind.
    leaning = "past" if tense == "present" and kind in LASTING_KINDS else tense
    periods = [period for phrase in candidate.when if (period := resolve(phrase, said, leaning))]
    start, end = bounds(candidate.since, candidate.until, said, tense)
    if not periods and start and candidate.since:
        periods = [period] if (period := resolve(candidate.since, said, leaning)) else []
    if kind == "event":
        return Dates(kind, "assert", periods, implied_start(kind, periods, said))
    start = start or implied_start(kind, periods, said)

    ahead = start or (None if candidate.since else end)
    if tense == "future" and kind in LASTING_KINDS and not (ahead and ahead > said):
        # "I'm moving to Rome" with no day ahead is a plan, and changes no state.
        return Dates("event", "assert", periods)
    if candidate.action == "end":
        # "I was laid off in March" says nothing of a job taken since.
        lasting = candidate.value is not None or tense != "past"
        return Dates(kind, "end", periods, end or start, ongoing=lasting)
    if not candidate.ongoing and tense != "future":
        if start and not end and not candidate.since:
            end = min(max(period.end for period in periods), said)
        if not start or not end or end <= start:
            # It is over, and we cannot say when it held: history that is never current.
            return Dates(kind, "end", periods, end if end and end < said else None)
    if end and end <= (start or said):
        return Dates(kind, "end", periods, end)
    # "I moved to Oslo in 2010" does not say that it still holds, as "since 2010" does.
    told = tense == "past" and not (candidate.since or "").lower().startswith(("since", "for "))
    long_ago = told and bool(periods) and said - periods[0].end > _NEWS
    return Dates(kind, "assert", periods, start, end, ongoing=end is None and not long_ago)
