"""The one shape of every HTTP error: `{"error": {"code": ..., "message": ...}}`."""

import json
import logging
from collections.abc import Mapping

from starlette.responses import Response

from graphmem import errors

log = logging.getLogger("graphmem")


class ForbiddenError(errors.GraphmemError):
    """The token is live, and does not allow this."""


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
_CALLERS_FAULT = (
    (ForbiddenError, 403),
    (errors.NotFoundError, 404),
    (errors.ConflictError, 409),
    (errors.LimitError, 413),
    (errors.InputError, 422),
)
# These causes name the server's own addresses and files, so they go to its log alone.
_SERVERS_FAULT = (
    (errors.ModelError, 502, "the model failed; the text is stored, and `flush` extracts it later"),
    (errors.StoreError, 503, "the store failed; a write with an Idempotency-Key is safe to repeat"),
    (errors.ConfigError, 500, "the server's settings do not suit this space"),
)


def failure(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    body = {"error": {"code": CODES.get(status, CODES[400]), "message": message}}
    return Response(json.dumps(body), status, headers, "application/json")


def failure_of(error: Exception) -> Response:
    for kind, status in _CALLERS_FAULT:
        if isinstance(error, kind):
            return failure(status, str(error))
    for fault, status, message in _SERVERS_FAULT:
        if isinstance(error, fault):
            log.error("%s", error)
            return failure(status, f"{message} (the server's log has the cause)")
    return failure(500, "the server failed; its log has the cause")
