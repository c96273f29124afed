"""Reads about the memory itself: its revisions, snapshots, rejections and differences."""

from typing import TYPE_CHECKING, TypeVar

from graphmem.errors import NotFoundError
from graphmem.model import Diff, Fact, Rejection, Replacement, Revision, Snapshot
from graphmem.query.lookup import by_id, reading_of, shown, versions
from graphmem.query.present import present
from graphmem.query.scope import Scope
from graphmem.store.reading import Held, Reading
from graphmem.store.records import RejectionRecord, RevisionRecord, Said, SnapshotRecord

if TYPE_CHECKING:
    import networkx

_PAGE = 1000
_CLOSING = {"status", "valid_to", "outcome", "taken_by"}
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
    records = _visible(scope, "read/rejections", RejectionRecord)
    return [
        Rejection(**record.model_dump(include=set(Rejection.model_fields)))
        for record in sorted(records, key=lambda record: (record.revision, record.position))
        if session_id in (None, record.session_id)
    ]


def diff(before: Scope, after: Scope) -> Diff:
    if after.valid_at < before.valid_at:
        return _mirrored(diff(after, before), after)
    reading = reading_of(after)
    then = versions(reading_of(before), before.valid_at)
    now = versions(reading, after.valid_at)
    old_ids, new_ids = ({fact.id for fact, _ in side} for side in (then, now))
    gone = reading.facts(fact.id for fact, _ in then if fact.id not in new_ids)
    added = {f.id: (f, edge) for f, edge in now if f.id not in old_ids}
    by_slot = {edge.slot: i for i, (_, edge) in added.items()}
    by_value = {(edge.slot, edge.value_id): i for i, (f, edge) in added.items() if not f.link}
    unknown = [pair for pair in then if pair[0].id not in new_ids and pair[0].id not in gone]
    replaced, ended, paired = [], [present(*pair, before.valid_at) for pair in unknown], set()
    for held in gone.values():
        old, key = shown(held, after.valid_at), reading.key(held.record)
        successor = next((i for i in held.newer if i in added), None)
        if successor is None and key in by_value:  # The same value, on another fact's word.
            paired.add(by_value[key])
            continue
        if successor is None and held.newer and old.status == "replaced":
            successor = by_slot.get(key[0])
        if successor is None:
            ended.append(_as_it_ended(reading, held, after))
        else:
            paired.add(successor)
            replaced.append(Replacement(old=old, new=present(*added[successor], after.valid_at)))
    fresh = [present(*pair, after.valid_at) for i, pair in added.items() if i not in paired]
    return Diff(added=fresh, replaced=replaced, ended=ended)


def _as_it_ended(reading: Reading, held: Held, after: Scope) -> Fact:
    """A handoff that was taken and then closed has its taker and outcome on its last version."""
    begun = [edge for edge in held.lasting if edge.valid_from <= after.valid_at]
    last = reading.fact(begun[-1].fact_id) if len(begun) > len(held.edges) else held
    closing = shown(last, after.valid_at).model_dump(include=_CLOSING)
    return shown(held, after.valid_at).model_copy(update=closing)


def _mirrored(forwards: Diff, earlier: Scope) -> Diff:
    then = by_id(earlier, [f.id for f in (*forwards.ended, *(r.old for r in forwards.replaced))])
    return Diff(
        added=[then[fact.id] for fact in forwards.ended],
        replaced=[Replacement(old=r.new, new=then[r.old.id]) for r in forwards.replaced],
        ended=forwards.added,
    )


def to_networkx(scope: Scope) -> "networkx.MultiDiGraph[str]":
    """The facts that hold and their entities, joined as they are in the store."""
    import networkx

    reading = reading_of(scope)
    found = versions(reading, scope.valid_at)
    reading.aliases.load(i for fact, _ in found for i in fact.entity_ids)
    ids = list({reading.aliases.root(i) for fact, _ in found for i in fact.entity_ids})
    rows = reading.run("read/entities", ids=ids)
    team = {
        row["entity"]["id"]: row["entity"] for row in rows if row["entity"]["visibility"] == "team"
    }
    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph(space=scope.space)
    for fact, edge in found:
        graph.add_node(fact.id, label="Fact", **present(fact, edge, scope.valid_at).model_dump())
        roles = {edge.object_id: ("OBJECT", edge.value), edge.subject_id: ("SUBJECT", edge.subject)}
        for entity_id in dict.fromkeys(map(reading.aliases.root, fact.entity_ids)):
            role, name = roles.get(entity_id, ("MENTIONS", None))
            entity = team.get(entity_id, {"name": name})
            if entity["name"]:
                graph.add_node(
                    entity_id, label="Entity", name=entity["name"], type=entity.get("type")
                )
                graph.add_edge(fact.id, entity_id, role, predicate=fact.predicate)
    for fact, _ in found:
        for kind, other in ("EXTENDS", fact.extends), *(("DERIVES", i) for i in fact.premises):
            if other and other in graph:
                graph.add_edge(fact.id, other, kind)
    return graph


def _visible(scope: Scope, query: str, shape: type[S], **params: int) -> list[S]:
    rows = scope.store.read(query, space=scope.space, **params)
    records = (shape.model_validate(row["node"]) for row in rows)
    known = (r for r in records if r.visible_to(scope.reader) and r.recorded_at <= scope.known_at)
    return sorted(known, key=lambda record: record.revision)
