"""Many sessions through the pipeline at once: `add_many`, `flush` and `reextract`."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import starmap
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from graphmem import arguments
from graphmem.background import on_daemon_thread
from graphmem.errors import ConfigError, GraphmemError, InputError, ModelError, NotFoundError
from graphmem.ingest import resuming
from graphmem.ingest.pipeline import Pipeline
from graphmem.ingest.proposals import name_of
from graphmem.ingest.readers.users import of_one_user
from graphmem.ingest.receipts import Tally
from graphmem.ingest.transcript import Transcript
from graphmem.ledger.keys import keyed
from graphmem.model import Conversation, Metadata, Receipt, Visibility
from graphmem.providers.chat import Unanswered
from graphmem.store.head import now
from graphmem.store.records import SessionRecord, SpaceRecord
from graphmem.store.sessions import read_sessions, sessions_named
from graphmem.text import digest

_FAILURES_IN_A_ROW = 3
_HELD_IN_MEMORY_BYTES = 64 * 2**20
_HIDDEN_ID = "(private)"


class _Input(NamedTuple):
    number: int
    """Its place in the input."""
    space: str
    transcript: Transcript


@dataclass(frozen=True)
class Bulk:
    pipeline: Pipeline
    concurrency: int
    """The most model calls in flight."""
    progress: Callable[[Receipt], object] | None

    def add(
        self,
        conversations: Iterable[object],
        said: datetime | None,
        visibility: Visibility,
        metadata: Metadata | None,
        wait: bool,
    ) -> list[Receipt]:
        single = isinstance(conversations, str | bytes | Mapping | Conversation)
        if single or not isinstance(conversations, Iterable):
            raise InputError("add_many takes a list of conversations; for one, use add")
        pipeline, author = self.pipeline, self.pipeline.ledger.author
        numbers: list[int] = []

        def read(number: int, messages: object) -> _Input:
            at, name, tags, space = said, None, metadata, None
            if isinstance(given := messages, Conversation):
                messages, name = given.messages, given.id
                timed = given.messages and given.messages[0].at
                at = None if timed else arguments.moment("at", given.at) or said
                tags = {**given.metadata, **(metadata or {})}
                space = arguments.optional_name("space", given.space)
            transcript = Transcript.of(messages, at, started, name, author, visibility, tags)
            return _Input(number, space or pipeline.ledger.space, transcript)

        def store(number: int, space: str, transcript: Transcript) -> Tally:
            numbers.append(number)
            # Two files may use one id for different conversations; each still counts once.
            name = transcript.session_id
            key = keyed(name and digest("add_many", name, transcript.fingerprint))
            own = self._pipeline(space)
            return own.store(transcript, own.head(), wait, key)

        started = now(pipeline.head())
        ordered = self._undated_last(starmap(read, enumerate(of_one_user(conversations))), started)
        with resuming.afterwards(pipeline.background, pipeline.ledger.space):
            receipts = self._extract(starmap(store, ordered), wanted=wait)
        return [receipt for _, receipt in sorted(zip(numbers, receipts, strict=True))]

    def flush(self, spaces: list[str], *, all_actors: bool) -> list[Receipt]:
        """A space that cannot be written does not stop the others. The error comes at the end."""
        errors: list[GraphmemError] = []
        opened: list[Pipeline] = []

        def pending() -> Iterator[Tally]:
            for pipeline in map(self._pipeline, spaces):
                resuming.postpone(pipeline.background, pipeline.ledger.space)
                sessions = _sessions(pipeline, "pending")
                try:
                    head = pipeline.head()
                except ConfigError as error:  # Its vectors are another embedder's.
                    if sessions or len(spaces) == 1:
                        errors.append(error)
                    continue
                if not head.importing:
                    opened.append(pipeline)
                    yield from self._tallies(sessions, head, all_actors=all_actors)

        receipts = self._extract(pending())
        for pipeline in opened:
            receipts += pipeline.embedding.flush(pipeline.ledger)
        if errors:
            raise errors[0]
        return receipts

    def resume(self) -> None:
        """Extract what was left pending, whoever it is private to. It runs in the background."""
        pipeline = self.pipeline

        def left_over() -> Iterator[Tally]:
            head, sessions = pipeline.head(), _sessions(pipeline, "pending")
            for session in () if head.importing else sessions:
                if pipeline.uses_model:
                    ours = not pipeline.is_scheduled(session.uid)
                else:
                    ours = session.left_for == "offline"
                if ours:
                    yield from self._tallies([session], head, all_actors=True)
                    if pipeline.background.closing:
                        return

        self._extract(left_over())

    def reextract(self, session_id: str | None) -> list[Receipt]:
        head, ledger = self.pipeline.head(), self.pipeline.ledger
        name = name_of(self.pipeline.extractor)
        if session_id is not None:
            chosen = sessions_named(ledger.store.read, head.id, session_id, ledger.author)
            if not chosen:
                raise NotFoundError(f"no session {session_id!r} in space {head.id!r}")
            by_model = (s.extractor not in (None, name) or s.left_for == "model" for s in chosen)
            if not self.pipeline.chosen and any(by_model):
                raise InputError(
                    f"session {session_id!r} is a model's, and extracting it offline would retract "
                    "that model's facts: name an LLM, or llm=False (--llm none) to do so"
                )
        elif not self.pipeline.uses_model:
            raise InputError("name an LLM to extract every session again, or name one session")
        else:
            everything = _sessions(self.pipeline, "pending", "done")
            chosen = [s for s in everything if s.extractor != name or s.refused]
        return self._extract(self._tallies(chosen, head), again=True)

    def _undated_last(self, inputs: Iterable[_Input], default: datetime) -> Iterator[_Input]:
        """The undated wait until the input ends.

        Beside dated ones, they are then placed before every session that their author can read.
        """
        earliest, undated, author = None, 0, self.pipeline.ledger.author

        @cache
        def before_all(space: str) -> datetime:
            stored = _sessions(self._pipeline(space), "pending", "done")
            dates = (session.document_date for session in stored if session.visible_to(author))
            return min(default, earliest or default, *dates) - timedelta(seconds=1)

        with SpooledTemporaryFile(_HELD_IN_MEMORY_BYTES) as waiting:
            for item in inputs:
                if item.transcript.dated:
                    first = min(turn.at for turn in item.transcript.sent)
                    earliest = min(first, earliest or first)
                    yield item
                else:
                    pickle.dump(item, waiting)
                    undated += 1
            waiting.seek(0)
            for _ in range(undated):
                number, space, transcript = pickle.load(waiting)
                at = before_all(space) if earliest else default
                yield _Input(number, space, transcript.imported(at))

    def _pipeline(self, space: str) -> Pipeline:
        return replace(self.pipeline, ledger=replace(self.pipeline.ledger, space=space))

    def _tallies(
        self, sessions: list[SessionRecord], head: SpaceRecord, *, all_actors: bool = False
    ) -> Iterator[Tally]:
        for session in sessions:
            if session.visible_to(self.pipeline.ledger.author):
                yield Tally(session.id, session.uid, head, pending=True)
            elif all_actors:
                yield Tally(_HIDDEN_ID, session.uid, head, pending=True, hidden=True)

    def _extract(
        self, stored: Iterable[Tally], *, wanted: bool = True, again: bool = False
    ) -> list[Receipt]:
        """Extract each session that is pending, if that is `wanted`, and report them in order.

        One session's failure does not stop the others. After a few in a row the model is taken to
        be down: the rest are still stored, and left pending. The error comes at the end.
        """
        running: deque[tuple[Tally, Future[object] | None]] = deque()
        receipts: list[Receipt] = []
        errors: list[ModelError] = []
        in_a_row = 0

        def finish_oldest() -> None:
            nonlocal in_a_row
            tally, call = running.popleft()
            try:
                if call:
                    call.result()
                    in_a_row = 0
            except ModelError as error:
                errors.append(error)
                in_a_row += not isinstance(error, Unanswered)
            receipts.append(self._pipeline(tally.head.id).receipt(tally))
            if self.progress:
                self.progress(receipts[-1])

        try:
            for tally in stored:
                due = wanted and tally.pending and in_a_row < _FAILURES_IN_A_ROW
                extract = partial(self._pipeline(tally.head.id).extract, tally, again=again)
                running.append((tally, on_daemon_thread(extract) if due else None))
                while running and (len(running) >= self.concurrency or running[0][1] is None):
                    finish_oldest()
        except Exception:  # A bad file, say: what has been paid for is still written.
            while running:
                finish_oldest()
            raise
        while running:
            finish_oldest()
        if errors:
            left = sum(receipt.pending for receipt in receipts)
            count = f"{left} sessions are still pending. " if left > 1 else ""
            raise ModelError(f"{count}{errors[0]}") from errors[0].__cause__
        return receipts


def _sessions(pipeline: Pipeline, *statuses: str) -> list[SessionRecord]:
    return read_sessions(pipeline.ledger.store.read, pipeline.ledger.space, statuses=statuses)
