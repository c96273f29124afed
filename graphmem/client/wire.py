"""What a client and a server agree on: the errors' codes, and how Python's values become JSON."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python

from graphmem import errors
from graphmem.model import Period, Snapshot, Value
from graphmem.text import storable
from graphmem.view import View

PAGED = {"facts", "history", "entities", "neighbours", "sessions", "log", "snapshots", "rejected"}
"""The calls whose list comes as the `items` of a page."""

ERRORS: dict[int, type[errors.GraphmemError]] = {
    403: errors.AccessError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.LimitError,
    422: errors.InputError,
    502: errors.ModelError,
    503: errors.StoreError,
    500: errors.ConfigError,
}
"""The error that each status stands for. A subclass comes before its base."""
NO_ROUTE = "there is no route"
"""How the message of a 404 starts when it is no `NotFoundError`."""
BUG = "the server failed; its log has the cause"
"""The message of a 500 that is no `ConfigError`."""

VIEW_PREFIX = "gmv_"

_PINNED = TypeAdapter(tuple[str, str, bool])
_TAGS: dict[str, type[date]] = {"$datetime": datetime, "$date": date}


class Problem(BaseModel):
    code: str
    message: str


class Failure(BaseModel):
    """Every error."""

    error: Problem


class Moment(Value):
    """A point on both clocks."""

    valid_at: datetime
    known_at: datetime
    view: str
    """Send it as `view` with any read, or as either end of a `diff`, to read at this point."""


def view_name(valid_at: datetime, known_at: datetime, *, has_zone: bool = True) -> str:
    """It holds only times, so any server takes it, and it gives access to nothing."""
    pinned = _PINNED.dump_json((_time(valid_at), _time(known_at), has_zone))
    return VIEW_PREFIX + urlsafe_b64encode(pinned).decode().rstrip("=")


def pinned_by(view: str) -> tuple[str, str, bool]:
    try:
        return _PINNED.validate_json(urlsafe_b64decode(view.removeprefix(VIEW_PREFIX) + "=="))
    except ValueError:
        raise errors.InputError("view must be the `view` that `as_of` gave") from None


def arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """A call's checked arguments, as the JSON that means the same to the server."""
    return {name: _plain(name, _PREPARED.get(name, _as_is)(value)) for name, value in given.items()}


def _plain(what: str, value: Any) -> Any:
    match value:
        case None | bool() | int() | float():
            return value
        case str():
            return storable(value)
        case datetime():
            return _time(value)
        case date() | timedelta():
            return to_jsonable_python(value)
        case View():
            return view_name(value.valid_at, value.known_at)
        case Snapshot():
            return value.name
        case Period():
            return value.model_dump(mode="json")
        case BaseModel():
            return _plain(what, dict(value))
        case Mapping():
            return {_plain(what, name): _plain(what, item) for name, item in value.items()}
        case Iterable() if not isinstance(value, bytes):
            return [_plain(what, item) for item in value]
    raise errors.InputError(f"{what} must be a string or plain data, not {type(value).__name__}")


def _time(value: datetime) -> str:
    """A named zone is kept, as in RFC 9557: it says where the days around this time begin."""
    zone, offset = getattr(value.tzinfo, "key", None) or "", value.utcoffset()
    if offset and offset % timedelta(minutes=1):  # ISO 8601 has no seconds in an offset.
        value = value.astimezone(UTC)
    return value.isoformat() + (f"[{zone}]" if "/" in zone and zone[0].isupper() else "")


def _as_is(value: Any) -> Any:
    return value


def _messages(value: object) -> object:
    from graphmem.ingest.readers import to_messages

    return to_messages(value)


def _event_dates(value: object) -> object:
    """As text, an instant would lose its fraction of a second."""
    if isinstance(value, datetime):
        start = value.replace(tzinfo=timezone(value.utcoffset() or timedelta()))
        return Period(start=start, end=start + timedelta(seconds=1), precision="second")
    several = isinstance(value, Iterable) and not isinstance(value, str | Period)
    return list(map(_event_dates, value)) if several else value  # type: ignore[call-overload]


def _rows(value: Iterable[object]) -> object:
    """Each row holds the arguments of one call."""
    return [arguments(row) if isinstance(row, Mapping) else row for row in value]


_PREPARED: dict[str, Callable[[Any], Any]] = {
    "messages": _messages,
    "event_date": _event_dates,
    "rows": _rows,
    "during": lambda span: span and [end or "" for end in span],
}


def tagged(value: Any) -> Any:
    """Cypher's values have no declared type, so each time is marked: `{"$datetime": "…"}`."""
    for tag, kind in _TAGS.items():
        if isinstance(value, kind):
            return {tag: value.isoformat()}
    return _within(value, tagged)


def untagged(value: Any) -> Any:
    if isinstance(value, dict) and len(value) == 1 and (tag := next(iter(value))) in _TAGS:
        try:
            return _TAGS[tag].fromisoformat(value[tag])
        except (TypeError, ValueError):
            raise errors.InputError(f"{tag} takes ISO 8601, not {value[tag]!r:.80}") from None
    return _within(value, untagged)


def _within(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, Mapping):
        return {name: change(item) for name, item in value.items()}
    return list(map(change, value)) if isinstance(value, list | tuple) else value
