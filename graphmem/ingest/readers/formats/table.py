"""CSV and its relatives: a header, then a turn or an exchange in each row."""

import csv
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple, TextIO

from graphmem import limits
from graphmem.errors import InputError, LimitError
from graphmem.ingest.readers import fields
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.fields import Fields, fold
from graphmem.ingest.readers.formats.json_messages import from_rows
from graphmem.ingest.readers.messages import NoConversationError, located
from graphmem.ingest.readers.source import Record, Source

_TITLE_LINES = 30
_TEXT = tuple(name for name in fields.CONTENT if name not in ("value", "parts"))
_ABOUT = (
    *fields.ROLE,
    *fields.SPEAKER,
    *fields.TIME,
    *fields.ROW_GROUP,
    *fields.USER,
    "date",
    "time",
)
_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_ROW_CHARS = 4 * limits.MESSAGE_CHARS


class Header(NamedTuple):
    """A table's header: its line, from 1, its separator and its column names."""

    line: int
    separator: str
    names: list[str]


def recognises(source: Source) -> bool:
    header = _find_header(source.head, expected=bool(source.options.users.column))
    if header and (source.kind != "text" or header.line == 1):
        return True
    return source.kind == "csv" and bool(source.head.strip())


def _find_header(head: str, *, expected: bool) -> Header | None:
    """The first line that names a text column and another known one.

    If a table is `expected`, a text column alone will do.
    """
    candidates = [
        Header(number, separator, [name.strip(" \"'") for name in line[:4000].split(separator)])
        for number, line in enumerate(head.split("\n", _TITLE_LINES)[:_TITLE_LINES], 1)
        for separator in (",;\t" if line.startswith("|") else ",;\t|")  # Not a table in Markdown.
    ]
    alone = []
    for header in candidates:
        columns = Fields(dict.fromkeys(header.names))
        exchange = any(columns.has(one) and columns.has(two) for one, two in fields.EXCHANGES)
        if exchange or (columns.has(*_TEXT) and columns.has(*_ABOUT)):
            return header
        if columns.has("value") and columns.has("role", "from", "speaker"):
            return header
        if expected and columns.has(*_TEXT):
            alone.append(header)
    return alone[0] if alone else None


def read(source: Source) -> Iterator[ConversationPart]:
    return from_rows(_rows(source.stream, _find_header(source.head, expected=True)), source)


def _rows(stream: TextIO, header: Header | None) -> Iterator[Record]:
    """Yield the rows below the header."""
    if header is None:
        raise NoConversationError(
            "line 1: no header names a column of text; "
            "the table needs `content`, `text` or `message`, and may have `role` and `timestamp`"
        )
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
        names = _names(next(rows, []), header.line)
        times = [name for name in names if Fields({name: None}).has(*fields.TIME, "date")]
        lines.start_row()
        for cells in rows:
            place = f"line {lines.first}"
            cells = [cell.strip() for cell in cells]
            if any(cells) and cells[: len(names)] != names and not _is_fence(cells):
                with located(place):
                    _check_width(cells, len(names), header.separator)
                record = dict(zip(names, cells, strict=False))
                record |= {name: _dated(record[name]) for name in times}
                yield Record(Fields(record), place, 0)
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


def _names(cells: list[str], line: int) -> list[str]:
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    folded = [fold(name) for name in names]
    for known in (*_TEXT, *_ABOUT):
        if folded.count(fold(known)) > 1:
            raise InputError(f"line {line}: two columns are called `{known}`; rename one")
    return names


def _dated(cell: str) -> str:
    """A spreadsheet may save a date as its count of days. Those from 1982 to 2064 are known."""
    if not re.fullmatch(r"[345]\d{4}(?:[.,]\d{1,15})?", cell):
        return cell
    seconds = round(float(cell.replace(",", ".")) * 86400)
    return (_DAY_ZERO + timedelta(seconds=seconds)).isoformat()


def _is_fence(cells: list[str]) -> bool:
    return len(cells) == 1 and bool(re.fullmatch("`{3,}", cells[0]))


def _check_width(cells: list[str], width: int, separator: str) -> None:
    if len(cells) < width or any(cells[width:]):
        raise InputError(
            f"the row has {len(cells)} fields and the header has {width}; "
            f"put text that holds {separator!r} or a line break in double quotes"
        )
