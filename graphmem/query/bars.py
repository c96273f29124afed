"""What the page draws: a space's Edges as rectangles on both clocks, revision by revision."""

from datetime import UTC, datetime, timedelta
from typing import Any

from graphmem.query.scope import Scope
from graphmem.store.base import Row
from graphmem.store.records import TEAM
from graphmem.store.timelines import Timelines
from graphmem.temporal.claims import FOREVER

_REVISIONS = 2000
_TEXT_CHARS = 300
_TIMES = ("validFrom", "validTo", "wordsFrom", "recordedAt", "expiredAt")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def bars(scope: Scope, after: int, epoch: str) -> dict[str, Any]:
    """The revisions after one, and the Edges and rewordings that they wrote or expired.

    Erasure rewrites the past and changes the epoch. The answer then starts over, with `after` 0.
    """
    head, read = scope.head, scope.store.read
    after = after if epoch == head.epoch and after <= head.revision else 0
    last = min(after + _REVISIONS, head.revision)
    answer = {"epoch": head.epoch, "after": after, "last": last, "more": last < head.revision}
    answer |= {"now": _microseconds(scope.valid_at), "revisions": [], "bars": [], "wordings": []}
    if last == after:
        return answer
    span = {"space": scope.space, "first": after + 1, "last": last}
    revisions = read("page/revisions", **span, reader=scope.reader)
    expired = [i for revision in revisions for i in revision.pop("expiredEdges") or ()]
    chosen = span | {"ids": expired if after else [], "audiences": [TEAM, scope.audience]}
    rows = {"bars": read("page/bars", **chosen), "wordings": read("page/wordings", **chosen)}
    timelines = Timelines(read, head, scope.reader)
    timelines.load(row["slot"] for row in (*rows["bars"], *rows["wordings"]))
    return answer | {
        "revisions": [r | {"recordedAt": _microseconds(_time(r["recordedAt"]))} for r in revisions],
        **{name: [_rectangle(row, timelines) for row in found] for name, found in rows.items()},
    }


def _rectangle(row: Row, timelines: Timelines) -> dict[str, Any]:
    times = {name: _time(row[name]) for name in _TIMES if name in row}
    until = timelines.followed_until(row["slot"], row["audience"])
    times["expiredAt"] = min(times["expiredAt"], until)
    for name in "text", "value":
        if len(row.get(name) or "") > _TEXT_CHARS:
            row[name] = row[name][:_TEXT_CHARS] + "…"
    row |= {name: None if at == FOREVER else _microseconds(at) for name, at in times.items()}
    return {name: value for name, value in row.items() if value is not None}


def _time(text: str) -> datetime:
    at = datetime.fromisoformat(text)
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def _microseconds(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(microseconds=1)
