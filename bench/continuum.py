"""Run Continuum's supersession and bi-temporal scenarios, beside a plain vector store."""

import argparse
import json
import uuid
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from bench.vector_baseline import VectorBaseline
from graphmem import Embedder, Fact, InputError, Memory

Scenario = dict[str, Any]
START = datetime(2024, 1, 1, 12, tzinfo=UTC)
"""Supersession turns have no dates. They are said a day apart, from here."""


class Verdict(NamedTuple):
    answered: bool
    """The answer is the expected value."""
    clean: bool = True
    """No value that the scenario calls stale is still in force."""


Run = Callable[[Memory, Scenario], Verdict]


def _gives(memory: Memory, fact: Fact, value: str) -> bool:
    """Some scenarios label a whole turn as the value. A fact from that turn then gives it."""
    if (fact.value or "").casefold().rstrip(".") == value.casefold().rstrip("."):
        return True
    return value in [source.text for source in memory.why(fact.id).sources]


def _judge(memory: Memory, answer: Fact | None, scenario: Scenario) -> Verdict:
    states = [fact for fact in memory.facts() if fact.kind != "event"]
    return Verdict(
        answer is not None and _gives(memory, answer, scenario["current_answer"]),
        not any(_gives(memory, f, value) for f in states for value in scenario["stale_answers"]),
    )


def from_text(memory: Memory, scenario: Scenario) -> Verdict:
    """Only the turns and the question go in. The answer is the first value that search finds."""
    for day, turn in enumerate(scenario["turns"]):
        memory.add(turn["text"], at=START + timedelta(days=day))
    found = [hit.fact for hit in memory.search(scenario["query"]) if hit.fact]
    return _judge(memory, min(found, key=lambda fact: not fact.value, default=None), scenario)


def _remember(memory: Memory, text: str, attribute: str, value: str, **when: Any) -> Fact:
    subject, _, predicate = attribute.partition(".")
    return memory.remember(
        text, subject=subject, predicate=predicate, value=value, many=False, **when
    )


def with_tags(memory: Memory, scenario: Scenario) -> Verdict:
    """Each tagged turn is handed over with its attribute and value, as its makers do."""
    attribute = ""
    for day, turn in enumerate(scenario["turns"]):
        if turn["attribute_tag"]:
            attribute = turn["attribute_tag"]
            _remember(memory, turn["text"], attribute, turn["value"], at=START + timedelta(day))
    found = memory.facts(*attribute.split(".", 1))
    return _judge(memory, found[0] if len(found) == 1 else None, scenario)


def as_of(memory: Memory, scenario: Scenario) -> Verdict:
    """Each update is handed over with its attribute, its value and both its dates."""
    for update in sorted(scenario["updates"], key=lambda update: update["recorded_at"]):
        _remember(
            memory,
            *(update[key] for key in ("text", "attribute", "value")),
            valid_from=update["valid_from"],
            at=update["recorded_at"],
        )
    found = memory.as_of(scenario["as_of"]).facts(*scenario["query_attribute"].split(".", 1))
    return Verdict([fact.value for fact in found] == [scenario["expected_value"]])


def by_vectors(scenario: Scenario, embedder: Embedder | None = None) -> bool:
    """The answer is the value of the nearest text that has one."""
    said = scenario.get("turns") or scenario["updates"]
    values = {item["text"]: item["value"] for item in said if item["value"]}
    baseline = VectorBaseline(embedder)
    baseline.add(*values)
    expected = scenario.get("current_answer", scenario.get("expected_value"))
    return [values[text] for text in baseline.search(scenario["query"], 1)] == [expected]


_SUITES: dict[str, dict[str, Run]] = {
    "turns": {"supersession, from text alone": from_text, "supersession, with tags": with_tags},
    "updates": {"bi-temporal, with tags": as_of},
}


def load(path: Path) -> tuple[list[Scenario], dict[str, Run]]:
    """A file's scenarios, and the runs that suit them."""
    try:
        scenarios = json.loads(path.read_text(encoding="utf-8-sig"))
        return scenarios, next(runs for key, runs in _SUITES.items() if key in scenarios[0])
    except (ValueError, LookupError, TypeError, StopIteration):
        raise InputError(f"{path} is not a JSON list of Continuum scenarios") from None


def _in_new_space(memory: Memory, scenario: Scenario, run: Run) -> Verdict:
    space = memory.in_space(f"continuum-{uuid.uuid4().hex}")
    try:
        return run(space, scenario)
    finally:
        space.erase(everything=True)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench continuum", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="JSON lists of scenarios")
    parser.add_argument("--store", default=":memory:", help="a folder or a Neo4j address")
    parser.add_argument("--llm", default=False, help="a model to extract with (default: offline)")
    parser.add_argument("--misses", action="store_true", help="name the scenarios that fail")
    args = parser.parse_args(argv)
    suites = [load(path) for path in args.files]
    with Memory(args.store, llm=args.llm) as memory:
        print(f"{'':30}{'scenarios':>10}{'right':>8}{'and none stale':>16}{'vectors right':>15}")
        for scenarios, runs in suites:
            baseline = sum(map(by_vectors, scenarios))
            for label, run in runs.items():
                verdicts = [_in_new_space(memory, scenario, run) for scenario in scenarios]
                right, clean = sum(v.answered for v in verdicts), sum(map(all, verdicts))
                print(f"{label:30}{len(scenarios):10}{right:8}{clean:16}{baseline:15}")
                for scenario, verdict in zip(scenarios, verdicts, strict=True):
                    if args.misses and not all(verdict):
                        print(f"  {'stale' if verdict.answered else 'wrong'}: {scenario['name']}")
    return 0
