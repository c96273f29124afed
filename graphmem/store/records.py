"""What each kind of node holds. Property names are these fields in camel case.

Every time is UTC, and an open end is `FOREVER`. A field that is None is not stored.
"""

import json
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from graphmem.kinds import Kind
from graphmem.model import Precision, Role, SessionKind, Visibility
from graphmem.temporal.claims import FOREVER, Effect
from graphmem.temporal.verdicts import Outcome

TEAM = "team"
_DETAILS = (
    *("rationale", "alternatives", "if_forgotten", "recipient", "taken_by", "promoted_by"),
    *("event_date", "event_date_end", "event_date_precision"),
)


def audience_of(author: str | None, visibility: Visibility = "private") -> str:
    """Who may read something: `TEAM`, or one author."""
    return f"private:{author}" if visibility == "private" and author is not None else TEAM


def _stored_as(name: str, **default: Any) -> Any:
    return Field(alias=name, **default)


class Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, defer_build=True)

    id: str
    space: str

    def properties(self, mode: str = "python") -> dict[str, Any]:
        return self.model_dump(mode=mode, by_alias=True, exclude_none=True)


class Stamped(Record):
    """A node written by one revision. Revisions and `recorded_at` rise together within a space."""

    revision: int
    recorded_at: datetime


class Said(Stamped):
    author: str | None = None
    visibility: Visibility = "team"

    @property
    def audience(self) -> str:
        return audience_of(self.author, self.visibility)

    def visible_to(self, reader: str | None) -> bool:
        return self.visibility == "team" or self.author == reader


class Versioned(Said):
    """In force from `recorded_at` until `expired_at`, which is set at most once."""

    expired_at: datetime = FOREVER

    def in_force(self, known_at: datetime) -> bool:
        return self.recorded_at <= known_at < self.expired_at


class SpaceRecord(Record):
    """The writers' lock and the head of a space. `id` is its name."""

    revision: int = 0
    recorded_at: datetime | None = None
    epoch: str = ""
    """Changes whenever stored nodes are rewritten (erasure, new vectors): caches must rebuild."""
    embedder: str | None = None
    unembedded: bool = False
    """Whether some text still waits for its vector."""
    has_overlays: bool = False
    has_aliases: bool = False
    has_requests: bool = False
    """Whether anyone has asked to have a topic forgotten."""
    erasures: int = 0
    importing: str | None = None
    """Names the import that is filling the space. Nothing else may write meanwhile."""
    old_format: int | None = None
    """Set until a migration has brought the space up from this format."""


class RevisionRecord(Said):
    number: int
    operation: str
    expired: list[str] = _stored_as("expiredEdges", default=[])
    """The Edges and Verdicts that it expired, so that an index can follow revision by revision."""
    result: str | None = None
    """What the write returned, as JSON, for a retry under the same key."""
    request: str | None = None
    """A digest of a keyed write's arguments: see `ledger.keys`."""


class SessionRecord(Said):
    """`id` is the caller's name for it. `uid` tells apart the sessions of each audience."""

    uid: str
    kind: SessionKind = "conversation"
    document_date: datetime
    utc_offset: int = 0
    """In seconds."""
    status: Literal["pending", "done"] = "pending"
    summary: str | None = None
    """The latest summary; `Summary` nodes hold every version."""
    turns: int = 0
    extracted: int = 0
    """How many of the turns have been through an extractor."""
    left_for: Literal["model", "offline"] | None = None
    """The kind of extractor that its pending turns wait for. Format 1 did not record it."""
    refused: list[int] = []
    """The positions of the turns that a model would not read. They count as `extracted`."""
    thread: list[int] = []
    """The positions of the last turns as a resending client has them: see `ingest.resending`."""
    extractor: str | None = None
    metadata: str = "{}"
    chain: str = ""
    """Only format 1 set it."""
    fingerprint: str | None = None
    """A digest of its first transcript with its dates, by which a repeat is known."""


class Embedded(Said):
    text: str
    document_date: datetime
    metadata: str = "{}"
    """A flat JSON object."""
    embedding: str | None = None
    embedded_by: str | None = None
    """`embedding` counts only if this is the space's `embedder`."""


class ChunkRecord(Embedded):
    """A turn, or a part of a long one. A turn's parts, in order, join to give its text."""

    session_id: str
    session_uid: str
    role: Role
    speaker: str
    position: int
    """The turn's index in its session."""
    part: int = 0
    utc_offset: int = 0
    chain: str = ""
    """Only format 1 set it, so it marks text that was redacted by other rules."""
    headed: bool | None = None
    """For a document's passage: that its first line is the headings which it is under."""
    passages: list[int] | None = None
    """For an edition: the positions of its passages, in order. See `store.editions`."""
    title: int | None = None
    """For an edition: the position of the passage that is its title."""

    @property
    def heading(self) -> str:
        return self.text.partition("\n")[0] if self.headed else ""

    @property
    def body(self) -> str:
        return self.text.split("\n", 1)[-1] if self.headed else self.text


class SummaryRecord(Said):
    """A session's summary. The one in force is the latest recorded."""

    session_id: str
    session_uid: str
    text: str
    document_date: datetime
    metadata: str = "{}"


class EntityRecord(Said):
    name: str
    type: str | None = None
    typed_at: datetime | None = None
    """When it was given its type, if that was after it was stored."""
    former_types: str | None = None
    """In JSON: each type that `remember` has replaced, and when."""
    aliases: list[str] = []
    """The team's aliases in force; `Alias` nodes hold every version."""

    def type_at(self, known_at: datetime) -> str | None:
        if self.typed_at and known_at < self.typed_at:
            return None
        former = json.loads(self.former_types or "[]")
        return next((t for t, end in former if known_at < datetime.fromisoformat(end)), self.type)


class AliasRecord(Versioned):
    """That the name whose id is `source` stands for the entity `target`.

    One that `merges` joins their timelines. One that does not (a private alias, a namesake of
    another type, a second bearer of an `ambiguous` name) only helps to look the name up.
    """

    name: str
    source: str
    target: str
    target_name: str
    merges: bool = True
    ambiguous: bool = False
    record: str | None = None
    """For a name that a record has had: its facts' `record`. Writes take no notice of these."""


class PredicateRecord(Versioned):
    name: str
    many: bool
    source: Literal["declared", "built-in", "inferred", "assumed"]


class FactRecord(Embedded):
    """A claim, with every input of the timeline function. Only its vector and its links to
    entities ever change.

    `action` is `assert`; `end` (the value stops; with no earlier claim this is undated history,
    as in "I used to live in Rome"); `retract` (the target and its restatements were never true);
    or `withdraw` (a re-extraction did not find the target again).
    """

    kind: Kind
    action: Literal["assert", "end", "retract", "withdraw"] = "assert"
    disowns: bool | None = None
    """For a retraction: that its speaker asked to forget the target, so recall leaves it out."""
    subject: str | None = None
    predicate: str | None = None
    value: str | None = None
    subject_id: str | None = None
    object_id: str | None = None
    linked_at: datetime | None = None
    """When its value became the entity `object_id`, if that was after the fact was stored."""
    slot: str
    """`<subject id>/<predicate id>` as spoken, before merges; or an id, for a slot of its own."""
    value_id: str = ""
    """What its value is compared by. Empty for an ending of any value."""
    stated_from: datetime | None = None
    stated_to: datetime | None = None
    ongoing: bool = False
    event_date: list[datetime] = Field(default_factory=list)
    event_date_end: list[datetime] = Field(default_factory=list)
    event_date_precision: list[Precision] = Field(default_factory=list)
    utc_offset: int = 0
    link: Literal["supersedes", "corrects"] | None = None
    target_id: str | None = None
    target_slot: str | None = None
    target_value_id: str | None = None
    extends: str | None = None
    premises: list[str] = Field(default_factory=list)
    source_revision: int = _stored_as("heard")
    """The revision that stored its words; with `position`, the order in which text was stored."""
    position: int = 0
    session_id: str | None = None
    session_uid: str | None = None
    chunk_id: str | None = None
    passage: int | None = None
    """For a document's fact: its passage's position. It holds while an edition lists that."""
    extraction_key: str | None = _stored_as("gist", default=None)
    """For an extracted fact: a digest by which a re-extraction knows it again."""
    record: str | None = None
    """For a claim of `add_record`: a digest of the record's id and audience."""
    version: str | None = None
    """For the note of a record's version: its id, type and facts, in JSON. See `ingest.records`."""
    speaker: str | None = None
    entity_ids: list[str] = Field(default_factory=list)
    private_entities: str | None = None
    """For a private fact: the id, name and type of each entity as its author gave them, in JSON.
    An Entity node serves all who name it, so it may hold what someone else said in private."""
    confidence: float = 1.0
    importance: float = 0.5
    rationale: str | None = None
    alternatives: str | None = None
    """JSON, as is `checks`."""
    if_forgotten: str | None = None
    checks: str | None = None
    recipient: str | None = None
    taken_by: str | None = None
    promoted_by: str | None = None
    outcome: str | None = None

    @property
    def rank(self) -> tuple[datetime, int, int]:
        """Orders facts as they were said."""
        return self.document_date, self.source_revision, self.position

    @property
    def start(self) -> datetime:
        return self.stated_from or self.document_date

    def filled_from(self, first: "FactRecord") -> "FactRecord":
        """This restatement, with the details that it leaves out taken from the first statement."""
        kept = {name: getattr(self, name) or getattr(first, name) for name in _DETAILS}
        kept |= {"kind": first.kind, "importance": max(self.importance, first.importance)}
        return self.model_copy(update=kept)

    def entities_at(self, known_at: datetime) -> list[str]:
        too_early = self.linked_at is not None and known_at < self.linked_at
        return [i for i in self.entity_ids if not (too_early and i == self.object_id)]


class Conclusion(Stamped):
    """Something concluded about a fact in one audience's timeline, until `expired_at`."""

    fact_id: str
    slot: str
    """After merges."""
    audience: str
    expired_at: datetime = FOREVER

    @property
    def belief(self) -> tuple[object, ...]:
        """What it says, apart from when it was believed."""
        return self.fact_id, self.audience, self.slot


class EdgeRecord(Conclusion):
    """One version of "subject predicate value": a rectangle in valid time and system time.

    `fact_id` is the fact that opened it. `subject_id` and `value_id` are after merges.
    """

    kind: Kind
    subject: str | None = None
    subject_id: str | None = None
    predicate: str | None = None
    value: str | None = None
    value_id: str
    object_id: str | None = None
    valid_from: datetime
    valid_to: datetime
    closed_by: str | None = None
    """The fact that replaced or ended it."""
    closed_as: Literal["replaced", "ended"] | None = None
    outcome: str | None = None

    @property
    def belief(self) -> tuple[object, ...]:
        names = self.subject_id, self.value_id, self.object_id
        interval = self.valid_from, self.valid_to, self.closed_by, self.closed_as
        return *super().belief, *names, *interval


class VerdictRecord(Conclusion):
    """What became of a fact, other than opening an Edge. See `graphmem.temporal.verdicts`.

    A restated Edge is named by its fact and its start, which stay the same when it is closed.
    """

    outcome: Outcome
    by: str | None = None
    edge_from: datetime | None = None
    words_from: datetime | None = None

    @property
    def belief(self) -> tuple[object, ...]:
        return *super().belief, self.outcome, self.by, self.edge_from, self.words_from

    def restates(self, edge: EdgeRecord) -> bool:
        same_timeline = self.audience == edge.audience
        return same_timeline and (self.by, self.edge_from) == (edge.fact_id, edge.valid_from)


class UpdateRecord(Record):
    """An UPDATES relationship, from the fact `id` to the fact `older`."""

    older: str
    effect: Effect
    audience: str
    recorded_at: datetime
    expired_at: datetime = FOREVER


class OverlayRecord(Stamped):
    """From `recorded_at` on, `audience` reads its own Edges of `slot`, and not the team's."""

    slot: str
    audience: str


class TailRecord(Record):
    """How a long slot is cut up, or one stretch of it: see `graphmem.ledger.tails`.

    The one whose `id` is the slot has `lanes`, and a folded run has `cuts`. Both list the ids of
    the Tails below them. A stretch has `anchor` and `facts`. They are derived, and a slot without
    them is recomputed whole.
    """

    lanes: str | None = None
    """JSON, as are `cuts` and `anchor`."""
    cuts: str | None = None
    stretches: list[str] | None = None
    anchor: str | None = None
    facts: list[str] | None = None


class RejectionRecord(Said):
    session_id: str
    session_uid: str
    position: int
    text: str
    check: str
    reason: str
    turn: int | None = None
    """Format 1 did not record it."""


class MarkRecord(Said):
    """Hides the fact `fact_id` from recall. The latest mark recorded for a fact decides."""

    fact_id: str
    forgotten: bool


class SnapshotRecord(Said):
    name: str
    valid_at: datetime
    pending_sessions: int
    open_items: int


class TombstoneRecord(Record):
    """`id` is a digest of an erased passage. Format 1 recorded neither time."""

    document_date: datetime | None = None
    """Only the day is kept."""
    erased_at: datetime | None = None


class UseRecord(Record):
    """When the superseded fact `id` was last recalled. Bookkeeping: it belongs to no revision."""

    used_at: datetime
