"""Chooses what an erasure takes: a fact, session, record or entity, and all that came of it."""

import json
from collections.abc import Callable, Iterator

from graphmem.errors import NotFoundError
from graphmem.language.names import Name, Text
from graphmem.ledger import copies, labels
from graphmem.ledger.replay import Survey
from graphmem.ledger.selection import NOTES, Selection, closes, words
from graphmem.store.base import Row
from graphmem.store.editions import CONTENTS, Documents
from graphmem.store.reading import Reading
from graphmem.store.records import TEAM, AliasRecord
from graphmem.store.sessions import read_sessions, sessions_named
from graphmem.text import USER, accents_differ

_MORE_LETTERS = 3
"""In a script with no capitals, a value that is so much longer than a name may still be one."""


def select(
    reading: Reading, fact_id: str | None, session_id: str | None, entity: str | None
) -> Selection:
    """With none of the three, the whole space."""
    chosen = Selection(reading, Survey(reading.run, reading.head))
    if fact_id is not None:
        _select_fact(chosen, fact_id)
    elif session_id is not None:
        _select_session(chosen, session_id)
    elif entity is not None:
        _select_entity(chosen, entity)
    else:
        chosen.everything = True
        chosen.sessions = read_sessions(reading.run, reading.head.id, statuses=["pending", "done"])
        chosen.facts, chosen.chunks = set(chosen.nodes["Fact"]), set(chosen.nodes["Chunk"])
        chosen.entities = set(chosen.nodes["Entity"])
        chosen.summarised = set(chosen.nodes["Session"])
        return chosen
    sources = {fact["chunkId"] for fact in chosen.going("Fact")}
    chosen.chunks |= sources & chosen.nodes["Chunk"].keys()
    copies.add(chosen)
    return chosen


def _select_fact(chosen: Selection, fact_id: str) -> None:
    """Every statement of it, since readers are shown them as one fact."""
    reading = chosen.reading
    settled = reading.fact(fact_id)
    slot, value = reading.key(settled.record)
    spelled, own = set(reading.aliases.spellings(slot)), settled.record.audience
    values = set(reading.aliases.members(value))
    ids = chosen.where("Fact", lambda fact: fact["slot"] in spelled and fact["valueId"] in values)
    same = reading.facts(ids).values()
    # The value may also have held at another time. That is another fact, and keeps its ending.
    others = {o.record.id for o in same if o.edges and not any(e in settled.edges for e in o.edges)}
    if settled.record.passage is not None:  # But a document's editions state one fact.
        others -= chosen.where("Fact", lambda f: f["sessionUid"] == settled.record.session_uid)
    chosen.facts = {fact_id} | {
        fact.id
        for fact in (other.record for other in same if settled.record.action == "assert")
        if own in (TEAM, fact.audience) and fact.id not in others
        if fact.action == "assert" or (fact.action == "end" and fact.chunk_id and not others)
    }
    for fact in chosen.going("Fact"):
        if fact["value"] and (passage := chosen.nodes["Chunk"].get(fact["chunkId"])):
            said = Name(fact["value"])
            chosen.facts |= {f["id"] for f in _retellings(chosen, fact) if said.is_in(words([f]))}
            chosen.chunks |= {c["id"] for c in _replies(chosen, passage) if said.is_in(words([c]))}


def _retellings(chosen: Selection, fact: Row) -> Iterator[Row]:
    """The events of its passage that are about nothing else: "moved to" beside "lives in"."""
    about = set(fact["entityIds"] or ())
    for other in chosen.nodes["Fact"].values():
        beside = other["chunkId"] == fact["chunkId"] and other["kind"] == "event"
        if beside and about.issuperset(other["entityIds"] or ()):
            yield other


def _replies(chosen: Selection, passage: Row) -> list[Row]:
    """What came between a user's turn and their next."""
    if passage["role"] == "document":
        return []
    later = [
        chunk
        for chunk in chosen.nodes["Chunk"].values()
        if chunk["sessionUid"] == passage["sessionUid"] and chunk["position"] > passage["position"]
    ]
    asked = min((chunk["position"] for chunk in later if chunk["role"] == "user"), default=None)
    return [chunk for chunk in later if asked is None or chunk["position"] < asked]


def _select_session(chosen: Selection, session_id: str) -> None:
    reading, space = chosen.reading, chosen.reading.head.id
    chosen.sessions = sessions_named(reading.run, space, session_id, reading.reader)
    notes = (fact for fact in chosen.nodes["Fact"].values() if fact["version"])
    records = {
        note["record"]
        for note in filter(chosen.visible, notes)
        if json.loads(note["version"])["id"] == session_id
    }
    if not chosen.sessions and not records:
        raise NotFoundError(f"no session {session_id!r} in space {space!r}, and no such record")
    uids = {session.uid for session in chosen.sessions}
    chosen.facts = chosen.where("Fact", lambda f: f["sessionUid"] in uids or f["record"] in records)
    chosen.chunks = chosen.where("Chunk", lambda node: node["sessionUid"] in uids)
    labels.hide_sessions(chosen, uids)


def _select_entity(chosen: Selection, name: str) -> None:
    """Every fact about the entity, and all that names it."""
    reading = chosen.reading
    ids = {i for root in reading.entities_named(name) for i in reading.aliases.members(root)}
    # The record 42 goes with its name, and every other use of that number stays.
    records = {a.target for a in reading.aliases.of_records(reading.head.id, name, reading.reader)}
    numbered = chosen.where(
        "Entity", lambda e: e["id"] in records and not any(map(str.isalpha, e["name"]))
    )
    names, others = _names(chosen, name, ids, numbered)

    def joins_it(alias: Row) -> bool:
        """One that does not merge leads from its name to a namesake, who keeps it."""
        leads_from = alias["merges"] and alias["source"] in ids
        return chosen.visible(alias) and (alias["target"] in ids or leads_from)

    def is_named(text: Text) -> bool:
        found = [own for own in names if own.is_in(text)]
        if any(own.is_in(text, others) for own in found):
            return True
        chosen.spared.update(other.name for other in others if found and other.is_in(text))
        return False

    def bears_it(node: Row) -> bool:
        return chosen.visible(node) and is_named(Text(node["name"]))

    about = (ids - numbered) | chosen.where("Entity", bears_it)  # "Ann's mother" goes with Ann.

    def names_it(node: Row) -> bool:
        # Values that differ only in their accents share an id, unless one is an entity.
        value = None if accents_differ(node.get("value") or "", name) else node.get("valueId")
        linked = about.intersection([*(node.get("entityIds") or ()), value])
        its_own = node.get("subjectId") in numbered
        return chosen.visible(node) and bool(linked or its_own or is_named(words([node])))

    def only_in_a_note(fact: Row) -> bool:
        return closes(fact) and names_it(fact) and not names_it(fact | dict.fromkeys(NOTES))

    chosen.notes = chosen.where("Fact", only_in_a_note)
    chosen.facts = chosen.where("Fact", names_it) - chosen.notes
    chosen.chunks = chosen.where("Chunk", names_it)
    chosen.chunks |= _under_titles(chosen, is_named)
    chosen.summarised = {n["sessionUid"] for n in chosen.nodes["Summary"].values() if names_it(n)}
    chosen.rejections = chosen.where("Rejection", names_it)
    chosen.entities = chosen.where("Entity", lambda e: chosen.visible(e) and e["id"] in about)
    chosen.aliases = chosen.where("Alias", bears_it) | chosen.where("Alias", joins_it)
    labels.hide_name(chosen, lambda label: is_named(words([{"text": label}])))
    texts = chosen.facts, chosen.notes, chosen.chunks, chosen.summarised, chosen.rejections
    if not any((*texts, chosen.entities, chosen.aliases, chosen.labels)):
        similar = ", ".join(map(repr, sorted(chosen.spared)[:5]))
        raise NotFoundError(
            f"no entity named {name!r} in space {reading.head.id!r}"
            + (f"; it has {similar}" if similar else "")
        )


def _under_titles(chosen: Selection, is_named: Callable[[Text], bool]) -> set[str]:
    """The passages of each edition whose title names the entity, as those under a heading do."""
    documents = Documents(chosen.reading.run, chosen.reading.known_at)
    chunks = chosen.nodes["Chunk"].values()
    uids = {c["sessionUid"] for c in chunks if c["position"] == CONTENTS and chosen.visible(c)}
    documents.load(uids)
    named = {(chunk["sessionUid"], chunk["position"]) for chunk in chosen.going("Chunk")}
    under = {
        (uid, position)
        for uid in uids
        for edition in documents[uid].all
        if (uid, edition.title) in named
        or is_named(Text(str(json.loads(edition.metadata).get("title", ""))))
        for position in edition.passages or ()
    }
    return chosen.where("Chunk", lambda chunk: (chunk["sessionUid"], chunk["position"]) in under)


def _names(
    chosen: Selection, name: str, ids: set[str], numbered: set[str]
) -> tuple[list[Name], list[Name]]:
    """The entity's names, and the names of others that could be mistaken for them."""
    visible = {
        label: list(filter(chosen.visible, chosen.nodes[label].values()))
        for label in ("Entity", "Alias", "Fact", "Chunk")
    }
    aliases = map(AliasRecord.model_validate, visible["Alias"])
    borne = [(e["name"], e["id"]) for e in visible["Entity"] if e["id"] not in numbered]
    borne += [(a.name, a.target) for a in aliases if a.in_force(chosen.reading.known_at)]
    foreign = [Name(text) for text in {text for text, i in borne if i not in ids}]
    # An alias that two share, such as "user's sister", does not say who is meant.
    shared = {other.text.folded for other in foreign}
    own = [Name(text) for text in {text for text, i in borne if i in ids}]
    names = [Name(name), *(one for one in own if one.text.folded not in shared)]
    names = [one for one in names if one.text.folded != USER]

    foreign += map(Name, {chunk["speaker"] for chunk in visible["Chunk"]})
    values = {fact["value"] for fact in visible["Fact"] if fact["valueId"] not in ids} - {None}
    foreign += (value for value in map(Name, values) if _could_be_a_name(value, names))
    spellings = {one.text.folded for one in names}
    return names, [
        other
        for other in foreign
        if any(one.resembles(other) for one in names)
        and not (other.describes or other.text.folded in spellings)
    ]


def _could_be_a_name(value: Name, names: list[Name]) -> bool:
    text = value.text.written
    if text.lower() != text.upper():
        parts = text.split()
        return len(parts) <= 4 and parts[0][0].isupper() and parts[-1][0].isupper()
    longest = max((len(name.text.written) for name in names), default=0)
    return text.isalpha() and len(text) <= longest + _MORE_LETTERS
