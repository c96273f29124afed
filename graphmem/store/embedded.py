"""The embedded adapter: ArcadeDB, in this process."""

import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from os import getpid
from pathlib import Path
from typing import Any

from graphmem.errors import InputError, StoreError
from graphmem.store.arcade import Database, create_schema, engine
from graphmem.store.base import Row, Runner, Store, T, query_text
from graphmem.store.guard import check_read_only

_PLAIN = (str, int, float, bool, type(None))
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?")
_TEXT_COLUMN = re.compile(r"(text|value|name|subject|summary|source)$|tostring", re.IGNORECASE)
_JAVA_CLASS = re.compile(r"(Query failed: |(\w+\.)+\w+Exception: )+| \(caused by null\)")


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

    def write(self, work: Callable[[Runner], T]) -> T:
        with self._database.use() as handle:
            try:
                handle.begin()
                result = work(partial(_run, handle.command))
                handle.commit()
            finally:
                if handle.is_transaction_active():
                    handle.rollback()
            return result

    def cypher(
        self, text: str, params: Mapping[str, Any], *, timeout: float, limit: int | None
    ) -> list[Row]:
        check_read_only(text)
        with self._database.use() as handle:
            try:
                _set_timeout(handle, timeout)
                with handle.query("opencypher", text, dict(params)) as result:
                    rows = list(islice(result.iter_dicts(), limit))
            except (TypeError, ValueError, OverflowError) as error:
                raise InputError(f"a parameter cannot be sent: {error}") from None
            except engine().ArcadeDBError as error:
                if "TimeoutException" in str(error):
                    raise InputError(f"the query timed out after {timeout:g} s") from None
                raise InputError(f"Cypher error: {_JAVA_CLASS.sub('', str(error))}") from None
            finally:
                _set_timeout(handle, 0)
        return [_shown(_received(row), "") for row in rows]

    def create_schema(self) -> None:
        with self._database.use() as handle:
            create_schema(handle)

    def erasing(self) -> AbstractContextManager[None]:
        return self._database.erasing()

    def close(self) -> None:
        self._release()


def _release(database: Database, throwaway_of: int) -> None:
    try:
        database.release()
    except engine().ArcadeDBError as error:
        raise StoreError(f"the store at {database.folder} did not close cleanly: {error}") from None
    finally:
        if throwaway_of == getpid():
            shutil.rmtree(database.folder, ignore_errors=True)


def _set_timeout(handle: Any, seconds: float) -> None:
    handle.command("sql", f"ALTER DATABASE `arcadedb.command.timeout` {round(seconds * 1000)}")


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
