"""Checks a space's graph against its invariants, and against a recomputation of its timelines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from graphmem.ledger import slots
from graphmem.ledger.dump import Dump
from graphmem.ledger.settle import difference
from graphmem.ledger.write import Write
from graphmem.store.base import Store
from graphmem.store.head import latest, read_head
from graphmem.store.records import (
    Conclusion,
    EdgeRecord,
    FactRecord,
    Record,
    RevisionRecord,
    SessionRecord,
    Stamped,
)
from graphmem.store.schema import Relationship, relationships
from graphmem.temporal.claims import FOREVER

_SLOTS_A_PAGE = 500
_OUTLIVE_THEIR_TARGET = ("EXTRACTED_FROM", "EXTENDS")
"""A fact stays when the passage that it shares, or the fact that it extends, is erased."""


def verify_store(store: Store, spaces: Iterable[str]) -> list[str]:
    """What is wrong with the store as a whole, and in each of these spaces."""
    problems = [f"the store: {fault}" for fault in store.faults()]
    return problems + [problem for space in spaces for problem in verify(store, space)]


def verify(store: Store, space: str) -> list[str]:
    """What is wrong. The space may be written to meanwhile."""
    dump = Dump(store, space)
    if dump.head.importing:
        return [f"space {space!r}: an import has not finished"]
    inspection = _Inspection(store, dump)
    problems = [
        *inspection.nodes(),
        *inspection.links(),
        *inspection.census(),
        *inspection.timelines(),
    ]
    dump.check_whole()
    return [f"space {space!r}: {problem}" for problem in problems]


class _Inspection:
    def __init__(self, store: Store, dump: Dump) -> None:
        self._store, self._dump, self._head = store, dump, dump.head
        self._times: dict[int, datetime] = {}
        self._counts: Counter[str] = Counter()
        self._ids = {r.uid if isinstance(r, SessionRecord) else r.id for _, r in dump.state}
        self._expected: set[Relationship] = set()
        self._slots: set[str] = set()

    def nodes(self) -> Iterator[str]:
        expiries: dict[str, datetime] = {}
        listed: dict[str, datetime] = {}
        last = None
        for label, record in self._dump.revisions():
            self._counts[label] += 1
            self._ids.add(record.id)
            self._expected.update(relationships(record))
            if isinstance(record, RevisionRecord):
                if last and (record.number, record.recorded_at) <= last:
                    yield f"revision {record.number} does not follow the one before it"
                last = record.number, record.recorded_at
                self._times[record.number] = record.recorded_at
                listed |= dict.fromkeys(record.expired, record.recorded_at)
            elif isinstance(record, FactRecord):
                self._slots.update(filter(None, (record.slot, record.target_slot)))
            elif isinstance(record, Conclusion):
                empty = isinstance(record, EdgeRecord) and record.valid_from >= record.valid_to
                if empty or record.recorded_at >= record.expired_at:
                    yield f"{label} {record.id} has an empty or reversed interval"
                expiries[record.id] = record.expired_at
            yield from self._stamp(label, record)
        for label, record in self._dump.state:
            yield from self._stamp(label, record)
        times = list(self._times.values())
        if times != sorted(set(times)):
            yield "system time does not rise with each revision"
        if self._head.revision and last != (self._head.revision, self._head.recorded_at):
            yield f"the head, revision {self._head.revision}, is not the last revision"
        for i in sorted(expiries.keys() | listed.keys()):
            if expiries.get(i) != listed.get(i, FOREVER):
                yield f"Edge or Verdict {i} and the revisions disagree on when it expired"

    def _stamp(self, label: str, record: Record) -> Iterator[str]:
        if isinstance(record, Stamped) and self._times.get(record.revision) != record.recorded_at:
            yield f"{label} {record.id} does not belong to revision {record.revision}"

    def links(self) -> Iterator[str]:
        missing = self._expected
        for rows in self._dump.pages("dump/relationships"):
            for row in rows:
                link = Relationship(row["type"], row["source"], row["target"])
                if link not in missing or row["space"] != self._head.id:
                    yield f"{link.type} from {link.source} to {link.target} should not be there"
                missing.discard(link)
        for link in sorted(missing):
            erased = self._head.erasures and link.target not in self._ids
            if not (erased and link.type in _OUTLIVE_THEIR_TARGET):
                yield f"{link.type} from {link.source} to {link.target} is missing"
        times = {*self._times.values(), FOREVER}
        for update in self._dump.updates():
            span = update.recorded_at, update.expired_at
            if update.older not in self._ids or not times.issuperset(span) or span[0] >= span[1]:
                yield f"UPDATES from {update.id} to {update.older} belongs to no revision"

    def census(self) -> Iterator[str]:
        """Nodes that no revision accounts for: what a partial write would leave."""
        space = self._head.id
        rows = self._store.read("dump/census", space=space, last=self._head.revision)
        newest = read_head(self._store, space).revision
        for row in rows:
            if row["count"] != self._counts[row["label"]] or (row["highest"] or 0) > newest:
                yield f"some {row['label']} nodes belong to no revision"

    def timelines(self) -> Iterator[str]:
        past = Write(self._store.read, self._head, self._head.revision, latest(self._head))
        past.aliases.load(self._slots)
        names = sorted(set(map(past.aliases.slot, self._slots)))
        for start in range(0, len(names), _SLOTS_A_PAGE):
            for slot in slots.load(past, {}, set(names[start : start + _SLOTS_A_PAGE])):
                change = difference(past, slot)
                for due in change.new:
                    yield f"fact {due.fact_id} lacks its {_described(due)}"
                for extra in change.old:
                    yield f"fact {extra.fact_id} has the {_described(extra)} that it should not"
                for link, _ in change.new_links:
                    yield f"UPDATES from {link.newer} to {link.older} is missing"
                for link, _ in change.old_links:
                    yield f"UPDATES from {link.newer} to {link.older} should have expired"
                if change.new_overlays:
                    yield f"slot {slot.id} has private facts but no Overlay"


def _described(node: Conclusion) -> str:
    if isinstance(node, EdgeRecord):
        return f"Edge from {node.valid_from.isoformat()} to {node.valid_to.isoformat()}"
    return "Verdict"
