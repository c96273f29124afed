"""A temporal knowledge graph for agent memory."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

# A wheel has cypher/ and extract/ inside the package. In a clone they lie beside it.
if not Path(__file__).with_name("cypher").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

_HOMES = ("errors", "model", "protocols", "providers.chat", "query.info", "view", "memory")
_RARER_HOMES = {"AsyncMemory": "aio", "AsyncView": "aio", "read_conversations": "ingest.readers"}

if TYPE_CHECKING:
    from graphmem.aio import AsyncMemory, AsyncView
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
    from graphmem.ingest.readers import read_conversations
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
else:

    def __getattr__(name: str) -> object:
        """A name is imported when it is first used, so a program pays only for what it needs."""
        homes = [_RARER_HOMES[name]] if name in _RARER_HOMES else _HOMES
        for home in homes if name in __all__ else ():
            if found := getattr(import_module(f"graphmem.{home}"), name, None):
                return globals().setdefault(name, found)
        raise AttributeError(f"module 'graphmem' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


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
