"""Threads for the calls of a server, kept apart so that slow calls hold up no others."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

T = TypeVar("T")

THREADS = 40


class Lanes:
    """Each kind of call has threads of its own, and when all are busy waits for one of those.

    So calls that wait for a model never take the threads of reads, of checking tokens or of
    /health. The last two run on the framework's own, where nothing waits for a model.
    """

    def __init__(self) -> None:
        self._lanes: dict[Hashable, CapacityLimiter] = defaultdict(lambda: CapacityLimiter(THREADS))

    async def run(self, kind: Hashable, work: Callable[[], T]) -> T:
        return await to_thread.run_sync(work, limiter=self._lanes[kind])
