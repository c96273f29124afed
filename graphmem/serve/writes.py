"""The routes that write to a space. Each is the `Memory` method of its name."""

from typing import Annotated, Any

from fastapi import APIRouter, Header

from graphmem.model import Erasure, Fact, Receipt, Snapshot
from graphmem.serve import shapes
from graphmem.serve.access import Caller, Operable, Writable, require
from graphmem.tokens import Token

router = APIRouter(tags=["write"])
operators = APIRouter(tags=["operate"])

Key = Annotated[
    str | None,
    Header(alias="Idempotency-Key", description="Under one key, a write counts once."),
]


@router.post("/add")
def add(memory: Writable, token: Caller, body: shapes.Add, key: Key = None) -> Receipt:
    """Store a string or a list of messages, said `at`, and extract facts from them."""
    return memory.add(**_permitted(body, token, memory.space), key=key)


@router.post("/remember")
def remember(memory: Writable, token: Caller, body: shapes.Remember, key: Key = None) -> Fact:
    """Store one fact as given, with no model call."""
    return memory.remember(**_permitted(body, token, memory.space), key=key)


@router.post("/end")
def end(memory: Writable, token: Caller, body: shapes.End, key: Key = None) -> Fact:
    """Record that a fact stopped being true `at`, by default now."""
    return memory.end(**_permitted(body, token, memory.space), key=key)


@router.post("/retract")
def retract(memory: Writable, token: Caller, body: shapes.Retract, key: Key = None) -> Fact:
    """Record that a fact was never true."""
    return memory.retract(**_permitted(body, token, memory.space), key=key)


@router.post("/take")
def take(memory: Writable, body: shapes.Take, key: Key = None) -> Fact:
    """Take an open handoff."""
    return memory.take(body.fact_id, force=body.force, key=key)


@router.post("/promote")
def promote(memory: Writable, token: Caller, body: shapes.Promote, key: Key = None) -> Fact:
    """Promote a lesson to lasting knowledge: here, or in another `space` of this token's."""
    require(token, "writer", memory.space if body.space is None else body.space)
    return memory.promote(body.fact_id, space=body.space, key=key)


@router.post("/merge", status_code=204)
def merge(memory: Writable, body: shapes.Merge, key: Key = None) -> None:
    """Declare that two entities are one, known as `into`."""
    memory.merge(body.name, body.into, key=key)


@router.post("/unmerge", status_code=204)
def unmerge(memory: Writable, body: shapes.Named, key: Key = None) -> None:
    """Undo the merge of an entity or alias."""
    memory.unmerge(body.name, key=key)


@router.post("/snapshot")
def snapshot(memory: Writable, body: shapes.Named, key: Key = None) -> Snapshot:
    """Name the present, for `snapshot=` on reads and for `diff`."""
    return memory.snapshot(body.name, key=key)


@router.post("/flush")
def flush(memory: Writable) -> list[Receipt]:
    """Extract the sessions that are pending."""
    return memory.flush()


@operators.post("/reextract")
def reextract(memory: Operable, body: shapes.Reextract) -> list[Receipt]:
    """Extract one session again, or all that another extractor did."""
    return memory.reextract(body.session_id)


@operators.post("/forget")
def forget(memory: Operable, body: shapes.Forget, key: Key = None) -> list[Fact]:
    """Hide superseded facts that nobody recalls. Only lists them unless `dry_run` is false."""
    return memory.forget(body.unused_for, limit=body.limit, dry_run=body.dry_run, key=key)


@operators.post("/restore")
def restore(memory: Operable, body: shapes.Restore, key: Key = None) -> list[Fact]:
    """Bring a forgotten fact back into recall, or all of them."""
    return memory.restore(body.fact_id, key=key)


@operators.post("/erase")
def erase(memory: Operable, body: shapes.Erase, key: Key = None) -> Erasure:
    """Remove a fact, a session, an entity or the whole space for good, from the past too."""
    return memory.erase(**dict(body), key=key)


def _permitted(body: shapes.Backdatable, token: Token, space: str) -> dict[str, Any]:
    if body.recorded_at is not None:
        require(token, "operator", space, "backdate system time")
    return {name: getattr(body, name) for name in body.model_fields_set}
