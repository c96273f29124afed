"""A LangGraph store that keeps every version of an item."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby, islice, takewhile
from typing import Any

from graphmem import arguments, limits
from graphmem.agents import langgraph_filters as filters
from graphmem.agents import langgraph_items as items
from graphmem.agents.langgraph_items import Namespace
from graphmem.aio import AsyncMemory, AsyncView, blocking, in_thread
from graphmem.errors import ConfigError, ConflictError, InputError
from graphmem.filters import conditions
from graphmem.memory import Memory
from graphmem.model import Fact
from graphmem.view import Reader, View

try:
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        get_text_at_path,
    )
except ModuleNotFoundError as error:
    raise ConfigError(
        f'the store needs {error.name}: run pip install ".[langgraph]" in a clone of graphmem'
    ) from None

__all__ = ["GraphmemStore"]


class GraphmemStore(BaseStore):
    """LangGraph's long-term memory in one space. `put` and `delete` keep the old version.

    Given a view, such as `memory.as_of("2025-03")`, it is the store as it was then, read-only.
    """

    def __init__(self, memory: Memory | View | AsyncMemory | AsyncView) -> None:
        self._memory = memory

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Reads see the store as it was before the batch. Of puts to one key, the last counts."""
        return _batch(blocking(self._memory), list(ops))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        listed = list(ops)
        return await in_thread(self._memory, lambda reader: _batch(reader, listed))

    def history(self, namespace: Namespace, key: str) -> list[Item]:
        """Every version of an item, oldest first, though it has been deleted."""
        versions = blocking(self._memory).history(*items.slot(namespace, str(key)))
        return [_item(fact) for fact in versions]

    def erase(self, namespace_prefix: Namespace) -> None:
        """Remove a namespace and all below it for good, with their history."""
        memory, prefix = _writable(blocking(self._memory)), tuple(namespace_prefix)
        if not prefix or isinstance(namespace_prefix, str):
            raise InputError("name the namespace to erase, as a tuple of one label or more")
        # From the leaves up, so that an interrupted erasure can be run again.
        for namespace, _ in reversed(list(items.walk(memory, prefix))):
            if memory.history(items.subject(namespace)):
                memory.erase(entity=items.subject(namespace))
            for link in memory.facts(*items.link(namespace)):
                memory.erase(fact_id=link.id)


def _batch(reader: Reader, ops: list[Op]) -> list[Result]:
    puts = {(tuple(op.namespace), op.key): op for op in ops if isinstance(op, PutOp)}
    values = {at: items.checked(*at, op.value) for at, op in puts.items() if op.value is not None}
    results = [None if isinstance(op, PutOp) else _read(reader, op) for op in ops]
    for (namespace, key), op in puts.items():
        memory, value = _writable(reader), values.get((namespace, key))
        if value is not None:
            items.write(memory, namespace, key, value, _text(op, value.plain))
            continue
        for fact in memory.facts(*items.slot(namespace, key)):
            with suppress(ConflictError):  # Another writer has just replaced or deleted it.
                memory.end(fact.id)
    return results


def _writable(reader: Reader) -> Memory:
    if not isinstance(reader, Memory):
        raise InputError("a store on a view is read-only")
    return reader


def _text(op: PutOp, value: dict[str, Any]) -> str | None:
    """What a query is matched against."""
    if op.index is False:
        return None
    if op.index is None:
        parts = list(_leaves(value))
    else:
        parts = [text for path in op.index for text in get_text_at_path(value, path)]
    return "\n".join(parts).strip()[: limits.FACT_CHARS] or None


def _leaves(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from (leaf for field, item in value.items() for leaf in _leaves(item, field))
    elif isinstance(value, list):
        yield from (leaf for item in value for leaf in _leaves(item, name))
    else:
        yield f"{name.replace('_', ' ')}: {value}"


def _read(reader: Reader, op: Op) -> Result:
    match op:
        case GetOp():
            return next(map(_item, reader.facts(*items.slot(op.namespace, op.key))), None)
        case SearchOp():
            conditions("the filter", op.filter or {})
            return list(islice(_search(reader.as_of(), op), *_page(op)))
        case ListNamespacesOp():
            return list(islice(_namespaces(reader.as_of(), op), *_page(op)))
    raise InputError(f"a store has no operation {type(op).__name__}")


def _page(op: SearchOp | ListNamespacesOp) -> tuple[int, int]:
    start = arguments.count("offset", op.offset, least=0)
    return start, start + arguments.count("limit", op.limit, least=0)


def _item(fact: Fact) -> Item:
    return Item(**items.stored(fact)._asdict())


def _search(view: View, op: SearchOp) -> Iterator[SearchItem]:
    """The items that the query ranks, then the rest with no score."""
    prefix, seen = tuple(op.namespace_prefix), set()
    ranked = _ranked(view, prefix, op.query, op.offset + op.limit) if op.query else ()
    rest = ((fact, None) for _, facts in items.walk(view, prefix) for fact in facts)
    for fact, score in chain(ranked, rest):
        if fact.id not in seen:
            seen.add(fact.id)
            if filters.passes((item := items.stored(fact)).value, op.filter):
                yield SearchItem(*item, score=score)


def _ranked(view: View, prefix: Namespace, query: str, limit: int) -> Iterator[tuple[Fact, float]]:
    """Ever longer rankings, each from its start, for as long as a filter passes too few."""
    while True:
        hits = view.search(query, limit=limit, where=items.labels(prefix))
        yield from ((hit.fact, hit.score) for hit in hits if hit.fact and items.is_item(hit.fact))
        if len(hits) < limit:
            return
        limit *= 8


def _namespaces(view: View, op: ListNamespacesOp) -> Iterator[Namespace]:
    conditions = op.match_conditions or ()
    prefix = next((c.path for c in conditions if c.match_type == "prefix"), ())
    found = (
        namespace[: op.max_depth]
        for namespace, facts in items.walk(view, tuple(takewhile("*".__ne__, prefix)))
        if facts and all(filters.fits(namespace, *condition) for condition in conditions)
    )
    return (namespace for namespace, _ in groupby(found))
