"""What a new process costs, here and in another checkout, taken turn about."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench.speed.times import Figures, Times

_RUNS = 9
_QUESTION = "Where do I live?"
_PROGRAM = f"from graphmem import Memory\nwith Memory() as memory: memory.context({_QUESTION!r})"
COMMANDS = {
    "graphmem facts": ["-m", "graphmem", "facts"],
    "graphmem context": ["-m", "graphmem", "context", _QUESTION],
    "a program's first context": ["-c", _PROGRAM],
}


def measure(other: Path) -> list[Figures]:
    """With a small store: this checkout's figures, and then the other's."""
    with tempfile.TemporaryDirectory() as scratch:
        sources = Path(__file__).parents[2], other
        homes = {_install(s, Path(scratch, str(n))): Times() for n, s in enumerate(sources)}
        for name, command in COMMANDS.items():
            for _ in range(1 + _RUNS):  # The first run compiles the modules and fills the caches.
                for home, times in homes.items():
                    with times.of(name):
                        _run(home, command)
        return [times.figures(skip=1, ranks=[50]) for times in homes.values()]


def own_benchmark(other: Path, *options: str) -> list[dict[str, Any]]:
    """The rows of another checkout's `bench speed`, which fills stores in its own format."""
    with tempfile.TemporaryDirectory() as scratch:
        home = _install(other, Path(scratch))
        _run(home, ["-m", "bench", "speed", *options, "--out", "out.json"])
        return list(json.loads((home / "out.json").read_text()))


def _install(checkout: Path, home: Path) -> Path:
    """Lay the package out as a wheel does, with a store of its own."""
    for package in "graphmem", "bench", "scripts":
        shutil.copytree(checkout / package, home / package)
    for data in "cypher", "extract":
        shutil.copytree(checkout / data, home / "graphmem" / data)
    _run(home, ["-m", "graphmem", "add", "--text", "I live in Oslo. My sister Ann works at Acme."])
    return home


def _run(home: Path, command: list[str]) -> None:
    hidden = ("GRAPHMEM_", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    environment |= {"GRAPHMEM_CACHE": str(home / "cache"), "PYTHONPYCACHEPREFIX": str(home / "pyc")}
    subprocess.run(
        [sys.executable, *command], cwd=home, env=environment, check=True, capture_output=True
    )
