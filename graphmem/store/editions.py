"""The editions of documents, and when each passage was part of its document.

A document is a session whose turns are every passage that it has ever had, each stored once. An
edition lists some of them. It is a chunk with no text at the position `CONTENTS`, so it is
exported, erased and fed to the index with the rest of its session.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from graphmem.store.base import Runner
from graphmem.store.records import ChunkRecord, FactRecord
from graphmem.temporal.claims import FOREVER, Span

CONTENTS = -1


class Editions:
    """Those of one document. Each is in force until the next by date; a tie goes to the later."""

    def __init__(self, editions: Iterable[ChunkRecord]) -> None:
        self.all = sorted(editions, key=lambda edition: (edition.document_date, edition.revision))

    def at(self, moment: datetime) -> ChunkRecord | None:
        return next((e for e in reversed(self.all) if e.document_date <= moment), None)

    def spans(self, passage: int) -> tuple[Span, ...]:
        """When a passage was in force."""
        spans: list[Span] = []
        for start, end in (self._spans[edition.id] for edition in self._listing[passage]):
            if start < end:
                spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
        return tuple(spans)

    def as_published(self, passage: int, moment: datetime) -> dict[str, object]:
        """The date of a passage's first edition, and the metadata of its latest by `moment`."""
        if not (editions := self._listing[passage]):
            return {}
        latest = next((e for e in reversed(editions) if e.document_date <= moment), editions[0])
        return {"document_date": editions[0].document_date, "metadata": latest.metadata}

    @cached_property
    def _spans(self) -> dict[str, Span]:
        dates = [*(edition.document_date for edition in self.all), FOREVER]
        return {edition.id: span for edition, span in zip(self.all, pairwise(dates), strict=True)}

    @cached_property
    def _listing(self) -> dict[int, list[ChunkRecord]]:
        listing = defaultdict(list)
        for edition in self.all:
            for passage in set(edition.passages or ()):
                listing[passage].append(edition)
        return listing


class Documents(dict[str | None, Editions]):
    """The editions recorded by `known_at`, by their session's uid. Each is read on first use."""

    def __init__(self, run: Runner, known_at: datetime) -> None:
        self._run, self._known_at = run, known_at

    def __missing__(self, uid: str | None) -> Editions:
        self.load([uid])
        return self[uid]

    def load(self, uids: Iterable[str | None]) -> None:
        """Read several at once."""
        if found := {uid: list[ChunkRecord]() for uid in uids if uid not in self}:
            wanted = {"uids": list(found), "position": CONTENTS, "knownAt": self._known_at}
            for row in self._run("read/editions", **wanted):
                found[row["edition"]["sessionUid"]].append(ChunkRecord(**row["edition"]))
            self.update((uid, Editions(editions)) for uid, editions in found.items())

    def spans(self, fact: FactRecord) -> tuple[Span, ...] | None:
        """None for a fact that is not a document's."""
        return None if fact.passage is None else self[fact.session_uid].spans(fact.passage)

    def bring_up_to(self, moment: datetime, facts: Iterable[FactRecord]) -> None:
        """A fact outlasts the edition that it was stored with, so a reader's copy is amended."""
        passages = [(fact, fact.passage) for fact in facts if fact.passage is not None]
        self.load(fact.session_uid for fact, _ in passages)
        for fact, passage in passages:
            vars(fact).update(self[fact.session_uid].as_published(passage, moment))
