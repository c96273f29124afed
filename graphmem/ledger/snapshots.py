"""Naming the present revision."""

from graphmem.errors import ConflictError
from graphmem.kinds import OPEN_KINDS
from graphmem.ledger.write import Write
from graphmem.store.records import SnapshotRecord
from graphmem.store.sessions import read_sessions
from graphmem.text import digest


def snapshot(write: Write, name: str) -> str:
    if any(row["node"]["name"] == name for row in write.run("read/snapshots", space=write.space)):
        raise ConflictError(f"a snapshot named {name!r} exists, and snapshots never change")
    pending = read_sessions(write.run, write.space, statuses=["pending"])
    record = SnapshotRecord(
        id=digest(write.space, "snapshot", name),
        **write.stamp,
        author=write.author,
        name=name,
        valid_at=write.now,
        pending_sessions=sum(session.visibility == "team" for session in pending),
        open_items=len(write.reading(None).versions(write.now, kinds=OPEN_KINDS)),
    )
    write.put("Snapshot", record)
    return name
