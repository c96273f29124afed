"""Storing a transcript verbatim: which of its turns are new, and their chunks."""

import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import accumulate, groupby

from graphmem import arguments
from graphmem.errors import InputError
from graphmem.ingest.chunking import split
from graphmem.ingest.readers import to_messages
from graphmem.language.redact.fields import Redactor, is_same_turn
from graphmem.ledger.erase import tombstones
from graphmem.model import Message, Metadata, Redaction, Visibility
from graphmem.store.base import Runner
from graphmem.store.records import ChunkRecord, SessionRecord, SpaceRecord, audience_of
from graphmem.store.sessions import read_sessions, read_turns, session_uid
from graphmem.text import digest


@dataclass(frozen=True)
class Transcript:
    """What one `add` was given: redacted messages, each with a time."""

    messages: list[Message]
    dated: bool
    """Whether the caller gave the times, so that a repeat can be told from saying it again."""
    session_id: str | None
    author: str | None
    visibility: Visibility
    metadata: str
    redacted: list[Redaction]

    @classmethod
    def of(
        cls,
        messages: object,
        said: datetime | None,
        default: datetime,
        session_id: str | None,
        author: str | None,
        visibility: Visibility,
        metadata: Metadata | None,
    ) -> "Transcript":
        """A message with no time takes the session's, else its predecessor's, else `default`."""
        redactor = Redactor()
        turns = redactor.messages(to_messages(messages))
        if not turns:
            raise InputError("there is nothing to add: no message has any text")
        at = said or next((turn.at for turn in turns if turn.at), None)
        dated, timed = at is not None, []
        for turn in turns:
            at = turn.at or said or at or default
            timed.append(turn.model_copy(update={"at": at}))
        session_id = arguments.optional_name("session_id", session_id)
        visibility = arguments.visibility(visibility, author)
        tags = arguments.metadata(metadata, redactor)
        return cls(timed, dated, session_id, author, visibility, tags, redactor.redactions)

    @cached_property
    def fingerprint(self) -> str:
        times = [m.at.astimezone(UTC).isoformat() for m in self.messages if m.at and self.dated]
        return digest(self.audience, self.metadata, chain(self.messages)[-1], *times)

    @cached_property
    def name(self) -> str:
        return self.session_id or (self.fingerprint if self.dated else uuid.uuid4().hex[:20])

    @property
    def audience(self) -> str:
        return audience_of(self.author, self.visibility)


@dataclass(frozen=True)
class Plan:
    """The session as stored, if it is, and the turns that it lacks."""

    session: SessionRecord | None
    turns: list[Message]


def chain(messages: list[Message], start: str = "") -> list[str]:
    """A digest of the conversation before its first turn, and after each."""

    def extend(before: str, message: Message) -> str:
        return digest(before, message.role, message.speaker, message.content)

    return list(accumulate(messages, extend, initial=start))


def plan(run: Runner, head: SpaceRecord, transcript: Transcript) -> Plan:
    repeatable = transcript.dated and not transcript.session_id
    found = read_sessions(
        run,
        head.id,
        uids=[session_uid(head.id, transcript.audience, transcript.name)],
        fingerprints=[digest(head.id, transcript.fingerprint)] if repeatable else [],
    )
    session = found[0] if found else None
    if session and repeatable:
        return Plan(session, [])
    fresh = _after_stored(run, session, transcript, transcript.messages)
    if not head.erasures:
        return Plan(session, transcript.messages if fresh is None else fresh)
    if fresh is not None:
        return Plan(session, _unerased(run, head.id, transcript, fresh))
    # What is stored may be this transcript less the turns that were erased from it.
    kept = _unerased(run, head.id, transcript, transcript.messages)
    fresh = _after_stored(run, session, transcript, kept)
    return Plan(session, kept if fresh is None else fresh)


def _after_stored(
    run: Runner, session: SessionRecord | None, transcript: Transcript, messages: list[Message]
) -> list[Message] | None:
    """The turns that follow the stored ones, or None if the transcript does not repeat them."""
    if session is None or not messages:
        return None
    digests = chain(messages)
    if len(messages) >= session.turns:
        same = digests[session.turns] == session.chain or _redacted_otherwise(
            run, session, messages
        )
        return messages[session.turns :] if same else None
    if transcript.dated:  # An earlier copy of a session that has since grown.
        last = read_turns(run, session.uid, len(messages) - 1, len(messages) - 1)
        if last and (last[0].chain, last[0].document_date) == (digests[-1], messages[-1].at):
            return []
    return None


def _redacted_otherwise(run: Runner, session: SessionRecord, messages: list[Message]) -> bool:
    chunks = read_turns(run, session.uid, 0, session.turns - 1)
    turns = [list(parts) for _, parts in groupby(chunks, lambda chunk: chunk.position)]
    return len(turns) == session.turns and all(
        (parts[0].role, parts[0].speaker) == (message.role, message.speaker or message.role)
        and is_same_turn("".join(part.text for part in parts), message)
        for parts, message in zip(turns, messages, strict=False)
    )


def _unerased(
    run: Runner, space: str, transcript: Transcript, messages: list[Message]
) -> list[Message]:
    def marks(message: Message, text: str) -> list[str]:
        return tombstones(space, transcript.audience, transcript.name, message.at, text)

    parts = [(message, split(message.content)) for message in messages]
    ids = [mark for message, texts in parts for text in texts for mark in marks(message, text)]
    erased = {row["id"] for row in run("read/tombstones", ids=ids)}
    kept = [(m, "".join(t for t in texts if erased.isdisjoint(marks(m, t)))) for m, texts in parts]
    return [message.model_copy(update={"content": text}) for message, text in kept if text.strip()]


def records(
    space: str, transcript: Transcript, planned: Plan, revision: int, recorded_at: datetime
) -> tuple[SessionRecord, list[ChunkRecord]]:
    """The session as it will be, and its new chunks."""
    stamp = {"space": space, "revision": revision, "recorded_at": recorded_at}
    said = {"author": transcript.author, "visibility": transcript.visibility, **stamp}
    session = planned.session or SessionRecord.model_validate(
        {
            "id": transcript.name,
            "uid": session_uid(space, transcript.audience, transcript.name),
            "fingerprint": digest(space, transcript.fingerprint),
            **_dated(planned.turns[0]),
            **said,
        }
    )
    metadata = json.loads(session.metadata) | json.loads(transcript.metadata)
    encoded = json.dumps(metadata, ensure_ascii=False, sort_keys=True)
    digests = chain(planned.turns, session.chain)
    chunks = [
        ChunkRecord.model_validate(
            {
                "id": digest(session.uid, session.turns + i, part, digests[i + 1]),
                "text": text,
                "metadata": encoded,
                "session_id": session.id,
                "session_uid": session.uid,
                "role": message.role,
                "speaker": message.speaker or message.role,
                "position": session.turns + i,
                "part": part,
                "chain": digests[i + 1],
                **_dated(message),
                **said,
            }
        )
        for i, message in enumerate(planned.turns)
        for part, text in enumerate(split(message.content))
    ]
    grown = {"turns": session.turns + len(planned.turns), "chain": digests[-1]}
    return session.model_copy(update={"status": "pending", "metadata": encoded, **grown}), chunks


def _dated(message: Message) -> dict[str, object]:
    assert message.at is not None
    offset = message.at.utcoffset()
    seconds = int(offset.total_seconds()) if offset else 0
    return {"document_date": message.at.astimezone(UTC), "utc_offset": seconds}
