"""Memory for agent loops: function-calling tools here, and a store in `agents.langgraph`."""

from graphmem.agents.calling import Tools

__all__ = ["Tools"]
