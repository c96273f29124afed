"""Reading a memory: now, or as of any moment on either clock."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Union

from graphmem import annotations as arg
from graphmem import arguments
from graphmem.calls import About, call
from graphmem.display import Rows, Tables
from graphmem.engine import Engine
from graphmem.errors import InputError
from graphmem.kinds import Kind
from graphmem.model import (
    Ablation,
    CheckResult,
    Context,
    Diff,
    Entity,
    Fact,
    Hit,
    Passage,
    Rejection,
    Revision,
    Session,
    Snapshot,
    Why,
)
from graphmem.query import audit, entities, graph, lookup, passages, sessions, shared
from graphmem.query.diff import diff
from graphmem.query.scope import Scope
from graphmem.store.head import latest
from graphmem.temporal.instants import When, parse_time

if TYPE_CHECKING:
    from datetime import datetime

    import networkx

    from graphmem.providers.chat import Chat

CYPHER_TIMEOUT_SECONDS = 60.0

_Subject = Annotated[str | None, arg.Name("Such as user; default all.")]
_Predicate = Annotated[str | None, arg.Predicate("Such as residence.")]
_Value = Annotated[
    str | int | float | None,
    About("Only facts with this value, by any of its names.", arguments.fact_value, json_type=str),
]


class Reader(ABC):
    """The read methods that `Memory` and `View` share."""

    _engine: Engine

    @abstractmethod
    def _scope(self) -> Scope: ...

    def as_of(
        self,
        valid_at: When | None = None,
        *,
        known_at: When | None = None,
        snapshot: str | Snapshot | None = None,
    ) -> "View":
        """What was true at `valid_at`, by what the store knew at `known_at` or at a snapshot.

        `valid_at` defaults to `known_at` if that is given, else to now. A bare day, month or year
        means its last instant.
        """
        valid = arguments.moment("valid_at", valid_at, last=True)
        known = arguments.moment("known_at", known_at, last=True)
        scope = self._scope()
        newest = max(map(latest, scope.heads))
        has_zone = bool(valid or known) or (scope.has_zone and snapshot is None)
        if snapshot is not None:
            if known:
                raise InputError("give known_at or snapshot, not both")
            name = snapshot.name if isinstance(snapshot, Snapshot) else snapshot
            named = audit.snapshot_named(replace(scope, known_at=newest), name)
            known, valid = named.recorded_at, valid or named.valid_at
        pinned = min(known, newest) if known else scope.known_at
        valid = valid or known or scope.valid_at
        return View(
            self._engine, replace(scope, valid_at=valid, known_at=pinned, has_zone=has_zone)
        )

    @call("reader")
    def facts(
        self,
        subject: _Subject = None,
        predicate: _Predicate = None,
        *,
        value: _Value = None,
        during: arg.During = None,
        kind: Annotated[Kind | None, arg.KindName("Only this kind, such as decision.")] = None,
        where: arg.Where = None,
    ) -> list[Fact]:
        """List the facts that hold, oldest first."""
        kinds, text = [] if kind is None else [kind], None if value is None else str(value)
        found = self._by_predicate(
            self._scope().each(subject, text),
            predicate,
            lambda scope, p: lookup.facts(scope, subject, p, kinds, where, text),
        )
        if during is None:
            return found
        span = arguments.span("during", during)
        return Rows(fact for fact in found if lookup.happened_in(fact, *span))

    @call("reader")
    def history(self, subject: _Subject = None, predicate: _Predicate = None) -> list[Fact]:
        """List every version of a subject's facts, or of all facts, oldest first."""
        scopes = self._scope().each(subject)
        return self._by_predicate(scopes, predicate, lambda s, p: lookup.history(s, subject, p))

    @call("reader")
    def why(self, fact_id: arg.FactId) -> Why:
        """Show a fact's sources and premises, and the versions before and after it."""
        return shared.first_found(self._scope(), lambda scope: lookup.why(scope, fact_id))

    @call("reader")
    def entities(
        self, *, type: Annotated[str | None, arg.Name("Only this type, such as person.")] = None
    ) -> list[Entity]:
        """List the entities by name, each with its type and aliases."""
        found = shared.each_entity_once(*map(entities.entities, self._scope().each()))
        return Rows(e for e in found if not type or (e.type or "").casefold() == type.casefold())

    @call("reader")
    def neighbours(
        self,
        name: Annotated[str, arg.Name("An entity or a value.")],
        *,
        depth: Annotated[int, arg.count("How many hops to go.", least=1)] = 1,
    ) -> list[Fact]:
        """List the facts within some hops of an entity, in either direction, nearest first."""
        return Rows(graph.neighbours(self._scope(), name, depth))

    @call("reader")
    def paths(
        self,
        a: Annotated[str, arg.Name("The entity or value to start from.")],
        b: Annotated[str, arg.Name("The one to reach.")],
        *,
        max_hops: Annotated[int, arg.count("The most facts in a path.", least=1)] = 4,
        limit: Annotated[int, arg.count("The most paths.")] = 10,
    ) -> list[list[Fact]]:
        """List the chains of facts that join two entities, shortest first."""
        found = graph.paths(self._scope(), a, b, max_hops, limit)
        return Tables(map(Rows, found))

    @call("reader")
    def sessions(self) -> list[Session]:
        """List the stored conversations and documents, oldest first, without their messages."""
        found = (one for scope in self._scope().each() for one in sessions.sessions(scope))
        return Rows(sorted(found, key=lambda session: session.document_date))

    @call("reader")
    def session(self, id: Annotated[str, arg.Id("A session's id.")]) -> Session:
        """Show a stored conversation or document, with its messages."""
        return shared.first_found(self._scope(), lambda scope: sessions.session(scope, id))

    @call("reader")
    def passages(self, session_id: Annotated[str, arg.Id("A session's id.")]) -> list[Passage]:
        """List a session's passages, each with the facts that it gave and those refused."""
        return Rows(shared.first_found(self._scope(), lambda s: passages.passages(s, session_id)))

    @call("reader")
    def search(
        self,
        query: arg.Query,
        *,
        limit: Annotated[int, arg.count("The most results.")] = 10,
        history: Annotated[bool, About("Include replaced facts, labelled.")] = False,
        where: arg.Where = None,
        relevant_only: Annotated[bool, About("Leave out what is unrelated to the query.")] = False,
    ) -> list[Hit]:
        """Find facts and passages by meaning and by words, best first."""
        scope = self._scope()
        hits = self._engine.searcher.search(
            scope, query, limit=limit, history=history, where=where, relevant_only=relevant_only
        )
        self._engine.note_use(hits)
        return Rows(hits)

    @call("reader")
    def context(
        self,
        query: arg.Query,
        *,
        budget: arg.Budget = 2000,
        session_id: Annotated[str | None, arg.Id("Add this session's latest turns.")] = None,
        history: Annotated[
            bool | None, About("Include replaced facts; by default, for questions of the past.")
        ] = None,
        where: arg.Where = None,
        standing: Annotated[
            bool, About("Open with the standing requests and the most important facts.")
        ] = True,
    ) -> Context:
        """Give prompt-ready context for a query."""
        scope = self._scope()
        context = self._engine.searcher.context(
            scope,
            query,
            budget=budget,
            session_id=session_id,
            history=history,
            where=where,
            standing=standing,
        )
        self._engine.note_use(context.hits)
        return context

    @call("reader")
    def profile(
        self,
        subject: Annotated[str, arg.Name("Whose profile.")] = "user",
        *,
        budget: arg.Budget = 1000,
    ) -> Context:
        """Say who someone is: what lasts, and what is recent."""
        return self._engine.searcher.profile(self._scope(), budget=budget, subject=subject)

    @call("reader")
    def briefing(self, *, budget: arg.Budget = 2000) -> Context:
        """Say what an agent starting work must know, most urgent first.

        The text also says what was left out.
        """
        from graphmem.search.briefing import briefing

        return briefing(self._scope(), budget)

    @call("reader")
    def check(self, *, budget: arg.Budget = 2000) -> list[CheckResult]:
        """Run the checks that facts carry against contexts of this budget, with no model."""
        from graphmem.search.checks import check

        return Rows(check(self._engine.searcher, self._scope(), budget))

    @call("reader")
    def ablate(self, fact_id: arg.FactId, *, budget: arg.Budget = 2000) -> Ablation:
        """Show which checks and what context would be lost without a fact. Nothing changes."""
        from graphmem.search.checks import ablate

        return ablate(self._engine.searcher, self._scope(), fact_id, budget)

    @call("reader")
    def diff(
        self,
        a: Annotated[Union[When, Snapshot, "View"], About("A snapshot or a time.", json_type=str)],
        b: Annotated[
            Union[When, Snapshot, "View", None], About("The same; default now.", json_type=str)
        ] = None,
    ) -> Diff:
        """Show what was added, replaced and ended between two snapshots or times.

        A time is read as `as_of(time)`. In Python, either end may also be a view.
        """
        before, after = self._point(a), self._scope() if b is None else self._point(b)
        return shared.one_diff(list(map(diff, before.each(), after.each())))

    @call("reader")
    def log(
        self, *, limit: Annotated[int | None, arg.count("The most revisions.")] = 50
    ) -> list[Revision]:
        """List the revisions, newest first."""
        return Rows(audit.log(self._scope(), limit))

    @call("reader")
    def snapshots(self) -> list[Snapshot]:
        """List the snapshots, oldest first."""
        return Rows(audit.snapshots(self._scope()))

    @call("reader")
    def rejected(
        self, session_id: Annotated[str | None, arg.Id("Default: all.")] = None
    ) -> list[Rejection]:
        """List the candidates that did not become facts, with the reasons."""
        return Rows(audit.rejected(self._scope(), session_id))

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        """The facts that hold and their entities, as a graph."""
        return audit.to_networkx(self._scope())

    def cypher(self, query: str, /, **params: Any) -> list[dict[str, Any]]:
        """Run a read-only query. An operator's tool: it sees every space, and private facts.

        `$space`, `$validAt` and `$knownAt` default to this view's.
        """
        return Rows(self.run_cypher(query, params))

    @call()
    def run_cypher(
        self,
        query: arg.Query,
        params: Mapping[str, Any],
        *,
        timeout: float = CYPHER_TIMEOUT_SECONDS,
        limit: int | None = None,
    ) -> list[dict[str, Any]]:
        """`cypher`, stopped after `timeout` seconds or `limit` rows."""
        scope = self._scope()
        defaults = {"space": scope.space, "validAt": scope.valid_at, "knownAt": scope.known_at}
        return scope.store.cypher(query, {**defaults, **params}, timeout=timeout, limit=limit)

    def chat_model(self) -> "Chat | None":
        """The language model that `llm` names, if it names one."""
        return self._engine.chat

    def _by_predicate(
        self, scopes: list[Scope], name: str | None, find: Callable[[Scope, str | None], list[Fact]]
    ) -> list[Fact]:
        """A synonym with no facts of its own stands for the vocabulary's predicate."""

        def within(scope: Scope) -> list[Fact]:
            found = find(scope, name)
            if name and not found and (usual := self._engine.vocabulary.canonical(name)) != name:
                return find(scope, usual)
            return found

        return Rows(shared.oldest_first(map(within, scopes)))

    def _point(self, point: "When | Snapshot | View") -> Scope:
        if isinstance(point, View):
            scope = self._scope()
            return replace(point._scope(), reader=scope.reader, also=scope.also)
        if isinstance(point, Snapshot) or point in [s.name for s in self.snapshots()]:
            name = point.name if isinstance(point, Snapshot) else str(point)
            return self.as_of(snapshot=name)._scope()
        return self.as_of(parse_time(point, last=True, what="snapshot or time"))._scope()


class View(Reader):
    """A memory at one point on both clocks. Later writes do not change it, erasure aside."""

    def __init__(self, engine: Engine, scope: Scope) -> None:
        self._engine, self._pinned = engine, scope

    @property
    def space(self) -> str:
        return self._pinned.space

    @property
    def valid_at(self) -> "datetime":
        return self._pinned.valid_at

    @property
    def known_at(self) -> "datetime":
        return self._pinned.known_at

    def _scope(self) -> Scope:
        head, *also = (self._engine.head(head.id) for head in self._pinned.heads)
        return replace(self._pinned, store=self._engine.store, head=head, also=tuple(also))

    def __repr__(self) -> str:
        times = f"valid_at={self.valid_at.isoformat()}, known_at={self.known_at.isoformat()}"
        return f"View(space={self.space!r}, {times})"
