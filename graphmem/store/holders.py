"""Naming the process that holds a lock, and how long to wait for one that has stopped."""

import math
import os
import socket
import sys

from graphmem.errors import ConfigError, StoreError
from graphmem.settings import Settings


def this_process() -> str:
    program = os.path.basename(sys.argv[0]) if sys.argv else ""
    if not program or program.startswith("-"):
        program = "python"
    return f"process {os.getpid()} ({program!a} on {socket.gethostname()})"


def lock_timeout() -> float:
    given = Settings().lock_timeout
    try:
        seconds = float(given)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < 10**7:
        raise ConfigError(f"GRAPHMEM_LOCK_TIMEOUT must be a number of seconds, not {given!r}")
    return seconds


def suspended(what: str, holder: str | None, seconds: float) -> StoreError:
    return StoreError(
        f"{what} is held by {holder or 'another process'}, which has shown no sign of life for "
        f"{seconds:g} s: resume it or end it. GRAPHMEM_LOCK_TIMEOUT sets how long to wait"
    )
