"""A store of the benchmark's own, which can be put back as it was, and run out of room."""

import ctypes
import os
import shutil
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from unittest.mock import patch

import neo4j

from bench.faults.crashes import no_growth
from bench.faults.operations import IMPORT, MIGRATION, OLD, SPACE, seed
from bench.faults.writers import PATIENCE_SECONDS, Target, expect
from graphmem.settings import Settings
from graphmem.text import digest
from scripts.neo4j_server import Neo4jServer

_FORMAT_1 = Path(__file__).parents[2] / "tests" / "fixtures" / "format-1"
_DISK_BYTES = 256 * 2**20
_REMOUNT = 32


def witness(space: str) -> str:
    """The space in which a victim makes one acknowledged write, just before it is struck."""
    return f"{space}, witness"


class Site(ABC):
    name: str
    full_disk = "a file-size limit of 0"
    """How it runs out of room."""

    def __init__(self, target: Target, folder: Path, purged: Path) -> None:
        self.target, self.export, self._purged = target, folder / f"{target.space}.jsonl", purged

    def _seed(self) -> None:
        with self.target.open(embedder=OLD) as memory:
            seed(memory)
            memory.export(self.export)

    @abstractmethod
    def reset(self, write: str) -> None:
        """Make the space what this kind of write starts from."""

    @abstractmethod
    def full(self, writer: int) -> AbstractContextManager[None]:
        """No room for the store, which the process `writer` is writing to."""

    @abstractmethod
    def await_idle(self) -> None:
        """Wait until the store is done with a writer that has gone."""

    def files_with(self, word: str) -> list[str]:
        """Those that hold it, of the files that an erasure must purge."""
        files = (path for path in self._purged.rglob("*") if path.is_file())
        return [path.name for path in files if word.encode() in path.read_bytes()]


class Embedded(Site):
    name = "embedded"

    def __init__(self, folder: Path, disk: Path | None) -> None:
        """`disk` is a `small_disk`."""
        self._disk, self._store, self._copies = disk, (disk or folder) / "store", folder / "copies"
        super().__init__(Target(str(self._store), SPACE), folder, self._store)
        if disk:
            self.full_disk = "a tmpfs with no free page"
        self.target.open().close()
        shutil.copytree(self._store, self._copies / IMPORT)
        self._seed()
        shutil.copytree(self._store, self._copies / "seeded")
        shutil.unpack_archive(_FORMAT_1 / "store.tar.xz", self._copies / MIGRATION, filter="data")

    def reset(self, write: str) -> None:
        shutil.rmtree(self._store)
        start = write if write in (IMPORT, MIGRATION) else "seeded"
        shutil.copytree(self._copies / start, self._store)

    def full(self, writer: int) -> AbstractContextManager[None]:
        return _shrunk(self._disk) if self._disk else no_growth(writer)

    def await_idle(self) -> None:
        """It ran in the writer's process."""


class Server(Site):
    """One space of a Neo4j that nothing else uses."""

    name = "neo4j"

    def __init__(self, folder: Path, server: Neo4jServer, space: str = SPACE) -> None:
        index = Settings().cache_home / "index" / digest(server.url) / f"search-{digest(space)}"
        super().__init__(Target(server.url, space), folder, index)
        self._folder, self._server = folder, server
        if not self.export.exists():
            self._seed()

    def beside(self, space: str) -> "Server":
        return Server(self._folder, self._server, space)

    def reset(self, write: str) -> None:
        space = self.target.space
        self._run("MATCH (n) WHERE n.space IN $all DETACH DELETE n", all=[space, witness(space)])
        if write == MIGRATION:
            with patch("graphmem.ledger.importing.upgrade_space"), self.target.open() as memory:
                memory.import_(_FORMAT_1 / "export.jsonl")
            self._run("MATCH (s:Space {id: $space}) SET s.oldFormat = 1", space=space)
        elif write != IMPORT:
            with self.target.open() as memory:
                memory.import_(self.export)

    def full(self, writer: int) -> AbstractContextManager[None]:
        return no_growth(self._server.pid)

    def restart(self) -> None:
        """Neo4j stops a database that cannot write, until it is restarted."""
        self._server.kill()
        self._server.start()

    def await_idle(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._run("SHOW TRANSACTIONS YIELD transactionId") > 1:
            expect(time.monotonic() < deadline, "a dead writer's transaction stays open")

    def _run(self, query: str, **params: object) -> int:
        """Returns how many rows it gave."""
        url, login = self._server.url, ("neo4j", self._server.password)
        with (
            neo4j.GraphDatabase.driver(url, auth=login, telemetry_disabled=True) as driver,
            driver.session() as session,
        ):
            return len(list(session.run(query, params)))


@contextmanager
def small_disk() -> Iterator[Path | None]:
    """A new, small tmpfs, or None if this user may not mount one."""
    with tempfile.TemporaryDirectory() as folder:
        if not _mount(Path(folder), _DISK_BYTES):
            yield None
            return
        try:
            yield Path(folder)
        finally:
            ctypes.CDLL(None).umount(os.fsencode(folder))


@contextmanager
def _shrunk(disk: Path) -> Iterator[None]:
    """Cutting a tmpfs down to what it holds fills it at once, where writing a file takes long."""
    while not _mount(disk, max(1, shutil.disk_usage(disk).used), _REMOUNT):
        pass  # It grew meanwhile.
    try:
        yield
    finally:
        _mount(disk, _DISK_BYTES, _REMOUNT)


def _mount(folder: Path, size: int, flags: int = 0) -> bool:
    options = f"size={size}".encode()
    return not ctypes.CDLL(None).mount(b"tmpfs", os.fsencode(folder), b"tmpfs", flags, options)
