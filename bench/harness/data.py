"""A benchmark as the harness sees it, and the streaming of its file."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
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
class StatedFact:
    """The arguments of one call of `remember`."""

    text: str
    subject: str
    predicate: str
    value: str
    at: datetime
    many: bool | None = None


@dataclass(frozen=True)
class Evidence:
    """A turn or a sentence that a context must deliver."""

    text: str
    enough: int | None = 400
    """Half of the text will do, or so many characters. None asks for all of it."""
    names: tuple[str, ...] = ()
    """A current fact that has all these names will do instead."""


@dataclass(frozen=True)
class Question:
    """The engine sees `text` and `asked_at`. The rest is for scoring."""

    id: str
    type: str
    text: str
    asked_at: datetime | None
    """None is now."""
    answer: str
    answerable: bool
    judging: str
    """Which of `answers.RULES` the judge applies."""
    gold: dict[str, set[str]]
    """The labels of the sessions to find, by each scoring rule. A rule with none skips it."""
    evidence: list[Evidence]
    partial_credit: bool = False
    """Whether it scores the share of its evidence that is delivered, or only all of it."""


@dataclass(frozen=True)
class Haystack:
    """One history, which gets a space of its own, and the questions asked of it."""

    sessions: list[Session]
    questions: list[Question]
    facts: list[StatedFact] = field(default_factory=list)
    """Stated in this order, after the sessions are added."""


def haystacks(
    path: Path, parse: Callable[[dict[str, Any]], Haystack], *, array: bool = True
) -> Iterator[Haystack]:
    """The records of a JSON array, plain or compressed, one at a time; or a file's only record."""
    with path.open("rb") as file:
        start = file.read(8)
    opener = next((o for magic, o in _OPENERS.items() if start.startswith(magic)), open)
    number = 0
    try:
        with opener(path, "rb") as file:
            records = ijson.items(file, "item" if array else "", use_float=True)
            for number, record in enumerate(records, 1):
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
