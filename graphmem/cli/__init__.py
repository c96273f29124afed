"""The `graphmem` command."""

from graphmem.cli.app import main

__all__ = ["main"]
