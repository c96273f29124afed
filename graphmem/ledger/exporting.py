"""Writes spaces as JSON Lines. `docs/operations.md` describes the format."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from graphmem.errors import InputError
from graphmem.ledger.dump import Dump, Labelled
from graphmem.store.base import Store
from graphmem.store.graph_files import sync
from graphmem.store.migrations import current_format
from graphmem.store.records import (
    TEAM,
    EntityRecord,
    FactRecord,
    RevisionRecord,
    Said,
    SpaceRecord,
)
from graphmem.text import digest

FORMAT = "graphmem-export"
File = str | os.PathLike[str] | IO[str]


def seal(space: str) -> str:
    """Ids are made from the space's name. This shows that the name is still the same."""
    return digest(space, "export")


def export(store: Store, spaces: Iterable[str], audience: str | None, file: File) -> int:
    """Write what `audience` may read, or with None all there is. Returns how many records."""
    count = 0
    with _opened(file) as stream:

        def line(**fields: Any) -> None:
            stream.write(json.dumps(fields, separators=(",", ":")) + "\n")

        line(format=FORMAT, version=current_format())
        for space in spaces:
            dump = Dump(store, space)
            if not dump.head.revision:
                continue
            line(space=space, seal=seal(space))
            records = _records(dump)
            for label, record in records if audience is None else _readable(records, audience):
                line(label=label, properties=record.properties(mode="json"))
                count += 1
            dump.check_whole()
        store.check_files()
        line(records=count)
    return count


def _records(dump: Dump) -> Iterator[Labelled]:
    """In an order in which nothing points ahead of its own revision."""
    yield from dump.state
    yield from dump.revisions()
    yield from (("UPDATES", update) for update in dump.updates())
    yield "Space", dump.head


def _readable(records: Iterable[Labelled], audience: str) -> Iterator[Labelled]:
    """Leave out all that is private to others, and every trace of it."""
    hidden: dict[str, EntityRecord] = {}
    conclusions: set[str] = set()
    last = None
    for label, record in records:
        if getattr(record, "audience", TEAM) not in (TEAM, audience):
            if isinstance(record, EntityRecord):
                hidden[record.id] = record
            continue
        if isinstance(record, RevisionRecord):
            record.expired = [i for i in record.expired if i in conclusions]
            last = record
        elif isinstance(record, FactRecord):
            # One node serves all who name an entity, so another may have been first to name it.
            for entity in [hidden.pop(i) for i in record.entity_ids if i in hidden]:
                stamp = record.model_dump(include=set(Said.model_fields) - {"id"})
                yield "Entity", EntityRecord(id=entity.id, name=entity.name, **stamp)
        elif isinstance(record, SpaceRecord):
            record.revision, record.recorded_at = (
                (last.revision, last.recorded_at) if last else (0, None)
            )
        elif label in ("Edge", "Verdict"):
            conclusions.add(record.id)
        elif label == "Use":
            continue
        yield label, record


@contextmanager
def _opened(file: File) -> Iterator[IO[str]]:
    """A path is replaced only once the whole export is on disk."""
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    path = Path(file).expanduser()
    try:
        if path.exists() and not path.is_file():
            with path.open("w", encoding="utf-8", newline="\n") as device:
                yield device
            return
        path = path.resolve()
        handle, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
        try:
            with open(handle, "w", encoding="utf-8", newline="\n") as stream:
                yield stream
                stream.flush()
                os.fsync(handle)
            os.replace(draft, path)
            sync(path.parent)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
