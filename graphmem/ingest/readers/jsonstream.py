"""The records of a JSON array or of JSON Lines, one at a time, each with its line number."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers.content import too_deep
from graphmem.ingest.readers.messages import located

RECORD_CHARS = 3 * limits.SESSION_CHARS
RECORD_VALUES = 30 * limits.SESSION_MESSAGES
"""A record is held in memory whole: these leave room for the largest session and its wrapping."""

_BLOCK = 2**18
_SPACE = re.compile(r"[\s\ufeff\x1e]*")
_DECODER = json.JSONDecoder()


class Record(NamedTuple):
    """A value, where it starts, and the number of the top-level array it is in (0 for none)."""

    value: object
    line: int
    array: int


def records(stream: TextIO) -> Iterator[Record]:
    """Yield each top-level value, or the items of one that is an array.

    Trailing commas, comment lines and a code fence between records are passed over.
    """
    text = _Window(stream)
    arrays = 0
    while first := text.peek():
        if first == ",":
            text.advance(text.position + 1)
        elif first != "[":
            line = text.line
            yield Record(text.value(), line, 0)
        else:
            arrays += 1
            text.advance(text.position + 1)
            while text.peek() != "]":
                line = text.line
                yield Record(text.value(), line, arrays)
                if text.peek() == ",":
                    text.advance(text.position + 1)
                elif text.peek() != "]":
                    raise text.invalid("Expecting ',' or ']'", text.position)
            text.advance(text.position + 1)


class _Window:
    """The unread part of a stream, which grows until it holds a whole value."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._text = ""
        self._column = 0
        self.position = 0
        self.line = 1

    def advance(self, position: int) -> None:
        self.line += self._text.count("\n", self.position, position)
        self.position = position

    def peek(self) -> str:
        """The next character that matters, or "" at the end."""
        while True:
            if space := _SPACE.match(self._text, self.position):
                self.advance(space.end())
            ahead = self._text[self.position : self.position + 3]
            if len(ahead) < 3 and self._grow():
                continue
            if not ahead.startswith(("//", "```")):
                return ahead[:1]
            if (end := self._text.find("\n", self.position)) >= 0:
                self.advance(end)
            elif not self._grow():
                self.advance(len(self._text))

    def value(self) -> object:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self.position)
                break
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if not (cut and self._grow()):
                    raise self.invalid(error.msg, error.pos) from None
            except ValueError:
                raise InputError(f"line {self.line}: a number has too many digits") from None
            except RecursionError:
                with located(f"line {self.line}"):
                    raise too_deep() from None
        if end - self.position > 2 * limits.NESTING and _is_too_deep(value):
            with located(f"line {self.line}"):
                raise too_deep()
        self.advance(end)
        return value

    def invalid(self, cause: str, position: int) -> InputError:
        line = self.line + self._text.count("\n", self.position, position)
        if cause.startswith("Unterminated") or not self._text[position:].strip():
            cause = "the file ends in the middle of a value; is it cut short?"
        cause = cause.removesuffix(" at").replace("control character", "line break or tab in text")
        column = self._column_of(position) + 1
        return InputError(f"line {line}, column {column}: not valid JSON: {cause}")

    def _column_of(self, position: int) -> int:
        newline = self._text.rfind("\n", 0, position)
        return position - newline - 1 if newline >= 0 else self._column + position

    def _grow(self) -> bool:
        """Double the unread text, so that decoding it again and again stays linear."""
        unread = len(self._text) - self.position
        with located(f"line {self.line}"):
            limits.check("the JSON record so far", unread, RECORD_CHARS)
        more = self._stream.read(max(_BLOCK, min(unread, RECORD_CHARS + 1 - unread)))
        if not more:
            return False
        self._column = self._column_of(self.position)
        self._text, self.position = self._text[self.position :] + more, 0
        if len(self._text) > RECORD_VALUES:
            with located(f"line {self.line}"):
                values = sum(map(self._text.count, ",[{"))
                limits.check("the JSON record", values, RECORD_VALUES, "commas and brackets")
        return True


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in (dict, list)
        ]
        if not level:
            return False
    return True
