"""The arguments that every read shares: the spaces to read, and the moment to read them at."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from graphmem.access_tokens import AccessToken
from graphmem.client import wire
from graphmem.errors import InputError
from graphmem.memory import Memory
from graphmem.serve.access import require
from graphmem.view import View

_PREFIX = "gmv_"
_PINNED = TypeAdapter(tuple[str, str, bool])


class KnownNamesOnly(BaseModel):
    """An unknown name is refused: a misspelt `known_at` must not be answered with the present."""

    model_config = ConfigDict(extra="forbid")


class AsOf(KnownNamesOnly):
    valid_at: str | None = Field(
        None, description="What was true then. Default: `known_at` or now."
    )
    known_at: str | None = Field(None, description="By what was known then. Default: the latest.")
    snapshot: str | None = Field(None, description="A snapshot's name, in place of `known_at`.")
    view: str | None = Field(None, description="From `as_of`: its clocks become the defaults.")
    also: list[str] = Field([], description="More spaces to read. The token must cover each.")

    def readable(self, memory: Memory, token: AccessToken) -> Memory:
        for space in self.also:
            require(token, "reader", space)
        return memory.in_space(memory.space, also=self.also)

    def view_of(self, memory: Memory) -> View:
        start = memory if self.view is None else _view(memory, self.view)
        return start.as_of(self.valid_at, known_at=self.known_at, snapshot=self.snapshot)


def moment_of(view: View) -> wire.Moment:
    """Its `view` holds only times, so any server takes it, and it gives access to nothing."""
    times = map(wire.time_text, (view.valid_at, view.known_at))
    name = urlsafe_b64encode(_PINNED.dump_json((*times, view._scope().has_zone))).decode()
    return wire.Moment(
        valid_at=view.valid_at, known_at=view.known_at, view=_PREFIX + name.rstrip("=")
    )


def point(memory: Memory, given: str | None) -> View | str | None:
    """An end of a `diff`: a view, or else a snapshot or a time."""
    return _view(memory, given) if given and given.startswith(_PREFIX) else given


def _view(memory: Memory, name: str) -> View:
    try:
        pinned = urlsafe_b64decode(name.removeprefix(_PREFIX) + "==")
        valid_at, known_at, has_zone = _PINNED.validate_json(pinned)
    except ValueError:
        raise InputError("view must be the `view` that `as_of` gave") from None
    view = memory.as_of(valid_at, known_at=known_at)
    return View(view._engine, replace(view._scope(), has_zone=has_zone))
