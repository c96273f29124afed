"""The arguments that every read shares: the spaces to read, and the moment to read them at."""

from dataclasses import replace

from pydantic import BaseModel, ConfigDict, Field

from graphmem.access_tokens import AccessToken
from graphmem.client import wire
from graphmem.memory import Memory
from graphmem.serve.access import require
from graphmem.view import Reader, View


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

    def view_of(self, memory: Memory, token: AccessToken) -> View:
        for space in self.also:
            require(token, "reader", space)
        memory = memory.in_space(memory.space, also=self.also)
        start = memory if self.view is None else _view(memory, self.view)
        return start.as_of(self.valid_at, known_at=self.known_at, snapshot=self.snapshot)


def moment_of(view: View) -> wire.Moment:
    name = wire.view_name(view.valid_at, view.known_at, has_zone=view._scope().has_zone)
    return wire.Moment(valid_at=view.valid_at, known_at=view.known_at, view=name)


def point(view: View, given: str | None) -> View | str | None:
    """An end of a `diff`: a view, or else a snapshot or a time."""
    return _view(view, given) if given and given.startswith(wire.VIEW_PREFIX) else given


def _view(reader: Reader, name: str) -> View:
    """A view of the present keeps reading in the user's zone, though its time is now given."""
    valid_at, known_at, has_zone = wire.pinned_by(name)
    view = reader.as_of(valid_at, known_at=known_at)
    return View(view._engine, replace(view._scope(), has_zone=has_zone))
