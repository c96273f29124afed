"""What the command reads before it opens a store: the .env file, and whether the store exists."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dotenv import dotenv_values

from graphmem.ingest.readers.decoding import open_text
from graphmem.store.graph_files import GraphFiles

ENV_FILE = ".env"
PREFIXES = ("GRAPHMEM_", "NEO4J_", "OPENAI_", "HF_")
"""A .env file often belongs to another program too. Only these variables are taken from it."""


def version() -> str:
    from importlib import metadata

    return metadata.version("graphmem")


@contextmanager
def env_file() -> Iterator[set[str]]:
    """Put the file's settings in the environment, unless already set there. Yields their names."""
    added: dict[str, str] = {}
    if os.path.isfile(ENV_FILE):
        text = open_text(ENV_FILE, ENV_FILE).read().replace("\0", "")
        values = dotenv_values(stream=io.StringIO(text))
        added = {
            name: value
            for name, value in values.items()
            if value and name.startswith(PREFIXES) and name not in os.environ
        }
    os.environ.update(added)
    try:
        yield set(added)
    finally:
        for name in added:
            os.environ.pop(name, None)


def is_absent(address: str) -> bool:
    """Whether opening this address would make a new store on disk."""
    if "://" in address or address == ":memory:" or not address.strip():
        return False
    return not GraphFiles(Path(address).expanduser()).exist()
