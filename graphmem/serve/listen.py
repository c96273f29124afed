"""Runs an ASGI app on one port until it is interrupted."""

import errno
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress

import uvicorn
from starlette.types import ASGIApp

from graphmem.errors import ConfigError

_ON_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listen(app: ASGIApp, host: str, port: int, ready: Callable[[str], object]) -> None:
    """Serve until SIGINT or SIGTERM, and then return. `ready` is given the URL once it is bound."""
    with ExitStack() as stack:
        listener = stack.enter_context(bind(host, port))
        stack.enter_context(suppress(KeyboardInterrupt))
        if threading.current_thread() is threading.main_thread():
            # uvicorn raises the signal again when it is done, and the store must still be closed.
            previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, previous)
        ready(url_of(listener))
        server(app).run([listener])


def server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=8,
    )
    return uvicorn.Server(config)


def bind(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise ConfigError(f"a port is a number from 0 to 65535, not {port}")
    try:
        family, kind, protocol, _, address = min(
            socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda found: found[0]
        )
        with ExitStack() as failing:
            # asyncio turns Nagle's delay off only on a socket that names its protocol.
            listener = failing.enter_context(socket.socket(family, kind, protocol))
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
            listener.bind(address)
            listener.listen()
            failing.pop_all()
    except (OSError, UnicodeError) as error:
        busy = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        cause = "it is in use; choose another with --port" if busy else error
        raise ConfigError(f"cannot listen on {host} port {port}: {cause}") from None
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = _ON_LOOPBACK.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
