"""Puts one haystack into a space, asks its questions, and scores every system."""

import contextlib
import dataclasses
import hashlib
import itertools
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bench.harness import answers, baselines, metrics
from bench.harness.cache import CachedEmbedder
from bench.harness.data import Haystack, Question, Session, StatedFact
from graphmem import Context, Conversation, Memory, Message, View
from graphmem.search.signals import Signals

Row = dict[str, Any]
OURS = "graphmem"
_FITTED = ("words", "session", "period", "firsthand", "neighbours")
"""The weights that were chosen by their scores on these benchmarks."""
_HITS = 100
"""Sessions are ranked by their first appearance among this many hits."""
_STATED = "all facts stated"
"""The snapshot that tells a later run that it has nothing to write."""


def variants(ablate: bool, sweep: bool) -> dict[str, Signals]:
    """Other weights to score: each turned off; each fitted one lowered and raised by half."""
    usual = dataclasses.asdict(Signals())
    tried = {f"without {name}": Signals(**{name: 0}) for name in usual if ablate}
    for name, factor in itertools.product(_FITTED if sweep else (), (0.5, 1.5)):
        tried[f"{name} x {factor}"] = Signals(**{name: factor * usual[name]})
    return tried


@dataclass
class Trial:
    """`setup` names the extractor and the embedder, so that each pair has its own spaces."""

    memory: Memory
    embedder: CachedEmbedder | None
    setup: str
    budgets: list[int]
    variants: dict[str, Signals]
    reader: answers.Model | None
    judge: answers.Model | None
    with_baselines: bool
    _cost: Counter[str] = field(default_factory=Counter)

    def run(self, haystack: Haystack) -> Row:
        """A row for each question, and what it all cost."""
        self._cost = Counter()
        # The engine gets sessions in order of time, under ids that tell it nothing.
        sessions = sorted((s for s in haystack.sessions if s.turns), key=lambda s: s.at)
        given = [
            Conversation(id=f"s{number}", at=session.at, messages=session.turns)
            for number, session in enumerate(sessions, 1)
        ]
        labels = {c.id: session.label for c, session in zip(given, sessions, strict=True)}
        written = [*(c.model_dump_json() for c in given), *map(repr, haystack.facts)]
        content = "\n".join([self.setup, *written])
        memory = self.memory.in_space(f"bench-{hashlib.sha256(content.encode()).hexdigest()[:20]}")
        with self._timed("ingestion"):
            for receipt in memory.add_many(given):
                self._cost.update(
                    sessions=1, facts=len(receipt.added), extractor_calls=receipt.calls
                )
                self._cost["extractor_tokens"] += receipt.prompt_tokens + receipt.completion_tokens
            if haystack.facts:
                self._state(memory, haystack.facts)
        with self._timed("questions"):
            rows = [self._ask(memory.as_of(q.asked_at), q, labels) for q in haystack.questions]
        if self.with_baselines:
            with self._timed("baselines"):
                stated = [Session("", f.at, [Message(content=f.text)]) for f in haystack.facts]
                plain = baselines.Baselines(sessions + stated, self.embedder)
                for question, row in zip(haystack.questions, rows, strict=True):
                    for name, (ranked, turns) in plain.rank(question.text).items():
                        contexts = {b: baselines.fill(turns, b) for b in self.budgets}
                        row["scores"][name] = _scores(question, ranked, contexts)
        return {"rows": rows, "cost": dict(self._cost)}

    def _state(self, memory: Memory, facts: list[StatedFact]) -> None:
        """The keys let a run that was interrupted go on."""
        if any(snapshot.name == _STATED for snapshot in memory.snapshots()):
            return
        for number, fact in enumerate(facts):
            memory.remember(**dataclasses.asdict(fact), key=f"fact {number}")
        memory.snapshot(_STATED)
        self._cost["facts"] += len(facts)

    def _ask(self, view: View, question: Question, labels: dict[str | None, str]) -> Row:
        latency: dict[str, float] = {}

        def recall() -> tuple[list[str], dict[int, Context]]:
            hits = view.search(question.text, limit=_HITS, history=True) if question.gold else []
            contexts = {b: view.context(question.text, budget=b) for b in self.budgets}
            ranked = dict.fromkeys(labels[hit.session_id] for hit in hits if hit.session_id)
            return list(ranked), contexts

        # A benchmark that ranks no sessions costs one call for each budget, and no more.
        if question.gold:
            latency = self._latency(view, question.text)
            ranked, contexts = recall()
        else:
            with _stopwatch(latency, "contexts_with_cached_vectors"):
                ranked, contexts = recall()
        last = contexts[self.budgets[-1]]
        scores = {OURS: _scores(question, ranked, contexts)}
        row: Row = {"id": question.id, "type": question.type, "answerable": question.answerable}
        row["variants"] = {}
        for name, signals in self.variants.items():
            with self._weighted(signals):
                row["variants"][name] = _scores(question, *recall())
        row |= {"retrieved": ranked[: max(metrics.DEPTHS)], "scores": scores, "ms": latency}
        row |= {"question": question.text, "missing": metrics.missing(question.evidence, last)}
        row["context"] = last.text
        if self.reader:
            with self._counted("reader", self.reader):
                reply = answers.read(self.reader, question, last.text)
            row["hypothesis"] = reply
            if self.judge:
                with self._counted("judge", self.judge):
                    correct = answers.is_correct(self.judge, question, reply)
                scores[OURS]["accuracy"] = float(correct)
        return row

    def _latency(self, view: View, query: str) -> dict[str, float]:
        """The query is embedded for real, and the first search of a space builds its index."""
        latency: dict[str, float] = {}
        with self.embedder.bypassed() if self.embedder else contextlib.nullcontext():
            for name in ("first_search", "search"):
                with _stopwatch(latency, name):
                    view.search(query, history=True)
            with _stopwatch(latency, "context"):
                view.context(query, budget=max(self.budgets))
        return latency

    @contextlib.contextmanager
    def _weighted(self, signals: Signals) -> Iterator[None]:
        """The weights are no part of the public API: only an ablation reaches them."""
        recall = self.memory._engine.searcher
        usual, recall.signals = recall.signals, signals
        try:
            yield
        finally:
            recall.signals = usual

    @contextlib.contextmanager
    def _timed(self, part: str) -> Iterator[None]:
        def clocks() -> tuple[float, float]:
            return time.process_time(), self.embedder.cpu_seconds if self.embedder else 0.0

        before = clocks()
        yield
        spent, embedding = (now - then for now, then in zip(clocks(), before, strict=True))
        self._cost.update({f"{part}_cpu_seconds": spent - embedding})
        self._cost.update({f"{part}_embedding_cpu_seconds": embedding})

    @contextlib.contextmanager
    def _counted(self, role: str, model: answers.Model) -> Iterator[None]:
        before = model.usage.calls
        yield
        self._cost[f"{role}_calls"] += model.usage.calls - before


@contextlib.contextmanager
def _stopwatch(milliseconds: dict[str, float], name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    milliseconds[name] = round(1000 * (time.perf_counter() - started), 2)


def _scores(
    question: Question, ranked: list[str], contexts: dict[int, Context]
) -> dict[str, float]:
    scores: dict[str, float] = {}
    if not question.answerable:
        return scores
    for rule, gold in question.gold.items():
        prefix = "" if rule == "sessions" else f"{rule}_"
        if gold:
            scores |= {prefix + name: v for name, v in metrics.retrieval(ranked, gold).items()}
    for budget, context in contexts.items():
        if question.evidence:
            share = 1 - len(metrics.missing(question.evidence, context)) / len(question.evidence)
            scores[f"delivered@{budget}"] = share if question.partial_credit else float(share == 1)
        scores[f"tokens@{budget}"] = context.tokens
    return scores
