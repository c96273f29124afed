"""Who someone is: what lasts, and what happened lately."""

import numpy as np

from graphmem.kinds import LASTING_KINDS
from graphmem.model import Context
from graphmem.query.scope import Scope
from graphmem.search.render import Page, fact_line
from graphmem.search.results import Result, hit
from graphmem.search.tables import Array
from graphmem.search.visible import CURRENT, UPCOMING, Visible

_LASTING_SHARE = 0.65
_MISSES = 8


def profile(view: Visible, scope: Scope, subject: str, budget: int) -> Context:
    """The subject's states and preferences by importance, then other facts, the latest first."""
    index, items = view.index, view.index.items
    rows = view.about(subject)
    rows = rows[np.isin(view.standing[rows], (CURRENT, UPCOMING))]
    kinds = [index.names.get(kind, -1) for kind in LASTING_KINDS]
    lasts = np.isin(items["kind"][rows], kinds) & (view.standing[rows] == CURRENT)
    lasting, recent = rows[lasts], rows[~lasts]
    # One home and one employer say more about someone than one of a hundred likes.
    slots = index.edges["slot"][view.edge[lasting]]
    _, slot_of, sizes = np.unique(slots, return_inverse=True, return_counts=True)
    keys = lasting, items["said"][lasting], items["weight"][lasting] / np.sqrt(sizes[slot_of])
    lasting = lasting[np.lexsort(keys)[::-1]]
    when = np.where(items["event_end"][recent], items["event_start"][recent], items["said"][recent])
    recent = recent[np.lexsort((recent, when))[::-1]]

    page = Page(budget, scope)
    shown: set[int] = set()

    def fill(heading: str, section: int, rows: Array, room: float) -> None:
        misses = 0
        for place, row in enumerate(rows.tolist()):
            if row not in shown and misses < _MISSES:
                found = hit(view, Result(0.0, row, None, None), scope.valid_at, history=False)
                assert found.fact is not None
                line = fact_line(found.fact, index.fact(row).utc_offset)
                if cost := page.add(
                    heading, line, found, section=section, place=place, at_most=room
                ):
                    room -= cost
                    shown.add(row)
                misses += not cost

    fill(f"About {subject}", 0, lasting, page.left * _LASTING_SHARE)
    fill("Recent and upcoming", 1, recent, page.left)
    fill(f"About {subject}", 0, lasting, page.left)
    return page.finish()
