"""Spares a process a slow import that a library makes at once and may never use."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any


@contextmanager
def postponed(name: str) -> Iterator[None]:
    """Code that imports the module meanwhile gets a stand-in, which loads it when it is used."""
    if name in sys.modules or threading.active_count() > 1:  # Another thread may be importing it.
        yield
        return

    def withdraw() -> None:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]

    def attribute(wanted: str) -> Any:
        withdraw()
        return getattr(import_module(name), wanted)

    sys.modules[name] = stand_in = ModuleType(name)
    vars(stand_in)["__getattr__"] = attribute
    try:
        yield
    finally:
        withdraw()
