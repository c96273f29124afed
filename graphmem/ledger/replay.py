"""Rebuilds the output of some slots across all system time, for an erasure or a migration.

Each past revision is settled again, by the code that settles new ones.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from graphmem.ledger.settle import settle
from graphmem.ledger.write import Write
from graphmem.store.aliases import predicate_id, predicate_of, slot_of
from graphmem.store.base import Row, Runner
from graphmem.store.editions import Documents
from graphmem.store.head import latest
from graphmem.store.records import FactRecord, RevisionRecord, SpaceRecord

Graph = dict[str, set[str]]


class Survey:
    """An outline of a space's nodes, by label and id, and how its slots bear on one another."""

    def __init__(self, run: Runner, head: SpaceRecord) -> None:
        self.nodes: dict[str, dict[str, Row]] = defaultdict(dict)
        for row in run("erase/survey", space=head.id):
            self.nodes[row["label"]][row["node"]["id"]] = row["node"]
        rows = run("read/revisions", space=head.id, first=1, last=head.revision)
        revisions = (RevisionRecord.model_validate(row["node"]) for row in rows)
        self.revisions = {revision.recorded_at: revision for revision in revisions}
        facts = self.nodes["Fact"]
        self.facts_in: dict[str, list[Row]] = defaultdict(list)
        for fact in facts.values():
            for slot in slots_of(fact):
                self.facts_in[slot].append(fact)
        self.merges = [alias for alias in self.nodes["Alias"].values() if alias["merges"]]
        self.merged = _graph((alias["source"], alias["target"]) for alias in self.merges)
        """For each name, those that it was ever merged with."""
        self.dependencies = _graph(
            (slot, facts[other]["slot"])
            for fact in facts.values()
            for other in (fact["extends"], *(fact["premises"] or ()))
            if other in facts
            for slot in slots_of(fact)
        )

    def slots_naming(self, names: set[str], among: Iterable[str]) -> set[str]:
        """The slots with a fact about these names, or about any that they were merged with."""
        names = _reach(self.merged, names)
        return {s for s in among if any(names & _names(f) for f in self.facts_in.get(s, ()))}

    def closure(self, slots: set[str]) -> set[str]:
        """These, and the slots that were ever merged with them or share a dependency."""
        while True:
            wider = _reach(self.dependencies, slots)
            for slot in list(wider):
                if predicate := predicate_of(slot):
                    subjects = _reach(self.merged, {slot.partition("/")[0]})
                    wider.update(slot_of(subject, predicate) for subject in subjects)
            if wider == slots:
                return slots
            slots = wider


class Replay:
    """Call `clear`, then change the facts, then call `rebuild`, all in one transaction."""

    def __init__(self, run: Runner, head: SpaceRecord, survey: Survey, slots: set[str]) -> None:
        self._run, self._head, self._survey = run, head, survey
        self._slots = survey.closure(slots)
        self._facts = {f["id"]: f for slot in self._slots for f in survey.facts_in.get(slot, ())}
        self._expired_before: dict[datetime, list[str]] = defaultdict(list)

    def clear(self) -> None:
        home = [i for i, fact in self._facts.items() if fact["slot"] in self._slots]
        for row in self._run("erase/expiries", facts=home):
            self._expired_before[row["node"]["expiredAt"]].append(row["node"]["id"])
        self._run("erase/output", facts=home, slots=list(self._slots))

    def rebuild(self) -> None:
        run, head, revisions = self._run, self._head, self._survey.revisions
        rows = run("read/claims", ids=list(self._facts), slots=[], values=[], knownAt=latest(head))
        stored: dict[datetime, list[FactRecord]] = defaultdict(list)
        changed, documents = self._changed_by_names_or_predicates(), Documents(run, latest(head))
        for fact in (FactRecord.model_validate(row["fact"]) for row in rows):
            stored[fact.recorded_at].append(fact)
            if fact.linked_at:
                changed[fact.linked_at].add(fact.slot)
            for edition in documents[fact.session_uid].all if fact.passage is not None else ():
                changed[edition.recorded_at].update(filter(None, (fact.slot, fact.target_slot)))
        amended = []
        for moment in sorted({*stored, *changed, *self._expired_before} & revisions.keys()):
            past = Write(run, head, revisions[moment].revision, moment)
            settle(past, stored[moment], changed[moment], only=self._slots)
            past.flush()
            before, after = self._expired_before[moment], past.expired
            if set(before) != set(after):
                amended.append({"id": revisions[moment].id, "before": before, "after": after})
        run("erase/amend", revisions=amended)

    def _changed_by_names_or_predicates(self) -> dict[datetime, set[str]]:
        """The slots that each merge or change of cardinality may have changed, by its time."""
        survey = self._survey
        named = _reach(survey.merged, {n for fact in self._facts.values() for n in _names(fact)})
        causes = [
            (alias, survey.slots_naming({alias["source"]}, self._slots))
            for alias in survey.merges
            if alias["source"] in named
        ]
        for node in survey.nodes["Predicate"].values():
            predicate = predicate_id(node["name"])
            causes.append((node, {slot for slot in self._slots if predicate_of(slot) == predicate}))
        changed: dict[datetime, set[str]] = defaultdict(set)
        for node, slots in causes:
            for moment in (node["recordedAt"], node["expiredAt"]) if slots else ():
                changed[moment] |= survey.closure(slots)
        return changed


def slots_of(fact: Row) -> set[str]:
    return {fact["slot"], fact["targetSlot"]} - {None}


def _names(fact: Row) -> set[str]:
    subjects = (slot.partition("/")[0] for slot in slots_of(fact))
    return {*(fact["entityIds"] or ()), *subjects, fact["valueId"], fact["targetValueId"]} - {None}


def _graph(pairs: Iterable[tuple[str, str]]) -> Graph:
    neighbours = defaultdict(set)
    for a, b in pairs:
        neighbours[a].add(b)
        neighbours[b].add(a)
    return neighbours


def _reach(neighbours: Graph, start: set[str]) -> set[str]:
    reached, queue = set(start), list(start)
    for node in queue:
        fresh = neighbours.get(node, set()) - reached
        reached |= fresh
        queue += fresh
    return reached
