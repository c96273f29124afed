"""LangGraph's conditions on an item's value and on a namespace."""

import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from typing import Any

from graphmem import filters


def passes(value: Mapping[str, Any], conditions: Mapping[str, Any] | None) -> bool:
    return filters.passes(value, conditions or {}, _as_langgraph_does)


def fits(namespace: Sequence[str], side: str, pattern: Sequence[str]) -> bool:
    """Whether a namespace starts, or for "suffix" ends, with a pattern. "*" is any label."""
    if len(namespace) < len(pattern):
        return False
    part = namespace[len(namespace) - len(pattern) :] if side == "suffix" else namespace
    return all(wanted in ("*", label) for label, wanted in zip(part, pattern, strict=False))


def _as_langgraph_does(comparison: filters.Comparison, value: Any, other: Any) -> bool:
    """Order is numeric where both sides can be numbers, and else is of strings or of times."""
    if comparison is operator.eq:
        return bool(value == other)
    with suppress(TypeError, ValueError, OverflowError):
        return comparison(float(value), float(other))
    with suppress(TypeError):
        return isinstance(value, str | date | time | timedelta) and comparison(value, other)
    return False
