"""Many writers on one space, each with connections of its own, writing without pause."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Barrier

from bench.speed import texts
from bench.speed.times import Figures, Times
from graphmem import Memory

WRITERS = 32


def measure(address: str, seconds: float) -> Figures:
    """The first half warms up."""
    numbers, together, halves = count(), Barrier(WRITERS), (Times(), Times())

    def write(_: int) -> None:
        with Memory(address, llm=False, embedder=False) as memory:
            for times in halves:
                together.wait(600)
                end = time.monotonic() + seconds / 2
                while time.monotonic() < end:
                    number = next(numbers)
                    with times.of("wait"):
                        memory.remember(**texts.statement(number).row(number))

    with ThreadPoolExecutor(WRITERS) as writers:
        list(writers.map(write, range(WRITERS)))
    rate = len(halves[1]["wait"]) / (seconds / 2)
    return halves[1].figures(ranks=(50, 100)) | {"writes a second": rate}
