"""What stays of an erased passage: digests, by which it is known if it is sent again."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from graphmem.ledger.write import Write
from graphmem.store.base import Runner
from graphmem.store.records import ChunkRecord, TombstoneRecord
from graphmem.text import digest


class Marks(NamedTuple):
    """The ids of a passage's two tombstones."""

    in_session: str
    at_time: str

    @classmethod
    def of(cls, space: str, audience: str, session_id: str, said: datetime, text: str) -> "Marks":
        return cls(
            digest(space, audience, "in", session_id, text),
            digest(space, audience, "at", said.astimezone(UTC).isoformat(), text),
        )


def leave_tombstones(write: Write, erased: Iterable[ChunkRecord]) -> None:
    for chunk in sorted(erased, key=lambda chunk: chunk.document_date):
        said = chunk.document_date.astimezone(UTC)
        day = said.replace(hour=0, minute=0, second=0, microsecond=0)
        times = {"document_date": day, "erased_at": write.now}
        for mark in Marks.of(write.space, chunk.audience, chunk.session_id, said, chunk.text):
            write.put("Tombstone", TombstoneRecord(id=mark, space=write.space, **times))


def read_tombstones(run: Runner, marks: Iterable[Marks]) -> dict[str, TombstoneRecord]:
    rows = run("read/tombstones", ids=list({mark for pair in marks for mark in pair}))
    found = (TombstoneRecord.model_validate(row["tombstone"]) for row in rows)
    return {tombstone.id: tombstone for tombstone in found}
