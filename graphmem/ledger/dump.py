"""Every record of a space, as it stood at one revision, while writers carry on."""

from collections.abc import Iterable, Iterator

from pydantic import ValidationError

from graphmem.errors import ConflictError, StoreError
from graphmem.store.base import Row, Runner, Store
from graphmem.store.head import latest, read_head
from graphmem.store.paging import pages
from graphmem.store.records import Record, SpaceRecord, UpdateRecord
from graphmem.store.schema import LABELS
from graphmem.temporal.claims import FOREVER

Labelled = tuple[str, Record]


def space_names(store: Store) -> list[str]:
    return [row["name"] for row in store.read("read/spaces")]


class Dump:
    def __init__(self, store: Store, space: str) -> None:
        def pin(run: Runner) -> tuple[SpaceRecord, list[Row]]:
            # Sessions and entities are edited in place, so writers wait while they are read.
            (row,) = run("read/head", space=space)
            return SpaceRecord.model_validate(row["head"]), run("dump/state", space=space)

        self._store, self.head = store, read_head(store, space)
        self.state: list[Labelled] = []
        """The nodes that are not found by revision."""
        if self.head.revision:
            self.head, rows = store.read_still(space, pin)
            self.state = self._records(rows)

    def revisions(self) -> Iterator[Labelled]:
        """The other nodes, in order: each `Revision`, then what it wrote."""
        for rows in self.pages("dump/revisions"):
            rows.sort(key=lambda row: row["node"]["revision"])
            yield from self._records(rows)

    def updates(self) -> Iterator[UpdateRecord]:
        for rows in self.pages("dump/updates"):
            for row in rows:
                if row["link"]["recordedAt"] <= latest(self.head):
                    ends = {"id": row["id"], "older": row["older"], "space": self.head.id}
                    yield UpdateRecord.model_validate(self._as_it_stood(row["link"]) | ends)

    def pages(self, query: str) -> Iterator[list[Row]]:
        """Run a query over all the revisions, a range at a time."""
        return (rows for _, rows in pages(self._store, query, self.head))

    def check_whole(self) -> None:
        """Call this last: erasing and reindexing rewrite revisions that may have been read."""
        if self.head.revision and read_head(self._store, self.head.id).epoch != self.head.epoch:
            raise ConflictError(
                f"space {self.head.id!r} was erased from or reindexed meanwhile; run this again"
            )

    def _records(self, rows: Iterable[Row]) -> list[Labelled]:
        records = []
        for row in rows:
            label, node = row["label"], self._as_it_stood(row["node"])
            try:
                records.append((label, LABELS[label].model_validate(node)))
            except ValidationError as error:
                fault = error.errors()[0]
                raise StoreError(
                    f"{label} {node.get('id')} is damaged: {fault['loc'][0]}: {fault['msg']}"
                ) from None
        return records

    def _as_it_stood(self, node: Row) -> Row:
        if node.get("expiredAt", latest(self.head)) > latest(self.head):
            node["expiredAt"] = FOREVER
        return node
