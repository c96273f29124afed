"""`graphmem serve`: two on one store under a mixed load, and one whose model is slow."""

import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import httpx2

from bench.speed import model, ours, texts
from bench.speed.lab import Site
from bench.speed.texts import Layout
from bench.speed.times import Figures, Times, megabytes
from graphmem import Memory

_SERVERS, _CALLERS = 2, 8
_SLOW_CALLS = 40
_MIX = {"context": 0.7, "facts": 0.2, "remember": 0.1}
_ADDRESS = re.compile(r"http://[\d.]+:\d+")


class _Server(NamedTuple):
    url: str
    pid: int


def measure(site: Site, layout: Layout, seconds: float, index_mb: int) -> Figures:
    """Callers ask without pause, each space always of one server. The first half warms up."""
    token, settings = _token(site), {"GRAPHMEM_INDEX_MB": str(index_mb)}
    with ExitStack() as stack:
        servers = [stack.enter_context(_serving(site, settings)) for _ in range(_SERVERS)]
        clients = [stack.enter_context(Memory(server.url, token=token)) for server in servers]
        callers = stack.enter_context(ThreadPoolExecutor(_CALLERS))
        for half in range(2):
            times, end = Times(), time.monotonic() + seconds / 2
            seeds = range(half * _CALLERS, (half + 1) * _CALLERS)
            for call in [callers.submit(_call, clients, layout, s, end, times) for s in seeds]:
                call.result()
        return times.figures(ranks=(50, 99)) | {
            "requests a second": len(times["request"]) / (seconds / 2),
            "server peak MB": max(megabytes("VmHWM", server.pid) for server in servers),
        }


def beside_a_slow_model(site: Site, scripted: model.Model, reads: int) -> Figures:
    """Reads with nothing else to do, and then while many writes wait for the model."""
    token, times = _token(site), Times()
    settings = {"GRAPHMEM_LLM": model.NAME, "GRAPHMEM_LLM_URL": scripted.url}
    with (
        _serving(site, settings | {"GRAPHMEM_LLM_KEY": "-"}) as server,
        Memory(server.url, token=token) as memory,
        httpx2.Client(base_url=server.url) as http,
        ThreadPoolExecutor(_SLOW_CALLS) as writers,
    ):

        def read(when: str) -> None:
            for number in range(2 * reads):
                fact = texts.statement(number % texts.FACTS_A_SESSION)
                with times.of(f"/health, {when}"):
                    http.get("/health").raise_for_status()
                with times.of(f"facts, {when}"):
                    memory.facts(fact.subject)
                with times.of(f"context, {when}"):
                    memory.context(fact.question)

        ours.add(memory, 0)
        read("small")
        with scripted.held:
            scripted.calls, end = 0, time.monotonic() + 120
            adds = [
                writers.submit(ours.add, memory.in_space(str(n)), n) for n in range(_SLOW_CALLS)
            ]
            while scripted.calls < _SLOW_CALLS:
                if time.monotonic() > end:
                    raise ChildProcessError(f"only {scripted.calls} writes reached the model")
                time.sleep(0.1)
            read("large")
        for add in adds:
            add.result()
    return times.figures(skip=reads, ranks=[50])


def _token(site: Site) -> str:
    create = "token", "create", "bench", "--all-spaces", "--store", site.address
    return str(re.findall(r"gmt_\S+", site.run([sys.executable, "-m", "graphmem", *create]))[0])


@contextmanager
def _serving(site: Site, settings: dict[str, str]) -> Iterator[_Server]:
    command = [sys.executable, "-m", "graphmem", "serve", "--port", "0", "--store", site.address]
    environment = site.environment | settings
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
