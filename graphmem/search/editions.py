"""Which edition of each document a view sees, and so how its passages and facts stand."""

from functools import cached_property

import numpy as np

from graphmem.search.index import NONE, Index, passage_key
from graphmem.search.tables import Array, moment


class EditionsInView:
    """The arrays have an entry for each of `rows`: the items that some known edition lists."""

    def __init__(self, index: Index, known: Array, now: int) -> None:
        editions, items = index.editions, index.items
        self._index = index
        # Each edition's rank is its place by date, and then by arrival.
        ranked = known.nonzero()[0]
        ranked = ranked[np.lexsort((editions["recorded"][ranked], editions["said"][ranked]))]
        rank = np.full(editions.size, NONE)
        rank[ranked] = np.arange(len(ranked))
        out = ranked[editions["said"][ranked] <= now]
        in_force = dict(zip(editions["session"][out].tolist(), out.tolist(), strict=True))

        listed = known[index.contents["edition"]]
        ranks = rank[index.contents["edition"][listed]]
        keys, passage = np.unique(index.contents["passage"][listed], return_inverse=True)
        first, last = np.full(len(keys), len(ranked)), np.full(len(keys), NONE)
        np.minimum.at(first, passage, ranks)
        np.maximum.at(last, passage, np.where(ranks < len(out), ranks, NONE))

        rows = items["document"].nonzero()[0]
        wanted = passage_key(items["session"][rows], items["position"][rows])
        found = np.isin(wanted, keys)
        places = keys.searchsorted(wanted[found])
        self.rows = rows[found]
        self.first_said = editions["said"][ranked[first[places]]]
        self._edition = ranked[np.maximum(first, last)[places]]
        """The latest edition so far that lists the item, or else the first that will."""
        self.replaced = (last[places] != NONE) & ~np.isin(self._edition, list(in_force.values()))

    @cached_property
    def _metadata(self) -> list[str]:
        return list(self._index.metadata)

    def said(self) -> Array:
        """When every item of the index was said; a document's, by its first edition."""
        said: Array = self._index.items["said"].copy()
        said[self.rows] = self.first_said
        return said

    def metadata(self) -> Array:
        """The metadata of every item of the index; for a document's, that of its edition."""
        codes: Array = self._index.items["metadata"].copy()
        codes[self.rows] = self._index.editions["metadata"][self._edition]
        return codes

    def as_published(self, row: int, *, is_fact: bool) -> dict[str, object]:
        """The fields of an item's record that its editions decide. A fact keeps its first date."""
        at = int(self.rows.searchsorted(row))
        if at == len(self.rows) or self.rows[at] != row:
            return {}
        editions, edition = self._index.editions, self._edition[at]
        said = self.first_said[at] if is_fact else editions["said"][edition]
        fields = {
            "document_date": moment(int(said)),
            "metadata": self._metadata[editions["metadata"][edition]],
        }
        return fields if is_fact else fields | {"utc_offset": int(editions["utc_offset"][edition])}
