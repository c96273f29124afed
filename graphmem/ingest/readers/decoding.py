"""Text from bytes, in whichever encoding and line ends a file was saved with."""

import codecs
import io
import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import IO, Any

from graphmem.errors import InputError
from graphmem.ingest.readers.messages import NoConversationError

_BLOCK_BYTES = 2**16
_UNMARKED = ["utf_16_le", "utf_16_be"]
_ENCODINGS = ["utf_16", "utf_32", *_UNMARKED, "cp1252"]
"""What a file that is not UTF-8 may be."""
_NOT_CP1252 = re.compile(rb"[\x80-\xff]{4}|[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x9f][\x80-\xbf]")
"""Another alphabet, or some UTF-8. Windows-1252 would decode either, as nonsense."""
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c\x1d\x1f]")
_OTHER_KINDS = {
    rb"%PDF-": "a PDF; add it with --document",
    rb"\x1f\x8b": "compressed with gzip; unpack it first",
    rb"\xd0\xcf\x11\xe0": "an Office document; save it as CSV or text",
    rb"\{\\rtf": "rich text; save it as plain text",
}
WEB_PAGE = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)")


def open_text(source: str | os.PathLike[str] | IO[Any], name: str) -> io.TextIOWrapper:
    """The text of a file or a stream, decoded as it is read. A stream is left open.

    A failure to open, read or decode it is an `InputError` that calls it `name`.
    """

    def texts() -> Iterator[str]:
        try:
            if isinstance(source, str | os.PathLike):
                with open(os.path.expanduser(source), "rb") as file:
                    yield from decode(read_blocks(file))
            else:
                yield from decode(read_blocks(source))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {name}: {cause}") from None

    return as_stream(texts())


def read_blocks(stream: IO[Any]) -> Iterator[bytes]:
    while block := stream.read(_BLOCK_BYTES):
        yield block.encode(errors="replace") if isinstance(block, str) else block


def as_stream(texts: Iterable[str]) -> io.TextIOWrapper:
    """Pieces of text as a file whose lines all end in a line feed."""
    return io.TextIOWrapper(io.BufferedReader(_Utf8Stream(texts)), "utf-8-sig")


def decode(blocks: Iterable[bytes]) -> Iterator[str]:
    """The first block settles the encoding. If it is ASCII, the first one that is not does."""
    line, only_ascii = 1, True
    for number, (block, following) in enumerate(pairwise(chain(blocks, [b""]))):
        if number == 0 or (only_ascii and not block.isascii()):
            encoding = _encoding(block + following, ["cp1252"] if number else _ENCODINGS)
            decoder = codecs.getincrementaldecoder(encoding)()
        if number == 0:
            _check_is_text(block, encoding)
        only_ascii = only_ascii and encoding == "utf_8" and block.isascii()
        try:
            if encoding == "cp1252" and (odd := _NOT_CP1252.search(block + following[:3])):
                raise UnicodeDecodeError(encoding, block, *odd.span(), "another encoding")
            text = decoder.decode(block, final=not following)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            name = encoding.upper().replace("_", "-")
            raise InputError(
                f"line {line}: the text is not valid {name}; save the file as UTF-8"
            ) from None
        line += text.count("\n")
        yield text


def _encoding(sample: bytes, candidates: list[str]) -> str:
    """UTF-8 if the sample is valid as that, else charset-normalizer's choice.

    The library goes by how natural a text looks. Left to itself, it takes some valid UTF-8 for
    UTF-16, and reverses the byte order of some UTF-16 that has no mark.
    """
    is_whole = len(sample) < 2 * _BLOCK_BYTES
    with suppress(UnicodeDecodeError):
        if not _is_binary(codecs.getincrementaldecoder("utf_8")().decode(sample, is_whole)):
            return "utf_8"
    from charset_normalizer import from_bytes

    # The sample may end in the first half of a UTF-16 pair.
    for part in (sample,) if is_whole else (sample, sample[:-2]):
        for match in from_bytes(part, cp_isolation=candidates, threshold=math.inf):
            if _is_plausible(match.encoding, part, str(match)):
                return match.encoding
    return "utf_8"


def _is_plausible(encoding: str, data: bytes, text: str) -> bool:
    if encoding == "cp1252":
        return not (_NOT_CP1252.search(data) or _is_binary(text))
    # In the wrong byte order, UTF-16 has no spaces, line ends or Latin words.
    return encoding not in _UNMARKED or bool(re.search("[ \n]|[!-~]{2}", text))


def _check_is_text(head: bytes, encoding: str) -> None:
    if WEB_PAGE.match(head):
        raise NoConversationError("this is a web page; use a JSON or text export, or --document")
    for signature, kind in _OTHER_KINDS.items():
        if re.match(signature, head):
            raise NoConversationError(f"this is {kind}")
    if _is_binary(head.decode(encoding, "replace")):
        raise NoConversationError("this is binary data, not text")


def _is_binary(text: str) -> bool:
    return len(_CONTROL.findall(text)) > 2 + len(text) // 20


class _Utf8Stream(io.RawIOBase):
    """The bytes of pieces of text, in the form that `io` can buffer."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._blocks = (text.encode() for text in texts if text)
        self._unread = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._unread or next(self._blocks, b"")
        size = min(len(data), len(buffer))
        buffer[:size], self._unread = data[:size], data[size:]
        return size
