"""Naming the process that holds a lock, and how long to wait for one that has stopped."""

import os
import socket
import sys

from graphmem.errors import StoreError
from graphmem.settings import SECONDS, Settings, checked


def this_process() -> str:
    program = os.path.basename(sys.argv[0]) if sys.argv else ""
    if not program or program.startswith("-"):
        program = "python"
    return f"process {os.getpid()} ({program!a} on {socket.gethostname()})"


def lock_timeout() -> float:
    return float(checked("GRAPHMEM_LOCK_TIMEOUT", Settings().lock_timeout, *SECONDS))


def suspended(what: str, holder: str | None, seconds: float) -> StoreError:
    return StoreError(
        f"{what} is held by {holder or 'another process'}, which has shown no sign of life for "
        f"{seconds:g} s: resume it or end it. GRAPHMEM_LOCK_TIMEOUT sets how long to wait"
    )
