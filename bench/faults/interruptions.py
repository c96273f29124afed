"""Interrupts every kind of write at a random moment, and audits what it leaves."""

import logging
import os
import random
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from logging.handlers import BufferingHandler
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from unittest.mock import patch

from bench.faults import operations
from bench.faults.operations import (
    ERASED,
    ERASURES,
    MIGRATION,
    NEW,
    OLD,
    WRITES,
    State,
    state,
)
from bench.faults.sites import Server, Site, witness
from bench.faults.writers import (
    PATIENCE_SECONDS,
    Child,
    Failure,
    Target,
    child,
    expect,
    write_session,
)
from graphmem import GraphmemError, Memory, StoreError
from graphmem.store.embedded import EmbeddedStore
from graphmem.store.neo4j import Neo4jStore

KILL, TERM, FULL = FAULTS = "kill -9", "SIGTERM", "full disk"
_VICTIMS_OF_A_KIND = 4
"""In one outage of a server."""


class Trials:
    """Of one kind of write on one store. It first runs the write undisturbed, to compare with."""

    def __init__(self, site: Site, write: str) -> None:
        self.site, self.write, self._draw = site, write, random.Random(write)
        self.inside: Counter[str] = Counter()
        """By fault, the interruptions between the write's first transaction and its return."""
        self.outcomes: Counter[str] = Counter()
        self.failures: list[str] = []
        for _ in range(2):  # The first run warms the store up.
            site.reset(write)
            self._before = None if write == MIGRATION else _state(site)
            with _started(site, write) as victim:
                victim.pipe.send("go")
                self.seconds = _ending(victim, None) or 0.0
        self._after = _state(site)
        expect(self._after != self._before, f"{write} changes nothing")

    def interrupt(self, fault: str) -> None:
        """Strike at random moments, until one is inside the write."""
        site, wanted = self.site, self.inside[fault] + 1
        for _ in range(50):
            site.reset(self.write)
            with ExitStack() as stack:
                handled = self.inside[TERM] % 2 == 0
                victim = stack.enter_context(_started(site, self.write, handled=handled))
                victim.pipe.send("go")
                time.sleep(self._draw.uniform(0, self.seconds))
                if fault == FULL:
                    stack.enter_context(site.full(victim.pid))
                else:
                    os.kill(victim.pid, signal.SIGKILL if fault == KILL else signal.SIGTERM)
                took = self.hear(victim, fault)
            site.await_idle()
            self.audit(site, fault, returned=took is not None)
            # A few misses show that the end of the write is within reach.
            self.seconds = min(self.seconds * 0.8, took * 1.1) if took else self.seconds * 1.03
            if self.inside[fault] == wanted:
                return
        raise Failure(f"{fault} never lands inside {self.write}")

    def hear(self, victim: Child, fault: str) -> float | None:
        try:
            return _ending(victim, fault)
        except Failure as failure:
            self.failures.append(f"{fault}: {failure}")
            return None

    def audit(self, site: Site, fault: str, *, returned: bool) -> None:
        self.inside[fault] += not returned
        try:
            done = _audit(site, self.write, None if returned else self._before, self._after)
            self.outcomes["late" if returned else "whole" if done else "absent"] += 1
        except (Failure, GraphmemError) as failure:
            self.failures.append(f"{fault}: {failure}")


def outage(server: Server, trials: list[Trials], draw: random.Random) -> None:
    """One full disk under many writes, each in a space of its own, since a restart takes long."""
    lanes = [
        (server.beside(f"{kind.write} {number}"), kind)
        for kind in trials
        for number in range(_VICTIMS_OF_A_KIND)
        if kind.write != MIGRATION
    ]
    draw.shuffle(lanes)
    # It comes last, since whoever opens the store after it is reset would do it.
    lanes += [(server, kind) for kind in trials if kind.write == MIGRATION]
    with ExitStack() as stack:
        victims = []
        for site, kind in lanes:
            site.reset(kind.write)
            victims.append((stack.enter_context(_started(site, kind.write)), kind))
        for victim, kind in draw.sample(victims, len(victims)):
            victim.pipe.send("go")
            time.sleep(draw.uniform(0, kind.seconds / 4))
        with server.full(0):
            ended = [kind.hear(victim, FULL) for victim, kind in victims]
    server.restart()
    for (site, kind), took in zip(lanes, ended, strict=True):
        kind.audit(site, FULL, returned=took is not None)


@contextmanager
def _started(site: Site, write: str, *, handled: bool = False) -> Iterator[Child]:
    """A process that is about to begin the write's first transaction, and waits for a word."""
    with child(_victim, site.target, write, site.export, handled) as victim:
        expect(victim.hear() == "writing", f"{write} failed by itself: {victim.errors}")
        yield victim


def _ending(victim: Child, fault: str | None) -> float | None:
    """Returns how many seconds the write took, or None if it did not return."""
    said = None
    with suppress(EOFError, ConnectionError):
        expect(victim.pipe.poll(PATIENCE_SECONDS), "the writer hangs")
        said = victim.pipe.recv()
        victim.pipe.send("close")
    victim.process.join(PATIENCE_SECONDS)
    expect(victim.process.exitcode is not None, "the writer hangs as it closes the store")
    if isinstance(said, float):
        return said
    expect(
        isinstance(said, StoreError) if fault == FULL else fault and said is None,
        f"the write ended with {said!r}, and its process with {victim.process.exitcode}",
    )
    return None


def _victim(pipe: Connection, target: Target, write: str, export: Path, handled: bool) -> None:
    """Says when the write's first transaction begins, and then how the write ended.

    With `handled`, SIGTERM raises `SystemExit`, as in a service. Without, it ends the process.
    """
    if handled:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    began, warnings = None, BufferingHandler(100)
    logging.getLogger("graphmem").addHandler(warnings)

    def announcing(method: Any) -> Any:
        def announced(*arguments: Any, **options: Any) -> Any:
            nonlocal began
            if began is None:
                pipe.send("writing")
                pipe.recv()
                began = time.monotonic()
            return method(*arguments, **options)

        return announced

    def opened() -> Memory:
        return stack.enter_context(target.open(embedder=None if write == MIGRATION else OLD))

    with suppress(StoreError), operations.small_batches() as stack:  # Closing may lack room too.
        memory = None if write == MIGRATION else opened()
        if memory:
            write_session(memory.in_space(witness(target.space)), 0)
        if memory and write in ERASURES:
            with patch("graphmem.search.cache.WORTH_SAVING", 1):
                memory.search(ERASED)
        for kind in EmbeddedStore, Neo4jStore:
            for name in "write", "create_schema":
                stack.enter_context(patch.object(kind, name, announcing(getattr(kind, name))))
        try:
            WRITES[write](memory or opened(), export)
            if write == MIGRATION and warnings.buffer:  # It has opened a copy, for reading only.
                raise StoreError(warnings.buffer[0].getMessage())
        except Exception as error:
            pipe.send(error if isinstance(error, GraphmemError) else Failure(repr(error)))
        else:
            pipe.send(time.monotonic() - (began or 0))
        pipe.recv()


def _audit(site: Site, write: str, before: State | None, after: State) -> bool:
    """Returns whether the write had been done. With no `before`, it must have been."""
    with site.target.open() as memory:
        if memory.info().embedder == NEW.name:  # Once it has switched, a reindex is resumed.
            with site.target.open(embedder=NEW) as switched:
                switched.flush()
        witnessed = len(memory.in_space(witness(memory.space)).facts())
        expect(write == MIGRATION or witnessed == 2, "an acknowledged write was lost")
        found = state(memory)
        expect(found in (before, after), f"half-done or lost: {_difference(found, after)}")
        expect(not (problems := memory.verify()), f"verify found {problems}")
        expect(not (missing := memory.missing_indexes()), f"indexes are missing: {missing}")
        if found == before:
            with site.target.open(embedder=OLD) as again:
                WRITES[write](again, site.export)
            expect((now := state(memory)) == after, f"the retry: {_difference(now, after)}")
    if write in ERASURES:
        expect(not (files := site.files_with(ERASED)), f"erased text is still in {files}")
    return found == after


def _state(site: Site) -> State:
    with site.target.open() as memory:
        return state(memory)


def _difference(found: State, wanted: State) -> str:
    def labels(nodes: State) -> dict[object, int]:
        return dict(Counter(node[0] for node in nodes.elements()))

    return f"it lacks {labels(wanted - found)}, and should not have {labels(found - wanted)}"


def table(trials: list[Trials]) -> Iterator[str]:
    """In Markdown."""
    titles = ["Store", "Write", *FAULTS, "Left absent", "Left whole", "Failed", "Too late"]
    counts = [
        [
            *(kind.inside[fault] for fault in FAULTS),
            *(kind.outcomes["absent"], kind.outcomes["whole"]),
            *(len(kind.failures), kind.outcomes["late"]),
        ]
        for kind in trials
    ]
    yield f"| {' | '.join(titles)} |"
    yield "|---|---|" + "--:|" * (len(titles) - 2)
    names = [*((kind.site.name, kind.write) for kind in trials), ("All", "")]
    for name, row in zip(names, [*counts, list(map(sum, zip(*counts, strict=True)))], strict=True):
        yield f"| {' | '.join(map(str, [*name, *row]))} |"
