"""Timings, and the figures that are made of them."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

Figures = dict[str, float]


class Times(defaultdict[str, list[float]]):
    """Milliseconds, by what was timed."""

    def __init__(self) -> None:
        super().__init__(list)

    @contextmanager
    def of(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self[name].append(1000 * (time.perf_counter() - began))

    def figures(self, skip: int = 0, ranks: Sequence[int] = (50, 95)) -> Figures:
        return {
            f"{name} p{rank}": float(np.percentile(times[skip:], rank))
            for name, times in self.items()
            for rank in ranks
        }


def megabytes(field: str, pid: int | str = "self") -> float:
    """A process's memory: `VmHWM` is its peak, and `RssAnon` what it now shares with no other."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024
