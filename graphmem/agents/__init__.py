"""Memory for agent loops: function-calling tools here, and a store in `agents.langgraph`."""

from graphmem.agents.function_calling import Tools

__all__ = ["Tools"]
