"""Lets processes take turns at a folder that only one may have open.

The holder keeps its turn for as long as nobody else wants one, so a lone process pays nothing.
A process that wants a turn leaves a ticket, and tickets are served in order. It waits for a busy
holder, which shows signs of life, but not for a suspended one.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

from graphmem.store.holders import lock_timeout, suspended, this_process

POLL_SECONDS = 0.01
_ABANDONED_SECONDS = 3.0
_TICKET = re.compile(r"\d{20}-\d+")


class FolderLock:
    def __init__(self, folder: Path) -> None:
        self._folder, self._queue, self._holder = folder, folder / "queue", folder / "holder"
        self._descriptor: int | None = None

    def take(self) -> None:
        timeout = lock_timeout()
        with suppress(OSError):
            self._queue.mkdir(mode=0o700, exist_ok=True)
        if self.waiting() or not self._try_lock():
            self._wait(timeout)
        with suppress(OSError):
            self._holder.touch(mode=0o600)
            self._holder.write_text(this_process(), "utf-8", "replace")

    def _wait(self, timeout: float) -> None:
        ticket = self._queue / f"{time.time_ns():020}-{os.getpid()}"
        sign, waited = None, 0.0
        try:
            while waited < timeout:
                with suppress(OSError):  # A read-only folder takes no ticket.
                    ticket.touch(mode=0o600)  # The sign of life that keeps its place.
                if min(self.waiting(), default=ticket.name) >= ticket.name and self._try_lock():
                    return
                began = time.monotonic()
                time.sleep(POLL_SECONDS)
                # Time for which this process was itself suspended does not count.
                waited += min(time.monotonic() - began, 1.0)
                with suppress(OSError):
                    if sign != (sign := self._holder.stat().st_mtime_ns):
                        waited = 0.0
        finally:
            with suppress(OSError):
                ticket.unlink()
        holder = ""
        with suppress(OSError):
            holder = self._holder.read_text("utf-8", "replace")
        raise suspended(f"the store at {self._folder}", holder, timeout)

    def show_life(self) -> None:
        with suppress(OSError):
            os.utime(self._holder)

    def give_up(self) -> None:
        if self._descriptor is not None:
            with suppress(OSError):
                self._holder.unlink()
            unlock_descriptor(self._descriptor)
            self.forget()

    def forget(self) -> None:
        """Close the file. In a forked child, that leaves the lock with the parent."""
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    def waiting(self) -> list[str]:
        """The tickets of live processes, first come first."""
        live = []
        with suppress(OSError), os.scandir(self._queue) as tickets:
            for ticket in (entry for entry in tickets if _TICKET.fullmatch(entry.name)):
                with suppress(OSError):
                    if abs(time.time() - ticket.stat().st_mtime) < _ABANDONED_SECONDS:
                        live.append(ticket.name)
                    else:
                        os.unlink(ticket.path)
        return sorted(live)

    def _try_lock(self) -> bool:
        path = self._folder / "lock"
        try:
            self._descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
        except OSError:
            if path.exists() or not self._folder.is_dir():
                raise
            return True  # A backup that nobody has opened, and that cannot be written.
        if not lock_descriptor(self._descriptor, blocking=False):
            self.forget()
        return self._descriptor is not None
