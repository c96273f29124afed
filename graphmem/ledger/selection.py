"""What one erasure takes, and the words that the nodes of a space hold."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from graphmem.language.names import Text
from graphmem.ledger.replay import Survey
from graphmem.store.base import Row
from graphmem.store.reading import Reading
from graphmem.store.records import TEAM, ChunkRecord, SessionRecord, audience_of

NOTES = ("rationale", "outcome")
_PROSE = ("text", "subject", "predicate", "value", "ifForgotten", "reason", *NOTES)
_JSON = ("alternatives", "checks")
_ESCAPES = re.compile(r"(?:\\[bfnrt]|\\u[0-9a-fA-F]{4})+")


@dataclass
class Selection:
    """Everything that one erasure removes, by id. It may reach what the reader cannot see."""

    reading: Reading
    survey: Survey
    everything: bool = False
    sessions: list[SessionRecord] = field(default_factory=list)
    facts: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)
    """Endings and retractions that lose only their outcome or reason, so that nothing reopens."""
    chunks: set[str] = field(default_factory=set)
    entities: set[str] = field(default_factory=set)
    aliases: set[str] = field(default_factory=set)
    heirs: dict[str, str] = field(default_factory=dict)
    """Those of `entities` that a private fact still names. Each passes to that fact's author."""
    summarised: set[str] = field(default_factory=set)
    """The uids of the sessions that lose their summaries and rejected candidates."""
    rejections: set[str] = field(default_factory=set)
    """Those of other sessions."""
    labels: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    """New properties for nodes that stay, by label and id."""
    spared: set[str] = field(default_factory=set)
    """Other names in which the erased name occurs."""

    @property
    def nodes(self) -> dict[str, dict[str, Row]]:
        return self.survey.nodes

    def visible(self, node: Row) -> bool:
        return audience(node) in (TEAM, self.reading.audience)

    def where(self, label: str, test: Callable[[Row], object]) -> set[str]:
        return {i for i, node in self.nodes[label].items() if test(node)}

    def going(self, label: str) -> list[Row]:
        """The facts or the chunks that it takes."""
        return [self.nodes[label][i] for i in (self.facts if label == "Fact" else self.chunks)]

    def staying(self, label: str) -> list[Row]:
        going = self.facts | self.notes if label == "Fact" else self.chunks
        return [node for i, node in self.nodes[label].items() if i not in going]

    def passages(self) -> list[ChunkRecord]:
        rows = self.reading.run("read/chunks", ids=list(self.chunks))
        chunks = [ChunkRecord.model_validate(row["chunk"]) for row in rows]
        chunks = [chunk for chunk in chunks if chunk.passages is None]  # An edition has no text.
        return sorted(chunks, key=lambda chunk: (chunk.revision, chunk.position, chunk.part))


def closes(fact: Row) -> bool:
    """Whether it was made by a call to `end` or `retract`."""
    return bool(fact["action"] != "assert" and not fact["sessionUid"])


def audience(node: Row) -> str:
    return audience_of(node.get("author"), node["visibility"])


def known_to(reader: str, nodes: Iterable[Row]) -> list[Row]:
    """Those that an audience may read."""
    return [node for node in nodes if audience(node) in (TEAM, reader)]


def words(nodes: Iterable[Row]) -> Text:
    """Text with JSON's escapes is there twice: as it stands, and as JSON would read it."""
    texts = [text for node in nodes for text in _texts(node) if text]
    texts += [_ESCAPES.sub(lambda m: json.loads(f'"{m[0]}"'), t) for t in texts if "\\" in t]
    return Text(" | ".join(texts))


def _texts(node: Row) -> Iterator[str | None]:
    yield from map(node.get, _PROSE)
    if "role" in node:  # A passage is its speaker's. On a fact, the speaker is only a label.
        yield node["speaker"]
    for key in _JSON:
        for item in json.loads(node.get(key) or "[]"):
            for value in item.values():
                yield from value if isinstance(value, list) else [value]
