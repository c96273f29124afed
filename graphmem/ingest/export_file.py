"""Reads the lines of an export, for `Memory.import_`."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import IO, Any

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers.decoding import open_text


@contextmanager
def export_lines(file: str | os.PathLike[str] | IO[str] | IO[bytes]) -> Iterator[Iterator[str]]:
    """A file's lines, in whichever encoding it was saved."""
    named = isinstance(file, str | os.PathLike)
    try:
        with _opened(file) as stream:
            yield _bounded(open_text(stream))
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {file if named else 'the input'}: {cause}") from None


def _opened(file: str | os.PathLike[str] | IO[Any]) -> AbstractContextManager[IO[Any]]:
    """A stream that the caller gave is left open."""
    if isinstance(file, str | os.PathLike):
        return open(os.path.expanduser(file), "rb")
    return nullcontext(file)


def _bounded(text: IO[str]) -> Iterator[str]:
    lines = iter(partial(text.readline, limits.EXPORT_LINE_CHARS + 1), "")
    for number, line in enumerate(lines, 1):
        limits.check(f"line {number} of the export, so far,", len(line), limits.EXPORT_LINE_CHARS)
        yield line
