"""Documents from files: Markdown and text as they are, and HTML and PDF turned into those."""

import io
import logging
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from graphmem import limits
from graphmem.errors import ConfigError, InputError
from graphmem.ingest.readers.decoding import WEB_PAGE, as_stream, decode, read_blocks
from graphmem.ingest.readers.files import errors_naming, visible_files

_PAGES = (".html", ".htm", ".xhtml")
_SUFFIXES = (".md", ".markdown", ".txt", ".pdf", *_PAGES)

_log = logging.getLogger("graphmem")


class DocumentFile(NamedTuple):
    id: str
    text: str


def read_path(given: str) -> Iterator[DocumentFile]:
    """A file, or the documents in a folder.

    The id is the path from the current folder, or the whole path of a file that is outside it.
    """
    path = Path(os.path.abspath(os.path.expanduser(given)))
    with errors_naming(given):
        files = [path]
        if path.is_dir():
            names = sorted(visible_files(path))
            files = [path / n for n in names if PurePosixPath(n).suffix.lower() in _SUFFIXES]
            if not files:
                raise InputError(f"there is no {', '.join(_SUFFIXES)} file in this folder")
    for file in files:
        name = (
            file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
        ).as_posix()
        with errors_naming(name):
            stream = file.open("rb")
        with stream:
            text = read_text(stream, name, may_be_blank=file != path)
        if text.strip():
            yield DocumentFile(name, text)
        else:
            _log.warning("skipped %s: it has no text", name)


def read_text(stream: IO[bytes], name: str, *, may_be_blank: bool = False) -> str:
    """`name` is what messages call the file, and its suffix may tell what kind it is."""
    suffix = PurePosixPath(name).suffix.lower()
    with errors_naming(name):
        data = stream.read(limits.DOCUMENT_BYTES + 1)
        limits.check("the file, so far,", len(data), limits.DOCUMENT_BYTES, "bytes")
        if data.startswith(b"PK\x03\x04"):
            raise InputError("this is an Office document or an archive; save it as PDF or text")
        try:
            if suffix == ".pdf" or data.startswith(b"%PDF-"):
                from graphmem.ingest.readers import pdf

                text = pdf.to_markdown(data, name)
            elif suffix in _PAGES or WEB_PAGE.match(data):
                from graphmem.ingest.readers import web_page

                text = web_page.to_markdown(data)
            else:
                text = as_stream(decode(read_blocks(io.BytesIO(data)))).read()
        except ModuleNotFoundError as error:
            install = 'run pip install ".[documents]" in a clone of graphmem'
            raise ConfigError(f"reading {name} needs {error.name}: {install}") from None
        if not (text.strip() or may_be_blank):
            raise InputError("it has no text")
        limits.check("its text", len(text), limits.SESSION_CHARS)
    return text
