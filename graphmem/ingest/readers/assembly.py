"""Conversations, put together from the parts that a file's reader finds."""

import pickle
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from graphmem import arguments, limits
from graphmem.errors import InputError
from graphmem.ingest.readers.messages import RawTurn, SessionSize, located, message
from graphmem.model import Conversation, Message, Metadata
from graphmem.temporal.instants import AmbiguousDateError, parse_time, shows_day_first
from graphmem.text import storable

_UNPRINTED = re.compile(r"\x1b\[[\d;]{0,30}[A-Za-z]|\x00")


def printable(text: str) -> str:
    """Drop a terminal's colour codes and NUL padding, which stick to the words beside them."""
    return _UNPRINTED.sub("", text)


def is_day(text: str) -> bool:
    """Whether this names a day, rather than a year, a month or something else."""
    if len(re.findall(r"\d+", text)) < 2:
        return False
    try:
        return parse_time(text).date() == parse_time(text, last=True).date()
    except InputError as error:
        return isinstance(error, AmbiguousDateError)


class ConversationPart(NamedTuple):
    """A whole conversation or, if it has a `group`, some turns of one."""

    place: str
    turns: list[RawTurn]
    id: str | None = None
    title: str | None = None
    at: Any = None
    group: str | int | None = None
    space: str | None = None
    metadata: Metadata | None = None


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


def conversations(
    parts: Iterable[ConversationPart], day_first: bool | None
) -> Iterator[Conversation]:
    """Yield whole conversations as they come, and the others once the file has been read.

    Rows of several conversations may be interleaved, and a later date may settle an ambiguous
    one. What has to wait does so in SQLite's nameless temporary database, which spills to disk.
    """
    order = DateOrder(day_first)
    groups: dict[object, tuple[int, SessionSize]] = {}
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as waiting:
            waiting.execute("CREATE TABLE part (conversation, number, data)")
            waiting.execute("CREATE INDEX in_order ON part (conversation, number)")
            holding = False
            for number, part in enumerate(part for part in map(_cleaned, parts) if part.turns):
                position = number, SessionSize()
                if part.group is not None:
                    position = groups.setdefault((part.space, part.group), position)
                part = _checked(part, position[1], order)
                if part.group is None and not holding:
                    try:
                        yield _conversation([part], order)
                        continue
                    except AmbiguousDateError:
                        holding = True
                row = position[0], number, pickle.dumps(part)
                waiting.execute("INSERT INTO part VALUES (?, ?, ?)", row)
            rows = waiting.execute("SELECT * FROM part ORDER BY conversation, number")
            for _, group in groupby(rows, key=itemgetter(0)):
                yield _conversation((pickle.loads(row[2]) for row in group), order)
    except AmbiguousDateError as error:
        raise InputError(f"{error}, or say which comes first with the day-first option") from None
    except sqlite3.Error as error:
        raise InputError(f"cannot write a temporary file ({error}); check TMPDIR") from None


def _cleaned(part: ConversationPart) -> ConversationPart:
    turns = (turn._replace(text=printable(turn.text)) for turn in part.turns)
    return part._replace(turns=[turn for turn in turns if turn.text.strip()])


def _checked(part: ConversationPart, size: SessionSize, order: DateOrder) -> ConversationPart:
    """Check a part against the limits and note its dates. Long tool output is cut into turns."""
    with located(part.place):
        limits.check("the conversation's id", len(part.id or ""), limits.NAME_CHARS)
        order.observe(part.at)
        if part.metadata:
            arguments.metadata(part.metadata)
    turns = []
    for turn in part.turns:
        step = limits.MESSAGE_CHARS if turn.role == "tool" else len(turn.text)
        with located(turn.place):
            order.observe(turn.at)
            for start in range(0, len(turn.text), step):
                turns.append(turn._replace(text=turn.text[start : start + step]))
                size.add(turns[-1].text)
    return part._replace(turns=turns)


def _conversation(parts: Iterable[ConversationPart], order: DateOrder) -> Conversation:
    messages: list[Message] = []
    metadata: dict[str, Any] = {}
    session_id = title = at = latest = space = None
    for part in parts:
        space, metadata = part.space, {**metadata, **(part.metadata or {})}
        session_id, title = session_id or part.id, title or part.title
        if part.at is not None:
            with located(part.place):
                at = parse_time(part.at, what="time", day_first=order.day_first)
        for turn in part.turns:
            with located(turn.place):
                timed = turn._replace(at=latest) if turn.at is None else turn
                messages.append(message(timed, order.day_first))
            latest = messages[-1].at
    return Conversation(
        messages=messages,
        id=session_id and storable(session_id),
        title=title and storable(title[: limits.NAME_CHARS]),
        at=at or next((each.at for each in messages if each.at), None),
        space=space,
        metadata=metadata,
    )
