"""Reads the lines of an export, for `Memory.import_`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from graphmem import limits
from graphmem.ingest.readers.decoding import open_text


@contextmanager
def export_lines(file: str | os.PathLike[str] | IO[str] | IO[bytes]) -> Iterator[Iterator[str]]:
    """A file's lines, in whichever encoding it was saved."""
    name = os.fspath(file) if isinstance(file, str | os.PathLike) else "the input"
    with open_text(file, name) as text:
        yield _bounded(text)


def _bounded(text: IO[str]) -> Iterator[str]:
    lines = iter(partial(text.readline, limits.EXPORT_LINE_CHARS + 1), "")
    for number, line in enumerate(lines, 1):
        limits.check(f"line {number} of the export, so far,", len(line), limits.EXPORT_LINE_CHARS)
        yield line
