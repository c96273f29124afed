"""Exact reads of several spaces together. Each keeps its own timelines, and answers for itself."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TypeVar

from graphmem.errors import NotFoundError
from graphmem.model import Diff, Entity, Fact
from graphmem.query.scope import Scope
from graphmem.store.head import BEGINNING
from graphmem.text import is_the_users, normalise

T = TypeVar("T")


def oldest_first(answers: Iterable[list[Fact]]) -> list[Fact]:
    def start(fact: Fact) -> datetime:
        return fact.valid_from or BEGINNING

    return sorted((fact for facts in answers for fact in facts), key=start)


def first_found(scope: Scope, read: Callable[[Scope], T]) -> T:
    """The answer of the first space that has what is asked for."""
    causes = []
    for one in scope.each():
        try:
            return read(one)
        except NotFoundError as error:
            causes.append(str(error))
    raise NotFoundError("; ".join(causes))


def one_diff(diffs: list[Diff]) -> Diff:
    return Diff(**{k: [x for diff in diffs for x in getattr(diff, k)] for k in Diff.model_fields})


def each_entity_once(own: list[Entity], *others: list[Entity]) -> list[Entity]:
    """By name. One that several spaces know has the aliases of all."""
    found = list(own)
    for entities in others:
        places = {normalise(entity.name): at for at, entity in reversed(list(enumerate(found)))}
        for entity in (entity for entity in entities if not is_the_users(entity.name)):
            if (at := places.pop(normalise(entity.name), None)) is None:
                found.append(entity)
            else:
                known = found[at]
                aliases = sorted({*known.aliases, *entity.aliases}, key=normalise)
                found[at] = Entity(name=known.name, type=known.type or entity.type, aliases=aliases)
    return sorted(found, key=lambda entity: (normalise(entity.name), entity.type or ""))
