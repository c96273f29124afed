"""Conversations, from the objects and files that people have."""

from graphmem.ingest.readers.files import FORMATS, read
from graphmem.ingest.readers.messages import to_messages

__all__ = ["FORMATS", "read", "to_messages"]
