"""Whether a predicate holds one value or many, and on whose word."""

from collections.abc import Iterable
from datetime import datetime

from graphmem.store.lookup import Lookup
from graphmem.store.records import TEAM, PredicateRecord


class Cardinality:
    """Declared beats built-in beats inferred. Inferences that conflict, or none, give many."""

    def __init__(self, lookup: Lookup, known_at: datetime) -> None:
        self._lookup, self._known_at = lookup, known_at

    def load(self, names: Iterable[str | None]) -> None:
        self._lookup.load(Predicate=names)

    def history(self, name: str) -> list[PredicateRecord]:
        return self._lookup.get("Predicate", name)

    def in_force(self, name: str, audience: str) -> list[PredicateRecord]:
        return [
            record
            for record in self.history(name)
            if record.in_force(self._known_at) and record.audience in (TEAM, audience)
        ]

    def many(self, name: str | None, audience: str = TEAM) -> bool:
        """A slot with no predicate holds one value."""
        if name is None:
            return False
        records = self.in_force(name, audience)
        for source in "declared", "built-in":
            if given := [record for record in records if record.source == source]:
                return max(given, key=lambda record: record.revision).many
        inferred = [record.many for record in records if record.source == "inferred"]
        return any(inferred) or not inferred
