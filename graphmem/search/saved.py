"""An index as a file, so that a new process need not read a large space again.

The file is only a cache: one that is missing, damaged or out of date is rebuilt from the graph.
"""

import logging
import os
import shutil
import tempfile

from graphmem.search import table_file
from graphmem.search.feed import belongs
from graphmem.search.index import Index, Stamp
from graphmem.search.strings import Codes
from graphmem.search.tables import Table
from graphmem.store.base import Store, remove_saved

_FILE = "index-10"
"""Its number changes with the index's columns and with how text becomes terms."""
_log = logging.getLogger("graphmem")


def save(index: Index, store: Store, space: str) -> None:
    """Write the file, for its owner's eyes only. A full or read-only disk is no error."""
    folder = store.cache_of(space)
    if folder is None:
        return
    index.pack()
    names = {name: list(codes) for name, codes in index.parts(Codes).items()}
    header = {"names": names, "stamps": index.stamps, "embedder": index.embedder}
    try:
        for made in folder.parent, folder:
            made.mkdir(mode=0o700, parents=True, exist_ok=True)
        for old in folder.iterdir():  # Earlier formats, and what a killed process left.
            old.unlink(missing_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            table_file.write(file.file, header, index.parts(Table))
            table_file.read(file.file, index.parts(Table))  # The file now serves as its memory.
        os.replace(file.name, folder / _FILE)
    except OSError as error:
        _log.info("the search index was not saved: %s", error)
        shutil.rmtree(folder, ignore_errors=True)
        return
    check(index, store, space)


def check(index: Index, store: Store, space: str) -> None:
    """Remove the file if another process has erased from the space since the index was read."""
    kept = False
    try:
        kept = belongs(index, store)
    finally:
        if not kept:
            remove(store, space)


def load(store: Store, space: str) -> Index | None:
    """The saved index, if there is one and the store still has the history behind it."""
    folder = store.cache_of(space)
    if folder is None or not (folder / _FILE).exists():
        return None
    index = Index()
    index.pack()
    try:
        with (folder / _FILE).open("rb") as file:
            header = table_file.read(file, index.parts(Table))
    except (OSError, ValueError) as error:
        _log.info("the saved search index cannot be read: %s", error)
    else:
        for name, codes in index.parts(Codes).items():
            codes.update(Codes(header["names"][name]))
        index.stamps = {name: Stamp(*stamp) for name, stamp in header["stamps"].items()}
        index.embedder = header["embedder"]
        if belongs(index, store):
            return index
    shutil.rmtree(folder, ignore_errors=True)
    return None


def remove(store: Store, space: str) -> None:
    if store.cache_dir:
        remove_saved(store.cache_dir, space)
