"""What a filter keeps: `where` on metadata, and a LangGraph store's filter on an item.

The operators are the same for both. Each brings its own way to compare two values.
"""

import json
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from graphmem.arguments import operators_of

Comparison = Callable[[Any, Any], bool]
Compare = Callable[[Comparison, Any, Any], bool]
"""Whether a comparison, such as `operator.lt`, holds between a stored value and an operand."""

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_ABSENT = object()
"""Equal to nothing, so that `{"tenant": None}` does not find all that has no tenant."""


def matches(metadata: str, where: Mapping[str, Any] | None) -> bool:
    """Whether stored metadata meets a checked `where`."""
    return not where or passes(
        dict.fromkeys(where, _ABSENT) | json.loads(metadata), where, _any_item
    )


def passes(values: Mapping[str, Any], conditions: Mapping[str, Any], compare: Compare) -> bool:
    """Whether every condition is met. A missing key counts as None."""
    return all(_meets(values.get(key), wanted, compare) for key, wanted in conditions.items())


def _meets(value: Any, wanted: Any, compare: Compare) -> bool:
    if operators := operators_of(wanted):
        return all(_holds(name, value, operand, compare) for name, operand in operators.items())
    if isinstance(wanted, Mapping):
        return isinstance(value, dict) and passes(value, wanted, compare)
    if isinstance(wanted, list | tuple):
        same_shape = isinstance(value, list | tuple) and len(value) == len(wanted)
        return same_shape and all(map(_meets, value, wanted, [compare] * len(wanted)))
    return compare(operator.eq, value, wanted)


def _holds(name: str, value: Any, operand: Any, compare: Compare) -> bool:
    if name in _ORDERS:
        return compare(_ORDERS[name], value, operand)
    operands = [operand] if name in ("$eq", "$ne") else operand
    equal = [compare(operator.eq, value, one) for one in operands]
    if name == "$all":
        return bool(equal) and all(equal)
    return any(equal) != (name in ("$ne", "$nin"))


def _any_item(comparison: Comparison, value: Any, operand: Any) -> bool:
    """A list stands for each of its items. Numbers compare with numbers, and text with text."""
    if isinstance(operand, list | tuple):
        return _meets(value, operand, _any_item)
    for item in value if isinstance(value, list) else [value]:
        with suppress(TypeError):
            if comparison(item, operand):
                return True
    return False
