"""Many writers in one slot, and a clock that steps back. Each returns a line on what happened."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta, tzinfo
from multiprocessing.connection import Connection
from typing import Self
from unittest.mock import patch

from bench.faults.writers import Target, audit, child, expect, write_session
from graphmem import Memory


def _race(pipe: Connection, target: Target, first: int, threads: int, writes: int) -> None:
    """Keeps its `Memory` open throughout, idle or not."""

    def timed(number: int) -> float:
        began = time.monotonic()
        write_session(memory, number)
        return time.monotonic() - began

    with target.open() as memory, ThreadPoolExecutor(threads) as pool:
        pipe.send("open")
        pipe.recv()
        shared = memory.in_space(f"{target.space}-shared")
        shared.remember("Ana lives in Oslo.", subject="Ana", predicate="residence", value="Oslo")
        pipe.send(max(pool.map(timed, range(first, first + writes))))
        pipe.recv()


def one_slot(target: Target, processes: int, threads: int, writes: int) -> str:
    """All state one fact, then rival values, while a reader looks for half a revision."""
    with target.open() as memory, ExitStack() as stack:
        writers = [
            stack.enter_context(child(_race, target, number * writes, threads, writes))
            for number in range(processes)
        ]
        for writer in writers:
            writer.hear()
        for writer in writers:
            writer.pipe.send("go")
        reads, deadline = 0, time.monotonic() + 60 + processes * writes * 2
        while not all(writer.pipe.poll() for writer in writers):
            _read_whole(memory)
            reads += 1
            expect(time.monotonic() < deadline, "a writer is starved")
            time.sleep(0.01)
        slowest = max(writer.hear() for writer in writers)
        for writer in writers:
            writer.finish()
        expect(_read_whole(memory), "no value is current")
        shared = memory.in_space(f"{target.space}-shared")
        expect(len(shared.history()) == 1 and not shared.verify(), "one statement is not one fact")
        expect(len(shared.log(limit=None)) == processes, "a statement was lost")
    audit(target, processes * writes)
    return (
        f"{processes} processes of {threads} threads, {processes * writes} writes, "
        f"the slowest {slowest:.1f} s; {reads} whole reads"
    )


def _read_whole(memory: Memory) -> bool:
    facts = memory.facts("user")
    sessions = {fact.session_id for fact in facts}
    expect((len(facts), len(sessions)) in ((0, 0), (2, 1)), f"a reader saw {facts}")
    return bool(facts)


def clock_steps_back(target: Target) -> str:
    class Behind(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Self:
            return datetime.now(UTC) - timedelta(hours=1)  # type: ignore[return-value]

    with target.open() as memory:
        write_session(memory, 0)
        with patch("graphmem.store.head.datetime", Behind):
            for number in 1, 2:
                write_session(memory, number)
                current = {fact.session_id for fact in memory.facts("user")}
                expect(current == {str(number)}, "the latest write is not current")
        write_session(memory, 3)
        for number, revision in enumerate(reversed(memory.log())):
            known = memory.as_of(known_at=revision.recorded_at).facts("user")
            expect({f.session_id for f in known} == {str(number)}, "system time is out of order")
    audit(target, 4)
    return "one hour back; every revision replays in order"
