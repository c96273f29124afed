"""Opens a store and brings it up to date."""

import logging
import os
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from graphmem.ledger.upgrade import upgrade_store
from graphmem.store.arcade import FolderError
from graphmem.store.base import Store
from graphmem.store.connect import connect
from graphmem.store.embedded import ReadOnlyCopy
from graphmem.store.migrations import prepare

log = logging.getLogger("graphmem")


def open_store(address: str | os.PathLike[str]) -> Store:
    """A folder that needs recovery or migration, and takes no writes, is read through a copy."""
    with ExitStack() as on_failure:
        store = on_failure.enter_context(closing(connect(address)))
        try:
            _bring_up_to_date(store)
        except FolderError as error:
            with suppress(FolderError, OSError):
                copy = ReadOnlyCopy(Path(store.address), _bring_up_to_date, str(error))
                log.warning("%s; a temporary copy of it is open for reading", error)
                return copy
            raise
        on_failure.pop_all()
        return store


def _bring_up_to_date(store: Store) -> None:
    prepare(store)
    upgrade_store(store)
