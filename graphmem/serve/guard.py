"""ASGI middleware for every server: checks of Host, Origin and body size, and security headers."""

import re
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphmem import limits
from graphmem.errors import ConfigError
from graphmem.serve.failures import failure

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
    """Refuses a request for an unknown host, from another site's page, or past the size limit.

    Loopback, the address that a request arrives at and `allowed_hosts` are known, on any port.
    """

    def __init__(
        self,
        app: ASGIApp,
        allowed_hosts: Iterable[str] = (),
        max_bytes: int = limits.REQUEST_BYTES,
    ) -> None:
        self._app, self._max_bytes = app, max_bytes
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

        if refusal := self._refusal(scope):
            await refusal(scope, receive, send_secured)
        else:
            await self._metered(scope, receive, send_secured)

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
        return self._too_large() if length.isdecimal() and int(length) > self._max_bytes else None

    async def _metered(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A chunked body declares no length. Past the limit, the app sees the client hang up."""
        size, started, refused = 0, False, False

        async def receive_counted() -> Message:
            nonlocal size, refused
            if size <= self._max_bytes:
                message = await receive()
                size += len(message.get("body", b""))
                if size <= self._max_bytes:
                    return message
                refused = not started
            return {"type": "http.disconnect"}

        async def send_unless_refused(message: Message) -> None:
            nonlocal started
            if not refused:
                started = True
                await send(message)

        try:
            await self._app(scope, receive_counted, send_unless_refused)
        except Exception:
            if not refused:
                raise
        if refused:
            await self._too_large()(scope, receive, send)

    def _too_large(self) -> Response:
        return failure(413, f"the request body is past the limit of {self._max_bytes:,} bytes")


def _host_name(authority: str) -> str | None:
    match = _AUTHORITY.fullmatch(authority)
    return (match["address"] or match["name"]) if match else None


def _allowed_host(host: str) -> str:
    if name := _host_name(host.lower()) or _host_name(f"[{host.lower()}]"):
        return name
    raise ConfigError(f"an allowed host is a name such as memory.example.com, not {host!r}")
