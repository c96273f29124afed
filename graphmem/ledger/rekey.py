"""Takes the predicates' names out of the slots of format 1, and adds the keys of `store.keys`."""

from functools import partial
from itertools import islice

from graphmem.ledger.dump import Dump, Labelled
from graphmem.ledger.write import lock
from graphmem.store.aliases import predicate_id, slot_of
from graphmem.store.base import Row, Runner, Store
from graphmem.store.keys import keys
from graphmem.store.records import PredicateRecord, Record

_RECORDS_A_TRANSACTION = 2000


def with_new_slots(record: Record) -> Record:
    """Change a record in place, unless its slots are of format 2 already."""
    for field in "slot", "target_slot":
        subject, _, predicate = (getattr(record, field, None) or "").partition("/")
        if predicate:
            setattr(record, field, slot_of(subject, predicate))
    return record


def rekey(store: Store, space: str) -> None:
    """It is safe to interrupt and repeat."""
    dump = Dump(store, space)
    names = {r.name: predicate_id(r.name) for _, r in dump.state if isinstance(r, PredicateRecord)}

    def rewrite(batch: list[Labelled], run: Runner) -> None:
        rows: dict[str, list[Row]] = {"Fact": [], "Edge": [], "Overlay": []}
        for label, record in (item for item in batch if item[0] in rows):
            slots = with_new_slots(record).model_dump(
                include={"id", "slot", "target_slot"}, by_alias=True, exclude_none=True
            )
            rows[label].append(slots | keys(record))
        if lock(run, space).old_format:  # Otherwise another process has finished first.
            run("write/format_2_keys", space=space, names=names, **rows)

    records = dump.revisions()
    while batch := list(islice(records, _RECORDS_A_TRANSACTION)):
        store.write(partial(rewrite, batch))
