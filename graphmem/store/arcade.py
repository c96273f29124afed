"""Opens an ArcadeDB database for all threads, and releases it when another process waits."""

import atexit
import logging
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from graphmem import forks
from graphmem.errors import ConfigError, NotFoundError, StoreError
from graphmem.store.base import remove_saved
from graphmem.store.folder_lock import POLL_SECONDS, FolderLock
from graphmem.store.graph_files import GraphFiles, sync
from graphmem.store.postponing import postponed
from graphmem.store.private import cache_folder, restrict

log = logging.getLogger("graphmem")

_ENGINE_OPTIONS = (
    "-Xmx2g -Xmn64m -XX:ReservedAddressSpaceSize=4g -Darcadedb.maxPageRAM=192 "
    "-Darcadedb.opencypher.loadCsv.allowFileUrls=false "
    # The default collector lets evicted pages fill the whole heap.
    "-XX:InitialCollectionPolicy=BySpaceAndTime -XX:PercentTimeInIncrementalCollection=60"
)
_SHORTEST_TURN_SECONDS = 0.1
_SPARE_BYTES = 8 * 2**20
"""A write that fits in the log but not in the files leaves a database that cannot be opened."""
_OWN_NAMES = {
    *("graph", "cache", "queue", "lock", "holder"),
    *("erasing", "graph.rebuilding", "graph.retiring"),
}
_SIGNS_OF_LOSS = (
    *("invalidLinks", "totalCorruptedRecords", "staleRecordCounters"),
    *("edgesMissingInReference", "edgesMissingOutReference"),
)
_JAVA_CLASS = re.compile(r"(Query failed: |(\w+\.)+\w+Exception: )+| \(caused by null\)")

_open: dict[Path, "Database"] = {}
_registry = forks.Lock()


def engine() -> Any:
    os.environ.setdefault("ARCADEDB_NATIVE_ISOLATE_ARGS", _ENGINE_OPTIONS)
    if "ARCADEDB_LOG_DIR" not in os.environ:
        os.environ["ARCADEDB_LOG_DIR"] = str(cache_folder("log"))
    os.environ.setdefault("ARCADEDB_LOG_CONSOLE", "0")
    try:
        with postponed("numpy"):  # It is for arrays, which graphmem never sends.
            import arcadedb
            import arcadedb._native.database
    except ImportError as error:
        raise ConfigError(
            f"the embedded store is not available here ({error}); use a neo4j:// address"
        ) from None
    return arcadedb


def plain(error: Exception) -> str:
    """The engine's message, without its Java class names."""
    return _JAVA_CLASS.sub("", str(error))


def set_timeout(handle: Any, seconds: float) -> None:
    with suppress(engine().ArcadeDBError):  # It is saved in a file, which may not be writable.
        handle.command("sql", f"ALTER DATABASE `arcadedb.command.timeout` {round(seconds * 1000)}")


class FolderError(StoreError):
    """The engine or the file system failed, as on a full or read-only disk."""


class Database:
    @classmethod
    def share(cls, folder: Path, *, durable: bool) -> "Database":
        with _registry:
            database = _open.get(folder) or cls(folder, durable)
            database._claim_folder()
            database._users += 1
            return _open.setdefault(folder, database)

    def __init__(self, folder: Path, durable: bool) -> None:
        self.folder, self.files = folder, GraphFiles(folder)
        self._read_only: str | None = None
        """Why the database could not be opened for writing, the last time that was tried."""
        self._marker = folder / "erasing"
        self._durable = durable
        self._engine = engine()
        self._failures = self._engine.ArcadeDBError, OSError
        self._users = 0
        self._in_use = False
        """Whether it has been used since a `Memory` last opened it, and so is of this format."""
        self._folder_lock = FolderLock(folder)
        self._handle: Any = None
        forks.per_process(self._start)

    def _claim_folder(self) -> None:
        self._in_use = False
        with suppress(FileExistsError):
            self.folder.mkdir(mode=0o700, parents=True)
        names = set(os.listdir(self.folder))
        # An erasure deletes `cache`, so it must not be somebody else's.
        taken = sorted(names & {"graph", "cache"}, reverse=True)
        if taken and not names >= {"lock", "queue"} and not any(self.files.path.glob("*.bucket")):
            raise StoreError(
                f"{self.folder} is not a graphmem store, and already holds {taken[0]!r}; "
                "give the store a folder of its own"
            )
        restrict(*(self.folder / name for name in names & _OWN_NAMES))
        if names <= _OWN_NAMES:  # A folder with other things in it is not graphmem's to close.
            restrict(self.folder)

    def _start(self) -> None:
        if self._handle is not None:
            self._handle._closed = True  # It is the parent's, in an engine that no longer runs.
        self._folder_lock.forget()
        self._mutex = threading.RLock()
        self._handle = None
        self._turn: object = None
        self._inode = self._depth = 0
        self._keep_until = self._purge_after = 0.0
        self._wanted = False

    @contextmanager
    def use(self, *, writing: bool = False) -> Iterator[Any]:
        """The open handle, for this thread alone."""
        with self._mutex:
            self._depth += 1
            try:
                if self._depth == 1 and self._handle is not None and self._must_reopen(writing):
                    self.hand_over()
                if self._handle is None:
                    self._take_turn()
                self._in_use = True
                if writing and (cause := self._unwritable()):
                    raise FolderError(
                        f"the store at {self.folder} can be read but not written: {cause}"
                    )
                yield self._handle
            except self._failures as error:
                # Opening again recovers from the log, whatever state the failure left.
                with suppress(*self._failures):
                    self.hand_over()
                raise FolderError(f"the store at {self.folder} failed: {plain(error)}") from None
            finally:
                self._depth -= 1

    def _unwritable(self) -> str | None:
        if shutil.disk_usage(self.folder).free < _SPARE_BYTES and not self._read_only:
            return f"No space left on device, or under {_SPARE_BYTES // 2**20} MiB"
        return self._read_only

    def _must_reopen(self, writing: bool) -> bool:
        purge_due = 0 < self._purge_after < time.monotonic()
        return self._wanted or purge_due or bool(writing and self._read_only) or self._replaced()

    def hand_over(self) -> None:
        """Close the database and let another process have it. The next `use` opens it again."""
        with self._mutex:
            try:
                self._close()
            finally:
                self._turn, self._wanted = None, False
                self._folder_lock.give_up()

    def release(self) -> None:
        with _registry:
            self._users -= 1
            if not self._users:
                _open.pop(self.folder, None)
                self.hand_over()

    @contextmanager
    def erasing(self, space: str | None) -> Iterator[None]:
        """Afterwards no file holds deleted text. If that is cut short, a later `use` sees to it.

        With no space, the indexes are rebuilt too.
        """
        with self.use(writing=True):
            overdue = self._marker.exists()
            due = None if overdue and self._marked() != space else space
            self._marker.touch(mode=0o600)
            self._marker.write_bytes((due or "").encode())
            sync(self._marker, self.folder)
            self._purge_after = time.monotonic()
            try:
                yield
            except NotFoundError:
                if not overdue:
                    self._marker.unlink()
                    self._purge_after = 0.0
                raise
            if cause := self._purge():
                raise StoreError(
                    f"the erasure is done, but the files of the store at {self.folder} may still "
                    f"hold erased words: {cause}. They are purged as soon as that is possible"
                )

    def _marked(self) -> str | None:
        """The space whose purge is due, or None for all."""
        return self._marker.read_bytes().decode(errors="replace") or None

    def unpurged(self) -> bool:
        with self.use():
            return self._marker.exists()

    def missing_schema(self) -> list[str]:
        with self.use():
            return sorted(_declared() - self.files.schema())

    def create_schema(self) -> None:
        with self.use(writing=True):
            if self.missing_schema():
                self._rebuild()
                self._open()

    def copy_to(self, folder: Path) -> None:
        """Copy the database as it is, without opening it."""
        with self._mutex:
            try:
                self.hand_over()
                self._folder_lock.take()
                (folder / "graph").mkdir(mode=0o700)
                for file in self.files.path.iterdir():
                    shutil.copyfile(file, folder / "graph" / file.name)
            finally:
                self._folder_lock.give_up()

    def _take_turn(self) -> None:
        try:
            self._folder_lock.take()
            began, self._keep_until, self._turn = time.monotonic(), float("inf"), object()
            threading.Thread(target=self._watch, args=(self._turn,), daemon=True).start()
            self._recover()
        except BaseException:
            self.hand_over()
            raise
        now = time.monotonic()
        self._keep_until = now + min(max(_SHORTEST_TURN_SECONDS, 2 * (now - began)), 1.0)

    def _recover(self) -> None:
        """Open the database, mending what a crash, an erasure or a bad copy has left."""
        self.files.tidy()
        if not self.files.path.exists():
            if self._in_use or (self.folder / "cache").exists():
                raise self.files.damage("graph/ is missing")
            self._rebuild()
        elif self._in_use and not self.files.have_sizes():
            raise StoreError(f"the store at {self.folder} has been replaced: open it again")
        elif self.files.check() or not self.files.have_sizes():
            if not self.files.closed_cleanly():
                self._open()  # That applies the log.
            self._rebuild()
            with suppress(OSError):
                self.files.wipe()  # The erasures of format 1 did not.
        self._open()
        if not self._marker.exists():
            self._purge_after = 0.0
        elif self._purge_after < time.monotonic() and not self._read_only:
            with suppress(OSError):
                remove_saved(self.folder / "cache", self._marked())
            if cause := self._purge():
                log.warning("%s is not yet purged of erased words: %s", self.folder, cause)

    def _open(self) -> None:
        database = self._engine.DatabaseFactory(str(self.files.path))
        try:
            self._handle, self._read_only = database.open(), None
            self._handle.set_wal_flush("yes_nometadata" if self._durable else "no")
        except self._engine.ArcadeDBError as error:
            self._read_only = plain(error)
            try:
                self._handle = database.open(read_only=True)
            except self._engine.ArcadeDBError:
                raise error from None
        self._inode = self._identity()
        if self.files.has_timeout():
            set_timeout(self._handle, 0)
        self.files.restrict()

    def _close(self) -> None:
        replaced, handle, self._handle = self._replaced(), self._handle, None
        if handle is None:
            return
        handle.close()
        if replaced:  # The engine has just saved the old database's counts over the new one's.
            (self.files.path / "statistics.json").unlink(missing_ok=True)
        elif not self._read_only:
            self.files.note_sizes()
            self.files.wipe_if_grown()
            self.files.restrict()

    def _identity(self) -> int:
        try:
            return os.stat(self.files.path / "database.lck").st_ino
        except OSError:
            return 0

    def _replaced(self) -> bool:
        """Whether the files were swapped under the open database, as by restoring a backup."""
        return self._identity() != self._inode

    def _rebuild(self) -> None:
        """Complete the schema and build every index anew, all or nothing. It is left closed."""
        self._close()
        with self.files.draft(durable=self._durable) as draft:
            database, new = self._engine.DatabaseFactory(str(draft)), not draft.exists()
            with database.create() if new else database.open() as handle:
                set_timeout(handle, 0)
                if not new and not self.files.have_sizes():
                    # In a store of format 1, only the contents can show that a file lost its end.
                    (found,) = handle.command("sql", "CHECK DATABASE").to_list()
                    if any(found[sign] for sign in _SIGNS_OF_LOSS):
                        raise self.files.damage("records are missing from the files in graph/")
                handle.command("sqlscript", _schema_script())

    def _purge(self) -> str | None:
        """Deleted text stays in the log, which closing removes, and in unused space.

        Returns why it failed.
        """
        began, cause = time.monotonic(), None
        try:
            self._close()
            if self._marked() is None:
                self._rebuild()
            self.files.wipe()
            self._marker.unlink()
            self._purge_after = 0.0
        except self._failures as error:
            cause = plain(error)
            self._purge_after = time.monotonic() + 1 + 10 * (time.monotonic() - began)
        self._open()
        return cause

    def _watch(self, turn: object) -> None:
        """Hand over when another process asks, even if this one is idle."""
        while self._turn is turn:
            time.sleep(2 * POLL_SECONDS)
            if not self._folder_lock.waiting():
                continue
            self._folder_lock.show_life()
            if time.monotonic() > self._keep_until:
                self._wanted = self._turn is turn
                if self._mutex.acquire(timeout=2 * POLL_SECONDS):
                    with suppress(*self._failures):
                        if self._turn is turn:
                            self.hand_over()
                    self._mutex.release()


def _schema_script() -> str:
    return files("graphmem.cypher").joinpath("schema/embedded.sql").read_text("utf-8")


@cache
def _declared() -> frozenset[str]:
    """What the schema file creates, named as `GraphFiles.schema` names it."""
    script = re.sub(r"`|--.*", "", _schema_script())
    indexes = re.findall(r"ON (\w+) \((.+?)\)", script)
    return frozenset(re.findall(r"CREATE (?:\w+ TYPE|PROPERTY) (\S+)", script)) | {
        f"{name}[{keys.replace(' ', '')}]" for name, keys in indexes
    }


@atexit.register
def _close_all() -> None:
    for database in list(_open.values()):
        with suppress(Exception):
            database.hand_over()


def _before_fork() -> None:
    """A child drops its parent's other threads at once, and detaching them would crash it."""
    if native := sys.modules.get("arcadedb._native.lib"):
        detach = vars(native).setdefault("detach_thread", native._Thread.__del__)
        vars(native).update(pid=os.getpid())
        native._Thread.__del__ = lambda self, pid=os.getpid: pid() == native.pid and detach(self)


def _after_fork() -> None:
    """A child has none of the engine's threads, so it starts an engine of its own."""
    if native := sys.modules.get("arcadedb._native.lib"):
        vars(native).update(_lib=None, _lock=threading.Lock(), _pending_lock=threading.Lock())
        vars(native).update(_local=threading.local(), _pending=[], pid=os.getpid())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
