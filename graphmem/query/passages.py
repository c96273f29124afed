"""A session passage by passage, with what the extractor made of each."""

from collections import defaultdict

from graphmem.model import Passage
from graphmem.query import audit, lookup, sessions
from graphmem.query.scope import Scope
from graphmem.store.records import FactRecord


def passages(scope: Scope, session_id: str) -> list[Passage]:
    """In order; of a document, those of the edition in force.

    A turn's rejected candidates come with its last passage.
    """
    _, chunks = sessions.with_chunks(scope, session_id)
    records = [
        FactRecord.model_validate(row["fact"])
        for uid in {chunk.session_uid for chunk in chunks}
        for row in scope.store.read("read/session_facts", uid=uid, first=0)
    ]
    # A withdrawal is the store's own note. The fact that it withdraws shows as retracted.
    said = sorted((r for r in records if r.action != "withdraw"), key=lambda r: r.rank)
    known = lookup.by_id(scope, (record.id for record in said))
    facts, rejected = defaultdict(list), defaultdict(list)
    for record in said:
        if record.id in known:
            facts[record.chunk_id].append(known[record.id])
    last = {(chunk.session_uid, chunk.position): chunk.id for chunk in chunks}
    for refusal in audit.rejection_records(scope):
        if refusal.turn is not None and (at := last.get((refusal.session_uid, refusal.turn))):
            rejected[at].append(audit.rejection(refusal))
    return [
        Passage(
            **lookup.source(chunk).model_dump(exclude={"text"}),
            text=chunk.body,
            facts=facts[chunk.id],
            rejected=rejected[chunk.id],
        )
        for chunk in chunks
    ]
