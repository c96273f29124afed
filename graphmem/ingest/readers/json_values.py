"""The records of a JSON array or of JSON Lines, parsed one at a time by ijson."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple, TextIO

import ijson
from pydantic_core import from_json

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers.content import too_deep
from graphmem.ingest.readers.messages import located

_BLOCK_CHARS = 2**16
_PLAIN = r'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt])*+"'
_FIELD = rf"{_PLAIN}:\ ?(?:{_PLAIN}|[1-9][0-9]{{0,17}}+|true|false|null)"
_CHUNK = re.compile(
    rf"\{{{_FIELD}(?:,\ ?{_FIELD})*+\}}\n?|"  # A flat object, in which nothing can be wrong.
    r"""
    "(?:[^"\\\n]++|\\.?)*+"?        # a string
    | [/`][^\n]*+                   # a comment or a code fence
    | [}\]]++\s*+                   # closing brackets
    | [^"][^"{}\[,/`\ufeff\x1e]*+   # anything else, up to the next string, bracket or comma
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
_IGNORED = re.compile(r"\A(?:(?://|```).*|[\ufeff\x1e]|,(?=\s*\]))")
"""A comment, a code fence, the mark between two joined files, or a comma that ends a list."""
_LONG_NUMBER = re.compile(r"(?<!\d)\d{600}|[eE][-+]?\d{9}")


class JsonRecord(NamedTuple):
    """A value, where it starts, and the number of the top-level array it is in (0 for none)."""

    value: object
    line: int
    array: int


def records(stream: TextIO) -> Iterator[JsonRecord]:
    """Yield each top-level value, or the items of one that is an array.

    ijson reports no positions, so it is fed one small chunk at a time.
    """
    events: list[tuple[str, Any]] = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    builder = ijson.ObjectBuilder()
    arrays = array = 0
    is_flat = False
    try:
        for chunk, line, column in _chunks(stream):  # noqa: B007 (an error names the column)
            if not builder.containers:
                start, characters, values = line, 0, 0
            characters += len(chunk)
            is_flat = chunk.startswith('{"')
            values += chunk.count('":') if is_flat else chunk[0] in ",[{"
            _check_size(start, characters, values, len(builder.containers))
            is_between_values = not (array or builder.containers)
            text = chunk.removeprefix(",") if is_between_values else chunk
            parser.send(b"{}" if is_flat else _standard(text))
            if is_flat:  # The parser has said that an object may stand here.
                events[-2:] = [("object", from_json(chunk))]
            for event, value in events:
                if event == "start_array" and not (array or builder.containers):
                    array = arrays = arrays + 1
                elif event == "end_array" and not builder.containers:
                    array = 0
                else:
                    builder.event(event, float(value) if isinstance(value, Decimal) else value)
                    if not builder.containers:
                        yield JsonRecord(builder.value, start, array)
            events.clear()
        # ijson overlooks a string left open at the end. One more value shows whether all is closed.
        if not (array or builder.containers):
            parser.send(b"[]")
        if not events:
            if is_flat:  # The fault is after it.
                (line, column), chunk = _after(chunk.rstrip(), line, column), ""
            raise ijson.JSONError("the file ends in the middle of a value; is it cut short?")
    except ijson.JSONError as error:
        raise _invalid(error, chunk, line, column) from None
    finally:
        with suppress(ijson.JSONError):
            parser.close()


def _chunks(stream: TextIO) -> Iterator[tuple[str, int, int]]:
    """The text in chunks, each with its line and column."""
    line = column = 1
    rest = ""
    while True:
        # Reading as much again keeps the search for the end of a long string linear.
        size = min(len(rest), limits.RECORD_CHARS + 1 - len(rest))
        block = stream.read(max(_BLOCK_CHARS, size))
        rest += block
        if not block and rest[-1:].isdigit():
            rest += " "  # A number is complete only once something follows it.
        chunks = _CHUNK.findall(rest)
        rest = chunks.pop() if block else ""
        for chunk in chunks:
            yield chunk, line, column
            line, column = _after(chunk, line, column)
        if not block:
            return
        _check_size(line, len(rest), 0, 0)


def _after(text: str, line: int, column: int) -> tuple[int, int]:
    if "\n" not in text:
        return line, column + len(text)
    return line + text.count("\n"), len(text) - text.rindex("\n")


def _check_size(line: int, characters: int, values: int, depth: int) -> None:
    if characters > limits.RECORD_CHARS or values > limits.RECORD_VALUES or depth > limits.NESTING:
        with located(f"line {line}"):
            limits.check("the JSON record so far", characters, limits.RECORD_CHARS)
            limits.check("the JSON record", values, limits.RECORD_VALUES, "commas and brackets")
            raise too_deep()


def _standard(chunk: str) -> bytes:
    """Rewrite what other programs put in JSON and ijson would refuse or misread."""
    if chunk.startswith('"'):
        if "\\u" in chunk:  # Half of a surrogate pair is left where text was cut inside an emoji.
            chunk = _ESCAPE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], chunk)
    elif chunk not in (": ", ", ", "{"):
        chunk = _IGNORED.sub("", chunk).replace("\xa0", " ")
        chunk = chunk.replace("NaN", "null").replace("Infinity", "1e999")
        if _LONG_NUMBER.search(chunk):
            raise ijson.JSONError("a number has too many digits")
    return chunk.encode() or b" "  # No bytes would mean the end of the file.


def _invalid(error: Exception, chunk: str, line: int, column: int) -> InputError:
    """Only the first line of ijson's message is kept: the others quote the file."""
    message = error.args[0]
    message = message.decode(errors="replace") if isinstance(message, bytes) else message
    cause = message.partition("\n")[0].split(" error: ")[-1].rstrip(".")
    if opening := re.match(r"[,:{\[]?\s*(?=\S)", chunk):
        line, column = _after(opening[0], line, column)
    return InputError(f"line {line}, column {column}: not valid JSON: {cause}")
