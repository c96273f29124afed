"""When the sessions and vectors that another process left pending are taken up.

A process resumes only the spaces that it uses: others may be another program's, with another model.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from graphmem.background import Background
from graphmem.store.base import Store
from graphmem.store.records import SpaceRecord
from graphmem.store.sessions import has_pending

_DELAY_SECONDS = 1.0
"""Long enough for a program that reads and exits, or that calls `flush` itself."""
_LOOK_AGAIN_SECONDS = 300.0


class Resumer:
    def __init__(self, background: Background, *, offline: bool) -> None:
        self._background, self._offline = background, offline
        self._seen: set[str] = set()
        self._since = time.monotonic()

    def notice(self, store: Store, head: SpaceRecord, resume: Callable[[str], object]) -> None:
        """Call it at each use of a space. Every few minutes, it costs one indexed read."""
        if time.monotonic() - self._since >= _LOOK_AGAIN_SECONDS:
            self._seen, self._since = set(), time.monotonic()
        if (space := head.id) not in self._seen:
            self._seen.add(space)
            lacks_vectors = head.unembedded and head.embedder
            if lacks_vectors or has_pending(store.read, space, offline=self._offline):
                self._background.later(("resume", space), _DELAY_SECONDS, partial(resume, space))


def postpone(background: Background, space: str) -> None:
    """For a call that extracts sessions itself, and reports their facts."""
    background.reschedule(("resume", space), _LOOK_AGAIN_SECONDS)


@contextmanager
def afterwards(background: Background, space: str) -> Iterator[None]:
    """Resume as soon as a write has succeeded, so that a short-lived writer does it too."""
    postpone(background, space)
    yield
    background.reschedule(("resume", space), 0)
