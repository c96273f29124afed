"""Facts with their Edges and Verdicts, as one reader knows them at one moment of system time.

Nothing is decided here: it only looks up what the writes recorded.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import NamedTuple

from graphmem.errors import InputError, NotFoundError
from graphmem.kinds import KINDS, Kind
from graphmem.store.aliases import Aliases, slot_of
from graphmem.store.base import Runner
from graphmem.store.editions import Documents
from graphmem.store.record_versions import bring_metadata_up_to
from graphmem.store.records import EdgeRecord, FactRecord, SpaceRecord, VerdictRecord, audience_of
from graphmem.store.timelines import Timelines
from graphmem.temporal.claims import FOREVER
from graphmem.temporal.verdicts import Outcome
from graphmem.text import storable


@dataclass
class SettledFact:
    """A fact, and what became of it."""

    record: FactRecord
    verdicts: list[VerdictRecord]
    edges: list[EdgeRecord]
    """Those that it opened or restates, oldest first."""
    same_value: Callable[[], list[EdgeRecord]]
    """Reads all the Edges of its value, of which a long slot may have many."""
    newer: list[str]
    older: list[str]
    """The ids of the facts at the other end of its UPDATES links."""

    @property
    def lasting(self) -> list[EdgeRecord]:
        """`edges`, then those of the same value that follow with no gap, like a taken handoff."""
        if not self.edges or self.edges[-1].valid_to == FOREVER:
            return self.edges
        return _continued(self.edges, self.same_value())

    @property
    def outcome(self) -> Outcome | None:
        return min((verdict.outcome for verdict in self.verdicts), default=None)

    @property
    def corrected_by(self) -> set[str]:
        return {v.by for v in self.verdicts if v.outcome == "corrected" and v.by}

    @property
    def struck(self) -> bool:
        return self.outcome in ("corrected", "retracted", "withdrawn", "disowned")


class Version(NamedTuple):
    """An Edge, and the fact that opened it."""

    fact: FactRecord
    edge: EdgeRecord
    rewordings: list[VerdictRecord]
    """The verdicts of the facts that restate it in other words."""


class Connection(NamedTuple):
    """What a fact that holds joins: its subject and value, or with no triple, all it mentions.

    Connections sort in the order that their facts were stored.
    """

    source_revision: int
    position: int
    fact_id: str
    nodes: frozenset[str]
    """The ids of entities and values, after merges."""
    value: str | None
    """Which of them is its value."""
    value_name: str | None


class Reading:
    def __init__(
        self,
        run: Runner,
        head: SpaceRecord,
        known_at: datetime,
        reader: str | None,
        aliases: Aliases | None = None,
        valid_at: datetime | None = None,
    ) -> None:
        self.run, self.head, self.known_at, self.reader = run, head, known_at, reader
        self.audience = audience_of(reader)
        self.aliases = aliases or Aliases(run, head, known_at)
        self._timelines = Timelines(run, head, reader)
        self._documents, self._valid_at = Documents(run, known_at), valid_at

    def fact(self, fact_id: str) -> SettledFact:
        if not isinstance(fact_id, str):
            raise InputError(f"give a fact's id, as in fact.id, not a {type(fact_id).__name__}")
        if found := self.facts([storable(fact_id)]).get(fact_id):
            return found
        raise NotFoundError(f"no fact {fact_id!r} in space {self.head.id!r}")

    def facts(self, ids: Iterable[str]) -> dict[str, SettledFact]:
        """Those of these facts that exist for this reader, in the order asked."""
        ids = list(dict.fromkeys(ids))
        if not ids:
            return {}
        rows = self.run("read/facts", ids=ids, space=self.head.id, knownAt=self.known_at)
        found = [(FactRecord.model_validate(row["fact"]), row) for row in rows]
        found = [(record, row) for record, row in found if record.visible_to(self.reader)]
        self.aliases.load(i for record, _ in found for i in (record.slot, record.value_id))
        self._as_published(record for record, _ in found)
        keys = {record.id: self.key(record) for record, _ in found}
        self._timelines.load(slot for slot, _ in keys.values())
        edges = cache(lambda: self._edges(set(keys.values())))

        def same_value(key: tuple[str, str]) -> Callable[[], list[EdgeRecord]]:
            return lambda: edges()[key]

        settled = {}
        for record, row in found:
            slot = keys[record.id][0]
            verdicts = self._followed(map(VerdictRecord.model_validate, row["verdicts"]))
            rows = sorted(row["opened"] + row["restated"], key=lambda edge: edge["validFrom"])
            own = [EdgeRecord.model_validate(e) for e in rows if self._follows(slot, e["audience"])]
            newer, older = (
                [i for i, audience in row[end] if self._follows(slot, audience)]
                for end in ("newer", "older")
            )
            lasting = same_value(keys[record.id])
            settled[record.id] = SettledFact(record, verdicts, own, lasting, newer, older)
        return {i: settled[i] for i in ids if i in settled}

    def versions(
        self,
        valid_at: datetime | None,
        subject: str | None = None,
        predicate: str | None = None,
        kinds: Sequence[Kind] = (),
        openers: Collection[str] | None = None,
        topics: Sequence[tuple[str, str]] = (),
    ) -> list[Version]:
        """The Edges that hold at `valid_at`, or all of them; oldest first.

        `openers` chooses them by the ids of their facts, in place of a subject. So do `topics`,
        by the ids of their subjects and their predicates.
        """
        subjects = self.entities_named(subject)
        topics = [*topics, *((s, predicate) for s in subjects if predicate)]
        rows = self.run(
            "read/versions",
            space=self.head.id,
            topics=[slot_of(s, p) for s, p in topics],
            subjects=[] if predicate else subjects,
            kinds=[] if subjects or topics or openers is not None else list(kinds or KINDS),
            openers=list(openers or ()),
            predicate=predicate,
            validAt=valid_at,
            knownAt=self.known_at,
        )
        self._timelines.load(row["edge"]["slot"] for row in rows)
        found = []
        for row in rows:
            edge = EdgeRecord.model_validate(row["edge"])
            if self._follows(edge.slot, edge.audience) and (not kinds or edge.kind in kinds):
                verdicts = map(VerdictRecord.model_validate, row["rewordings"])
                rewordings = [verdict for verdict in verdicts if verdict.restates(edge)]
                found.append(Version(FactRecord.model_validate(row["fact"]), edge, rewordings))
        self._as_published(version.fact for version in found)
        return sorted(found, key=lambda version: (version.edge.valid_from, version.fact.rank))

    def connections(self, valid_at: datetime, nodes: set[str]) -> list[Connection]:
        """Those that hold at `valid_at` and have any of these nodes."""
        if not nodes:
            return []
        self.aliases.load(nodes)
        ids = [member for node in nodes for member in self.aliases.members(node)]
        rows = self.run("read/connections", ids=ids, validAt=valid_at, knownAt=self.known_at)
        self._timelines.load(row["slot"] for row in rows)
        rows = [row for row in rows if self._follows(row["slot"], row["audience"])]
        self.aliases.load(i for row in rows for i in row["mentions"] or ())
        found = []
        for row in rows:
            mentions = map(self.aliases.root, row["mentions"] or ())
            joined = frozenset(filter(None, (row["subject"], row["value"], *mentions)))
            if not joined.isdisjoint(nodes):
                stored = row["heard"], row["position"], row["factId"]
                found.append(Connection(*stored, joined, row["value"], row["valueName"]))
        return found

    def support(self, edges: Sequence[EdgeRecord]) -> dict[str, list[FactRecord]]:
        """For each Edge, by id: the facts that opened and restate it, in the order said."""
        openers = list({edge.fact_id for edge in edges})
        rows = self.run("read/restatements", ids=openers, knownAt=self.known_at) if edges else []
        by_opener = {row["fact"]["id"]: row for row in rows}
        found = {}
        for edge in edges:
            row = by_opener[edge.fact_id]
            facts = [f for v, f in row["restatements"] if VerdictRecord(**v).restates(edge)]
            records = map(FactRecord.model_validate, [row["fact"], *facts])
            found[edge.id] = sorted(records, key=lambda fact: fact.rank)
        self._as_published(fact for facts in found.values() for fact in facts)
        return found

    def entities_named(self, name: str | None) -> list[str]:
        if not name:
            return []
        aliases, asked = self.aliases, (self.head.id, name, self.reader)
        records = (aliases.root(alias.target) for alias in aliases.of_records(*asked))
        return list(dict.fromkeys([*aliases.named(*asked), *records]))

    def key(self, record: FactRecord) -> tuple[str, str]:
        """The fact's slot and value, after merges."""
        return self.aliases.slot(record.slot), self.aliases.root(record.value_id)

    def _as_published(self, facts: Iterable[FactRecord]) -> None:
        if self._valid_at:  # A write has none, and needs the facts as they are stored.
            self._documents.bring_up_to(self._valid_at, facts := list(facts))
            bring_metadata_up_to(self.run, self._valid_at, self.known_at, facts)

    def _edges(self, keys: set[tuple[str, str]]) -> dict[tuple[str, str], list[EdgeRecord]]:
        wanted = [{"slot": slot, "value": value} for slot, value in keys]
        rows = self.run("read/edges", keys=wanted, knownAt=self.known_at) if keys else []
        edges = defaultdict(list)
        for row in sorted(rows, key=lambda row: row["edge"]["validFrom"]):
            edge = EdgeRecord.model_validate(row["edge"])
            if self._follows(edge.slot, edge.audience):
                edges[edge.slot, edge.value_id].append(edge)
        return edges

    def _followed(self, verdicts: Iterable[VerdictRecord]) -> list[VerdictRecord]:
        return [verdict for verdict in verdicts if self._follows(verdict.slot, verdict.audience)]

    def _follows(self, slot: str, audience: str) -> bool:
        return self._timelines.follows(slot, audience, self.known_at)


def _continued(edges: list[EdgeRecord], same_value: list[EdgeRecord]) -> list[EdgeRecord]:
    following = {edge.valid_from: edge for edge in same_value}
    lasting = list(edges)
    while lasting and (edge := following.get(lasting[-1].valid_to)):
        lasting.append(edge)
    return lasting
