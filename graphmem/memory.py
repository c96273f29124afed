"""The `Memory` facade: it checks arguments and delegates."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from graphmem import arguments, limits
from graphmem.engine import EmbedderChoice, Engine, LLMChoice
from graphmem.errors import ConflictError
from graphmem.kinds import Kind
from graphmem.language.redact import redact
from graphmem.ledger import entities, lifecycle
from graphmem.ledger.facts import as_json
from graphmem.ledger.write import Write
from graphmem.model import Alternative, Check, Fact, Metadata, Period, Receipt, Snapshot, Visibility
from graphmem.query import audit, housekeeping, lookup
from graphmem.settings import Settings
from graphmem.store.head import now
from graphmem.temporal.instants import When
from graphmem.text import predicate_name
from graphmem.upkeep import Upkeep

if TYPE_CHECKING:
    from graphmem.intake import Intake


class _Unset(str):
    """A default that the environment may override."""


_DEFAULT_SPACE = _Unset("default")


class Memory(Upkeep):
    """One space of a store, as one actor reads and writes it. Thread-safe.

    `store` is a folder, ":memory:", or a neo4j:// or bolt:// address. `llm` is a model's name or
    an `Extractor`, and `embedder` a name or an `Embedder`; False means offline extraction, or
    search by words alone. Each default also comes from a GRAPHMEM_* variable. Every write takes
    a `key`, under which it counts once however often it is sent.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        space: str = _DEFAULT_SPACE,
        actor: str | None = None,
        llm: LLMChoice = None,
        embedder: EmbedderChoice = None,
        reranker: str | None = None,
        vocabulary: str | os.PathLike[str] | None = None,
    ) -> None:
        if space is _DEFAULT_SPACE:
            space = Settings().space
        self._space = arguments.name("space", space)
        self._actor = arguments.optional_name("actor", Settings().actor if actor is None else actor)
        self._engine, self._owner = Engine(store, llm, embedder, reranker, vocabulary), True
        try:
            self._engine.head(self._space)
        except BaseException:
            self.close()
            raise

    @property
    def space(self) -> str:
        return self._space

    @property
    def actor(self) -> str | None:
        return self._actor

    def in_space(self, name: str, *, actor: str | None = None) -> Self:
        """A cheap `Memory` for another space, sharing this one's connections, models and caches.

        It keeps this one's actor unless given another. It is closed when this one is.
        """
        other = copy.copy(self)
        other._space, other._owner = arguments.name("space", name), False
        other._actor = arguments.optional_name("actor", actor) or self._actor
        return other

    def add(
        self,
        messages: object,
        *,
        at: When | None = None,
        session_id: str | None = None,
        visibility: Visibility = "team",
        metadata: Metadata | None = None,
        key: str | None = None,
        wait: bool = True,
        recorded_at: When | None = None,
    ) -> Receipt:
        """Store a string or a list of messages, said `at`, and extract facts from them.

        Under one `session_id`, a transcript that starts with what is stored adds only its new
        turns, and anything else is appended. With `wait=False` this returns once the text is
        durable and searchable; extraction follows in batches, or at `flush`.
        """
        said, backdated = arguments.moment("at", at), arguments.moment("recorded_at", recorded_at)
        head, intake = self._engine.head(self._space), self._intake()
        transcript = intake.transcript(
            messages, said or None, backdated or now(head), session_id, visibility, metadata
        )
        return intake.add(transcript, head, wait, arguments.optional_name("key", key), backdated)

    def add_many(
        self,
        conversations: Iterable[object],
        *,
        at: When | None = None,
        visibility: Visibility = "team",
        metadata: Metadata | None = None,
        wait: bool = True,
        concurrency: int = 4,
        progress: Callable[[Receipt], object] | None = None,
    ) -> list[Receipt]:
        """Add `Conversation`s, or lists of messages, with several model calls in flight.

        `at` dates those that carry no date. Running it again after an interruption skips what is
        done. `progress` is called with each receipt, in order.
        """
        said = arguments.moment("at", at)
        return self._intake().add_many(
            conversations, said, visibility, metadata, wait, concurrency, progress
        )

    def flush(
        self, *, concurrency: int = 4, progress: Callable[[Receipt], object] | None = None
    ) -> list[Receipt]:
        """Extract this space's pending sessions, and embed whatever still lacks a vector."""
        return self._intake().flush(concurrency, progress)

    def reextract(
        self,
        session_id: str | None = None,
        *,
        concurrency: int = 4,
        progress: Callable[[Receipt], object] | None = None,
    ) -> list[Receipt]:
        """Extract one session again, or all that another extractor did.

        Facts found again keep their ids. The rest are retracted, and stay in past views.
        """
        return self._intake().reextract(session_id, concurrency, progress)

    def remember(
        self,
        text: str,
        *,
        subject: str | None = None,
        predicate: str | None = None,
        value: str | int | float | None = None,
        kind: Kind | None = None,
        many: bool | None = None,
        at: When | None = None,
        event_date: When | Period | Sequence[When | Period] | None = None,
        valid_from: When | None = None,
        valid_to: When | None = None,
        ongoing: bool = False,
        supersedes: str | None = None,
        corrects: str | None = None,
        extends: str | None = None,
        derives: str | Sequence[str] = (),
        confidence: float = 1.0,
        importance: float = 0.5,
        rationale: str | None = None,
        alternatives: Mapping[str, str | None]
        | Sequence[Alternative | Mapping[str, Any] | str] = (),
        if_forgotten: str | None = None,
        recipient: str | None = None,
        checks: Sequence[Check | Mapping[str, Any]] = (),
        visibility: Visibility | None = None,
        metadata: Metadata | None = None,
        key: str | None = None,
        recorded_at: When | None = None,
    ) -> Fact:
        """Store one fact as given, with no model call.

        A new predicate holds one value at a time unless `many=True`. `ongoing` says that it has
        held from its start until `at`. With `supersedes` or `corrects`, the subject, predicate,
        kind and visibility default to that fact's. `event_date` may be a phrase.
        """
        from graphmem.ingest.statements import Statement, state

        if isinstance(alternatives, Mapping):
            alternatives = [{"option": k, "reason": v} for k, v in alternatives.items()]
        options = [{"option": a} if isinstance(a, str) else a for a in alternatives]
        if event_date is None or isinstance(event_date, list | tuple):
            event_dates = list(event_date or ())
        else:
            event_dates = [event_date]
        statement = Statement(
            text=_prose("text", text) or arguments.text("text", text),
            subject=_prose("subject", subject, limits.NAME_CHARS),
            predicate=predicate and predicate_name(arguments.name("predicate", predicate)),
            value=_prose("value", str(value) if isinstance(value, int | float) else value),
            kind=kind and arguments.one_of("kind", kind, Kind),
            many=many,
            at=arguments.moment("at", at),
            event_dates=event_dates,
            valid_from=arguments.moment("valid_from", valid_from),
            valid_to=arguments.moment("valid_to", valid_to),
            ongoing=ongoing,
            supersedes=arguments.optional_name("supersedes", supersedes),
            corrects=arguments.optional_name("corrects", corrects),
            extends=extends,
            derives=[derives] if isinstance(derives, str) else list(derives or ()),
            visibility=visibility and arguments.visibility(visibility, self._actor),
            fields={
                "confidence": arguments.fraction("confidence", confidence),
                "importance": arguments.fraction("importance", importance),
                "rationale": _prose("rationale", rationale),
                "if_forgotten": _prose("if_forgotten", if_forgotten),
                "alternatives": _details("alternatives", options, list[Alternative]),
                "checks": _details("checks", checks, list[Check]),
                "recipient": arguments.optional_name("recipient", recipient),
                "metadata": arguments.metadata(metadata),
            },
        )
        vocabulary, vectors = self._engine.vocabulary, self._engine.embed([statement.text])
        return self._fact(
            "remember", lambda w: state(w, statement, vocabulary, vectors), key, recorded_at
        )

    def end(
        self,
        fact_id: str,
        *,
        at: When | None = None,
        outcome: str | None = None,
        key: str | None = None,
        recorded_at: When | None = None,
    ) -> Fact:
        """Record that a fact stopped being true `at`, by default now. Returns it, closed."""
        when, outcome = arguments.moment("at", at), _prose("outcome", outcome)
        return self._fact(
            "end", lambda w: lifecycle.end(w, fact_id, when, outcome), key, recorded_at
        )

    def retract(
        self,
        fact_id: str,
        *,
        reason: str | None = None,
        key: str | None = None,
        recorded_at: When | None = None,
    ) -> Fact:
        """Record that a fact was never true. Views of earlier knowledge still show it."""
        reason = _prose("reason", reason)
        return self._fact(
            "retract", lambda w: lifecycle.retract(w, fact_id, reason), key, recorded_at
        )

    def take(self, fact_id: str, *, force: bool = False, key: str | None = None) -> Fact:
        """Take an open handoff, which stays open until it is ended.

        It is a `ConflictError` if another has it or it is meant for another, unless `force`.
        """
        return self._fact("take", lambda w: lifecycle.take(w, fact_id, force=force), key)

    def promote(self, fact_id: str, *, space: str | None = None, key: str | None = None) -> Fact:
        """Promote a lesson to lasting knowledge, in this actor's name: here, or in `space`."""
        if space is None or space == self._space:
            return self._fact("promote", lambda w: lifecycle.promote(w, fact_id), key)
        scope = self._scope()
        lesson = lifecycle.open_version(lookup.reading_of(scope), fact_id, "lesson", scope.valid_at)
        vectors = self._engine.embed([lesson.text])
        return self.in_space(space)._fact(
            "promote",
            lambda w: lifecycle.adopt(w, lesson, vectors),
            key or f"promote {lesson.id}",
        )

    def merge(self, name: str, into: str, *, key: str | None = None) -> None:
        """Declare that two entities are one, known as `into`. Their timelines are joined."""
        name, into = arguments.name("name", name), arguments.name("into", into)
        self._commit("merge", lambda w: entities.merge(w, name, into), key)

    def unmerge(self, name: str, *, key: str | None = None) -> None:
        """Undo the merge of an entity or alias. Each fact returns to the name it was said of."""
        name = arguments.name("name", name)
        self._commit("unmerge", lambda w: entities.unmerge(w, name), key)

    def snapshot(self, name: str, *, key: str | None = None) -> Snapshot:
        """Name the present, for `as_of(snapshot=name)` and `diff`."""
        name = arguments.name("name", name)
        done = self._commit("snapshot", lambda w: housekeeping.snapshot(w, name), key)
        return audit.snapshot_named(self._scope(done.head), done.result)

    def close(self) -> None:
        """Release the store. Sessions that are pending stay so, for a later `flush`."""
        if self._owner:
            self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Memory(space={self._space!r}, actor={self._actor!r})"

    def _intake(self) -> "Intake":
        from graphmem.intake import Intake

        return Intake(self._engine, self._ledger())

    def _fact(
        self,
        operation: str,
        work: Callable[[Write], str],
        key: str | None,
        recorded_at: When | None = None,
    ) -> Fact:
        done = self._commit(operation, work, key, recorded_at)
        self._engine.written(scope := self._scope(done.head))
        if fact := lookup.by_id(scope, [done.result]).get(done.result):
            return fact
        raise ConflictError("this write was made before, and its fact has since been erased")


def _prose(what: str, value: str | None, limit: int = limits.FACT_CHARS) -> str | None:
    return None if value is None else redact(arguments.text(what, value, limit))


def _details(what: str, items: object, shape: Any) -> str | None:
    return _prose(what, as_json(arguments.shaped(what, items, shape))) if items else None
