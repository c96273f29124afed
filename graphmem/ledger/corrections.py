"""Lets a correction outlive the fact that it corrects, from which it takes its dates."""

from collections.abc import Iterator

from graphmem.ledger import slots
from graphmem.ledger.compute import whole_timeline
from graphmem.ledger.replay import slots_of
from graphmem.ledger.selection import Selection
from graphmem.ledger.write import Write
from graphmem.store.base import Row
from graphmem.store.head import latest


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
        for fact in (fact for fact in staying if fact.audience == audience):
            struck = (old for new, old, how in result.links if (new, how) == (fact.id, "corrects"))
            wrong = sorted(struck, key=lambda i: facts[i].rank)
            if not wrong or wrong[0] not in going:
                continue
            # It still removes the restatements that stay, and looks for no other fact to remove.
            row: Row = {"targetId": next((i for i in wrong if i not in going), wrong[0])}
            if claim := claims.get(fact.id):
                row |= {"statedFrom": claim.stated_start, "statedTo": claim.stated_end}
                row["ongoing"] = claim.ongoing
            yield fact.id, row
