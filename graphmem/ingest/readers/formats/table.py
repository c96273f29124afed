"""CSV and its relatives: a header, then a turn or an exchange in each row."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import TextIO

from graphmem.errors import InputError
from graphmem.ingest.readers import fields
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.csv_rows import Header, possible_headers, rows_below
from graphmem.ingest.readers.fields import Fields, fold
from graphmem.ingest.readers.formats.json_messages import from_rows
from graphmem.ingest.readers.messages import NoConversationError
from graphmem.ingest.readers.source import Record, Source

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


def recognises(source: Source) -> bool:
    header = _find_header(source.head, expected=bool(source.options.users.column))
    if header and (source.kind != "text" or header.line == 1):
        return True
    return source.kind == "csv" and bool(source.head.strip())


def _find_header(head: str, *, expected: bool) -> Header | None:
    """The first line that names a text column and another known one.

    If a table is `expected`, a text column alone will do.
    """
    alone = []
    for header in possible_headers(head):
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
    folded = [fold(name) for name in header.names]
    for known in (*_TEXT, *_ABOUT):
        if folded.count(fold(known)) > 1:
            raise InputError(f"line {header.line}: two columns are called `{known}`; rename one")
    is_a_time = cache(lambda name: Fields({name: None}).has(*fields.TIME, "date"))
    for place, cells in rows_below(stream, header):
        record = {name: _dated(cell) if is_a_time(name) else cell for name, cell in cells}
        yield Record(Fields(record), place, 0)


def _dated(cell: str) -> str:
    """A spreadsheet may save a date as its count of days. Those from 1982 to 2064 are known."""
    if not re.fullmatch(r"[345]\d{4}(?:[.,]\d{1,15})?", cell):
        return cell
    seconds = round(float(cell.replace(",", ".")) * 86400)
    return (_DAY_ZERO + timedelta(seconds=seconds)).isoformat()
