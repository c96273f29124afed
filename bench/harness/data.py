"""A benchmark as the harness sees it, and the streaming of its file."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import ijson

from graphmem import InputError, Message

_OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh": bz2.open,
}


@dataclass(frozen=True)
class Session:
    """`label` is the benchmark's id for it, which the engine never sees."""

    label: str
    at: datetime
    turns: list[Message]


@dataclass(frozen=True)
class Question:
    """The engine sees `text` and `asked_at`. The rest is for scoring."""

    id: str
    type: str
    text: str
    asked_at: datetime
    answer: str
    answerable: bool
    judging: str
    """Which of `answers.RULES` the judge applies."""
    gold: dict[str, set[str]]
    """The labels of the sessions to find, by each scoring rule. A rule with none skips it."""
    evidence: list[str]
    """The turns that a context must deliver."""


@dataclass(frozen=True)
class Haystack:
    """One history, which gets a space of its own, and the questions asked of it."""

    sessions: list[Session]
    questions: list[Question]


def haystacks(path: Path, parse: Callable[[dict[str, Any]], Haystack]) -> Iterator[Haystack]:
    """The records of a JSON array, plain or compressed, one at a time."""
    with path.open("rb") as file:
        start = file.read(8)
    opener = next((o for magic, o in _OPENERS.items() if start.startswith(magic)), open)
    number = 0
    try:
        with opener(path, "rb") as file:
            for number, record in enumerate(ijson.items(file, "item", use_float=True), 1):
                try:
                    haystack = parse(record)
                except (KeyError, TypeError, ValueError, AttributeError) as error:
                    cause = f"it lacks {error}" if isinstance(error, KeyError) else error
                    raise InputError(f"{path}: record {number} cannot be used: {cause}") from None
                yield haystack
    except (ijson.JSONError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} cannot be read after record {number}: {cause}") from None
    if not number:
        raise InputError(f"{path} holds no array of records")
