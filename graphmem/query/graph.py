"""Exact walks over the facts that hold: what is near an entity, and what joins two."""

import heapq
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from graphmem.model import Fact
from graphmem.query.nodes import Nodes
from graphmem.query.scope import Scope
from graphmem.query.status import in_latest_words, present
from graphmem.store.reading import Connection

_Path = tuple[Connection, ...]


def neighbours(scope: Scope, name: str, depth: int) -> list[Fact]:
    """Nearest first, and oldest first at one distance."""
    graph = _LoadedGraph(scope)
    frontier = _Frontier(graph, graph.nodes.named(name))
    distances: dict[str, int] = {}
    while frontier.nodes and frontier.depth < depth:
        for connection in frontier.advance():
            distances.setdefault(connection.fact_id, frontier.depth)
    found = graph.facts(distances)
    return [found[i] for i in sorted(found, key=distances.__getitem__)]


def paths(scope: Scope, a: str, b: str, max_hops: int, limit: int) -> list[list[Fact]]:
    """Shortest first. The graph is read from both ends, one hop at a time, until there are enough.

    Once the two depths add up to n, every path of n hops has been read. The end with fewer nodes
    to read goes next, so the many neighbours of a hub are seldom read.
    """
    graph = _LoadedGraph(scope)
    starts, goals = (graph.nodes.named(name) for name in (a, b))
    ends = _Frontier(graph, starts), _Frontier(graph, goals)
    found: list[_Path] = []
    hops = 0
    while hops < max_hops and len(found) < limit:
        end = min(ends, key=lambda end: (len(end.nodes - graph.loaded), end.depth))
        end.advance()
        hops = hops + 1 if end.nodes else max_hops  # With no nodes left, every path has been read.
        shortest = _shortest_paths(graph, starts - goals, goals, hops)
        found = list(islice(shortest, min(limit, sys.maxsize)))
    facts = graph.facts({step.fact_id for path in found for step in path})
    return [[facts[step.fact_id] for step in path] for path in found]


class _LoadedGraph:
    """The part of a view's graph that has been read."""

    def __init__(self, scope: Scope) -> None:
        self.nodes, self._valid_at = Nodes(scope), scope.valid_at
        self.loaded: set[str] = set()
        """The nodes all of whose connections have been read."""
        self.connections: dict[str, set[Connection]] = defaultdict(set)
        self._spaces: dict[str, str] = {}
        """Of the facts that have been read, by id."""

    def load(self, nodes: set[str]) -> None:
        for space, reading in self.nodes.readings.items():
            found = reading.connections(self._valid_at, self.nodes.ids(space, nodes - self.loaded))
            for connection in self.nodes.joined(space, found):
                self._spaces[connection.fact_id] = space
                for node in connection.nodes:
                    self.connections[node].add(connection)
        self.loaded |= nodes

    def facts(self, ids: Collection[str]) -> dict[str, Fact]:
        """In their latest words, oldest first, by the id of the fact that opened each Edge."""
        found = []
        for space, reading in self.nodes.readings.items():
            own = [i for i in ids if self._spaces[i] == space]
            versions = reading.versions(self._valid_at, openers=own)
            found += in_latest_words(reading, versions, self._valid_at)
        found.sort(key=lambda version: version.edge.valid_from)
        return {edge.fact_id: present(fact, edge, self._valid_at) for fact, edge, _ in found}


class _Frontier:
    """A breadth-first search: the `nodes` that are `depth` hops from where it started."""

    def __init__(self, graph: _LoadedGraph, nodes: Iterable[str]) -> None:
        self._graph, self.nodes, self.depth = graph, set(nodes), 0
        self._seen = set(self.nodes)

    def advance(self) -> set[Connection]:
        """Go one hop further, and return the connections of the nodes that were left."""
        self._graph.load(self.nodes)
        crossed = {c for node in self.nodes for c in self._graph.connections[node]}
        self.nodes = {node for connection in crossed for node in connection.nodes} - self._seen
        self._seen |= self.nodes
        self.depth += 1
        return crossed


def _shortest_paths(
    graph: _LoadedGraph, starts: set[str], goals: set[str], max_hops: int
) -> Iterator[_Path]:
    """Paths that repeat no node and no fact: shortest first, then in the order stored.

    Each unfinished path is queued by the length of its shortest completion, so none that is taken
    from the queue is a dead end.
    """
    queue: list[tuple[int, _Path, tuple[str, ...]]] = [(0, (), (node,)) for node in sorted(starts)]
    given = set()
    while queue:
        _, path, nodes = heapq.heappop(queue)
        if nodes[-1] in goals:
            if path not in given:  # A fact that mentions several entities joins them in many ways.
                given.add(path)
                yield path
            continue
        left = _distances(graph, goals, max_hops - len(path) - 1, {*starts, *nodes}, path)
        for step in graph.connections[nodes[-1]].difference(path):
            for node in filter(left.__contains__, step.nodes):
                length = len(path) + 1 + left[node]
                heapq.heappush(queue, (length, (*path, step), (*nodes, node)))


def _distances(
    graph: _LoadedGraph, goals: set[str], most: int, avoided: set[str], used: _Path
) -> dict[str, int]:
    """The hops to a goal from each node within `most` of one, around these nodes and facts."""
    distances = dict.fromkeys(goals, 0)
    reached = list(goals)
    for node in reached:
        if distances[node] == most:
            break
        for connection in graph.connections[node].difference(used):
            for other in connection.nodes:
                if other not in distances and other not in avoided:
                    distances[other] = distances[node] + 1
                    reached.append(other)
    return distances
