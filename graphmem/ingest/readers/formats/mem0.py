"""What Mem0's `get_all()` returns: short notes about a user, each with its dates."""

from collections.abc import Iterator

from graphmem.errors import InputError
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.fields import Fields, role_named
from graphmem.ingest.readers.messages import RawTurn, located
from graphmem.ingest.readers.other_memories import metadata_of, oldest_first, time_of, with_subject
from graphmem.ingest.readers.source import Source
from graphmem.text import digest


def recognises(source: Source) -> bool:
    first = source.first
    return isinstance(first.get("memory"), str) and not first.has("content", "text", "messages")


def read(source: Source) -> Iterator[ConversationPart]:
    """A user's memories of one day are a conversation, if they have the same metadata."""
    parts = []
    for memory, place, _ in source.records("memory"):
        with located(place):
            parts.append(_part(memory, place, source.options.users.space(memory)))
    yield from oldest_first(parts)


def _part(memory: Fields, place: str, space: str | None) -> ConversationPart:
    text = memory.get("memory") or ""
    if not isinstance(text, str):
        raise InputError("`memory` must be text")
    written = memory.get("updated_at") or memory.time()  # An update replaces the text.
    at = time_of(written)
    role = role_named(memory.text("role", "attributed_to")) or "user"
    speaker = memory.text("actor_id")
    if role == "user" and not memory.has("role"):  # With a role it is a message, word for word.
        text = with_subject(speaker or "User", text) or text
    metadata = metadata_of(memory, "agent_id", "run_id", "app_id", "categories", "expiration_date")
    tags = digest(*map(str, sorted(metadata.items())))[:8]
    group = f"mem0/{at.date() if at else 'undated'}/{tags}"
    turn = RawTurn(role, text, speaker, at, place)
    return ConversationPart(place, [turn], id=group, group=group, space=space, metadata=metadata)
