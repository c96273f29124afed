"""One file, as a format sees it: its name, its start, and its text or its JSON records."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, NamedTuple

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers import fields, json_values
from graphmem.ingest.readers.assembly import is_day, printable
from graphmem.ingest.readers.decoding import as_stream
from graphmem.ingest.readers.fields import Fields
from graphmem.ingest.readers.users import Users

SUFFIXES = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".md", ".markdown", ".txt"), "text"),
    **dict.fromkeys((".vtt", ".srt"), "subtitles"),
    ".zip": "zip",
}
"""The files of a folder that are read, and what each is likely to hold."""

_JSON = re.compile(r"""\s*(?:\{\s*["'}]|\[[\s\[]*[{"]|\[\s*\]\s*\Z|\[{3})""")
_WRAPPING = re.compile(r"(?:\s*(?://|```)[^\n]*\n)*")
_PAGES = ("results", "items", "episodes", "memories")
_HOLDERS = ("mapping", "chat_messages", *fields.LISTS)

Neighbours = Callable[[str, Callable[[list[object]], Any]], Any]
"""Given a path from a file's folder and a function: what that makes of the JSON records there.

The result is kept for the next file. With no such path it is None.
"""


class Options(NamedTuple):
    format: str | None
    day_first: bool | None
    users: Users


class Record(NamedTuple):
    """A JSON value, where it is, and the number of the top-level array it is in (0 for none)."""

    fields: Fields
    place: str
    array: int


class Source:
    """Its content can be read once: as `stream`, as `text` or as `records`."""

    def __init__(
        self, name: str, texts: Iterator[str], options: Options, neighbour: Neighbours
    ) -> None:
        self.name, self.options, self.neighbour = name, options, neighbour
        self.kind = SUFFIXES.get(PurePath(name).suffix.lower())
        start = next(texts, "")
        self.head = as_stream([start]).read()
        """Its first 64 KB or so."""
        self.stream = as_stream(chain([start], texts))
        self._unread = self._records()

    @cached_property
    def is_json(self) -> bool:
        if self.options.format == "json":
            return True
        wrapping = None if self.kind == "text" else _WRAPPING.match(self.head)
        return bool(_JSON.match(self.head, wrapping.end() if wrapping else 0))

    @property
    def first(self) -> Fields:
        """Its first JSON record. Any other file has one with no fields."""
        return self._peeked[0].fields if self.is_json and self._peeked else Fields({})

    def records(self, *needed: str) -> Iterator[Record]:
        """Its JSON records, out of any object that only wraps them. Each has a `needed` field."""
        for record in chain(self._peeked, self._unread):
            if needed and not record.fields.has(*needed):
                found = record.fields.describe()
                raise InputError(f"{record.place}: expected `{needed[0]}`, but found {found}")
            yield record

    @cached_property
    def text(self) -> str:
        """All of it, for a format in which a file is one conversation."""
        text = self.stream.read(limits.SESSION_CHARS + 1)
        limits.check("the text so far", len(text), limits.SESSION_CHARS)
        return printable(text)

    @property
    def day(self) -> str | None:
        """The date in its name, as in `2024-03-14.md`."""
        day = re.search(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)(?=[^/\\]*$)", self.name)
        return day[0] if day and is_day(day[0]) else None

    @cached_property
    def _peeked(self) -> list[Record]:
        return list(islice(self._unread, 1))

    def _records(self) -> Iterator[Record]:
        for number, (value, line, array) in enumerate(json_values.records(self.stream), 1):
            place = f"line {line}, record {number}" if array else f"line {line}"
            yield from _unwrapped(Record(Fields(value), place, array))


def is_conversation(record: Fields) -> bool:
    """Whether a JSON value holds a list of turns, rather than being one."""
    if isinstance(value := record.record, list):
        return not (len(value) == 2 and isinstance(value[0], str))
    if not record.has(*_HOLDERS):  # One look settles it for nearly every row of a large file.
        return False
    if record.has("mapping", "chat_messages"):
        return True
    if record.has("role", "content", "text", "body"):
        return bool(record.items("messages"))
    return bool(record.items(*fields.LISTS)) or record.has("messages", "conversations")


def _unwrapped(outer: Record) -> Iterator[Record]:
    """The items in a list of conversations or a page of an API's results, or else the record."""
    record, value = outer.fields, outer.fields.record
    if not is_conversation(record):
        is_page = record.has(*_PAGES) and not record.has("role", *fields.CONTENT)
        listed = record.items(*_PAGES) if is_page else None
    elif record.has("mapping", "chat_messages"):
        listed = None
    else:
        listed = value if isinstance(value, list) else record.items(*fields.LISTS)
        listed = listed if listed and is_conversation(Fields(listed[0])) else None
    if listed is None:
        yield outer
        return
    owner = {name: user for name in fields.OWNER if (user := record.text(name))}
    for number, item in enumerate(listed, 1):
        if owner and isinstance(item, list):
            item = {"messages": item}
        inner = Fields(owner | item if isinstance(item, dict) else item)
        yield from _unwrapped(Record(inner, f"{outer.place}, item {number}", outer.array))
