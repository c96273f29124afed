"""Who is reading what, and at which point on each clock."""

from dataclasses import dataclass, replace
from datetime import datetime

from graphmem.store.base import Store
from graphmem.store.head import latest, now
from graphmem.store.reading import Reading
from graphmem.store.records import SpaceRecord, audience_of
from graphmem.text import is_the_users


@dataclass(frozen=True)
class Scope:
    """A node is in scope if it is visible to `reader` and its `recorded_at <= known_at`.

    `known_at` is never after the latest revision, so the same scope always reads the same rows.
    """

    store: Store
    head: SpaceRecord
    """The space as it was a moment ago: its latest `revision`, its `epoch`, its `embedder`."""
    reader: str | None
    valid_at: datetime
    known_at: datetime
    has_zone: bool = False
    """Whether the caller gave `valid_at`, so that its zone is the caller's."""
    also: tuple[SpaceRecord, ...] = ()
    """The spaces that are read beside it."""

    @classmethod
    def present(
        cls, store: Store, head: SpaceRecord, reader: str | None, *also: SpaceRecord
    ) -> "Scope":
        """Now, by all that is known."""
        newest = max((head, *also), key=latest)
        return cls(store, head, reader, now(newest), latest(newest), also=also)

    @property
    def heads(self) -> tuple[SpaceRecord, ...]:
        return self.head, *self.also

    def each(self, *about: str | None) -> list["Scope"]:
        """A scope for each space that may know of these names. The user is the first space's."""
        heads = [self.head] if any(map(is_the_users, filter(None, about))) else self.heads
        return [replace(self, head=head, also=()) for head in heads]

    @property
    def space(self) -> str:
        return self.head.id

    @property
    def audience(self) -> str:
        """The reader's own audience; "team" for a reader with no name."""
        return audience_of(self.reader)

    def reading(self) -> Reading:
        return Reading(self.store.read, self.head, self.known_at, self.reader, None, self.valid_at)
