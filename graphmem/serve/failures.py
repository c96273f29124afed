"""The one shape of every HTTP error: `{"error": {"code": ..., "message": ...}}`."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

from starlette.responses import Response

from graphmem import errors, limits
from graphmem.client import wire

log = logging.getLogger("graphmem")


class UnauthorizedError(errors.AccessError):
    """The request has no live token."""


TOO_LARGE = f"the request body is past the limit of {limits.REQUEST_BYTES:,} bytes"
CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    422: "invalid_input",
    500: "internal",
    502: "model_failed",
    503: "store_unavailable",
}
# These causes name the server's own addresses and files, so they go to its log alone.
_SERVERS_FAULT = {
    502: "the model failed; the text is stored, and `flush` extracts it later",
    503: "the store failed; a write with an Idempotency-Key is safe to repeat",
    500: "the server's settings do not suit this space",
}
# Among the fields on the way to a fault, pydantic names the member of each union that it tried.
_UNION_MEMBER = re.compile(r"str|int|float|bool|Period|Alternative|[\w-]+\[.*\]")
_MOST_PROBLEMS = 10


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    body = {"error": {"code": CODES.get(status, CODES[400]), "message": message}}
    return Response(json.dumps(body), status, headers, "application/json")


def failure_of(error: Exception) -> Response:
    if isinstance(error, UnauthorizedError):
        return failure(401, str(error), {"WWW-Authenticate": "Bearer"})
    status = next((s for s, kind in wire.ERRORS.items() if isinstance(error, kind)), None)
    if status is None:
        return failure(500, wire.BUG)
    if status not in _SERVERS_FAULT:
        return failure(status, str(error))
    log.error("%s", error)
    return failure(status, f"{_SERVERS_FAULT[status]} (the server's log has the cause)")


def explain(problems: Sequence[Mapping[str, Any]]) -> str:
    """pydantic's findings about a request, as one cause for each field at fault."""
    causes: dict[str, list[str]] = {}
    for found in problems[:_MOST_PROBLEMS]:
        name, *within = map(str, found["loc"][1:] or found["loc"])
        place = ".".join([name, *(part for part in within if not _UNION_MEMBER.fullmatch(part))])
        unknown = found["type"] == "extra_forbidden"
        cause = "not a name that this route takes" if unknown else found["msg"]
        causes.setdefault(place, []).append(cause.removeprefix("Input "))
    return "; ".join(
        f"{place:.200}: {', or '.join(dict.fromkeys(causes[place]))}"
        for place in causes
        if not any(other.startswith(f"{place}.") for other in causes)
    )
