"""Work whose cost must not grow with the facts that it does not touch.

One store grows tenfold between two rounds. The space `large` gets the facts, and `team` gets
a decision for every ten of them.
"""

import uuid
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

from bench.speed import ours, texts
from bench.speed.times import Figures, Times
from graphmem import Memory

_WINDOW_SESSIONS = 2
_DECISIONS_A_SESSION = texts.FACTS_A_SESSION // 10


def measure(address: str, facts: int, runs: int) -> Figures:
    """Each call's time beside a tenth of `facts`, and beside them all."""
    few, times = max(facts // texts.FACTS_A_SESSION // 10, 2 * _WINDOW_SESSIONS), Times()
    for size, grown in ("small", range(few)), ("large", range(few, 10 * few)):
        with Memory(address, llm=ours.Reader(), embedder=False) as memory:
            _grow(memory, grown)
        with Memory(address, llm=ours.Reader(), embedder=False) as memory:
            for _ in range(2 * runs):
                for name, call in _calls(memory, uuid.uuid4().hex, grown.stop):
                    with times.of(f"{name}, {size}"):
                        call()
    return times.figures(skip=runs, ranks=[50])


def _grow(memory: Memory, sessions: range) -> None:
    large, team = memory.in_space("large"), memory.in_space("team")
    for session in sessions:
        ours.add(large, session)
        for number in range(session * _DECISIONS_A_SESSION, (session + 1) * _DECISIONS_A_SESSION):
            team.remember(f"Service {number} retries three times.", kind="decision")
            if number < 2 * _WINDOW_SESSIONS * _DECISIONS_A_SESSION:
                large.remember(f"Job {number} runs at night.", kind="decision", at=texts.said_at(0))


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
    # This one counts what has grown, so it has no target.
    yield "briefing, of ever more decisions", memory.in_space("team").briefing
