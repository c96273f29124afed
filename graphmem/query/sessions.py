"""Stored sessions, with the turns that had been said and recorded by a view's two times.

The team's session of an id and the reader's private one of the same id are read as one. A
document is read as the edition in force, and of two with one id, as the later.
"""

import json
from collections import defaultdict
from datetime import timedelta, timezone
from itertools import groupby
from typing import NamedTuple

from graphmem.errors import NotFoundError
from graphmem.model import Message, Session
from graphmem.query.scope import Scope
from graphmem.store.editions import Documents, Editions
from graphmem.store.records import ChunkRecord, SessionRecord
from graphmem.store.sessions import read_turns, sessions_named

_OPENING = 80


class _SessionInView(NamedTuple):
    record: SessionRecord
    turns: int
    metadata: str
    opening: str


def sessions(scope: Scope) -> list[Session]:
    """Oldest first, without their messages."""
    clocks = {"validAt": scope.valid_at, "knownAt": scope.known_at}
    by_id, documents = defaultdict(list), []
    for row in scope.store.read("read/session_sizes", space=scope.space, **clocks):
        record = SessionRecord.model_validate(row["session"])
        if not record.visible_to(scope.reader):
            continue
        if record.kind == "conversation":
            part = _SessionInView(record, row["turns"], row["metadata"], row["opening"] or "")
            by_id[record.id].append(part)
        else:
            documents.append(record)
    found = [_session(parts, []) for parts in by_id.values()]
    found += [_document(scope, edition, whole=False)[0] for edition in _editions(scope, documents)]
    return sorted(found, key=lambda one: (one.document_date, one.recorded_at, one.id))


def session(scope: Scope, session_id: str) -> Session:
    return with_chunks(scope, session_id)[0]


def with_chunks(scope: Scope, session_id: str) -> tuple[Session, list[ChunkRecord]]:
    """A session, and the chunks that its messages are made of."""
    parts, chunks = [], []
    records = sessions_named(scope.store.read, scope.space, session_id, scope.reader)
    for record in (record for record in records if record.kind == "conversation"):
        stored = read_turns(scope.store.read, record.uid, 0, record.turns - 1)
        known = [chunk for chunk in stored if chunk.recorded_at <= scope.known_at]
        if said := [chunk for chunk in known if chunk.document_date <= scope.valid_at]:
            size = len({chunk.position for chunk in said})
            opening = next((chunk.text for chunk in said if chunk.role != "system"), "")
            parts.append(_SessionInView(record, size, said[-1].metadata, opening))
            chunks += said
    documents = [record for record in records if record.kind == "document"]
    if not parts and (found := _editions(scope, documents)):
        return _document(scope, found[0], whole=True)
    if not parts:
        raise NotFoundError(f"no session {session_id!r} in space {scope.space!r}")
    chunks.sort(key=lambda chunk: chunk.revision)
    turns = groupby(chunks, key=lambda chunk: (chunk.session_uid, chunk.position))
    return _session(parts, [_message(list(turn)) for _, turn in turns]), chunks


def _editions(scope: Scope, records: list[SessionRecord]) -> list[ChunkRecord]:
    """The editions in force, one for each id."""
    documents = Documents(scope.store.read, scope.known_at)
    documents.load(record.uid for record in records)
    editions = filter(None, (documents[record.uid].at(scope.valid_at) for record in records))
    latest = {edition.session_id: edition for edition in Editions(editions).all}
    return list(latest.values())


def _document(scope: Scope, edition: ChunkRecord, whole: bool) -> tuple[Session, list[ChunkRecord]]:
    passages, chunks = edition.passages or [], []
    if passages and (whole or scope.head.erasures):
        stored = read_turns(scope.store.read, edition.session_uid, min(passages), max(passages))
        by_position = {chunk.position: chunk for chunk in stored}
        passages = [position for position in passages if position in by_position]
        chunks = [by_position[position] for position in passages if whole]
    at = _message([edition]).at
    shared = {"space", "document_date", "recorded_at", "author", "visibility"}
    return Session(
        id=edition.session_id,
        kind="document",
        **edition.model_dump(include=shared),
        metadata=json.loads(edition.metadata),
        turns=len(passages),
        messages=[Message(role="document", content=chunk.body, at=at) for chunk in chunks],
    ), chunks


def _session(parts: list[_SessionInView], messages: list[Message]) -> Session:
    parts = sorted(parts, key=lambda part: part.record.revision)
    first, opening = parts[0].record, " ".join(parts[0].opening.split())
    return Session(
        id=first.id,
        space=first.space,
        document_date=first.document_date,
        recorded_at=first.recorded_at,
        author=first.author,
        visibility="private" if len(parts) > 1 else first.visibility,
        metadata={k: v for part in parts for k, v in json.loads(part.metadata).items()},
        turns=sum(part.turns for part in parts),
        opening=opening if len(opening) <= _OPENING else f"{opening[:_OPENING].rstrip()}…",
        messages=messages,
    )


def _message(chunks: list[ChunkRecord]) -> Message:
    first = chunks[0]
    return Message(
        role=first.role,
        content="".join(chunk.text for chunk in chunks),
        speaker=None if first.speaker == first.role else first.speaker,
        at=first.document_date.astimezone(timezone(timedelta(seconds=first.utc_offset))),
    )
