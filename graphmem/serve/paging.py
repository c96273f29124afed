"""The arguments that reads share: the moment to read at, and the page of a list."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, NonNegativeInt, TypeAdapter

from graphmem.errors import InputError
from graphmem.memory import Memory
from graphmem.view import View

T = TypeVar("T")
MOST_ITEMS = 10_000
_CURSOR = TypeAdapter(tuple[NonNegativeInt, AwareDatetime, AwareDatetime])


class KnownNamesOnly(BaseModel):
    """An unknown name is refused: a misspelt `known_at` must not be answered with the present."""

    model_config = ConfigDict(extra="forbid")


class AsOf(KnownNamesOnly):
    valid_at: str | None = Field(
        None, description="What was true then. Default: `known_at` or now."
    )
    known_at: str | None = Field(None, description="By what was known then. Default: the latest.")
    snapshot: str | None = Field(None, description="A snapshot's name, in place of `known_at`.")

    def view(self, memory: Memory) -> View:
        return memory.as_of(self.valid_at, known_at=self.known_at, snapshot=self.snapshot)


class ResultPage(BaseModel, Generic[T]):
    items: list[T]
    next_cursor: str | None = Field(description="Send it as `cursor` for more. Null at the end.")
    valid_at: datetime
    known_at: datetime


class Paged(AsOf):
    """A cursor pins both clocks, so writes between two pages change neither page."""

    limit: int = Field(100, ge=1, le=MOST_ITEMS)
    cursor: str | None = Field(None, description="The `next_cursor` of the page before.")

    def page(self, memory: Memory, read: Callable[[View, int], Sequence[T]]) -> ResultPage[T]:
        """`read` is told how many items, from the first, this page needs; it may give more."""
        start, view = (
            (0, self.view(memory)) if self.cursor is None else _resume(self.cursor, memory)
        )
        end = start + self.limit
        items = read(view, end + 1)
        cursor = urlsafe_b64encode(_CURSOR.dump_json((end, view.valid_at, view.known_at)))
        return ResultPage(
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
