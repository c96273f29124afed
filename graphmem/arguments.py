"""Checks of what callers pass in. Each returns the value as it will be stored."""

import json
import math
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from graphmem import limits
from graphmem.errors import InputError
from graphmem.language.redact import redact
from graphmem.language.redact.fields import Redactor
from graphmem.model import Alternative, Check, Metadata, Period, Visibility
from graphmem.temporal.instants import When, parse_time
from graphmem.text import predicate_name, storable

T = TypeVar("T")

_FLAT = "strings, finite numbers, booleans, None or lists of those"


def text(what: str, value: object, limit: int = limits.FACT_CHARS) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be a non-empty string, not {value!r:.80}")
    limits.check(what, len(value), limit)
    return storable(value)


def name(what: str, value: object) -> str:
    return text(what, value, limits.NAME_CHARS)


def optional_name(what: str, value: object) -> str | None:
    return None if value is None else name(what, value)


def names(what: str, value: object) -> list[str]:
    """One name or several, each once."""
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return list(dict.fromkeys(name(what, item) for item in several))


def prose(what: str, value: object, most: int = limits.FACT_CHARS) -> str:
    """Text without the secrets and the recalled memory that it may hold."""
    return Redactor().text(what, text(what, value, most))


def predicate(what: str, value: object) -> str:
    return predicate_name(name(what, value))


def fact_id(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} takes a fact's id, as in fact.id, not a {type(value).__name__}")
    return storable(value)


def fact_value(what: str, value: object) -> str:
    return text(what, str(value) if isinstance(value, int | float) else value)


def query(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"the {what} must be a string, not {type(value).__name__}")
    limits.check(f"the {what}", len(value), limits.QUERY_CHARS)
    return storable(value)


def flag(what: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{what} must be True or False, not {value!r:.80}")
    return value


def duration(what: str, value: object) -> timedelta:
    if not isinstance(value, timedelta) or value < timedelta():
        raise InputError(f"{what} must be a timedelta of zero or more, not {value!r:.80}")
    return value


def moment(what: str, value: When | None, *, last: bool = False) -> datetime | None:
    return None if value is None else parse_time(value, last=last, what=what)


def span(what: str, value: object) -> tuple[datetime | None, datetime | None]:
    """A start and an end. None, or "" where only text can be sent, leaves one open."""
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise InputError(f"{what} takes two times, a start and an end, not {value!r:.80}")
    start, end = (moment(what, None if when == "" else when) for when in value)
    if start and end and end <= start:
        raise InputError(
            f"{what} must end after it starts, and its end is left out: "
            "March 2024 is from 2024-03 to 2024-04"
        )
    return start, end


def one_of(what: str, value: T, choices: Any) -> T:
    """`choices` is a `Literal` type."""
    if value not in get_args(choices):
        raise InputError(f"{what} must be one of {', '.join(get_args(choices))}; not {value!r:.80}")
    return value


def count(what: str, value: int, least: int = 1) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {value!r:.80}")
    return value


def fraction(what: str, value: float) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InputError(f"{what} must be a number from 0 to 1, not {value!r:.80}")
    return float(value)


def alternatives(what: str, value: object) -> list[Alternative]:
    """From a mapping of options to reasons, or a list of options or `Alternative`s."""
    if isinstance(value, Mapping):
        value = [{"option": option, "reason": reason} for option, reason in value.items()]
    elif isinstance(value, list | tuple):
        value = [{"option": item} if isinstance(item, str) else item for item in value]
    return _shaped(what, value, list[Alternative]) if value else []


def checks(what: str, value: object) -> list[Check]:
    return _shaped(what, value, list[Check]) if value else []


def event_dates(what: str, value: object) -> object:
    """JSON carries a `Period` as an object. The rest is read later, against when it was said."""
    if isinstance(value, Mapping):
        return _shaped(what, value, Period)
    return [event_dates(what, one) for one in value] if isinstance(value, list) else value


def _shaped(what: str, value: object, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{part!r}]" for part in first["loc"])
        raise InputError(f"{what}{place}: {first['msg']}") from None


def visibility(value: Visibility, actor: str | None) -> Visibility:
    if one_of("visibility", value, Visibility) == "private" and actor is None:
        raise InputError("a private write needs an author: name an actor")
    return value


def flat(what: str, value: Metadata) -> Metadata:
    for key, item in mapping(what, value).items():
        if not isinstance(key, str) or not is_flat(item):
            raise InputError(
                f"{what} must map strings to {_FLAT}; {key!r:.80} has {redact(repr(item)):.80}"
            )
    limits.check(what, len(as_json(value)), limits.METADATA_CHARS)
    return value


def rows(what: str, value: object) -> Iterable[object]:
    if not isinstance(value, Iterable) or isinstance(value, str | Mapping):
        raise InputError(f"{what} must be a list of mappings, not a {type(value).__name__}")
    return value


def mapping(what: str, value: Mapping[str, T]) -> Mapping[str, T]:
    if not isinstance(value, Mapping):
        raise InputError(f"{what} must be a mapping, not {type(value).__name__}")
    return value


def is_flat(value: object) -> bool:
    return all(
        math.isfinite(item) if isinstance(item, float) else isinstance(item, str | int | None)
        for item in (value if isinstance(value, list | tuple) else [value])
    )


def metadata(value: Metadata | None, redactor: Redactor | None = None) -> str:
    """A flat mapping without its secrets, as JSON."""
    if value is None:
        return "{}"
    return as_json((redactor or Redactor()).data("metadata", flat("metadata", value)))


def as_json(value: Metadata) -> str:
    return storable(json.dumps(value, ensure_ascii=False, sort_keys=True, default=dict))
