"""Long lists, a page at a time."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, Field, NonNegativeInt, TypeAdapter

from graphmem.errors import InputError
from graphmem.serve.moments import AsOf
from graphmem.view import View

T = TypeVar("T")
_CURSOR = TypeAdapter(tuple[NonNegativeInt, AwareDatetime, AwareDatetime])


class ResultPage(BaseModel, Generic[T]):
    items: list[T]
    next_cursor: str | None = Field(description="Send it as `cursor` for more. Null at the end.")
    valid_at: datetime
    known_at: datetime


class Paged(AsOf):
    """A cursor pins both clocks, so writes between two pages change neither page."""

    limit: int | None = Field(100, ge=1, description="In a POST, null gives the whole list.")
    cursor: str | None = Field(None, description="The `next_cursor` of the page before.")

    def page(self, view: View, read: Callable[[View, int | None], Sequence[T]]) -> ResultPage[T]:
        """`read` is told how many items, from the first, this page needs; it may give more."""
        start, view = (0, view) if self.cursor is None else _resume(self.cursor, view)
        items = read(view, self.limit and start + self.limit + 1)
        end = start + (self.limit or len(items))
        cursor = urlsafe_b64encode(_CURSOR.dump_json((end, view.valid_at, view.known_at)))
        return ResultPage(
            items=list(items[start:end]),
            next_cursor=cursor.decode().rstrip("=") if len(items) > end else None,
            valid_at=view.valid_at,
            known_at=view.known_at,
        )


def _resume(cursor: str, view: View) -> tuple[int, View]:
    try:
        start, valid_at, known_at = _CURSOR.validate_json(urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise InputError("cursor must be the next_cursor of an earlier page") from None
    return start, view.as_of(valid_at, known_at=known_at)
