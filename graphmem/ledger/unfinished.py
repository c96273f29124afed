"""Clears away an import whose process died, or had no room to clear up after itself.

An import holds the lock on a file that is named after it, and deletes the file when it is done. So
a file that anyone can lock stands for an import that will never finish.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock

from graphmem.errors import StoreError
from graphmem.ledger.dump import space_names
from graphmem.ledger.write import lock, send
from graphmem.store.base import Runner, Store
from graphmem.store.head import read_head
from graphmem.store.records import SpaceRecord

_PREFIX = "import-"


@contextmanager
def under_way(store: Store, token: str) -> Iterator[Callable[[], None]]:
    """Show that an import is alive. Gives a function to call once it has left nothing to clear."""
    if store.cache_dir is None:
        yield lambda: None
        return
    path = store.cache_dir / f"{_PREFIX}{token}"
    with ExitStack() as held:
        with suppress(OSError):  # It can still be run again, as from another machine.
            store.cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            held.enter_context(FileLock(path, mode=0o600))
        yield partial(_remove, path)


def clear_dead_imports(store: Store) -> None:
    for path in store.cache_dir.glob(f"{_PREFIX}*") if store.cache_dir else ():
        token = path.name.removeprefix(_PREFIX)
        # A live import's lock times out, which is an OSError. A full store must still open.
        with suppress(OSError, StoreError):
            with FileLock(path, mode=0o600, blocking=False):
                for space in space_names(store):
                    if read_head(store, space).importing == token:
                        store.write(partial(give_up, space, token))
            _remove(path)


def give_up(space: str, token: str, run: Runner) -> None:
    """Empty a space again, if the import that `token` names is still filling it."""
    head = lock(run, space)
    if head.importing == token:
        run("erase/space", space=space)
        send(run, [("Space", SpaceRecord(id=space, space=space, erasures=head.erasures))])


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
