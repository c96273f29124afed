"""The embedded adapter: ArcadeDB, in this process."""

import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from os import getpid
from pathlib import Path
from typing import Any

from graphmem.errors import InputError, StoreError
from graphmem.store.arcade import Database, engine, plain, set_timeout
from graphmem.store.base import Row, Runner, Store, T, query_text
from graphmem.store.guard import check_read_only

_PLAIN = (str, int, float, bool, type(None))
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?")
_TEXT_COLUMN = re.compile(r"(text|value|name|subject|summary|source)$|tostring", re.IGNORECASE)


class EmbeddedStore(Store):
    def __init__(self, folder: Path | None) -> None:
        """Open or create the store in `folder`; with None, a throwaway one."""
        throwaway = folder is None
        try:
            folder = Path(tempfile.mkdtemp(prefix="graphmem-")) if folder is None else folder
            self._database = Database.share(folder.resolve(), durable=not throwaway)
        except (OSError, ValueError) as error:
            cause = "it is not a folder" if isinstance(error, NotADirectoryError) else error
            raise StoreError(f"cannot open a store at {folder}: {cause}") from None
        self.address = str(self._database.folder)
        self.cache_dir = None if throwaway else self._database.folder / "cache"
        self._release = weakref.finalize(self, _release, self._database, throwaway and getpid())

    def read(self, query: str, /, **params: Any) -> list[Row]:
        with self._database.use() as handle:
            return _run(handle.query, query, **params)

    def write(self, work: Callable[[Runner], T], space: str = "") -> T:
        with self._database.use(writing=True) as handle:
            try:
                handle.begin()
                result = work(partial(_run, handle.command))
                handle.commit()
            finally:
                if handle.is_transaction_active():
                    handle.rollback()
            return result

    def read_still(self, space: str, work: Callable[[Runner], T]) -> T:
        with self._database.use():
            return work(self.read)

    def cypher(
        self, text: str, params: Mapping[str, Any], *, timeout: float, limit: int | None
    ) -> list[Row]:
        check_read_only(text)
        with self._database.use() as handle:
            try:
                set_timeout(handle, timeout)
                with handle.query("opencypher", text, dict(params)) as result:
                    rows = list(islice(result.iter_dicts(), limit))
            except (TypeError, ValueError, OverflowError) as error:
                raise InputError(f"a parameter cannot be sent: {error}") from None
            except engine().ArcadeDBError as error:
                if "TimeoutException" in str(error):
                    raise InputError(f"the query timed out after {timeout:g} s") from None
                raise InputError(f"Cypher error: {plain(error)}") from None
            finally:
                set_timeout(handle, 0)
        return [_shown(_received(row), "") for row in rows]

    def create_schema(self) -> None:
        self._database.create_schema()

    def missing_schema(self) -> list[str]:
        return self._database.missing_schema()

    def faults(self) -> list[str]:
        self.check_files()
        unpurged = ["the files are not yet purged of what was erased"] * self._database.unpurged()
        return super().faults() + unpurged

    def check_files(self) -> None:
        with self._database.use():
            if damaged := self._database.files.check():
                self._database.hand_over()  # The next opening rebuilds it.
                raise StoreError(f"graph/{damaged[0]} is damaged in {self.address}; try again")

    @contextmanager
    def erasing(self, space: str | None = None) -> Iterator[None]:
        with self._database.erasing(space), super().erasing(space):
            yield

    def close(self) -> None:
        self._release()


class ReadOnlyCopy(EmbeddedStore):
    """A throwaway copy of a store, which `prepare` alone may write to. `cause` says why."""

    def __init__(self, folder: Path, prepare: Callable[[Store], None], cause: str) -> None:
        super().__init__(None)
        self._refusal: str | None = None
        try:
            with closing(EmbeddedStore(folder)) as original:
                original._database.copy_to(self._database.folder)
            self.address, self._version = original.address, _version(folder)
            prepare(self)
        except BaseException:
            self.close()
            raise
        self._refusal = f"this store is open only for reading, because {cause}"

    def read(self, query: str, /, **params: Any) -> list[Row]:
        if _version(Path(self.address)) != self._version:
            raise StoreError(f"the store at {self.address} has been changed: open it again")
        return super().read(query, **params)

    def write(self, work: Callable[[Runner], T], space: str = "") -> T:
        if self._refusal:
            raise StoreError(self._refusal)
        return super().write(work)


def _version(folder: Path) -> object:
    """Changes when a process writes to the database, since that first makes a log."""
    with suppress(OSError):
        return (folder / "graph").stat().st_mtime_ns
    return None


def _release(database: Database, throwaway_of: int) -> None:
    try:
        database.release()
    except engine().ArcadeDBError as error:
        raise StoreError(f"the store at {database.folder} did not close cleanly: {error}") from None
    finally:
        if throwaway_of == getpid():
            shutil.rmtree(database.folder, ignore_errors=True)


def _run(execute: Callable[..., Any], query: str, /, **params: Any) -> list[Row]:
    result = execute("opencypher", query_text(query), params)
    return [_received(row) for row in result.to_list()] if result is not None else []


def _received(value: Any) -> Any:
    """The engine keeps times in UTC and returns them with no zone."""
    if isinstance(value, dict):
        return {
            key: item if type(item) in _PLAIN else _received(item)
            for key, item in value.items()
            if not key.startswith("@")
        }
    if isinstance(value, list):
        return [_received(item) for item in value]
    if isinstance(value, datetime):
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    return value


def _shown(value: Any, column: str) -> Any:
    """A time that a user's query projects arrives as text; give it back as Neo4j would."""
    if isinstance(value, dict):
        return {key: _shown(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_shown(item, column) for item in value]
    if isinstance(value, str) and _TIME.fullmatch(value) and not _TEXT_COLUMN.search(column):
        try:
            return _received(datetime.fromisoformat(value))
        except (ValueError, OverflowError):
            return value
    return value
