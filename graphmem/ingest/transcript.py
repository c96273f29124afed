"""What one `add` was given, checked and redacted."""

import uuid
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar, Literal

from graphmem import arguments
from graphmem.errors import InputError
from graphmem.ingest.readers import to_messages
from graphmem.ingest.resending import Sent, Words
from graphmem.language.redact.fields import Redactor
from graphmem.model import Message, Metadata, Redaction, SessionKind, Visibility
from graphmem.store.records import audience_of
from graphmem.text import digest


def as_stored(messages: list[Message]) -> list[Message]:
    """The messages without what must never be stored."""
    return Redactor().messages(messages)


def words_of(message: Message) -> Words:
    return Words(message.role, message.speaker or message.role, message.content)


def date_fields(at: datetime) -> dict[str, Any]:
    offset = at.utcoffset()
    seconds = int(offset.total_seconds()) if offset else 0
    return {"document_date": at.astimezone(UTC), "utc_offset": seconds}


@dataclass(frozen=True)
class Transcript:
    kind: ClassVar[SessionKind] = "conversation"
    messages: list[Message]
    """Redacted, and each with a time."""
    given: list[Message]
    """The same turns as they came. They serve only to recognise what is stored."""
    timed_by: Literal["call", "clock", "nothing"]
    """Where a turn with no time of its own got one: see `Sent`."""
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
        given, redactor = to_messages(messages), Redactor()
        turns = redactor.messages(given)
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
        timed_by: Literal["call", "clock"] = "call" if dated else "clock"
        return cls(
            timed, given, timed_by, session_id, author, visibility, tags, redactor.redactions
        )

    def imported(self, at: datetime) -> "Transcript":
        """An undated conversation of an import, placed at `at`."""
        messages = [message.model_copy(update={"at": at}) for message in self.messages]
        return replace(self, messages=messages, timed_by="nothing")

    @property
    def dated(self) -> bool:
        """Whether the caller gave the times, so that a repeat can be told from saying it again."""
        return self.timed_by == "call"

    @property
    def audience(self) -> str:
        return audience_of(self.author, self.visibility)

    @cached_property
    def sent(self) -> list[Sent]:
        return [
            Sent(words_of(message), at, "itself" if given.at else self.timed_by, self.author)
            for message, given in zip(self.messages, self.given, strict=True)
            if (at := message.at)
        ]

    @cached_property
    def name(self) -> str:
        if self.session_id or self.timed_by == "clock":
            return self.session_id or uuid.uuid4().hex[:20]
        return self.fingerprint

    @cached_property
    def fingerprint(self) -> str:
        return self._fingerprint(self.messages)

    @property
    def fingerprints(self) -> list[str]:
        """With the one that it had in a release that redacted none of it."""
        return list(dict.fromkeys([self.fingerprint, self._fingerprint(self.given)]))

    def _fingerprint(self, messages: list[Message]) -> str:
        chain = ""
        for message in messages:
            chain = digest(chain, message.role, message.speaker, message.content)
        times = [turn.at.astimezone(UTC).isoformat() for turn in self.sent if self.dated]
        return digest(self.audience, self.metadata, chain, *times)
