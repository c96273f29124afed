"""Work whose cost must not grow with the facts that it does not touch.

One store grows tenfold between two rounds. The space `large` gets the facts, and `team` gets
a decision for every ten of them.
"""

import os
import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from unittest.mock import patch

from bench.limits.measure import Seconds
from bench.speed import ours, texts
from graphmem import Memory
from scripts.neo4j_server import Neo4jServer

USUAL_FACTS = 2000
COUNTING = ("briefing, of ever more decisions",)
"""These count what has grown, so they have no target."""
_RUNS = 9
_WINDOW_SESSIONS = 2
_DECISIONS_A_SESSION = texts.FACTS_A_SESSION // 10


def measure(store: str, facts: int) -> list[tuple[str, Seconds, Seconds]]:
    """Each call, with its seconds beside `facts` facts and beside ten times as many."""
    sessions = max(facts // texts.FACTS_A_SESSION, 2 * _WINDOW_SESSIONS)
    with ExitStack() as stack:
        address = stack.enter_context(tempfile.TemporaryDirectory())
        if store == "neo4j":
            server = stack.enter_context(Neo4jServer(address, memory="2g"))
            stack.enter_context(patch.dict(os.environ, NEO4J_PASSWORD=server.password))
            address = server.url
        rounds: list[dict[str, Seconds]] = []
        for grown in range(sessions), range(sessions, 10 * sessions):
            with Memory(address, llm=ours.Reader(), embedder=False) as memory:
                _grow(memory, grown)
            with Memory(address, llm=ours.Reader(), embedder=False) as memory:
                if not rounds:  # A server's plans and compiled code take a round to warm up.
                    _round(memory, grown.stop)
                rounds.append(_round(memory, grown.stop))
    return [(name, small, rounds[1][name]) for name, small in rounds[0].items()]


def _grow(memory: Memory, sessions: range) -> None:
    large, team = memory.in_space("large"), memory.in_space("team")
    for session in sessions:
        ours.add(large, session)
        for number in range(session * _DECISIONS_A_SESSION, (session + 1) * _DECISIONS_A_SESSION):
            team.remember(f"Service {number} retries three times.", kind="decision")
            if number < 2 * _WINDOW_SESSIONS * _DECISIONS_A_SESSION:
                large.remember(f"Job {number} runs at night.", kind="decision", at=texts.said_at(0))


def _round(memory: Memory, sessions: int) -> dict[str, Seconds]:
    times = defaultdict(list)
    for _ in range(_RUNS):
        for name, call in _calls(memory, uuid.uuid4().hex, sessions):
            cpu, clock = time.process_time(), time.perf_counter()
            call()
            times[name].append(Seconds(time.process_time() - cpu, time.perf_counter() - clock))
    return {name: Seconds.median(seconds) for name, seconds in times.items()}


def _calls(memory: Memory, space: str, sessions: int) -> Iterator[tuple[str, Callable[[], object]]]:
    user, large = memory.in_space(space), memory.in_space("large")
    for session in range(3):
        ours.add(user, session)
    first, later = texts.statement(0), texts.statement(texts.FACTS_A_SESSION + 1)
    yield "one user: history", user.history
    yield "one user: facts", user.facts
    yield "one user: entities", user.entities
    yield "one user: first search", partial(user.search, first.question)
    yield "one user: erase a session", partial(user.erase, session_id="2")
    yield "one user: erase an entity", partial(user.erase, entity=later.subject)
    yield "one user: erase everything", partial(user.erase, everything=True)
    since = texts.said_at(sessions - _WINDOW_SESSIONS) - timedelta(seconds=1)
    large.facts(first.subject)  # An erasure leaves the embedded store's caches cold.
    yield "diff of the last two sessions", partial(large.diff, since)
    yield "briefing", large.briefing
    yield COUNTING[0], memory.in_space("team").briefing
