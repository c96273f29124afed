"""Vectors for what is written: made before a transaction, or added later if that failed."""

import logging
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from graphmem.errors import ConfigError, ModelError
from graphmem.ledger.write import Ledger, Write, lock
from graphmem.protocols import Embedder
from graphmem.providers.stored_vectors import encode, passage_text
from graphmem.store.base import Runner, Store
from graphmem.store.head import read_head
from graphmem.store.records import SpaceRecord

log = logging.getLogger("graphmem")

_REVISIONS_A_PAGE = 500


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
        _check_embedder(write.head, self.embedder)
        write.head.embedder = self.embedder
        return {"embedding": self.by_text[text], "embedded_by": self.embedder}


@dataclass
class Embedding:
    """An embedder, or none. Its failure loses nothing: search goes on by words."""

    embedder: Embedder | None
    failed: bool = False

    def checked_head(self, store: Store, space: str) -> SpaceRecord:
        """A space's head, unless its vectors are another embedder's."""
        head = read_head(store, space)
        _check_embedder(head, self.embedder.name if self.embedder else None)
        return head

    def vectors(self, texts: Iterable[str | None]) -> Vectors:
        wanted = [text for text in dict.fromkeys(texts) if text is not None]
        if self.embedder is None or not wanted:
            return Vectors()
        try:
            encoded = encode(self.embedder, wanted)
        except ModelError as error:
            self._note_failure(error)
            return Vectors()
        self.failed = False
        return Vectors(self.embedder.name, dict(zip(wanted, encoded, strict=True)))

    def catch_up(self, ledger: Ledger) -> None:
        """Embed what was stored while the embedder was failing."""
        try:
            if self.embedder and self.checked_head(ledger.store, ledger.space).unembedded:
                embed_missing(ledger, self.embedder)
        except ModelError as error:
            self._note_failure(error)

    def _note_failure(self, error: ModelError) -> None:
        if not self.failed:
            log.warning("%s. Searching by words alone; vectors will be added later", error)
        self.failed = True


def embed_missing(ledger: Ledger, embedder: Embedder, *, switch: bool = False) -> int:
    """Give a vector to whatever lacks one from this embedder, and return how many did.

    It changes no belief, so it makes no revision, and it is safe to interrupt and repeat. `switch`
    changes the space's embedder, at which the vectors of the old one stop counting.
    """
    store, space, name = ledger.store, ledger.space, embedder.name
    revision, count = read_head(store, space).revision, 0

    def save(rows: list[dict[str, str]], up_to: int, run: Runner) -> None:
        head = lock(run, space)
        if not switch:
            _check_embedder(head, name)
        run("write/vectors", rows=rows, embedder=name)
        state = {"unembedded": up_to != head.revision, "epoch": uuid.uuid4().hex}
        run("write/embedder", space=space, embedder=name, **state)

    for first in range(1, revision + 1, _REVISIONS_A_PAGE):
        last = min(first + _REVISIONS_A_PAGE - 1, revision)
        rows = store.read("read/unembedded", space=space, first=first, last=last, embedder=name)
        texts = {
            r["id"]: passage_text(r["role"], r["text"]) if r["role"] else r["text"] for r in rows
        }
        wanted = {i: text for i, text in texts.items() if text is not None}
        encoded = encode(embedder, list(wanted.values()))
        vectors = [{"id": i, "embedding": e} for i, e in zip(wanted, encoded, strict=True)]
        if vectors or last == revision:
            store.write(partial(save, vectors, last))
        count += len(vectors)
    return count


def _check_embedder(head: SpaceRecord, name: str | None) -> None:
    if name and head.embedder not in (None, name):
        raise ConfigError(
            f"space {head.id!r} was embedded with {head.embedder!r}, not {name!r}: use that "
            "embedder, search by words alone (embedder=False, or --embedder none), or change it "
            "with `graphmem reindex`"
        )
