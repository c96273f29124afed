"""Finds graphmem's own context blocks in a turn, so that memory never feeds on itself."""

import re

_BLOCK = re.compile(r"<memory(?: [^<>\n]{0,200})?>(.*?)(?:</memory>|\Z)", re.DOTALL)


def split_recalled(text: str) -> tuple[str, list[str]]:
    """The text without its `<memory>` blocks, and what the blocks hold."""
    if "<memory" not in text:
        return text, []
    parts = _BLOCK.split(text)
    return "\n".join(parts[::2]), parts[1::2]
