"""Keeps objects usable in a forked child, as under gunicorn's `--preload`, Celery or a `Pool`.

A child shares its parent's sockets, has none of its threads, and finds a lock held for ever if
another thread held it. So an object makes all such things in one method, which runs again there:

    def __init__(self):
        forks.per_process(self._start)
"""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable
from itertools import count
from types import MethodType

_starts: dict[int, Callable[[], Callable[[], object] | None]] = {}
_keys = count()


def per_process(start: Callable[[], object]) -> None:
    """Call a method or function now, and again in every forked child. It must not block or fail.

    What a method replaces in the child is never finalised: that would close the parent's
    connections, or wait for threads that are not there.
    """
    start()
    key, starts = next(_keys), _starts
    if isinstance(start, MethodType):
        starts[key] = weakref.WeakMethod(start, lambda _: starts.pop(key, None))
    else:
        starts[key] = lambda: start


class Lock:
    """A `threading.Lock` that a forked child finds free."""

    def __init__(self) -> None:
        per_process(self._start)

    def _start(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()


def _restart() -> None:
    for reference in _starts.copy().values():
        if start := reference():
            if isinstance(start, MethodType):
                # A reference from Python would be dropped as the interpreter exits.
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(vars(start.__self__).copy()))
            start()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_restart)
