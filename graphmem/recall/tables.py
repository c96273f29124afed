"""Append-only columns of numbers: what the index is made of, in memory and on disk."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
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


class Table:
    """Named columns of one length. `table["name"]` is a view of a column."""

    def __init__(self, **types: type) -> None:
        self._columns: dict[str, Array] = {name: np.zeros(0, kind) for name, kind in types.items()}
        self.size = 0

    def __getitem__(self, name: str) -> Array:
        return self._columns[name][: self.size]

    def extend(self, columns: Mapping[str, Sequence[Any] | Array]) -> None:
        """Append rows, given as a sequence for every column."""
        end = self.size + len(next(iter(columns.values())))
        for name, column in self._columns.items():
            if end > len(column):
                grown = np.zeros((end + end // 4, *column.shape[1:]), column.dtype)
                grown[: self.size] = column[: self.size]
                column = self._columns[name] = grown
            column[self.size : end] = columns[name]
        self.size = end

    def append(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """Append rows. A column that a row leaves out holds 0."""
        if rows:
            self.extend({name: [row.get(name, 0) for row in rows] for name in self._columns})

    def arrays(self) -> dict[str, Array]:
        return {name: self[name] for name in self._columns}

    def replace(self, arrays: Mapping[str, Array]) -> None:
        self._columns = {name: arrays[name] for name in self._columns}
        self.size = len(next(iter(self._columns.values())))

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self._columns.values())


class Codes(dict[str, int]):
    """Numbers strings in order of appearance: `codes[name]` adds a new one, `get` does not."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        super().__init__((name, code) for code, name in enumerate(names))

    def __missing__(self, name: str) -> int:
        code = self[name] = len(self)
        return code


class Postings(Table):
    """Which rows hold each term, and how often.

    The first `ordered` entries are sorted by term. Later ones are scanned, until they are many
    enough to be worth a merge; so adding a row costs the same in a space of any size.
    """

    def __init__(self) -> None:
        super().__init__(term=np.int32, row=np.int32, count=np.float32)
        self.ordered = 0

    def settle(self) -> None:
        if self.size - self.ordered > 2000 + self.ordered // 32:
            order = np.argsort(self["term"], kind="stable")
            for column in self.arrays().values():
                column[:] = column[order]
            self.ordered = self.size

    def find(self, term: int) -> tuple[Array, Array]:
        """The rows that hold a term, in order, and its count in each."""
        terms, rows, counts = self["term"], self["row"], self["count"]
        first, last = terms[: self.ordered].searchsorted(np.array([term, term + 1], np.int32))
        late = self.ordered + (terms[self.ordered :] == term).nonzero()[0]
        return (
            np.concatenate((rows[first:last], rows[late]), dtype=np.intp),
            np.concatenate((counts[first:last], counts[late])),
        )
