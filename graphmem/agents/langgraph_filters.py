"""LangGraph's conditions on an item's value and on a namespace."""

import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from typing import Any

from graphmem.errors import InputError

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_EQUALITIES: dict[str, Callable[[Any, Any], bool]] = {"$eq": operator.eq, "$ne": operator.ne}


def passes(value: Mapping[str, Any], conditions: Mapping[str, Any] | None) -> bool:
    return all(_meets(value.get(name), wanted) for name, wanted in (conditions or {}).items())


def fits(namespace: Sequence[str], side: str, pattern: Sequence[str]) -> bool:
    """Whether a namespace starts, or for "suffix" ends, with a pattern. "*" is any label."""
    if len(namespace) < len(pattern):
        return False
    part = namespace[len(namespace) - len(pattern) :] if side == "suffix" else namespace
    return all(wanted in ("*", label) for label, wanted in zip(part, pattern, strict=False))


def _meets(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, Mapping):
        if any(str(name).startswith("$") for name in wanted):
            return all(_compares(value, name, other) for name, other in wanted.items())
        return isinstance(value, dict) and passes(value, wanted)
    if isinstance(wanted, list | tuple):
        same_shape = isinstance(value, list | tuple) and len(value) == len(wanted)
        return same_shape and all(map(_meets, value, wanted))
    return bool(value == wanted)


def _compares(value: Any, name: str, other: Any) -> bool:
    """Order is numeric where both sides can be numbers, and else is of strings or of times."""
    if name in _EQUALITIES:
        return _EQUALITIES[name](value, other)
    if name not in _ORDERS:
        known = ", ".join([*_EQUALITIES, *_ORDERS])
        raise InputError(f"a filter has no operator {name!r}; the operators are {known}")
    with suppress(TypeError, ValueError, OverflowError):
        return bool(_ORDERS[name](float(value), float(other)))
    with suppress(TypeError):
        return isinstance(value, str | date | time | timedelta) and _ORDERS[name](value, other)
    return False
