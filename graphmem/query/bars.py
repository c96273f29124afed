"""What the page draws: a space's Edges as rectangles on both clocks, revision by revision."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from graphmem.query.scope import Scope
from graphmem.store.base import Row
from graphmem.store.records import TEAM
from graphmem.store.timelines import Timelines
from graphmem.temporal.claims import FOREVER
from graphmem.text import digest

_FIRST_REVISIONS, _REVISIONS = 500, 3200
"""An answer's size. The first is small, so that there is soon something to see."""
_TEXT_CHARS = 300
_CURSOR = re.compile(r"([0-9]{1,18})\.([0-9]{1,18})\.(\w+)")
_BAR = (
    *("id", "slot", "audience", "kind", "subject", "subjectId", "predicate", "value", "valueId"),
    *("objectId", "validFrom", "validTo", "recordedAt", "expiredAt"),
    *("factId", "text", "visibility", "author", "recipient", "takenBy"),
)
"""The columns of cypher/page/bars.cypher."""
_TIMES = ("validFrom", "validTo", "wordsFrom", "recordedAt", "expiredAt")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def bars(scope: Scope, cursor: str) -> dict[str, Any]:
    """The revisions after a cursor's, and the Edges and rewordings that they wrote or expired.

    If the store no longer has the history that the cursor came from, as after an erasure or a
    restore, the answer starts over, with `after` 0.
    """
    head, read = scope.head, scope.store.read
    after, seen = _resume(scope, cursor)
    last = min(after + (_REVISIONS if after else _FIRST_REVISIONS), head.revision)
    answer = {
        "cursor": f"{last}.{max(seen, last)}.{_stamp(scope, last)}",
        "after": after,
        "last": last,
        "more": last < head.revision,
        "now": _microseconds(scope.valid_at),
    }
    if last == after:
        return answer | {"revisions": [], "bars": [], "wordings": []}
    span = {"space": scope.space, "first": after + 1, "last": last}
    revisions = read("page/revisions", **span, reader=scope.reader, seen=seen)
    expired = [i for revision in revisions for i in revision.pop("expiredEdges") or ()]
    chosen = span | {"ids": expired, "audiences": [TEAM, scope.audience]}
    edges = [dict(zip(_BAR, row["bar"], strict=True)) for row in read("page/bars", **chosen)]
    wordings = read("page/wordings", **chosen)
    if head.has_aliases:
        _name_objects(scope, edges)
    timelines = Timelines(read, head, scope.reader)
    timelines.load(row["slot"] for row in (*edges, *wordings))
    timed = cache(_time)  # Most times occur again: an Edge ends where the next begins.
    for row in *edges, *wordings:
        row.update({name: timed(row[name]) for name in _TIMES if name in row})
        if (until := timelines.followed_until(row["slot"], row["audience"])) != FOREVER:
            row["expiredAt"] = min(filter(None, (row["expiredAt"], _microseconds(until))))
    return answer | {
        "revisions": [r | {"recordedAt": timed(r["recordedAt"])} for r in revisions],
        "bars": list(map(_trimmed, edges)),
        "wordings": list(map(_trimmed, wordings)),
    }


def _resume(scope: Scope, cursor: str) -> tuple[int, int]:
    """The last revision that the page has, and the last whose expiries are in the bars it has.

    A bar is sent as it stands, so a first load need not send again those that it sees expire.
    """
    match = _CURSOR.fullmatch(cursor)
    if match and int(match[1]) and match[3] == _stamp(scope, int(match[1])):
        seen = int(match[2])
        if seen <= scope.head.revision:
            return int(match[1]), seen
    return 0, scope.head.revision


def _stamp(scope: Scope, revision: int) -> str:
    """Tells this history of the space, up to a revision, from any other."""
    recorded_at = scope.head.recorded_at
    if revision != scope.head.revision:
        rows = scope.store.read("index/stamp", space=scope.space, revision=revision)
        recorded_at = rows[0]["revision"]["recordedAt"] if rows else None
    return digest(scope.head.epoch, recorded_at and _microseconds(recorded_at))


def _name_objects(scope: Scope, edges: list[Row]) -> None:
    """A value stays as it was said. After a merge, its entity goes by another name."""
    rows = scope.store.read("read/entities", ids=list({e["objectId"] for e in edges} - {None}))
    team = (row["entity"] for row in rows if row["entity"]["visibility"] == "team")
    names = {entity["id"]: entity["name"] for entity in team}
    for edge in edges:
        edge["object"] = names.get(edge["objectId"])


def _trimmed(row: Row) -> Row:
    for name in "text", "value":
        if len(row.get(name) or "") > _TEXT_CHARS:
            row[name] = row[name][:_TEXT_CHARS] + "…"
    return {name: value for name, value in row.items() if value is not None}


def _time(text: str) -> int | None:
    """None for an open end."""
    at = datetime.fromisoformat(text)
    at = at if at.tzinfo else at.replace(tzinfo=UTC)
    return None if at == FOREVER else _microseconds(at)


def _microseconds(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(microseconds=1)
