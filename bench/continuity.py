"""Supersession, expiry, handoffs and permissions: is the right code in the context, and no other?

The file is a list of steps, run in order. Neither system sees a question's category, its answer
or its forbidden codes: they are read only to score the text that came back.
"""

import argparse
import json
import re
import uuid
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Protocol, get_args

from bench.vector_baseline import VectorBaseline
from graphmem import Embedder, InputError, Memory
from graphmem.kinds import Kind
from graphmem.providers import embedders
from graphmem.search import tokens

Step = dict[str, Any]
_DATE = re.compile(r"\{date:([+-]?\d+)\}")
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_AGENT = "agent"


class System(Protocol):
    def write(self, step: Step) -> None: ...

    def ask(self, tenant: str, persona: str, question: str) -> str: ...


class Graph:
    """A space for each tenant and an actor for each persona."""

    def __init__(self, memory: Memory, today: datetime, budget: int) -> None:
        self._memory, self._today, self._budget = memory, today, budget
        self._run = uuid.uuid4().hex[:8]
        self._ids: dict[str, dict[str, str]] = defaultdict(dict)

    def write(self, step: Step) -> None:
        memory = self._as(step["tenant"], step.get("persona", _AGENT))
        ids, text = self._ids[step["tenant"]], _text(step)
        match step["op"]:
            case "doc":
                older = ids[step["supersedes"]] if step.get("supersedes") else None
                kind = _KINDS.get(step["content_type"], "note")
                ids[step["path"]] = memory.remember(text, kind=kind, supersedes=older).id
            case "fact":
                ids[step["key"]] = memory.remember(
                    text,
                    kind="constraint",
                    at=self._day(step.get("as_of_offset")),
                    valid_to=self._day(step.get("valid_until_offset")),
                    supersedes=ids.get(step["key"]),
                ).id
            case "handoff":
                ids[step["ref"]] = memory.remember(text, kind="handoff").id
            case "consume":
                memory.end(memory.take(ids[step["ref"]]).id)
            case "memory":
                memory.remember(
                    text,
                    kind=_KINDS.get(step["type"], "note"),
                    visibility="private" if step.get("visibility") == "private" else "team",
                )
            case "barrier":
                memory.flush()
            case other:
                raise InputError(f"unknown step {other!r}")

    def ask(self, tenant: str, persona: str, question: str) -> str:
        return str(self._as(tenant, persona).context(question, budget=self._budget))

    def erase(self) -> None:
        for tenant in self._ids:
            self._as(tenant, _AGENT).erase(everything=True)

    def _as(self, tenant: str, persona: str) -> Memory:
        return self._memory.in_space(f"continuity-{self._run}-{tenant}", actor=persona)

    def _day(self, offset: int | None) -> datetime | None:
        return None if offset is None else self._today + timedelta(days=offset)


class Vectors:
    """A vector store for each tenant. It is given every text, and knows nothing else."""

    def __init__(self, embedder: Embedder | None, top: int) -> None:
        self._stores: dict[str, VectorBaseline] = defaultdict(lambda: VectorBaseline(embedder))
        self._top = top

    def write(self, step: Step) -> None:
        if text := _text(step):
            self._stores[step["tenant"]].add(text)

    def ask(self, tenant: str, persona: str, question: str) -> str:
        return "\n".join(self._stores[tenant].search(question, self._top))


@dataclass(frozen=True)
class Outcome:
    id: str
    category: str
    found: bool
    leaked: bool
    tokens: int

    @property
    def right(self) -> bool:
        return self.found and not self.leaked


def run(system: System, steps: Iterable[Step], today: datetime) -> list[Outcome]:
    def dated(match: re.Match[str]) -> str:
        return (today + timedelta(days=int(match[1]))).date().isoformat()

    outcomes = []
    for raw in steps:
        step = raw | {key: _DATE.sub(dated, raw[key]) for key in ("text", "question") if key in raw}
        if step["op"] != "ask":
            system.write(step)
            continue
        context = system.ask(step["tenant"], step["persona"], step["question"])
        found = step["gold"] == "NONE" or step["gold"] in context
        leaked = any(code in context for code in step["forbidden"])
        outcomes.append(Outcome(step["id"], step["category"], found, leaked, tokens.count(context)))
    return outcomes


def _text(step: Step) -> str:
    return ". ".join(step[key] for key in ("title", "text") if step.get(key))


def _report(name: str, outcomes: list[Outcome], misses: bool) -> None:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.category].append(outcome)
    print(f"\n{name:16}{'right':>10}{'accuracy':>10}{'leaks':>7}{'tokens':>8}")
    for category, group in (groups | {"all": outcomes}).items():
        right, size = sum(o.right for o in group), len(group)
        leaks, mean = sum(o.leaked for o in group), sum(o.tokens for o in group) / size
        print(f"  {category:14}{f'{right}/{size}':>10}{right / size:>10.1%}{leaks:>7}{mean:>8.0f}")
    for outcome in outcomes if misses else ():
        if not outcome.right:
            print(f"  {'leak' if outcome.leaked else 'miss'}: {outcome.id}")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench continuity", description=__doc__)
    parser.add_argument("file", type=Path, help="a JSON file with `steps`")
    parser.add_argument("--store", default=":memory:", help="a folder or a Neo4j address")
    parser.add_argument("--embedder", default=embedders.DEFAULT, help="for both systems")
    parser.add_argument("--budget", type=int, default=2000, help="tokens in a context")
    parser.add_argument("--top", type=int, default=5, help="texts that the baseline returns")
    parser.add_argument("--misses", action="store_true", help="name the questions that fail")
    args = parser.parse_args(argv)
    try:
        steps = json.loads(args.file.read_text("utf-8"))["steps"]
        asked = any(step["op"] == "ask" for step in steps)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{args.file} is not a continuity file: {error!r}") from None
    if not asked:
        raise InputError(f"{args.file} asks no questions")

    today, embedder = datetime.now(UTC), embedders.load(args.embedder)
    with Memory(args.store, space="continuity", llm=False, embedder=embedder) as memory:
        graph = Graph(memory, today, args.budget)
        try:
            _report("graphmem", run(graph, steps, today), args.misses)
        finally:
            graph.erase()
    _report(f"vectors, top {args.top}", run(Vectors(embedder, args.top), steps, today), args.misses)
    return 0
