"""Text from bytes, in whichever encoding and line ends a file was saved with."""

import codecs
import io
import re
from typing import IO, Any

from graphmem.errors import InputError
from graphmem.ingest.readers.messages import NoConversationError

_HEAD_BYTES = 2**16
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c\x1d\x1f]")
_OTHER_KINDS = {
    rb"%PDF-": "a PDF; save it as text",
    rb"\x1f\x8b": "compressed with gzip; unpack it first",
    rb"\xd0\xcf\x11\xe0": "an Office document; save it as CSV or text",
    rb"\{\\rtf": "rich text; save it as plain text",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)": "a web page; use a JSON or text export",
}


def _western(error: UnicodeError) -> tuple[str, int]:
    """Read a stray byte as Windows-1252. A run of them is another alphabet, which is refused."""
    if isinstance(error, UnicodeDecodeError) and error.encoding.startswith("utf-8"):
        run = error.object[error.start : error.start + 4]
        if (len(run) < 4 or min(run) < 0x80) and (letter := run[:1].decode("cp1252", "ignore")):
            return letter, error.start + 1
    raise error


codecs.register_error("graphmem.western", _western)


class Source(io.RawIOBase):
    """A stream that need not be seekable, whose `head` can be looked at before it is read."""

    def __init__(self, stream: IO[Any]) -> None:
        self._stream = stream
        self._newlines = 0
        self.head = b""
        while len(self.head) < _HEAD_BYTES and (more := self._more(_HEAD_BYTES)):
            self.head += more
        self._pending = self.head

    def _more(self, size: int) -> bytes:
        data = self._stream.read(size) or b""
        return data.encode(errors="replace") if isinstance(data, str) else data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._pending or self._more(len(buffer))
        data, self._pending = data[: len(buffer)], data[len(buffer) :]
        buffer[: len(data)] = data
        self._newlines += data.count(b"\n")
        return len(data)

    def text(self) -> tuple[str, io.TextIOWrapper]:
        """The start of the text, to detect its format, and a stream of all of it."""
        for signature, kind in _OTHER_KINDS.items():
            if re.match(signature, self.head):
                raise NoConversationError(f"this is {kind}")
        encoding = self._encoding()
        head = self.head.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
        if len(_CONTROL.findall(head)) > 2 + len(head) // 20:
            raise NoConversationError("this is binary data, not text")
        return head, io.TextIOWrapper(io.BufferedReader(self), encoding, "graphmem.western")

    def undecodable(self, error: UnicodeDecodeError) -> InputError:
        line = 1 + self._newlines - error.object[error.start :].count(b"\n")
        return InputError(
            f"line {line}: the text is not valid {error.encoding.upper()}; save the file as UTF-8"
        )

    def _encoding(self) -> str:
        for mark, encoding in _MARKS.items():
            if self.head.startswith(mark):
                return encoding
        # With no mark, UTF-16 shows in the zero byte of each space, digit and Latin letter.
        even, odd = self.head[::2].count(0), self.head[1::2].count(0)
        if max(even, odd) > max(2, len(self.head) // 20, 4 * min(even, odd)):
            return "utf-16-be" if even > odd else "utf-16-le"
        return "utf-8-sig"
