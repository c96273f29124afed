"""The routes that read a space. Each is the `Memory` method of its name."""

import json
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from pydantic_core import to_jsonable_python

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
from graphmem.serve import shapes
from graphmem.serve.access import Caller, Readable, require
from graphmem.serve.paging import Page, Paged

router = APIRouter(tags=["read"])
_CYPHER_SECONDS = 30.0


class HistoryQuery(Paged):
    subject: str | None = None
    predicate: str | None = None


class FactsQuery(HistoryQuery):
    kind: Kind | None = None
    where: str | None = Field(None, description='Metadata to match, as JSON: `{"app": "chat"}`.')


class RejectedQuery(Paged):
    session_id: str | None = None


@router.get("/facts")
def facts(memory: Readable, q: Annotated[FactsQuery, Query()]) -> Page[Fact]:
    """The facts that hold, oldest first."""
    where = _where(q.where)
    return q.page(
        memory, lambda view, _: view.facts(q.subject, q.predicate, kind=q.kind, where=where)
    )


@router.get("/history")
def history(memory: Readable, q: Annotated[HistoryQuery, Query()]) -> Page[Fact]:
    """Every version of a subject's facts, or of all facts, oldest first."""
    return q.page(memory, lambda view, _: view.history(q.subject, q.predicate))


@router.get("/why")
def why(memory: Readable, q: Annotated[shapes.WhyQuery, Query()]) -> Why:
    """A fact's source passages, its premises, what it replaced and what replaced it."""
    return q.view(memory).why(q.fact_id)


@router.post("/search")
def search(memory: Readable, q: shapes.Search) -> list[Hit]:
    """Facts and passages, best first. `history` adds replaced facts, labelled."""
    return q.view(memory).search(q.query, limit=q.limit, history=q.history, where=q.where)


@router.post("/context")
def context(memory: Readable, q: shapes.Ask) -> Context:
    """Prompt-ready text of at most `budget` tokens. `session_id` adds its latest turns."""
    return q.view(memory).context(
        q.query, budget=q.budget, session_id=q.session_id, history=q.history, where=q.where
    )


@router.get("/profile")
def profile(memory: Readable, q: Annotated[shapes.ProfileQuery, Query()]) -> Context:
    """Who someone is: what lasts, and what is recent."""
    return q.view(memory).profile(q.subject, budget=q.budget)


@router.get("/briefing")
def briefing(memory: Readable, q: Annotated[shapes.Budgeted, Query()]) -> Context:
    """What an agent starting work must know, most urgent first."""
    return q.view(memory).briefing(budget=q.budget)


@router.get("/check")
def check(memory: Readable, q: Annotated[shapes.Budgeted, Query()]) -> list[CheckResult]:
    """Run the checks that facts carry against contexts of this budget."""
    return q.view(memory).check(budget=q.budget)


@router.get("/ablate")
def ablate(memory: Readable, q: Annotated[shapes.AblateQuery, Query()]) -> Ablation:
    """Which checks would fail, and what context would go, without a fact."""
    return q.view(memory).ablate(q.fact_id, budget=q.budget)


@router.get("/diff")
def diff(memory: Readable, q: Annotated[shapes.DiffQuery, Query()]) -> Diff:
    """What was added, replaced and ended from `a` to `b`."""
    return memory.diff(q.a, q.b)


@router.get("/log")
def log(memory: Readable, q: Annotated[Paged, Query()]) -> Page[Revision]:
    """The revisions, newest first."""
    return q.page(memory, lambda view, needed: view.log(limit=needed))


@router.get("/snapshots")
def snapshots(memory: Readable, q: Annotated[Paged, Query()]) -> Page[Snapshot]:
    """The named revisions, oldest first."""
    return q.page(memory, lambda view, _: view.snapshots())


@router.get("/rejected")
def rejected(memory: Readable, q: Annotated[RejectedQuery, Query()]) -> Page[Rejection]:
    """The candidates that did not become facts, with the reasons."""
    return q.page(memory, lambda view, _: view.rejected(q.session_id))


@router.post("/cypher")
def cypher(memory: Readable, token: Caller, q: shapes.Cypher) -> shapes.Table:
    """Run a read-only query. It sees every space, so it takes an operator's token for them all.

    `$space`, `$validAt` and `$knownAt` are set.
    """
    require(token, "operator", None, "run Cypher")
    rows = q.view(memory).run_cypher(q.query, q.params, timeout=_CYPHER_SECONDS, limit=q.limit + 1)
    plain = to_jsonable_python(rows[: q.limit], bytes_mode="base64", fallback=str)
    return shapes.Table(rows=plain, truncated=len(rows) > q.limit)


def _where(text: str | None) -> Metadata | None:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError):
        raise InputError('where must be a JSON object, such as {"app": "chat"}') from None
