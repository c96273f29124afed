"""The branch that was kept, in a conversation whose messages were edited or asked again."""

from collections.abc import Mapping

from graphmem.errors import InputError
from graphmem.ingest.readers.fields import Fields


def active_branch(nodes: Mapping[str, Fields], parent: str, leaf: str | None) -> list[Fields]:
    """The path from the root to `leaf` or, without one, to the last leaf in the file."""
    if leaf not in nodes:
        parents = {node.text(parent) for node in nodes.values()}
        leaves = [key for key in nodes if key not in parents] or list(nodes)
        leaf = leaves[-1] if leaves else None
    path: list[Fields] = []
    while leaf is not None and leaf in nodes:
        if len(path) == len(nodes):
            raise InputError("its messages are each other's parents, in a loop")
        path.append(nodes[leaf])
        leaf = nodes[leaf].text(parent)
    return path[::-1]
