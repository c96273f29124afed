"""Latency, throughput and memory on both stores, beside Graphiti and Mem0. Needs Linux."""

import argparse
import json
import statistics
from pathlib import Path
from typing import TYPE_CHECKING

from bench.speed import model, report, texts
from bench.speed.texts import Layout
from graphmem.settings import Settings

if TYPE_CHECKING:
    from bench.speed.lab import Lab, Site

_PARTS = ["search", "ingest", "slot", "load"]
_LONG_PARTS = ["large", "servers"]
_NEW_PROCESSES = 3


def main(argv: list[str]) -> int:
    from bench.speed import servers
    from bench.speed.lab import OURS, PEERS, Lab

    parser = argparse.ArgumentParser(prog="python -m bench speed", description=__doc__)
    option = parser.add_argument
    option("--systems", nargs="+", choices=OURS + PEERS, default=OURS + PEERS)
    option("--parts", nargs="+", choices=_PARTS + _LONG_PARTS, default=_PARTS)
    option("--sizes", nargs="+", type=_size, default=[1000, 10_000, 100_000], help="in facts")
    option("--peers-up-to", type=int, default=20_000, help="the most facts that a peer is given")
    option("--spaces", type=int, default=1000, help="small spaces, of one session each")
    option("--versions", type=int, default=10_000, help="of the long slot")
    option("--loaded", type=_size, default=4000, help="facts given to remember_many")
    option("--large", nargs="+", type=_size, default=[100_000, 1_000_000], help="in stated facts")
    option("--served", type=int, default=10_000, help="spaces on the two servers")
    option("--seconds", type=float, default=240, help="of load on them")
    option("--index-mb", type=int, default=64, help="for each server's indexes")
    option("--queries", type=int, default=200, help="timed in each store")
    option("--sessions", type=int, default=15, help="timed as they are added")
    option(
        "--data", type=Path, default=Settings().cache_home / "speed", help="keeps the filled stores"
    )
    option("--fill-only", action="store_true", help="make the stores, and time nothing")
    option("--out", type=Path, help="write every figure here, as JSON")
    options = parser.parse_args(argv)
    options.data.mkdir(parents=True, exist_ok=True)

    layouts = [Layout(1, size) for size in options.sizes]
    layouts += [Layout(options.spaces, texts.FACTS_A_SESSION)] if options.spaces > 1 else []
    ours = [system for system in options.systems if system in OURS]
    searched = [
        (system, layout)
        for layout in (layouts if "search" in options.parts else [])
        for system in options.systems
        if system in ours or layout.spaces * layout.facts <= options.peers_up_to
    ]
    slot, slotted = Layout(1, options.versions), ours if "slot" in options.parts else []
    large = [Layout(1, size, stated=True) for size in options.large if "large" in options.parts]
    searched += [(system, layout) for layout in large for system in ours]
    served = Layout(options.served, texts.FACTS_A_SESSION, stated=True)
    results: report.Results = {}
    with model.serve() as scripted:
        lab = Lab(options.data.resolve(), scripted, options.queries, options.sessions)
        stores = {(system, layout): lab.filled(system, layout) for system, layout in searched}
        shared = lab.filled("neo4j", served) if "servers" in options.parts else None
        slots = {system: lab.filled(system, slot, "fill_slots") for system in slotted}
        if options.fill_only:
            return 0
        for (system, layout), store in stores.items():
            with lab.site(system, store) as site:
                figures = lab.work("search", site, layout)
                if system in ours:
                    figures |= lab.work("touch", site, layout) | _new_processes(site)
                if system == "embedded" and layout.spaces == 1 and not layout.stated:
                    figures |= lab.work("rounding", site, layout)
            results[system, layout.name] = figures
        for system in options.systems if "ingest" in options.parts else []:
            results[system, "ingest"] = _ingest(lab, system)
        for system, store in slots.items():
            with lab.site(system, store) as site:
                results[system, "slot"] = lab.work("append", site, slot)
        for system in ours if "load" in options.parts else []:
            with lab.site(system) as site:
                results[system, "load"] = lab.work("load", site, Layout(1, options.loaded))
        if shared:
            with lab.site("neo4j", shared) as site:
                figures = servers.measure(site, served, options.seconds, options.index_mb)
            results["neo4j", served.name] = figures
    if options.out:
        rows = [{"system": s, "case": case, **figures} for (s, case), figures in results.items()]
        options.out.write_text(json.dumps(rows, indent=1) + "\n", encoding="utf-8")
    print(report.render(results))
    return 0


def _size(text: str) -> int:
    if (size := int(text)) < 200 or size % texts.FACTS_A_SESSION:
        raise argparse.ArgumentTypeError(f"give 200 or more, in steps of {texts.FACTS_A_SESSION}")
    return size


def _new_processes(site: "Site") -> dict[str, float]:
    fact = texts.statement(0)

    def seconds(*command: str, times: int = _NEW_PROCESSES) -> float:
        return statistics.median(site.seconds(*command, "--space", "space0") for _ in range(times))

    figures = {"facts s": seconds("facts", fact.subject)}
    figures["search s"] = seconds("search", fact.question)
    site.drop_saved_indexes()
    return figures | {"search with no saved index s": seconds("search", fact.question, times=1)}


def _ingest(lab: "Lab", system: str) -> dict[str, float]:
    lab.model.calls = lab.model.prompt_tokens = 0
    with lab.site(system) as site:
        figures = lab.work("ingest", site, Layout(1, 0))
    sessions = 2 * lab.sessions
    return figures | {
        "calls a session": lab.model.calls / sessions,
        "prompt tokens a session": lab.model.prompt_tokens / sessions,
    }
