"""The life of an ArcadeDB database: one open handle a folder, shared by threads, lent in turns."""

import atexit
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from graphmem.errors import ConfigError, StoreError
from graphmem.settings import Settings
from graphmem.store.folder_lock import POLL_SECONDS, FolderLock

_ENGINE_OPTIONS = (
    "-Xmx2g -Xmn64m -XX:ReservedAddressSpaceSize=4g -Darcadedb.maxPageRAM=192 "
    "-Darcadedb.opencypher.loadCsv.allowFileUrls=false"
)
_SHORTEST_TURN_SECONDS = 0.1

_open: dict[Path, "Database"] = {}
_registry = threading.Lock()
_inherited: list[FolderLock] = []


def engine() -> Any:
    os.environ.setdefault("ARCADEDB_NATIVE_ISOLATE_ARGS", _ENGINE_OPTIONS)
    os.environ.setdefault("ARCADEDB_LOG_DIR", str(Settings().cache_home / "log"))
    os.environ.setdefault("ARCADEDB_LOG_CONSOLE", "0")
    try:
        import arcadedb
    except ImportError as error:
        raise ConfigError(
            f"the embedded store is not available here ({error}); use a neo4j:// address"
        ) from None
    return arcadedb


class Database:
    @classmethod
    def share(cls, folder: Path, *, durable: bool) -> "Database":
        with _registry:
            if folder not in _open:
                _open[folder] = cls(folder, durable)
            _open[folder]._users += 1
            return _open[folder]

    def __init__(self, folder: Path, durable: bool) -> None:
        # An erasure deletes `cache`, so it must not be somebody else's.
        taken = [name for name in ("graph", "cache") if (folder / name).exists()]
        if taken and not any((folder / "graph").glob("schema*.json")):
            raise StoreError(
                f"{folder} is not a graphmem store, and already holds {taken[0]!r}; "
                "give the store a folder of its own"
            )
        self.folder = folder
        self._durable = durable
        self._engine = engine()
        self._users = 0
        self._start()

    def _start(self) -> None:
        self._folder_lock = FolderLock(self.folder)
        self._mutex = threading.RLock()
        self._handle: Any = None
        self._turn: object = None
        self._depth = 0
        self._keep_until = 0.0
        self._wanted = False

    @contextmanager
    def use(self) -> Iterator[Any]:
        """The open handle, for this thread alone."""
        with self._mutex:
            self._depth += 1
            try:
                if self._wanted and self._depth == 1:
                    self.hand_over()
                if self._handle is None:
                    self._take_turn()
                yield self._handle
            except (self._engine.ArcadeDBError, OSError) as error:
                # Opening again recovers from the log, whatever state the failure left.
                with suppress(self._engine.ArcadeDBError):
                    self.hand_over()
                raise StoreError(f"the store at {self.folder} failed: {error}") from None
            finally:
                self._depth -= 1

    def hand_over(self) -> None:
        """Close the database and let another process have it. The next `use` opens it again."""
        with self._mutex:
            handle, self._handle, self._turn, self._wanted = self._handle, None, None, False
            try:
                if handle is not None:
                    handle.close()
            finally:
                self._folder_lock.give_up()

    def release(self) -> None:
        with _registry:
            self._users -= 1
            if not self._users:
                _open.pop(self.folder, None)
                self.hand_over()

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """Afterwards no file holds deleted text. If killed, the next opener sees to it."""
        with self.use():
            (self.folder / "erasing").touch()
            try:
                yield
            finally:
                self._scrub()

    def _take_turn(self) -> None:
        self._folder_lock.take()
        try:
            began = time.monotonic()
            if not (self.folder / "graph").exists():
                self._create()
            self._open()
            if (self.folder / "erasing").exists():
                self._scrub()
        except BaseException:
            self.hand_over()
            raise
        now = time.monotonic()
        self._keep_until = now + min(max(_SHORTEST_TURN_SECONDS, 2 * (now - began)), 1.0)
        self._turn = object()
        threading.Thread(target=self._watch, args=(self._turn,), daemon=True).start()

    def _open(self) -> None:
        self._handle = self._engine.open_database(str(self.folder / "graph"))
        self._handle.set_wal_flush("yes_nometadata" if self._durable else "no")

    def _create(self) -> None:
        """Build it aside, so that a killed process leaves a whole database or none."""
        draft = self.folder / "graph.new"
        shutil.rmtree(draft, ignore_errors=True)
        with self._engine.create_database(str(draft)) as handle:
            create_schema(handle)
        draft.rename(self.folder / "graph")

    def _scrub(self) -> None:
        if self._handle is not None:
            self._handle.command("sql", "REBUILD INDEX *")
            self._handle.close()  # A clean close deletes the write-ahead log.
            self._open()
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
            (self.folder / "erasing").unlink(missing_ok=True)

    def _watch(self, turn: object) -> None:
        """Hand over when another process asks, even if this one is idle."""
        while self._turn is turn:
            time.sleep(2 * POLL_SECONDS)
            if time.monotonic() > self._keep_until and self._folder_lock.waiting():
                self._wanted = self._turn is turn
                with self._mutex, suppress(self._engine.ArcadeDBError):
                    if self._turn is turn:
                        self.hand_over()


def create_schema(handle: Any) -> None:
    script = files("graphmem.cypher").joinpath("schema/embedded.sql").read_text("utf-8")
    handle.command("sqlscript", script)


@atexit.register
def _close_all() -> None:
    for database in list(_open.values()):
        with suppress(Exception):
            database.hand_over()


def _after_fork() -> None:
    """A child has none of the engine's threads, so it starts an engine and takes turns anew."""
    global _registry
    _registry = threading.Lock()
    for database in _open.values():
        if database._handle is not None:
            database._handle._closed = True
        _inherited.append(database._folder_lock)  # Collecting it would release the parent's lock.
        database._start()
    if native := sys.modules.get("arcadedb._native.lib"):
        vars(native).update(_lib=None, _lock=threading.Lock(), _local=threading.local())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
