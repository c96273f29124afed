"""Keeps objects usable in a forked child, as under gunicorn's `--preload`, Celery or a `Pool`.

A child shares its parent's sockets, has none of its threads, and finds a lock held for ever if
another thread held it. So an object makes all such things in one method, which runs again there:

    def __init__(self):
        forks.per_process(self._start)
"""

import ctypes
import functools
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable
from itertools import count
from types import MethodType

_starts: dict[int, tuple[weakref.ref[object], Callable[..., object]]] = {}
_keys = count()
_IMPORT_SECONDS = 10


def per_process(start: Callable[[], object]) -> None:
    """Call a method now, and again in every forked child. It must not block or fail.

    What it replaces in the child is never finalised: that would close the parent's
    connections, or wait for threads that are not there.
    """
    start()
    assert isinstance(start, MethodType)
    key, forget = next(_keys), _starts.pop
    _starts[key] = weakref.ref(start.__self__, lambda _: forget(key)), start.__func__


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


def _await_imports() -> None:
    """A module that another thread is importing at the fork can never be imported in the child."""
    locks = getattr(sys.modules["_frozen_importlib"], "_module_locks", {})
    deadline, ours = time.monotonic() + _IMPORT_SECONDS, (None, threading.get_ident())
    while time.monotonic() < deadline:
        if all(getattr(lock(), "owner", None) in ours for lock in list(locks.values())):
            return
        time.sleep(0.01)


def _free_cached_properties() -> None:
    """Before Python 3.12, each `cached_property` computes under a lock that all instances share."""
    for name, module in sys.modules.copy().items():
        if name.partition(".")[0] == "graphmem":
            for owner in (item for item in vars(module).values() if isinstance(item, type)):
                for member in vars(owner).values():
                    if isinstance(member, functools.cached_property):
                        vars(member)["lock"] = threading.RLock()


def _restart() -> None:
    if sys.version_info < (3, 12):
        _free_cached_properties()
    for reference, start in _starts.copy().values():
        if (owner := reference()) is not None:
            # A reference from Python would be dropped as the interpreter exits.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(vars(owner).copy()))
            start(owner)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_await_imports, after_in_child=_restart)
