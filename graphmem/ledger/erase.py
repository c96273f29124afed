"""Erasure: choosing what goes, and removing it for good."""

import json
import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from graphmem.errors import NotFoundError
from graphmem.ledger.entities import USER
from graphmem.ledger.replay import Replay, Survey, slots_of
from graphmem.ledger.tombstones import leave_tombstones
from graphmem.ledger.write import Write
from graphmem.store.base import Row
from graphmem.store.reading import Reading
from graphmem.store.records import (
    TEAM,
    AliasRecord,
    ChunkRecord,
    EntityRecord,
    SessionRecord,
    audience_of,
)
from graphmem.store.sessions import read_sessions, sessions_named
from graphmem.text import normalise

_NOTES = ("rationale", "outcome")
_PROSE = ("text", "subject", "value", "ifForgotten", "speaker", *_NOTES)
_JSON = ("alternatives", "checks")


@dataclass
class Selection:
    """Everything that one erasure removes, by id. It may reach what the reader cannot see."""

    reading: Reading
    survey: Survey
    everything: bool = False
    sessions: list[SessionRecord] = field(default_factory=list)
    facts: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)
    """Endings and retractions that lose only their outcome or reason, so that nothing reopens."""
    chunks: set[str] = field(default_factory=set)
    entities: set[str] = field(default_factory=set)
    aliases: set[str] = field(default_factory=set)
    heirs: dict[str, str] = field(default_factory=dict)
    """Those of `entities` that a private fact still names. Each passes to that fact's author."""

    @property
    def nodes(self) -> dict[str, dict[str, Row]]:
        return self.survey.nodes

    def visible(self, node: Row) -> bool:
        return _audience(node) in (TEAM, self.reading.audience)

    def where(self, label: str, test: Callable[[Row], object]) -> set[str]:
        return {i for i, node in self.nodes[label].items() if test(node)}

    def passages(self) -> list[ChunkRecord]:
        rows = self.reading.run("read/chunks", ids=list(self.chunks))
        chunks = [ChunkRecord.model_validate(row["chunk"]) for row in rows]
        return sorted(chunks, key=lambda chunk: (chunk.revision, chunk.position, chunk.part))


def select(
    reading: Reading, fact_id: str | None, session_id: str | None, entity: str | None
) -> Selection:
    """With none of the three, the whole space."""
    run, space = reading.run, reading.head.id
    chosen = Selection(reading, Survey(run, reading.head))
    if fact_id is not None:
        chosen.facts = {reading.fact(fact_id).record.id}
    elif session_id is not None:
        chosen.sessions = sessions_named(run, space, session_id, reading.reader)
        if not chosen.sessions:
            raise NotFoundError(f"no session {session_id!r} in space {space!r}")
        uids = {session.uid for session in chosen.sessions}
        chosen.facts = chosen.where("Fact", lambda node: node["sessionUid"] in uids)
        chosen.chunks = chosen.where("Chunk", lambda node: node["sessionUid"] in uids)
    elif entity is not None:
        _select_entity(chosen, entity)
    else:
        chosen.everything = True
        chosen.sessions = read_sessions(run, space, statuses=["pending", "done"])
        chosen.facts, chosen.chunks = set(chosen.nodes["Fact"]), set(chosen.nodes["Chunk"])
    sources = {chosen.nodes["Fact"][i]["chunkId"] for i in chosen.facts}
    chosen.chunks |= sources & chosen.nodes["Chunk"].keys()
    _add_dependents(chosen)
    chosen.notes -= chosen.facts
    _add_names(chosen)
    return chosen


def _select_entity(chosen: Selection, name: str) -> None:
    """Every fact about the entity, and every fact or passage that names it."""
    reading, aliases = chosen.reading, chosen.reading.aliases
    roots = reading.entities_named(name)
    ids = {member for root in roots for member in aliases.members(root)}
    names = {name, *(alias.name for root in roots for alias in aliases.merged_into(root))}
    names |= {chosen.nodes["Entity"][i]["name"] for i in ids & chosen.nodes["Entity"].keys()}
    spelled = "|".join(re.escape(n) for n in map(normalise, names) if n != USER) or "(?!)"
    pattern = re.compile(rf"(?<![a-z0-9])(?:{spelled})(?![a-z0-9])")

    def names_it(node: Row) -> bool:
        about = ids.intersection([*(node.get("entityIds") or ()), node.get("valueId")])
        return chosen.visible(node) and bool(about or pattern.search(_words([node])))

    def only_in_a_note(fact: Row) -> bool:
        return _closes(fact) and names_it(fact) and not names_it(fact | dict.fromkeys(_NOTES))

    chosen.notes = chosen.where("Fact", only_in_a_note)
    chosen.facts = chosen.where("Fact", names_it) - chosen.notes
    chosen.chunks = chosen.where("Chunk", names_it)
    chosen.aliases = chosen.where(
        "Alias", lambda alias: chosen.visible(alias) and ids & {alias["source"], alias["target"]}
    )
    if not (chosen.facts or chosen.notes or chosen.chunks):
        raise NotFoundError(f"no entity named {name!r} in space {reading.head.id!r}")


def _add_dependents(chosen: Selection) -> None:
    """What is derived from an erased fact, and the endings and copies that repeat its words."""
    facts, follows = chosen.nodes["Fact"], defaultdict(list)
    for i, fact in facts.items():
        for premise in fact["premises"] or ():
            follows[premise].append(i)
        if target := facts.get(fact["targetId"]):
            copy = (fact["text"], fact["valueId"]) == (target["text"], target["valueId"])
            if copy or _closes(fact):
                follows[target["id"]].append(i)
            if copy and fact["chunkId"] == target["chunkId"]:
                follows[i].append(target["id"])
    queue = list(chosen.facts)
    for i in queue:
        queue += [other for other in follows.pop(i, ()) if other not in chosen.facts]
        chosen.facts.add(i)


def _add_names(chosen: Selection) -> None:
    """The entities and aliases that only the erased text supported.

    Private text supports only its author's names: else an erasure would give it away.
    """
    facts, chunks = chosen.nodes["Fact"], chosen.nodes["Chunk"]
    going = [facts[i] for i in chosen.facts] + [chunks[i] for i in chosen.chunks]
    staying = [facts[i] for i in facts.keys() - chosen.facts - chosen.notes]
    erased, kept = _words(going), defaultdict(list)
    for node in (*staying, *(chunks[i] for i in chunks.keys() - chosen.chunks)):
        kept[_audience(node)].append(node)
    words = {audience: _words(nodes) for audience, nodes in kept.items()}
    emptied = {node.get("revision") for node in going} - {fact["revision"] for fact in staying}

    def unsupported(node: Row) -> bool:
        name = normalise(node["name"])
        return chosen.everything or (
            (node["revision"] in emptied or name in erased)
            and not any(name in words.get(audience, "") for audience in {TEAM, _audience(node)})
        )

    mentioned: dict[str, set[str]] = defaultdict(set)
    for fact in staying:
        for i in fact["entityIds"] or ():
            mentioned[i].add(_audience(fact))
    once = {i for node in going for i in node.get("entityIds") or ()}
    entities = chosen.nodes["Entity"]
    for i in (once | chosen.where("Entity", unsupported)) & entities.keys():
        if not mentioned[i] & {TEAM, _audience(entities[i])}:
            chosen.entities.add(i)
            if mentioned[i]:
                chosen.heirs[i] = min(mentioned[i]).partition(":")[2]
    chosen.aliases |= chosen.where(
        "Alias", lambda alias: unsupported(alias) or alias["target"] in chosen.entities
    )


def remove(write: Write, chosen: Selection) -> None:
    leave_tombstones(write, chosen.passages())
    write.changed = True
    write.head.erasures += 1
    write.head.epoch = uuid.uuid4().hex
    if chosen.everything:
        write.run("erase/space", space=write.space)
        write.head.embedder, write.head.unembedded = None, False
        write.head.has_aliases = write.head.has_overlays = False
        write.head.importing = None
        return

    facts, chunks = chosen.nodes["Fact"], chosen.nodes["Chunk"]
    going = [facts[i] for i in chosen.facts | chosen.notes] + [chunks[i] for i in chosen.chunks]
    if all(node["visibility"] == "private" for node in going):
        write.visibility = "private"
    aliases = [AliasRecord.model_validate(node) for node in chosen.nodes["Alias"].values()]
    aliases = [alias for alias in aliases if alias.id in chosen.aliases]
    noted = write.reading(write.author).facts(chosen.notes).values()
    merged = {alias.source for alias in aliases if alias.merges}
    slots = chosen.survey.slots_naming(merged, chosen.survey.facts_in)
    slots.update(slot for i in chosen.facts | chosen.notes for slot in slots_of(facts[i]))
    replay = Replay(write.run, write.head, chosen.survey, slots)
    replay.clear()
    used = {fact["predicate"] for i, fact in facts.items() if i not in chosen.facts}
    write.run(
        "erase/nodes",
        space=write.space,
        facts=list(chosen.facts | chosen.notes),
        chunks=list(chosen.chunks),
        entities=list(chosen.entities - chosen.heirs.keys()),
        aliases=list(chosen.aliases),
        sessions=[session.uid for session in chosen.sessions],
        touched=list(
            {node["sessionUid"] for node in going} - {None} | {s.uid for s in chosen.sessions}
        ),
        predicates=list({facts[i]["predicate"] for i in chosen.facts} - used - {None}),
    )
    dropped = {alias.name for alias in aliases}
    listing = chosen.where("Entity", lambda node: dropped.intersection(node["aliases"] or ()))
    for row in write.run("read/entities", ids=list(listing | chosen.heirs.keys())):
        entity = EntityRecord.model_validate(row["entity"])
        entity.aliases = [name for name in entity.aliases if name not in dropped]
        if entity.id in chosen.heirs:
            entity.author, entity.visibility, entity.type = chosen.heirs[entity.id], "private", None
        write.put("Entity", entity)
    for fact in noted:
        write.put("Fact", fact.record.model_copy(update=dict.fromkeys(_NOTES)))
    write.flush()
    replay.rebuild()


def _closes(fact: Row) -> bool:
    """Whether it was made by a call to `end` or `retract`."""
    return bool(fact["action"] != "assert" and not fact["sessionUid"])


def _audience(node: Row) -> str:
    return audience_of(node.get("author"), node["visibility"])


def _words(nodes: Iterable[Row]) -> str:
    return "\n".join(normalise(f". {text} .") for node in nodes for text in _texts(node) if text)


def _texts(node: Row) -> Iterator[str | None]:
    yield from map(node.get, _PROSE)
    for key in _JSON:
        for item in json.loads(node.get(key) or "[]"):
            for value in item.values():
                yield from value if isinstance(value, list) else [value]
