"""What the readers of other memories' records share."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from graphmem.arguments import is_flat
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.fields import Fields
from graphmem.model import Scalar
from graphmem.temporal.instants import parse_time

_WORDS = (
    "is was has had does doesn't likes dislikes loves hates enjoys prefers wants needs plans lives "
    "lived works worked studies studied speaks owns uses keeps plays goes went moved joined left "
    "started graduated bought drives eats drinks teaches leads manages runs"
)
_VERBS = frozenset(_WORDS.split())


def with_subject(subject: str, note: str) -> str | None:
    """A note that leaves out its subject, as "Likes jazz" does, as a sentence. Else None."""
    verb, _, rest = note.partition(" ")
    if verb.lower() not in _VERBS or note.endswith("?"):
        return None
    return f"{subject} {verb.lower()} {rest}".rstrip()


def metadata_of(record: Fields, *names: str) -> dict[str, Scalar]:
    """A record's metadata and these fields of it. Ours is flat, so a nested value becomes JSON."""
    own = record.get("metadata", "episode_metadata")
    named = {name: value for name in names if (value := record.get(name)) is not None}
    return {
        str(key): value if is_flat(value) else json.dumps(value, ensure_ascii=False, default=str)
        for key, value in {**named, **(own if isinstance(own, Mapping) else {})}.items()
    }


def time_of(value: Any) -> datetime | None:
    return None if value is None else parse_time(value, what="time")


def oldest_first(parts: Iterable[ConversationPart]) -> list[ConversationPart]:
    """Exports list records in any order. Each part's time has been parsed, if it has one."""
    unknown = datetime.min.replace(tzinfo=UTC)
    return sorted((part for part in parts if part.turns), key=lambda p: p.turns[0].at or unknown)
