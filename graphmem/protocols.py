"""The two plug-in points, `Extractor` and `Embedder`, and what crosses them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, Protocol, runtime_checkable

from graphmem.kinds import Kind
from graphmem.model import Alternative, Period, Role, Usage, Value

Action = Literal["assert", "end", "correct", "retract", "forget"]


class Turn(Value):
    """A stored message. `at` is in the speaker's zone, and "I" in the text is `speaker`.

    With the role `document` it is a passage, and "I" is nobody.
    """

    index: int
    role: Role
    speaker: str
    text: str
    at: datetime
    heading: str = ""
    """For a passage: the headings that it is under, which are also the first line of `text`."""


class KnownFact(Value):
    """A fact in force or scheduled, that a candidate may link to by `id`."""

    id: str
    text: str
    kind: Kind = "state"
    subject: str | None = None
    predicate: str | None = None
    value: str | None = None
    author: str | None = None
    speaker: str | None = None
    document_date: datetime | None = None
    event_dates: list[Period] = []
    valid_from: datetime | None = None
    valid_to: datetime | None = None


class Mention(Value):
    """An entity. Someone known by a relation is named or aliased like "user's sister"."""

    name: str
    type: str | None = None
    aliases: list[str] = []
    relation: str | None = None
    """As in "user's friend", which may fit others too. It tells apart people of one first name."""


class Predicate(Value):
    """A vocabulary entry. Stating a value of it ends the same value of its `opposite`."""

    name: str
    many: bool
    description: str = ""
    synonyms: list[str] = []
    opposite: str | None = None
    topics: list[str] = []
    """Wider matters that it belongs to, by which a speaker can ask to have it forgotten."""
    importance: float = 0
    """The least importance that an extracted fact of this predicate has."""


class ExtractionRequest(Value):
    """The turns to extract from, and a bounded selection of what their audience already knows."""

    turns: list[Turn]
    earlier: list[Turn] = []
    """The turns just before, already extracted: for resolving references only."""
    summary: str | None = None
    """The session's summary so far."""
    author: str | None = None
    facts: list[KnownFact] = []
    entities: list[Mention] = []
    predicates: list[Predicate] = []
    entity_types: list[str] = []
    type_descriptions: dict[str, str] = {}
    instructions: str = ""
    """What the vocabulary says to record, or to leave out."""


class Candidate(Value):
    """A proposed fact. Time fields hold phrases copied from the turn; graphmem resolves them.

    A link is the id of a known fact, or "#n" for the candidate at index n of this extraction.
    """

    text: str
    turn: int | None = None
    """The supporting turn's index. If None, it is found from `quote` or `text`."""
    quote: str = ""
    kind: Kind = "state"
    subject: str | None = None
    predicate: str | None = None
    value: str | None = None
    many: bool | None = None
    """Whether a predicate outside the vocabulary holds several values at once."""
    action: Action = "assert"
    """`end`: `value` no longer holds (with no value, none does), or a plan is off. `correct`: an
    earlier claim was never true, and this one takes its place. `retract`: it was never true.
    `forget`: its speaker takes it back."""
    topic: str | None = None
    """With `forget`: a name or a few words. All that the speaker said on it is retracted."""
    old_value: str | None = None
    """The value that this corrects or takes over from, if the turn names it."""
    tense: Literal["past", "present", "future"] = "present"
    """Which side of the turn's date an ambiguous phrase such as "in March" falls on."""
    when: list[str] = []
    since: str | None = None
    until: str | None = None
    ongoing: bool = True
    """False for a state that is over: it then holds during `when`, or is undated history."""
    entities: list[str] = []
    updates: str | None = None
    extends: str | None = None
    derives: list[str] = []
    confidence: float = 1.0
    importance: float = 0.5
    rationale: str | None = None
    alternatives: list[Alternative] = []
    if_forgotten: str | None = None
    recipient: str | None = None


class Extraction(Value):
    """An extractor's proposal. `malformed` describes items it could not shape as candidates."""

    facts: list[Candidate] = []
    entities: list[Mention] = []
    summary: str | None = None
    malformed: list[str] = []
    usage: Usage = Usage()


@runtime_checkable
class Extractor(Protocol):
    """Proposes facts. It may be called from several threads, and never inside a transaction."""

    def extract(self, request: ExtractionRequest) -> Extraction: ...


@runtime_checkable
class Embedder(Protocol):
    """Turns texts into vectors. `name` is recorded in the store, so that spaces never mix."""

    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> Any:
        """Return one vector per text, as a matrix or a list of lists."""
