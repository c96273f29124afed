"""Reads a space's revisions in pages of about one size, whether each wrote one fact or hundreds."""

from collections.abc import Callable, Iterator
from typing import Any

from graphmem.store.base import Row, Store
from graphmem.store.records import SpaceRecord

_NODES = 4000
_MOST_REVISIONS = 100
"""Small revisions may be followed by large ones, as of `remember_many`."""


def pages(
    store: Store,
    query: str,
    head: SpaceRecord,
    after: int = 0,
    nodes: Callable[[list[Row]], int] = len,
    **params: Any,
) -> Iterator[tuple[int, list[Row]]]:
    """The rows of a query from revision $first to $last, each page with its `last`."""
    step = 8
    while after < head.revision:
        last = min(after + min(step, _MOST_REVISIONS), head.revision)
        rows = store.read(query, space=head.id, first=after + 1, last=last, **params)
        step = max(1, min(4 * (last - after), (last - after) * _NODES // (nodes(rows) + 1)))
        yield (after := last), rows
