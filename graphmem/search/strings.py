"""The index's strings, kept in tables so that a saved index is used where it lies."""

import hashlib
import itertools
import sys
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import TypeVar, overload

import numpy as np

from graphmem.search.tables import Table

T = TypeVar("T")
_BYTES_IN_A_DICT = 130


class Texts:
    """A list of byte strings, packed end to end."""

    def __init__(self) -> None:
        self._bytes, self._ends = Table(byte=np.uint8), Table(end=np.int64)

    def __len__(self) -> int:
        return self._ends.size

    def __getitem__(self, row: int) -> bytes:
        end = self._ends["end"].item
        return self._bytes["byte"][end(row - 1) if row else 0 : end(row)].tobytes()

    def extend(self, texts: Sequence[bytes]) -> None:
        ends = itertools.accumulate(map(len, texts), initial=self._bytes.size)
        self._ends.extend({"end": list(ends)[1:]})
        self._bytes.extend({"byte": np.frombuffer(b"".join(texts), np.uint8)})


class Codes(dict[str, int]):
    """Numbers strings in order of appearance: `codes[name]` adds a new one, `get` does not."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        super().__init__(zip(names, itertools.count()))

    def __missing__(self, name: str) -> int:
        code = self[name] = len(self)
        return code


class PackedCodes:
    """The same, for strings that are many and never listed. Once packed, each is a 64-bit hash."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._recent = dict(zip(names, itertools.count()))
        self._packed = Table(hash=np.uint64, code=np.int32)
        """In the order of the hashes."""

    def __len__(self) -> int:
        return self._packed.size + len(self._recent)

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def __getitem__(self, name: str) -> int:
        if (code := self._recent.get(name)) is None and (code := self.get(name)) is None:
            code = self._recent[name] = self._packed.size + len(self._recent)
        return code

    @overload
    def get(self, name: str) -> int | None: ...
    @overload
    def get(self, name: str, default: T) -> int | T: ...
    def get(self, name: str, default: object = None) -> object:
        if (code := self._recent.get(name)) is not None or not self._packed.size:
            return default if code is None else code
        hashes, wanted = self._packed["hash"].data, int.from_bytes(_hash(name), sys.byteorder)
        place = bisect_left(hashes, wanted, hi=len(hashes) - 1)
        return self._packed["code"].item(place) if hashes[place] == wanted else default

    def extend(self, new: Iterable[str]) -> None:
        """Number strings that it does not have yet."""
        self._recent.update(zip(new, itertools.count(len(self))))

    @property
    def unpacked_bytes(self) -> int:
        return len(self._recent) * _BYTES_IN_A_DICT

    def pack(self) -> None:
        hashes = np.frombuffer(b"".join(map(_hash, self._recent)), np.uint64)
        hashes = np.concatenate((self._packed["hash"], hashes))
        codes = np.concatenate((self._packed["code"], np.fromiter(self._recent.values(), np.int32)))
        order = hashes.argsort(kind="stable")
        self._packed.replace({"hash": hashes[order], "code": codes[order]}, len(order))
        self._recent = {}


def _hash(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=8).digest()
