"""Checks of what `add_record` is given: a record in any usual Python form, and its id."""

import dataclasses
import json
import math
from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from graphmem import arguments, limits
from graphmem.errors import InputError
from graphmem.text import storable


def record(what: str, value: object) -> dict[str, Any]:
    """A mapping, a pydantic model, a dataclass or a database's row, as JSON would carry it."""
    if not isinstance(plain := _plain(what, value, 1), dict):
        raise InputError(
            f"{what} must be a mapping, a pydantic model or a dataclass, not {type(value).__name__}"
        )
    return plain


def record_id(what: str, value: object) -> str:
    given = arguments.name(what, str(value) if type(value) in (int, UUID) else value).strip()
    if arguments.prose(what, given) != given:  # Without it, two records would be one.
        raise InputError(f"{what} looks like a credential, which is never stored: use a hash of it")
    return given


def _plain(what: str, value: Any, depth: int) -> Any:
    limits.check(what, depth, limits.NESTING, "levels")
    if isinstance(value, BaseModel):
        value = value.model_dump()
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if hasattr(value, "keys"):
        found = {_key(what, key): item for key, item in dict(value).items()}
        if len(found) < len(value):
            raise InputError(f"{what} has two fields of one name")
        return {key: _plain(f"{what}.{key:.80}", item, depth + 1) for key, item in found.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [_plain(what, item, depth + 1) for item in value]
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return _plain(what, value.tolist(), depth + 1)
    if isinstance(value, float | datetime) and value != value:  # pandas' NaN and NaT
        return None
    if isinstance(value, float) and math.isinf(value):  # JSON has no number for it.
        return json.dumps(value)
    try:
        value = storable(value) if type(value) is str else value
        return to_jsonable_python(value)
    except ValueError:
        raise InputError(f"{what} is a {type(value).__name__}, which has no form as text") from None


def _key(what: str, key: object) -> str:
    return arguments.name(
        f"the name of a field of {what}", str(key) if isinstance(key, int) else key
    )
