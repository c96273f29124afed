"""For LlamaIndex: a memory block, and a chat memory that gives it each message at once."""

from typing import Any

from pydantic import Field, PrivateAttr

from graphmem.agents.live_chat import LiveChat
from graphmem.aio import AsyncMemory
from graphmem.errors import ConfigError
from graphmem.memory import Memory
from graphmem.model import Visibility

try:
    from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
    from llama_index.core.memory import BaseMemoryBlock
    from llama_index.core.memory import Memory as ChatMemory
except ModuleNotFoundError as error:
    raise ConfigError(
        f'this needs {error.name}: run pip install ".[llama-index]" in a clone of graphmem'
    ) from None

__all__ = ["GraphmemBlock", "WriteThroughMemory"]


class GraphmemBlock(BaseMemoryBlock[str]):
    """Stores the messages that it is given, and recalls the context for the user's latest words."""

    memory: Memory | AsyncMemory = Field(exclude=True, frozen=True)
    name: str = "graphmem"
    budget: int = Field(default=2000, frozen=True)
    visibility: Visibility = Field(default="team", frozen=True)
    _chat: LiveChat = PrivateAttr()

    def __init__(self, **fields: Any) -> None:
        super().__init__(**fields)
        self._chat = LiveChat(self.memory, self.budget, self.visibility)

    async def _aget(self, messages: list[ChatMessage] | None = None, **given: Any) -> str:
        return await self._chat.recall(_plain(messages or []), given.get("session_id"))

    async def _aput(self, messages: list[ChatMessage]) -> None:
        session_id = messages[0].additional_kwargs.get("session_id") if messages else None
        await self._chat.store(_plain(messages), session_id, latest=False)


class WriteThroughMemory(ChatMemory):
    """LlamaIndex's `Memory`, which gives a `GraphmemBlock` each message as it is said.

    The plain one passes on only what overflows its token limit, so a short chat reaches no block.
    """

    async def aput(self, message: ChatMessage) -> None:
        await self._store([message])
        await super().aput(message)

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        await self._store(messages)
        await super().aput_messages(messages)

    async def aset(self, messages: list[ChatMessage]) -> None:
        await self._store(messages)
        await super().aset(messages)

    async def _store(self, messages: list[ChatMessage]) -> None:
        for block in self.memory_blocks:
            if isinstance(block, GraphmemBlock):
                block.accept_short_term_memory = False  # Or it would get them again as overflow.
                await block._chat.store(_plain(messages), self.session_id)


def _plain(messages: list[ChatMessage]) -> list[dict[str, object]]:
    """Words and tool calls, without thinking or media."""
    return [
        {
            "role": message.role.value,
            "content": message.content or "",
            "tool_calls": [
                {"name": block.tool_name, "arguments": block.tool_kwargs}
                for block in message.blocks
                if isinstance(block, ToolCallBlock)
            ],
        }
        for message in messages
    ]
