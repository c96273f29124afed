"""Which edition of each document a view sees, and so how its passages and facts stand.

Likewise which version of each record, whose metadata the record's facts have.
"""

import re
from datetime import date, timedelta
from functools import cached_property
from itertools import dropwhile, groupby, zip_longest

import numpy as np

from graphmem.search.index import NONE, TURN, Index, passage_key
from graphmem.search.tables import Array, join, moment

_HEADING_MARKS = re.compile(r"^ *#\s|\s#+$|\n *=+$")


class EditionsInView:
    """The arrays have an entry for each of `rows`: the items that some known edition lists."""

    def __init__(self, index: Index, known: Array, known_versions: Array, now: int) -> None:
        editions, items = index.editions, index.items
        self._index, self._known_versions, self._now = index, known_versions, now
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
        self.rows, self._keys, self._out = rows[found], wanted[found], out
        self.first_said = editions["said"][ranked[first[places]]]
        self._edition = ranked[np.maximum(first, last)[places]]
        """The latest edition so far that lists the item, or else the first that will."""
        self.replaced = (last[places] != NONE) & ~np.isin(self._edition, list(in_force.values()))

        turns = (items["sort"][self.rows] == TURN).nonzero()[0]
        titles = passage_key(editions["session"], editions["title"])[self._edition[turns]]
        by_key = turns[self._keys[turns].argsort()]
        under, title = join(titles, self._keys[by_key])
        self.titled, self.titles = self.rows[turns[under]], self.rows[by_key[title]]
        """The rows of the passages whose edition has a title, and for each that of the title."""

    @cached_property
    def _metadata(self) -> list[str]:
        return list(self._index.metadata)

    def said(self) -> Array:
        """When every item of the index was said; a document's, by its first edition."""
        said: Array = self._index.items["said"]
        if len(self.rows):
            said = said.copy()
            said[self.rows] = self.first_said
        return said

    @cached_property
    def metadata(self) -> Array:
        """The metadata of every item of the index: that of its edition or version, if any."""
        codes: Array = self._index.items["metadata"].copy()
        codes[self.rows] = self._index.editions["metadata"][self._edition]
        items, versions = self._index.items, self._index.versions
        out = (self._known_versions & (versions["said"] <= self._now)).nonzero()[0]
        out = out[np.lexsort((versions["recorded"][out], versions["said"][out]))[::-1]]
        records, latest = np.unique(versions["record"][out], return_index=True)
        rows = np.isin(items["record"], records) & (items["said"] <= self._now)
        in_force = out[latest[records.searchsorted(items["record"][rows])]]
        codes[rows] = versions["metadata"][in_force]
        return codes

    def as_published(self, row: int, *, is_fact: bool) -> dict[str, object]:
        """The fields of an item's record that its editions decide. A fact keeps its first date."""
        if self._index.items["record"][row]:
            return {"metadata": self._metadata[self.metadata[row]]}
        if (at := _find(self.rows, row)) is None:
            return {}
        editions, edition = self._index.editions, self._edition[at]
        said = self.first_said[at] if is_fact else editions["said"][edition]
        fields = {
            "document_date": moment(int(said)),
            "metadata": self._metadata[editions["metadata"][edition]],
        }
        return fields if is_fact else fields | {"utc_offset": int(editions["utc_offset"][edition])}

    def under_titles(self, rows: Array, counts: Array) -> tuple[Array, Array]:
        """Which items have a word and how often, if each passage began with its title."""
        if not len(self.titles) or not np.isin(rows, self.titles).any():
            return rows, counts
        every = np.zeros(self._index.items.size, counts.dtype)
        every[rows] = counts
        every[self.titled] += every[self.titles]
        return every.nonzero()[0], every[every > 0]

    def title(self, row: int) -> str:
        """That of a passage's edition, without its Markdown."""
        if (at := _find(self.titled, row)) is None:
            return ""
        return " ".join(_HEADING_MARKS.sub("", self._index.chunk(self.titles[at]).text).split())

    def place(self, row: int) -> tuple[int, int]:
        """Sorts passages as their editions have them."""
        if (at := _find(self.rows, row)) is None:
            return NONE, row
        contents, edition = self._index.contents, int(self._edition[at])
        first, end = contents["edition"].searchsorted([edition, edition + 1])
        return edition, int((contents["passage"][first:end] == self._keys[at]).argmax())

    def in_force(self, row: int) -> str:
        """From when until when a passage has been in force so far, in words."""
        if (at := _find(self.rows, row)) is None:
            return ""
        editions, contents = self._index.editions, self._index.contents
        listing = set(contents["edition"][contents["passage"] == self._keys[at]].tolist())
        own = self._out[editions["session"][self._out] == self._index.items["session"][row]]
        # Of two editions with one date, only the later was ever in force.
        held = dict(zip(editions["said"][own].tolist(), own.tolist(), strict=True)).values()
        changes = [next(run) for _, run in groupby(held, listing.__contains__)]
        days = [self._day(edition) for edition in dropwhile(lambda e: e not in listing, changes)]
        spans = zip_longest(days[::2], days[1::2], fillvalue="now")
        words = " and ".join(f"from {start} until {end}" for start, end in spans)
        return f"in force {words}" if words else "not in force so far"

    def _day(self, edition: int) -> date:
        editions = self._index.editions
        offset = timedelta(seconds=int(editions["utc_offset"][edition]))
        return (moment(int(editions["said"][edition])) + offset).date()


def _find(rows: Array, row: int) -> int | None:
    """Where a row is among sorted ones."""
    at = int(rows.searchsorted(row))
    return at if at < len(rows) and rows[at] == row else None
