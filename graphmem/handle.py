"""What `Memory` and `AsyncMemory` share: the space and the actor that their calls are for."""

import copy
from collections.abc import Iterable
from typing import Self

from graphmem import arguments


class _Unset(str):
    """A default that the environment may override."""


DEFAULT_SPACE = _Unset("default")


class SpaceHandle:
    def __init__(self, space: str, actor: str | None) -> None:
        from graphmem.settings import Settings

        settings = Settings()
        self._space = arguments.name("space", settings.space if space is DEFAULT_SPACE else space)
        self._actor = arguments.optional_name("actor", settings.actor if actor is None else actor)
        self._also: tuple[str, ...] = ()
        self._owner = True
        """Whether closing this handle closes the store."""

    @property
    def space(self) -> str:
        return self._space

    @property
    def actor(self) -> str | None:
        return self._actor

    @property
    def also(self) -> tuple[str, ...]:
        """The spaces that are read beside `space`, and never written."""
        return self._also

    def in_space(
        self, name: str, *, actor: str | None = None, also: str | Iterable[str] = ()
    ) -> Self:
        """A cheap memory for another space, sharing this one's connections, models and caches.

        It writes to `name`, and reads that and the spaces in `also` together. It keeps this one's
        actor unless given another. It is closed when this one is.
        """
        other = copy.copy(self)
        other._space, other._owner = arguments.name("space", name), False
        other._also = tuple(s for s in arguments.names("also", also) if s != other._space)
        other._actor = arguments.optional_name("actor", actor) or self._actor
        return other

    def __copy__(self) -> Self:
        """Not by way of `Memory.__new__`, which would choose a class by the environment."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __repr__(self) -> str:
        return f"{type(self).__name__}(space={self._space!r}, actor={self._actor!r})"
