"""Kills, restarts, a full disk and racing writers, on both stores. Needs Linux."""

import argparse
import os
import random
import signal
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bench.faults import crashes, interruptions, races, sites
from bench.faults.interruptions import FAULTS, FULL, Trials
from bench.faults.operations import WRITES
from bench.faults.writers import Failure, Target
from scripts.neo4j_server import DEFAULT_VERSION, LaunchError, Neo4jServer


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench faults", description=__doc__)
    parser.add_argument("--store", choices=["embedded", "neo4j"], help="only this store")
    parser.add_argument("--only", choices=["interruptions", "scenarios"], help="only this part")
    parser.add_argument("--write", choices=list(WRITES), action="append", help="only this kind")
    parser.add_argument("--interruptions", type=int, default=1000, help="in all")
    parser.add_argument(
        "--outages", type=int, default=2, help="full disks of Neo4j, each under many writes"
    )
    parser.add_argument("--kills", type=int, default=20, help="of a writer of one lasting store")
    parser.add_argument("--neo4j-version", default=DEFAULT_VERSION)
    options = parser.parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unmount, and stop the server.
    kinds = [options.store] if options.store else ["embedded", "neo4j"]
    results: list[Trials] = []
    failures = 0
    for kind in kinds:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            os.environ["GRAPHMEM_CACHE"] = str(folder / "cache")
            server = None
            if kind == "neo4j":
                try:
                    server = Neo4jServer(folder / kind, version=options.neo4j_version, brief=True)
                    stack.enter_context(server)
                except LaunchError as error:
                    parser.exit(1, f"error: {error}\n")
                os.environ["NEO4J_PASSWORD"] = server.password
            if options.only != "scenarios":
                writes = options.write or list(WRITES)
                count = options.interruptions // len(kinds)
                results += _interrupt(folder, server, writes, count, options.outages)
            if options.only != "interruptions":
                store = server.url if server else str(folder / "lasting")
                for name, fault in _scenarios(options.kills, server).items():
                    failures += not _run(f"{kind}: {name}", fault, Target(store, uuid.uuid4().hex))
    if results:
        print("", *interruptions.table(results), sep="\n")
    return 1 if failures or any(result.failures for result in results) else 0


def _interrupt(
    folder: Path, server: Neo4jServer | None, writes: list[str], count: int, outages: int
) -> list[Trials]:
    with sites.small_disk() as disk:
        site = sites.Server(folder, server) if server else sites.Embedded(folder, disk)
        print(f"{'':7}{site.name}: the full disk is {site.full_disk}", flush=True)
        trials, faults = [Trials(site, write) for write in writes], list(FAULTS)
        if isinstance(site, sites.Server):
            faults.remove(FULL)
            for number in range(outages):
                began = time.monotonic()
                interruptions.outage(site, trials, random.Random(number))
                struck = f"{sum(kind.inside[FULL] for kind in trials)} interruptions so far"
                _report("neo4j: a full disk", not any(k.failures for k in trials), began, struck)
        for number, kind in enumerate(trials):
            began = time.monotonic()
            while kind.inside.total() < len(range(number, count, len(trials))):
                kind.interrupt(min(faults, key=kind.inside.__getitem__))
            outcome = [f"{kind.inside.total()} interruptions", *kind.failures]
            _report(f"{site.name}: {kind.write}", not kind.failures, began, "\n  ".join(outcome))
    return trials


def _scenarios(kills: int, server: Neo4jServer | None) -> dict[str, Callable[[Target], str]]:
    faults: dict[str, Callable[[Target], str]] = {
        "kill -9": lambda target: crashes.kills(target, kills),
        "Ctrl-C": lambda target: crashes.interrupts(target, 100),
        "a model that hangs": crashes.hanging_model,
        "one slot": lambda target: races.one_slot(target, processes=8, threads=4, writes=40),
        "the clock steps back": races.clock_steps_back,
        "files cannot grow": lambda target: crashes.full_disk(target, server),
    }
    if server:
        faults["the server is killed"] = lambda target: crashes.server_killed(target, server, 3)
    return faults


def _run(name: str, fault: Callable[[Target], str], target: Target) -> bool:
    began = time.monotonic()
    try:
        passed, outcome = True, fault(target)
    except Failure as failure:
        passed, outcome = False, str(failure)
    _report(name, passed, began, outcome)
    return passed


def _report(name: str, passed: bool, began: float, outcome: str) -> None:
    verdict = "ok" if passed else "FAILED"
    print(f"{verdict:7}{name} ({time.monotonic() - began:.0f} s): {outcome}", flush=True)
