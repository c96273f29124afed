"""The input and output of the timeline function."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

FOREVER = datetime(9999, 12, 31, tzinfo=UTC)
"""An open end, on either clock."""

Effect = Literal["replaces", "ends", "corrects", "retracts"]
Span = tuple[datetime, datetime]


class Strike(NamedTuple):
    """What was never true: a claim by id, else the latest with this value, else the latest."""

    id: str | None
    value: str | None
    effect: Effect


@dataclass(frozen=True, slots=True)
class Claim:
    """That a value holds, or with `ends` that it stops. An ending with no value ends any."""

    id: str
    value: str | None
    said: datetime
    order: tuple[int, ...] = ()
    """Where its text was stored: breaks ties between equal `said`s."""
    stated_start: datetime | None = None
    stated_end: datetime | None = None
    ongoing: bool = False
    ends: bool = False
    supersedes: str | None = None
    strike: Strike | None = None
    limit: datetime = FOREVER
    """The end of the state that this one extends."""
    within: tuple[Span, ...] | None = None
    """For a derived claim: the spans in which all its premises hold."""
    published: tuple[Span, ...] | None = None
    """For a document's claim: the spans in which an edition has its passage."""
    words: str = ""
    """Its text, by which a restatement is known to be in other words."""

    @property
    def rank(self) -> tuple[datetime, tuple[int, ...]]:
        return self.said, self.order

    @property
    def start(self) -> datetime:
        return self.stated_start or self.said

    @property
    def stop(self) -> datetime:
        return min(self.stated_end or FOREVER, self.limit)

    @property
    def lapses(self) -> bool:
        """Whether it vouches for its span, and says nothing against the time after."""
        return self.published is not None and not self.ends

    @property
    def effect(self) -> Effect:
        return "ends" if self.ends and self.supersedes is None else "replaces"

    def vouches(self, moment: datetime) -> bool:
        """Whether it speaks for this moment, which is at or after its start."""
        if moment >= self.stop:
            return False
        return (
            bool(self.stated_end) or moment == self.start or (self.ongoing and moment <= self.said)
        )

    def denies(self, other: "Claim") -> bool:
        """Whether the two cannot both be right about one moment."""
        if self.ends == other.ends:
            return not self.ends and (self.value != other.value or self.supersedes == other.id)
        return self.value == other.value or self.value is None or other.value is None


@dataclass(slots=True)
class Interval:
    """The half-open span in which `claim`'s value holds. `support` includes its restatements."""

    claim: Claim
    start: datetime
    end: datetime = FOREVER
    closed_by: Claim | None = None
    support: set[str] = field(default_factory=set)

    def yields_to(self, claim: Claim) -> bool:
        return claim.denies(self.claim) or (
            claim.supersedes in self.support and claim.id not in self.support
        )


class Link(NamedTuple):
    """An UPDATES relationship."""

    newer: str
    older: str
    effect: Effect


@dataclass
class Timeline:
    intervals: list[Interval] = field(default_factory=list)
    links: set[Link] = field(default_factory=set)
    standing: list[Claim] = field(default_factory=list)
    """The claims left after corrections and retractions, with any dates they inherited."""
    struck: list[Claim] = field(default_factory=list)
    """The others that had a value or an ending, likewise."""
