"""For the OpenAI Agents SDK: a session that stores and recalls, and the tools."""

from collections.abc import Iterable
from typing import Any

from graphmem.agents.function_calling import Tools
from graphmem.agents.live_chat import LiveChat
from graphmem.aio import AsyncMemory
from graphmem.errors import ConfigError, InputError
from graphmem.memory import Memory
from graphmem.model import Visibility

try:
    from agents import FunctionTool, Session, Tool, TResponseInputItem
    from agents.run import CallModelData, ModelInputData
    from agents.tool_context import ToolContext
except ModuleNotFoundError as error:
    raise ConfigError(
        f'this needs {error.name}: run pip install ".[openai-agents]" in a clone of graphmem'
    ) from None

__all__ = ["GraphmemSession", "memory_tools"]

_STORED = "message", "function_call", "function_call_output"


class GraphmemSession:
    """One of the SDK's sessions, `history`, whose turns are also stored in a memory.

    The SDK needs its items back exactly, and may take them away again. A memory redacts what it
    stores and keeps it, so `history` alone is read, popped and cleared.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        history: Session,
        *,
        budget: int = 2000,
        visibility: Visibility = "team",
    ) -> None:
        if not hasattr(history, "add_items"):
            raise InputError(
                "history must be one of the SDK's sessions, such as SQLiteSession(id, path), "
                f"not {history!r:.80}"
            )
        self._chat, self._history = LiveChat(memory, budget, visibility), history
        self.session_id = history.session_id
        self.session_settings = getattr(history, "session_settings", None)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        return await self._history.get_items(limit)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """The memory comes first: the SDK does not send again what it finds in the history."""
        # Compaction clears the history and puts old words back. They are not being said again.
        is_compacted = any(item.get("type") == "compaction" for item in items)
        if not is_compacted or await self._history.get_items(1):
            await self._chat.store(_said(items), self.session_id)
        await self._history.add_items(items)

    async def pop_item(self) -> TResponseInputItem | None:
        """Take the latest item out of the history. The memory keeps what was said."""
        return await self._history.pop_item()

    async def clear_session(self) -> None:
        """Empty the history. The memory keeps what was said, until `erase(session_id=...)`."""
        await self._history.clear_session()

    async def recall(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter`, which adds the context to the instructions."""
        given = call.model_data
        context = await self._chat.recall(_said(given.input), self.session_id)
        instructions = "\n\n".join(filter(None, [given.instructions, context]))
        return ModelInputData(input=given.input, instructions=instructions or None)


def memory_tools(
    memory: Memory | AsyncMemory, *, only: Iterable[str] | None = None, prefix: str = ""
) -> list[Tool]:
    """`Tools`, for an `Agent`."""
    tools = Tools(memory, only=only, prefix=prefix)

    def tool(name: str, description: str, schema: dict[str, Any]) -> Tool:
        async def invoke(_: ToolContext[Any], given: str) -> Any:
            return (await tools.adispatch({"name": name, "arguments": given}))["content"]

        return FunctionTool(name, description, schema, invoke)

    return [
        tool(d["name"], d["description"], d["parameters"]) for d in tools.definitions("responses")
    ]


def _said(items: list[TResponseInputItem]) -> list[TResponseInputItem]:
    """Reasoning, screenshots and the bookkeeping of hosted tools are left to the history."""
    return [item for item in items if (item.get("type") or "message") in _STORED]
