"""An index as a file, so that a new process need not read a large space again.

The file is only a cache: one that is missing, damaged or out of date is rebuilt from the graph.
"""

import json
import logging
import os
import shutil
import tempfile
import zipfile
from typing import Any

import numpy as np

from graphmem.search.feed import belongs
from graphmem.search.index import Index, Stamp
from graphmem.search.tables import Array, Codes, Table
from graphmem.store.base import Store, remove_saved

_FILE = "index-5.npz"
"""Its number changes with the index's columns and with how text becomes terms."""
_log = logging.getLogger("graphmem")


def save(index: Index, store: Store, space: str) -> None:
    """Write the file, for its owner's eyes only. A full or read-only disk is no error."""
    folder = store.cache_of(space)
    if folder is None:
        return
    arrays: dict[str, Any] = {}
    plain: dict[str, Any] = {}
    for name, part in index.parts().items():
        if isinstance(part, Table):
            arrays |= {f"{name}.{column}": array for column, array in part.arrays().items()}
        elif isinstance(part, list):
            arrays[name] = _as_array(b"\n".join(part))
        else:
            plain[name] = list(part) if isinstance(part, Codes) else part
    try:
        for made in folder.parent, folder:
            made.mkdir(mode=0o700, parents=True, exist_ok=True)
        for old in folder.iterdir():  # Earlier formats, and what a killed process left.
            old.unlink(missing_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            np.savez(file, plain=_as_array(json.dumps(plain).encode()), **arrays)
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
    try:
        with (folder / _FILE).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            plain = json.loads(arrays["plain"].tobytes())
            for name, part in index.parts().items():
                if isinstance(part, Table):
                    part.replace({column: arrays[f"{name}.{column}"] for column in part.arrays()})
                elif isinstance(part, list):
                    part += arrays[name].tobytes().splitlines()
                elif isinstance(part, Codes):
                    part.update(Codes(plain[name]))
                elif isinstance(part, dict):
                    part.update((space, Stamp(*stamp)) for space, stamp in plain[name].items())
                else:
                    setattr(index, name, plain[name])
    except (
        OSError,
        ValueError,
        KeyError,
        EOFError,
        NotImplementedError,
        zipfile.BadZipFile,
    ) as error:
        _log.info("the saved search index cannot be read: %s", error)
    else:
        if belongs(index, store):
            return index
    shutil.rmtree(folder, ignore_errors=True)
    return None


def remove(store: Store, space: str) -> None:
    if store.cache_dir:
        remove_saved(store.cache_dir, space)


def _as_array(data: bytes) -> Array:
    return np.frombuffer(data, np.uint8)
