"""Rebuilds the slots that an erasure touches, across all system time.

Each past revision is settled again, by the code that settled it first, without the erased facts.
"""

from collections import defaultdict
from collections.abc import Iterable

from graphmem.ledger.settle import settle
from graphmem.ledger.write import Write
from graphmem.store.aliases import predicate_of, slot_of
from graphmem.store.base import Row
from graphmem.store.records import AliasRecord, FactRecord, RevisionRecord


class Replay:
    def __init__(
        self,
        write: Write,
        nodes: dict[str, dict[str, Row]],
        changed: set[str],
        erased_aliases: list[AliasRecord],
    ) -> None:
        self._write, self._nodes = write, nodes
        self._merges = [alias for alias in nodes["Alias"].values() if alias["merges"]]
        self._neighbours = _graph((alias["source"], alias["target"]) for alias in self._merges)
        renamed = _reach(self._neighbours, {a.source for a in erased_aliases if a.merges})
        facts = nodes["Fact"]
        seeds = {
            slot
            for i, fact in facts.items()
            if i in changed or renamed & _names(fact)
            for slot in _slots(fact)
        }
        self._slots = self._closure(seeds)
        self._facts = [fact for fact in facts.values() if self._slots & _slots(fact)]
        self._old_edges: set[str] = set()

    def _closure(self, slots: set[str]) -> set[str]:
        """Add the slots that were ever merged with these, or that lean or are leaned on."""
        facts = self._nodes["Fact"]
        leaning = _graph(
            (slot, facts[other]["slot"])
            for fact in facts.values()
            for other in (fact["extends"], *(fact["premises"] or ()))
            if other in facts
            for slot in _slots(fact)
        )
        while True:
            wider = _reach(leaning, slots)
            for slot in list(wider):
                if predicate := predicate_of(slot):
                    subjects = _reach(self._neighbours, {slot.partition("/")[0]})
                    wider.update(slot_of(subject, predicate) for subject in subjects)
            if wider == slots:
                return slots
            slots = wider

    def clear(self) -> None:
        home = [fact["id"] for fact in self._facts if fact["slot"] in self._slots]
        self._old_edges = {row["id"] for row in self._write.run("erase/edge_ids", facts=home)}
        self._write.run("erase/output", facts=home, slots=list(self._slots))

    def run(self) -> None:
        write, run = self._write, self._write.run
        ids = [fact["id"] for fact in self._facts]
        news = defaultdict(list)
        for row in run("read/claims", ids=ids, slots=[], values=[], knownAt=write.recorded_at):
            news[row["fact"]["revision"]].append(FactRecord.model_validate(row["fact"]))
        names = _reach(self._neighbours, {name for fact in self._facts for name in _names(fact)})
        predicates = set(map(predicate_of, self._slots))
        causes = [alias for alias in self._merges if alias["source"] in names]
        causes += [node for node in self._nodes["Predicate"].values() if node["name"] in predicates]
        upheavals = {node[time] for node in causes for time in ("recordedAt", "expiredAt")}

        amended = []
        rows = run("read/revisions", space=write.space, first=1, last=write.head.revision)
        for row in sorted(rows, key=lambda row: row["node"]["revision"]):
            revision = RevisionRecord.model_validate(row["node"])
            past = Write(run, write.head, revision.revision, revision.recorded_at)
            whole = self._slots if revision.recorded_at in upheavals else set()
            if whole or revision.revision in news:
                settle(past, news[revision.revision], whole, only=self._slots)
                past.flush()
            expired = [i for i in revision.expired_edges if i not in self._old_edges]
            if (expired := expired + past.expired_edges) != revision.expired_edges:
                amended.append({"id": revision.id, "expired": expired})
        run("erase/amend", revisions=amended)


def _slots(fact: Row) -> set[str]:
    return {fact["slot"], fact["targetSlot"]} - {None}


def _names(fact: Row) -> set[str]:
    subjects = (slot.partition("/")[0] for slot in _slots(fact))
    return {*(fact["entityIds"] or ()), *subjects, fact["valueId"], fact["targetValueId"]} - {None}


def _graph(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    neighbours = defaultdict(set)
    for a, b in pairs:
        neighbours[a].add(b)
        neighbours[b].add(a)
    return neighbours


def _reach(neighbours: dict[str, set[str]], start: set[str]) -> set[str]:
    reached, queue = set(start), list(start)
    for node in queue:
        fresh = neighbours.get(node, set()) - reached
        reached |= fresh
        queue += fresh
    return reached
