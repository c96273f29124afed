"""Cuts a session into windows, each of which one model call reads."""

import re
from collections.abc import Iterable, Iterator

from graphmem.language.memory_blocks import without_memory_blocks
from graphmem.language.redact import redact
from graphmem.protocols import Turn

WINDOW = 90_000
"""Characters in a window. A user's or a document's count three times: most facts are theirs."""
_TURN_OVERHEAD = 50
_TOOL_CHARS = 400
_SMALLEST = 300
"""A turn shorter than this is not cut."""
_ENCODED = re.compile(
    r"""(?<![\w+/-]) (?: [\w+/-]{60,80}+ (?:\r?\n|(?:\\r)?\\n) ){8,}+ (?:[\w+/-]*+=+)?  # in lines
    | (?<![\w+/-]) (?: [\w+/-] | \\/ | %[0-9A-F]{2} ){500,}+ =*                     # in one run
    | \b data: [\w.+-]++/[\w.+-]++ (?![\w;=-]*base64,) [;,] [\w%+/=;,.:#*~!-]{500,}+  # in a URL
    """,
    re.VERBOSE | re.ASCII,
)
"""A file written out as base64, hex or percent signs, which a model cannot read."""


def readable(turns: Iterable[Turn]) -> list[Turn]:
    """The turns without what is never evidence: system prompts, recalled memory, tool output
    and encoded files."""
    kept = []
    for turn in turns:
        text = "" if turn.role == "system" else without_memory_blocks(turn.text)
        text = _ENCODED.sub("[encoded data]", redact(text)).strip()
        if text:
            text = text[:_TOOL_CHARS] if turn.role == "tool" else text
            kept.append(turn.model_copy(update={"text": text}))
    return kept


def _weight(turn: Turn) -> int:
    return (len(turn.text) + _TURN_OVERHEAD) * (3 if turn.role in ("user", "document") else 1)


def windows(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    window: list[Turn] = []
    size = 0
    for piece in (piece for turn in turns for piece in _pieces(turn)):
        if size + _weight(piece) > WINDOW:
            yield window
            window, size = [], 0
        window.append(piece)
        size += _weight(piece)
    if window:
        yield window


def _pieces(turn: Turn) -> list[Turn]:
    if _weight(turn) <= WINDOW:
        return [turn]
    return [piece for half in _cut(turn) for piece in _pieces(half)]


def halves(window: list[Turn]) -> list[list[Turn]]:
    """Two windows of about equal size, or none if it is too small to split."""
    if len(window) == 1:
        return [[half] for half in _cut(window[0])] if len(window[0].text) >= _SMALLEST else []
    room, count = sum(map(_weight, window)) / 2 - _weight(window[0]), 1
    while count < len(window) - 1 and room >= _weight(window[count]) / 2:
        room, count = room - _weight(window[count]), count + 1
    return [window[:count], window[count:]]


def _cut(turn: Turn) -> list[Turn]:
    """Cut a turn near its middle, between sentences if it can be. Both parts keep its index."""
    text, third = turn.text, len(turn.text) // 3
    breaks = (text.rfind(mark, third, 2 * third) for mark in ("\n", ". ", "\u3002", " "))
    at = next((found + 1 for found in breaks if found >= 0), len(text) // 2)
    return [turn.model_copy(update={"text": part}) for part in (text[:at], text[at:])]
