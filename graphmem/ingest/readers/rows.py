"""The rows of a JSON, JSON Lines or CSV file, as they are written."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, TextIO

from graphmem.errors import InputError
from graphmem.ingest.readers import json_values
from graphmem.ingest.readers.csv_rows import possible_headers, rows_below
from graphmem.ingest.readers.decoding import as_stream, open_text
from graphmem.ingest.readers.messages import located

_HEAD_CHARS = 2**16


def read_rows(
    source: str | IO[bytes], name: str, column: str | None
) -> list[tuple[str, dict[str, Any]]]:
    """Each row, after where it is. A table's header is known by having the `column`."""
    stream = open_text(source, name)
    head = stream.read(_HEAD_CHARS)
    whole = as_stream(chain([head], iter(lambda: stream.read(_HEAD_CHARS), "")))
    with located(name):
        rows = _of_json(whole) if head.lstrip()[:1] in "[{" else _of_csv(whole, head, column)
        return [(f"{name}: {place}", row) for place, row in rows]


def _of_json(stream: TextIO) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, (value, line, array) in enumerate(json_values.records(stream), 1):
        place = f"line {line}, record {number}" if array else f"line {line}"
        if not isinstance(value, dict):
            raise InputError(f"{place}: expected an object, but found a {type(value).__name__}")
        yield place, value


def _of_csv(stream: TextIO, head: str, column: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """The header is the first line that names the column, or else the first of all."""
    headers = possible_headers(head)
    named = (header for header in headers if column in header.names and len(header.names) > 1)
    first = max((header for header in headers if header.line == 1), key=lambda h: len(h.names))
    header = first if column in first.names else next(named, first)
    for place, cells in rows_below(stream, header):
        counts = Counter(name for name, _ in cells if name)
        if twice := [name for name in counts if counts[name] > 1]:
            raise InputError(
                f"line {header.line}: two columns are called {twice[0]!r:.80}; rename one"
            )
        if any(cell and not name for name, cell in cells):
            raise InputError(f"{place}: a value stands in a column that has no name")
        yield place, {name: cell for name, cell in cells if name}
