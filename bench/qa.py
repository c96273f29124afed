"""Answer accuracy from files, for a reader and a judge that the harness cannot call.

A benchmark's --prompts FOLDER writes prompts/ID.txt and, apart from them, key.jsonl. Put the
reader's replies in answers.jsonl, as {"id": ID, "answer": TEXT}, and this command writes
judge/ID.txt. Put the judge's in verdicts.jsonl, as {"id": ID, "correct": true}, and it scores them.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from bench.harness.answers import judge_prompt
from bench.harness.metrics import summary
from graphmem import InputError


def _column(path: Path, name: str, kind: type, ids: list[str]) -> dict[str, Any]:
    """One value for each question."""
    try:
        lines = filter(str.strip, path.read_text(encoding="utf-8").split("\n"))
        found = {row["id"]: row[name] for row in map(json.loads, lines)}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f'{path}: each line must be JSON with "id" and "{name}"') from error
    if lacking := [i for i in ids if not isinstance(found.get(i), kind)]:
        raise InputError(f'{path} has no "{name}" ({kind.__name__}) for {", ".join(lacking[:5])}')
    return found


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser("python -m bench qa", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args(argv).folder
    key = [json.loads(line) for line in (folder / "key.jsonl").read_text("utf-8").splitlines()]
    ids = [row["id"] for row in key]

    answers = _column(folder / "answers.jsonl", "answer", str, ids)
    (folder / "judge").mkdir(exist_ok=True)
    for row in key:
        prompt = judge_prompt(row["judging"], row["question"], row["answer"], answers[row["id"]])
        (folder / "judge" / f"{row['id']}.txt").write_text(f"{prompt}\n", encoding="utf-8")
    if not (folder / "verdicts.jsonl").exists():
        print(f"The judge's prompts are in {folder / 'judge'}; its replies go in verdicts.jsonl")
        return 0

    verdicts = _column(folder / "verdicts.jsonl", "correct", bool, ids)
    groups = defaultdict(list)
    for row in key:
        for group in ("all", row["type"]):
            groups[group].append(float(verdicts[row["id"]]))
    print("| Type | Questions | Accuracy (95% interval) |\n|---|---|---|")
    for group, scores in groups.items():
        mean, low, high = (100 * summary(scores)[name] for name in ("mean", "low", "high"))
        print(f"| {group} | {len(scores)} | {mean:.1f} ({low:.0f}-{high:.0f}) |")
    return 0
