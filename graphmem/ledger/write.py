"""One write: one transaction, under the space's lock, that makes one revision."""

import json
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Generic, TypeVar

from graphmem.errors import ConflictError, InputError
from graphmem.ledger.cardinality import Cardinality
from graphmem.ledger.keys import Key
from graphmem.model import Visibility
from graphmem.store.aliases import Aliases
from graphmem.store.base import Runner, Store
from graphmem.store.editions import Documents
from graphmem.store.head import latest, now, valid_time
from graphmem.store.keys import keys
from graphmem.store.lookup import Lookup
from graphmem.store.reading import Reading
from graphmem.store.records import (
    Conclusion,
    EdgeRecord,
    Record,
    RevisionRecord,
    SpaceRecord,
    UpdateRecord,
)
from graphmem.store.schema import LABELS, RELATIONSHIPS, relationships
from graphmem.temporal.claims import FOREVER
from graphmem.text import digest

T = TypeVar("T")
_TICK = timedelta(microseconds=1)
_BATCH = 2000
_ENDED = "expiredEdges", "expiredVerdicts", "expiredLinks", "droppedTails"


class Write:
    """Collects a revision's nodes and relationships, to send them in few statements."""

    def __init__(
        self,
        run: Runner,
        head: SpaceRecord,
        revision: int,
        recorded_at: datetime,
        author: str | None = None,
    ) -> None:
        self.run, self.head, self.space = run, head, head.id
        self.revision, self.recorded_at, self.author = revision, recorded_at, author
        self.now = valid_time(recorded_at)
        """The present in valid time, which dates whatever the caller does not."""
        self.visibility: Visibility = "team"
        """The revision's own: a private write is left out of other readers' logs."""
        self.aliases = Aliases(run, head, recorded_at)
        self.lookup = Lookup(run, head.id)
        self.cardinality = Cardinality(self.lookup, recorded_at)
        self.documents = Documents(run, recorded_at)
        self.changed = self._flushed = False
        self.expired: list[str] = []
        self.records: dict[str, dict[str, Any]] | None = defaultdict(dict)
        """By label and id, all that it has put. None once a query has edited any in place."""
        self._nodes: dict[tuple[str, str], Record] = {}
        self._updates: list[UpdateRecord] = []
        self._ended: dict[str, list[Any]] = defaultdict(list)
        self._reconsidered: set[str] = set()
        """The facts that may lose output which this write has itself sent."""

    @property
    def stamp(self) -> dict[str, Any]:
        return {"space": self.space, "revision": self.revision, "recorded_at": self.recorded_at}

    def reading(self, reader: str | None) -> Reading:
        return Reading(self.run, self.head, self.recorded_at, reader, self.aliases)

    def put(self, label: str, record: Record) -> None:
        self._nodes[label, record.id] = record
        self.lookup.note(label, record)
        if self.records is not None:
            self.records[label][record.id] = record
        self.changed = True

    def unsent(self, label: str) -> list[Any]:
        return [record for (own, _), record in self._nodes.items() if own == label]

    def link(self, update: UpdateRecord) -> None:
        self._updates.append(update)
        self.changed = True

    def expire(self, conclusions: Sequence[Conclusion], links: Sequence[dict[str, str]]) -> None:
        """End stored beliefs. A link is named by `newer`, `older`, `effect` and `audience`."""
        for old in conclusions:
            label = "Edge" if isinstance(old, EdgeRecord) else "Verdict"
            self._ended[f"expired{label}s"].append(old.id)
            if self.records:
                self.records[label].pop(old.id, None)
        self._ended["expiredLinks"] += links
        self.expired += [old.id for old in conclusions if old.revision < self.revision]
        self.changed |= bool(conclusions or links)
        if self._flushed:
            self._reconsidered.update((c.fact_id for c in conclusions), (k["older"] for k in links))

    def drop_tails(self, ids: Iterable[str]) -> None:
        for i in ids:
            self._nodes.pop(("Tail", i), None)
            self._ended["droppedTails"].append(i)

    def flush(self) -> None:
        """Send what has been collected, so that reads find it."""
        records = [(label, record) for (label, _), record in self._nodes.items()]
        records += [("UPDATES", update) for update in self._updates]
        send(self.run, records, self._ended, self.recorded_at)
        if self._reconsidered:
            self.run("write/discard", facts=list(self._reconsidered))
        self._nodes, self._updates, self._ended = {}, [], defaultdict(list)
        self._reconsidered, self._flushed = set(), True


def send(
    run: Runner,
    records: Iterable[tuple[str, Record]],
    ended: Mapping[str, list[Any]] | None = None,
    at: datetime = FOREVER,
) -> None:
    """End what has `ended`, then write the nodes, then their relationships."""
    items = [(kind, item) for kind, found in (ended or {}).items() for item in found]
    links: list[tuple[str, list[Any]]] = []
    for label, record in records:
        if isinstance(record, UpdateRecord):
            link = record.model_dump(by_alias=True, exclude={"id", "space", "older"})
            links.append((label, [record.id, record.older, link]))
        else:
            items.append((label, record.properties() | keys(record)))
            links += [(kind, ends) for kind, *ends in relationships(record)]
    items += links
    for start in range(0, len(items), _BATCH):
        grouped: dict[str, list[Any]] = {name: [] for name in (*_ENDED, *LABELS, *RELATIONSHIPS)}
        for name, item in items[start : start + _BATCH]:
            grouped[name].append(item)
        run("write/records", now=at, **grouped)


def lock(run: Runner, space: str) -> SpaceRecord:
    """Hold off the space's other writers until this transaction ends. Returns its head."""
    return SpaceRecord.model_validate(run("write/lock", space=space, key="")[0]["head"])


@dataclass(frozen=True)
class Committed(Generic[T]):
    result: T
    head: SpaceRecord
    revision: int | None
    """None if there was nothing to write, or if the key had been used before."""
    before: SpaceRecord | None = None
    records: Mapping[str, Mapping[str, Any]] | None = None
    """What the revision added to `before`, by label and id, so that it need not be read back."""


@dataclass(frozen=True)
class Ledger:
    """One author's handle for writing to one space."""

    store: Store
    space: str
    author: str | None

    def commit(
        self,
        operation: str,
        work: Callable[[Write], T],
        *,
        key: Key | None = None,
        recorded_at: datetime | None = None,
    ) -> Committed[T]:
        """Run `work` once per key, and refuse another write under that key.

        Its result is kept as JSON, so it holds ids and never text.
        """
        # Without a caller's key, a random one still makes the driver's own retries safe.
        revision_id = self.revision_id(key.name if key else uuid.uuid4().hex)

        def transaction(run: Runner) -> Committed[T]:
            (row,) = run("write/lock", space=self.space, key=revision_id)
            head = SpaceRecord.model_validate(row["head"])
            if row["operation"] is not None:
                if key:
                    _check_retry(key, operation, row["operation"], row["request"])
                return Committed(json.loads(row["result"]), head, None)
            if head.importing and operation != "erase":
                raise ConflictError(
                    f"an import into space {self.space!r} has not finished: if it was "
                    "interrupted, run it again, or erase the space"
                )
            before = head.model_copy()
            write = Write(
                run, head, head.revision + 1, _system_time(head, recorded_at), self.author
            )
            result = work(write)
            if not write.changed:
                return Committed(result, head, None)
            head.revision, head.recorded_at = write.revision, write.recorded_at
            head.epoch = head.epoch or uuid.uuid4().hex
            revision = RevisionRecord(
                id=revision_id,
                **write.stamp,
                number=write.revision,
                author=self.author,
                visibility=write.visibility,
                operation=operation,
                expired=write.expired,
                result=json.dumps(result),
                request=key.request if key else None,
            )
            write.put("Revision", revision)
            write.put("Space", head)
            write.flush()
            return Committed(result, head, write.revision, before, write.records)

        return self.store.write(transaction, self.space)

    def revision_id(self, key: str) -> str:
        return digest(self.space, "revision", self.author, key)


def _check_retry(key: Key, operation: str, first: str, request: str | None) -> None:
    """Format 1 stored no `request`, so its keys take any call of the same name for a retry."""
    if first != operation or request not in (None, key.request):
        other = f"`{first}`" if first != operation else f"`{first}` with other arguments"
        raise ConflictError(
            f"the key {key.name!r} was used for {other}, so nothing was written: a retry must be "
            "the same call, and another write needs a key of its own"
        )


def _system_time(head: SpaceRecord, backdated: datetime | None) -> datetime:
    if backdated is not None:
        if backdated < latest(head):
            raise InputError(
                f"recorded_at {backdated.isoformat()} is before the last revision of space "
                f"{head.id!r}, at {latest(head).isoformat()}; system time only moves forward"
            )
        if backdated > now(head):
            raise InputError(f"recorded_at {backdated.isoformat()} is in the future")
    return max((backdated or now(head)).astimezone(UTC), latest(head) + _TICK)
