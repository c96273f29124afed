"""Servers for a Memory: REST with its page, and MCP."""
