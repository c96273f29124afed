"""The values that go into and come out of a memory. All are immutable."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from graphmem import display
from graphmem.kinds import Kind

Visibility = Literal["team", "private"]
Role = Literal["user", "assistant", "system", "tool", "document"]
SessionKind = Literal["conversation", "document"]
Precision = Literal["second", "minute", "hour", "day", "week", "month", "season", "quarter", "year"]
Status = Literal["current", "upcoming", "replaced", "ended", "retracted"]
Redacted = Literal[
    "password", "PIN", "key", "private key", "card number", "identity number", "recalled memory"
]
Scalar = str | int | float | bool | None
Metadata = Mapping[str, Scalar | Sequence[Scalar]]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def __repr_args__(self) -> Iterator[tuple[str | None, object]]:
        fields = type(self).model_fields
        return ((name, value) for name, value in self if value != fields[name].default)

    def _repr_html_(self) -> str:
        return display.html(self)

    def _repr_row_(self) -> display.Row | None:
        """Its columns in a notebook's table, or None if it fits in one cell."""
        return {name.replace("_", " "): value for name, value in self}


class Period(Value):
    """A half-open span of time, and how exactly the words gave it."""

    start: datetime
    end: datetime
    precision: Precision

    def __str__(self) -> str:
        """As in "2024-03" or "2024-03-04 to 2024-03-10": days in its own zone."""
        width = {"year": 4, "month": 7}.get(self.precision, 10)
        ends = self.start, self.end - timedelta(microseconds=1)
        return " to ".join(dict.fromkeys(end.isoformat()[:width] for end in ends))

    def _repr_row_(self) -> None:
        return None


class Message(Value):
    """One turn of a conversation. `at` keeps the speaker's UTC offset."""

    role: Role = "user"
    content: str
    speaker: str | None = None
    at: datetime | None = None


class Conversation(Value):
    """One session, as read from a file."""

    messages: list[Message]
    id: str | None = None
    title: str | None = None
    at: datetime | None = None
    space: str | None = None
    """Where `add_many` puts it, if not in the memory's own space."""
    metadata: dict[str, Scalar | list[Scalar]] = {}


class Alternative(Value):
    """An option that a decision rejected, and why."""

    option: str
    reason: str | None = None


class Check(Value):
    """A question whose context must hold some phrases, and not present others as current."""

    question: str
    must_include: list[str] = []
    must_avoid: list[str] = []

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        phrases = [*self.must_include, *self.must_avoid]
        if not phrases or not all(text.strip() for text in (self.question, *phrases)):
            raise ValueError(
                "a check needs a question and a phrase to include or avoid, none blank"
            )
        return self


class Fact(Value):
    """One claim, with the interval in which it holds as seen from the view that returned it.

    `valid_to` is None while nothing ends it; `valid_from` is None if its start is unknown.
    """

    id: str
    text: str
    kind: Kind
    subject: str | None = None
    predicate: str | None = None
    value: str | None = None
    status: Status = "current"
    document_date: datetime
    event_dates: list[Period] = []
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    recorded_at: datetime
    space: str = ""
    session_id: str | None = None
    author: str | None = None
    speaker: str | None = None
    visibility: Visibility = "team"
    confidence: float = 1.0
    importance: float = 0.5
    metadata: dict[str, Scalar | list[Scalar]] = {}
    rationale: str | None = None
    alternatives: list[Alternative] = []
    if_forgotten: str | None = None
    checks: list[Check] = []
    recipient: str | None = None
    taken_by: str | None = None
    promoted_by: str | None = None
    outcome: str | None = None

    def _repr_row_(self) -> display.Row:
        return {
            "text": self.text,
            "kind": None if self.kind == "state" else self.kind,
            "subject": self.subject,
            "predicate": self.predicate,
            "value": self.value,
            "when": self.event_dates,
            "valid from": self.valid_from,
            "valid to": self.valid_to,
            "status": self.status,
            "id": self.id,
        }


class Source(Value):
    """A verbatim passage that a fact was drawn from."""

    id: str
    text: str
    session_id: str
    role: Role
    speaker: str | None = None
    document_date: datetime
    turn: int = 0
    """Its turn's place in the session, from 0. A long turn has several passages."""


class Why(Value):
    """Where a fact came from, and its neighbours in the version chain."""

    fact: Fact
    sources: list[Source] = []
    premises: list[Fact] = []
    extends: list[Fact] = []
    replaced: list[Fact] = []
    replaced_by: list[Fact] = []
    restatements: list[Fact] = []
    """The other facts that state the same value, in the order said."""
    reason: str | None = None
    """What was given as the reason for retracting it."""
    forgotten: bool = False
    """Whether it is hidden from recall, by `forget` or at its speaker's request."""
    source_erased: bool = False
    """Whether the passage that it came from has been erased."""
    record: str | None = None
    """The id of the record that it is a field of."""


class Hit(Value):
    """A search result: a fact with its passage, or a bare passage."""

    text: str
    score: float
    fact: Fact | None = None
    source: str | None = None
    space: str = ""
    source_id: str | None = None
    """The passage's id, as `why` and `passages` give it."""
    speaker: str | None = None
    session_id: str | None = None
    document_date: datetime
    version: int | None = None
    """The fact's place in its slot's timeline, from 1."""
    path: list[Fact] = []
    """The facts that led to it from the question, in order. Empty for a direct hit."""
    metadata: dict[str, Scalar | list[Scalar]] = {}
    """Its fact's, or its passage's."""

    def _repr_row_(self) -> display.Row:
        return {
            "score": round(self.score, 3),
            "text": self.text,
            "status": self.fact.status if self.fact else "passage",
            "valid from": self.fact and self.fact.valid_from,
            "valid to": self.fact and self.fact.valid_to,
            "said": self.document_date,
            "session": self.session_id,
        }


class Context(Value):
    """Prompt-ready text, with the hits behind it. `str()` gives the text."""

    text: str
    tokens: int
    hits: list[Hit] = []
    valid_at: datetime | None = None
    known_at: datetime | None = None
    """`as_of(valid_at, known_at=known_at)` gives the view that it was made from."""

    def __eq__(self, other: object) -> bool:
        """`valid_at` is left out, since it moves on between two calls that see the same."""
        if not isinstance(other, Context):
            return NotImplemented
        return (self.text, self.hits, self.known_at) == (other.text, other.hits, other.known_at)

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return display.preformatted(self.text, f"{self.tokens:,} tokens, {len(self.hits)} hits")


class CheckResult(Value):
    """How one of a fact's checks fared. `missing` and `stale` are the phrases at fault."""

    fact_id: str
    check: Check
    passed: bool
    missing: list[str] = []
    stale: list[str] = []


class Ablation(Value):
    """What would be lost without a fact: checks that pass only with it, and lines of context."""

    fact: Fact
    broken: list[CheckResult] = []
    lost: list[str] = []


class Rejection(Value):
    """A candidate that did not become a fact. `check` names the validator that refused it."""

    text: str
    check: Literal[
        "schema", "evidence", "specificity", "sensitivity", "contradiction", "refused", "erased"
    ]
    reason: str
    session_id: str | None = None
    recorded_at: datetime | None = None
    turn: int | None = None
    """The place in the session, from 0, of the turn that it was proposed for, if one is known."""


class Passage(Source):
    """A turn or a part of a long one, with the facts that it gave and the candidates refused."""

    facts: list[Fact] = []
    rejected: list[Rejection] = []


class Redaction(Value):
    """Something that was left out of what is stored: its kind and place, never the thing itself."""

    kind: Redacted
    field: str
    """`content` or `speaker` of a message, `text` of a document, or `metadata.NAME`."""
    turn: int | None = None
    """The message's index among those given, from 0."""


class Usage(Value):
    """What extraction cost."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
        )


class Receipt(Value):
    """What adding or extracting one session did."""

    session_id: str
    space: str = ""
    turns: int = 0
    """How many turns were new."""
    pending: bool = False
    unembedded: int = 0
    """From `flush`: its facts and passages with no vector yet. Session "" is `remember`'s facts."""
    added: list[Fact] = []
    replaced: list[Fact] = []
    rejected: list[Rejection] = []
    redacted: list[Redaction] = []
    extractor: str | None = None
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    revision: int | None = None
    """None if nothing was written."""
    notice: str | None = None
    """For the person who spoke: that what was retracted is still stored, and how to erase it."""


class Revision(Value):
    """One committed write."""

    number: int
    recorded_at: datetime
    author: str | None = None
    operation: str


class Snapshot(Value):
    """A named revision, with a note of what the team had left unfinished at the time."""

    name: str
    revision: int
    valid_at: datetime
    recorded_at: datetime
    author: str | None = None
    pending_sessions: int
    open_items: int
    """Handoffs, hazards, debates and objectives."""


class Replacement(Value):
    old: Fact
    new: Fact

    def _repr_row_(self) -> display.Row:
        return {"old": self.old.text, "new": self.new.text, "from": self.new.valid_from}


class Diff(Value):
    """What changed between two views. Corrections are in `replaced`, retractions in `ended`."""

    added: list[Fact] = []
    replaced: list[Replacement] = []
    ended: list[Fact] = []
    reworded: list[Replacement] = []
    """Values that hold in both views, and were restated in other words."""


class Erasure(Value):
    """What an erasure removed, or in a dry run would remove."""

    dry_run: bool
    facts: list[Fact] = []
    passages: list[Source] = []
    sessions: list[str] = []
    entities: list[str] = []
    restated_by: list[Fact] = []
    """Facts that stay, and say the same as an erased one."""
    summaries: list[str] = []
    """The ids of the sessions that lose their summary."""
    labels: int = 0
    """How many records stay, with the name taken out of their metadata or another label."""
    spared: list[str] = []
    """Other names, such as "Ann Lee" for "Ann", whose text stays."""


class Entity(Value):
    """A person, place, organisation or thing, with the other names that stand for it."""

    name: str
    type: str | None = None
    aliases: list[str] = []


class Session(Value):
    """A stored conversation or document, as far as the view that returned it sees."""

    id: str
    space: str = ""
    kind: SessionKind = "conversation"
    document_date: datetime
    recorded_at: datetime
    author: str | None = None
    visibility: Visibility = "team"
    metadata: dict[str, Scalar | list[Scalar]] = {}
    turns: int
    opening: str = ""
    """Its first words, to know it by."""
    messages: list[Message] = []
    """Given by `session`, and left empty by `sessions`."""
