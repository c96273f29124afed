"""Brings a space of format 1 up to format 2, which has Verdicts and links every value's entity.

The slots that lack either are replayed, a batch to a transaction. A replay starts from the facts
alone, so one that was interrupted can simply be run again.
"""

from collections.abc import Iterator
from functools import partial

from graphmem.ledger.rekey import rekey
from graphmem.ledger.replay import Replay, Survey
from graphmem.ledger.unfinished import clear_dead_imports
from graphmem.ledger.write import lock, send
from graphmem.store.base import Runner, Store
from graphmem.store.migrations import current_format
from graphmem.store.records import SpaceRecord

_FACTS_A_TRANSACTION = 500


def upgrade_store(store: Store) -> None:
    """Finish the migration of every space that `store.migrations` has marked."""
    clear_dead_imports(store)  # What they staged is not worth migrating.

    def unmark(space: str, run: Runner) -> None:
        send(run, [("Space", lock(run, space).model_copy(update={"old_format": None}))])

    if rows := store.read("read/outdated_spaces", formats=list(range(1, current_format()))):
        with store.erasing():  # The old slots stay in the indexes until those are rebuilt.
            for head in (SpaceRecord.model_validate(row["head"]) for row in rows):
                rekey(store, head.id)
                upgrade_space(store, head, stored_head=head)
                store.write(partial(unmark, head.id))


def upgrade_space(store: Store, head: SpaceRecord, *, stored_head: SpaceRecord) -> None:
    """`stored_head` differs from `head` while an import is staged."""
    survey = Survey(store.read, head)
    entities = {i for i, node in survey.nodes["Entity"].items() if node["visibility"] == "team"}
    unlinked = {
        i
        for i, fact in survey.nodes["Fact"].items()
        if fact["valueId"] in entities and fact["valueId"] not in fact["entityIds"]
    }

    def replay(slots: set[str], run: Runner) -> bool:
        if lock(run, head.id) != stored_head:  # Another process has finished first.
            return False
        ids = {fact["id"] for slot in slots for fact in survey.facts_in[slot]} & unlinked
        run("write/object_links", ids=list(ids), at=None)
        slots_replay = Replay(run, head, survey, slots)
        slots_replay.clear()
        slots_replay.rebuild()
        return True

    for slots in _batches(survey, unlinked):
        if not store.write(partial(replay, slots)):
            return


def _batches(survey: Survey, unlinked: set[str]) -> Iterator[set[str]]:
    """A fact that is alone in its slot, and depends on nothing, needs no Verdict."""
    batch: set[str] = set()
    size = 0
    for slot, (fact, *others) in sorted(survey.facts_in.items()):
        merged = slot.partition("/")[0] in survey.merged
        if others or merged or fact["premises"] or fact["extends"] or fact["id"] in unlinked:
            batch.add(slot)
            size += 1 + len(others)
        if size >= _FACTS_A_TRANSACTION:
            yield batch
            batch, size = set(), 0
    if batch:
        yield batch
