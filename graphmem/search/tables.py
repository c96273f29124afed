"""Append-only columns of numbers: what the index is made of, in memory and on disk."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from mmap import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
DAY = 86_400_000_000


def micros(moment: datetime) -> int:
    """A time as the index holds it."""
    return (moment - _EPOCH) // _MICROSECOND


def moment(time: int) -> datetime:
    return _EPOCH + int(time) * _MICROSECOND


class Table:
    """Named columns of one length. `table["name"]` is a view of a column."""

    def __init__(self, **types: type) -> None:
        self._keep({name: np.zeros(0, kind) for name, kind in types.items()}, 0)

    def __getitem__(self, name: str) -> Array:
        return self._filled[name]

    def __getstate__(self) -> dict[str, Any]:
        """Without the views: a copy's must be of its own columns."""
        return vars(self) | {"_filled": None, "_sorted": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._keep(self._columns, self.size)

    def _keep(self, columns: dict[str, Array], size: int) -> None:
        self._columns, self.size = columns, size
        self._filled = {name: column[:size] for name, column in columns.items()}

    def extend(self, columns: Mapping[str, Sequence[Any] | Array]) -> None:
        """Append rows, given as a sequence for every column."""
        end = self.size + len(next(iter(columns.values())))
        for name, column in self._columns.items():
            if end > len(column):
                grown = np.zeros((end + end // 4, *column.shape[1:]), column.dtype)
                grown[: self.size] = column[: self.size]
                column = self._columns[name] = grown
            column[self.size : end] = columns[name]
        self._keep(self._columns, end)

    def append(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """Append rows. A column that a row leaves out holds 0."""
        if rows:
            self.extend({name: [row.get(name, 0) for row in rows] for name in self._columns})

    def arrays(self) -> dict[str, Array]:
        return dict(self._filled)

    def replace(self, arrays: Mapping[str, Array], size: int) -> None:
        """Take these as the columns. What they have past `size` is room to grow in."""
        self._keep({name: arrays[name] for name in self._columns}, size)

    @property
    def nbytes(self) -> int:
        """Without the columns that are mapped from a file, which the system pages in and out."""
        return sum(c.nbytes for c in self._columns.values() if not isinstance(c.base, mmap))


class Postings(Table):
    """Which rows have each key: a term, say, or a slot. More columns may go beside them.

    The first entries are sorted by key. Later ones are kept apart, until they are many enough to be
    worth a merge; so adding a row costs the same in a space of any size.
    """

    def __init__(self, **more: type) -> None:
        super().__init__(key=np.int32, row=np.int32, **more)
        self._ordered = 0

    def _keep(self, columns: dict[str, Array], size: int) -> None:
        super()._keep(columns, size)
        self._sorted: tuple[Array, Array, Array] | None = None

    def replace(self, arrays: Mapping[str, Array], size: int) -> None:
        super().replace(arrays, size)
        falls = (self["key"][1:] < self["key"][:-1]).nonzero()[0]
        self._ordered = int(falls[0]) + 1 if len(falls) else self.size

    def settle(self) -> None:
        if self.size - self._ordered > 2000 + self._ordered // 128:
            order = np.argsort(self["key"], kind="stable")
            for column in self.arrays().values():
                column[:] = column[order]
            self._ordered, self._sorted = self.size, None

    def find(self, key: int) -> Array | slice:
        """The places of the entries that have a key, in the order of their rows."""
        early, late, late_places = self._runs()
        first, last = _span(early, key)
        more = late_places[slice(*_span(late, key))]
        return np.concatenate((np.arange(first, last), more)) if len(more) else slice(first, last)

    def rows(self, key: int) -> Array:
        rows: Array = self["row"][self.find(key)].astype(np.intp)
        return rows

    def find_all(self, keys: Array) -> tuple[Array, Array]:
        """For every entry with one of these keys: which of them, and the entry's place."""
        early, late, late_places = self._runs()
        if not len(late):
            return join(keys, early)
        (which, places), (more, among_late) = join(keys, early), join(keys, late)
        return np.concatenate((which, more)), np.concatenate((places, late_places[among_late]))

    def _runs(self) -> tuple[Array, Array, Array]:
        """The first entries' keys. The later ones', sorted too, and their places."""
        if self._sorted is None:
            keys, ordered = self["key"], self._ordered
            places = ordered + np.argsort(keys[ordered:], kind="stable")
            self._sorted = keys[:ordered], keys[places], places
        return self._sorted


def _span(ordered: Array, key: int) -> tuple[int, int]:
    """For one key, this takes a fraction of the time of numpy's search."""
    keys = ordered.data
    return (first := bisect_left(keys, key)), bisect_right(keys, key, first)


def components(size: int, a: Array, b: Array) -> Array:
    """For each number below `size`, the least that the pairs of `a` and `b` connect it to."""
    roots = np.arange(size)
    while (apart := roots[a] != roots[b]).any():
        ends = roots[a[apart]], roots[b[apart]]
        roots[np.maximum(*ends)] = np.minimum(*ends)
        while ((above := roots[roots]) != roots).any():
            roots = above
    return roots


def join(keys: Array, ordered: Array) -> tuple[Array, Array]:
    """The places, in `keys` and in a sorted array, of every pair of equal numbers."""
    keys = keys.astype(ordered.dtype)
    first = ordered.searchsorted(keys)
    counts = ordered.searchsorted(keys, "right") - first
    which = np.repeat(np.arange(len(keys)), counts)
    return which, np.arange(len(which)) + (first - counts.cumsum() + counts)[which]
