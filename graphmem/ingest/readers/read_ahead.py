"""Counts a conversation's rows before they are read as turns, which takes ten times as long."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from graphmem import limits
from graphmem.ingest.readers import fields
from graphmem.ingest.readers.messages import located
from graphmem.ingest.readers.source import Record, is_conversation


def counted(records: Iterable[Record], space_column: str | None) -> Iterator[Record]:
    """The same records. No more of them wait in memory than one conversation may hold."""

    def conversation(record: Record) -> object:
        row = record.fields
        if is_conversation(row) or (space_column and not row.text(space_column)):
            return None
        return row.text(*fields.ROW_GROUP) or record.array, space_column and row.text(space_column)

    for key, rows in groupby(records, conversation):
        waiting, characters = [], 0
        for record in rows if key else ():
            waiting.append(record)
            characters += len(str(record.fields.record))
            if len(waiting) > limits.SESSION_MESSAGES:
                with located(record.place):
                    what = "the session so far"
                    limits.check(what, len(waiting), limits.SESSION_MESSAGES, "messages")
            if characters > limits.SESSION_CHARS:
                break
        yield from waiting
        yield from rows
