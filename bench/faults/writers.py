"""Writer processes for faults to strike, and the check of what they leave behind."""

import multiprocessing
import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from graphmem import Embedder, Memory, StoreError

PATIENCE_SECONDS = 240


class Failure(Exception):
    """A promise was broken."""


def expect(kept: object, promise: str) -> None:
    if not kept:
        raise Failure(promise)


@dataclass(frozen=True)
class Target:
    store: str
    space: str

    def open(self, llm: str | None = None, embedder: Embedder | None = None) -> Memory:
        return Memory(self.store, space=self.space, llm=llm or False, embedder=embedder or False)


def write_session(memory: Memory, number: int) -> None:
    """One write that changes two slots, so that half of it would show."""
    text = f"I live in Town{number}. I work at Firm{number}."
    memory.add(text, session_id=str(number), key=str(number))


def audit(target: Target, acknowledged: int) -> None:
    """Sessions 0 to `acknowledged - 1` are there once each, and no session is there in part."""
    with target.open() as memory:
        facts = Counter(fact.session_id for fact in memory.history())
        rows = memory.cypher("MATCH (c:Chunk {space: $space}) RETURN c.sessionId AS session")
        chunks = Counter(row["session"] for row in rows)
        lost = [number for number in range(acknowledged) if str(number) not in chunks]
        expect(not lost, f"acknowledged writes were lost: {lost}")
        expect(set(chunks.values()) <= {1}, "a write was applied twice")
        expect(facts == chunks + chunks, "a write was applied in part")
        expect(len(memory.log(limit=None)) == len(chunks), "writes and revisions differ in number")
        expect(not (problems := memory.verify()), f"verify found {problems}")


def keep_writing(pipe: Connection, target: Target, number: int) -> None:
    """Send the number of each write once it returns. After an error or Ctrl-C, retry by its key."""
    armed = False

    def interrupt(*_: object) -> None:
        nonlocal armed
        if armed:  # Only while graphmem runs, and not in this loop's own lines.
            armed = False
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    with target.open() as memory:
        while not pipe.poll():
            try:
                armed = True
                write_session(memory, number)
                armed = False
            except (StoreError, KeyboardInterrupt) as error:
                armed = False
                pipe.send(error)
                time.sleep(0.05)
            else:
                pipe.send(number)
                number += 1


class Child:
    """A process, and what it has said."""

    def __init__(self, process: BaseProcess, pipe: Connection) -> None:
        self.process, self.pipe, self.pid = process, pipe, process.pid or 0
        self.acknowledged = 0
        self.errors: list[BaseException] = []

    def hear(self) -> Any:
        expect(self.pipe.poll(PATIENCE_SECONDS), "a writer hangs")
        try:
            said = self.pipe.recv()
        except (EOFError, ConnectionError):
            raise Failure("a writer crashed") from None
        if isinstance(said, BaseException):
            self.errors.append(said)
        elif isinstance(said, int):
            self.acknowledged = said + 1
        return said

    def catch_up(self) -> None:
        while self.pipe.poll():
            self.hear()

    def until(self, kind: type, times: int = 1) -> None:
        """Listen until it has said something of this kind so many times."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while times:
            times -= isinstance(self.hear(), kind)
            expect(time.monotonic() < deadline, f"no {kind.__name__} came; {self.errors[-1:]}")

    def finish(self, *, kill: bool = False) -> None:
        """End it, and hear all that it had said."""
        if kill:
            self.process.kill()
        else:
            self.pipe.send("stop")
        try:
            while True:
                self.hear()
        except Failure:
            self.process.join(PATIENCE_SECONDS)
        expect(kill or self.process.exitcode == 0, "a writer did not exit cleanly")


@contextmanager
def child(work: Callable[..., None], *arguments: object) -> Iterator[Child]:
    """Run `work(pipe, *arguments)` in a new process, forked from one that has done the imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["bench.faults.preload"])
    ours, theirs = context.Pipe()
    process = context.Process(target=_run, args=(work, theirs, dict(os.environ), *arguments))
    process.start()
    theirs.close()
    try:
        yield Child(process, ours)
    finally:
        process.kill()
        process.join()


def _run(
    work: Callable[..., None], pipe: Connection, environment: dict[str, str], *arguments: object
) -> None:
    os.environ.update(environment)
    work(pipe, *arguments)
