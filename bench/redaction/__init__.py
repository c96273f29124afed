"""Redaction: which secrets it catches, and what ordinary text it takes.

With no path it runs the made-up examples. With paths it lists all that it would redact from those
conversations, each in its context, for a reader to judge.
"""

import argparse
import json
import lzma
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.redaction.examples import examples
from graphmem.language.redact import find, redact

_SETS = "examples", "later_examples"


def _score(name: str, draws: int, misses: bool) -> None:
    right, total, wrong = Counter[str](), Counter[str](), {}
    for example in (e for seed in range(draws) for e in examples(name, seed)):
        got = redact(example.text)
        gone = not any(secret in got for secret in example.secrets)
        total[example.group] += 1
        if gone if example.secrets else got == example.text:
            right[example.group] += 1
        else:
            wrong[example.template] = got
    print(f"{name}, each drawn {draws} times")
    for group, count in total.items():
        print(f"  {group:32}{count // draws:>4} examples{right[group] / count:>8.1%} right")
    for got in wrong.values() if misses else ():
        print(f"  wrong: {got!r:.150}")


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _audit(path: Path) -> None:
    raw = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    records = raw.splitlines() if path.suffix == ".jsonl" else [raw]
    texts = dict.fromkeys(_strings([json.loads(record) for record in records if record.strip()]))
    started = time.process_time()
    found = [(text, secret) for text in texts for secret in find(text)]
    seconds, size = time.process_time() - started, sum(map(len, texts))
    print(f"{path.name}: {len(found)} redactions in {size:,} characters, {seconds:.1f} CPU seconds")
    for text, (start, end, kind) in found:
        shown = f"{text[max(0, start - 50) : start]}«{text[start:end]:.60}»{text[end : end + 20]}"
        print(f"  {kind}: {shown!r}")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench redaction", description=__doc__)
    parser.add_argument(
        "paths", type=Path, nargs="*", help="JSON or JSON Lines files; .json.xz too"
    )
    parser.add_argument("--draws", type=int, default=20, help="random secrets for each example")
    parser.add_argument("--misses", action="store_true", help="list the examples that go wrong")
    args = parser.parse_args(argv)
    for path in args.paths:
        _audit(path)
    for name in () if args.paths else _SETS:
        _score(name, args.draws, args.misses)
    return 0
