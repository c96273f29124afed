"""Recording what a write says about cardinality."""

from typing import Literal, NamedTuple

from graphmem.ledger.write import Write
from graphmem.model import Visibility
from graphmem.store.records import TEAM, PredicateRecord, audience_of
from graphmem.text import digest


class CardinalityClaim(NamedTuple):
    """One opinion of a predicate's cardinality. `default` declares it only if it is unknown."""

    many: bool
    source: Literal["declared", "default", "built-in", "inferred", "assumed"]


def learn(
    write: Write, name: str, claim: CardinalityClaim, author: str | None, visibility: Visibility
) -> set[str]:
    """Record the opinion if it is news. Returns the slots whose timelines it may change."""
    cardinality, audience = write.cardinality, audience_of(author, visibility)
    known = cardinality.in_force(name, audience)
    source = "declared" if claim.source == "default" else claim.source
    if claim.source in ("default", "assumed") and known:
        return set()
    if any(r.source == source and r.many == claim.many for r in known) and (
        source != "declared" or cardinality.many(name, audience) == claim.many
    ):
        return set()
    audiences = {TEAM, *(record.audience for record in cardinality.history(name))}
    before = {a: cardinality.many(name, a) for a in audiences if cardinality.in_force(name, a)}
    if replaced := [
        r for r in known if r.source == source == "declared" and r.audience == audience
    ]:
        write.flush()
        ids = [record.id for record in replaced]
        write.run(
            "write/predicate_expiry", space=write.space, name=name, ids=ids, now=write.recorded_at
        )
        for record in replaced:
            record.expired_at = write.recorded_at
    record = PredicateRecord(
        id=digest(write.space, "predicate", name, write.revision, source, claim.many),
        **write.stamp,
        author=author,
        visibility=visibility,
        name=name,
        many=claim.many,
        source=source,
    )
    write.put("Predicate", record)
    if all(cardinality.many(name, a) == many for a, many in before.items()):
        return set()
    return {row["slot"] for row in write.run("read/predicate_slots", space=write.space, name=name)}
