"""Many sessions through the pipeline at once: `add_many`, `flush` and `reextract`."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from graphmem import arguments
from graphmem.background import on_daemon_thread
from graphmem.errors import InputError, ModelError, NotFoundError
from graphmem.ingest.pipeline import Pipeline
from graphmem.ingest.proposals import name_of
from graphmem.ingest.readers.users import of_one_user
from graphmem.ingest.receipts import Tally
from graphmem.ingest.sessions import Transcript
from graphmem.model import Conversation, Metadata, Receipt, Visibility
from graphmem.providers.chat import Declined
from graphmem.store.head import now
from graphmem.store.records import SessionRecord, SpaceRecord
from graphmem.store.sessions import read_sessions, sessions_named
from graphmem.text import digest

_FAILURES_IN_A_ROW = 3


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
        author = self.pipeline.ledger.author

        def store(messages: object) -> Tally:
            pipeline, at, name, tags = self.pipeline, said, None, metadata
            if isinstance(given := messages, Conversation):
                messages, name = given.messages, given.id
                timed = given.messages and given.messages[0].at
                at = None if timed else arguments.moment("at", given.at) or said
                space = arguments.optional_name("space", given.space)
                pipeline = self._pipeline(space or pipeline.ledger.space)
                tags = {**given.metadata, **(metadata or {})}
            head = pipeline.head()
            transcript = Transcript.of(messages, at, now(head), name, author, visibility, tags)
            if not name and not transcript.dated:  # So that running it again adds nothing.
                transcript = replace(transcript, session_id=transcript.fingerprint)
            # Two files may use one id for different conversations; each still counts once.
            key = name and digest("add_many", name, transcript.fingerprint)
            return pipeline.store(transcript, head, wait and not pipeline.uses_model, key)

        return self._extract(map(store, of_one_user(conversations)), wanted=wait)

    def flush(self) -> list[Receipt]:
        head, ledger = self.pipeline.head(), self.pipeline.ledger
        pending = read_sessions(ledger.store.read, head.id, statuses=["pending"])
        receipts = self._extract(self._tallies(pending, head))
        return receipts + self.pipeline.embedding.flush(ledger)

    def reextract(self, session_id: str | None) -> list[Receipt]:
        head, ledger = self.pipeline.head(), self.pipeline.ledger
        if session_id is not None:
            chosen = sessions_named(ledger.store.read, head.id, session_id, ledger.author)
            if not chosen:
                raise NotFoundError(f"no session {session_id!r} in space {head.id!r}")
        elif not self.pipeline.uses_model:
            raise InputError("name an LLM to extract every session again, or name one session")
        else:
            everything = read_sessions(ledger.store.read, head.id, statuses=["pending", "done"])
            chosen = [s for s in everything if s.extractor != name_of(self.pipeline.extractor)]
        return self._extract(self._tallies(chosen, head), again=True)

    def _pipeline(self, space: str) -> Pipeline:
        return replace(self.pipeline, ledger=replace(self.pipeline.ledger, space=space))

    def _tallies(self, sessions: list[SessionRecord], head: SpaceRecord) -> Iterator[Tally]:
        mine = (session for session in sessions if session.visible_to(self.pipeline.ledger.author))
        return (Tally(session.id, session.uid, head, pending=True) for session in mine)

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
                in_a_row += not isinstance(error, Declined)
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
