"""Ctrl-C inside the Neo4j driver.

The driver goes on using a connection that a `KeyboardInterrupt` left in the middle of a message,
and then fails or hangs. On a `CancelledError` it discards the connection, so it is given one.
"""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class _Cancelled(KeyboardInterrupt, asyncio.CancelledError):
    pass


@contextmanager
def cancelling() -> Iterator[None]:
    """The program's own handler still decides whether Ctrl-C interrupts."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            usual(number, frame)
        except KeyboardInterrupt:
            restore()  # It may strike before the `finally` below has done so.
            raise _Cancelled from None

    def restore() -> None:
        if signal.getsignal(signal.SIGINT) is handle:
            signal.signal(signal.SIGINT, usual)

    try:
        signal.signal(signal.SIGINT, handle)
        yield
    except _Cancelled:
        raise KeyboardInterrupt from None
    finally:
        restore()
