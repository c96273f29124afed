"""Extracts many sessions at once, and reports each in order."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from threading import Thread

from graphmem.errors import ModelError
from graphmem.ingest.pipeline import Outcome
from graphmem.providers.chat import Declined

_FAILURES_IN_A_ROW = 3


def extract_all(
    stored: Iterable[Outcome],
    extract: Callable[[Outcome], Outcome],
    report: Callable[[Outcome], None],
    concurrency: int,
) -> None:
    """Run `extract` on each pending outcome, with at most `concurrency` calls in flight.

    One session's failure does not stop the others. After a few in a row the model is taken to be
    down: the rest are still stored, and left pending. The error comes at the end.
    """
    running: deque[tuple[Outcome, Future[Outcome] | None]] = deque()
    errors: list[ModelError] = []
    in_a_row = left = 0

    def finish_oldest() -> None:
        nonlocal in_a_row, left
        outcome, call = running.popleft()
        try:
            if call:
                call.result()
                in_a_row = 0
        except ModelError as error:
            errors.append(error)
            in_a_row += not isinstance(error, Declined)
        left += outcome.pending
        report(outcome)

    try:
        for outcome in stored:
            due = outcome.pending and in_a_row < _FAILURES_IN_A_ROW
            running.append((outcome, _start(extract, outcome) if due else None))
            while running and (len(running) >= concurrency or running[0][1] is None):
                finish_oldest()
    except Exception:  # A bad file, say: what has been paid for is still written.
        while running:
            finish_oldest()
        raise
    while running:
        finish_oldest()
    if errors:
        count = f"{left} sessions are still pending. " if left > 1 else ""
        raise ModelError(f"{count}{errors[0]}") from errors[0].__cause__


def _start(extract: Callable[[Outcome], Outcome], outcome: Outcome) -> Future[Outcome]:
    """On a daemon thread, unlike an executor's, so that Ctrl-C need not wait for a model."""
    call: Future[Outcome] = Future()

    def run() -> None:
        try:
            call.set_result(extract(outcome))
        except BaseException as error:
            call.set_exception(error)

    Thread(target=run, daemon=True).start()
    return call
