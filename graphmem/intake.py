"""What stands behind `add`, `add_many`, `flush` and `reextract`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from graphmem import arguments
from graphmem.engine import Engine
from graphmem.errors import InputError, ModelError, NotFoundError
from graphmem.ingest.bulk import extract_all
from graphmem.ingest.pipeline import Outcome
from graphmem.ingest.proposals import name_of
from graphmem.ingest.readers import to_messages
from graphmem.ingest.sessions import Transcript
from graphmem.language.redact import redact
from graphmem.ledger.write import Ledger
from graphmem.model import Conversation, Metadata, Receipt, Visibility
from graphmem.query import lookup
from graphmem.query.scope import Scope
from graphmem.store.head import latest, now
from graphmem.store.records import SessionRecord, SpaceRecord
from graphmem.store.sessions import read_sessions, sessions_named
from graphmem.text import digest

Progress = Callable[[Receipt], object] | None

_QUIET_SECONDS = 60
_BATCH_TURNS = 40


@dataclass(frozen=True)
class Intake:
    engine: Engine
    ledger: Ledger

    def transcript(
        self,
        messages: object,
        said: datetime | None,
        default: datetime,
        session_id: str | None,
        visibility: Visibility,
        metadata: Metadata | None,
    ) -> Transcript:
        """A message with no time takes the session's, else its predecessor's, else `default`."""
        turns = to_messages(messages)
        if not turns:
            raise InputError("there is nothing to add: no message has any text")
        at = said or next((turn.at for turn in turns if turn.at), None)
        dated, timed = at is not None, []
        for turn in turns:
            at = turn.at or said or at or default
            timed.append(turn.model_copy(update={"at": at, "content": redact(turn.content)}))
        return Transcript(
            timed,
            dated,
            arguments.optional_name("session_id", session_id),
            self.ledger.author,
            arguments.visibility(visibility, self.ledger.author),
            arguments.metadata(metadata),
        )

    def add(
        self,
        transcript: Transcript,
        head: SpaceRecord,
        wait: bool,
        key: str | None,
        recorded_at: datetime | None,
    ) -> Receipt:
        pipeline = self.engine.pipeline(self.ledger)
        outcome = pipeline.add(transcript, head, wait=wait, key=key, recorded_at=recorded_at)
        if outcome.pending:
            # A chat is extracted once it pauses, or once these turns fill a batch.
            full = outcome.backlog % _BATCH_TURNS < outcome.turns
            job = partial(pipeline.extract, Outcome(outcome.session_id, outcome.uid, outcome.head))
            self.engine.background.later((outcome.uid, full), 0 if full else _QUIET_SECONDS, job)
        if outcome.head.unembedded and self.engine.embedder and not self.engine.embedder_failed:
            self.engine.background.later(("vectors", head.id), 0, self._embed_missing)
        return self._receipt(outcome)

    def add_many(
        self,
        conversations: Iterable[object],
        said: datetime | None,
        visibility: Visibility,
        metadata: Metadata | None,
        wait: bool,
        concurrency: int,
        progress: Progress,
    ) -> list[Receipt]:
        single = isinstance(conversations, str | bytes | Mapping | Conversation)
        if single or not isinstance(conversations, Iterable):
            raise InputError("add_many takes a list of conversations; for one, use add")
        pipeline = self.engine.pipeline(self.ledger)

        def stored() -> Iterator[Outcome]:
            for item in conversations:
                head = self.engine.head(self.ledger.space)
                given = item if isinstance(item, Conversation) else None
                at = arguments.moment("at", given.at) if given and given.at else said
                if given and given.messages and given.messages[0].at:
                    at = None
                messages = given.messages if given else item
                name = given.id if given else None
                transcript = self.transcript(messages, at, now(head), name, visibility, metadata)
                if not name and not transcript.dated:  # So that running it again adds nothing.
                    transcript = replace(transcript, session_id=transcript.fingerprint)
                # Two files may use one id for different conversations; each still counts once.
                key = name and digest("add_many", name, transcript.fingerprint)
                yield pipeline.add(transcript, head, wait=wait and not pipeline.related, key=key)

        return self._extract_all(
            stored(), pipeline.extract if wait else None, concurrency, progress
        )

    def flush(self, concurrency: int, progress: Progress) -> list[Receipt]:
        head = self.engine.head(self.ledger.space)
        pending = read_sessions(self.ledger.store.read, head.id, statuses=["pending"])
        extract = self.engine.pipeline(self.ledger).extract
        receipts = self._extract_all(self._outcomes(pending, head), extract, concurrency, progress)
        try:
            self._embed_missing()
        except ModelError:
            self.engine.embed(["?"])  # Says, once, that search goes on by words.
        return receipts

    def reextract(
        self, session_id: str | None, concurrency: int, progress: Progress
    ) -> list[Receipt]:
        head, run = self.engine.head(self.ledger.space), self.ledger.store.read
        pipeline = self.engine.pipeline(self.ledger)
        if session_id is not None:
            chosen = sessions_named(run, head.id, session_id, self.ledger.author)
            if not chosen:
                raise NotFoundError(f"no session {session_id!r} in space {head.id!r}")
        elif pipeline.related is None:
            raise InputError("name an LLM to extract every session again, or name one session")
        else:
            everything = read_sessions(run, head.id, statuses=["pending", "done"])
            chosen = [s for s in everything if s.extractor != name_of(pipeline.extractor)]
        again = partial(pipeline.extract, again=True)
        return self._extract_all(self._outcomes(chosen, head), again, concurrency, progress)

    def _outcomes(self, sessions: list[SessionRecord], head: SpaceRecord) -> list[Outcome]:
        mine = (session for session in sessions if session.visible_to(self.ledger.author))
        return [Outcome(session.id, session.uid, head, pending=True) for session in mine]

    def _extract_all(
        self,
        outcomes: Iterable[Outcome],
        extract: Callable[[Outcome], Outcome] | None,
        concurrency: int,
        progress: Progress,
    ) -> list[Receipt]:
        receipts: list[Receipt] = []

        def report(outcome: Outcome) -> None:
            receipts.append(self._receipt(outcome))
            if progress:
                progress(receipts[-1])

        if extract is None:
            for outcome in outcomes:
                report(outcome)
        else:
            extract_all(outcomes, extract, report, arguments.count("concurrency", concurrency))
        return receipts

    def _embed_missing(self) -> None:
        if self.engine.embedder and self.engine.head(self.ledger.space).unembedded:
            self.engine.embed_missing(self.ledger, self.engine.embedder)

    def _receipt(self, outcome: Outcome) -> Receipt:
        head = outcome.head
        scope = Scope(self.ledger.store, head, self.ledger.author, now(head), latest(head))
        self.engine.written(scope)
        facts = lookup.by_id(scope, [*outcome.added, *outcome.replaced])
        added = [facts[i] for i in outcome.added if i in facts]
        replaced = [facts[i] for i in dict.fromkeys(outcome.replaced) if i in facts]
        if added and replaced:  # A correction links anew to facts that it leaves as they were.
            before = replace(scope, known_at=added[0].recorded_at - timedelta(microseconds=1))
            was = lookup.by_id(before, outcome.replaced)
            replaced = [fact for fact in replaced if fact != was.get(fact.id)]
        return Receipt(
            session_id=outcome.session_id,
            turns=outcome.turns,
            pending=outcome.pending,
            added=added,
            replaced=replaced,
            rejected=outcome.rejected,
            extractor=outcome.extractor,
            revision=outcome.revision,
            **outcome.usage.model_dump(),
        )
