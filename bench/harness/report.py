"""Turns scored questions into tables, a JSON file, a hypothesis file and a chart."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from bench.harness.metrics import cross_validated, summary
from bench.harness.trial import OURS, Row

_ALL, _ACROSS_TYPES = "all", "mean of types"
_FLAT = re.compile(r"\{[^{}]*\}")
"""A JSON object with no other inside it, which gets one line."""
_VARIED = ("recall_all@5", "recall_all@10", "ndcg@10")
_FOLDS = 5


def write(heading: Row, done: Sequence[Row], folder: Path, across_types: bool) -> None:
    rows = [row for part in done for row in part["rows"]]
    cost: Counter[str] = Counter()
    for part in done:
        cost.update(part["cost"])
    result = heading | {
        "questions": len(rows),
        "metrics": _metrics(rows, across_types),
        "variants": _variants([row for row in rows if row["answerable"]]),
        "latency_ms": {name: _percentiles(rows, name) for name in rows[0]["ms"]},
        "cost": {name: round(amount, 1) for name, amount in sorted(cost.items())},
    }
    files = {
        "results.json": _FLAT.sub(lambda o: " ".join(o[0].split()), json.dumps(result, indent=1)),
        "questions.jsonl": "\n".join(map(json.dumps, rows)),
        "report.md": "\n".join(_lines(result)),
    }
    if "hypothesis" in rows[0]:
        answers = ({"question_id": row["id"], "hypothesis": row["hypothesis"]} for row in rows)
        files["hypotheses.jsonl"] = "\n".join(map(json.dumps, answers))
    for name in ("hypotheses.jsonl", "chart.png"):  # Those of an earlier run would mislead.
        (folder / name).unlink(missing_ok=True)
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n", encoding="utf-8")
    print(files["report.md"])
    if find_spec("matplotlib") is None:
        print('The chart needs matplotlib: pip install ".[bench]"')
    elif _headline(result):
        _chart(result, folder / "chart.png")
    print(f"Written to {folder}")


def _metrics(rows: Sequence[Row], across_types: bool) -> Row:
    """By system, then by question type, then by measure."""
    values: Row = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for row in sorted(rows, key=lambda row: (not row["answerable"], row["type"])):
        for system, scores in row["scores"].items():
            for group in (_ALL, row["type"] if row["answerable"] else "abstention"):
                for name, score in scores.items():
                    values[system][group][name].append(score)
    for groups in values.values() if across_types else ():
        for measures in [measures for group, measures in groups.items() if group != _ALL]:
            for name, scores in measures.items():
                groups[_ACROSS_TYPES][name].append(sum(scores) / len(scores))
    return {
        system: {
            group: {name: summary(scores) for name, scores in measures.items()}
            for group, measures in groups.items()
        }
        for system, groups in values.items()
    }


def _variants(rows: Sequence[Row]) -> Row:
    """Each other setting of the weights, over all types, and the cross-validated choice."""
    tried = [{OURS: row["scores"][OURS], **row["variants"]} for row in rows if row["variants"]]
    if not tried:
        return {}
    names = [name for name in _VARIED if any(name in scores[OURS] for scores in tried)]
    names += dict.fromkeys(n for scores in tried for n in scores[OURS] if n.startswith("delivered"))
    tried = [{v: {n: s[n] for n in names if n in s} for v, s in each.items()} for each in tried]
    table = {variant: [scores[variant] for scores in tried] for variant in tried[0]}
    if len(tried) >= _FOLDS:
        table["cross-validated"] = cross_validated(tried, _FOLDS)
    return {
        variant: {name: summary([s[name] for s in scores if name in s]) for name in names}
        for variant, scores in table.items()
    }


def _percentiles(rows: Sequence[Row], name: str) -> dict[str, float]:
    times = [row["ms"][name] for row in rows]
    return {f"p{share}": round(float(np.percentile(times, share)), 1) for share in (50, 95)}


def _headline(result: Row) -> list[str]:
    measures = result["metrics"].get(OURS, {}).get(_ALL, {})
    return [name for name in measures if name.startswith(("recall_all", "delivered", "accuracy"))]


def _cell(name: str, figure: Row | None) -> str:
    if figure is None:
        return ""
    if name.startswith("tokens"):
        return f"{figure['mean']:.0f}"
    return f"{100 * figure['mean']:.1f} ({100 * figure['low']:.0f}-{100 * figure['high']:.0f})"


def _table(title: str, rows: list[list[str]]) -> Iterator[str]:
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    yield f"## {title}\n"
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        yield f"| {' | '.join(cells)} |"
    yield ""


def _lines(result: Row) -> Iterator[str]:
    metrics = result["metrics"]
    systems = list(metrics)
    ours = metrics.get(OURS, {_ALL: {}})

    def across(name: str, group: str) -> list[str]:
        cells = (_cell(name, metrics[system].get(group, {}).get(name)) for system in systems)
        return [str(ours[group][name]["n"]), *cells]

    yield f"# {result['benchmark']}: {result['file']}, {result['questions']} questions\n"
    yield ", ".join(f"{name}: {value}" for name, value in result["settings"].items() if value)
    yield "\nScores are percentages, with 95% intervals.\n"
    for name in sorted(ours[_ALL], key=lambda name: name not in _headline(result)):
        rows = [[group, *across(name, group)] for group in ours if name in ours[group]]
        yield from _table(name, [["type", "n", *systems], *rows])
    if variants := result["variants"]:
        rows = [
            [variant, *(f"{100 * figure['mean']:.1f}" for figure in figures.values())]
            for variant, figures in variants.items()
        ]
        yield from _table("Other weights", [["", *variants[OURS]], *rows])
    rows = [[name, *map(str, times.values())] for name, times in result["latency_ms"].items()]
    yield from _table("Latency", [["ms", "p50", "p95"], *rows])
    totals = result["cost"] | {"seconds": result["seconds"], "resumed questions": result["resumed"]}
    rows = [[name.replace("_", " "), f"{amount:,.0f}"] for name, amount in totals.items()]
    yield from _table("Cost", [["", "total"], *rows])


def _chart(result: Row, path: Path) -> None:
    from matplotlib.figure import Figure

    metrics, names = result["metrics"], _headline(result)
    systems = list(metrics)
    groups = list(metrics[OURS])
    figure = Figure(figsize=(2 + 2.6 * len(names), 1.5 + 0.6 * len(groups)), layout="constrained")
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for panel, name in zip(panels, names, strict=True):
        for number, system in enumerate(systems):
            for place, group in enumerate(groups):
                if point := metrics[system].get(group, {}).get(name):
                    height = place + (number + 0.5 - len(systems) / 2) / 6
                    span = [100 * point["low"], 100 * point["high"]]
                    panel.plot(span, [height] * 2, color=f"C{number}", alpha=0.45)
                    label = system if not place and name == names[0] else None
                    panel.plot(100 * point["mean"], height, "o", color=f"C{number}", label=label)
        panel.set_title(name)
        panel.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(len(groups)), groups)
    panels[0].invert_yaxis()
    figure.suptitle(f"{result['benchmark']}: per cent of questions, with 95% intervals")
    figure.legend(loc="outside lower center", ncols=len(systems), frameon=False)
    figure.savefig(path, dpi=110)
