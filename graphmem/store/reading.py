"""Facts and their Edges, as one reader knows them at one moment of system time."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from graphmem.errors import InputError, NotFoundError
from graphmem.store.aliases import Aliases
from graphmem.store.base import Runner
from graphmem.store.covering import covering
from graphmem.store.records import TEAM, EdgeRecord, FactRecord, SpaceRecord, audience_of
from graphmem.temporal.claims import Effect
from graphmem.text import storable


@dataclass
class Held:
    """A fact, the intervals it supports, and its UPDATES links by the id of the other end."""

    record: FactRecord
    edges: list[EdgeRecord]
    lasting: list[EdgeRecord]
    """`edges`, and the rewordings of the same value that carry on from them."""
    newer: dict[str, Effect]
    older: dict[str, Effect]

    @property
    def struck(self) -> bool:
        return any(effect in ("corrects", "retracts") for effect in self.newer.values())


class Reading:
    def __init__(
        self,
        run: Runner,
        head: SpaceRecord,
        known_at: datetime,
        reader: str | None,
        aliases: Aliases | None = None,
    ) -> None:
        self.run, self.head, self.known_at, self.reader = run, head, known_at, reader
        self.audience = audience_of(reader)
        self.aliases = aliases or Aliases(run, head, known_at)

    def fact(self, fact_id: str) -> Held:
        if not isinstance(fact_id, str):
            raise InputError(f"give a fact's id, as in fact.id, not a {type(fact_id).__name__}")
        if held := self.facts([storable(fact_id)]).get(fact_id):
            return held
        raise NotFoundError(f"no fact {fact_id!r} in space {self.head.id!r}")

    def facts(self, ids: Iterable[str]) -> dict[str, Held]:
        """Those of these facts that exist for this reader, in the order asked."""
        ids = list(dict.fromkeys(ids))
        if not ids:
            return {}
        rows = self.run("read/facts", ids=ids, space=self.head.id, knownAt=self.known_at)
        found = [(FactRecord.model_validate(row["fact"]), row) for row in rows]
        found = [(record, row) for record, row in found if record.visible_to(self.reader)]
        self.aliases.load(i for record, _ in found for i in (record.slot, record.value_id))
        keys = {record.id: self.key(record) for record, _ in found}
        own = self._overlaid(slot for slot, _ in keys.values())
        edges = self._edges(set(keys.values()), own)
        held = {}
        for record, row in found:
            audience = self.audience if keys[record.id][0] in own else TEAM
            newer = {i: effect for i, effect, to in row["newer"] if to == audience}
            older = {i: effect for i, effect, to in row["older"] if to == audience}
            held[record.id] = item = Held(record, [], [], newer, older)
            if not item.struck:
                item.edges = covering(record, edges[keys[record.id]])
                item.lasting = _carried_on(item.edges, edges[keys[record.id]])
        return {i: held[i] for i in ids if i in held}

    def key(self, record: FactRecord) -> tuple[str, str]:
        """The fact's slot and value, after merges."""
        return self.aliases.slot(record.slot), self.aliases.root(record.value_id)

    def readable(self, edges: list[EdgeRecord]) -> list[EdgeRecord]:
        """In a slot where the reader has a timeline of their own, the team's is not theirs."""
        return self._of_audience(edges, self._overlaid(e.slot for e in edges))

    def restatements(self, edges: list[EdgeRecord]) -> dict[str, list[FactRecord]]:
        """For each Edge, by id, every fact that supports it, in the order said."""
        values = [
            {"slot": slot, "value": value}
            for key in {(edge.slot, edge.value_id) for edge in edges}
            for slot in self.aliases.spellings(key[0])
            for value in self.aliases.members(key[1])
        ]
        claims = defaultdict(list)
        rows = self.run("read/claims", ids=[], slots=[], values=values, knownAt=self.known_at)
        for row in {row["fact"]["id"]: row for row in rows}.values():
            record = FactRecord.model_validate(row["fact"])
            struck = any(
                effect in ("corrects", "retracts") and audience in (TEAM, self.audience)
                for _, effect, audience in row["links"]
            )
            if record.visible_to(self.reader) and not struck:
                claims[self.key(record)].append(record)
        return {
            edge.id: sorted(
                (f for f in claims[edge.slot, edge.value_id] if covering(f, [edge])),
                key=lambda f: (f.document_date, f.heard, f.position),
            )
            for edge in edges
        }

    def _edges(
        self, keys: set[tuple[str, str]], own: set[str]
    ) -> dict[tuple[str, str], list[EdgeRecord]]:
        wanted = [{"slot": slot, "value": value} for slot, value in keys]
        rows = self.run("read/edges", keys=wanted, knownAt=self.known_at) if keys else []
        edges = defaultdict(list)
        for edge in self._of_audience([EdgeRecord.model_validate(r["edge"]) for r in rows], own):
            edges[edge.slot, edge.value_id].append(edge)
        return edges

    def _of_audience(self, edges: list[EdgeRecord], own: set[str]) -> list[EdgeRecord]:
        return [e for e in edges if e.audience == (self.audience if e.slot in own else TEAM)]

    def _overlaid(self, slots: Iterable[str]) -> set[str]:
        if self.reader is None or not self.head.has_overlays:
            return set()
        rows = self.run("read/overlays", slots=list(set(slots)), knownAt=self.known_at)
        return {row["slot"] for row in rows if row["audience"] == self.audience}


def _carried_on(edges: list[EdgeRecord], same_value: list[EdgeRecord]) -> list[EdgeRecord]:
    following = {edge.valid_from: edge for edge in same_value}
    lasting = list(edges)
    while lasting and (edge := following.get(lasting[-1].valid_to)):
        lasting.append(edge)
    return lasting
