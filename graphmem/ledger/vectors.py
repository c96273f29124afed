"""Vectors for what is written: made before a transaction, or added later if that failed."""

import logging
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from graphmem.errors import ConfigError, ModelError
from graphmem.language.redact import redact
from graphmem.ledger.write import Ledger, Write, lock
from graphmem.model import Receipt
from graphmem.protocols import Embedder
from graphmem.providers import embedders
from graphmem.providers.stored_vectors import encode, passage_text
from graphmem.store.base import Row, Runner, Store
from graphmem.store.head import read_head
from graphmem.store.paging import pages
from graphmem.store.records import SpaceRecord

log = logging.getLogger("graphmem")


@dataclass(frozen=True)
class Vectors:
    """Vectors by text. Text without one is left for later."""

    embedder: str | None = None
    by_text: Mapping[str, str] = field(default_factory=dict)

    def fields(self, write: Write, text: str | None) -> dict[str, Any]:
        """The record fields for a node whose embedded text is `text`, if it has any."""
        if text is None:
            return {}
        if text not in self.by_text:
            write.head.unembedded = True
            return {}
        if write.head.embedder not in (None, self.embedder):
            raise _another_embedder(write.head, self.embedder)
        write.head.embedder = self.embedder
        return {"embedding": self.by_text[text], "embedded_by": self.embedder}


@dataclass
class Embedding:
    """An embedder, or none. Its failure loses nothing: search goes on by words."""

    embedder: Embedder | None
    failed: bool = False
    _caught_up: set[str] = field(default_factory=set)
    """The spaces in which only texts that the model refuses were left, when it last worked."""

    def checked_head(self, store: Store, space: str) -> SpaceRecord:
        """A space's head, unless its vectors are another embedder's."""
        head = read_head(store, space)
        if self.embedder and not embedders.can_serve(self.embedder, head.embedder):
            raise _another_embedder(head, self.embedder.name)
        return head

    def vectors(
        self, ledger: Ledger, texts: Iterable[str | None], head: SpaceRecord | None = None
    ) -> Vectors:
        """For a write to the ledger's space. Give its checked `head`, if that has been read."""
        wanted = [text for text in dict.fromkeys(texts) if text is not None]
        if self.embedder is None or not wanted:
            return Vectors()
        recorded = None
        if isinstance(self.embedder, embedders.Named):  # No other kind depends on the space.
            recorded = (head or self.checked_head(ledger.store, ledger.space)).embedder
        try:
            model = embedders.for_space(self.embedder, recorded)
            found = dict(_accepted(encode(model, wanted)))
        except ModelError as error:
            self._note_failure(error)
            return Vectors()
        self.failed = False
        return Vectors(model.name, found)

    def fall_behind(self, space: str) -> None:
        """Call it before storing texts that are left for `catch_up`."""
        self._caught_up.discard(space)

    def catch_up(self, ledger: Ledger) -> None:
        """Embed what was stored without a vector, as while the embedder was failing."""
        if ledger.space not in self._caught_up:
            self._embed_missing(ledger)

    def flush(self, ledger: Ledger) -> list[Receipt]:
        """Try everything again. The receipts count what is still left, of what the author sees."""
        self._embed_missing(ledger)
        head = read_head(ledger.store, ledger.space)
        if self.embedder is None or not head.unembedded:
            return []
        left = Counter(
            row["sessionId"] or ""
            for _, rows in _missing(ledger.store, head, head.embedder or self.embedder.name)
            for row in rows
            if row["visibility"] == "team" or row["author"] == ledger.author
        )
        if left:
            log.warning("texts with no vector yet, found by their words alone: %d", left.total())
        return [Receipt(session_id=name, unembedded=n) for name, n in sorted(left.items())]

    def _embed_missing(self, ledger: Ledger) -> None:
        if self.embedder and self.checked_head(ledger.store, ledger.space).unembedded:
            try:
                _, refused = _fill(ledger, self.embedder, switch=False)
            except ModelError as error:
                self._note_failure(error)
            else:
                self._caught_up.update([ledger.space] if refused else [])

    def _note_failure(self, error: ModelError) -> None:
        if not self.failed:
            log.warning("%s. Searching by words alone; vectors will be added later", error)
        self.failed = True
        self._caught_up.clear()


def reindex(ledger: Ledger, embedder: Embedder) -> int:
    """Change the space's embedder, at which the old vectors stop counting. Returns how many new."""
    return _fill(ledger, embedder, switch=True)[0]


def _fill(ledger: Ledger, embedder: Embedder, *, switch: bool) -> tuple[int, int]:
    """Give a vector to whatever lacks one. Returns how many texts got one, and how many did not.

    It changes no belief, so it makes no revision, and it is safe to interrupt and repeat.
    """
    start = read_head(ledger.store, ledger.space)
    model = embedders.for_space(embedder, None if switch else start.embedder)
    count = refused = 0

    def save(vectors: list[dict[str, str]], complete_up_to: int | None, run: Runner) -> None:
        head = lock(run, start.id)
        if not switch and head.embedder not in (None, model.name):
            raise _another_embedder(head, model.name)
        run("write/vectors", rows=vectors, embedder=model.name)
        epoch = uuid.uuid4().hex if vectors or head.embedder != model.name else head.epoch
        state = {"unembedded": complete_up_to != head.revision, "epoch": epoch}
        run("write/embedder", space=start.id, embedder=model.name, **state)

    for last, rows in _missing(ledger.store, start, model.name):
        found: dict[str, str] = {}
        try:
            found.update(_accepted(encode(model, list(dict.fromkeys(r["text"] for r in rows)))))
        except ModelError:
            # A rate limit may allow only part of a page at each try.
            if found and not switch:
                ledger.store.write(partial(save, _by_id(rows, found), None))
            raise
        vectors = _by_id(rows, found)
        count, refused = count + len(vectors), refused + len(rows) - len(vectors)
        if vectors or last == start.revision:
            ledger.store.write(partial(save, vectors, None if refused else last))
    return count, refused


def _missing(store: Store, head: SpaceRecord, name: str) -> Iterator[tuple[int, list[Row]]]:
    """Page by page: the last revision read, and what lacks a vector, with the text to embed."""
    for last, rows in pages(store, "read/unembedded", head, embedder=name):
        stored = ((row["role"], redact(row["text"])) for row in rows)  # Rules may have changed.
        texts = (passage_text(role, text) if role else text for role, text in stored)
        yield last, [row | {"text": text} for row, text in zip(rows, texts, strict=True) if text]


def _by_id(rows: list[Row], found: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"id": r["id"], "embedding": found[r["text"]]} for r in rows if r["text"] in found]


def _accepted(encoded: Iterable[tuple[str, str | ModelError]]) -> Iterator[tuple[str, str]]:
    """The texts that got vectors. The first that did not is logged, without its words."""
    warned = False
    for text, result in encoded:
        if isinstance(result, str):
            yield text, result
        elif not warned:
            log.warning("%s for one text, however it was cut. It is found by its words", result)
            warned = True


def _another_embedder(head: SpaceRecord, name: str | None) -> ConfigError:
    return ConfigError(
        f"space {head.id!r} was embedded with {head.embedder!r}, not {name!r}: use that "
        "embedder, search by words alone (embedder=False, or --embedder none), or change it "
        "with `graphmem reindex`"
    )
