"""Reading a memory: now, or as of any moment on either clock."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from graphmem import arguments, limits
from graphmem.display import Rows
from graphmem.engine import Engine
from graphmem.errors import InputError
from graphmem.kinds import Kind
from graphmem.model import (
    Ablation,
    CheckResult,
    Context,
    Diff,
    Fact,
    Hit,
    Metadata,
    Rejection,
    Revision,
    Snapshot,
    Why,
)
from graphmem.query import audit, lookup
from graphmem.query.scope import Scope
from graphmem.store.head import latest
from graphmem.temporal.instants import When, parse_time
from graphmem.text import predicate_name, storable

if TYPE_CHECKING:
    from datetime import datetime

    import networkx

CYPHER_TIMEOUT_SECONDS = 60.0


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
        if snapshot is not None:
            if known:
                raise InputError("give known_at or snapshot, not both")
            name = snapshot.name if isinstance(snapshot, Snapshot) else snapshot
            known = audit.snapshot_named(
                replace(scope, known_at=latest(scope.head)), name
            ).recorded_at
        pinned = min(known, latest(scope.head)) if known else scope.known_at
        return View(
            self._engine, replace(scope, valid_at=valid or known or scope.valid_at, known_at=pinned)
        )

    def facts(
        self,
        subject: str | None = None,
        predicate: str | None = None,
        *,
        kind: Kind | None = None,
        where: Metadata | None = None,
    ) -> list[Fact]:
        """The facts that hold, oldest first. `where` keeps those with this metadata."""
        kinds = [] if kind is None else [arguments.one_of("kind", kind, Kind)]
        subject = arguments.optional_name("subject", subject)
        scope, where = self._scope(), _where(where)
        return self._by_predicate(
            predicate, lambda p: lookup.facts(scope, subject, p, kinds, where)
        )

    def history(self, subject: str | None = None, predicate: str | None = None) -> list[Fact]:
        """Every version of a subject's facts, or of all facts, oldest first."""
        scope, subject = self._scope(), arguments.optional_name("subject", subject)
        return self._by_predicate(predicate, lambda p: lookup.history(scope, subject, p))

    def why(self, fact_id: str) -> Why:
        """A fact's source passages, its premises, what it replaced and what replaced it."""
        return lookup.why(self._scope(), fact_id)

    def search(
        self, query: str, *, limit: int = 10, history: bool = False, where: Metadata | None = None
    ) -> list[Hit]:
        """Facts and passages, best first. `history` adds replaced facts, labelled."""
        scope, limit = self._scope(), arguments.count("limit", limit, least=0)
        hits = self._engine.recall.search(
            scope, _query(query), limit=limit, history=history, where=_where(where)
        )
        self._engine.note_use(scope.space, hits)
        return Rows(hits)

    def context(
        self,
        query: str,
        *,
        budget: int = 2000,
        session_id: str | None = None,
        history: bool | None = None,
        where: Metadata | None = None,
    ) -> Context:
        """Prompt-ready text of at most `budget` tokens. `session_id` adds its latest turns."""
        scope = self._scope()
        context = self._engine.recall.context(
            scope,
            _query(query),
            budget=arguments.count("budget", budget, least=0),
            session_id=arguments.optional_name("session_id", session_id),
            history=history,
            where=_where(where),
        )
        self._engine.note_use(scope.space, context.hits)
        return context

    def profile(self, subject: str = "user", *, budget: int = 1000) -> Context:
        """Who someone is: what lasts, and what is recent."""
        subject, budget = arguments.name("subject", subject), arguments.count("budget", budget, 0)
        return self._engine.recall.profile(self._scope(), budget=budget, subject=subject)

    def briefing(self, *, budget: int = 2000) -> Context:
        """What an agent starting work must know, most urgent first. It says what it left out."""
        from graphmem.search.briefing import briefing

        return briefing(self._scope(), arguments.count("budget", budget, least=0))

    def check(self, *, budget: int = 2000) -> list[CheckResult]:
        """Run the checks that facts carry against contexts of this budget, with no model."""
        from graphmem.search.checks import check

        budget = arguments.count("budget", budget, least=0)
        return Rows(check(self._engine.recall, self._scope(), budget))

    def ablate(self, fact_id: str, *, budget: int = 2000) -> Ablation:
        """Which checks would fail, and what context would go, without a fact. Changes nothing."""
        from graphmem.search.checks import ablate

        budget = arguments.count("budget", budget, least=0)
        return ablate(self._engine.recall, self._scope(), fact_id, budget)

    def diff(self, a: "When | Snapshot | View", b: "When | Snapshot | View | None" = None) -> Diff:
        """What was added, replaced and ended from `a` to `b`, which defaults to now.

        Each is a snapshot or its name, a view, or a time, which is read as `as_of(time)`.
        """
        return audit.diff(self._point(a), self._scope() if b is None else self._point(b))

    def log(self, *, limit: int | None = 50) -> list[Revision]:
        """The revisions, newest first."""
        return Rows(audit.log(self._scope(), limit and arguments.count("limit", limit)))

    def snapshots(self) -> list[Snapshot]:
        return Rows(audit.snapshots(self._scope()))

    def rejected(self, session_id: str | None = None) -> list[Rejection]:
        """The candidates that did not become facts, with the reasons."""
        return Rows(audit.rejected(self._scope(), session_id))

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        """The facts that hold and their entities, as a graph."""
        return audit.to_networkx(self._scope())

    def cypher(self, query: str, /, **params: Any) -> list[dict[str, Any]]:
        """Run a read-only query. An operator's tool: it sees every space, and private facts.

        `$space`, `$validAt` and `$knownAt` default to this view's.
        """
        return Rows(self._cypher(query, params, timeout=CYPHER_TIMEOUT_SECONDS, limit=None))

    def _cypher(
        self, query: str, params: dict[str, Any], *, timeout: float, limit: int | None
    ) -> list[dict[str, Any]]:
        scope = self._scope()
        defaults = {"space": scope.space, "validAt": scope.valid_at, "knownAt": scope.known_at}
        return scope.store.cypher(_query(query), defaults | params, timeout=timeout, limit=limit)

    def _by_predicate(
        self, predicate: str | None, find: Callable[[str | None], list[Fact]]
    ) -> list[Fact]:
        """A synonym with no facts of its own stands for the vocabulary's predicate."""
        name = None if predicate is None else predicate_name(arguments.name("predicate", predicate))
        found = find(name)
        if name and not found and (canonical := self._engine.vocabulary.canonical(name)) != name:
            found = find(canonical)
        return Rows(found)

    def _point(self, point: "When | Snapshot | View") -> Scope:
        if isinstance(point, View):
            return replace(point._scope(), reader=self._scope().reader)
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
        return replace(self._pinned, store=self._engine.store, head=self._engine.head(self.space))

    def __repr__(self) -> str:
        times = f"valid_at={self.valid_at.isoformat()}, known_at={self.known_at.isoformat()}"
        return f"View(space={self.space!r}, {times})"


def _query(query: str) -> str:
    if not isinstance(query, str):
        raise InputError(f"the query must be a string, not {type(query).__name__}")
    limits.check("the query", len(query), limits.QUERY_CHARS)
    return storable(query)


def _where(where: Metadata | None) -> Metadata | None:
    arguments.metadata(where, "where")
    return where
