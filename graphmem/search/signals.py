"""The weights of the ranking."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Signals:
    """What each signal adds to a score. 0 turns a signal off."""

    meaning: float = 1.0
    """The cosine between the question and the item."""
    words: float = 0.5
    """BM25, as a share of the weight of all the question's words."""
    session: float = 0.5
    """The same two measures for the item's whole session."""
    period: float = 0.2
    """The item was said, or its event happened, in a period that the question names."""
    firsthand: float = 0.1
    """Facts and statements about oneself come before other turns, and those before replies."""
    neighbours: float = 0.6
    """The share of its lead that one of the best turns passes to the turn that follows."""
    walk: float = 1.0
    """Not a score: whether chains of facts are followed."""
    links: float = 0.9
    """The share of a fact's score that passes to what replaced, extends or follows from it."""
    reserve: float = 1
    """Not a score: unless it is 0, replies get only the room in a context that turns leave."""
