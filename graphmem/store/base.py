"""What graphmem needs from a database."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol, TypeVar

from graphmem.text import digest

Row = dict[str, Any]
T = TypeVar("T")


@cache
def query_text(name: str) -> str:
    """The text of `cypher/NAME.cypher`."""
    return files("graphmem.cypher").joinpath(f"{name}.cypher").read_text("utf-8")


def _saved_name(space: str) -> str:
    return f"search-{digest(space)}"


def remove_saved(cache_dir: Path, space: str | None = None) -> None:
    """Delete the saved search index of one space, or of all."""
    for folder in cache_dir.glob("search-*") if space is None else [cache_dir / _saved_name(space)]:
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(folder)


class Runner(Protocol):
    """Runs a named query. In a `Store.write` it may write, and sees the transaction's writes.

    Datetimes go in with any zone. Those inside a returned map or list (`properties(n)`,
    `n{.*}`) come back as UTC datetimes on both stores. A time returned as a column of its own
    is a zoneless UTC string on the embedded store. `toString(n.time)` is ISO text on both, and
    much cheaper than a datetime on Neo4j.
    """

    def __call__(self, query: str, /, **params: Any) -> list[Row]: ...


class Store(ABC):
    """A database that runs the files in `cypher/`. Thread-safe."""

    address: str
    """Where it is, with no credentials: fit to show, and to key a cache by."""
    cache_dir: Path | None
    """Where derived files may be kept, or None for nowhere."""

    @abstractmethod
    def read(self, query: str, /, **params: Any) -> list[Row]:
        """Run a named query; see `Runner`."""

    @abstractmethod
    def write(self, work: Callable[[Runner], T], space: str = "") -> T:
        """Run `work` in one durable transaction. It may be run again after a transient fault.

        Writers that name the `space` which they lock get it in the order that they came.
        """

    @abstractmethod
    def read_still(self, space: str, work: Callable[[Runner], T]) -> T:
        """Run reads between which the space does not change. The store need not be writable."""

    @abstractmethod
    def cypher(
        self, text: str, params: Mapping[str, Any], *, timeout: float, limit: int | None
    ) -> list[Row]:
        """Run a user's query, refusing anything but a read of the graph."""

    @abstractmethod
    def create_schema(self) -> None:
        """Create whatever types, constraints and indexes are missing."""

    @abstractmethod
    def missing_schema(self) -> list[str]:
        """The indexes and constraints that someone has dropped, or that are not yet usable."""

    def faults(self) -> list[str]:
        """What is wrong with the store as a whole."""
        missing = ", ".join(self.missing_schema())
        return [f"these indexes are missing or not yet online: {missing}"] if missing else []

    def check_files(self) -> None:  # noqa: B027
        """Raise a `StoreError` if a file has lost data. A server checks its own."""

    def cache_of(self, space: str) -> Path | None:
        """Where a space's search index is saved."""
        return self.cache_dir / _saved_name(space) if self.cache_dir else None

    @contextmanager
    def erasing(self, space: str | None = None) -> Iterator[None]:
        """Wraps an erasure from one space, or from any, and purges the files that graphmem owns.

        Saved indexes go first, so that a process that is killed leaves none behind.
        """
        for cache_dir in self._cache_dirs():
            remove_saved(cache_dir, space)
        yield

    def _cache_dirs(self) -> list[Path]:
        """Every folder on this machine that may hold this store's derived files."""
        return [self.cache_dir] if self.cache_dir else []

    @abstractmethod
    def close(self) -> None: ...
