"""Files, folders, zip archives and streams, and which reader each one needs."""

import logging
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO, NamedTuple

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers.decoding import as_stream, decode, read_blocks
from graphmem.ingest.readers.messages import NoConversationError, located
from graphmem.ingest.readers.prose import read_prose
from graphmem.ingest.readers.records import read_json
from graphmem.ingest.readers.sessions import conversations
from graphmem.ingest.readers.tables import find_header, read_table
from graphmem.model import Conversation

FORMATS = ("json", "csv", "transcript", "notes")
"""`json` covers JSON Lines and every JSON export: they are told apart by shape."""

_SUFFIXES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".md", ".markdown", ".txt"), "text"),
    ".zip": "zip",
}
_JSON = re.compile(r"""\s*(?:\{\s*["'}]|\[[\s\[]*[{"]|\[\s*\]\s*\Z|\[{3})""")
_WRAPPING = re.compile(r"(?:\s*(?://|```)[^\n]*\n)*")
_EXPORT = re.compile(r"conversations(?:-\d+)?\.json")
_BESIDE_EXPORT = ("chat.html", "user.json", "users.json", "export_manifest.json")
_SMALL_ARCHIVE = 2**24

_log = logging.getLogger("graphmem")


class _ReadOptions(NamedTuple):
    format: str | None
    day_first: bool | None


def read(
    source: str | Path | BinaryIO,
    *,
    name: str | None = None,
    format: str | None = None,
    day_first: bool | None = None,
) -> Iterator[Conversation]:
    """Yield the conversations in a file, a folder, a zip archive or a stream, which is left open.

    `name` is what errors call the source. `format` is one of `FORMATS`, detected by default.
    `day_first` settles dates such as 01/02/2024 in a file where no other date does.
    """
    if format is not None and format.lower() not in FORMATS:
        raise InputError(f"there is no format {format!r}; use one of {', '.join(FORMATS)}")
    options = _ReadOptions(format and format.lower(), day_first)
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(os.path.expanduser(source)), name or os.fspath(source), options)
    if not hasattr(source, "read"):
        raise InputError(f"expected a path or a stream, not {type(source).__name__}")
    own_name = getattr(source, "name", None)
    return _read_stream(
        source, name or (own_name if isinstance(own_name, str) else "input"), options
    )


@contextmanager
def _errors_naming(name: str) -> Iterator[None]:
    """Name the file in any error, and explain those that come from the system or an archive."""
    with located(name):
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise InputError(f"the zip archive is damaged or cut short ({error})") from None
        except InputError:
            raise
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"cannot be read: {cause}") from None


def _read_path(path: Path, name: str, options: _ReadOptions) -> Iterator[Conversation]:
    with _errors_naming(name):
        files = _wanted(_walk(path)) if path.is_dir() else None
        stream = path.open("rb") if files is None else None
    if stream:
        with stream:
            yield from _read_stream(stream, name, options)
    else:
        each = (_read_path(path / file, str(Path(name, file)), options) for file in files or [])
        yield from _read_each(name, each)


def _walk(folder: Path) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        paths = (Path(parent, file) for file in files)
        yield from (path.relative_to(folder).as_posix() for path in paths if path.is_file())


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "node_modules")


def _wanted(names: Iterable[str]) -> list[str]:
    """The files to read, in order. Of a ChatGPT or Claude.ai export, only its conversations."""
    paths = {name: PurePosixPath(name.lower()) for name in names}
    exports = {path.parent for path in paths.values() if _EXPORT.fullmatch(path.name)}
    exports &= {path.parent for path in paths.values() if path.name in _BESIDE_EXPORT}
    wanted = [
        name
        for name, path in paths.items()
        if path.suffix in _SUFFIXES
        and not any(map(_is_hidden, PurePosixPath(name).parts))
        and (_EXPORT.fullmatch(path.name) or exports.isdisjoint(path.parents))
    ]
    return sorted(wanted, key=lambda name: re.sub(r"\d+", lambda run: run[0].zfill(20), name))


def _read_each(name: str, files: Iterable[Iterator[Conversation]]) -> Iterator[Conversation]:
    found = False
    for file in files:
        try:
            for conversation in file:
                found = True
                yield conversation
        except NoConversationError as error:
            _log.warning("skipped %s", error)
    if not found:
        raise NoConversationError(f"{name}: no conversations in any {', '.join(_SUFFIXES)} file")


def _read_stream(
    stream: IO[bytes], name: str, options: _ReadOptions, *, zipped: bool = False
) -> Iterator[Conversation]:
    with _errors_naming(name):
        unread = read_blocks(stream)
        first = next(unread, b"")
        blocks = chain([first], unread)
        if not first.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from _read_text(blocks, name, options)
            return
        if zipped:
            raise NoConversationError("this is an archive inside an archive; unpack the outer one")
    if hasattr(stream, "seekable") and stream.seekable():
        yield from _read_archive(stream, name, options)
        return
    # A zip's index is at its end, so one that arrives through a pipe goes to a nameless file.
    with tempfile.TemporaryFile() as copy:
        with _errors_naming(name):
            for block in blocks:
                copy.write(block)
                limits.check("the archive so far", copy.tell(), limits.ARCHIVE_BYTES, "bytes")
        yield from _read_archive(copy, name, options)


def _read_archive(stream: IO[bytes], name: str, options: _ReadOptions) -> Iterator[Conversation]:
    with _errors_naming(name):
        size = stream.seek(0, os.SEEK_END)
        archive = zipfile.ZipFile(stream)
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise NoConversationError("this is an Office document; save it as CSV or text")
        members = [archive.getinfo(member) for member in _wanted(archive.namelist())]
        # zipfile never unpacks more than a member declares, so the declared sizes can be trusted.
        most = min(limits.ARCHIVE_BYTES, max(_SMALL_ARCHIVE, size * limits.ARCHIVE_RATIO))
        unpacked = sum(member.file_size for member in members)
        limits.check(f"unpacked, this archive of {size:,} bytes", unpacked, most, "bytes")
    yield from _read_each(
        name, (_read_member(archive, member, name, options) for member in members)
    )


def _read_member(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, options: _ReadOptions
) -> Iterator[Conversation]:
    name = f"{name}/{member.filename}"
    with _errors_naming(name):
        if member.flag_bits & 1:
            raise InputError("it is encrypted; unpack the archive first")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("its compression is not deflate; unpack the archive first")
        stream = archive.open(member)
    with stream:
        yield from _read_stream(stream, name, options, zipped=True)


def _read_text(blocks: Iterable[bytes], name: str, options: _ReadOptions) -> Iterator[Conversation]:
    texts = decode(blocks)
    first = next(texts, "")
    head, text = as_stream([first]).read(), as_stream(chain([first], texts))
    format = options.format or _detect(head, _SUFFIXES.get(Path(name).suffix.lower()))
    if format == "json":
        parts = read_json(text)
    elif format == "csv" and head.strip():
        parts = read_table(text, find_header(head, expected=True))
    else:
        parts = read_prose(text, name, format)
    found = False
    for conversation in conversations(parts, options.day_first):
        found = True
        yield conversation
    if not found:
        raise NoConversationError("there are no messages in it" if head.strip() else "it is empty")


def _detect(head: str, suffix: str | None) -> str | None:
    """The format by content, then by the file's suffix. None is a transcript or notes."""
    wrapping = None if suffix == "text" else _WRAPPING.match(head)
    if _JSON.match(head, wrapping.end() if wrapping else 0):
        return "json"
    header = find_header(head, expected=False)
    if header and (suffix != "text" or header.line == 1):
        return "csv"
    return suffix if suffix in ("json", "csv") else None
