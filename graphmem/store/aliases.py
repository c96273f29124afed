"""Which names stand for one entity, at one moment of system time."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from graphmem.store.base import Runner
from graphmem.store.records import AliasRecord, SpaceRecord
from graphmem.text import accents, accents_differ, digest, normalise

_PREDICATE_ID = re.compile("P[0-9a-f]{20}")


def name_id(space: str, name: str) -> str:
    """The id of a name: that of the entity it first denotes, and what a value is compared by."""
    return digest(space, "name", normalise(name))


def spelling_id(base: str, name: str) -> str:
    """The id of a name whose `name_id` is taken by one with other accents: Hưng, after Hùng."""
    return digest(base, accents(name))


def predicate_id(predicate: str) -> str:
    """What stands for a predicate in slots and indexes. It takes a name, or such an id."""
    return predicate if _PREDICATE_ID.fullmatch(predicate) else f"P{digest(predicate)}"


def slot_of(subject_id: str, predicate: str) -> str:
    return f"{subject_id}/{predicate_id(predicate)}"


def predicate_of(slot: str) -> str | None:
    """The id of its predicate, or None for a fact's own slot."""
    return slot.partition("/")[2] or None


class Aliases:
    """Reads aliases as they are asked for. Facts keep names as spoken; merges apply on top."""

    def __init__(self, run: Runner, head: SpaceRecord, known_at: datetime) -> None:
        self._run, self._any, self._known_at = run, head.has_aliases, known_at
        self._loaded: set[str] = {""}
        self._from: dict[str, dict[str, AliasRecord]] = defaultdict(dict)
        self._to: dict[str, dict[str, AliasRecord]] = defaultdict(dict)

    def load(self, ids: Iterable[str | None]) -> None:
        """Fetch these names (or these slots' subjects) and all that connects to them, at once."""
        wanted = {i.partition("/")[0] for i in ids if i} - self._loaded if self._any else set()
        while wanted:
            self._loaded |= wanted
            rows = self._run("read/aliases", ids=list(wanted))
            found = [AliasRecord.model_validate(row["alias"]) for row in rows]
            for alias in found:
                if alias.id not in self._from[alias.source]:
                    self.add(alias)
            wanted = {i for alias in found for i in (alias.source, alias.target)} - self._loaded

    def add(self, alias: AliasRecord) -> None:
        self._from[alias.source][alias.id] = self._to[alias.target][alias.id] = alias

    def history(self, source: str) -> list[AliasRecord]:
        """Every alias from this name, in force or not, by anyone. Records' names are apart."""
        self.load([source])
        found = (alias for alias in self._from.get(source, {}).values() if not alias.record)
        return sorted(found, key=lambda alias: alias.revision)

    def of_records(self, space: str, name: str, reader: str | None) -> list[AliasRecord]:
        """The aliases to the records that have had this name."""
        self.load([source := name_id(space, name)])
        return [
            alias
            for alias in self._from.get(source, {}).values()
            if alias.record and alias.in_force(self._known_at) and alias.visible_to(reader)
            if not accents_differ(alias.name, name)
        ]

    def of(self, source: str, reader: str | None = None) -> list[AliasRecord]:
        """The aliases from this name that are in force for the reader."""
        known = self._known_at
        return [a for a in self.history(source) if a.in_force(known) and a.visible_to(reader)]

    def merge_of(self, source: str) -> AliasRecord | None:
        return next((alias for alias in self.of(source) if alias.merges), None)

    def root(self, entity_id: str) -> str:
        while merge := self.merge_of(entity_id):
            entity_id = merge.target
        return entity_id

    def name(self, entity_id: str, spoken: str) -> str:
        while merge := self.merge_of(entity_id):
            entity_id, spoken = merge.target, merge.target_name
        return spoken

    def merged_into(self, target: str) -> list[AliasRecord]:
        """The merges that lead to this entity, however indirectly."""
        self.load([target])
        found: list[AliasRecord] = []
        reached = [target]
        for entity_id in reached:
            for alias in self._to.get(entity_id, {}).values():
                if alias.merges and alias.in_force(self._known_at):
                    found.append(alias)
                    if alias.source not in reached:
                        reached.append(alias.source)
        return found

    def members(self, root: str) -> list[str]:
        return [root, *(alias.source for alias in self.merged_into(root))]

    def meanings(self, source: str, reader: str | None) -> list[str]:
        """The entities that a reader may mean by a name."""
        ids = [source, *(alias.target for alias in self.of(source, reader))]
        return list(dict.fromkeys(map(self.root, ids)))

    def named(self, space: str, name: str, reader: str | None) -> list[str]:
        """As `meanings`, but a name with accents never means one that has other accents."""
        base = name_id(space, name)
        found = self.of(base, reader)
        respelled = {a.target for a in found if a.target == spelling_id(base, a.name)}
        if not accents(name) or not respelled:
            return self.meanings(base, reader)
        if (own := spelling_id(base, name)) in respelled:
            return self.meanings(own, reader)
        ids = [base, *(alias.target for alias in found if alias.target not in respelled)]
        return list(dict.fromkeys(map(self.root, ids)))

    def slot(self, spoken: str) -> str:
        subject, slash, predicate = spoken.partition("/")
        return slot_of(self.root(subject), predicate) if slash else spoken

    def spellings(self, slot: str) -> list[str]:
        """The slots, as spoken, that make up this one."""
        subject, slash, predicate = slot.partition("/")
        return [slot_of(member, predicate) for member in self.members(subject)] if slash else [slot]
