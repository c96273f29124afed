"""The kinds of fact, and how each is treated."""

from typing import Literal, NamedTuple

Kind = Literal[
    "state",
    "event",
    "preference",
    "note",
    "observation",
    "reasoning",
    "decision",
    "debate",
    "hazard",
    "lesson",
    "constraint",
    "objective",
    "handoff",
]


class Traits(NamedTuple):
    personal: bool = False
    """About someone's life, and not about a team's work."""
    lasting: bool = False
    """Describes how things are, from the day that it came about."""
    open_item: bool = False
    """Unfinished work, until it is ended."""
    heading: str | None = None
    """Its section in a briefing. Sections come in this table's order."""
    share: float = 0
    """Where a briefing cannot hold everything, how many of these it takes for one decision."""


KINDS: dict[Kind, Traits] = {
    "state": Traits(personal=True, lasting=True),
    "preference": Traits(personal=True, lasting=True),
    "event": Traits(personal=True),
    "note": Traits(personal=True),
    "handoff": Traits(open_item=True, heading="Open handoffs", share=6),
    "hazard": Traits(open_item=True, heading="Open hazards", share=3),
    "objective": Traits(open_item=True, heading="Objectives", share=2),
    "constraint": Traits(heading="Constraints in force", share=3),
    "decision": Traits(heading="Decisions in force", share=1),
    "debate": Traits(open_item=True, heading="Open debates", share=0.5),
    "lesson": Traits(heading="Promoted lessons", share=0.5),
    "observation": Traits(heading="Recent observations", share=0.25),
    "reasoning": Traits(),
}
PERSONAL_KINDS = [kind for kind, traits in KINDS.items() if traits.personal]
LASTING_KINDS = [kind for kind, traits in KINDS.items() if traits.lasting]
OPEN_KINDS = [kind for kind, traits in KINDS.items() if traits.open_item]
BRIEFED_KINDS = [kind for kind, traits in KINDS.items() if traits.heading]
