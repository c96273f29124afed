"""Adds to an erasure whatever was made from the text that it takes.

Private text supports only its author's copies: else an erasure would give it away.
"""

from collections import defaultdict
from functools import cache

from graphmem.language.names import Name, Text
from graphmem.language.words import terms
from graphmem.ledger.selection import Selection, audience, closes, known_to, words
from graphmem.store.base import Row
from graphmem.store.records import TEAM
from graphmem.text import USER

_IN_ANY_SUMMARY = set(terms(f"{USER} assistant"))


def add(chosen: Selection) -> None:
    _add_dependents(chosen)
    _add_borrowers(chosen)
    _add_dependents(chosen)
    chosen.notes -= chosen.facts
    _add_summaries(chosen)
    _add_names(chosen)


def _add_dependents(chosen: Selection) -> None:
    """What is derived from an erased fact, and the endings and copies that repeat its words."""
    facts, follows = chosen.nodes["Fact"], defaultdict(list)
    for i, fact in facts.items():
        for premise in fact["premises"] or ():
            follows[premise].append(i)
        if target := facts.get(fact["targetId"]):
            copy = (fact["text"], fact["valueId"]) == (target["text"], target["valueId"])
            if copy or closes(fact):
                follows[target["id"]].append(i)
            if copy and fact["chunkId"] == target["chunkId"]:
                follows[i].append(target["id"])
    queue = list(chosen.facts)
    for i in queue:
        queue += [other for other in follows.pop(i, ()) if other not in chosen.facts]
        chosen.facts.add(i)


def _add_borrowers(chosen: Selection) -> None:
    """The facts in which an extractor put a name for "her" that only erased text gave it.

    Their own passages do not hold the name, so those stay.
    """
    passages = {chunk["id"]: chunk for chunk in chosen.staying("Chunk")}
    going, staying = chosen.going("Fact"), chosen.staying("Fact")
    extracted = [fact for fact in staying if fact["chunkId"] in passages]
    # An ending repeats the words of its fact, and is no source of its own.
    sources = [f for f in staying if f["chunkId"] not in passages and not closes(f)]
    sources += passages.values()
    given = [*chosen.going("Chunk"), *(f for f in going if f["chunkId"] not in chosen.chunks)]
    kept = cache(lambda reader: words(known_to(reader, sources)))
    erased = cache(lambda reader: words(known_to(reader, given)))

    @cache
    def is_lost(name: Name, reader: str) -> bool:
        return name.is_in(erased(reader)) and not name.is_in(kept(reader))

    written = words(extracted)
    for name, nicknames in _names_in(chosen, going).items():
        for fact in extracted if name.is_in(written) else ():
            reader, turn = audience(fact), passages[fact["chunkId"]]
            borrowed = is_lost(name, reader) and name.is_in(words([fact]))
            if borrowed and not _could_mean(turn, name, nicknames):
                chosen.facts.add(fact["id"])


def _names_in(chosen: Selection, facts: list[Row]) -> dict[Name, list[str]]:
    """Their entities, and the values that are written as names, each with its aliases."""
    values = {fact["value"] for fact in facts} - {None}
    found: dict[str, list[str]] = {value: [] for value in values if value[:1].isupper()}
    entities = chosen.nodes["Entity"]
    for i in {i for fact in facts for i in fact["entityIds"] or ()} & entities.keys():
        found[entities[i]["name"]] = entities[i]["aliases"] or []
    return {Name(name): aliases for name, aliases in found.items() if name != USER}


def _could_mean(turn: Row, name: Name, nicknames: list[str]) -> bool:
    """Whether a turn has a part of the name, or another name for the same."""
    said = words([turn])
    in_part = set(terms(name.name)).intersection(terms(said.written))
    return bool(in_part) or any(Name(nickname).is_in(said) for nickname in nicknames)


def _add_summaries(chosen: Selection) -> None:
    """The summaries and rejected candidates that may repeat erased text.

    An extractor is shown one session's turns, and facts. So in another session, a word of an erased
    fact is a copy if neither those turns nor a fact that stays has it.
    """
    edited = [chosen.nodes["Fact"][i] for i in chosen.facts | chosen.notes] + chosen.going("Chunk")
    chosen.summarised |= {node["sessionUid"] for node in edited} - {None}
    chosen.summarised |= {session.uid for session in chosen.sessions}
    turns = defaultdict(list)
    for chunk in chosen.staying("Chunk"):
        turns[chunk["sessionUid"]].append(chunk)
    shown = [fact for fact in chosen.going("Fact") if not closes(fact)]

    @cache
    def lost(reader: str) -> set[str]:
        erased = _terms(known_to(reader, shown)) - _IN_ANY_SUMMARY
        return erased and erased - _terms(known_to(reader, chosen.staying("Fact")))

    def repeats(node: Row) -> bool:
        found = lost(audience(node))
        found = found and found & _terms([node])
        return bool(found and found - _terms(turns[node["sessionUid"]]))

    chosen.summarised |= {n["sessionUid"] for n in chosen.nodes["Summary"].values() if repeats(n)}
    chosen.rejections |= chosen.where("Rejection", repeats)


def _terms(nodes: list[Row]) -> set[str]:
    """Less single characters, which texts share by chance."""
    return {term for term in terms(words(nodes).written) if len(term) > 1}


def _add_names(chosen: Selection) -> None:
    """The entities and aliases that only the erased text supported."""
    going, staying = chosen.going("Fact") + chosen.going("Chunk"), chosen.staying("Fact")
    erased, remaining = words(going), staying + chosen.staying("Chunk")
    emptied = {node.get("revision") for node in going} - {fact["revision"] for fact in staying}

    @cache
    def kept(reader: str) -> Text:
        return words(known_to(reader, remaining))

    def unsupported(node: Row) -> bool:
        name = Name(node["name"])
        affected = node["revision"] in emptied or name.is_in(erased)
        return affected and not name.is_in(kept(audience(node)))

    mentioned: dict[str, set[str]] = defaultdict(set)
    for fact in staying + [chosen.nodes["Fact"][i] for i in chosen.notes]:
        for i in fact["entityIds"] or ():
            mentioned[i].add(audience(fact))
    once = {i for node in going for i in node.get("entityIds") or ()}
    entities = chosen.nodes["Entity"]
    doubtful = (chosen.entities | once | chosen.where("Entity", unsupported)) & entities.keys()
    chosen.entities = {i for i in doubtful if not mentioned[i] & {TEAM, audience(entities[i])}}
    chosen.heirs = {i: min(mentioned[i]).partition(":")[2] for i in chosen.entities if mentioned[i]}
    records = {fact["record"] for fact in staying}

    def leads_nowhere(alias: Row) -> bool:
        record = alias.get("record")
        return record not in records if record else alias["target"] in chosen.entities

    chosen.aliases |= chosen.where("Alias", lambda a: unsupported(a) or leads_nowhere(a))
