"""Graphiti's and Zep's episodes, and Zep's messages: the text from which they built a graph."""

import re
from collections.abc import Iterator
from datetime import datetime

from graphmem.errors import InputError
from graphmem.ingest.readers import fields
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.fields import Fields, role_named
from graphmem.ingest.readers.labels import is_name
from graphmem.ingest.readers.messages import RawTurn, located
from graphmem.ingest.readers.other_memories import metadata_of, oldest_first, time_of
from graphmem.ingest.readers.source import Source
from graphmem.model import Role

_LABEL = re.compile(
    r"^(?=\S)([^\W\d][\w .'’@-]{0,50}?)? ?(?:\(([\w -]{0,50})\))?(?<=\S): ", re.MULTILINE
)
"""Graphiti asks for "actor: text", and its server writes "name(role): text"."""
_OWNERS = (*fields.USER, "graph_uuid", "graph_id")


def recognises(source: Source) -> bool:
    first = source.first
    if first.has("valid_at") and first.has("source"):
        return True
    if first.has("source_description", "entity_edges", "thread_uuid", "graph_uuid"):
        return first.has("content")
    return all(map(first.has, ("content", "uuid", "processed")))


def read(source: Source) -> Iterator[ConversationPart]:
    """The episodes of one of Zep's threads are a conversation. Any other is one by itself."""
    parts = []
    for episode, place, _ in source.records("content"):
        with located(place):
            # `created_at` is when the episode was ingested.
            said = time_of(episode.get("valid_at") or episode.time())
            found = _turns(episode, said, place)
            space = source.options.users.space(episode, _OWNERS)
        thread = episode.text("thread_uuid", *fields.CONVERSATION_ID)
        session = thread or episode.text("uuid")
        metadata = metadata_of(episode, "source_description")
        parts.append(
            ConversationPart(place, found, session, group=thread, space=space, metadata=metadata)
        )
    yield from oldest_first(parts)


def _turns(episode: Fields, at: datetime | None, place: str) -> list[RawTurn]:
    text, kind = episode.get("content") or "", (episode.text("source") or "message").lower()
    if not isinstance(text, str):
        raise InputError("`content` must be text")
    if kind.endswith(("json", "fact_triple")):  # Data, which nobody said.
        return [RawTurn("tool", text, episode.text("source_description"), at, place)]
    if episode.text("role", "role_type"):
        role, speaker = fields.author(episode)
        return [RawTurn(role or "user", text, None if speaker == "norole" else speaker, at, place)]
    labels = [label for label in _LABEL.finditer(text) if _author(label)]
    if not labels or labels[0].start() > 0 or (kind.endswith("text") and not _role(labels[0])):
        return [RawTurn("user", text, None, at, place)]
    if {"user", "assistant"} <= set(
        map(_role, labels)
    ):  # A line such as "Price: 5" in a reply opens no turn.
        labels = [label for label in labels if label is labels[0] or _role(label)]
    found = []
    for label, end in zip(labels, [*(n.start() for n in labels[1:]), len(text)], strict=True):
        role, speaker = _author(label) or ("user", None)
        found.append(RawTurn(role, text[label.end() : end].strip(), speaker, at, place))
    return found


def _role(label: re.Match[str]) -> Role | None:
    return role_named(label[2]) or role_named(label[1])


def _author(label: re.Match[str]) -> tuple[Role, str | None] | None:
    names = (name.strip() for name in label.groups() if name and not role_named(name))
    speaker, role = next(names, None), _role(label)
    return (role or "user", speaker) if role or (speaker and is_name(speaker)) else None
