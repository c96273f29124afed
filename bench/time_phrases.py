"""Score the time-phrase resolver on the English date cases of Microsoft's Recognizers-Text."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from graphmem.model import Period
from graphmem.temporal.phrases import Tense, resolve

DAY = timedelta(days=1)
VERDICTS = ("exact", "close", "no answer", "wrong")
"""From best to worst. The first two count as right."""


class Reading(NamedTuple):
    """A labelled day (with no end) or period."""

    start: datetime
    end: datetime | None


class Case(NamedTuple):
    phrase: str
    said: datetime
    readings: dict[Tense, Reading | None]
    """None where the phrase names a day that does not exist."""


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def _reading(label: dict[str, str]) -> Reading | None:
    start = _moment(label.get("date") or label["startDate"])
    end = _moment(label["endDate"]) if "endDate" in label else None
    return None if start.year == 1 else Reading(start, end)


def load(path: Path) -> Iterator[Case]:
    """The phrases in a file that are labelled with a day, or with both ends of a period."""
    for entry in json.loads(path.read_text(encoding="utf-8-sig")):
        said = _moment(entry.get("Context", {}).get("ReferenceDateTime", "2020-01-01"))
        for result in entry["Results"]:
            past, future = (
                result["Value"].get(key) or {} for key in ("PastResolution", "FutureResolution")
            )
            if "date" not in past and not {"startDate", "endDate"} <= past.keys():
                continue
            if past == future:
                yield Case(result["Text"], said, {"present": _reading(past)})
            else:
                yield Case(
                    result["Text"], said, {"past": _reading(past), "future": _reading(future)}
                )


def judge(period: Period | None, label: Reading | None) -> str:
    """Close: the labelled day is in the one unit given, or only the end differs, by a day at most.

    The labels give "two years ago" as a day, and some periods' ends as their last day.
    """
    if period is None:
        return "no answer" if label else "exact"
    if label is None:
        return "wrong"
    if (period.start, period.end) == (label.start, label.end or label.start + DAY):
        return "exact"
    if label.end is None:
        longest = {"week": 7, "month": 31, "year": 366}.get(period.precision, 1) * DAY
        close = period.start <= label.start < period.end <= period.start + longest
    else:
        close = period.start == label.start and abs(period.end - label.end) <= DAY
    return "close" if close else "wrong"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench time-phrases", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of Date*Parser*.json files")
    parser.add_argument("--misses", action="store_true", help="list the cases that are not right")
    args = parser.parse_args(argv)
    cases = [case for path in sorted(args.data.glob("Date*Parser*.json")) for case in load(path)]
    if not cases:
        parser.error(f"{args.data} holds no Date*Parser*.json file with labelled cases")
    counts: Counter[str] = Counter()
    for case in cases:
        periods = {tense: resolve(case.phrase, case.said, tense) for tense in case.readings}
        verdicts = [judge(periods[tense], label) for tense, label in case.readings.items()]
        verdict = max(verdicts, key=VERDICTS.index)
        counts[verdict] += 1
        if args.misses and verdict in VERDICTS[2:]:
            given = [f"{p.start:%Y-%m-%d} to {p.end:%Y-%m-%d}" for p in periods.values() if p]
            print(f"{verdict}: {case.phrase!r} said {case.said:%Y-%m-%d}", *given, sep="; ")
    counts["right"] = counts["exact"] + counts["close"]
    print(f"{len(cases)} cases")
    for name in ("right", *VERDICTS):
        label = f"  {name}" if name in VERDICTS[:2] else name
        print(f"{label:<10}{counts[name]:>5}{counts[name] / len(cases):>8.1%}")
    return 0
