"""Idempotency keys, each tied to the request that it was sent with."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import BaseModel

from graphmem.text import digest


class Key(NamedTuple):
    name: str
    request: str
    """Tells a retry from another write. It is a digest salted with `name`, which is not stored."""


def keyed(name: str | None, /, **arguments: object) -> Key | None:
    """`arguments` are as the caller gave them: a default such as "now" would differ in a retry.

    Those that are None are left out, so that a call can gain one and still know its old keys.
    """
    if name is None:
        return None
    given = {what: value for what, value in arguments.items() if value is not None}
    return Key(name, digest(name, json.dumps(given, sort_keys=True, default=_plain)))


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value).isoformat()
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_defaults=True)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    return str(value)
