"""What a filter may say, and what it keeps: `where`, and a LangGraph store's filter.

The operators are the same for both. Each brings its own way to compare two values.
"""

import json
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from graphmem import arguments, limits
from graphmem.errors import InputError

Comparison = Callable[[Any, Any], bool]
Compare = Callable[[Comparison, Any, Any], bool]
"""Whether a comparison, such as `operator.lt`, holds between a stored value and an operand."""

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_OF_LISTS = "$in", "$nin", "$all"
_OPERATORS = "$eq", "$ne", *_ORDERS, *_OF_LISTS
_ABSENT = object()
"""Equal to nothing, so that `{"tenant": None}` does not find all that has no tenant."""


def where(what: str, value: Mapping[str, Any]) -> Mapping[str, Any]:
    """Conditions that flat metadata can meet."""
    for key, wanted in conditions(what, value).items():
        if key in (*_OPERATORS, "$and", "$or", "$nor", "$not"):
            raise InputError(
                f"{what} maps keys of metadata to conditions, which must all hold, and {key} is "
                'no key: write {"year": {"$gt": 2020}} or {"team": {"$in": ["core", "web"]}}'
            )
        for name, operand in (operators_of(wanted) or {"$eq": wanted}).items():
            arguments.flat(what, {key: operand})
            if name in _ORDERS and type(operand) in (bool, list, tuple, type(None)):
                raise InputError(f"{what}: {name} on {key!r:.80} takes a number or a string")
    limits.check(what, len(arguments.as_json(value)), limits.METADATA_CHARS)
    return value


def conditions(what: str, value: Mapping[str, Any]) -> Mapping[str, Any]:
    """A filter whose operators, at any depth, are known."""

    def check(key: object, wanted: object, depth: int) -> None:
        limits.check(what, depth, limits.NESTING, "levels")
        if operators := operators_of(wanted):
            for name, operand in operators.items():
                if name not in _OPERATORS:
                    known = ", ".join(_OPERATORS)
                    raise InputError(
                        f"{what} has no operator {name!r:.80}; the operators are {known}"
                    )
                if name in _OF_LISTS and not isinstance(operand, list | tuple):
                    raise InputError(f"{what}: {name} on {key!r:.80} takes a list")
        elif isinstance(wanted, Mapping | list | tuple):
            for inner in wanted.values() if isinstance(wanted, Mapping) else wanted:
                check(key, inner, depth + 1)

    for key, wanted in arguments.mapping(what, value).items():
        check(key, wanted, 1)
    return value


def operators_of(wanted: object) -> Mapping[str, Any]:
    """A condition such as `{"$gt": 3}` as it is. A plain value has none."""
    if isinstance(wanted, Mapping) and any(str(name).startswith("$") for name in wanted):
        return wanted
    return {}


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
