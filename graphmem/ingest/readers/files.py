"""Files, folders, zip archives and streams, and the conversations that they hold."""

import io
import logging
import os
import posixpath
import re
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, cast

from pydantic_core import PydanticSerializationError, to_json

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers import json_values
from graphmem.ingest.readers.assembly import ConversationPart, conversations
from graphmem.ingest.readers.decoding import as_stream, decode, read_blocks
from graphmem.ingest.readers.formats import FORMATS, check_name, format_of
from graphmem.ingest.readers.messages import NoConversationError, located
from graphmem.ingest.readers.source import SUFFIXES, Neighbours, Options, Source
from graphmem.ingest.readers.users import Users
from graphmem.model import Conversation

_SMALL_ARCHIVE = 2**24

_log = logging.getLogger("graphmem")


class Conversations:
    """Conversations that have been read and checked. They wait in a nameless temporary file."""

    def __init__(self, found: Iterable[Conversation]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        self.spaces: set[str] = set()
        """The spaces that they name."""
        for conversation in found:
            self._starts.append(self._file.tell())
            self._file.write(f"{conversation.model_dump_json()}\n".encode())
            if conversation.space:
                self.spaces.add(conversation.space)

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[Conversation]:
        for start in self._starts:
            self._file.seek(start)
            yield Conversation.model_validate_json(self._file.readline())


def read_conversations(
    *sources: object,
    format: str | None = None,
    day_first: bool | None = None,
    space_column: str | None = None,
) -> Conversations:
    """Read files, folders, zip archives, streams or JSON-like data, for `Memory.add_many`.

    All is read before this returns, so one broken file means that nothing is added. `format`
    overrides detection. `day_first` settles dates such as 01/02/2024 where no other date does.
    `space_column` is the field that names each record's space; without it, the records of several
    users are refused.
    """
    options = _options(format, day_first, space_column)
    return Conversations(chain.from_iterable(_read(each, None, options) for each in sources))


def read(
    source: object,
    *,
    name: str | None = None,
    format: str | None = None,
    day_first: bool | None = None,
    space_column: str | None = None,
) -> Iterator[Conversation]:
    """The same for one source, which errors call `name`, and yielded as they are found."""
    return _read(source, name, _options(format, day_first, space_column))


def _options(format: str | None, day_first: bool | None, space_column: str | None) -> Options:
    check_name(format := format and format.lower())
    return Options(format, day_first, Users(space_column))


def _read(source: object, name: str | None, options: Options) -> Iterator[Conversation]:
    if isinstance(source, str | os.PathLike):
        path, name = Path(os.path.expanduser(source)), name or os.fspath(source)
        return _read_path(path, name, options, _json_files(lambda file: Path(file).open("rb")))
    stream = cast(IO[bytes], source) if hasattr(source, "read") else io.BytesIO(_as_bytes(source))
    if name is None and stream is getattr(sys.stdin, "buffer", None):
        name = "standard input"
    own_name = getattr(stream, "name", None)
    name = name or (own_name if isinstance(own_name, str) else "input")
    return _read_stream(stream, name, options, lambda path, convert: None)


def _as_bytes(data: object) -> bytes:
    try:
        return data if isinstance(data, bytes) else to_json(data)
    except PydanticSerializationError as error:
        raise InputError(f"expected a path, a stream or JSON-like data: {error}") from None


def _json_files(open_file: Callable[[str], IO[bytes]]) -> Neighbours:
    """Reads the files that others refer to, such as Slack's users.json, once for all of them."""

    @lru_cache(maxsize=8)
    def load(path: str, convert: Callable[[list[object]], object]) -> object:
        with errors_naming(posixpath.basename(path)):
            try:
                stream = open_file(path)
            except (FileNotFoundError, KeyError):
                return None
            with stream:
                text = as_stream(decode(read_blocks(stream)))
                return convert([record.value for record in json_values.records(text)])

    return lambda path, convert: load(posixpath.normpath(path), convert)


def _beside(file: str, files: Neighbours) -> Neighbours:
    return lambda path, convert: files(posixpath.join(posixpath.dirname(file), path), convert)


@contextmanager
def errors_naming(name: str) -> Iterator[None]:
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


def _read_path(
    path: Path, name: str, options: Options, others: Neighbours
) -> Iterator[Conversation]:
    with errors_naming(name):
        files = _wanted(visible_files(path)) if path.is_dir() else None
        stream = path.open("rb") if files is None else None
    if stream:
        with stream:
            yield from _read_stream(
                stream, name, options, _beside(path.absolute().as_posix(), others)
            )
    else:
        each = (
            _read_path(path / file, str(Path(name, file)), options, others) for file in files or []
        )
        yield from _read_each(name, each)


def visible_files(folder: Path) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        paths = (Path(parent, file) for file in files if not _is_hidden(file))
        yield from (path.relative_to(folder).as_posix() for path in paths if path.is_file())


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "node_modules")


def _wanted(names: Iterable[str]) -> list[str]:
    """The files to read, in order. Of an export, only its conversations."""
    paths = {name: PurePosixPath(name.lower()) for name in names}
    every = set(paths.values())
    extras = {path for format in FORMATS.values() for path in format.extras(every)}
    wanted = [
        name
        for name, path in paths.items()
        if path.suffix in SUFFIXES
        and path not in extras
        and not any(map(_is_hidden, PurePosixPath(name).parts))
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
        raise NoConversationError(f"{name}: no conversations in any {', '.join(SUFFIXES)} file")


def _read_stream(
    stream: IO[bytes], name: str, options: Options, neighbours: Neighbours, *, zipped: bool = False
) -> Iterator[Conversation]:
    with errors_naming(name):
        unread = read_blocks(stream)
        first = next(unread, b"")
        blocks = chain([first], unread)
        if not first.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from _read_source(Source(name, decode(blocks), options, neighbours))
            return
        if zipped:
            raise NoConversationError("this is an archive inside an archive; unpack the outer one")
    if hasattr(stream, "seekable") and stream.seekable():
        yield from _read_archive(stream, name, options)
        return
    # A zip's index is at its end, so one that arrives through a pipe goes to a nameless file.
    with tempfile.TemporaryFile() as copy:
        with errors_naming(name):
            for block in blocks:
                copy.write(block)
                limits.check("the archive so far", copy.tell(), limits.ARCHIVE_BYTES, "bytes")
        yield from _read_archive(copy, name, options)


def _read_archive(stream: IO[bytes], name: str, options: Options) -> Iterator[Conversation]:
    with errors_naming(name):
        size = stream.seek(0, os.SEEK_END)
        archive = zipfile.ZipFile(stream)
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise NoConversationError("this is an Office document; save it as CSV or text")
        members = [archive.getinfo(member) for member in _wanted(archive.namelist())]
        # zipfile never unpacks more than a member declares, so the declared sizes can be trusted.
        most = min(limits.ARCHIVE_BYTES, max(_SMALL_ARCHIVE, size * limits.ARCHIVE_RATIO))
        unpacked = sum(member.file_size for member in members)
        limits.check(f"unpacked, this archive of {size:,} bytes", unpacked, most, "bytes")

    def open_member(path: str) -> IO[bytes]:
        member = archive.getinfo(path)
        limits.check("unpacked, it", member.file_size, most, "bytes")
        if member.flag_bits & 1:
            raise InputError("it is encrypted; unpack the archive first")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("its compression is not deflate; unpack the archive first")
        return archive.open(member)

    def read_member(path: str) -> Iterator[Conversation]:
        with errors_naming(whole := f"{name}/{path}"):
            member = open_member(path)
        with member:
            yield from _read_stream(member, whole, options, _beside(path, others), zipped=True)

    others = _json_files(open_member)
    yield from _read_each(name, (read_member(member.filename) for member in members))


def _read_source(source: Source) -> Iterator[Conversation]:
    if not source.head.strip() and not source.text.strip():
        raise NoConversationError("it is empty")
    parts = (_with_space(part, source) for part in format_of(source).read(source))
    found = False
    for conversation in conversations(parts, source.options.day_first):
        found = True
        yield conversation
    if not found:
        raise NoConversationError("there are no messages in it")


def _with_space(part: ConversationPart, source: Source) -> ConversationPart:
    if (column := source.options.users.column) and part.turns and not part.space:
        raise InputError(f"{part.place}: there is no `{column}` to say which space it belongs in")
    return part
