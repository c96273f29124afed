"""Messages are stored, an extractor proposes, validators decide, and one transaction writes."""

import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import takewhile
from typing import Any

from graphmem.errors import ModelError
from graphmem.ingest import sessions
from graphmem.ingest.applying import apply
from graphmem.ingest.proposals import Proposal, Related, name_of, propose
from graphmem.ingest.sessions import Transcript
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.ledger.vectors import Vectors
from graphmem.ledger.write import Ledger, Write
from graphmem.model import Rejection, Role, Usage
from graphmem.protocols import Extractor
from graphmem.store.head import latest, now, read_head
from graphmem.store.reading import Reading
from graphmem.store.records import ChunkRecord, SessionRecord, SpaceRecord
from graphmem.store.sessions import read_sessions, read_turns, session_uid

_RUN_TURNS = 500
"""A longer session is committed run by run, so that a failure late in it wastes little."""
_busy: weakref.WeakValueDictionary[str, "threading.RLock"] = weakref.WeakValueDictionary()
_busy_lock = threading.Lock()


@dataclass
class Outcome:
    """What happened to one session, with facts by id. A `Receipt` is made from it."""

    session_id: str
    uid: str
    head: SpaceRecord
    turns: int = 0
    pending: bool = False
    backlog: int = 0
    """How many turns wait for extraction."""
    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    extractor: str | None = None
    usage: Usage = field(default_factory=Usage)
    revision: int | None = None


@dataclass(frozen=True)
class Pipeline:
    ledger: Ledger
    extractor: Extractor
    vocabulary: Vocabulary
    embed: Callable[[Iterable[str | None]], Vectors]
    passage_text: Callable[[Role, str], str | None]
    related: Related | None
    """Finds the known facts to show a model. None for an extractor that is quick and needs none."""

    def add(
        self,
        transcript: Transcript,
        head: SpaceRecord,
        *,
        wait: bool,
        key: str | None = None,
        recorded_at: datetime | None = None,
    ) -> Outcome:
        """Store the new turns. With `wait`, also extract whatever the session has pending.

        The text commits first, so that it is safe and searchable while a model works. Without a
        model, or when system time is backdated, text and facts make one revision.
        """
        space = self.ledger.space
        planned = sessions.plan(self.ledger.store.read, head, transcript)
        chunks: list[ChunkRecord] = []
        proposal = failure = None
        if planned.turns:
            session, chunks = sessions.records(space, transcript, planned, 0, now(head))
            at_once = self.related is None or recorded_at is not None
            if wait and at_once and session.extracted == chunks[0].position:
                try:
                    proposal = self._propose(head, session, chunks)
                except ModelError as error:
                    failure = error
        passages = [self.passage_text(chunk.role, chunk.text) for chunk in chunks]
        vectors = self.embed([*passages, *_texts(proposal)])
        rejected: list[Rejection] = []

        def work(write: Write) -> dict[str, Any]:
            unchanged = write.head.revision == head.revision
            plan = planned if unchanged else sessions.plan(write.run, write.head, transcript)
            name = plan.session.id if plan.session else transcript.name
            result: dict[str, Any] = {"session_id": name, "turns": len(plan.turns)}
            if not plan.turns:
                return result
            session, chunks = sessions.records(
                space, transcript, plan, write.revision, write.recorded_at
            )
            for chunk in chunks:
                vars(chunk).update(vectors.fields(write, self.passage_text(chunk.role, chunk.text)))
            sessions.store(write, session, chunks)
            if proposal and plan == planned and write.head.erasures == head.erasures:
                stored = replace(proposal, chunks=chunks)
                applied, rejected[:] = apply(write, session, stored, self.vocabulary, vectors)
                session.extracted, session.status = session.turns, "done"
                return {**result, **applied}
            return result | {"pending": True, "backlog": session.turns - session.extracted}

        done = self.ledger.commit("add", work, key=key, recorded_at=recorded_at)
        uid = session_uid(space, transcript.audience, done.result["session_id"])
        outcome = Outcome(done.result["session_id"], uid, done.head)
        if done.revision:
            outcome = Outcome(uid=uid, head=done.head, revision=done.revision, **done.result)
            outcome.rejected = rejected
        else:
            found = read_sessions(self.ledger.store.read, space, uids=[uid])
            outcome.pending = any(session.status == "pending" for session in found)
        if proposal:
            outcome.usage, outcome.extractor = proposal.extraction.usage, proposal.extractor
        if failure:
            raise _kept(failure, outcome) from failure.__cause__
        return self.extract(outcome) if wait and outcome.pending else outcome

    def extract(self, outcome: Outcome, *, again: bool = False) -> Outcome:
        """Extract a session's pending turns, or with `again` all of them, adding to `outcome`."""
        with _busy_lock:
            lock = _busy.setdefault(outcome.uid, threading.RLock())
        with lock:  # Two threads would pay twice for one result.
            position: int | None = 0 if again else None
            while True:
                head = outcome.head = read_head(self.ledger.store, self.ledger.space)
                found = read_sessions(self.ledger.store.read, head.id, uids=[outcome.uid])
                if found and position is None:
                    position = found[0].extracted
                if not found or position is None or position >= found[0].turns:
                    outcome.pending = False
                    return outcome
                try:
                    reached = self._extract_from(head, found[0], position, outcome)
                except ModelError as error:
                    raise (error if again else _kept(error, outcome)) from error.__cause__
                if reached == found[0].turns:
                    return outcome
                position = (reached or position) if again else None

    def _extract_from(
        self, head: SpaceRecord, session: SessionRecord, first: int, outcome: Outcome
    ) -> int | None:
        """Extract one author's run of turns. Returns where it ends, or None if overtaken."""
        end = min(session.turns, first + _RUN_TURNS)
        chunks = read_turns(self.ledger.store.read, session.uid, first, end - 1)
        run = list(takewhile(lambda chunk: chunk.author == chunks[0].author, chunks))
        reached = chunks[len(run)].position if len(run) < len(chunks) else end
        proposal = self._propose(head, session, run) if run else None
        vectors = self.embed(_texts(proposal))
        rejected: list[Rejection] = []

        def work(write: Write) -> dict[str, Any] | None:
            found = read_sessions(write.run, write.space, uids=[session.uid])
            # Another process got there first, or text that the model saw has since been erased.
            if not found or write.head.erasures != head.erasures:
                return None
            current = found[0]
            if current.extracted != session.extracted:
                return None
            write.visibility, applied = current.visibility, {}
            if proposal:
                done, rejected[:] = apply(write, current, proposal, self.vocabulary, vectors)
                applied = dict(done)
            current.extracted = max(current.extracted, reached)
            current.status = "done" if current.extracted == current.turns else "pending"
            write.put("Session", current)
            return applied | {"pending": current.status == "pending"}

        done = self.ledger.commit("extract", work)
        if proposal:
            outcome.usage += proposal.extraction.usage
        if done.result is None:
            return None
        outcome.head, outcome.revision = done.head, done.revision or done.head.revision
        outcome.extractor, outcome.pending = name_of(self.extractor), done.result["pending"]
        outcome.added += done.result.get("added", [])
        outcome.replaced += done.result.get("replaced", [])
        outcome.rejected += rejected
        return reached

    def _propose(
        self, head: SpaceRecord, session: SessionRecord, chunks: list[ChunkRecord]
    ) -> Proposal:
        reader = session.author if session.visibility == "private" else None
        reading = Reading(self.ledger.store.read, head, latest(head), reader)
        return propose(self.extractor, self.vocabulary, reading, self.related, session, chunks)


def _texts(proposal: Proposal | None) -> list[str]:
    return [candidate.text for candidate in proposal.extraction.facts] if proposal else []


def _kept(error: ModelError, outcome: Outcome) -> ModelError:
    kept = f"The text is stored as session {outcome.session_id!r}; flush retries its extraction"
    return type(error)(f"{str(error).rstrip('.')}. {kept}")
