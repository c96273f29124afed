"""Tables in one file, which processes map into memory and so share.

The file is the columns, each with room to grow; then a JSON description of them; then the place
of that description, a checksum of everything before it, and a date. Once a large file is safely on
disk, that becomes its modification time. While it stays so, the checksum need not be checked.
"""

import json
import mmap
import os
import struct
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

import numpy as np

from graphmem.search.tables import Table

MAPPED_FROM = 32 * 2**20
"""A smaller file is read, since each map keeps a file open."""
_FOOTER = struct.Struct("<QIq")
_ALIGNMENT = 64
_BLOCK = 2**20


def write(file: IO[bytes], header: object, tables: Mapping[str, Table]) -> None:
    places: dict[str, Any] = {}
    for name, table in tables.items():
        columns = {}
        for column, array in table.arrays().items():
            shape = table.size + table.size // 4, *array.shape[1:]
            columns[column] = file.tell(), shape
            file.write(np.ascontiguousarray(array).data)
            room = array.nbytes // 4
            file.seek(room + -(file.tell() + room) % _ALIGNMENT, os.SEEK_CUR)
        places[name] = table.size, columns
    start = file.tell()
    file.write(json.dumps([header, places]).encode())
    end, sealed = file.tell(), int(time.time()) - 1
    file.write(_FOOTER.pack(start, _checksum(file, end), sealed))
    file.flush()
    if _is_mapped(end):
        os.fsync(file.fileno())
        with suppress(OSError):
            os.utime(file.fileno(), (sealed, sealed))


def read(file: IO[bytes], tables: Mapping[str, Table]) -> Any:
    """Give the tables the file's columns, and return its header. Changes never reach the file."""
    status = os.fstat(file.fileno())
    end = file.seek(max(0, status.st_size - _FOOTER.size))
    start, checksum, sealed = _FOOTER.unpack(file.read().ljust(_FOOTER.size))
    if status.st_mtime != sealed and _checksum(file, end) != checksum:
        raise ValueError("it is damaged")
    data: Any
    if _is_mapped(end):
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    else:
        file.seek(0)
        data = bytearray(file.read())
    header, places = json.loads(data[start:end])
    for name, table in tables.items():
        size, columns = places[name]
        arrays = {
            column: np.ndarray(shape, table[column].dtype, data, offset)
            for column, (offset, shape) in columns.items()
        }
        table.replace(arrays, size)
    return header


def _is_mapped(size: int) -> bool:
    return size >= MAPPED_FROM and os.name == "posix"  # Windows cannot delete a mapped file.


def _checksum(file: IO[bytes], end: int) -> int:
    """Of the bytes before `end`, where the file is left."""
    file.seek(0)
    checksum = 0
    for start in range(0, end, _BLOCK):
        checksum = zlib.crc32(file.read(min(_BLOCK, end - start)), checksum)
    return checksum
