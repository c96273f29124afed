"""What has happened to a session so far, and the `Receipt` that is made of it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from graphmem.ledger.write import Committed
from graphmem.model import Fact, Receipt, Redaction, Rejection, Usage
from graphmem.query.lookup import by_id
from graphmem.query.scope import Scope
from graphmem.query.status import present
from graphmem.store.records import ChunkRecord, SessionRecord, SpaceRecord

_STILL_STORED = (
    "What was retracted is no longer recalled, but past views and its turns still hold it. "
    "erase removes it for good."
)


@dataclass
class Tally:
    """The fields of a `Receipt`, with facts by id."""

    session_id: str
    uid: str
    head: SpaceRecord
    turns: int = 0
    pending: bool = False
    backlog: int = 0
    """How many turns wait for extraction."""
    hidden: bool = False
    """Whether the session is private to another actor, so that the receipt must not quote it."""
    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    """The facts of the passages that an edition brings back, and of those that it leaves out."""
    rejected: list[Rejection] = field(default_factory=list)
    redacted: list[Redaction] = field(default_factory=list)
    extractor: str | None = None
    usage: Usage = field(default_factory=Usage)
    revision: int | None = None
    stored: tuple[SessionRecord, list[ChunkRecord]] | None = None
    """The session as of `head`, and its pending chunks, for an extraction that follows at once."""
    last: Committed[Any] | None = None

    def receipt(self, scope: Scope) -> Receipt:
        facts = _as_written(self.last, scope) if self.last else {}
        ids = *self.added, *self.replaced, *self.returned, *self.dropped
        facts |= by_id(scope, (i for i in ids if i not in facts))
        added = [facts[i] for i in self.added if i in facts]
        replaced = [facts[i] for i in dict.fromkeys(self.replaced) if i in facts]
        if added and replaced:  # A correction links anew to facts that it leaves as they were.
            before = replace(scope, known_at=added[0].recorded_at - timedelta(microseconds=1))
            was = by_id(before, self.replaced)
            replaced = [fact for fact in replaced if fact != was.get(fact.id)]
        added += [facts[i] for i in self.returned if i in facts]
        replaced += [facts[i] for i in self.dropped if i in facts and facts[i] not in replaced]
        return Receipt(
            session_id=self.session_id,
            space=self.head.id,
            turns=self.turns,
            pending=self.pending,
            added=added,
            replaced=replaced,
            rejected=[] if self.hidden else self.rejected,
            redacted=self.redacted,
            extractor=self.extractor,
            revision=self.revision,
            notice=_STILL_STORED if any(f.status == "retracted" for f in replaced) else None,
            **self.usage.model_dump(),
        )


def _as_written(done: Committed[Any], scope: Scope) -> dict[str, Fact]:
    """Those of the latest revision's facts that did no more than open one Edge."""
    if not done.records or done.head.recorded_at != scope.known_at or done.head.has_overlays:
        return {}
    facts, edges = done.records["Fact"], done.records["Edge"].values()
    outputs = Counter(found.fact_id for found in (*edges, *done.records["Verdict"].values()))
    return {
        fact.id: present(fact, edge, scope.valid_at)
        for edge in edges
        if (fact := facts.get(edge.fact_id)) and outputs[fact.id] == 1
        if fact.passage is None  # A reader's copy of a document's fact is amended.
    }
