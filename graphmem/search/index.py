"""A space's passages, facts, summaries, Edges and Verdicts, over all time and for every reader.

The index is derived from the graph and only grows. `visible.Visible` picks out of it what one
reader sees at one moment. Spaces that are read together have one index.
"""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np
from pydantic_core import from_json, to_json

from graphmem.language.redact.fields import Redactor, fit_for_a_prompt
from graphmem.language.sentences import sentences
from graphmem.language.words import is_firsthand, terms
from graphmem.query.status import Interval
from graphmem.search.changes import Changes, EdgeRow
from graphmem.search.graph import Graph, names_in
from graphmem.search.items import Item, is_a_statement, recallable, row_order, searchable
from graphmem.search.strings import Codes, PackedCodes, Texts
from graphmem.search.tables import Array, Postings, Table, micros, moment
from graphmem.store.records import (
    TEAM,
    ChunkRecord,
    FactRecord,
    SummaryRecord,
    VerdictRecord,
)
from graphmem.temporal.verdicts import Outcome

# What an item is. A turn is a person's or a document's; a reply is an assistant's or a tool's.
TURN, REPLY, SUMMARY, CLAIM, ENDING = range(5)
OUTCOMES: tuple[Outcome | None, ...] = (None, *get_args(Outcome))
NONE = -1
T = TypeVar("T")
_MOST_UNPACKED_BYTES = 16 * 2**20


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
            document=np.bool_,  # a document's passage or fact
            position=i4,  # of a passage, or of the one that a document's fact is from
            # Of passages only.
            session_id=i4,
            prompt=i4,  # the turn that a reply answers
            # The rest are of facts only.
            chunk=i4,
            record=i4,  # 0 for none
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
        self.editions = Table(
            session=i4, audience=i4, recorded=i8, said=i8, utc_offset=i4, metadata=i4, title=i4
        )
        self.contents = Table(edition=i4, passage=i8)
        self.versions = Table(record=i4, audience=i4, recorded=i8, said=i8, metadata=i4)
        """Of records."""
        self.graph = Graph()
        self.rows, self.edge_rows, self.verdict_rows, self.terms = (PackedCodes() for _ in range(4))
        self.names, self.sessions = PackedCodes([""]), PackedCodes([""])
        self.metadata = Codes(["{}"])
        self.audiences, self.spaces = Codes([TEAM]), Codes()
        # Records are kept as JSON, in a tenth of the memory that objects take.
        self.item_json, self.edge_json = Texts(), Texts()

    def parts(self, kind: type[T]) -> dict[str, T]:
        """All that it is made of that is of one kind, by name."""
        return dict(_parts(self, kind, ""))

    def pack(self, over: int = -1) -> None:
        """Leave its many strings in tables alone: those of each kind that take `over` bytes."""
        for codes in self.parts(PackedCodes).values():
            if codes.unpacked_bytes > over:
                codes.pack()

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        tables = sum(table.nbytes for table in self.parts(Table).values())
        return 48_000 + tables + sum(c.unpacked_bytes for c in self.parts(PackedCodes).values())

    def chunk(self, row: int) -> ChunkRecord:
        return ChunkRecord.model_validate_json(self.item_json[row])

    def fact(self, row: int) -> FactRecord:
        return FactRecord.model_validate_json(self.item_json[row])

    def said_in(self, row: int) -> tuple[str, str | None]:
        """A fact's text and value, in half the time that its record takes."""
        fields = from_json(self.item_json[row])
        return fields["text"], fields.get("value")

    def with_term(self, term: str) -> tuple[Array, Array]:
        """The rows of the items that have a term, and how often each has it."""
        places = self.postings.find(self.terms.get(term, NONE))
        return self.postings["row"][places].astype(np.intp), self.postings["count"][places]

    def summary(self, row: int) -> SummaryRecord:
        return SummaryRecord.model_validate_json(self.item_json[row])

    def edge(self, row: int) -> Interval:
        start, end = moment(self.edges["start"].item(row)), moment(self.edges["end"].item(row))
        return Interval(start, end, *from_json(self.edge_json[row]))

    def add(self, changes: Changes) -> None:
        facts = filter(is_a_statement, changes.facts)
        items: list[Item] = [*recallable(changes.chunks), *facts, *changes.summaries]
        items = sorted(map(fit_for_a_prompt, items), key=row_order)
        first = self.items.size
        self.rows.extend(item.id for item in items)
        self.items.append([self._columns(item) for item in items])
        self.item_json.extend([_json(item) for item in items])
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
        self._add_edges(changes.edges)
        self._add_verdicts(changes.verdicts)
        self._expire(changes.expired)
        self._add_overlays_marks_and_aliases(changes)
        self._add_editions([chunk for chunk in changes.chunks if chunk.passages is not None])
        notes = (fact for fact in changes.facts if fact.version)
        self.versions.append([self._columns(note) for note in notes])
        self.pack(over=_MOST_UNPACKED_BYTES)

    def settle(self) -> None:
        """Call it after a run of `add`s."""
        self.graph.join_spaces(self.stamps.keys(), self.names)
        for postings in self.parts(Postings).values():
            postings.settle()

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
            told = item.role == "document" or (
                item.role == "user" and any(map(is_firsthand, sentences(item.text)))
            )
            is_a_reply = item.role not in ("user", "document")
            return columns | {
                "sort": REPLY if is_a_reply else TURN,
                "firsthand": -1 if is_a_reply else told,
                "document": item.role == "document",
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
            "document": item.passage is not None,
            "position": item.passage or 0,
            "chunk": self._row(item.chunk_id),
            "record": self.names[item.record or ""],
            "kind": self.names[item.kind],
            "event_start": micros(min(item.event_date)) if item.event_date else 0,
            "event_end": micros(max(item.event_date_end)) if item.event_date else 0,
            "importance": item.importance,
            "weight": item.importance * item.confidence,
        }

    def _add_terms(self, items: Sequence[Item], first: int) -> None:
        counted = [Counter(terms(searchable(item))) for item in items]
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
            self.vectors.replace(self.vectors.arrays() | {"vector": empty}, 0)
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

    def _add_edges(self, edges: list[EdgeRow]) -> None:
        if not (edges := [edge for edge in edges if edge.fact_id in self.rows]):
            return
        given: Any = EdgeRow._make(zip(*edges, strict=True))  # A tuple for each field.
        facts, starts = [self.rows[i] for i in given.fact_id], _times(given.valid_from)
        columns: dict[str, Any] = {
            "fact": facts,
            "audience": [self.audiences[audience] for audience in given.audience],
            "slot": [self.names[slot] for slot in given.slot],
            "recorded": _times(given.recorded_at),
            "expired": _times(given.expired_at),
            "interval": list(map(hash, zip(facts, starts.tolist(), strict=True))),
            "start": starts,
            "end": _times(given.valid_to),
            "closer": [self._row(i) for i in given.closed_by],
            "about": [self.names[i or ""] for i in given.subject_id],
        }
        order, first = (
            np.lexsort([columns[k] for k in ("fact", "start", "recorded")]),
            self.edges.size,
        )
        self.edges.extend({name: np.array(column)[order] for name, column in columns.items()})
        edges = [edges[at] for at in order.tolist()]
        self.edge_rows.extend(edge.id for edge in edges)
        self.edge_json.extend(
            [
                to_json(
                    (e.closed_as, e.subject, e.outcome and Redactor().text("outcome", e.outcome))
                )
                for e in edges
            ]
        )
        rows = np.arange(first, self.edges.size)
        self.edges_by_slot.extend({"key": self.edges["slot"][rows], "row": rows})

    def _add_verdicts(self, verdicts: list[VerdictRecord]) -> None:
        verdicts = [verdict for verdict in verdicts if verdict.fact_id in self.rows]
        self.verdict_rows.extend(verdict.id for verdict in verdicts)
        self.verdicts.append(
            [
                {
                    "fact": self.rows[verdict.fact_id],
                    "audience": self.audiences[verdict.audience],
                    "slot": self.names[verdict.slot],
                    "recorded": micros(verdict.recorded_at),
                    "expired": micros(verdict.expired_at),
                    "interval": hash((self._row(verdict.by), micros(verdict.edge_from)))
                    if verdict.edge_from
                    else 0,
                    "outcome": OUTCOMES.index(verdict.outcome),
                    "rewords": verdict.words_from is not None,
                    "words_from": micros(verdict.words_from) if verdict.words_from else 0,
                }
                for verdict in verdicts
            ]
        )

    def _expire(self, expired: dict[str, int]) -> None:
        for table, rows in (self.edges, self.edge_rows), (self.verdicts, self.verdict_rows):
            for i, time in expired.items():
                if (row := rows.get(i)) is not None:
                    table["expired"][row] = time

    def _add_editions(self, editions: list[ChunkRecord]) -> None:
        for edition in editions:
            columns = self._columns(edition) | {"utc_offset": edition.utc_offset}
            columns["title"] = NONE if edition.title is None else edition.title
            keys = passage_key(columns["session"], np.array(edition.passages, np.int64))
            self.contents.extend({"edition": [self.editions.size] * len(keys), "passage": keys})
            self.editions.append([columns])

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
            known, code = alias.id in self.names, self.names[alias.id]
            expired = micros(alias.expired_at)
            if known:
                self.aliases["expired"][self.aliases["id"] == code] = expired
            else:
                ends = {"source": self.names[alias.source], "target": self.names[alias.target]}
                times = {"recorded": micros(alias.recorded_at), "expired": expired}
                kind = {"merges": alias.merges, "audience": self.audiences[alias.audience]}
                self.aliases.append([{"id": code} | ends | times | kind])


def _parts(whole: object, kind: type[T], prefix: str) -> Iterator[tuple[str, T]]:
    for name, part in vars(whole).items():
        if isinstance(part, kind):
            yield prefix + name, part
        elif isinstance(part, Graph | Texts | PackedCodes):
            yield from _parts(part, kind, f"{prefix}{name}.")


def _json(item: Item) -> bytes:
    return item.model_dump_json(
        exclude={"embedding", "embedded_by"}, exclude_defaults=True
    ).encode()


def _times(texts: Sequence[str]) -> Array:
    return np.array([text.rstrip("Z") for text in texts], "datetime64[us]").astype(np.int64)


def passage_key(session: Array | int, position: Array) -> Array:
    """One number for each of a document's passages."""
    keys: Array = np.asarray(session, np.int64) << 32 | position
    return keys
