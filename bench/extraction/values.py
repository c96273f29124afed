"""What became of the old and the new value that a question is about.

A label says where a value is said: its session's digest, the turn, and the offsets in it. A fact
states the value if it comes from that turn and has all its words, with "two" taken for "2".
"""

from collections.abc import Mapping

from graphmem import Receipt, View
from graphmem.ingest.validate.request import stems

Place = tuple[str, int, int, int]
Labels = Mapping[str, Mapping[str, Place]]
"""By question: the places of the `old` value and of the `new`."""


def outcomes(
    view: View, receipts: Mapping[str, Receipt], label: Mapping[str, Place]
) -> dict[str, int]:
    old, new = (_stating(view, receipts, label[which]) for which in ("old", "new"))
    current = {fact.id for fact in view.facts()}
    is_current, is_history = bool(new & current), bool(old) and not old & current
    return {
        "with an old and a new value": 1,
        "the new value is current": is_current,
        "the old value is history": is_history,
        "both": is_current and is_history,
        "the old value is still current": bool(old & current),
    }


def _stating(view: View, receipts: Mapping[str, Receipt], place: Place) -> set[str]:
    session, turn, start, end = place
    receipt = receipts[session]
    text = view.session(receipt.session_id).messages[turn].content
    found = [view.why(fact.id) for fact in receipt.added]
    return {
        why.fact.id
        for why in found
        if stems(text[start:end]) <= stems(f"{why.fact.text} {why.fact.value}")
        and why.sources[0].text in text
    }
