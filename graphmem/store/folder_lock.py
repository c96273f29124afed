"""Lets processes take turns at a folder that only one may have open.

The holder keeps its turn for as long as nobody else wants one, so a lone process pays nothing.
A process that wants a turn leaves a ticket, and tickets are served in order.
"""

import logging
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

POLL_SECONDS = 0.01
_ABANDONED_SECONDS = 3.0
_PATIENCE_SECONDS = 30.0
_TICKET = re.compile(r"\d{20}-\d+")

log = logging.getLogger("graphmem")


class FolderLock:
    def __init__(self, folder: Path) -> None:
        self._queue = folder / "queue"
        self._queue.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder / "lock", thread_local=False)

    def take(self) -> None:
        if not self.waiting() and self._try_lock():
            return
        ticket = self._queue / f"{time.time_ns():020}-{os.getpid()}"
        warn_at: float | None = time.monotonic() + _PATIENCE_SECONDS
        try:
            while True:
                ticket.touch()  # The sign of life that keeps its place.
                if self.waiting()[:1] == [ticket.name] and self._try_lock():
                    return
                if warn_at and time.monotonic() > warn_at:
                    log.warning("waiting for another process to finish with %s", self._queue.parent)
                    warn_at = None
                time.sleep(POLL_SECONDS)
        finally:
            ticket.unlink(missing_ok=True)

    def give_up(self) -> None:
        self._lock.release(force=True)

    def waiting(self) -> list[str]:
        """The tickets of live processes, first come first."""
        live = []
        with suppress(FileNotFoundError), os.scandir(self._queue) as tickets:
            for ticket in (entry for entry in tickets if _TICKET.fullmatch(entry.name)):
                with suppress(FileNotFoundError):
                    if abs(time.time() - ticket.stat().st_mtime) < _ABANDONED_SECONDS:
                        live.append(ticket.name)
                    else:
                        os.unlink(ticket.path)
        return sorted(live)

    def _try_lock(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True
