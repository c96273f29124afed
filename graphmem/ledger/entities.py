"""Entity resolution, by normalised name, alias and type. When in doubt, two stay apart."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from graphmem.errors import InputError, NotFoundError
from graphmem.ledger.settle import settle
from graphmem.ledger.write import Write
from graphmem.model import Visibility
from graphmem.protocols import Mention
from graphmem.store.aliases import name_id, spelling_id
from graphmem.store.records import AliasRecord, EntityRecord
from graphmem.text import USER, accents, accents_differ, digest, normalise

# Extractors disagree about whether Redis is a product or a project; only these types tell
# namesakes apart.
_FAMILIES = {"person": "being", "animal": "being", "place": "place", "organisation": "body"}
_QUALIFIED = re.compile(r"(\S+) \(.+\)")


def first_name(name: str) -> str | None:
    """ "Anna", from "Anna (user's colleague)"."""
    return found[1] if (found := _QUALIFIED.fullmatch(name)) else None


class EntityName(NamedTuple):
    id: str
    name: str


class Entities:
    """Resolves the names in one write, creating the entities and aliases that are new.

    Only the team's entities are consulted, so nothing private ever shapes another's names.
    """

    def __init__(self, write: Write, author: str | None, visibility: Visibility) -> None:
        self._write, self._author, self._visibility = write, author, visibility
        self._reader = author if visibility == "private" else None
        self._resolved: dict[str, EntityName] = {}
        self._types: dict[str, str | None] = {}
        self._new_names: dict[str, str] = {}
        """By id, the names that this write makes into entities of the team's."""
        self.touched: set[str] = set()
        """The slots that this write's merges and new entities affect."""

    def introduce(self, mention: Mention) -> None:
        """Resolve an extractor's entity, and record its aliases."""
        shared = first_name(mention.name)
        names = sorted(
            [mention.name, *(a for a in mention.aliases if a != shared)], key=_as_a_title
        )
        entity = self.resolve(names[0], mention.type)
        if shared:
            self._look_up_by(name_id(self._write.space, shared), shared, entity)
        for name in names[1:]:
            self._alias(name, entity, mention.type)

    def retype(self, mention: Mention) -> None:
        """Give an entity the type that a caller states. Past views keep the one that it had."""
        entity = self._team(self._write.aliases.root(self.resolve(mention.name).id))
        if entity and entity.type != mention.type and self._visibility == "team":
            now = self._write.recorded_at
            former = [*json.loads(entity.former_types or "[]"), (entity.type, now.isoformat())]
            entity.type, entity.former_types = mention.type, json.dumps(former, ensure_ascii=False)
            self._write.put("Entity", entity)

    def name_record(self, record: str, id: str, name: str) -> None:
        """Let a name find a record. It is no merge, since two records may share a name."""
        space, aliases = self._write.space, self._write.aliases
        if all(alias.record != record for alias in aliases.of_records(space, name, self._reader)):
            self._record(name_id(space, name), name, self.resolve(id), merges=False, record=record)

    def id_of(self, name: str) -> str:
        """What a name or a value is compared by."""
        base = name_id(self._write.space, name)
        if not accents(name):
            return base
        first = self._stored(base) or self._write.aliases.merge_of(base)
        taken = first and first.visible_to(self._reader) and accents_differ(first.name, name)
        own, lookups = spelling_id(base, name), self._write.aliases.of(base, self._reader)
        return own if taken or any(alias.target == own for alias in lookups) else base

    def find(self, name: str) -> EntityName | None:
        """The entity of this name, if there is one already."""
        base = self.id_of(name)
        if base in self._resolved or self._team(base) or self._write.aliases.of(base, self._reader):
            return self.resolve(name)
        return None

    def resolve(self, name: str, kind: str | None = None) -> EntityName:
        base = self._spelled(name)
        if base not in self._resolved:
            aliases = self._write.aliases.of(base, self._reader)
            private = [a for a in aliases if a.visibility == "private" and not _is_namesake(a)]
            own = private[-1] if private else None
            if own:
                entity = EntityName(own.target, own.target_name)
            elif any(alias.ambiguous for alias in aliases):
                entity = self._namesake(base, name, "unclear", kind)
            elif normalise(name) != USER and _differ(self._team(base), kind):
                entity = self._namesake(base, name, _FAMILIES[kind or ""], kind)
            else:
                entity = self._ensure(base, name, kind)
            self._resolved[base], self._types[entity.id] = entity, kind
        return self._resolved[base]

    def described(self, named: Iterable[EntityName | None]) -> str | None:
        """The `private_entities` of a fact that names these."""
        found = [(*entity, self._types[entity.id]) for entity in dict.fromkeys(named) if entity]
        return json.dumps(found, ensure_ascii=False) if self._visibility == "private" else None

    def link_earlier_values(self) -> None:
        """Join the new entities to the facts that have them as values, whichever came first."""
        write = self._write
        rows = write.run("read/unlinked", ids=list(self._new_names)) if self._new_names else []
        for row in rows:
            self._ensure(row["entity"], self._new_names[row["entity"]], None)
            self.touched.add(row["slot"])
        if rows:
            write.flush()
            write.records = None
            write.run("write/object_links", ids=[row["id"] for row in rows], at=write.recorded_at)

    def merge(self, name: str, into: str) -> None:
        aliases = self._write.aliases
        source, target = self._existing(name), self._existing(into)
        root = aliases.root(source.id)
        if root != aliases.root(target.id):
            self._join(root, aliases.name(source.id, source.name), target)

    def unmerge(self, name: str) -> None:
        write = self._write
        merge = write.aliases.merge_of(self.id_of(name))
        if merge is None:
            raise NotFoundError(f"{name!r} is not merged into another entity")
        self._touch(merge.source)
        self.touched |= {write.aliases.slot(slot) for slot in self.touched}
        write.run("write/alias_expiry", source=merge.source, ids=[merge.id], now=write.recorded_at)
        merge.expired_at, write.changed = write.recorded_at, True
        self._list_aliases(merge.source)
        self._list_aliases(write.aliases.root(merge.target))

    def _existing(self, name: str) -> EntityName:
        if entity := self.find(name):
            return entity
        raise NotFoundError(f"no entity named {name!r} in space {self._write.space!r}")

    def _spelled(self, name: str) -> str:
        """`id_of` a name that is to be stored. Without its accents, it finds every bearer."""
        own = self.id_of(name)
        self._look_up_by(name_id(self._write.space, name), name, EntityName(own, name))
        return own

    def _look_up_by(self, source: str, name: str, entity: EntityName) -> None:
        aliases = self._write.aliases
        if entity.id != source and aliases.root(entity.id) not in aliases.meanings(
            source, self._reader
        ):
            self._record(source, name, entity, merges=False)

    def _alias(self, name: str, entity: EntityName, kind: str | None) -> None:
        aliases, source = self._write.aliases, self._spelled(name)
        if aliases.root(entity.id) in aliases.meanings(source, self._reader):
            return
        if _differ(self._team(source), kind):
            return
        earlier = [alias for alias in aliases.history(source) if alias.visibility == "team"]
        if self._visibility == "private":
            self._record(source, name, entity, merges=False)
        elif aliases.merge_of(source):
            self._record(source, name, entity, merges=False, ambiguous=True)
        elif not earlier:  # A merge that was undone stays undone.
            self._join(source, name, entity)
            self._new_names[source] = name

    def _join(self, source: str, name: str, target: EntityName) -> None:
        self._touch(source)
        self._record(source, name, target, merges=True)
        self._list_aliases(self._write.aliases.root(target.id))

    def _touch(self, source: str) -> None:
        for row in self._write.run("read/named", ids=self._write.aliases.members(source)):
            self.touched.update(filter(None, (row["slot"], row["targetSlot"])))

    def _record(
        self,
        source: str,
        name: str,
        target: EntityName,
        *,
        merges: bool,
        ambiguous: bool = False,
        record: str | None = None,
    ) -> None:
        write = self._write
        alias = AliasRecord(
            id=digest(source, target.id, write.revision),
            **write.stamp,
            author=self._author,
            visibility=self._visibility,
            name=name,
            source=source,
            target=target.id,
            target_name=target.name,
            merges=merges,
            ambiguous=ambiguous,
            record=record,
        )
        write.aliases.add(alias)
        write.put("Alias", alias)
        write.head.has_aliases = True

    def _list_aliases(self, entity_id: str) -> None:
        if entity := self._team(entity_id):
            entity.aliases = [alias.name for alias in self._write.aliases.merged_into(entity_id)]
            self._write.put("Entity", entity)

    def _namesake(self, base: str, name: str, family: str, kind: str | None) -> EntityName:
        entity = self._ensure(digest(base, family), name, kind)
        self._look_up_by(base, name, entity)
        return entity

    def _ensure(self, entity_id: str, name: str, kind: str | None) -> EntityName:
        entity = self._team(entity_id)
        if entity is None and (self._visibility == "team" or not self._stored(entity_id)):
            created = EntityRecord(
                id=entity_id,
                **self._write.stamp,
                author=self._author,
                visibility=self._visibility,
                name=name,
                type=kind,
            )
            self._write.put("Entity", created)
            if self._visibility == "team":
                self._new_names[entity_id] = name
        elif entity and kind and not entity.type and self._visibility == "team":
            entity.type, entity.typed_at = kind, self._write.recorded_at
            self._write.put("Entity", entity)
        return EntityName(entity_id, entity.name if entity else name)

    def _team(self, entity_id: str) -> EntityRecord | None:
        entity = self._stored(entity_id)
        return entity if entity and entity.visibility == "team" else None

    def _stored(self, entity_id: str) -> EntityRecord | None:
        return next(iter(self._write.lookup.get("Entity", entity_id)), None)


def merge(write: Write, name: str, into: str) -> None:
    if normalise(name) == normalise(into) and not accents_differ(name, into):
        raise InputError(f"cannot merge {name!r} into itself")
    entities = Entities(write, write.author, "team")
    entities.merge(name, into)
    settle(write, whole=entities.touched)


def unmerge(write: Write, name: str) -> None:
    entities = Entities(write, write.author, "team")
    entities.unmerge(name)
    settle(write, whole=entities.touched)


def _is_namesake(alias: AliasRecord) -> bool:
    """Whether it only finds a second bearer of the name."""
    respelled = alias.target == spelling_id(alias.source, alias.name)
    return respelled or first_name(alias.target_name) == alias.name


def _as_a_title(name: str) -> tuple[bool, bool]:
    """Sorts an entity's names: the user stays `user`, and "Mia" comes before "user's sister"."""
    return normalise(name) != USER, "'s " in normalise(name)


def _differ(entity: EntityRecord | None, kind: str | None) -> bool:
    families = _FAMILIES.get((entity and entity.type) or ""), _FAMILIES.get(kind or "")
    # A university is a place to one extraction and an organisation to the next.
    return all(families) and families[0] != families[1] and "being" in families
