"""Where graphmem keeps files that it can make again."""

import os
from pathlib import Path


def cache_home() -> Path:
    if chosen := os.environ.get("GRAPHMEM_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graphmem"
