"""One task for one system, in a process of its own. It reads a `Job` and prints its figures.

Whatever is timed is done twice as often as it is counted: the first half warms up.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from bench.harness.cache import Cache, CachedEmbedder
from bench.speed import crowd, isolation, ours, peers, slots, stated, texts
from bench.speed.texts import Layout
from bench.speed.times import Figures, Times, megabytes
from graphmem import Memory
from graphmem.providers import embedders, stored_vectors

System = ours.Graphmem | peers.Graphiti | peers.Mem0


@dataclass(frozen=True)
class Job:
    task: str
    system: str
    address: str
    spaces: int
    facts: int
    queries: int
    sessions: int
    seconds: float
    model_url: str
    source: str
    """Where vectors are cached, or the store that `copy` reads."""

    @property
    def layout(self) -> Layout:
        return Layout(self.spaces, self.facts)

    def open(self) -> System:
        embedder = embedders.load(embedders.DEFAULT)
        if self.task in ("fill", "rounding"):
            embedder = CachedEmbedder(embedder, Cache(Path(self.source)))
        if self.system == "graphiti":
            return peers.Graphiti(self.address, embedder, self.model_url)
        if self.system.startswith("mem0"):
            provider = "faiss" if self.system == "mem0-faiss" else "qdrant"
            return peers.Mem0(self.address, embedder, self.model_url, provider)
        return ours.Graphmem(self.address, embedder, self.model_url)


def fill(job: Job, system: System) -> Figures:
    system.fill(job.layout)
    return {}


def fill_stated(job: Job, system: ours.Graphmem) -> Figures:
    with Memory(job.address, llm=False, embedder=stated.PartsEmbedder(system.embedder)) as memory:
        for space, rows in stated.batches(job.layout):
            memory.in_space(space).remember_many(rows)
    return {}


def load(job: Job, system: ours.Graphmem) -> Figures:
    """`remember_many` into an empty store, turn about with embedding the same texts."""
    times = Times()
    for space, rows in stated.batches(job.layout, most=job.facts // 4):
        with times.of("loading"):
            system.memory.in_space(space).remember_many(rows)
        with times.of("embedding"):
            system.embedder.embed([row["text"] for row in rows])
    return {f"{name} ms a fact": 2 * sum(ms[2:]) / job.facts for name, ms in times.items()}


def copy(job: Job, system: ours.Graphmem) -> Figures:
    """Fill a store from another's export."""
    with Memory(job.source, embedder=False) as source, tempfile.TemporaryDirectory() as folder:
        source.export(Path(folder, "export.jsonl"), everything=True)
        system.memory.import_(Path(folder, "export.jsonl"))
    return {}


def search(job: Job, system: System) -> Figures:
    """Each question once, turn about with the floor."""
    embedder, layout, times = embedders.load(embedders.DEFAULT), job.layout, Times()
    questions, found = layout.questions(2 * job.queries), []
    for space in dict.fromkeys(map(layout.space_of, layout.sessions)):
        with times.of("first search of a space"):
            system.search(space, "Who is new here?")
    figures = times.figures() | {"peak MB with no saved index": megabytes("VmHWM")}
    times.clear()
    matrix = np.random.default_rng(0).random((layout.facts, 384), np.float32)
    for space, fact in questions:
        with times.of("search"):
            hits = system.search(space, fact.question)
        found.append(fact.is_answered_by(hits))
        with times.of("floor"):
            # einsum, since the threads of a BLAS would fight the embedder's.
            np.einsum("ij,j->i", matrix, embedder.embed([fact.question])[0])
    figures |= times.figures(skip=len(questions) // 2) | {"found": float(np.mean(found))}
    del matrix
    if isinstance(system, ours.Graphmem) and layout.spaces == 1:
        figures |= _agent_turns(job, system)
    return figures


def _agent_turns(job: Job, system: ours.Graphmem) -> Figures:
    """Lookups in the past, and searches between writes."""
    layout, times = job.layout, Times()
    memory = system.memory.in_space(space := layout.space_of(0))
    questions = [fact for _, fact in layout.questions(4 * job.queries)]
    for number, fact in enumerate(questions):
        with times.of("as-of"):
            when = texts.said_at(number % len(layout.sessions))
            memory.as_of(when).facts(fact.subject, fact.topic.predicate)
    figures = times.figures(skip=len(questions) // 2)
    times.clear()
    asked, session = iter(reversed(questions)), len(layout.sessions)
    for _ in range(2 * job.sessions):
        with times.of("add"):
            system.add(space, session)
        with times.of("search after add"):
            memory.search(next(asked).question)
        with times.of("remember"):
            memory.remember(**texts.move(session).row(session))
        with times.of("search after remember"):
            memory.search(next(asked).question)
        with times.of("search between writes"):
            memory.search(next(asked).question)
        session += 1
    return figures | times.figures(skip=job.sessions)


def touch(job: Job, system: ours.Graphmem) -> Figures:
    """Peak memory, having searched every space and added a session."""
    layout = job.layout
    for session in layout.sessions[:: layout.facts // texts.FACTS_A_SESSION]:
        system.search(layout.space_of(session), "Who is new here?")
    system.add(layout.space_of(0), len(layout.sessions) + 2 * job.sessions)
    for space, fact in layout.questions(job.queries):
        system.search(space, fact.question)
    return {"peak MB": megabytes("VmHWM"), "unshared MB": megabytes("RssAnon")}


def rounding(job: Job, system: ours.Graphmem) -> Figures:
    """Search scores every vector, stored in 8 bits: how its ten nearest compare with floats'."""
    facts = [texts.statement(number).text for number in range(job.facts)]
    questions = [fact.question for _, fact in job.layout.questions(job.queries)]

    def nearest(embed: Callable[[list[str]], Any]) -> Any:
        vectors, asked = (np.asarray(embed(batch), np.float32) for batch in (facts, questions))
        cosines = asked @ vectors.T / np.linalg.norm(vectors, axis=1)
        return np.argsort(-cosines, kind="stable")[:, :10]

    exact = nearest(system.embedder.embed)
    rounded = nearest(partial(stored_vectors.quantised, system.embedder))
    return {
        "same first": float(np.mean(exact[:, 0] == rounded[:, 0])),
        "share of the ten": float(np.mean(list(map(np.isin, exact, rounded)))),
    }


def ingest(job: Job, system: System) -> Figures:
    """Sessions one after another, into an empty store."""
    times, stored = Times(), 0
    for session in range(2 * job.sessions):
        with times.of("session"):
            stored += system.add("space0", session)
    seconds = sum(times["session"][job.sessions :]) / 1000
    return {
        "facts a session": stored / (2 * job.sessions),
        "facts a second": job.sessions * texts.FACTS_A_SESSION / seconds,
    }


def queries(job: Job, system: ours.Graphmem) -> Figures:
    """How many a session sends to Neo4j, in a space that `ingest` has filled."""
    from graphmem.store import neo4j

    system.add("space0", 2 * job.sessions)
    with patch.object(neo4j, "_run", wraps=neo4j._run) as run:
        for session in range(2 * job.sessions + 1, 3 * job.sessions + 1):
            system.add("space0", session)
    return {"queries a session": run.call_count / job.sessions}


def slot(job: Job, _: System) -> Figures:
    return slots.measure(job.address, job.facts, 2 * job.sessions)


def beside(job: Job, _: System) -> Figures:
    return isolation.measure(job.address, job.facts, job.sessions)


def writers(job: Job, _: System) -> Figures:
    return crowd.measure(job.address, job.seconds / 4)


if __name__ == "__main__":
    given = Job(**json.loads(sys.argv[1]))
    with closing(given.open()) as opened:
        result = globals()[given.task](given, opened)
    print(json.dumps(result))
