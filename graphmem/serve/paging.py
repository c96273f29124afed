"""Pages of a list. A cursor pins both clocks, so writes between two pages change neither."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, Field, NonNegativeInt, TypeAdapter

from graphmem.errors import InputError
from graphmem.memory import Memory
from graphmem.serve.shapes import MOST_ITEMS, AsOf
from graphmem.view import View

T = TypeVar("T")
_CURSOR = TypeAdapter(tuple[NonNegativeInt, AwareDatetime, AwareDatetime])


class Page(BaseModel, Generic[T]):
    items: list[T]
    next_cursor: str | None = Field(description="Send it as `cursor` for more. Null at the end.")
    valid_at: datetime
    known_at: datetime


class Paged(AsOf):
    limit: int = Field(100, ge=1, le=MOST_ITEMS)
    cursor: str | None = Field(None, description="The `next_cursor` of the page before.")

    def page(self, memory: Memory, read: Callable[[View, int], Sequence[T]]) -> Page[T]:
        """`read` is told how many items, from the first, this page needs; it may give more."""
        start, view = (
            (0, self.view(memory)) if self.cursor is None else _resume(self.cursor, memory)
        )
        end = start + self.limit
        items = read(view, end + 1)
        cursor = urlsafe_b64encode(_CURSOR.dump_json((end, view.valid_at, view.known_at)))
        return Page(
            items=list(items[start:end]),
            next_cursor=cursor.decode().rstrip("=") if len(items) > end else None,
            valid_at=view.valid_at,
            known_at=view.known_at,
        )


def _resume(cursor: str, memory: Memory) -> tuple[int, View]:
    try:
        start, valid_at, known_at = _CURSOR.validate_json(urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise InputError("cursor must be the next_cursor of an earlier page") from None
    return start, memory.as_of(valid_at, known_at=known_at)
