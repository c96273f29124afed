"""Cuts a document into passages, each under its headings. Plain text is read as Markdown.

Every cut depends only on the text near it, so an edit leaves the other passages as they were.
"""

import re
import zlib
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

_MOST_CHARS, _LEAST_CHARS = 1200, 200
_HEADING_CHARS = 200
"""A longer heading is taken for a paragraph."""
_BEFORE_TITLE = 3
"""So many blocks may come before a title: front matter, a logo, a page's header."""
_FRONT_MATTER = re.compile(r"---\n[\w-]+:.*?\n---(?=\n)", re.DOTALL)
_BREAKS = (
    r"\n\n(?=\S)|\n(?=[-*+] |\d+[.)] |\|)|(?<=[.!?。])\n",
    r"(?<=[.!?])\s+|(?<=。)",
    r"\n",
    r" ",
    r"(?<=.)",
)
"""Where a long block may be cut, best first."""


class Part(NamedTuple):
    text: str
    heading: str = ""
    """The headings that it is under, outermost first, on one line."""
    is_layout: bool = False
    """A rule, or a heading that the parts under it repeat: it says nothing by itself."""
    is_title: bool = False
    """No heading repeats it, so it may change, as with a year, and leave the rest as it was."""


class _Block(NamedTuple):
    text: str
    kind: str
    level: int = 0
    title: str = ""


def parts(text: str) -> list[Part]:
    """All of the text, in order, but for white space between parts and at the ends of lines."""
    blocks = list(_blocks("\n".join(map(str.rstrip, re.split(r"\r\n?|\n", text)))))
    title = _title(blocks)
    found: list[Part] = []
    above: list[tuple[_Block, int]] = []
    for block in blocks:
        if block is title:
            found.append(Part(block.text, is_title=True))
            continue
        if block.level:
            above = [pair for pair in above if pair[0].level < block.level]
        heading = [heading.title for heading, _ in above]
        if block.kind == "hr":
            found.append(Part(block.text, is_layout=True))
            continue
        for _, place in above:
            found[place] = Part(found[place].text, is_layout=True)
        if block.level:
            above.append((block, len(found)))
        first, *rest = _pieces(block.text)
        columns = [first.partition("\n")[0][:_HEADING_CHARS]] if block.kind == "table_open" else []
        found.append(Part(first, " > ".join(heading)))
        found += (Part(piece, " > ".join(heading + columns)) for piece in rest)
    return found


def _title(blocks: list[_Block]) -> _Block | None:
    """The opening heading, if it is the only one of the first level and something follows it."""
    first = next((block for block in blocks[:-1][: _BEFORE_TITLE + 1] if block.level), None)
    return first if [block for block in blocks if block.level == 1] == [first] else None


def _blocks(text: str) -> Iterator[_Block]:
    """The paragraphs, lists, tables and so on. One that ends in a colon goes with the next."""
    if front := _FRONT_MATTER.match(text):
        yield _Block(front[0], "front_matter")
        text = text[front.end() :]
    tokens = MarkdownIt().enable("table").disable("inline").parse(text)
    starts = {0: _Block("", "")}
    for at, token in enumerate(tokens):
        if token.level == 0 and token.map:
            title = " ".join(tokens[at + 1].content.split()) if token.type == "heading_open" else ""
            level = int(token.tag[1]) if 0 < len(title) <= _HEADING_CHARS else 0
            starts[token.map[0]] = _Block("", token.type, level, title)
    lines = text.split("\n")
    lead: _Block | None = None
    for start, end in pairwise([*starts, len(lines)]):
        block = starts[start]._replace(text="\n".join(lines[start:end]).strip("\n").rstrip())
        if lead and not block.level and len(lead.text) + len(block.text) < _MOST_CHARS:
            block = _Block(f"{lead.text}\n\n{block.text}", "")
        elif lead:
            yield lead
        lead = block if block.kind == "paragraph_open" and block.text.endswith(":") else None
        if block.text and not lead:
            yield block
    if lead:
        yield lead


def _pieces(text: str) -> Iterator[str]:
    """A long block is cut where the next few characters have the lowest checksum, and so on."""
    waiting = [text]
    while waiting:
        text = waiting.pop()
        if len(text) <= _MOST_CHARS:
            yield from filter(None, [text.strip("\n").rstrip()])
            continue
        span = _LEAST_CHARS, len(text) - _LEAST_CHARS
        found = ([m.end() for m in re.compile(mark).finditer(text, *span)] for mark in _BREAKS)
        *_, cut = min(
            (zlib.crc32(text[at : at + 40].encode()), abs(len(text) - 2 * at), at)
            for at in next(filter(None, found))
        )
        waiting += text[cut:], text[:cut]
