"""ASGI middleware for every server: checks of Host, Origin and body size, and security headers."""

import re
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphmem import limits
from graphmem.errors import ConfigError
from graphmem.serve.failures import TOO_LARGE, failure

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_AUTHORITY = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Refuses a request for an unknown host, from another site's page, or declared too large.

    Loopback, the address that a request arrives at and `allowed_hosts` are known, on any port.
    A chunked body declares no length, so each app also counts the bytes that it reads.
    """

    def __init__(self, app: ASGIApp, allowed_hosts: Iterable[str] = ()) -> None:
        self._app = app
        self._allowed = {_allowed_host(host) for host in allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._refusal(scope) or self._app
        await answer(scope, receive, send_secured)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        arrived_at = (scope.get("server") or ["localhost"])[0]
        if _host_name(host) not in {*_LOOPBACK, *self._allowed, arrived_at}:
            hint = "start the server with --allowed-host to serve that name"
            return failure(403, f"the Host {host!r:.100} is not allowed: {hint}")
        if origin is not None:
            # A proxy may rewrite Host, so a named host counts as the server's own origin too.
            site = origin.lower().partition("://")[2]
            if site != host and _host_name(site) not in self._allowed - _LOOPBACK:
                return failure(403, f"pages at the Origin {origin!r:.100} may not call this server")
        length = headers.get("content-length", "")
        too_large = length.isdecimal() and int(length) > limits.REQUEST_BYTES
        return failure(413, TOO_LARGE) if too_large else None


def _host_name(authority: str) -> str | None:
    match = _AUTHORITY.fullmatch(authority)
    return (match["address"] or match["name"]) if match else None


def _allowed_host(host: str) -> str:
    if name := _host_name(host.lower()) or _host_name(f"[{host.lower()}]"):
        return name
    raise ConfigError(f"an allowed host is a name such as memory.example.com, not {host!r}")
