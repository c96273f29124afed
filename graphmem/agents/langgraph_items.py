"""A tree of namespaces and JSON items, kept as facts.

A namespace is an entity. Each of its items is a one-valued predicate of it, so a put replaces
the last one in a single write; each child namespace is another, so a prefix is read by index.
"""

import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from graphmem import limits
from graphmem.agents.langgraph_values import from_json, to_json
from graphmem.errors import InputError
from graphmem.language.redact.fields import Redactor
from graphmem.memory import Memory
from graphmem.model import Fact, Scalar
from graphmem.text import digest
from graphmem.view import Reader

Namespace = tuple[str, ...]

_ITEM, _CHILD = "item_", "child_"
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_TIMES_CHARS = 40


class Checked(NamedTuple):
    """A value as it will be stored: see `langgraph_values`."""

    plain: dict[str, Any]
    marks: str


class StoredItem(NamedTuple):
    namespace: Namespace
    key: str
    value: dict[str, Any]
    created_at: datetime
    updated_at: datetime


def subject(namespace: Namespace) -> str:
    """Names are matched loosely and labels exactly, so the entity is named by a digest."""
    return f"namespace-{digest(*namespace)}"


def slot(namespace: Namespace, key: str) -> tuple[str, str]:
    return subject(namespace), _ITEM + digest(key)


def link(namespace: Namespace) -> tuple[str, str]:
    """The slot that lists a namespace under its parent."""
    return subject(namespace[:-1]), _CHILD + digest(namespace[-1])


def labels(namespace: Namespace, *, indexed: bool = True) -> dict[str, Scalar]:
    """An item's metadata. A prefix's is a subset of it, so it serves as `where` too."""
    return {"indexed": indexed} | {f"namespace{i}": label for i, label in enumerate(namespace)}


def stored(fact: Fact) -> StoredItem:
    key, plain, created, updated, *marks = json.loads(fact.value or "")
    namespace = (str(fact.metadata[f"namespace{i}"]) for i in range(len(fact.metadata) - 1))
    created, updated = (_EPOCH + time * _MICROSECOND for time in (created, updated))
    return StoredItem(tuple(namespace), key, from_json(plain, "".join(marks)), created, updated)


def is_item(fact: Fact) -> bool:
    return (fact.predicate or "").startswith(_ITEM)


def walk(reader: Reader, namespace: Namespace) -> Iterator[tuple[Namespace, list[Fact]]]:
    """A namespace and all below it, in sorted order, each with its items."""
    facts = reader.facts(subject(namespace))
    yield namespace, [fact for fact in facts if is_item(fact)]
    for label in sorted(str(fact.metadata["label"]) for fact in facts if not is_item(fact)):
        yield from walk(reader, (*namespace, label))


def checked(namespace: Namespace, key: str, value: object) -> Checked:
    """The value without secrets, if it can be stored."""
    if not isinstance(value, Mapping):
        raise InputError(f"the value of {key!r:.80} must be a mapping, not {type(value).__name__}")
    redactor = Redactor()
    redactor.data("names", [key, labels(namespace)])
    if redactor.redactions:  # Without it, two items would be one.
        raise InputError("the item's key or namespace holds a credential: use a hash of it")
    try:
        plain, marks = to_json(value)
        kept = Checked(redactor.data("value", plain), marks)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"the value of {key!r:.80} cannot be stored as JSON: {error}") from None
    if _size(kept.plain) != _size(plain):  # Two of its keys have become one.
        raise InputError(f"the value of {key!r:.80} has credentials as keys: use hashes of them")
    body = _body(key, kept, _EPOCH, _EPOCH)
    limits.check(f"the item {key!r:.80}, as JSON,", len(body), limits.FACT_CHARS - _TIMES_CHARS)
    return kept


def write(memory: Memory, namespace: Namespace, key: str, value: Checked, text: str | None) -> None:
    """Put a checked value. With no `text`, a query does not rank it."""
    (entity, predicate), now = slot(namespace, key), datetime.now(UTC)
    old = memory.facts(entity, predicate)
    if not old:
        _register(memory, namespace)
    memory.remember(
        text or f"An item of {'/'.join(namespace)}.",
        subject=entity,
        predicate=predicate,
        value=_body(key, value, stored(old[0]).created_at if old else now, now),
        metadata=labels(namespace, indexed=text is not None),
    )


def _register(memory: Memory, namespace: Namespace) -> None:
    for depth, label in enumerate(namespace, 1):
        parent, predicate = link(namespace[:depth])
        if not memory.facts(parent, predicate):
            memory.remember(
                f"The namespace {'/'.join(namespace[:depth])}.",
                subject=parent,
                predicate=predicate,
                value=subject(namespace[:depth]),
                metadata={"label": label},
            )


def _body(key: str, value: Checked, created: datetime, updated: datetime) -> str:
    """A fact's value. Queries match its words, so it has none but the item's own."""
    times = [(time - _EPOCH) // _MICROSECOND for time in (created, updated)]
    marks = [value.marks] if value.marks else []
    return json.dumps([key, value.plain, *times, *marks], ensure_ascii=False)


def _size(value: Any) -> int:
    children = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    )
    return 1 + sum(map(_size, children))
