"""Conversations, put together from the pieces that a file's reader finds."""

import pickle
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers.messages import SessionSize, Turn, located, message
from graphmem.model import Conversation, Message
from graphmem.temporal.instants import AmbiguousDateError, parse_time, shows_day_first
from graphmem.text import storable

_UNPRINTED = re.compile(r"\x1b\[[\d;]{0,30}[A-Za-z]|\x00")


def printable(text: str) -> str:
    """Drop a terminal's colour codes and NUL padding, which stick to the words beside them."""
    return _UNPRINTED.sub("", text)


class Piece(NamedTuple):
    """A whole conversation or, if it has a `group`, some turns of one."""

    place: str
    turns: list[Turn]
    id: str | None = None
    title: str | None = None
    at: Any = None
    group: str | int | None = None


class DateOrder:
    """Whether a file writes the day or the month first, as the caller says or its dates show."""

    def __init__(self, stated: bool | None) -> None:
        self._stated = stated
        self._shown: set[bool] = set()

    def observe(self, value: object) -> None:
        shown = shows_day_first(value)
        if shown is None:
            return
        if self._stated not in (None, shown):
            first = "day" if self._stated else "month"
            raise InputError(f"time {value!r} cannot have its {first} first, as was asked")
        self._shown.add(shown)

    @property
    def day_first(self) -> bool | None:
        return next(iter(self._shown)) if len(self._shown) == 1 else self._stated


def conversations(pieces: Iterable[Piece], day_first: bool | None) -> Iterator[Conversation]:
    """Yield whole conversations as they come, and the others once the file has been read.

    Rows of several conversations may be interleaved, and a later date may settle an ambiguous
    one. What has to wait does so in SQLite's nameless temporary database, which spills to disk.
    """
    order = DateOrder(day_first)
    groups: dict[object, tuple[int, SessionSize]] = {}
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as waiting:
            waiting.execute("CREATE TABLE piece (conversation, number, data)")
            waiting.execute("CREATE INDEX in_order ON piece (conversation, number)")
            holding = False
            for number, piece in enumerate(piece for piece in map(_cleaned, pieces) if piece.turns):
                position = number, SessionSize()
                if piece.group is not None:
                    position = groups.setdefault(piece.group, position)
                piece = _admitted(piece, position[1], order)
                if piece.group is None and not holding:
                    try:
                        yield _conversation([piece], order)
                        continue
                    except AmbiguousDateError:
                        holding = True
                row = position[0], number, pickle.dumps(piece)
                waiting.execute("INSERT INTO piece VALUES (?, ?, ?)", row)
            rows = waiting.execute("SELECT * FROM piece ORDER BY conversation, number")
            for _, group in groupby(rows, key=itemgetter(0)):
                yield _conversation((pickle.loads(row[2]) for row in group), order)
    except AmbiguousDateError as error:
        raise InputError(f"{error}, or say which comes first with the day-first option") from None
    except sqlite3.Error as error:
        raise InputError(f"cannot write a temporary file ({error}); check TMPDIR") from None


def _cleaned(piece: Piece) -> Piece:
    turns = (turn._replace(text=printable(turn.text)) for turn in piece.turns)
    return piece._replace(turns=[turn for turn in turns if turn.text.strip()])


def _admitted(piece: Piece, size: SessionSize, order: DateOrder) -> Piece:
    """Check a piece against the limits and note its dates. Long tool output is cut into turns."""
    with located(piece.place):
        limits.check("the conversation's id", len(piece.id or ""), limits.NAME_CHARS)
        order.observe(piece.at)
    turns = []
    for turn in piece.turns:
        step = limits.MESSAGE_CHARS if turn.role == "tool" else len(turn.text)
        with located(turn.place):
            order.observe(turn.at)
            for start in range(0, len(turn.text), step):
                turns.append(turn._replace(text=turn.text[start : start + step]))
                size.add(turns[-1].text)
    return piece._replace(turns=turns)


def _conversation(pieces: Iterable[Piece], order: DateOrder) -> Conversation:
    messages: list[Message] = []
    session_id = title = at = latest = None
    for piece in pieces:
        session_id, title = session_id or piece.id, title or piece.title
        if piece.at is not None:
            with located(piece.place):
                at = parse_time(piece.at, what="time", day_first=order.day_first)
        for turn in piece.turns:
            with located(turn.place):
                timed = turn._replace(at=latest) if turn.at is None else turn
                messages.append(message(timed, order.day_first))
            latest = messages[-1].at
    return Conversation(
        messages=messages,
        id=session_id and storable(session_id),
        title=title and storable(title[: limits.NAME_CHARS]),
        at=at or next((each.at for each in messages if each.at), None),
    )
