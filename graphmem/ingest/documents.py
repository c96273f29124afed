"""An edition of a document: which of its passages are new, and what it ends and brings back."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

from graphmem import arguments, limits
from graphmem.errors import InputError, NotFoundError
from graphmem.ingest import outline
from graphmem.ingest.erased import find_erased
from graphmem.ingest.resending import Sent, Words
from graphmem.ingest.transcript import Transcript, date_fields
from graphmem.language.redact.fields import Redactor
from graphmem.ledger.settle import settle
from graphmem.ledger.write import Write
from graphmem.model import Message, Metadata, Visibility
from graphmem.store.base import Runner
from graphmem.store.editions import CONTENTS, Editions
from graphmem.store.reading import Reading
from graphmem.store.records import ChunkRecord, FactRecord, SessionRecord, SpaceRecord
from graphmem.store.sessions import read_turns
from graphmem.text import digest, storable


@dataclass(frozen=True)
class Document(Transcript):
    """What one `add_document` was given. Its messages are passages, with headings as speakers."""

    kind = "document"
    title: int | None = None
    """Which of the messages is its title."""

    @classmethod
    def read(
        cls,
        text: str,
        said: datetime | None,
        default: datetime,
        name: str,
        author: str | None,
        visibility: Visibility,
        metadata: Metadata | None,
    ) -> "Document":
        """It is redacted before it is cut, since a secret may lie across a cut."""
        if not isinstance(text, str):
            raise InputError(f"a document's text must be a string, not {type(text).__name__}")
        limits.check("the document", len(text), limits.SESSION_CHARS)
        redactor = Redactor()
        parts = outline.parts(redactor.text("text", storable(text).removeprefix("\ufeff")))
        if not parts:
            raise InputError("there is nothing to add: the document has no text")
        limits.check("the document", len(parts), limits.SESSION_MESSAGES, "passages")
        passages = [
            Message(
                role="system" if part.is_layout else "document",
                content=part.text,
                speaker=part.heading,
                at=said or default,
            )
            for part in parts
        ]
        visibility = arguments.visibility(visibility, author)
        tags = arguments.metadata(metadata, redactor)
        rest = name, author, visibility, tags, redactor.redactions
        title = next((i for i, part in enumerate(parts) if part.is_title), None)
        return cls(passages, passages, "call" if said else "clock", *rest, title)

    @classmethod
    def withdrawal(
        cls,
        said: datetime | None,
        default: datetime,
        name: str,
        author: str | None,
        visibility: Visibility,
    ) -> "Document":
        """An edition with no passages. A blank message carries its date."""
        blank = [Message(role="system", content="", at=said or default)]
        visibility = arguments.visibility(visibility, author)
        return cls(blank, blank, "call" if said else "clock", name, author, visibility, "{}", [])

    @cached_property
    def sent(self) -> list[Sent]:
        """A passage is stored below its headings, which are then searched and erased with it."""
        return [
            Sent(Words(m.role, "document", text), m.at, self.timed_by, self.author, bool(m.speaker))
            for m in self.messages
            for text in [f"{m.speaker}\n{m.content}" if m.speaker else m.content]
            if m.at
        ]


class Contents(NamedTuple):
    """The positions of an edition's passages, and of the one that is its title."""

    passages: list[int]
    title: int | None


class Changes(NamedTuple):
    new: list[Sent]
    contents: Contents | None
    """None if there is no edition to store."""
    held_back: int


def compare(
    run: Runner, head: SpaceRecord, document: Document, session: SessionRecord | None
) -> Changes:
    sent, at = [turn for turn in document.sent if turn.words.text], document.sent[0].at
    if not (sent or session):
        raise NotFoundError(
            f"no {document.visibility} document {document.name!r} in space {head.id!r}"
        )
    stored = read_turns(run, session.uid, CONTENTS, session.turns - 1) if session else []
    editions = Editions(chunk for chunk in stored if chunk.position == CONTENTS)
    places = {(c.role, c.text): c.position for c in stored if c.position != CONTENTS}
    kept = set(places.values())
    erased = _still_erased(run, head, document, session)
    new: list[Sent] = []
    contents: list[int] = []
    title = None
    for i, turn in enumerate(sent):
        key = turn.words.role, turn.words.text
        if key not in places and i not in erased:
            places[key] = (session.turns if session else 0) + len(new)
            new.append(turn)
        contents += [places[key]] if key in places else []
        if i == document.title:
            title = places.get(key)
    held_back = len(sent) - len(contents)
    if not (session or contents):
        return Changes([], None, held_back)
    current = editions.at(at)
    if current and [place for place in current.passages or () if place in kept] == contents:
        # A new date is kept, since an edition from before it may still arrive.
        new_date = document.dated and current.document_date != at
        if current.metadata == document.metadata and not new_date:
            return Changes([], None, held_back)
    return Changes(new, Contents(contents, title), held_back)


def _still_erased(
    run: Runner, head: SpaceRecord, document: Transcript, session: SessionRecord | None
) -> set[int]:
    """A passage that was cut out of a document stays out. One erased whole returns once changed."""
    erased = find_erased(run, head.id, document) if head.erasures else {}
    if session:
        times = ((i, found.tombstone.erased_at) for i, found in erased.items())
        return {i for i, erased_at in times if erased_at and erased_at >= session.recorded_at}
    anew = (found.is_said_anew(document.sent[i], None, alone=True) for i, found in erased.items())
    return set(erased) if len(erased) == len(document.sent) and not all(anew) else set()


def publish(
    write: Write, document: Transcript, session: SessionRecord, contents: Contents
) -> dict[str, Any]:
    """Store an edition, and settle the facts of the passages that it drops or brings back."""
    at, earlier = document.sent[0].at, write.documents[session.uid]
    edition = ChunkRecord(
        id=digest(session.uid, "edition", write.revision),
        **write.stamp,
        author=document.author,
        visibility=session.visibility,
        session_id=session.id,
        session_uid=session.uid,
        role="system",
        speaker="",
        text="",
        position=CONTENTS,
        part=len(earlier.all),
        passages=contents.passages,
        title=contents.title,
        metadata=document.metadata,
        **date_fields(at),
    )
    write.visibility = session.visibility
    write.put("Session", session)
    write.put("Chunk", edition)
    write.documents[session.uid] = Editions([*earlier.all, edition])

    before = earlier.at(at)
    had = set(before.passages or ()) if before else set()
    changed = had ^ set(contents.passages)
    rows = (
        write.run("read/session_facts", uid=session.uid, first=0) if earlier.all and changed else []
    )
    stored = sorted((FactRecord.model_validate(row["fact"]) for row in rows), key=lambda f: f.rank)
    withdrawn = {fact.target_id for fact in stored if fact.action == "withdraw"}
    facts = [fact for fact in stored if fact.passage in changed and fact.id not in withdrawn]
    if facts:
        settle(write, whole={slot for f in facts for slot in (f.slot, f.target_slot) if slot})
        write.flush()
    return {
        "returned": [fact.id for fact in facts if fact.passage not in had],
        "dropped": [fact.id for fact in facts if fact.passage in had],
        "pending": session.status == "pending",
    }


def surroundings(
    reading: Reading, session: SessionRecord, first: int
) -> tuple[list[ChunkRecord], list[ChunkRecord]]:
    """For the extractor of the passages from `first` on, by the edition that brought that one.

    They are the document's opening with what comes just before, and what the edition dropped.
    """
    stored = read_turns(reading.run, session.uid, CONTENTS, first - 1)
    contents: list[int] = []
    previous: list[int] = []
    for edition in Editions(chunk for chunk in stored if chunk.position == CONTENTS).all:
        previous, contents = contents, edition.passages or []
        if first in contents:
            break
    passages = {chunk.position: chunk for chunk in stored if chunk.role == "document"}
    before = [passages[p] for p in takewhile(first.__ne__, contents) if p in passages]
    dropped = sorted(passages.keys() & set(previous) - set(contents))
    return before[:2] + before[2:][-2:], [passages[p] for p in dropped]
