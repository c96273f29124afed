"""Latency, throughput and memory on both stores, beside Graphiti and Mem0. Needs Linux."""

import argparse
import json
import statistics
from pathlib import Path
from typing import TYPE_CHECKING

from bench.speed import model, texts
from bench.speed.texts import Layout
from graphmem.settings import Settings

if TYPE_CHECKING:
    from bench.speed.lab import Lab, Site
    from bench.speed.report import Results

_PARTS = ["search", "ingest", "load", "slot", "beside", "writers", "slow-model", "refusals"]
_LONG_PARTS = ["large", "servers"]
_NEW_PROCESSES = 3
_UNSAVED = "search with no saved index s"


def main(argv: list[str]) -> int:
    from bench.speed import report, servers
    from bench.speed.lab import OURS, PEERS, Lab

    parser = argparse.ArgumentParser(prog="python -m bench speed", description=__doc__)
    option = parser.add_argument
    option("--systems", nargs="+", choices=OURS + PEERS, default=OURS + PEERS)
    option("--parts", nargs="+", choices=_PARTS + _LONG_PARTS, default=_PARTS)
    option("--sizes", nargs="+", type=_size, default=[1000, 10_000, 100_000], help="in facts")
    option("--peers-up-to", type=int, default=20_000, help="the most facts that a peer is given")
    option("--spaces", type=int, default=1000, help="small spaces, of one session each")
    option("--versions", type=int, default=10_000, help="of the long slot")
    option("--beside", type=_size, default=20_000, help="facts that the timed calls do not touch")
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
    option("--against", type=Path, help="an earlier checkout, to compare new processes with")
    option("--against-size", type=_size, default=10_000, help="one of --sizes, to compare at")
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
    large = [Layout(1, size, stated=True) for size in options.large if "large" in options.parts]
    searched += [(system, layout) for layout in large for system in ours]
    served = Layout(options.served, texts.FACTS_A_SESSION, stated=True)
    results: Results = {}
    with model.serve() as scripted:
        lab = Lab(
            options.data.resolve(), scripted, options.queries, options.sessions, options.seconds
        )
        stores = {(system, layout): lab.filled(system, layout) for system, layout in searched}
        shared = lab.filled("neo4j", served) if "servers" in options.parts else None
        if options.fill_only:
            return 0
        for (system, layout), store in stores.items():
            with lab.site(system, store) as site:
                results[system, layout.name] = _search(lab, site, layout)
        if options.against:
            results |= _against(lab, options.against.resolve(), ours, options.against_size)
        for system in options.systems if "ingest" in options.parts else []:
            results[system, "ingest"] = _ingest(lab, system)
        sizes = {"load": options.loaded, "slot": options.versions, "beside": options.beside}
        tasks = [(system, task) for task in sizes for system in ours] + [("neo4j", "writers")]
        for system, task in tasks:
            if task in options.parts and system in ours:
                with lab.site(system) as site:
                    results[system, task] = lab.work(task, site, Layout(1, sizes.get(task, 0)))
        for system in ours if "slow-model" in options.parts else []:
            with lab.site(system) as site:
                figures = servers.beside_a_slow_model(site, scripted, options.queries // 4)
            results[system, "slow-model"] = figures
        if "refusals" in options.parts:
            results["embedded", "refusals"] = _refusals()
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


def _search(lab: "Lab", site: "Site", layout: Layout) -> dict[str, float]:
    figures = lab.work("search", site, layout)
    if site.system not in ("embedded", "neo4j"):
        return figures
    figures |= lab.work("touch", site, layout)
    fact = texts.statement(0)

    def seconds(*command: str, times: int = _NEW_PROCESSES) -> float:
        return statistics.median(site.seconds(*command, "--space", "space0") for _ in range(times))

    figures["facts s"] = seconds("facts", fact.subject)
    figures["search s"] = seconds("search", fact.question)
    if layout.stated:  # To build its index once more would take minutes.
        return figures | {_UNSAVED: figures["first search of a space p50"] / 1000}
    site.drop_saved_indexes()
    figures[_UNSAVED] = seconds("search", fact.question, times=1)
    if site.system == "embedded" and layout.spaces == 1:
        figures |= lab.work("rounding", site, layout)
    return figures


def _against(lab: "Lab", other: Path, systems: list[str], size: int) -> "Results":
    from bench.speed import start

    results = dict(
        zip([("embedded", "start"), ("earlier", "start")], start.measure(other), strict=True)
    )
    options = "--parts", "search", "--spaces", "1", "--sizes", str(size), "--systems", *systems
    for row in start.own_benchmark(other, *options, "--data", str(lab.folder / "earlier")):
        results[f"earlier {row.pop('system')}", row.pop("case")] = row
    return results


def _ingest(lab: "Lab", system: str) -> dict[str, float]:
    lab.model.calls = lab.model.prompt_tokens = 0
    with lab.site(system) as site:
        figures, sessions = lab.work("ingest", site, Layout(1, 0)), 2 * lab.sessions
        figures["calls a session"] = lab.model.calls / sessions
        figures["prompt tokens a session"] = lab.model.prompt_tokens / sessions
        return figures | (lab.work("queries", site, Layout(1, 0)) if system == "neo4j" else {})


def _refusals() -> dict[str, float]:
    from bench.limits import refusals
    from bench.limits.measure import measure

    costs = {name: measure(case) for name, case in refusals.CASES.items()}
    if kept := [name for name, cost in costs.items() if not cost.error.startswith("LimitError")]:
        raise ChildProcessError(f"not refused: {kept}")
    return {name: cost.seconds for name, cost in costs.items()}
