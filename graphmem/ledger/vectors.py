"""Which embedder a space uses, and giving vectors to text that has none."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from graphmem.errors import ConfigError
from graphmem.ledger.write import Ledger, Write, lock
from graphmem.store.base import Runner
from graphmem.store.records import SpaceRecord


def check_embedder(head: SpaceRecord, name: str | None) -> None:
    if name and head.embedder not in (None, name):
        raise ConfigError(
            f"space {head.id!r} was embedded with {head.embedder!r}, not {name!r}: use that "
            "embedder, search by words alone (embedder=False, or --embedder none), or change it "
            "with `graphmem reindex`"
        )


@dataclass(frozen=True)
class Vectors:
    """Vectors by text, made before the transaction. Text without one is left for later."""

    embedder: str | None = None
    by_text: Mapping[str, str] = field(default_factory=dict)

    def fields(self, write: Write, text: str | None) -> dict[str, Any]:
        """The record fields for a node whose embedded text is `text`, if it has any."""
        if text is None:
            return {}
        if text not in self.by_text:
            write.head.unembedded = True
            return {}
        check_embedder(write.head, self.embedder)
        write.head.embedder = self.embedder
        return {"embedding": self.by_text[text], "embedded_by": self.embedder}


def fill(
    ledger: Ledger, embedder: str, rows: list[dict[str, Any]], *, done_at: int | None, switch: bool
) -> None:
    """Store vectors made afterwards. This changes no belief, so it makes no revision.

    `done_at` is the revision up to which nothing is now missing. `switch` changes the space's
    embedder, at which the vectors of the old one stop counting.
    """

    def transaction(run: Runner) -> None:
        head = lock(run, ledger.space)
        if not switch:
            check_embedder(head, embedder)
        run("write/vectors", rows=rows, embedder=embedder)
        run(
            "write/embedder",
            space=ledger.space,
            embedder=embedder,
            unembedded=done_at != head.revision,
            epoch=uuid.uuid4().hex,
        )

    ledger.store.write(transaction)
