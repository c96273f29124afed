"""OpenAI-style function calling: the tools' definitions, and a dispatcher for a model's calls."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from graphmem import arguments
from graphmem.agents.tools import TOOLS, answer
from graphmem.aio import AsyncMemory, blocking, in_thread
from graphmem.errors import GraphmemError, InputError
from graphmem.memory import Memory

Api = Literal["chat", "responses"]


class Tools:
    """A memory's tools for a model: add, remember, search, facts, history, briefing, end, retract.

    `only` names those to offer, and no other is run. `prefix` goes before each name, to keep them
    apart from your own tools. The model can choose neither the space nor the actor.
    """

    def __init__(
        self, memory: Memory | AsyncMemory, *, only: Iterable[str] | None = None, prefix: str = ""
    ) -> None:
        names = list(TOOLS if only is None else [only] if isinstance(only, str) else only)
        if unknown := [name for name in names if name not in TOOLS]:
            raise InputError(f"there is no tool {unknown[0]!r}; the tools are {', '.join(TOOLS)}")
        if not re.fullmatch(r"[\w-]{0,50}", prefix, re.ASCII):
            raise InputError(f"prefix must be at most 50 letters, digits, _ or -, not {prefix!r}")
        self._memory = memory
        self._offered = {prefix + name: TOOLS[name] for name in names}

    def definitions(self, api: Api = "chat") -> list[Any]:
        """The `tools` of a request to Chat Completions or to Responses, in strict mode."""
        functions = [
            {
                "name": name,
                "description": tool.description,
                "parameters": tool.schema(strict=True),
                "strict": True,
            }
            for name, tool in self._offered.items()
        ]
        if arguments.one_of("api", api, Api) == "responses":
            return [{"type": "function", **function} for function in functions]
        return [{"type": "function", "function": function} for function in functions]

    def __contains__(self, call: object) -> bool:
        """Whether a tool call, or a name, is one of these tools."""
        name = call if isinstance(call, str) else _field(_function(call), "name")
        return isinstance(name, str) and name in self._offered

    def dispatch(self, call: object) -> Any:
        """Run a tool call, an SDK object or a dict, and return the message that answers it.

        Whatever the model got wrong, and any `GraphmemError`, is told to it in that message.
        """
        return self._reply(blocking(self._memory), call)

    async def adispatch(self, call: object) -> Any:
        """`dispatch`, without blocking the event loop."""
        return await in_thread(self._memory, lambda memory: self._reply(memory, call))

    def _reply(self, memory: Memory, call: object) -> dict[str, Any]:
        name, given = (_field(_function(call), part) for part in ("name", "arguments"))
        if not isinstance(name, str):
            raise InputError(f"this is not a function call, as it has no name: {call!r:.200}")
        try:
            text = answer(memory, self._offered, name, given)
        except GraphmemError as error:
            text = f"Error: {error}"
        if (call_id := _field(call, "call_id")) is not None:
            return {"type": "function_call_output", "call_id": call_id, "output": text}
        return {"role": "tool", "tool_call_id": _field(call, "id"), "content": text}


def _function(call: object) -> object:
    """Chat Completions nests the name and arguments; Responses does not."""
    return _field(call, "function") or call


def _field(item: object, name: str) -> object:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
