"""Runs an ASGI app on one port until it is interrupted."""

import errno
import signal
import socket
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
    try:
        family = min(found[0] for found in socket.getaddrinfo(host, None))
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, UnicodeError, OverflowError) as error:
        busy = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        cause = "it is in use; choose another with --port" if busy else error
        raise ConfigError(f"cannot listen on {host} port {port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # Connections inherit it.
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = _ON_LOOPBACK.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
