"""Lets a correction outlive the fact that it corrects, from which it takes its dates."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterator

from graphmem.ledger import slots
from graphmem.ledger.compute import whole_timeline
from graphmem.ledger.replay import slots_of
from graphmem.ledger.selection import Selection
from graphmem.ledger.write import Write
from graphmem.store.base import Row
from graphmem.store.head import latest
from graphmem.store.records import FactRecord

_LINK = {"link", "target_id", "target_slot", "target_value_id"}


def outliving(write: Write, chosen: Selection) -> dict[str, Row]:
    """By id, the properties with which each correction that stays goes on saying the same."""
    past = Write(write.run, write.head, write.head.revision, latest(write.head))
    touched = {slot for fact in chosen.going("Fact") for slot in slots_of(fact)}
    targeted = {fact["targetSlot"] for fact in chosen.staying("Fact")}
    names = chosen.survey.closure(touched) & targeted
    past.aliases.load(names)
    loaded = slots.load(past, {}, set(map(past.aliases.slot, names)))
    return dict(found for slot in loaded for found in _in_slot(past, slot, chosen.facts))


def _in_slot(past: Write, slot: slots.Slot, going: set[str]) -> Iterator[tuple[str, Row]]:
    facts = {i: entry.fact for i, entry in slot.entries.items()}
    staying = [f for i, f in facts.items() if f.link == "corrects" and i not in going]
    for audience in {fact.audience for fact in staying}:
        result = whole_timeline(past, slot, audience)
        claims = {c.id: c for c in (*result.standing, *result.struck) if c.strike}
        struck: dict[str, list[FactRecord]] = defaultdict(list)
        for link in (link for link in result.links if link.effect == "corrects"):
            insort(struck[link.newer], facts[link.older], key=lambda fact: fact.rank)
        for fact in (fact for fact in staying if fact.audience == audience):
            if struck[fact.id] and struck[fact.id][0].id in going:
                row = _new_target(fact, dict(struck), going)
                if claim := claims.get(fact.id):
                    row |= {"statedFrom": claim.stated_start, "statedTo": claim.stated_end}
                    row["ongoing"] = claim.ongoing
                yield fact.id, row


def _new_target(fact: FactRecord, struck: dict[str, list[FactRecord]], going: set[str]) -> Row:
    """A restatement that stays, or else what the erased fact had itself corrected or replaced.

    Failing those it names the erased fact, and so looks for no other to remove.
    """
    while wrong := struck.pop(fact.id, None):
        if heir := next((other for other in wrong if other.id not in going), None):
            return {"targetId": heir.id, "targetSlot": heir.slot, "targetValueId": heir.value_id}
        fact = wrong[0]
    if not fact.target_id or fact.target_id in going:
        return {"targetId": fact.id}
    row = fact.model_dump(by_alias=True, include=_LINK)
    return row if fact.link == "corrects" else row | {"strikeKey": None}
