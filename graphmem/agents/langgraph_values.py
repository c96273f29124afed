"""Python values as plain JSON, and back.

The JSON has no tags, so it is searched and redacted as it reads. Its types are kept beside it, as
one mark for each key and value in order. Marks are punctuation, which no query matches.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from graphmem.language.redact import MARKER

_PLAIN, _LITERAL_KEY = ".", "="
_COLLECTIONS: dict[str, type] = {_PLAIN: list, "(": tuple, "{": set, "}": frozenset}


class _Scalar(NamedTuple):
    type: type
    write: Callable[[Any], str]
    read: Callable[[str], object]


def _write_moment(moment: datetime) -> str:
    zone = getattr(moment.tzinfo, "key", None)
    return f"{moment.isoformat()} {zone}" if zone else moment.isoformat()


def _read_moment(text: str) -> datetime:
    written, _, zone = text.partition(" ")
    moment = datetime.fromisoformat(written)
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


_TICK = timedelta(microseconds=1)
_SCALARS = {
    "@": _Scalar(datetime, _write_moment, _read_moment),  # Before `date`, of which it is one.
    "/": _Scalar(date, date.isoformat, date.fromisoformat),
    ":": _Scalar(time, time.isoformat, time.fromisoformat),
    "+": _Scalar(timedelta, lambda span: str(span // _TICK), lambda text: int(text) * _TICK),
    "#": _Scalar(UUID, str, UUID),
    "$": _Scalar(Decimal, str, Decimal),
}


def to_json(value: object) -> tuple[Any, str]:
    """A value in JSON's types, and its marks: none if it had no others."""
    marks: list[str] = []
    plain = _plain(value, marks)
    return plain, "".join(marks).rstrip(_PLAIN)


def from_json(plain: Any, marks: str) -> Any:
    return _restored(plain, iter(marks)) if marks else plain


def _plain(value: object, marks: list[str]) -> Any:
    for mark, scalar in _SCALARS.items():
        if isinstance(value, scalar.type):
            marks.append(mark)
            return scalar.write(value)
    for mark, collection in _COLLECTIONS.items():
        if isinstance(value, collection) and isinstance(value, Iterable):
            marks.append(mark)
            return [_plain(item, marks) for item in value]
    marks.append(_PLAIN)
    if not isinstance(value, Mapping):
        return json.loads(json.dumps(value))
    plain = {_key(key, marks): _plain(item, marks) for key, item in value.items()}
    if len(plain) < len(value):
        raise ValueError("two of its keys have the same text")
    return plain


def _key(key: object, marks: list[str]) -> str:
    if key is None or isinstance(key, int | float):
        marks.append(_LITERAL_KEY)
        return json.dumps(key)
    if not isinstance(text := _plain(key, marks), str):
        raise TypeError(f"a {type(key).__name__} cannot be a key")
    return text


def _restored(plain: Any, marks: Iterator[str]) -> Any:
    mark = next(marks, _PLAIN)
    if isinstance(plain, dict):
        return {_restored(key, marks): _restored(item, marks) for key, item in plain.items()}
    if isinstance(plain, list):
        return _COLLECTIONS[mark](_restored(item, marks) for item in plain)
    if mark == _PLAIN or MARKER in plain:
        return plain
    return json.loads(plain) if mark == _LITERAL_KEY else _SCALARS[mark].read(plain)
