"""The rows of a JSON, JSON Lines or CSV file, as they are written."""

import csv
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any, TextIO

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers import json_values
from graphmem.ingest.readers.decoding import as_stream, open_text
from graphmem.ingest.readers.messages import located

_HEAD_CHARS = 2**16


def read_rows(source: str | IO[bytes], name: str) -> list[tuple[str, dict[str, Any]]]:
    """Each row, after where it is."""
    stream = open_text(source, name)
    head = stream.read(_HEAD_CHARS)
    whole = as_stream(chain([head], iter(lambda: stream.read(_HEAD_CHARS), "")))
    with located(name):
        rows = _of_json(whole) if head.lstrip()[:1] in "[{" else _of_csv(whole, head)
        return [(f"{name}: {place}", row) for place, row in rows]


def _of_json(stream: TextIO) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, (value, line, array) in enumerate(json_values.records(stream), 1):
        place = f"line {line}, record {number}" if array else f"line {line}"
        if not isinstance(value, dict):
            raise InputError(f"{place}: expected an object, but found a {type(value).__name__}")
        yield place, value


def _of_csv(stream: TextIO, head: str) -> Iterator[tuple[str, dict[str, Any]]]:
    separator = max(",;\t", key=head.partition("\n")[0].count)
    csv.field_size_limit(max(csv.field_size_limit(), limits.MESSAGE_CHARS))
    rows = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        names = [name.strip() for name in next(rows)]
        if twice := [name for name in names if name and names.count(name) > 1]:
            raise InputError(f"line 1: two columns are called {twice[0]!r:.80}; rename one")
        for cells in filter(any, rows):
            place = f"line {rows.line_num}"
            if len(cells) != len(names):
                raise InputError(
                    f"{place}: the row has {len(cells)} fields and the header has {len(names)}"
                )
            pairs = list(zip(names, cells, strict=True))
            if any(cell and not name for name, cell in pairs):
                raise InputError(f"{place}: a value stands in a column that has no name")
            yield place, {name: cell for name, cell in pairs if name}
    except csv.Error as error:
        raise InputError(f"line {rows.line_num}: not valid CSV: {error}") from None
