"""Faults that strike a writer mid-write. Each returns a line on what happened."""

import os
import random
import resource
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from unittest.mock import patch

from bench.faults.writers import Failure, Target, audit, child, expect, keep_writing
from graphmem import ModelError, StoreError
from scripts.neo4j_server import Neo4jServer


def kills(target: Target, count: int) -> str:
    """kill -9 at random moments; one in five while the store opens and recovers."""
    draw, acknowledged = random.Random(0), 0
    for number in range(count):
        with child(keep_writing, target, acknowledged) as writer:
            if number % 5 < 4:
                writer.until(int, 2)
            time.sleep(draw.uniform(0, 0.1 if number % 5 < 4 else 0.5))
            writer.finish(kill=True)
            expect(not writer.errors, f"a writer failed after a kill: {writer.errors[:1]}")
            acknowledged = max(acknowledged, writer.acknowledged)
    audit(target, acknowledged)
    return f"{count} kills, {acknowledged} acknowledged writes"


def interrupts(target: Target, count: int) -> str:
    """Ctrl-C in a program that catches it and carries on, as a notebook does."""
    draw = random.Random(0)
    with child(keep_writing, target, 0) as writer:
        writer.until(int)
        while len(writer.errors) < count:
            time.sleep(draw.uniform(0, 0.05))
            os.kill(writer.pid, signal.SIGINT)
            writer.until(int, 2)
        writer.finish()
    others = [error for error in writer.errors if not isinstance(error, KeyboardInterrupt)]
    expect(not others, f"a write failed after Ctrl-C: {others[:1]}")
    audit(target, writer.acknowledged)
    return f"{len(writer.errors)} interrupts, {writer.acknowledged} acknowledged writes"


def server_killed(target: Target, server: Neo4jServer, count: int) -> str:
    with child(keep_writing, target, 0) as writer:
        for _ in range(count):
            writer.until(int, 5)
            server.kill()
            server.start()
            writer.catch_up()
        writer.until(int, 5)
        writer.finish()
    audit(target, writer.acknowledged)
    return (
        f"{count} restarts, {writer.acknowledged} acknowledged writes, "
        f"{len(writer.errors)} errors retried"
    )


def full_disk(target: Target, server: Neo4jServer | None) -> str:
    """The store's files cannot grow for a while, and the same writer carries on."""
    with child(keep_writing, target, 0) as writer:
        writer.until(int, 3)
        with no_growth(server.pid if server else writer.pid):
            writer.until(StoreError, 1 if server else 3)
        if server:  # Neo4j stops a database that cannot write, until it is restarted.
            server.kill()
            server.start()
        writer.catch_up()
        writer.until(int, 3)
        writer.finish()
    audit(target, writer.acknowledged)
    return f"{writer.acknowledged} acknowledged writes; the error: {writer.errors[0]}"


@contextmanager
def no_growth(pid: int) -> Iterator[None]:
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


def hanging_model(target: Target) -> str:
    """The endpoint takes the connection and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        settings = {"GRAPHMEM_LLM_URL": url, "GRAPHMEM_LLM_KEY": "-", "GRAPHMEM_LLM_TIMEOUT": "0.3"}
        with patch.dict(os.environ, settings), target.open(llm="silent") as memory:
            try:
                memory.add("I live in Oslo.")
            except ModelError as error:
                message = str(error)
            else:
                raise Failure("the caller was not told")
    with target.open() as memory:
        expect(memory.search("Oslo"), "the text was lost")
        expect([len(memory.flush()), len(memory.flush())] == [1, 0], "it was not finished once")
        expect([fact.value for fact in memory.history()] == ["Oslo"], "its fact is not there once")
        expect(not memory.verify(), "verify failed")
    return f"the error: {message}"
