"""Kills, restarts, a full disk and racing writers, on both stores. Needs Linux."""

import argparse
import os
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bench.faults import crashes, races
from bench.faults.writers import Failure, Target
from scripts.neo4j_server import DEFAULT_VERSION, LaunchError, Neo4jServer


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench faults", description=__doc__)
    parser.add_argument("--store", choices=["embedded", "neo4j"], help="only this store")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--neo4j-version", default=DEFAULT_VERSION)
    parser.add_argument(
        "--small-disk", type=Path, help="a small, empty file system to put a store on and FILL"
    )
    options = parser.parse_args(argv)
    failures = 0
    for kind in [options.store] if options.store else ["embedded", "neo4j"]:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            server = None
            if kind == "neo4j":
                try:
                    server = stack.enter_context(Neo4jServer(folder, version=options.neo4j_version))
                except LaunchError as error:
                    parser.exit(1, f"error: {error}\n")
                os.environ["NEO4J_PASSWORD"] = server.password
            store = server.url if server else folder
            for name, fault in _faults(options, server).items():
                failures += not _run(f"{kind}: {name}", fault, Target(store, uuid.uuid4().hex))
    return 1 if failures else 0


def _faults(
    options: argparse.Namespace, server: Neo4jServer | None
) -> dict[str, Callable[[Target], str]]:
    def fill_a_disk(target: Target) -> str:
        with tempfile.TemporaryDirectory(dir=options.small_disk) as store:
            return crashes.full_disk(Target(store, target.space), None, options.small_disk)

    faults: dict[str, Callable[[Target], str]] = {
        "kill -9": lambda target: crashes.kills(target, options.kills),
        "Ctrl-C": lambda target: crashes.interrupts(target, max(1, options.kills // 2)),
        "a model that hangs": crashes.hanging_model,
        "one slot": lambda target: races.one_slot(target, processes=8, threads=4, writes=40),
        "the clock steps back": races.clock_steps_back,
        "files cannot grow": lambda target: crashes.full_disk(target, server),
    }
    if server:
        faults["the server is killed"] = lambda target: crashes.server_killed(target, server, 3)
    elif options.small_disk:
        faults["a full disk"] = fill_a_disk
    return faults


def _run(name: str, fault: Callable[[Target], str], target: Target) -> bool:
    began = time.monotonic()
    try:
        passed, outcome = True, fault(target)
    except Failure as failure:
        passed, outcome = False, str(failure)
    verdict = "ok" if passed else "FAILED"
    print(f"{verdict:7}{name} ({time.monotonic() - began:.0f} s): {outcome}", flush=True)
    return passed
