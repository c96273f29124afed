"""Fills empty spaces from an export.

Records go in by many transactions, unseen, since a space's head stays at revision 0. One last
transaction moves every head, so that an import happens whole or not at all. What an import leaves
when it is killed is for `graphmem.ledger.unfinished` to clear.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import IO, Any

from pydantic import ValidationError

from graphmem import limits
from graphmem.errors import ConflictError, GraphmemError, InputError
from graphmem.ledger.dump import Labelled
from graphmem.ledger.exporting import FORMAT, seal
from graphmem.ledger.rekey import with_new_slots
from graphmem.ledger.unfinished import give_up, under_way
from graphmem.ledger.upgrade import upgrade_space
from graphmem.ledger.write import lock, send
from graphmem.store.base import Runner, Store
from graphmem.store.migrations import current_format
from graphmem.store.records import Record, SpaceRecord, UpdateRecord
from graphmem.store.schema import LABELS
from graphmem.text import storable

_RECORDS_A_TRANSACTION = 2000
_TYPES: dict[str, type[Record]] = LABELS | {"UPDATES": UpdateRecord}
_WITHIN_A_REVISION = ("Chunk", "Summary", "Fact", "Edge", "Verdict", "Overlay", "Mark")
"""These may point at one another in any order, so a batch never ends among them."""


def import_(store: Store, text: IO[str], name: str) -> list[str]:
    """Returns the spaces that it filled. `name` is what messages call the file."""
    staging, parser = _Staging(store), _ExportParser(name)
    with under_way(store, staging.token) as finished:
        try:
            for label, record in parser.records(text):
                staging.add(label, with_new_slots(record))
            if parser.version < current_format():
                staging.upgrade()
            spaces = store.write(staging.publish)
        except BaseException:
            with suppress(GraphmemError):
                store.write(staging.abandon)
                finished()
            raise
        finished()
    return spaces


class _Staging:
    def __init__(self, store: Store) -> None:
        self._store, self.token = store, uuid.uuid4().hex
        self._claims: dict[str, SpaceRecord] = {}
        """The head that each space has meanwhile."""
        self._heads: list[SpaceRecord] = []
        self._batch: list[Labelled] = []
        self._tombstones: list[Labelled] = []
        """They go in last, since nothing ever removes one."""

    def add(self, label: str, record: Record) -> None:
        if record.space not in self._claims:
            # Noted first, so that it is given up even if the call commits and does not return.
            self._claims[record.space] = SpaceRecord(id=record.space, space=record.space)
            self._claims[record.space] = self._store.write(partial(self._claim, record.space))
        full = len(self._batch) >= _RECORDS_A_TRANSACTION and label not in _WITHIN_A_REVISION
        if full or isinstance(record, SpaceRecord):
            self._store.write(partial(self._send, record.space))
            self._batch = []
        if isinstance(record, SpaceRecord):
            self._heads.append(record)
        else:
            (self._tombstones if label == "Tombstone" else self._batch).append((label, record))

    def _claim(self, space: str, run: Runner) -> SpaceRecord:
        head = lock(run, space)
        if head.revision or head.importing:
            rows = run("dump/census", space=space, last=head.revision)
            # A space that was erased whole keeps that one revision.
            if sum(row["count"] for row in rows) > min(head.erasures, 1):
                raise ConflictError(
                    f"space {space!r} is not empty in this store: import into another store, or "
                    "erase the space first"
                )
            run("erase/space", space=space)
        claim = SpaceRecord(id=space, space=space, erasures=head.erasures, importing=self.token)
        send(run, [("Space", claim)])
        return claim

    def upgrade(self) -> None:
        for head in self._heads:
            upgrade_space(self._store, head, stored_head=self._claims[head.id])

    def _send(self, space: str, run: Runner) -> None:
        self._hold(space, run)
        send(run, self._batch)

    def _hold(self, space: str, run: Runner) -> None:
        if lock(run, space).importing != self.token:
            raise ConflictError(f"another import or an erasure took over space {space!r}")

    def publish(self, run: Runner) -> list[str]:
        send(run, self._tombstones)
        for head in self._heads:
            self._hold(head.id, run)
            erasures = head.erasures + self._claims[head.id].erasures  # Its tombstones have stayed.
            state = {"epoch": uuid.uuid4().hex, "importing": None, "erasures": erasures}
            send(run, [("Space", head.model_copy(update=state))])
        return [head.id for head in self._heads]

    def abandon(self, run: Runner) -> None:
        for space in self._claims:
            give_up(space, self.token, run)


class _ExportParser:
    def __init__(self, name: str) -> None:
        self._name, self._number = name, 0
        self.version = 0

    def records(self, text: IO[str]) -> Iterator[Labelled]:
        entries = self._entries(text)
        self._check_header(next(entries, {}))
        space, count = None, 0
        seen: set[str] = set()
        for entry in entries:
            if space is None and "records" in entry:
                if entry["records"] != count or next(entries, None):
                    raise self._fault(f"the export should end after {entry['records']} records")
                return
            if space is None:
                space = entry.get("space")
                if not isinstance(space, str) or space in seen:
                    raise self._fault("a new space should begin here")
                if entry.get("seal") != seal(space):
                    raise self._fault("a space cannot be renamed: its ids are made from its name")
                seen.add(space)
                continue
            label, record = self._record(entry, space)
            yield label, record
            space, count = None if label == "Space" else space, count + 1
        raise self._fault("the export is cut short")

    def _entries(self, text: IO[str]) -> Iterator[dict[str, Any]]:
        while line := text.readline(limits.EXPORT_LINE_CHARS + 1):
            self._number += 1
            what = f"line {self._number} of the export, so far,"
            limits.check(what, len(line), limits.EXPORT_LINE_CHARS)
            if line.strip():
                try:
                    entry = json.loads(line.lstrip("\ufeff"))
                except (ValueError, RecursionError):
                    entry = None
                if not isinstance(entry, dict):
                    raise self._fault("this is not a JSON object; is the file a whole export?")
                yield entry

    def _check_header(self, header: dict[str, Any]) -> None:
        version = header.get("version")
        if header.get("format") != FORMAT or not isinstance(version, int):
            raise self._fault("this is not a graphmem export; conversations go in with `add`")
        self.version = version
        if version > current_format():
            raise self._fault(
                f"the export has version {version}, newer than the version {current_format()} "
                "that this graphmem reads; upgrade graphmem"
            )

    def _record(self, entry: dict[str, Any], space: str) -> Labelled:
        label = str(entry.get("label"))
        if label not in _TYPES:
            raise self._fault(f"{label!r:.80} is not a kind of record")
        try:
            record = _TYPES[label].model_validate(entry.get("properties"), extra="forbid")
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, (label, *first["loc"])))
            raise self._fault(f"{place}: {first['msg']}") from None
        if record.space != space or (label == "Space" and record.id != space):
            raise self._fault(f"this record is not of space {space!r}")
        for field, value in record:
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, datetime) and not item.tzinfo:
                    raise self._fault(f"{label}.{field}: a time must have a zone")
                if isinstance(item, str) and storable(item) != item:
                    raise self._fault(f"{label}.{field}: the text is not valid Unicode")
        return label, record

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self._name}, line {max(self._number, 1)}: {cause}")
