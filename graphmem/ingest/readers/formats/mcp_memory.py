"""The MCP memory server's file, or its `read_graph` result: entities, their notes and relations."""

import re
from collections.abc import Iterator

from graphmem.errors import InputError
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.fields import Fields
from graphmem.ingest.readers.messages import RawTurn, located
from graphmem.ingest.readers.other_memories import with_subject
from graphmem.ingest.readers.source import Source


def recognises(source: Source) -> bool:
    first = next(map(Fields, source.first.items("entities", "relations")), source.first)
    return first.has("relation_type") or (first.has("entity_type") and first.has("observations"))


def read(source: Source) -> Iterator[ConversationPart]:
    """All that is noted of an entity is one conversation, in sentences that name it."""
    for record, place, _ in source.records():
        items = [*record.items("entities"), *record.items("relations")] or [record.record]
        for item in map(Fields, items):
            with located(place):
                subject, sentences = _sentences(item)
                space = source.options.users.space(item)
            found = [RawTurn("user", text, None, item.time(), place) for text in sentences]
            yield ConversationPart(place, found, group=subject, space=space)


def _sentences(item: Fields) -> tuple[str, list[str]]:
    start, link, end = (item.text(name) for name in ("from", "relation_type", "to"))
    if start and link and end:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", link).lower()
        return start, [f"{_name(start)} {words} {_name(end)}."]
    key, kind, notes = item.text("name"), item.text("entity_type"), item.get("observations") or []
    if not key or not isinstance(notes, list) or not all(isinstance(n, str) for n in notes):
        raise InputError(
            f"expected a relation, or an entity with a list of notes, but found {item.describe()}"
        )
    name = _name(key)
    sentences = [
        with_subject(name, note) or (note if note.startswith(name) else f"{name} — {note}")
        for note in notes
    ]
    return key, [f"{name} — {kind}", *sentences] if kind else sentences


def _name(key: str) -> str:
    """The server's suggested prompt calls the user `default_user`, and writes `John_Smith`."""
    if key.lower() in ("default_user", "user"):
        return "User"
    return key.replace("_", " ") if key[0].isupper() and not key.isupper() else key
