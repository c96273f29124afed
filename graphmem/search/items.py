"""Which passages, facts and summaries the index takes, in what order, and by which words."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

from graphmem.language.memory_blocks import parts_without_memory_blocks
from graphmem.store.records import ChunkRecord, FactRecord, SummaryRecord

Item = ChunkRecord | FactRecord | SummaryRecord


def row_order(item: Item) -> tuple[Any, ...]:
    if isinstance(item, ChunkRecord):
        return item.revision, 0, item.session_id, item.position, item.part
    if isinstance(item, SummaryRecord):
        return item.revision, 2, item.session_id
    triple = item.subject or "", item.predicate or "", item.value or ""
    return item.revision, 1, item.session_id or "", item.position, item.text, triple


def is_a_statement(fact: FactRecord) -> bool:
    """A call to `end` or `retract` only acts on another fact. "I left Acme" was said."""
    told = fact.chunk_id is not None or fact.target_id is None
    return fact.action == "assert" or (fact.action == "end" and told)


def recallable(chunks: list[ChunkRecord]) -> Iterator[ChunkRecord]:
    """The chunks without system prompts and without memory that was recalled into a turn."""
    spoken = sorted((chunk for chunk in chunks if chunk.role != "system"), key=row_order)
    for _, group in itertools.groupby(spoken, lambda chunk: (chunk.session_uid, chunk.position)):
        parts = list(group)
        for chunk, text in zip(
            parts, parts_without_memory_blocks([part.text for part in parts]), strict=True
        ):
            if text.strip():
                yield chunk if text == chunk.text else chunk.model_copy(update={"text": text})


def searchable(item: Item) -> str:
    """The text whose words find an item."""
    extra: list[str | None] = []
    if isinstance(item, ChunkRecord) and item.speaker != item.role:
        extra = [item.speaker]
    elif isinstance(item, FactRecord):
        triple = [item.subject if item.subject != "user" else None, item.predicate, item.value]
        extra = [part for part in triple if part and part.casefold() not in item.text.casefold()]
        extra += [item.rationale, item.outcome, item.alternatives and _options(item.alternatives)]
    return " ".join(filter(None, [item.text, *extra]))


def _options(alternatives: str) -> str:
    return " ".join(
        filter(None, (v for option in json.loads(alternatives) for v in option.values()))
    )
