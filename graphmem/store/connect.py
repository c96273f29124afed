"""From an address to an open store."""

import os
from pathlib import Path

from graphmem.errors import ConfigError
from graphmem.store.base import Store

NEO4J_SCHEMES = ("neo4j", "neo4j+s", "neo4j+ssc", "bolt", "bolt+s", "bolt+ssc")


def connect(address: str | os.PathLike[str]) -> Store:
    address = os.fspath(address)
    scheme, separator, _ = address.partition("://")
    if separator and scheme.lower() in NEO4J_SCHEMES:
        from graphmem.store.neo4j import Neo4jStore

        return Neo4jStore(address)
    if separator or not address.strip():
        shown = f"{scheme}://" if separator else address
        raise ConfigError(
            f"{shown!r} is not a store: give a folder, ':memory:', or a neo4j:// or bolt:// address"
        )
    from graphmem.store.embedded import EmbeddedStore

    return EmbeddedStore(None if address == ":memory:" else Path(address).expanduser())
