"""Work on other threads, which live only while there is some to do."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import TypeVar

from graphmem import forks
from graphmem.errors import GraphmemError

log = logging.getLogger("graphmem")

T = TypeVar("T")
_THREADS = 4


def on_daemon_thread(work: Callable[[], T]) -> Future[T]:
    """Start `work` now. Unlike an executor's thread, this one does not hold up Ctrl-C."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Background:
    def __init__(self) -> None:
        self._closed = False
        self.closing = False
        """Set once `close` is waiting: a long job should stop at the end of its present step."""
        forks.per_process(self._start)

    def _start(self) -> None:
        self._changed = threading.Condition()
        self._jobs: dict[Hashable, tuple[float, Callable[[], object]]] = {}
        self._threads: list[threading.Thread] = []

    def later(self, key: Hashable, seconds: float, job: Callable[[], object]) -> None:
        """Run `job` after a delay, in place of any that is waiting under the same key."""
        with self._changed:
            if self.closing:
                return
            new = key not in self._jobs
            self._jobs[key] = time.monotonic() + seconds, job
            if not self._threads or (new and len(self._threads) < _THREADS):
                thread = threading.Thread(target=self._work, name="graphmem", daemon=True)
                self._threads.append(thread)
                thread.start()
            self._changed.notify_all()

    def is_waiting(self, key: Hashable) -> bool:
        return key in self._jobs

    def reschedule(self, key: Hashable, seconds: float) -> None:
        """Give a new delay to the job that waits under this key, if there is one."""
        with self._changed:
            if key in self._jobs:
                self.later(key, seconds, self._jobs[key][1])

    def close(self, patience: float) -> None:
        """Give the jobs that are running or due some seconds to finish, and drop the others.

        Every job can be done again from what is stored.
        """
        with self._changed:
            self.closing, now = True, time.monotonic()
            self._jobs = {key: job for key, job in self._jobs.items() if job[0] <= now}
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            self._changed.notify_all()
            try:
                self._changed.wait_for(lambda: not self._threads, patience)
            finally:
                self._closed = True

    def _work(self) -> None:
        while job := self._next():
            try:
                job()
            except Exception as error:
                if not self._closed:
                    log.warning("%s", error, exc_info=not isinstance(error, GraphmemError))

    def _next(self) -> Callable[[], object] | None:
        with self._changed:
            while self._jobs and not self._closed:
                key = min(self._jobs, key=lambda key: self._jobs[key][0])
                delay = self._jobs[key][0] - time.monotonic()
                if delay <= 0:
                    return self._jobs.pop(key)[1]
                self._changed.wait(delay)
            self._threads.remove(threading.current_thread())
            self._changed.notify_all()
            return None
