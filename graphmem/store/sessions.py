"""Reading sessions and their turns."""

from collections.abc import Sequence

from graphmem.store.base import Runner
from graphmem.store.records import TEAM, ChunkRecord, SessionRecord, audience_of
from graphmem.text import digest

ERASED = "erased-"
"""Starts the id that an erasure gives to a session. Its uid is still that of its old id."""


def session_uid(space: str, audience: str, session_id: str) -> str:
    return digest(space, "session", audience, session_id)


def read_sessions(
    run: Runner,
    space: str,
    *,
    uids: Sequence[str] = (),
    fingerprints: Sequence[str] = (),
    statuses: Sequence[str] = (),
) -> list[SessionRecord]:
    """The sessions that match any of these, oldest first."""
    rows = run(
        "read/sessions", space=space, uids=uids, fingerprints=fingerprints, statuses=statuses
    )
    found = {row["session"]["uid"]: SessionRecord.model_validate(row["session"]) for row in rows}
    return sorted(found.values(), key=lambda session: session.revision)


def has_pending(run: Runner, space: str, *, offline: bool) -> bool:
    """With `offline`, only a session that was left for the offline extractor counts."""
    return bool(run("read/pending", space=space, offline=offline))


def sessions_named(
    run: Runner, space: str, session_id: str, reader: str | None
) -> list[SessionRecord]:
    """The team's session of this id, and the reader's private one."""
    if session_id.startswith(ERASED):
        every = read_sessions(run, space, statuses=["pending", "done"])
        return [s for s in every if s.id == session_id and s.visible_to(reader)]
    uids = [session_uid(space, audience, session_id) for audience in {TEAM, audience_of(reader)}]
    return read_sessions(run, space, uids=uids)


def read_turns(run: Runner, uid: str, first: int, last: int) -> list[ChunkRecord]:
    rows = run("read/turns", uid=uid, first=first, last=last) if first <= last else []
    chunks = [ChunkRecord.model_validate(row["chunk"]) for row in rows]
    return sorted(chunks, key=lambda chunk: (chunk.position, chunk.part))
