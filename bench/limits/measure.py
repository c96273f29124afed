"""Runs one piece of work in a process of its own, under a cap on memory and CPU time."""

import multiprocessing
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from bench.speed.times import megabytes

CAP_MB = 1024
_CAP_SECONDS = 120

Work = Callable[[], object]
Case = Callable[[Path, int], Work]
"""Given an empty folder and a size, it prepares the input, and returns the work to measure."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """How far resident memory rose above where it stood when the work began."""
    error: str = ""


def measure(case: Case, size: int = 0) -> Cost:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder, receiver:
        child = context.Process(target=_run, args=(case, Path(folder), size, sender))
        child.start()
        sender.close()
        try:
            cost: Cost = receiver.recv()
        except EOFError:
            cost = Cost(0, 0, f"it crashed, or passed the cap of {_CAP_SECONDS} s")
        child.kill()
        child.join()
    return cost


def _run(case: Case, folder: Path, size: int, sender: Connection) -> None:
    import resource

    work = case(folder, size)
    memory, seconds = int(megabytes("VmData") + CAP_MB) * 2**20, int(time.process_time())
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds + _CAP_SECONDS,) * 2)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak, VmHWM.
    resident, started, error = megabytes("VmRSS"), time.process_time(), ""
    try:
        work()
    except Exception as raised:
        error = f"{type(raised).__name__}: {raised}".replace(f"{folder}/", "")
    sender.send(Cost(time.process_time() - started, megabytes("VmHWM") - resident, error))
