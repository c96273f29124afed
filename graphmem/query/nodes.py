"""The nodes of an exact walk: entities and values, each once however many spaces name it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from graphmem.query.scope import Scope
from graphmem.store.aliases import name_id
from graphmem.store.reading import Connection
from graphmem.text import is_the_users


class Nodes:
    """An id belongs to one space, and is after its merges. A node goes by the first id met."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.readings = {one.space: one.reading() for one in scope.each()}
        self._nodes: dict[str, str] = {}
        self._ids: dict[tuple[str, str], set[str]] = defaultdict(set)
        """For each space and node."""

    def named(self, name: str) -> set[str]:
        found: set[str] = set()
        for one in self._scope.each(name):
            ids = self.readings[one.space].entities_named(name)
            found.update(self.of(one.space, dict.fromkeys(ids, name)).values())
        return found

    def ids(self, space: str, nodes: Iterable[str]) -> set[str]:
        return {i for node in nodes for i in self._ids[space, node]}

    def joined(self, space: str, connections: list[Connection]) -> list[Connection]:
        """One space's connections, with nodes in place of its ids."""
        values = {c.value: c.value_name for c in connections}
        nodes = self.of(space, {i: values.get(i) for c in connections for i in sorted(c.nodes)})
        return [c._replace(nodes=frozenset(nodes[i] for i in c.nodes)) for c in connections]

    def of(self, space: str, ids: Mapping[str, str | None]) -> dict[str, str]:
        """The node of each id. One that is no entity comes with the name that it has as a value."""
        names = {i: name for i, name in ids.items() if i not in self._nodes}
        if self._scope.also and names:
            rows = self.readings[space].run("read/entities", ids=list(names))
            names |= {row["entity"]["id"]: row["entity"]["name"] for row in rows}
            for other, reading in self.readings.items():
                reading.aliases.load(name_id(other, name) for name in names.values() if name)
        for node, name in names.items():
            group = [(space, node, name)]
            for within, i, spelled in group:
                if i not in self._nodes:
                    self._nodes[i] = node
                    self._ids[within, node].add(i)
                    group += self._namesakes(within, i, spelled) if self._scope.also else ()
        return {i: self._nodes[i] for i in ids}

    def _namesakes(self, space: str, entity: str, name: str | None) -> list[tuple[str, str, str]]:
        """What the other spaces mean by any name of an entity."""
        aliases = self.readings[space].aliases
        names = [name, *(alias.name for alias in aliases.merged_into(entity))]
        found = []
        for spelled in (name for name in names if name and not is_the_users(name)):
            if aliases.root(name_id(space, spelled)) == entity:
                for other, reading in self.readings.items():
                    i = name_id(other, spelled)
                    found.append((other, reading.aliases.root(i), reading.aliases.name(i, spelled)))
        return found
