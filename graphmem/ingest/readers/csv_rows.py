"""The rows of a CSV file or one of its relatives, which may have a title above its header."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TextIO

from graphmem import limits
from graphmem.errors import InputError, LimitError

_TITLE_LINES = 30
_ROW_CHARS = 4 * limits.MESSAGE_CHARS


class Header(NamedTuple):
    """A table's header: its line, from 1, its separator and its column names."""

    line: int
    separator: str
    names: list[str]


def possible_headers(head: str) -> list[Header]:
    """Each of the first lines, split by each separator."""
    return [
        Header(number, separator, [name.strip(" \"'") for name in line[:4000].split(separator)])
        for number, line in enumerate(head.split("\n", _TITLE_LINES)[:_TITLE_LINES], 1)
        for separator in (",;\t" if line.startswith("|") else ",;\t|")  # Not a table in Markdown.
    ]


def rows_below(stream: TextIO, header: Header) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Where each row is, and its cells after their columns' names."""
    # The csv module's own limit is global, and lower than a message's.
    csv.field_size_limit(max(csv.field_size_limit(), _ROW_CHARS))
    lines = _RowLines(stream)
    rows = csv.reader(
        islice(lines, header.line - 1, None),
        delimiter=header.separator,
        skipinitialspace=True,
        strict=True,
    )
    try:
        names = [cell.strip() for cell in next(rows, [])]
        while names and not names[-1]:
            names.pop()
        lines.start_row()
        for cells in rows:
            place = f"line {lines.first}"
            cells = [cell.strip() for cell in cells]
            if any(cells) and cells[: len(names)] != names and not _is_fence(cells):
                _check_width(place, cells, len(names), header.separator)
                yield place, list(zip(names, cells, strict=False))
            lines.start_row()
    except csv.Error as error:
        cause = "a quote is never closed" if "end of data" in str(error) else error
        raise InputError(
            f'line {lines.first}: not valid CSV: {cause}; write a quote inside a field as ""'
        ) from None


class _RowLines:
    """A stream's lines, with where the current row began and how long it has grown."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._read = self._size = 0
        self.first = 1

    def start_row(self) -> None:
        self.first, self._size = self._read + 1, 0

    def __iter__(self) -> Iterator[str]:
        while line := self._stream.readline(_ROW_CHARS + 1):
            self._read += 1
            self._size += len(line)
            if self._size > _ROW_CHARS:
                raise LimitError(
                    f"line {self.first}: the row is past the limit of {_ROW_CHARS:,} characters; "
                    "is a quote left open?"
                )
            yield line


def _is_fence(cells: list[str]) -> bool:
    return len(cells) == 1 and bool(re.fullmatch("`{3,}", cells[0]))


def _check_width(place: str, cells: list[str], width: int, separator: str) -> None:
    if len(cells) < width or any(cells[width:]):
        raise InputError(
            f"{place}: the row has {len(cells)} fields and the header has {width}; "
            f"put text that holds {separator!r} or a line break in double quotes"
        )
