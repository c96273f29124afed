"""For Pydantic AI: a toolset that also recalls."""

from collections.abc import Iterable
from typing import Any

from graphmem.agents.function_calling import Tools
from graphmem.agents.live_chat import LiveChat
from graphmem.agents.tools import TOOLS
from graphmem.aio import AsyncMemory
from graphmem.errors import ConfigError
from graphmem.memory import Memory

try:
    from pydantic_ai import FunctionToolset, RunContext, Tool
except ModuleNotFoundError as error:
    raise ConfigError(
        f'this needs {error.name}: run pip install ".[pydantic-ai]" in a clone of graphmem'
    ) from None

__all__ = ["memory_toolset"]


def memory_toolset(
    memory: Memory | AsyncMemory,
    *,
    only: Iterable[str] | None = None,
    prefix: str = "",
    budget: int | None = 2000,
) -> FunctionToolset[Any]:
    """`Tools`, for an `Agent`. Its instructions are the context for the user's latest words.

    With `budget=None` there are none, and the model recalls only by calling a tool.
    """
    tools = Tools(memory, only=only, prefix=prefix)
    chat = None if budget is None else LiveChat(memory, budget)

    def tool(name: str) -> Tool[Any]:
        async def invoke(**given: Any) -> Any:
            return (await tools.adispatch({"name": name, "arguments": given}))["content"]

        # Pydantic AI adapts a plain schema to each provider.
        own = TOOLS[name.removeprefix(prefix)]
        return Tool.from_schema(invoke, name, own.description, own.schema(strict=False))

    async def context(run: RunContext[Any]) -> str:
        return await chat.recall(run.messages) if chat else ""

    offered = [tool(definition["name"]) for definition in tools.definitions("responses")]
    return FunctionToolset(offered, instructions=context)
