"""Ctrl-C, or a SIGTERM whose handler exits, inside the Neo4j driver.

The driver goes on using a connection that such an exception left in the middle of a message, and
then fails or hangs. On a `CancelledError` it discards the connection, so it is given one.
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
    """The program's own handlers still decide whether a signal interrupts, and with what."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    found = {int(number): signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    usual = {number: handler for number, handler in found.items() if callable(handler)}
    raised: list[BaseException] = []

    def handle(number: int, frame: FrameType | None) -> None:
        try:
            usual[number](number, frame)
        except BaseException as error:
            raised.append(error)
            restore()  # It may strike before the `finally` below has done so.
            raise _Cancelled from None

    def restore() -> None:
        for number, handler in usual.items():
            if signal.getsignal(number) is handle:
                signal.signal(number, handler)

    try:
        try:
            for number in usual:
                signal.signal(number, handle)
            yield
        finally:
            restore()
    except BaseException:
        if raised:  # The driver may have failed in another way as it cleaned up.
            raise raised[0] from None
        raise
