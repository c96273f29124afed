"""A temporal knowledge graph for agent memory."""

from pathlib import Path
from typing import TYPE_CHECKING

from graphmem.errors import (
    AccessError,
    ConfigError,
    ConflictError,
    GraphmemError,
    InputError,
    LimitError,
    ModelError,
    NotFoundError,
    StoreError,
)
from graphmem.memory import Memory
from graphmem.model import (
    Ablation,
    Alternative,
    Check,
    CheckResult,
    Context,
    Conversation,
    Diff,
    Entity,
    Erasure,
    Fact,
    Hit,
    Message,
    Passage,
    Period,
    Receipt,
    Redaction,
    Rejection,
    Replacement,
    Revision,
    Session,
    Snapshot,
    Source,
    Usage,
    Why,
)
from graphmem.protocols import (
    Candidate,
    Embedder,
    Extraction,
    ExtractionRequest,
    Extractor,
    Mention,
)
from graphmem.providers.chat import Chat
from graphmem.query.info import Info
from graphmem.view import View

# A wheel has cypher/ and extract/ inside the package. In a clone they lie beside it.
if not Path(__file__).with_name("cypher").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

if TYPE_CHECKING:
    from graphmem.aio import AsyncMemory, AsyncView
    from graphmem.ingest.readers import read_conversations
else:

    def __getattr__(name: str) -> type:
        """Importing asyncio, or the readers, takes time that most programs need not spend."""
        if name == "read_conversations":
            from graphmem.ingest.readers import read_conversations

            return read_conversations
        if name not in ("AsyncMemory", "AsyncView"):
            raise AttributeError(f"module 'graphmem' has no attribute {name!r}")
        from graphmem import aio

        return getattr(aio, name)


__all__ = [
    "Ablation",
    "AccessError",
    "Alternative",
    "AsyncMemory",
    "AsyncView",
    "Candidate",
    "Chat",
    "Check",
    "CheckResult",
    "ConfigError",
    "ConflictError",
    "Context",
    "Conversation",
    "Diff",
    "Embedder",
    "Entity",
    "Erasure",
    "Extraction",
    "ExtractionRequest",
    "Extractor",
    "Fact",
    "GraphmemError",
    "Hit",
    "Info",
    "InputError",
    "LimitError",
    "Memory",
    "Mention",
    "Message",
    "ModelError",
    "NotFoundError",
    "Passage",
    "Period",
    "Receipt",
    "Redaction",
    "Rejection",
    "Replacement",
    "Revision",
    "Session",
    "Snapshot",
    "Source",
    "StoreError",
    "Usage",
    "View",
    "Why",
    "read_conversations",
]
