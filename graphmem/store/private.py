"""Folders and files for their owner alone."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from graphmem.settings import Settings


def restrict(*paths: Path) -> None:
    """Take every right from other accounts, where this account may."""
    for path in paths:
        with suppress(OSError):
            if (mode := stat.S_IMODE(os.stat(path).st_mode)) & 0o077:
                os.chmod(path, mode & ~0o077)


def cache_folder(name: str) -> Path:
    """A private folder in `GRAPHMEM_CACHE`. It is not there if it cannot be made."""
    folder = Settings().cache_home / name
    with suppress(OSError):
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        restrict(folder, *folder.iterdir())
    return folder
