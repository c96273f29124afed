"""The entities that a reader knows of, with their types and aliases."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping

from graphmem.model import Entity
from graphmem.query.scope import Scope
from graphmem.store.aliases import Aliases
from graphmem.store.records import AliasRecord, EntityRecord, FactRecord
from graphmem.text import normalise

_Description = tuple[str, str, str | None]
"""An entity's id, name and type."""


def entities(scope: Scope) -> list[Entity]:
    """By name. An entity that is merged into another is one of that one's aliases."""
    clocks = {"validAt": scope.valid_at, "knownAt": scope.known_at}
    rows = defaultdict(list)
    for row in scope.store.read("read/names", space=scope.space, reader=scope.reader, **clocks):
        rows[row["label"]].append(row["node"])
    records = {node["id"]: EntityRecord.model_validate(node) for node in rows["Entity"]}
    team = [record for record in records.values() if record.visibility == "team"]
    facts = sorted(map(FactRecord.model_validate, rows["Fact"]), key=lambda f: (f.revision, f.rank))
    private = [entity for fact in facts for entity in _described_by(fact, records)]
    named = {node["id"] for node in rows["Named"]} | {i for i, _, _ in private}
    named |= {record.id for record in team if record.recorded_at <= scope.valid_at}

    aliases = scope.reading().aliases
    aliases.load(named)
    described: dict[str, list[_Description]] = {aliases.root(i): [] for i in named}
    team.sort(key=lambda record: (record.revision, record.name))
    for entity in [(r.id, r.name, r.type_at(scope.known_at)) for r in team] + private:
        described.get(aliases.root(entity[0]), []).append(entity)
    other_names = _other_names(scope, aliases, list(map(AliasRecord.model_validate, rows["Alias"])))
    found = [_entity(i, known, other_names[i]) for i, known in described.items() if known]
    return sorted(found, key=lambda entity: (normalise(entity.name), entity.type or ""))


def _entity(root: str, descriptions: list[_Description], other_names: list[str]) -> Entity:
    """Its own name and type come before those of the entities that are merged into it."""
    _, names, types = zip(*sorted(descriptions, key=lambda found: found[0] != root), strict=True)
    aliases = {normalise(name): name for name in other_names}
    aliases.pop(normalise(names[0]), None)
    return Entity(
        name=names[0],
        type=next(filter(None, types), None),
        aliases=[aliases[key] for key in sorted(aliases)],
    )


def _other_names(
    scope: Scope, aliases: Aliases, records: list[AliasRecord]
) -> dict[str, list[str]]:
    names = defaultdict(list)
    for alias in sorted(records, key=lambda alias: alias.revision):
        if alias.in_force(scope.known_at) and alias.visible_to(scope.reader):
            names[aliases.root(alias.target)].append(alias.name)
    return names


def _described_by(fact: FactRecord, records: Mapping[str, EntityRecord]) -> Iterator[_Description]:
    """The entities of a private fact, as its author named them."""
    if fact.private_entities:
        yield from json.loads(fact.private_entities)
        return
    for entity_id in fact.entity_ids:  # Format 1 did not store them with the fact.
        if (record := records.get(entity_id)) and record.audience == fact.audience:
            yield entity_id, record.name, record.type
        elif entity_id == fact.subject_id and fact.subject:
            yield entity_id, fact.subject, None
