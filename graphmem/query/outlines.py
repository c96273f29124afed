"""The facts that hold, in outline: many can be ranked cheaply, and only the chosen read whole."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from graphmem.kinds import Kind
from graphmem.model import Fact
from graphmem.query.lookup import opened_by
from graphmem.query.scope import Scope
from graphmem.query.status import present
from graphmem.store.reading import Version
from graphmem.store.timelines import Timelines

_A_PAGE = 50


class Outline(NamedTuple):
    valid_from: datetime
    rank: tuple[datetime, int, int]
    text: str
    id: str
    opener: str
    kind: Kind
    importance: float
    holder: str | None
    """Who has taken it, or else whom it is for."""
    promoted_by: str | None


class Outlines:
    """Those of each space in turn, oldest first."""

    def __init__(self, scope: Scope, kinds: Sequence[Kind]) -> None:
        self._scopes = {outline: one for one in scope.each() for outline in _read(one, kinds)}
        self._whole: dict[str, Fact] = {}

    def __iter__(self) -> Iterator[Outline]:
        return iter(self._scopes)

    def facts(self, chosen: Sequence[Outline]) -> Iterator[Fact]:
        """Read them as they are needed. One that has been erased meanwhile is passed over."""
        for start in range(0, len(chosen), _A_PAGE):
            page = [(o.opener, self._scopes[o]) for o in chosen[start : start + _A_PAGE]]
            unread = [(i, scope) for i, scope in page if i not in self._whole]
            for scope in {scope.space: scope for _, scope in unread}.values():
                openers = [i for i, own in unread if own is scope]
                for i, (fact, edge, _) in opened_by(scope, openers).items():
                    self._whole[i] = present(fact, edge, scope.valid_at)
            yield from (self._whole[i] for i, _ in page if i in self._whole)


def _read(scope: Scope, kinds: Sequence[Kind]) -> list[Outline]:
    times = {"validAt": scope.valid_at, "knownAt": scope.known_at}
    rows = scope.store.read("read/outlines", space=scope.space, kinds=list(kinds), **times)
    timelines = Timelines(scope.store.read, scope.head, scope.reader)
    timelines.load(row["outline"][0] for row in rows)
    found, amended = [], []
    for row in rows:
        slot, audience, is_amended, i, kind, start, said, heard, position, text, *rest = row[
            "outline"
        ]
        if not timelines.follows(slot, audience, scope.known_at):
            continue
        if is_amended:
            amended.append(i)
        else:
            found.append(
                Outline(_time(start), (_time(said), heard, position), text, i, i, kind, *rest)
            )
    found += map(_outline, opened_by(scope, amended).values()) if amended else ()
    return sorted(found, key=lambda outline: outline[:2])


def _outline(version: Version) -> Outline:
    fact, edge, _ = version
    details = fact.kind, fact.importance, fact.taken_by or fact.recipient, fact.promoted_by
    return Outline(edge.valid_from, fact.rank, fact.text, fact.id, edge.fact_id, *details)


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)
