"""Removes what an erasure has chosen, for good, and computes the past again without it."""

import uuid

from graphmem.ledger.corrections import outliving
from graphmem.ledger.replay import Replay, slots_of
from graphmem.ledger.selection import NOTES, Selection
from graphmem.ledger.tombstones import leave_tombstones
from graphmem.ledger.write import Write
from graphmem.store.base import Row
from graphmem.store.records import AliasRecord, EntityRecord

_LABELLED = ("Fact", "Chunk", "Session", "Revision", "Summary", "Rejection", "Snapshot")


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
    relabelled = [chosen.nodes[label][i] for label, i in chosen.labels if label != "Revision"]
    sessions = [chosen.nodes["Session"][uid] for uid in chosen.summarised]
    if {node["visibility"] for node in going + relabelled + sessions} == {"private"}:
        write.visibility = "private"
    aliases = [AliasRecord.model_validate(node) for node in chosen.nodes["Alias"].values()]
    aliases = [alias for alias in aliases if alias.id in chosen.aliases]
    noted = write.reading(write.author).facts(chosen.notes).values()
    merged = {alias.source for alias in aliases if alias.merges}
    slots = chosen.survey.slots_naming(merged, chosen.survey.facts_in)
    slots.update(slot for i in chosen.facts | chosen.notes for slot in slots_of(facts[i]))
    for i, properties in outliving(write, chosen).items():
        chosen.labels.setdefault(("Fact", i), {}).update(properties)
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
        summarised=list(chosen.summarised),
        rejections=list(chosen.rejections),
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
        write.put("Fact", fact.record.model_copy(update=dict.fromkeys(NOTES)))
    write.flush()
    _relabel(write, chosen)
    replay.rebuild()


def _relabel(write: Write, chosen: Selection) -> None:
    rows: dict[str, list[Row]] = {label: [] for label in _LABELLED}
    for (label, i), properties in chosen.labels.items():
        revision = chosen.nodes[label].get(i, {}).get("revision")
        rows[label].append({"id": i, "revision": revision, "properties": properties})
    write.run("erase/labels", space=write.space, **rows)
