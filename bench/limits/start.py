"""What a new process costs, here and in another checkout, taken turn about."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.limits.measure import Seconds

_RUNS = 7
_QUESTION = "Where do I live?"
_PROGRAM = f"from graphmem import Memory\nwith Memory() as memory: memory.context({_QUESTION!r})"
_COMMANDS = {
    "graphmem facts": ["-m", "graphmem", "facts"],
    "graphmem context": ["-m", "graphmem", "context", _QUESTION],
    "Memory().context": ["-c", _PROGRAM],
}


def measure(other: Path | None) -> dict[str, list[Seconds]]:
    """For each command: this checkout's figures, and then the other's."""
    checkouts = [Path(__file__).parents[2], *filter(None, [other])]
    with tempfile.TemporaryDirectory() as scratch:
        homes = [_install(source, Path(scratch, str(n))) for n, source in enumerate(checkouts)]
        found = {}
        for name, command in _COMMANDS.items():
            # The first run compiles the modules and fills the caches.
            runs = [[_run(home, command) for home in homes] for _ in range(1 + _RUNS)][1:]
            found[name] = list(map(Seconds.median, zip(*runs, strict=True)))
        return found


def _install(checkout: Path, home: Path) -> Path:
    """Lay the package out as a wheel does, with a store of its own."""
    shutil.copytree(checkout / "graphmem", home / "graphmem")
    for data in "cypher", "extract":
        shutil.copytree(checkout / data, home / "graphmem" / data)
    _run(home, ["-m", "graphmem", "add", "--text", "I live in Oslo. My sister Ann works at Acme."])
    return home


def _run(home: Path, command: list[str]) -> Seconds:
    hidden = ("GRAPHMEM_", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    environment |= {"GRAPHMEM_CACHE": str(home / "cache"), "PYTHONPYCACHEPREFIX": str(home / "pyc")}
    before, began = os.times(), time.perf_counter()
    subprocess.run(
        [sys.executable, *command], cwd=home, env=environment, check=True, capture_output=True
    )
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user
    return Seconds(cpu - before.children_system, time.perf_counter() - began)
