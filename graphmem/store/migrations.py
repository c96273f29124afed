"""The store's format version, and the numbered steps that bring an older store up to it."""

import logging
from collections.abc import Callable

from graphmem.errors import StoreError
from graphmem.store.base import Runner, Store

log = logging.getLogger("graphmem")

STEPS: dict[int, Callable[[Runner], object]] = {
    1: lambda run: None,
    2: lambda run: run("write/outdated_spaces", format=1),
}
"""Step n rewrites the data of format n - 1 as format n. Format 0 is an empty database.

New types and indexes go in the schema files, which are applied before the steps run. Work that is
too large for one transaction is only marked here, and `graphmem.ledger.upgrade` does it.
"""


def current_format() -> int:
    return max(STEPS)


def prepare(store: Store) -> None:
    """Refuse a newer store and migrate an older one, all steps in one locked transaction."""
    rows = store.read("read/format")
    if _checked(store, rows[0]["format"] if rows else 0) == current_format():
        _repair_schema(store)
        return

    def migrate(run: Runner) -> None:
        found = _checked(store, run("write/format", format=None)[0]["format"])
        for number in range(found + 1, current_format() + 1):
            STEPS[number](run)
        run("write/format", format=current_format())

    store.create_schema()
    store.write(migrate)


def _repair_schema(store: Store) -> None:
    """A store that cannot be repaired still opens, to be read and exported."""
    try:
        if missing := store.missing_schema():
            log.warning("creating what the schema of %s lacks: %s", store.address, missing)
            store.create_schema()
    except StoreError as error:
        log.warning("the schema could not be repaired: %s", error)


def _checked(store: Store, found: int) -> int:
    if found > current_format():
        raise StoreError(
            f"the store at {store.address} has format {found}, newer than the format "
            f"{current_format()} that this graphmem reads; upgrade graphmem"
        )
    return found
