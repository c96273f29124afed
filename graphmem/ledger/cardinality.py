"""Whether a predicate holds one value or many, and on whose word."""

from collections.abc import Iterable
from datetime import datetime

from graphmem.store.aliases import predicate_id
from graphmem.store.base import Runner
from graphmem.store.records import TEAM, PredicateRecord


class Cardinality:
    """Declared beats built-in beats inferred. Inferences that conflict, or none, give many."""

    def __init__(self, run: Runner, space: str, known_at: datetime) -> None:
        self._run, self._space, self._known_at = run, space, known_at
        self._records: dict[str, list[PredicateRecord]] = {}

    def load(self, names: Iterable[str | None]) -> None:
        if wanted := list({predicate_id(name) for name in names if name} - self._records.keys()):
            self._records |= {name: [] for name in wanted}
            for row in self._run("read/predicates", space=self._space, names=wanted):
                record = PredicateRecord.model_validate(row["predicate"])
                self._records[predicate_id(record.name)].append(record)

    def history(self, name: str) -> list[PredicateRecord]:
        self.load([name])
        return self._records[predicate_id(name)]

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
