"""The `Memory` facade: it declares each write, and delegates the work."""

import functools
import os
from collections.abc import Callable, Iterable
from typing import IO, TYPE_CHECKING, Annotated, Self, TypeVar

from graphmem import annotations as arg
from graphmem import arguments
from graphmem.calls import About, arguments_of, call
from graphmem.display import Rows
from graphmem.engine import EmbedderChoice, Engine, LLMChoice
from graphmem.errors import ConfigError, ConflictError, InputError
from graphmem.handle import DEFAULT_SPACE, SpaceHandle
from graphmem.ingest.vocabulary import VocabularyChoice
from graphmem.kinds import Kind
from graphmem.ledger import (
    dump,
    entities,
    exporting,
    forgetting,
    importing,
    lifecycle,
    snapshots,
    verify,
)
from graphmem.ledger.keys import Key, keyed
from graphmem.ledger.write import Committed, Ledger, Write
from graphmem.model import Erasure, Fact, Receipt, Snapshot, Visibility
from graphmem.query import audit, erasure, info, lookup
from graphmem.query.bars import bars
from graphmem.query.info import Info
from graphmem.query.scope import Scope
from graphmem.store.head import now
from graphmem.store.records import SpaceRecord, audience_of
from graphmem.temporal.instants import When
from graphmem.view import Reader

if TYPE_CHECKING:
    from graphmem.access_tokens import AccessTokens
    from graphmem.ingest.bulk import Bulk

T = TypeVar("T")


class Memory(SpaceHandle, Reader):
    """One space of a store, as one actor reads and writes it. Thread-safe.

    `store` is a folder, ":memory:", a neo4j:// or bolt:// address, or the https:// address of a
    `graphmem serve`, which takes a `token` and chooses the models. `llm` is a model's name, a
    `Chat` or an `Extractor`, and `embedder` a name or an `Embedder`; False means offline
    extraction, or search by words alone. Each default also comes from a GRAPHMEM_* variable.
    With `resume=False`, what earlier processes left pending waits for `flush`.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        space: str = DEFAULT_SPACE,
        actor: str | None = None,
        token: str | None = None,
        llm: LLMChoice = None,
        embedder: EmbedderChoice = None,
        reranker: str | None = None,
        vocabulary: VocabularyChoice = None,
        resume: bool = True,
    ) -> None:
        if token is not None:
            raise ConfigError("a token is for a server: give its https:// address as the store")
        super().__init__(space, actor)
        self._engine = Engine(store, self._space, llm, embedder, reranker, vocabulary, resume)

    if not TYPE_CHECKING:

        @functools.wraps(__init__, assigned=())
        def __new__(cls, store=None, *_, **__):
            """A server's address gives the subclass that sends its calls there."""
            from graphmem.settings import is_server

            if cls is Memory and is_server(store):
                from graphmem.client.remote import RemoteMemory

                return super().__new__(RemoteMemory)
            return super().__new__(cls)

    @call("writer")
    def add(
        self,
        messages: Annotated[object, About("The user's words, or a list of messages.")],
        *,
        at: Annotated[When | None, arg.Time("When it was said; default now.")] = None,
        session_id: Annotated[str | None, arg.Id("The session to start or continue.")] = None,
        visibility: Annotated[Visibility, arg.AUDIENCE] = "team",
        metadata: arg.Tags = None,
        key: arg.Key = None,
        wait: Annotated[bool, About("Extract now, or leave that to `flush`.")] = True,
        recorded_at: arg.RecordedAt = None,
    ) -> Receipt:
        """Store a string or a list of messages, said `at`, and extract facts from them.

        Under one `session_id`, a transcript that is sent again, grown or changed, adds only its
        new turns. With `wait=False` this returns once the text is
        durable and searchable; extraction follows in batches, or at `flush`.
        """
        from graphmem.ingest.transcript import Transcript

        said, backdated = arguments.moment("at", at), arguments.moment("recorded_at", recorded_at)
        head = self._engine.head(self._space)
        transcript = Transcript.of(
            messages, said, backdated or now(head), session_id, self._actor, visibility, metadata
        )
        return self._engine.pipeline(self._ledger()).add(transcript, head, wait, key, backdated)

    @call("writer")
    def add_document(
        self,
        text: Annotated[str, About("Markdown or plain text.")],
        *,
        id: Annotated[str, arg.Id("The document's name; the same again is a new edition.")],
        at: Annotated[When | None, arg.Time("When this edition takes effect; default now.")] = None,
        visibility: Annotated[Visibility, arg.AUDIENCE] = "team",
        metadata: arg.Tags = None,
        key: arg.Key = None,
        wait: Annotated[bool, About("Extract now, or leave that to `flush`.")] = True,
        recorded_at: arg.RecordedAt = None,
    ) -> Receipt:
        """Store text that nobody said, such as a handbook, and extract facts from it.

        A new edition replaces the old one, which stays in past views. Only the passages that
        have changed are embedded and extracted.
        """
        from graphmem.ingest.documents import Document

        said, backdated = arguments.moment("at", at), arguments.moment("recorded_at", recorded_at)
        head = self._engine.head(self._space)
        document = Document.read(
            text, said, backdated or now(head), id, self._actor, visibility, metadata
        )
        return self._engine.pipeline(self._ledger()).add(document, head, wait, key, backdated)

    @call("writer")
    def withdraw_document(
        self,
        id: Annotated[str, arg.Id("The document's name.")],
        *,
        at: Annotated[When | None, arg.Time("When it stops applying; default now.")] = None,
        visibility: Annotated[Visibility, arg.AUDIENCE] = "team",
        key: arg.Key = None,
        recorded_at: arg.RecordedAt = None,
    ) -> Receipt:
        """Take a document out of force, with its facts. It stays in past views."""
        from graphmem.ingest.documents import Document

        said, backdated = arguments.moment("at", at), arguments.moment("recorded_at", recorded_at)
        head = self._engine.head(self._space)
        nothing = Document.withdrawal(said, backdated or now(head), id, self._actor, visibility)
        return self._engine.pipeline(self._ledger()).add(nothing, head, True, key, backdated)

    @call("writer")
    def add_many(
        self,
        conversations: Annotated[Iterable[object], About("Conversations, or lists of messages.")],
        *,
        at: Annotated[When | None, arg.Time("When those with no date were said.")] = None,
        visibility: Annotated[Visibility, arg.AUDIENCE] = "team",
        metadata: arg.Tags = None,
        wait: Annotated[bool, About("Extract now, or leave that to `flush`.")] = True,
        concurrency: arg.Concurrency = 4,
        progress: arg.Progress = None,
    ) -> list[Receipt]:
        """Add `Conversation`s, or lists of messages, with several model calls in flight.

        `at` dates those that carry no date. Running it again after an interruption skips what is
        done. `progress` is called with each receipt, in order.
        """
        said = arguments.moment("at", at)
        return self._bulk(concurrency, progress).add(
            conversations, said, visibility, metadata, wait
        )

    @call("writer")
    def flush(
        self, *, concurrency: arg.Concurrency = 4, progress: arg.Progress = None
    ) -> list[Receipt]:
        """Extract pending sessions, and embed whatever lacks a vector."""
        return self._bulk(concurrency, progress).flush([self._space], all_actors=False)

    @call()
    def flush_all(
        self,
        *,
        space: Annotated[str | None, arg.Name("Only this space.")] = None,
        concurrency: arg.Concurrency = 4,
        progress: arg.Progress = None,
    ) -> list[Receipt]:
        """`flush` every space, with other actors' private sessions. It is an operator's call."""
        spaces = [space] if space else self.spaces()
        return self._bulk(concurrency, progress).flush(spaces, all_actors=True)

    @call("operator")
    def reextract(
        self,
        session_id: Annotated[
            str | None, arg.Id("Default: all that another extractor did.")
        ] = None,
        *,
        concurrency: arg.Concurrency = 4,
        progress: arg.Progress = None,
    ) -> list[Receipt]:
        """Extract sessions again with the present model.

        Facts found again keep their ids. The rest are retracted, and stay in past views.
        """
        return self._bulk(concurrency, progress).reextract(session_id)

    @call("writer")
    def remember(
        self,
        text: Annotated[str, arg.Text("One sentence that stands alone.")],
        *,
        subject: Annotated[str | None, arg.Name("Whom or what it is about.")] = None,
        predicate: Annotated[str | None, arg.Predicate("The attribute, such as employer.")] = None,
        value: arg.FactValue = None,
        subject_type: Annotated[str | None, arg.Name("Its entity type, such as person.")] = None,
        value_type: Annotated[
            str | None, arg.Name("Make the value an entity of this type.")
        ] = None,
        kind: Annotated[Kind | None, arg.KindName("state, event, decision and so on.")] = None,
        many: Annotated[bool | None, arg.Flag("Whether several values hold at once.")] = None,
        at: Annotated[When | None, arg.Time("When it was said; default now.")] = None,
        event_date: arg.EventDate = None,
        valid_from: Annotated[When | None, arg.Time("When it began to hold.")] = None,
        valid_to: Annotated[When | None, arg.Time("When it stops holding.")] = None,
        ongoing: Annotated[bool, arg.Flag("It has held from its start until `at`.")] = False,
        supersedes: Annotated[str | None, arg.Id("The fact that has changed.")] = None,
        corrects: Annotated[str | None, arg.Id("The fact that was wrong.")] = None,
        extends: Annotated[str | None, arg.Id("The fact that this adds detail to.")] = None,
        derives: arg.Premises = (),
        confidence: Annotated[float, arg.Fraction("How sure it is, from 0 to 1.")] = 1.0,
        importance: Annotated[float, arg.Fraction("How much it matters, from 0 to 1.")] = 0.5,
        rationale: Annotated[str | None, arg.Prose("Why it was decided.")] = None,
        alternatives: arg.Alternatives = (),
        if_forgotten: Annotated[str | None, arg.Prose("What would go wrong without it.")] = None,
        recipient: Annotated[str | None, arg.Name("Whom a handoff is for.")] = None,
        checks: arg.Checks = (),
        visibility: Annotated[Visibility | None, arg.AUDIENCE] = None,
        metadata: arg.Tags = None,
        key: arg.Key = None,
        recorded_at: arg.RecordedAt = None,
    ) -> Fact:
        """Store one fact as given, with no model call.

        A new predicate holds one value at a time unless `many=True`. With `supersedes` or
        `corrects`, the subject, predicate, kind and visibility default to that fact's.
        """
        from graphmem.ingest.statements import Statement, state

        statement = Statement(**locals())
        vocabulary = self._engine.vocabulary
        vectors = self._engine.embedding.vectors(self._ledger(), [statement.text])
        given = {name: getattr(statement, name) for name in arguments_of(Memory.remember)}
        once = keyed(key, **given)
        return self._fact(
            "remember", lambda w: state(w, statement, vocabulary, vectors), once, recorded_at
        )

    @call("writer")
    def remember_many(self, rows: arg.Statements, *, key: arg.Key = None) -> list[Fact]:
        """Store many facts as `remember` would one by one, and faster.

        Every row is checked before any is written. With a `key`, the same call made again after an
        interruption skips what is done.
        """
        from graphmem.ingest.statement_rows import StatementRows

        engine, declared = self._engine, arguments_of(Memory.remember)
        checked = StatementRows(self._ledger(), engine.vocabulary, declared, rows, key)
        facts = checked.write(engine.embedding)
        engine.written(self._scope())
        return Rows(facts)

    @call("writer")
    def add_record(
        self,
        record: arg.Record,
        *,
        id: arg.RecordId,
        type: Annotated[str | None, arg.Name("Its entity type, such as ticket.")] = None,
        at: Annotated[When | None, arg.Time("When it was so; default now.")] = None,
        metadata: arg.Tags = None,
        visibility: Annotated[Visibility, arg.AUDIENCE] = "team",
        dry_run: Annotated[bool, arg.Flag("Only check that it can be stored.")] = False,
        key: arg.Key = None,
        recorded_at: arg.RecordedAt = None,
    ) -> Receipt:
        """Store a record, such as a ticket, as a fact for each field, with no model call.

        Sent again under its `id`, a changed field is replaced and a missing one ends.
        """
        given = {name: value for name, value in locals().items() if name != "self"}
        from graphmem.ingest.records import add_record

        engine = self._engine
        receipt = add_record(self._ledger(), engine.vocabulary, engine.embedding, **given)
        engine.written(self._scope())
        return receipt

    @call("writer")
    def end(
        self,
        fact_id: arg.FactId,
        *,
        at: Annotated[When | None, arg.Time("When it stopped; default now.")] = None,
        outcome: Annotated[str | None, arg.Prose("How it turned out.")] = None,
        key: arg.Key = None,
        recorded_at: arg.RecordedAt = None,
    ) -> Fact:
        """Record that a fact stopped being true.

        This is also how a hazard, debate or handoff is closed.
        """
        at = arguments.moment("at", at)
        once = keyed(key, fact_id=fact_id, at=at, outcome=outcome, recorded_at=recorded_at)
        return self._fact(
            "end", lambda w: lifecycle.end(w, fact_id, at, outcome), once, recorded_at
        )

    @call("writer")
    def retract(
        self,
        fact_id: arg.FactId,
        *,
        reason: Annotated[str | None, arg.Prose("Why it was wrong.")] = None,
        key: arg.Key = None,
        recorded_at: arg.RecordedAt = None,
    ) -> Fact:
        """Record that a fact was never true. Views of earlier knowledge still show it."""
        once = keyed(key, fact_id=fact_id, reason=reason, recorded_at=recorded_at)
        return self._fact(
            "retract", lambda w: lifecycle.retract(w, fact_id, reason), once, recorded_at
        )

    @call("writer")
    def take(
        self,
        fact_id: arg.FactId,
        *,
        force: Annotated[bool, About("Even if another has it, or it is for another.")] = False,
        key: arg.Key = None,
    ) -> Fact:
        """Take an open handoff in this actor's name. It stays open until it is ended."""
        once = keyed(key, fact_id=fact_id)
        return self._fact("take", lambda w: lifecycle.take(w, fact_id, force=force), once)

    @call("writer")
    def promote(
        self,
        fact_id: arg.FactId,
        *,
        space: Annotated[str | None, arg.Name("Copy it to this space.")] = None,
        key: arg.Key = None,
    ) -> Fact:
        """Promote a lesson to lasting knowledge, in this actor's name."""
        if space is None or space == self._space:
            once = keyed(key, fact_id=fact_id)
            return self._fact("promote", lambda w: lifecycle.promote(w, fact_id), once)
        scope = self._scope()
        lesson = lifecycle.in_force(scope.reading(), self._actor, fact_id, "lesson", scope.valid_at)
        other, once = self.in_space(space), keyed(key or f"promote {lesson.id}", fact_id=lesson.id)
        vectors = self._engine.embedding.vectors(other._ledger(), [lesson.text])
        return other._fact("promote", lambda w: lifecycle.adopt(w, lesson, vectors), once)

    @call("writer")
    def merge(
        self,
        name: Annotated[str, arg.Name("An entity.")],
        into: Annotated[str, arg.Name("The entity whose name stays.")],
        *,
        key: arg.Key = None,
    ) -> None:
        """Declare that two entities are one. Their timelines are joined."""
        self._commit(
            "merge", lambda w: entities.merge(w, name, into), keyed(key, name=name, into=into)
        )

    @call("writer")
    def unmerge(
        self,
        name: Annotated[str, arg.Name("A merged entity, or an alias.")],
        *,
        key: arg.Key = None,
    ) -> None:
        """Undo a merge. Each fact returns to the name that it was said of."""
        self._commit("unmerge", lambda w: entities.unmerge(w, name), keyed(key, name=name))

    @call("writer")
    def snapshot(
        self, name: Annotated[str, arg.Name("A name not used before.")], *, key: arg.Key = None
    ) -> Snapshot:
        """Name the present, to read it or compare with it later."""
        done = self._commit(
            "snapshot", lambda w: snapshots.snapshot(w, name), keyed(key, name=name)
        )
        return audit.snapshot_named(self._scope(done.head), done.result)

    @call("operator")
    def forget(
        self,
        unused_for: arg.UnusedFor,
        *,
        limit: Annotated[int, arg.count("The most facts.", least=1)] = 100,
        dry_run: Annotated[bool, About("Whether to list them only, or hide them.")] = True,
        key: arg.Key = None,
    ) -> list[Fact]:
        """Hide unused, superseded facts from recall; a dry run by default.

        `history` keeps them, and `restore` undoes it.
        """
        self._engine.save_use()
        if dry_run:
            scope = self._scope()
            ids = forgetting.unused(scope.reading(), scope.valid_at, unused_for, limit)
            return list(lookup.by_id(scope, ids).values())
        once = keyed(key, unused_for=unused_for, limit=limit)
        return self._facts("forget", lambda w: forgetting.forget(w, unused_for, limit), once)

    @call("operator")
    def restore(
        self,
        fact_id: Annotated[str | None, arg.Link("Default: all.")] = None,
        *,
        key: arg.Key = None,
    ) -> list[Fact]:
        """Bring forgotten facts back into recall."""
        once = keyed(key, fact_id=fact_id)
        return self._facts("restore", lambda w: forgetting.restore(w, fact_id), once)

    @call("operator")
    def erase(
        self,
        *,
        fact_id: Annotated[str | None, arg.Id("Erase this fact.")] = None,
        session_id: Annotated[str | None, arg.Id("Erase this session or record.")] = None,
        entity: Annotated[str | None, arg.Name("Erase this entity.")] = None,
        everything: Annotated[bool, arg.Flag("Erase the whole space.")] = False,
        dry_run: Annotated[bool, About("Only list what would go.")] = False,
        key: arg.Key = None,
    ) -> Erasure:
        """Remove a fact, a session, an entity or the whole space for good, from the past too."""
        target = fact_id, session_id, entity
        if sum(name is not None for name in target) + everything != 1:
            raise InputError("name one thing to erase: fact_id, session_id, entity or everything")
        if dry_run:
            return erasure.preview(self._scope(), target)
        self._engine.drop_caches(self._space)  # In case the process dies once it has committed.
        try:
            return erasure.commit(self._ledger(), target, key)
        finally:
            self._engine.drop_caches(self._space)

    def reindex(self, embedder: EmbedderChoice) -> int:
        """Embed this space anew with another embedder, which this `Memory` then uses.

        Returns how many texts were embedded. If it is interrupted, run it again.
        """
        return self._engine.reindex(self._ledger(), embedder)

    def verify(self, *, all_spaces: bool = False) -> list[str]:
        """Check the graph against its invariants and a recomputation. Returns what is wrong."""
        store, spaces = self._engine.store, self.spaces() if all_spaces else [self._space]
        return Rows(verify.verify_store(store, spaces))

    def export(self, file: str | os.PathLike[str] | IO[str], *, everything: bool = False) -> int:
        """Write this space, with both its clocks, as JSON Lines. Returns how many records.

        Other actors' private facts are left out. `everything` makes a backup instead: every
        space, and every private fact.
        """
        if everything:
            return exporting.export(self._engine.store, self.spaces(), None, file)
        return exporting.export(self._engine.store, [self._space], audience_of(self._actor), file)

    def import_(self, file: str | os.PathLike[str] | IO[str] | IO[bytes]) -> list[str]:
        """Read an export, whole or not at all. Returns its spaces, which must be empty here."""
        from graphmem.ingest.readers.decoding import open_text

        name = os.fspath(file) if isinstance(file, str | os.PathLike) else "the input"
        return importing.import_(self._engine.store, open_text(file, name), name)

    @call("reader")
    def spaces(self) -> list[str]:
        """List the spaces that have been written; with a token for some spaces, list those."""
        return dump.space_names(self._engine.store)

    @call("reader")
    def info(self) -> Info:
        """Where the store is, and this space's revision and embedder. It costs one small read."""
        return info.info(self._engine.store, self._space)

    @call("reader")
    def pending(self) -> list[str]:
        """The ids of the sessions that are stored and not yet extracted."""
        return info.pending(self._scope())

    def missing_indexes(self, *, repair: bool = False) -> list[str]:
        """The indexes that the store lacks or cannot use yet. `repair` first creates them."""
        if repair:
            self._engine.store.create_schema()
        return self._engine.store.missing_schema()

    def tokens(self) -> "AccessTokens":
        """The store's access tokens, to create, list, revoke and authenticate."""
        from graphmem.access_tokens import AccessTokens

        return AccessTokens(self._engine.store)

    def page_feed(self, cursor: str = "") -> dict[str, object]:
        """What the page draws, from where an earlier answer stopped. Its shape may change."""
        return bars(self._scope(), cursor)

    def close(self) -> None:
        """Let extraction under way finish, and release the store. The rest resumes later."""
        if self._owner:
            self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _scope(self, head: SpaceRecord | None = None) -> Scope:
        head = head or self._engine.head(self._space)
        also = map(self._engine.head, self._also)
        return Scope.present(self._engine.store, head, self._actor, *also)

    def _ledger(self) -> Ledger:
        return Ledger(self._engine.store, self._space, self._actor)

    def _bulk(self, concurrency: int, progress: arg.Progress) -> "Bulk":
        from graphmem.ingest.bulk import Bulk

        return Bulk(self._engine.pipeline(self._ledger()), concurrency, progress)

    def _commit(
        self, name: str, work: Callable[[Write], T], key: Key | None, at: When | None = None
    ) -> Committed[T]:
        backdated = arguments.moment("recorded_at", at)
        return self._ledger().commit(name, work, key=key, recorded_at=backdated)

    def _fact(
        self, name: str, work: Callable[[Write], str], key: Key | None, at: When | None = None
    ) -> Fact:
        done = self._commit(name, work, key, at)
        self._engine.written(scope := self._scope(done.head))
        if fact := lookup.by_id(scope, [done.result]).get(done.result):
            return fact
        raise ConflictError("this write was made before, and its fact has since been erased")

    def _facts(self, name: str, work: Callable[[Write], list[str]], key: Key | None) -> list[Fact]:
        done = self._commit(name, work, key)
        return list(lookup.by_id(self._scope(done.head), done.result).values())
