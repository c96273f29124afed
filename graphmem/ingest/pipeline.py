"""The one way in for text: store its turns, extract facts from them, commit those."""

import logging
import threading
import weakref
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from graphmem import forks
from graphmem.background import Background
from graphmem.errors import ModelError
from graphmem.ingest import resuming, sessions
from graphmem.ingest.applying import apply
from graphmem.ingest.proposals import Proposal, name_of, propose
from graphmem.ingest.receipts import Tally
from graphmem.ingest.transcript import Transcript
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.ledger.keys import Key, keyed
from graphmem.ledger.vectors import Embedding, Vectors
from graphmem.ledger.write import Committed, Ledger, Write
from graphmem.model import Receipt, Rejection, Usage
from graphmem.protocols import Extraction, Extractor
from graphmem.providers.chat import Declined
from graphmem.providers.stored_vectors import passage_text
from graphmem.query.scope import Scope
from graphmem.store.head import now
from graphmem.store.records import ChunkRecord, SessionRecord, SpaceRecord
from graphmem.store.sessions import read_sessions, read_turns, session_uid

if TYPE_CHECKING:
    from graphmem.search.searcher import Searcher

log = logging.getLogger("graphmem")

_QUIET_SECONDS = 60
_BATCH_TURNS = 40
_RUN_TURNS = 500
"""A longer session is committed run by run, so that a failure late in it wastes little."""
_EMBEDDED_AT_ONCE, _LAST_FEW = 200, 20
"""Of more passages, a call that does not wait embeds the last few. The rest follow later."""
_LEFT_FOR_A_MODEL = (
    "session %r of space %r was left for a model, and none is named, so it stays pending: flush "
    "with a model, or with llm=False (--llm none) to extract it offline"
)
_busy: weakref.WeakValueDictionary[str, "threading.RLock"] = weakref.WeakValueDictionary()
_busy_lock = forks.Lock()
forks.per_process(_busy.clear)


class _Refusal(Proposal):
    """A model would not read the turns. It has no facts, and one rejection that says so."""


@dataclass(frozen=True)
class Pipeline:
    """One author's way into one space."""

    ledger: Ledger
    extractor: Extractor
    uses_model: bool
    """Whether extraction is slow, can fail, and is shown the facts that are known."""
    chosen: bool
    """Whether the user chose the extractor. If not, it takes nothing that was left for a model."""
    vocabulary: Vocabulary
    embedding: Embedding
    searcher: "Searcher | None"
    """None if there is no model to find facts for, and nothing has been searched yet."""
    background: Background

    def head(self) -> SpaceRecord:
        return self.embedding.checked_head(self.ledger.store, self.ledger.space)

    def add(
        self,
        transcript: Transcript,
        head: SpaceRecord,
        wait: bool,
        key: str | None,
        recorded_at: datetime | None,
    ) -> Receipt:
        """Store the new turns. Extract what the session has pending now, or in the background."""
        request = {"transcript": transcript.fingerprint, "session_id": transcript.session_id}
        once = keyed(key, **request, recorded_at=recorded_at) if key else None
        with resuming.afterwards(self.background, head.id):
            tally = self.store(transcript, head, wait, once, recorded_at, hurry=not wait)
            if wait and tally.pending:
                self.extract(tally)
            self._schedule(tally)
        return self.receipt(tally)

    def is_scheduled(self, uid: str) -> bool:
        """Whether a chat that this process is hearing will be extracted when it pauses."""
        return self.background.is_waiting((uid, False))

    def _schedule(self, tally: Tally) -> None:
        if tally.pending:
            # A chat is extracted once it pauses, or once these turns fill a batch.
            full = tally.backlog % _BATCH_TURNS < tally.turns
            job = partial(self.extract, Tally(tally.session_id, tally.uid, tally.head))
            self.background.later((tally.uid, full), 0 if full else _QUIET_SECONDS, job)
        if tally.head.unembedded and self.embedding.embedder and not self.embedding.failed:
            job_key = "vectors", tally.head.id
            self.background.later(job_key, 0, partial(self.embedding.catch_up, self.ledger))

    def store(
        self,
        transcript: Transcript,
        head: SpaceRecord,
        wait: bool,
        key: Key | None,
        recorded_at: datetime | None = None,
        *,
        hurry: bool = False,
    ) -> Tally:
        """Commit the new turns, so that they are safe and searchable while a model works.

        With `wait`, an offline or backdated write extracts them first, and makes one revision of
        the text and its facts. In a `hurry`, only the last passages of a long text get vectors.
        """
        with_facts = wait and (recorded_at is not None or not self.uses_model)
        plan_for = partial(sessions.plan, transcript=transcript, waits=wait)
        space = self.ledger.space
        planned = plan_for(self.ledger.store.read, head)
        chunks: list[ChunkRecord] = []
        proposal = failure = None
        if planned.turns:
            session, chunks = sessions.records(space, transcript, planned, 0, now(head))
            if with_facts and session.extracted == chunks[0].position:
                try:
                    proposal = self._propose(head, session, chunks)
                except ModelError as error:
                    failure = error
        passages = [text for chunk in chunks if (text := passage_text(chunk.role, chunk.text))]
        if hurry and len(passages) > _EMBEDDED_AT_ONCE:
            passages = passages[-_LAST_FEW:]
            self.embedding.fall_behind(space)
        vectors = self.embedding.vectors(
            self.ledger, [*passages, *(proposal.texts if proposal else ())], head
        )
        rejected: list[Rejection] = []
        held_back: list[Rejection] = []
        left: list[tuple[SessionRecord, list[ChunkRecord]]] = []

        def work(write: Write) -> dict[str, Any]:
            unchanged = write.head.revision == head.revision
            plan = planned if unchanged else plan_for(write.run, write.head)
            name = plan.session.id if plan.session else transcript.name
            result: dict[str, Any] = {"session_id": name, "turns": len(plan.turns)}
            held_back[:] = plan.rejected
            result |= sessions.publish(write, transcript, plan)
            if not plan.turns:
                return result
            session, chunks = sessions.records(
                space, transcript, plan, write.revision, write.recorded_at
            )
            if self.uses_model or session.extracted == chunks[0].position:
                session.left_for = "model" if self.uses_model else "offline"
            write.visibility = session.visibility
            write.put("Session", session)
            for chunk in chunks:
                vars(chunk).update(vectors.fields(write, passage_text(chunk.role, chunk.text)))
                write.put("Chunk", chunk)
            if proposal and plan == planned and write.head.erasures == head.erasures:
                stored = replace(proposal, chunks=chunks)
                return result | self._commit(write, session, stored, vectors, rejected)
            left[:] = [(session, chunks)] if session.extracted == chunks[0].position else []
            return result | {"pending": True, "backlog": session.turns - session.extracted}

        done = self.ledger.commit("add", work, key=key, recorded_at=recorded_at)
        uid = session_uid(space, transcript.audience, done.result["session_id"])
        if planned.session and planned.session.id == done.result["session_id"]:
            uid = planned.session.uid  # An erasure may have changed its id.
        if done.revision:
            tally = Tally(uid=uid, head=done.head, revision=done.revision, **done.result)
            tally.rejected, tally.stored = rejected, left[0] if left else None
            self._pass_on(done, tally)
        else:
            found = read_sessions(self.ledger.store.read, space, uids=[uid])
            pending = any(session.status == "pending" for session in found)
            tally = Tally(done.result["session_id"], uid, done.head, pending=pending)
        tally.redacted = transcript.redacted + planned.redacted
        tally.rejected += held_back
        if proposal:
            tally.usage, tally.extractor = proposal.extraction.usage, proposal.extractor
        if failure:
            raise _with_text_kept(failure, tally) from failure.__cause__
        return tally

    def extract(self, tally: Tally, *, again: bool = False) -> None:
        """Extract a session's pending turns, or with `again` all of them, adding to `tally`."""
        with _busy_lock:
            alone = tally.uid not in _busy
            lock = _busy.setdefault(tally.uid, threading.RLock())
        with lock:  # Two threads would pay twice for one result.
            position: int | None = 0 if again else None
            while True:
                stored, tally.stored = tally.stored if alone else None, None
                if stored:
                    found, chunks = [stored[0]], stored[1]
                else:
                    tally.head, chunks = self.head(), []
                    found = read_sessions(self.ledger.store.read, tally.head.id, uids=[tally.uid])
                if found and position is None:
                    position = found[0].extracted
                if not found or position is None or position >= found[0].turns:
                    tally.pending = False
                    return
                if found[0].left_for == "model" and not (self.chosen or again):
                    log.warning(_LEFT_FOR_A_MODEL, tally.session_id, self.ledger.space)
                    return
                try:
                    reached = self._extract_run(found[0], position, tally, chunks)
                except ModelError as error:
                    raise (error if again else _with_text_kept(error, tally)) from error.__cause__
                if reached == found[0].turns:
                    return
                position = (reached or position) if again else None

    def receipt(self, tally: Tally) -> Receipt:
        scope = Scope.present(self.ledger.store, tally.head, self.ledger.author)
        if self.searcher:
            self.searcher.refresh(scope)
        return tally.receipt(scope)

    def _extract_run(
        self, session: SessionRecord, first: int, tally: Tally, at_hand: list[ChunkRecord]
    ) -> int | None:
        """Extract one author's run of turns. Returns where it ends, or None if overtaken."""
        head, end = tally.head, min(session.turns, first + _RUN_TURNS)
        chunks = [chunk for chunk in at_hand if chunk.position < end]
        chunks = chunks or read_turns(self.ledger.store.read, session.uid, first, end - 1)
        run = list(takewhile(lambda chunk: chunk.author == chunks[0].author, chunks))
        reached = chunks[len(run)].position if len(run) < len(chunks) else end
        proposal = self._propose(head, session, run) if run else None
        vectors = self.embedding.vectors(self.ledger, proposal.texts if proposal else (), head)
        rejected: list[Rejection] = []

        def work(write: Write) -> dict[str, Any] | None:
            found = [session.model_copy()]
            if write.head.revision != head.revision:
                found = read_sessions(write.run, write.space, uids=[session.uid])
            overtaken = not found or found[0].extracted != session.extracted
            if overtaken or write.head.erasures != head.erasures:  # It may have seen erased text.
                return None
            write.visibility = found[0].visibility
            return self._commit(write, found[0], proposal, vectors, rejected, reached)

        ledger = replace(self.ledger, author=session.author) if tally.hidden else self.ledger
        done = ledger.commit("extract", work)
        if proposal:
            tally.usage += proposal.extraction.usage
        if done.result is None:
            return None
        tally.head, tally.revision = done.head, done.revision or done.head.revision
        tally.extractor, tally.pending = name_of(self.extractor), done.result["pending"]
        tally.added += done.result["added"]
        tally.replaced += done.result["replaced"]
        tally.rejected += rejected
        self._pass_on(done, tally)
        if isinstance(proposal, _Refusal):
            where = tally.session_id, self.ledger.space
            log.warning("the model refused session %r of space %r, so it is set aside", *where)
        return reached

    def _pass_on(self, done: Committed[Any], tally: Tally) -> None:
        """Neither the receipt nor the search index need read back what was just written."""
        tally.last = done
        if self.searcher:
            self.searcher.own_writes.offer(done)

    def _propose(
        self, head: SpaceRecord, session: SessionRecord, chunks: list[ChunkRecord]
    ) -> Proposal:
        """The extractor is shown only what the session's whole audience may read."""
        reader = session.author if session.visibility == "private" else None
        scope = Scope.present(self.ledger.store, head, reader)
        searcher = self.searcher if self.uses_model else None
        try:
            return propose(self.extractor, self.vocabulary, scope, searcher, session, chunks)
        except Declined as error:
            first, last = chunks[0].position + 1, chunks[-1].position + 1
            turns = f"turn {first}" if first == last else f"turns {first} to {last}"
            reason = f"{str(error).rstrip('.')}. The text is searchable; reextract tries it again"
            rejection = Rejection(text=turns, check="refused", reason=reason)
            nothing = Extraction(usage=Usage(calls=1))
            return _Refusal(chunks, nothing, [rejection], name_of(self.extractor))

    def _commit(
        self,
        write: Write,
        session: SessionRecord,
        proposal: Proposal | None,
        vectors: Vectors,
        rejected: list[Rejection],
        reached: int | None = None,
    ) -> dict[str, Any]:
        """Write a proposal's facts, and note that turns up to `reached`, or all, are extracted.

        The result is stored with the revision, so the rejected texts go into `rejected` instead.
        """
        added: list[str] = []
        replaced: list[str] = []
        if isinstance(proposal, _Refusal):  # Turns that were read before keep their facts.
            unread = [chunk for chunk in proposal.chunks if chunk.position >= session.extracted]
            session.refused = sorted({*session.refused, *(chunk.position for chunk in unread)})
            rejected[:] = proposal.rejected
            proposal = replace(proposal, chunks=unread) if unread else None
        elif proposal:
            read = {chunk.position for chunk in proposal.chunks}
            session.refused = [position for position in session.refused if position not in read]
        if proposal:
            added, replaced, rejected[:] = apply(write, session, proposal, self.vocabulary, vectors)
        session.extracted = max(session.extracted, reached or session.turns)
        session.status = "done" if session.extracted == session.turns else "pending"
        write.put("Session", session)
        return {"added": added, "replaced": replaced, "pending": session.status == "pending"}


def _with_text_kept(error: ModelError, tally: Tally) -> ModelError:
    kept = f"The text is stored as session {tally.session_id!r}; flush retries its extraction"
    return type(error)(f"{str(error).rstrip('.')}. {kept}")
