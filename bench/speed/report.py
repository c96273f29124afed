"""The figures as Markdown tables, and the ratios that the targets are stated in."""

from collections.abc import Iterator

from bench.speed import crowd, start

Results = dict[tuple[str, str], dict[str, float]]
"""Figures by name, for each system and case."""

_TABLES = {
    "Search, ms": ["search p50", "search p95", "floor p50", "found", "first search of a space p50"],
    "Between writes, ms at p50": [
        "as-of p50",
        "add p50",
        "remember p50",
        "search between writes p50",
        "search after add p50",
        "search after remember p50",
    ],
    "8-bit vectors against floats": ["same first", "share of the ten"],
    "A new process": ["facts s", "search s", "search with no saved index s", "peak MB"],
    "Memory": ["peak MB", "unshared MB", "peak MB with no saved index"],
    "A new process with a small store, ms": [f"{command} p50" for command in start.COMMANDS],
    "Ingestion": [
        "facts a second",
        "facts a session",
        "calls a session",
        "prompt tokens a session",
    ],
    "Round trips": ["queries a session"],
    "remember_many": ["loading ms a fact", "embedding ms a fact"],
    "Two servers, ms": [
        "requests a second",
        *(f"{kind} p{rank}" for kind in ("context", "facts", "remember") for rank in (50, 99)),
        "server peak MB",
    ],
    f"{crowd.WRITERS} writers on one space, ms": ["writes a second", "wait p50", "wait p100"],
}
_PAIRS = {
    "slot": "A write to a slot, and to one ten times as long",
    "beside": "A call, and the same beside ten times the data",
    "slow-model": "A read, and the same while writes wait for a model",
}
"""The cases whose figures come as "small" and "large". The target for each ratio is 1.5."""
_MIDDLE, _LARGE = "10,000", "100,000"
_LARGE_STATED, _MILLION = "100,000 stated", "1,000,000 stated"


def render(results: Results) -> str:
    lines = []
    for title, columns in _TABLES.items():
        rows = [
            [system, case, *(_shown(figures[column]) for column in columns)]
            for (system, case), figures in results.items()
            if figures.keys() >= set(columns)
        ]
        lines += _table(title, ["system", "case", *columns], rows)
    for case, title in _PAIRS.items():
        header = ["system", "", "ms", "ms", "ratio"]
        lines += _table(title, header, list(_pairs(results, case)))
    refusals = [[name, _shown(s)] for name, s in results.get(("embedded", "refusals"), {}).items()]
    lines += _table("Refusals, against a target of 1", ["", "CPU seconds"], refusals)
    ratios = [
        [name, _shown(results[a[:2]][a[2]] / results[b[:2]][b[2]]), target]
        for name, a, b, target in _ratios(results)
        if a[:2] in results and b[:2] in results
    ]
    return "\n".join(lines + _table("Ratios", ["", "measured", "target"], ratios))


def _pairs(results: Results, case: str) -> Iterator[list[str]]:
    for system in "embedded", "neo4j":
        figures = results.get((system, case), {})
        for name in (key.removesuffix(", small p50") for key in figures if ", small" in key):
            small, large = figures[f"{name}, small p50"], figures[f"{name}, large p50"]
            yield [system, name, *map(_shown, (small, large, large / small))]


def _ratios(
    results: Results,
) -> Iterator[tuple[str, tuple[str, str, str], tuple[str, str, str], str]]:
    search = "search p50"
    here, there = ("embedded", _MIDDLE, search), ("neo4j", _MIDDLE, search)
    yield "embedded search / the floor", here, ("embedded", _MIDDLE, "floor p50"), "at most 1.5"
    yield "mem0 search / embedded", ("mem0", _MIDDLE, search), here, "about 12"
    yield "mem0-faiss search / embedded", ("mem0-faiss", _MIDDLE, search), here, "at least 1"
    yield "graphiti search / neo4j", ("graphiti", _MIDDLE, search), there, "at least 12"
    for store in "embedded", "neo4j":
        for case in _MIDDLE, _LARGE:
            warm = store, case, "search between writes p50"
            for write in "add", "remember":
                after = store, case, f"search after {write} p50"
                yield f"{store} search after {write} / warm, at {case}", after, warm, "at most 1.5"
        for what, most in ("search", 3), ("as-of", 1.5), ("add", 1.2):
            large, middle = ((store, case, f"{what} p50") for case in (_LARGE, _MIDDLE))
            yield f"{store} {what}, {_LARGE} / {_MIDDLE}", large, middle, f"at most {most}"
        floor = store, _MILLION, "floor p50"
        yield (
            f"{store} search / the floor, at a million",
            (store, _MILLION, search),
            floor,
            "at most 1.5",
        )
        for what in "as-of", "add":
            million, large = ((store, case, f"{what} p50") for case in (_MILLION, _LARGE_STATED))
            yield f"{store} {what}, a million / {_LARGE}", million, large, "at most 1.5"
        peer, least = ("mem0", 1) if store == "embedded" else ("graphiti", 10)
        ours, theirs = ((system, "ingest", "facts a second") for system in (store, peer))
        yield f"{store} ingestion / {peer}", ours, theirs, f"at least {least}"
        loading, embedding = ((store, "load", f"{w} ms a fact") for w in ("loading", "embedding"))
        yield f"{store} remember_many / embedding", loading, embedding, "at most 2"
        for case in (case for system, case in results if system == f"earlier {store}"):
            now, then = (
                (s, case, "search with no saved index s") for s in (store, f"earlier {store}")
            )
            yield (
                f"{store} search with no saved index / earlier, at {case}",
                now,
                then,
                "at most 0.25",
            )
    for command in start.COMMANDS:
        now, then = ((system, "start", f"{command} p50") for system in ("embedded", "earlier"))
        yield f"{command} / earlier", now, then, "at most 0.5"
    longest, usual = (("neo4j", "writers", f"wait p{rank}") for rank in (100, 50))
    yield "a writer's longest wait / the median", longest, usual, "at most 5"


def _shown(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _table(title: str, header: list[str], rows: list[list[str]]) -> list[str]:
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    return [f"## {title}", "", *lines, ""] if rows else []
