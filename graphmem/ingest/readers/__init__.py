"""Conversations, from the objects and files that people have.

Objects become turns in `messages`. A file is found by `files`, read by one of `formats`, and put
together in `assembly`.
"""

from typing import TYPE_CHECKING

from graphmem.ingest.readers.messages import to_messages

if TYPE_CHECKING:
    from graphmem.ingest.readers.files import read, read_conversations
else:

    def __getattr__(name: str) -> object:
        """A plain `add` reads no file, and need not import the formats."""
        if name not in ("read", "read_conversations"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from graphmem.ingest.readers import files

        return getattr(files, name)


__all__ = ["read", "read_conversations", "to_messages"]
