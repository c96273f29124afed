"""The `graphmem` command."""

import atexit
import gc
import os
from collections.abc import Sequence

_OBJECTS_A_COLLECTION = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code. With no `argv`, the process is the command's own.

    Starting makes many objects and frees few, so it is spared the search for cycles among them.
    """
    if argv is None:
        gc.set_threshold(_OBJECTS_A_COLLECTION)
        atexit.register(gc.freeze)
        # To find its plugins, pydantic reads the metadata of every installed package.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    from graphmem.cli import app

    if argv is None:
        gc.freeze()
    return app.main(argv)
