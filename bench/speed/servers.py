"""Two `graphmem serve` processes on one store, under a mixed load across many spaces."""

import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from bench.speed import texts
from bench.speed.lab import Site
from bench.speed.texts import Layout
from bench.speed.worker import Figures, Times
from graphmem import Memory

_SERVERS, _CALLERS = 2, 8
_MIX = {"context": 0.7, "facts": 0.2, "remember": 0.1}
_ADDRESS = re.compile(r"http://[\d.]+:\d+")


class _Server(NamedTuple):
    url: str
    pid: int

    @property
    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure(site: Site, layout: Layout, seconds: float, index_mb: int) -> Figures:
    """Callers ask without pause, each space always of one server. The first half warms up."""
    create = "token", "create", "bench", "--all-spaces", "--store", site.address
    token = re.findall(r"gmt_\S+", site.run([sys.executable, "-m", "graphmem", *create]))[0]
    with ExitStack() as stack:
        servers = [stack.enter_context(_serving(site, index_mb)) for _ in range(_SERVERS)]
        clients = [stack.enter_context(Memory(server.url, token=token)) for server in servers]
        callers = stack.enter_context(ThreadPoolExecutor(_CALLERS))
        for half in range(2):
            times, end = Times(), time.monotonic() + seconds / 2
            seeds = range(half * _CALLERS, (half + 1) * _CALLERS)
            for call in [callers.submit(_call, clients, layout, s, end, times) for s in seeds]:
                call.result()
        return times.figures(ranks=(50, 99)) | {
            "requests a second": len(times["request"]) / (seconds / 2),
            "server peak MB": max(server.peak_mb for server in servers),
        }


@contextmanager
def _serving(site: Site, index_mb: int) -> Iterator[_Server]:
    command = [sys.executable, "-m", "graphmem", "serve", "--port", "0", "--store", site.address]
    environment = site.environment | {"GRAPHMEM_INDEX_MB": str(index_mb)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (process.stdout and (address := _ADDRESS.search(process.stdout.readline()))):
                raise ChildProcessError("a server did not start")
            yield _Server(address[0], process.pid)
        finally:
            process.terminate()


def _call(clients: list[Memory], layout: Layout, seed: int, end: float, times: Times) -> None:
    chance = random.Random(seed)
    while time.monotonic() < end:
        number = chance.randrange(layout.spaces * layout.facts)
        fact, session = texts.statement(number), number // texts.FACTS_A_SESSION
        memory = clients[number // layout.facts % len(clients)].in_space(layout.space_of(session))
        (kind,) = chance.choices(list(_MIX), list(_MIX.values()))
        with times.of("request"), times.of(kind):
            if kind == "remember":
                memory.remember(**texts.move(number).row(session))
            elif kind == "facts":
                memory.facts(fact.subject)
            elif fact.subject not in memory.context(fact.question).text:
                raise ChildProcessError(f"a server found nothing for {fact.question!r}")
