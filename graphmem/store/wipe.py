"""Overwrites the unused bytes of a closed ArcadeDB data file.

The engine wipes a record that it deletes, but not one that spans pages, nor the copy that a record
leaves behind when it moves. Only bytes that belong to no record change here, so it is safe to stop
at any point.

A page of 64 KiB has an 8-byte header, which opens with a version that every change raises. Then
come a count, a table of 2,048 offsets, and the records. Each record opens with a zigzag varint: its
length, or a negative number that says what it is.
"""

import os
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

SUFFIX = ".65536.v0.bucket"
"""Ends the name of a file that has this layout."""
PAGE = 65536
_VERSION = 4
_HEADER = 8
_RECORDS = _HEADER + 2 + 4 * 2048
_POINTER = -1
_PARTS = (-2, -3)
_SHORTEST_MOVED = -5


def wipe(path: Path, wiped: Sequence[int]) -> list[int]:
    """Returns the version of each page. Give that next time, to pass over the unchanged ones."""
    with path.open("r+b", buffering=0) as file:
        versions = []
        for number in range(path.stat().st_size // PAGE):
            file.seek(number * PAGE)
            versions.append(int.from_bytes(file.read(_VERSION)))
            if number < len(wiped) and wiped[number] == versions[-1]:
                continue
            file.seek(number * PAGE)
            page = file.read(PAGE)
            try:
                unused = list(_unused(page))
            except (struct.error, IndexError):
                raise OSError(f"{path.name} has a damaged page") from None
            for start, end in unused:
                if page.count(0, start, end) < end - start:
                    file.seek(number * PAGE + start)
                    if file.write(bytes(end - start)) != end - start:
                        raise OSError(f"{path.name} could not be overwritten")
        if versions != wiped:
            os.fsync(file.fileno())
    return versions


def _unused(page: bytes) -> Iterator[tuple[int, int]]:
    (count,) = struct.unpack_from(">H", page, _HEADER)
    offsets = struct.unpack_from(f">{count}I", page, _HEADER + 2)
    starts = [*sorted(_HEADER + offset for offset in offsets if offset), PAGE]
    end = _RECORDS
    for start, following in zip(starts, [*starts[1:], None], strict=True):
        if end < start:
            yield end, start
        if following:
            end = max(end, _end(page, start) or following)


def _end(page: bytes, start: int) -> int | None:
    """Where the record ends, or None if it is of an unknown kind."""
    number = shift = 0
    while True:
        number |= (page[start] & 0x7F) << shift
        start, shift = start + 1, shift + 7
        if page[start - 1] < 0x80:
            break
    size = (number >> 1) ^ -(number & 1)
    if size == _POINTER:
        return start + 8
    if size in _PARTS:  # The part's length, the place of the next part, and its bytes.
        return start + 12 + int.from_bytes(page[start : start + 4])
    return start + abs(size) if size >= 0 or size < _SHORTEST_MOVED else None
