"""The formats of files. To add one, write a module like `mem0.py` and give it a line below.

A module finds turns and says whose they are. Decoding, dates, limits and the file's name in an
error are seen to elsewhere. It refuses what it cannot read with an `InputError` that starts with
the place, and imports its library inside `read`.
"""

from collections.abc import Callable, Collection, Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from graphmem.errors import InputError
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.formats import (
    chatgpt,
    claude,
    claude_code,
    codex,
    episodes,
    json_messages,
    mcp_memory,
    mem0,
    prose,
    slack,
    subtitles,
    table,
    telegram,
    whatsapp,
)
from graphmem.ingest.readers.source import Source

Paths = Collection[PurePosixPath]


class Format(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterable[ConversationPart]]
    extras: Callable[[Paths], Iterable[PurePosixPath]] = lambda paths: ()
    """Of a folder's paths, in lower case, those that an export holds beside its conversations."""


FORMATS = {
    "chatgpt": Format(chatgpt.recognises, chatgpt.read, chatgpt.extras),
    "claude": Format(claude.recognises, claude.read, chatgpt.extras),
    "claude-code": Format(claude_code.recognises, claude_code.read, claude_code.extras),
    "codex": Format(codex.recognises, codex.read),
    "slack": Format(slack.recognises, slack.read, slack.extras),
    "telegram": Format(telegram.recognises, telegram.read, telegram.extras),
    "mem0": Format(mem0.recognises, mem0.read),
    "episodes": Format(episodes.recognises, episodes.read),
    "mcp-memory": Format(mcp_memory.recognises, mcp_memory.read),
    "json": Format(json_messages.recognises, json_messages.read),
    "subtitles": Format(subtitles.recognises, subtitles.read),
    "whatsapp": Format(whatsapp.recognises, whatsapp.read, whatsapp.extras),
    "csv": Format(table.recognises, table.read),
    "transcript": Format(prose.is_transcript, prose.read_transcript),
    "notes": Format(lambda source: True, prose.read_notes),
}
"""The first that recognises a file reads it."""


def check_name(name: str | None) -> None:
    if name is not None and name not in FORMATS:
        raise InputError(f"there is no format {name!r}; use one of {', '.join(sorted(FORMATS))}")


def format_of(source: Source) -> Format:
    """The format that was asked for or, for `json` and for none, the one that fits."""
    if source.options.format in (None, "json"):
        return next(format for format in FORMATS.values() if format.recognises(source))
    return FORMATS[source.options.format]
