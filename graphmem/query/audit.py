"""Reads about the memory itself: its revisions, snapshots, rejections and graph."""

from typing import TYPE_CHECKING, TypeVar

from graphmem.errors import NotFoundError
from graphmem.model import Rejection, Revision, Snapshot
from graphmem.query.lookup import holding
from graphmem.query.nodes import Nodes
from graphmem.query.scope import Scope
from graphmem.query.status import present
from graphmem.store.records import RejectionRecord, RevisionRecord, Said, SnapshotRecord

if TYPE_CHECKING:
    import networkx

_PAGE = 1000
S = TypeVar("S", bound=Said)


def log(scope: Scope, limit: int | None) -> list[Revision]:
    """The revisions that the reader may know of, newest first."""
    found: list[RevisionRecord] = []
    last = scope.head.revision
    while last and (limit is None or len(found) < limit):
        first = max(1, last - min(limit or _PAGE, _PAGE) * 2)
        page = _visible(scope, "read/revisions", RevisionRecord, first=first, last=last)
        found, last = found + page[::-1], first - 1
    fields = set(Revision.model_fields)
    return [Revision(**record.model_dump(include=fields)) for record in found[:limit]]


def snapshots(scope: Scope) -> list[Snapshot]:
    records = _visible(scope, "read/snapshots", SnapshotRecord)
    return [Snapshot(**record.model_dump(include=set(Snapshot.model_fields))) for record in records]


def snapshot_named(scope: Scope, name: str) -> Snapshot:
    for snapshot in snapshots(scope):
        if snapshot.name == name:
            return snapshot
    raise NotFoundError(f"no snapshot named {name!r} in space {scope.space!r}")


def rejected(scope: Scope, session_id: str | None) -> list[Rejection]:
    return [rejection(r) for r in rejection_records(scope) if session_id in (None, r.session_id)]


def rejection_records(scope: Scope) -> list[RejectionRecord]:
    records = _visible(scope, "read/rejections", RejectionRecord)
    return sorted(records, key=lambda record: (record.revision, record.position))


def rejection(record: RejectionRecord) -> Rejection:
    return Rejection(**record.model_dump(include=set(Rejection.model_fields)))


def to_networkx(scope: Scope) -> "networkx.MultiDiGraph[str]":
    """The facts that hold and their entities, joined as they are in the store."""
    import networkx

    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph(space=scope.space)
    nodes = Nodes(scope)
    for one in scope.each():
        _draw(one, nodes, graph)
    return graph


def _draw(scope: Scope, nodes: Nodes, graph: "networkx.MultiDiGraph[str]") -> None:
    reading, found = scope.reading(), [(fact, edge) for fact, edge, _ in holding(scope)]
    mentioned = {fact.id: fact.entities_at(scope.known_at) for fact, _ in found}
    reading.aliases.load(i for ids in mentioned.values() for i in ids)
    ids = list({reading.aliases.root(i) for ids in mentioned.values() for i in ids})
    rows, node = reading.run("read/entities", ids=ids), nodes.of(scope.space, dict.fromkeys(ids))
    team = {
        row["entity"]["id"]: row["entity"] for row in rows if row["entity"]["visibility"] == "team"
    }
    for fact, edge in found:
        graph.add_node(fact.id, label="Fact", **present(fact, edge, scope.valid_at).model_dump())
        roles = {edge.object_id: ("OBJECT", edge.value), edge.subject_id: ("SUBJECT", edge.subject)}
        for entity_id in dict.fromkeys(map(reading.aliases.root, mentioned[fact.id])):
            role, name = roles.get(entity_id, ("MENTIONS", None))
            entity = team.get(entity_id, {"name": name})
            if entity["name"]:
                if node[entity_id] not in graph:
                    described = {"name": entity["name"], "type": entity.get("type")}
                    graph.add_node(node[entity_id], label="Entity", **described)
                graph.add_edge(fact.id, node[entity_id], role, predicate=fact.predicate)
    for fact, _ in found:
        for kind, other in ("EXTENDS", fact.extends), *(("DERIVES", i) for i in fact.premises):
            if other and other in graph:
                graph.add_edge(fact.id, other, kind)


def _visible(scope: Scope, query: str, shape: type[S], **params: int) -> list[S]:
    rows = scope.store.read(query, space=scope.space, **params)
    records = (shape.model_validate(row["node"]) for row in rows)
    known = (r for r in records if r.visible_to(scope.reader) and r.recorded_at <= scope.known_at)
    return sorted(known, key=lambda record: record.revision)
