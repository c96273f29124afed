"""A space's passages, facts, summaries, Edges and Verdicts, over all time and for every reader.

The index is derived from the graph and only grows. `visible.Visible` picks out of it what one
reader sees at one moment. Spaces that are read together have one index.
"""

import base64
import copy
import itertools
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, get_args

import numpy as np

from graphmem.language.memory_blocks import parts_without_memory_blocks
from graphmem.language.redact.fields import fit_for_a_prompt
from graphmem.language.sentences import sentences
from graphmem.language.words import is_firsthand, terms
from graphmem.search.graph import Graph, names_in
from graphmem.search.tables import Codes, Postings, Table, micros
from graphmem.store.records import (
    TEAM,
    AliasRecord,
    ChunkRecord,
    Conclusion,
    EdgeRecord,
    FactRecord,
    MarkRecord,
    OverlayRecord,
    Record,
    SummaryRecord,
    VerdictRecord,
)
from graphmem.temporal.verdicts import Outcome

# What an item is. A turn is a person's passage; a reply is an assistant's or a tool's.
TURN, REPLY, SUMMARY, CLAIM, ENDING = range(5)
OUTCOMES: tuple[Outcome | None, ...] = (None, *get_args(Outcome))
NONE = -1
_BYTES_PER_CODE = 130

Item = ChunkRecord | FactRecord | SummaryRecord


@dataclass
class Changes:
    """What a run of whole revisions wrote."""

    chunks: list[ChunkRecord] = field(default_factory=list)
    facts: list[FactRecord] = field(default_factory=list)
    summaries: list[SummaryRecord] = field(default_factory=list)
    edges: list[EdgeRecord] = field(default_factory=list)
    verdicts: list[VerdictRecord] = field(default_factory=list)
    overlays: list[OverlayRecord] = field(default_factory=list)
    marks: list[MarkRecord] = field(default_factory=list)
    aliases: list[AliasRecord] = field(default_factory=list)
    expired: dict[str, datetime] = field(default_factory=dict)
    """When each Edge or Verdict expired, by id."""


class Stamp(NamedTuple):
    """How far a space has been read."""

    epoch: str
    revision: int = 0
    recorded: int = 0
    """When `revision` was recorded."""


class Index:
    """Items are numbered by row, in an order that depends on neither ids nor the store."""

    def __init__(self) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.embedder: str | None = None
        i4, i8 = np.int32, np.int64
        self.items = Table(
            sort=np.int8,
            space=np.int16,
            audience=i4,
            recorded=i8,
            said=i8,
            session=i4,  # 0 for none
            metadata=i4,
            length=np.float32,  # in terms
            embedded=np.bool_,
            firsthand=np.int8,  # 1 for a fact or a turn about its speaker, -1 for a reply
            # Of passages only.
            session_id=i4,
            position=i4,
            prompt=i4,  # the turn that a reply answers
            # The rest are of facts only.
            chunk=i4,
            kind=i4,
            of_another=np.bool_,  # its subject is not the user, nor anything of theirs
            event_start=i8,
            event_end=i8,
            importance=np.float32,
            weight=np.float32,  # importance times confidence
        )
        self.vectors = Table(vector=np.int8, row=np.intp, scale=np.float32)
        """An item may have several. `scale` is 1 / the vector's length."""
        self.postings = Postings(count=np.float32)
        self.claims_by_chunk, self.edges_by_slot = Postings(), Postings()
        # `interval` names an Edge in all its versions, as a Verdict does.
        shared = {
            "fact": i4,
            "audience": i4,
            "slot": i4,
            "recorded": i8,
            "expired": i8,
            "interval": i8,
        }
        self.edges = Table(
            **shared,
            start=i8,
            end=i8,
            about=i4,  # the entity that is its subject
            closer=i4,  # the fact that replaced or ended it
        )
        self.verdicts = Table(**shared, outcome=np.int8, rewords=np.bool_, words_from=i8)
        self.links = Table(fact=i4, other=i4)
        """EXTENDS and DERIVES."""
        self.overlays = Table(slot=i4, audience=i4, recorded=i8)
        self.marks = Table(fact=i4, audience=i4, recorded=i8, forgotten=np.bool_)
        self.aliases = Table(
            id=i4, source=i4, target=i4, merges=np.bool_, audience=i4, recorded=i8, expired=i8
        )
        self.graph = Graph()
        self.rows, self.edge_rows, self.verdict_rows, self.terms = (Codes() for _ in range(4))
        self.names, self.sessions, self.metadata = Codes([""]), Codes([""]), Codes(["{}"])
        self.audiences, self.spaces = Codes([TEAM]), Codes()
        # Records are kept as JSON, in a tenth of the memory that objects take.
        self.item_json: list[bytes] = []
        self.edge_json: list[bytes] = []
        self.json_bytes = 0

    def parts(self) -> dict[str, Any]:
        """All that it is made of, by name."""
        return {name: part for name, part in vars(self).items() if name != "graph"} | vars(
            self.graph
        )

    def copy(self) -> "Index":
        """One that can grow apart from this."""
        other = Index()
        for mine, theirs in (self, other), (self.graph, other.graph):
            vars(theirs).update((k, copy.copy(v)) for k, v in vars(mine).items() if k != "graph")
        return other

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        parts = self.parts().values()
        tables = sum(part.nbytes for part in parts if isinstance(part, Table))
        codes = sum(len(part) for part in parts if isinstance(part, Codes))
        return 20_000 + tables + codes * _BYTES_PER_CODE + self.json_bytes

    def chunk(self, row: int) -> ChunkRecord:
        return ChunkRecord.model_validate_json(self.item_json[row])

    def fact(self, row: int) -> FactRecord:
        return FactRecord.model_validate_json(self.item_json[row])

    def summary(self, row: int) -> SummaryRecord:
        return SummaryRecord.model_validate_json(self.item_json[row])

    def edge(self, row: int) -> EdgeRecord:
        return EdgeRecord.model_validate_json(self.edge_json[row])

    def add(self, changes: Changes) -> None:
        facts = filter(_is_a_statement, changes.facts)
        items: list[Item] = [*_recallable(changes.chunks), *facts, *changes.summaries]
        items = sorted(map(fit_for_a_prompt, items), key=_order)
        first = self.items.size
        for row, item in enumerate(items, first):
            self.rows[item.id] = row
        self.items.append([self._columns(item) for item in items])
        self.item_json += map(self._json, items)
        self._add_terms(items, first)
        self._add_vectors(items, first)
        self._find_prompts(first)
        claims = first + (self.items["sort"][first:] == CLAIM).nonzero()[0]
        self.claims_by_chunk.extend({"key": self.items["chunk"][claims], "row": claims})
        self.links.append(
            [
                {"fact": row, "other": self.rows[other]}
                for row, item in enumerate(items, first)
                if isinstance(item, FactRecord)
                for other in (item.extends, *item.premises)
                if other is not None and other in self.rows
            ]
        )
        stated = [(row, f) for row, f in enumerate(items, first) if isinstance(f, FactRecord)]
        self.graph.add_facts(stated, self.names)
        spelled = [pair for _, fact in stated for pair in names_in(fact)]
        spelled += [(alias.source, alias.name) for alias in changes.aliases]
        self.graph.add_names(spelled, self.names, self.terms)
        self._add_edges([fit_for_a_prompt(e) if e.outcome else e for e in changes.edges])
        self._add_verdicts(changes.verdicts)
        self._expire(changes.expired)
        self._add_overlays_marks_and_aliases(changes)

    def settle(self) -> None:
        """Call it after a run of `add`s."""
        self.graph.join_spaces(self.stamps.keys(), self.names)
        for part in self.parts().values():
            if isinstance(part, Postings):
                part.settle()

    def _json(self, record: Record) -> bytes:
        text = record.model_dump_json(exclude_defaults=True, exclude={"embedding", "embedded_by"})
        self.json_bytes += len(text) + 50
        return text.encode()

    def _row(self, item_id: str | None) -> int:
        return self.rows.get(item_id or "", NONE)

    def _columns(self, item: Item) -> dict[str, Any]:
        columns = {
            "space": self.spaces[item.space],
            "audience": self.audiences[item.audience],
            "recorded": micros(item.recorded_at),
            "said": micros(item.document_date),
            "session": self.sessions[item.session_uid or ""],
            "metadata": self.metadata[item.metadata],
            "chunk": NONE,
            "prompt": NONE,
        }
        if isinstance(item, ChunkRecord):
            told = item.role == "user" and any(map(is_firsthand, sentences(item.text)))
            return columns | {
                "sort": TURN if item.role == "user" else REPLY,
                "firsthand": told if item.role == "user" else -1,
                "session_id": self.names[item.session_id],
                "position": item.position,
            }
        if isinstance(item, SummaryRecord):
            return columns | {"sort": SUMMARY}
        return columns | {
            "sort": CLAIM if item.action == "assert" else ENDING,
            "firsthand": 1,
            "of_another": (item.subject or "user").partition("'s ")[0]
            not in ("user", item.speaker),
            "chunk": self._row(item.chunk_id),
            "kind": self.names[item.kind],
            "event_start": micros(min(item.event_date)) if item.event_date else 0,
            "event_end": micros(max(item.event_date_end)) if item.event_date else 0,
            "importance": item.importance,
            "weight": item.importance * item.confidence,
        }

    def _add_terms(self, items: Sequence[Item], first: int) -> None:
        counted = [Counter(terms(_searchable(item))) for item in items]
        self.items["length"][first:] = [counts.total() for counts in counted]
        self.postings.extend(
            {
                "key": [self.terms[term] for counts in counted for term in counts],
                "row": np.repeat(np.arange(first, self.items.size), [len(c) for c in counted]),
                "count": [count for counts in counted for count in counts.values()],
            }
        )

    def _add_vectors(self, items: Sequence[Item], first: int) -> None:
        found = [
            (row, base64.b64decode(vector))
            for row, item in enumerate(items, first)
            if not isinstance(item, SummaryRecord) and item.embedded_by == self.embedder
            for vector in (item.embedding or "").split()
        ]
        if found and not self.vectors.size:
            empty = np.zeros((0, len(found[0][1])), np.int8)
            self.vectors.replace(self.vectors.arrays() | {"vector": empty})
        width = self.vectors["vector"].shape[-1]
        if found := [(row, vector) for row, vector in found if len(vector) == width]:
            rows, vectors = map(list, zip(*found, strict=True))
            block = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, width)
            lengths = np.sqrt(np.einsum("ij,ij->i", block, block, dtype=np.int64))
            self.vectors.extend({"vector": block, "row": rows, "scale": 1 / lengths.clip(1)})
            self.items["embedded"][rows] = True

    def _find_prompts(self, first: int) -> None:
        """Link each new reply to the turn just before it."""
        sort, session, position = (self.items[name] for name in ("sort", "session", "position"))
        if len(replies := first + (sort[first:] == REPLY).nonzero()[0]):
            turns = ((sort == TURN) & np.isin(session, session[replies])).nonzero()[0]
            answered = {(session[row], position[row] + 1): row for row in turns}
            prompts = [answered.get((session[row], position[row]), NONE) for row in replies]
            self.items["prompt"][replies] = prompts

    def _add_edges(self, edges: list[EdgeRecord]) -> None:
        edges = [edge for edge in edges if edge.fact_id in self.rows]
        edges.sort(key=lambda edge: (edge.revision, edge.valid_from, self.rows[edge.fact_id]))
        first = self.edges.size
        self.edge_rows.update((edge.id, row) for row, edge in enumerate(edges, first))
        self.edge_json += map(self._json, edges)
        self.edges.append(
            [
                self._conclusion(edge)
                | {
                    "interval": self._interval(edge.fact_id, edge.valid_from),
                    "start": micros(edge.valid_from),
                    "end": micros(edge.valid_to),
                    "closer": self._row(edge.closed_by),
                    "about": self.names[edge.subject_id or ""],
                }
                for edge in edges
            ]
        )
        rows = np.arange(first, self.edges.size)
        self.edges_by_slot.extend({"key": self.edges["slot"][rows], "row": rows})

    def _add_verdicts(self, verdicts: list[VerdictRecord]) -> None:
        verdicts = [verdict for verdict in verdicts if verdict.fact_id in self.rows]
        self.verdict_rows.update((v.id, row) for row, v in enumerate(verdicts, self.verdicts.size))
        self.verdicts.append(
            [
                self._conclusion(verdict)
                | {
                    "interval": self._interval(verdict.by, verdict.edge_from),
                    "outcome": OUTCOMES.index(verdict.outcome),
                    "rewords": verdict.words_from is not None,
                    "words_from": micros(verdict.words_from) if verdict.words_from else 0,
                }
                for verdict in verdicts
            ]
        )

    def _conclusion(self, node: Conclusion) -> dict[str, int]:
        return {
            "fact": self.rows[node.fact_id],
            "audience": self.audiences[node.audience],
            "slot": self.names[node.slot],
            "recorded": micros(node.recorded_at),
            "expired": micros(node.expired_at),
        }

    def _interval(self, opener: str | None, start: datetime | None) -> int:
        return hash((self._row(opener), micros(start))) if start else 0

    def _expire(self, expired: dict[str, datetime]) -> None:
        for table, rows in (self.edges, self.edge_rows), (self.verdicts, self.verdict_rows):
            for i in expired.keys() & rows.keys():
                table["expired"][rows[i]] = micros(expired[i])

    def _add_overlays_marks_and_aliases(self, changes: Changes) -> None:
        self.overlays.append(
            [
                {
                    "slot": self.names[overlay.slot],
                    "audience": self.audiences[overlay.audience],
                    "recorded": micros(overlay.recorded_at),
                }
                for overlay in changes.overlays
            ]
        )
        self.marks.append(
            [
                {
                    "fact": self.rows[mark.fact_id],
                    "audience": self.audiences[mark.audience],
                    "recorded": micros(mark.recorded_at),
                    "forgotten": mark.forgotten,
                }
                for mark in sorted(changes.marks, key=lambda mark: mark.revision)
                if mark.fact_id in self.rows
            ]
        )
        for alias in changes.aliases:
            code, expired = self.names[alias.id], micros(alias.expired_at)
            if (known := self.aliases["id"] == code).any():
                self.aliases["expired"][known] = expired
            else:
                ends = {"source": self.names[alias.source], "target": self.names[alias.target]}
                times = {"recorded": micros(alias.recorded_at), "expired": expired}
                kind = {"merges": alias.merges, "audience": self.audiences[alias.audience]}
                self.aliases.append([{"id": code} | ends | times | kind])


def _order(item: Item) -> tuple[Any, ...]:
    if isinstance(item, ChunkRecord):
        return item.revision, 0, item.session_id, item.position, item.part
    if isinstance(item, SummaryRecord):
        return item.revision, 2, item.session_id
    triple = item.subject or "", item.predicate or "", item.value or ""
    return item.revision, 1, item.session_id or "", item.position, item.text, triple


def _is_a_statement(fact: FactRecord) -> bool:
    """A call to `end` or `retract` only acts on another fact. "I left Acme" was said."""
    told = fact.chunk_id is not None or fact.target_id is None
    return fact.action == "assert" or (fact.action == "end" and told)


def _recallable(chunks: list[ChunkRecord]) -> Iterator[ChunkRecord]:
    """The chunks without system prompts and without memory that was recalled into a turn."""
    spoken = sorted((chunk for chunk in chunks if chunk.role != "system"), key=_order)
    for _, group in itertools.groupby(spoken, lambda chunk: (chunk.session_uid, chunk.position)):
        parts = list(group)
        for chunk, text in zip(
            parts, parts_without_memory_blocks([part.text for part in parts]), strict=True
        ):
            if text.strip():
                yield chunk if text == chunk.text else chunk.model_copy(update={"text": text})


def _searchable(item: Item) -> str:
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
