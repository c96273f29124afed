"""What the page draws: a space's Edges as rectangles on both clocks, revision by revision.

The page keeps them, so moving either slider asks the server for nothing. This route is private.
"""

import json
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from graphmem.query.scope import Scope
from graphmem.serve.access import Readable
from graphmem.store.base import Row
from graphmem.store.records import TEAM
from graphmem.temporal.claims import FOREVER

router = APIRouter(include_in_schema=False)

_REVISIONS = 2000
_TEXT_CHARS = 300
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@router.get("/bars")
def bars(memory: Readable, after: Annotated[int, Query(ge=0)] = 0, epoch: str = "") -> Response:
    """The next revisions, and the Edges that they wrote or expired.

    Erasure rewrites the past and changes the epoch. The answer then starts over, with `after` 0.
    """
    scope = memory._scope()
    head = scope.head
    after = after if epoch == head.epoch and after <= head.revision else 0
    last = min(after + _REVISIONS, head.revision)
    revisions, edges = _changes(scope, after + 1, last) if last > after else ([], [])
    answer = {
        "epoch": head.epoch,
        "after": after,
        "last": last,
        "more": last < head.revision,
        "now": _microseconds(scope.valid_at),
        "revisions": revisions,
        "bars": edges,
    }
    return Response(json.dumps(answer, separators=(",", ":")), media_type="application/json")


def _changes(scope: Scope, first: int, last: int) -> tuple[list[Row], list[Row]]:
    read, span = scope.store.read, {"space": scope.space, "first": first, "last": last}
    revisions = read("page/revisions", **span, reader=scope.reader)
    expired = [i for revision in revisions for i in revision.pop("expiredEdges") or ()]
    overlays = []
    if scope.head.has_overlays:
        overlays = read("page/overlays", space=scope.space, audience=scope.audience)
    edges = read(
        "page/bars",
        **span,
        ids=expired if first > 1 else [],
        slots=[o["slot"] for o in overlays if first <= o["revision"] <= last],
        audiences=[TEAM, scope.audience],
    )
    own_since = {o["slot"]: _time(o["recordedAt"]) for o in overlays}
    return (
        [r | {"recordedAt": _microseconds(_time(r["recordedAt"]))} for r in revisions],
        [_bar(edge, own_since) for edge in edges],
    )


def _bar(edge: Row, own_since: dict[str, datetime]) -> dict[str, Any]:
    times = {
        name: _time(edge[name]) for name in ("validFrom", "validTo", "recordedAt", "expiredAt")
    }
    if edge.pop("audience") == TEAM:  # The reader's own timeline of a slot takes over from it.
        times["expiredAt"] = min(times["expiredAt"], own_since.get(edge["slot"], FOREVER))
    for name in "text", "value":
        if edge[name] and len(edge[name]) > _TEXT_CHARS:
            edge[name] = edge[name][:_TEXT_CHARS] + "…"
    edge |= {name: None if at == FOREVER else _microseconds(at) for name, at in times.items()}
    return {name: value for name, value in edge.items() if value is not None}


def _time(text: str) -> datetime:
    at = datetime.fromisoformat(text)
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def _microseconds(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(microseconds=1)
