"""The files of an ArcadeDB database: whether they are whole, and replacing them all at once.

The engine opens a database with a file missing or cut short, and answers from what is left. So
each clean close notes the files' sizes, and each opening compares them: these files only grow.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from graphmem.errors import StoreError
from graphmem.store.private import restrict
from graphmem.store.wipe import PAGE, SUFFIX, wipe

_SIZES = "sizes.json"
_WIPED = "wiped.json"
_MOST_UNWIPED_PAGES = 32
_PAGED = re.compile(r".+\.\d+\.(?P<page>\d+)\.v\d+\.\w+")


class GraphFiles:
    """Whoever changes anything through this holds the folder's lock."""

    def __init__(self, store: Path) -> None:
        self._store, self.path = store, (store / "graph").resolve()  # It may be a link.
        self._draft = self.path.with_name(f"{self.path.name}.rebuilding")
        self._old = self.path.with_name(f"{self.path.name}.retiring")

    def exist(self) -> bool:
        return os.path.exists(self.path) or os.path.exists(self._old)

    def closed_cleanly(self) -> bool:
        return _closed_cleanly(self.path)

    def have_sizes(self) -> bool:
        return bool(_noted(self.path / _SIZES))

    def schema(self) -> set[str]:
        """The types, properties and indexes, as `Fact`, `Fact.slot` and `Fact[slot,valueId]`."""
        names = set()
        for name, kind in self._json("schema.json")["types"].items():
            indexes = (",".join(index["properties"]) for index in kind["indexes"].values())
            names |= {name, *(f"{name}.{key}" for key in kind["properties"])}
            names |= {f"{name}[{keys}]" for keys in indexes}
        return names

    def has_timeout(self) -> bool:
        """Whether a process was killed during a user's query, with the time limit still set."""
        settings = (self._json("configuration.json", optional=True) or {}).get("configuration", {})
        return bool(int(settings.get("command.timeout", 0)))

    def check(self) -> list[str]:
        """Refuse files that have lost data. Returns the damaged indexes, which can be rebuilt."""
        sizes, clean = _sizes(self.path), self.closed_cleanly()
        # After a crash, the log completes a page that was half written.
        damaged = {name: "is cut short" for name in sizes if clean and sizes[name] % _page(name)}
        for name, size in _noted(self.path / _SIZES).items():
            if sizes.get(name, size) < size:
                damaged[name] = "is cut short"
            elif name not in sizes and (clean or not _is_index(name)):  # Compaction renames them.
                damaged[name] = "is missing"
        stems = {name.partition(".")[0] for name in sizes}
        self._json("configuration.json", optional=True)
        for stem in ("dictionary", *_buckets(self._json("schema.json"))):
            if stem not in stems:
                damaged[f"{stem}.*"] = "is missing"
        for name, fault in damaged.items():
            if not _is_index(name):
                raise self.damage(f"graph/{name} {fault}")
        return list(damaged)

    def damage(self, cause: str) -> StoreError:
        return StoreError(
            f"the store at {self._store} is damaged: {cause}. Copy it again from its source, "
            "or import a backup into a new store"
        )

    def note_sizes(self) -> None:
        """Call it after a clean close. If it fails, the sizes noted earlier still hold."""
        with suppress(OSError):
            before = _noted(self.path / _SIZES)
            sizes = {name: max(n, before.get(name, 0)) for name, n in _sizes(self.path).items()}
            sizes |= {
                name: n for name, n in before.items() if not (name in sizes or _is_index(name))
            }
            if before and sizes != before and self.closed_cleanly():
                _note(self.path / _SIZES, sizes)

    def wipe(self) -> None:
        """Overwrite what deleted nodes have left in the pages that changed since the last time."""
        if not self.closed_cleanly():
            raise OSError("its log could not be written out")
        before = _noted(self.path / _WIPED)
        after = {file.name: wipe(file, before.get(file.name, [])) for file in self._node_files()}
        sync(self.path)
        _note(self.path / _WIPED, after)

    def wipe_if_grown(self) -> None:
        """Call it after a clean close, so that an erasure does not pay for all that was loaded."""
        with suppress(OSError, StoreError):
            pages = sum(file.stat().st_size for file in self._node_files()) // PAGE
            if pages > sum(map(len, _noted(self.path / _WIPED).values())) + _MOST_UNWIPED_PAGES:
                self.wipe()

    def _node_files(self) -> list[Path]:
        kinds = self._json("schema.json")["types"].values()
        buckets = {bucket for kind in kinds if kind["type"] == "v" for bucket in kind["buckets"]}
        names = (name for name in os.listdir(self.path) if name.endswith(SUFFIX))
        return [self.path / name for name in names if name.partition(".")[0] in buckets]

    def restrict(self) -> None:
        restrict(self.path, *self.path.iterdir())

    @contextmanager
    def draft(self, *, durable: bool) -> Iterator[Path]:
        """The closed database without its indexes. It replaces the real one if the block succeeds.

        Its data files are hard links, which building an index only reads. So a failure or a kill
        at any point leaves the old database whole. With no database yet, the path is free.
        """
        try:
            if self.path.exists():
                if not self.closed_cleanly():
                    raise OSError("its log could not be written out")
                self._draft.mkdir(mode=0o700)
                for file in self.path.iterdir():
                    if not _is_index(file.name) and file.name != _SIZES:
                        _carry(file, self._draft / file.name)
            yield self._draft
            if not _closed_cleanly(self._draft):
                raise OSError("the new indexes could not be written")
            _note(self._draft / _SIZES, _sizes(self._draft))
            restrict(self._draft, *self._draft.iterdir())
            if durable:
                sync(*self._draft.iterdir(), self._draft)
            if self.path.exists():
                self.path.rename(self._old)
            self._draft.rename(self.path)
            sync(self.path.parent)
        finally:
            self.tidy()

    def tidy(self) -> None:
        """Clear away what a `draft` left, at whatever point it stopped."""
        if self._old.exists() and not self.path.exists():
            self._old.rename(self.path)
        for leftover in self._draft, self._old:
            if leftover.exists():
                shutil.rmtree(leftover)

    def _json(self, name: str, *, optional: bool = False) -> Any:
        try:
            return json.loads((self.path / name).read_bytes())
        except FileNotFoundError:
            if not optional:
                raise self.damage(f"graph/{name} is missing") from None
        except ValueError:
            raise self.damage(f"graph/{name} is cut short") from None


def sync(*paths: Path) -> None:
    """Make files, or the names in a folder, outlast a power cut."""
    for path in paths if os.name == "posix" else ():
        try:
            descriptor = os.open(path, os.O_RDONLY)
        except PermissionError:  # A folder that may be written to and not listed.
            continue
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _buckets(schema: Any) -> Iterator[str]:
    for kind in schema["types"].values():
        for bucket in kind["buckets"]:
            yield bucket
            if kind["type"] == "v":
                yield from (f"{bucket}_in_edges", f"{bucket}_out_edges")


def _carry(source: Path, target: Path) -> None:
    if source.suffix == ".bucket":
        with suppress(OSError):  # Some file systems have no hard links.
            os.link(source, target)
    if not target.exists():
        shutil.copyfile(source, target)


def _closed_cleanly(folder: Path) -> bool:
    return not any(name.endswith((".lck", ".wal")) for name in os.listdir(folder))


def _is_index(name: str) -> bool:
    return name.endswith("idx")


def _page(name: str) -> int:
    """The size of a file's pages, which its name gives; 0 for a file that has none."""
    match = _PAGED.fullmatch(name)
    return int(match["page"]) if match else 0


def _sizes(folder: Path) -> dict[str, int]:
    sizes = {}
    for name in filter(_page, os.listdir(folder)):
        with suppress(FileNotFoundError):  # An open database may compact an index meanwhile.
            sizes[name] = os.stat(os.path.join(folder, name)).st_size
    return sizes


def _noted(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError):
        return {}


def _note(file: Path, figures: dict[str, Any]) -> None:
    draft = file.with_name(f"{file.name}.new")
    try:
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(figures), "ascii")
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
