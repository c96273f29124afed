"""Project histories: does a question's context hold the decision, and not what was turned down?

Each history is stored twice, as its gold items and as its raw events, and asked the same
questions. A question's phrases are read only to score the context that came back.
"""

import argparse
import json
import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.vector_baseline import VectorBaseline
from graphmem import Check, Context, Embedder, InputError, Memory
from graphmem.kinds import Kind
from graphmem.providers import embedders
from graphmem.search import tokens
from graphmem.search.checks import judge
from graphmem.search.render import inert

Item = dict[str, Any]
_KINDS: dict[str, Kind] = {
    "decision": "decision",
    "rejected_idea": "decision",
    "constraint": "constraint",
    "warning": "hazard",
}
_IMPORTANCE = {"critical": 1.0, "high": 0.8, "medium": 0.5, "low": 0.3}


@dataclass(frozen=True)
class History:
    name: str
    events: list[Item]
    items: list[Item]
    checks: dict[str, Check]


@dataclass(frozen=True)
class Outcome:
    id: str
    missing: list[str]
    stale: list[str]
    """The phrases to avoid that are presented as current."""
    named: bool
    """Whether a phrase to avoid is there at all, even under a label."""
    tokens: int


def read(folder: Path) -> History:
    """The questions are the gold tests, and the tasks that have a rubric."""

    def load(name: str) -> Any:
        return json.loads((folder / name).read_text("utf-8"))

    try:
        lines = (folder / "events.jsonl").read_text("utf-8").split("\n")
        questions = {task["task_id"]: task.get("question") for task in load("tasks.json")}
        tests = load("gold_tests.json")["tests"] + [
            rubric | {"id": rubric["task_id"], "question": questions[rubric["task_id"]]}
            for rubric in load("rubric.json")
            if questions.get(rubric["task_id"])
        ]
        checks = {t["id"]: Check(**{k: t[k] for k in Check.model_fields if k in t}) for t in tests}
        events = [json.loads(line) for line in lines if line.strip()]
        return History(folder.name, events, load("gold_state.json")["items"], checks)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{folder} is not a project history: {error!r}") from None


def store_items(memory: Memory, history: History) -> None:
    """One `remember` for each item, dated by its source event. A rejected idea is an option."""
    said = {event["id"]: event["timestamp"] for event in history.events}
    items = {item["id"]: item for item in history.items}

    def successors(item: Item) -> int:
        newer = items.get(item.get("superseded_by"))
        return 1 + successors(newer) if newer else 0

    replaces: dict[str | None, str] = {}
    for item in sorted(history.items, key=successors, reverse=True):
        rejected, why = item["type"] == "rejected_idea", item.get("rationale") or None
        fact = memory.remember(
            item["content"] if rejected else f"{item['title']}. {item['content']}",
            kind=_KINDS.get(item["type"], "note"),
            at=said.get(item.get("source_event_id")),
            supersedes=replaces.get(item["id"]),
            importance=_IMPORTANCE.get(item.get("severity", ""), 0.5),
            rationale=None if rejected else why,
            alternatives={item["title"]: why} if rejected else {},
            if_forgotten=_if_forgotten(item),
        )
        replaces[item.get("superseded_by")] = fact.id


def store_events(memory: Memory, history: History) -> None:
    memory.add(
        [
            {"role": e.get("role") or "user", "content": e["content"], "at": e["timestamp"]}
            for e in history.events
        ]
    )


def item_texts(history: History) -> list[str]:
    parts = (
        [i["title"], i["content"], i.get("rationale"), _if_forgotten(i)] for i in history.items
    )
    return [" ".join(filter(None, part)) for part in parts]


def event_texts(history: History) -> list[str]:
    return [event["content"] for event in history.events]


def _if_forgotten(item: Item) -> str | None:
    return (item.get("metadata") or {}).get("failure_if_forgotten") or None


def score(history: History, ask: Callable[[str], Context]) -> Iterator[Outcome]:
    for name, check in history.checks.items():
        context = ask(check.question)
        result = judge(name, check, context)
        named = any(_is_named(phrase, context) for phrase in check.must_avoid)
        yield Outcome(f"{history.name}/{name}", result.missing, result.stale, named, context.tokens)


def _is_named(phrase: str, context: Context) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", context.text, re.IGNORECASE))


def _graph(
    memory: Memory, history: History, store: Callable[[Memory, History], None], budget: int
) -> list[Outcome]:
    memory = memory.in_space(f"coding-decisions-{uuid.uuid4().hex[:8]}")
    try:
        store(memory, history)
        return list(score(history, lambda question: memory.context(question, budget=budget)))
    finally:
        memory.erase(everything=True)


def _vectors(embedder: Embedder, history: History, texts: list[str], top: int) -> list[Outcome]:
    baseline = VectorBaseline(embedder)
    baseline.add(*texts)

    def ask(question: str) -> Context:
        text = "\n".join(f"- {inert(found)}" for found in baseline.search(question, top))
        return Context(text=text, tokens=tokens.count(text))

    return list(score(history, ask))


def _report(rows: dict[str, list[Outcome]], misses: bool) -> None:
    print(f"{'':28}{'include':>9}{'avoid':>9}{'both':>9}{'unnamed':>9}{'tokens':>8}")
    for name, outcomes in rows.items():
        passed = [
            (not o.missing, not o.stale, not o.missing and not o.stale, not o.named)
            for o in outcomes
        ]
        cells = (f"{sum(column)}/{len(outcomes)}" for column in zip(*passed, strict=True))
        mean = sum(o.tokens for o in outcomes) / len(outcomes)
        print(f"{name:28}{''.join(f'{cell:>9}' for cell in cells)}{mean:>8.0f}")
        for o in outcomes if misses else ():
            if o.missing or o.stale:
                print(f"    {o.id}: missing {o.missing}, current {o.stale}")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench coding-decisions", description=__doc__)
    parser.add_argument("folder", type=Path, help="a history's folder, or a folder of them")
    parser.add_argument("--store", default=":memory:", help="a folder or a Neo4j address")
    parser.add_argument("--llm", default=False, help="a model to extract with (default: offline)")
    parser.add_argument("--embedder", default=embedders.DEFAULT, help="for both systems")
    parser.add_argument("--budget", type=int, default=2000, help="tokens in a context")
    parser.add_argument("--top", type=int, default=5, help="texts that the baseline returns")
    parser.add_argument("--misses", action="store_true", help="name the questions that fail")
    args = parser.parse_args(argv)
    histories = [read(path.parent) for path in sorted(args.folder.rglob("events.jsonl"))]
    if not any(history.checks for history in histories):
        raise InputError(f"{args.folder} holds no history: no events.jsonl with questions")

    embedder = embedders.load(args.embedder)
    rows: dict[str, list[Outcome]] = defaultdict(list)
    sources = ("gold items", store_items, item_texts), ("raw events", store_events, event_texts)
    with Memory(args.store, space="coding-decisions", llm=args.llm, embedder=embedder) as memory:
        for source, store, texts in sources:
            for history in histories:
                rows[f"{source}, graphmem"] += _graph(memory, history, store, args.budget)
                rows[f"{source}, vectors"] += _vectors(embedder, history, texts(history), args.top)
    _report(rows, args.misses)
    return 0
