"""What the spaces of one `Memory` share: the store, the models and the caches."""

import logging
import os
import threading
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from graphmem.background import Background
from graphmem.errors import ConfigError, ModelError, StoreError
from graphmem.ingest import vocabulary as vocabularies
from graphmem.ledger.vectors import Vectors, check_embedder, fill
from graphmem.ledger.write import Ledger
from graphmem.model import Fact, Hit
from graphmem.protocols import Embedder, Extractor
from graphmem.providers import embedders, stored_vectors
from graphmem.query.housekeeping import record_use
from graphmem.query.scope import Scope
from graphmem.settings import Settings
from graphmem.store.base import Store
from graphmem.store.connect import connect
from graphmem.store.head import now, read_head
from graphmem.store.reading import Reading
from graphmem.store.records import SpaceRecord

if TYPE_CHECKING:
    from graphmem.ingest.pipeline import Pipeline
    from graphmem.providers.chat import Chat
    from graphmem.search.searcher import Recall

log = logging.getLogger("graphmem")

LLMChoice = str | Extractor | Literal[False] | None
EmbedderChoice = str | Embedder | Literal[False] | None
_USE_DELAY_SECONDS = 30
_REVISIONS_A_PAGE = 500


def is_off(choice: object) -> bool:
    """Whether a setting asks for no model."""
    return str(choice).lower() in ("none", "off", "false", "offline", "0")


def load_embedder(choice: EmbedderChoice) -> Embedder | None:
    choice = (Settings().embedder or embedders.DEFAULT) if choice is None else choice
    if is_off(choice):
        return None
    if isinstance(choice, str):
        return embedders.load(choice)
    if not isinstance(choice, Embedder):
        raise ConfigError("embedder must be a name, False, or an object with `name` and `embed`")
    return choice


class Engine:
    def __init__(
        self,
        store: str | os.PathLike[str] | None,
        llm: LLMChoice,
        embedder: EmbedderChoice,
        reranker: str | None,
        vocabulary: str | os.PathLike[str] | None,
    ) -> None:
        settings = Settings()
        llm = settings.llm if llm is None else llm
        self._llm = None if not llm or is_off(llm) else llm
        if self._llm is not None and not isinstance(self._llm, str | Extractor):
            raise ConfigError("llm must be a model's name, False, or an object with `extract`")
        self.embedder = load_embedder(embedder)
        self._reranker = reranker or settings.reranker
        vocabulary = vocabulary or settings.vocabulary
        self.vocabulary = vocabularies.load(None if vocabulary is None else os.fspath(vocabulary))
        self.background = Background()
        self.embedder_failed = False
        self._lock = threading.Lock()
        self._recall: Recall | None = None
        self._used: dict[str, dict[str, datetime]] = defaultdict(dict)
        self._store: Store | None = connect(settings.store if store is None else store)

    @property
    def store(self) -> Store:
        if self._store is None:
            raise StoreError("this Memory is closed")
        return self._store

    def head(self, space: str) -> SpaceRecord:
        head = read_head(self.store, space)
        check_embedder(head, self.embedder.name if self.embedder else None)
        return head

    @cached_property
    def chat(self) -> "Chat | None":
        """The model that was named, if one was."""
        from graphmem.providers.chat import Chat

        return Chat(self._llm) if isinstance(self._llm, str) else None

    @cached_property
    def extractor(self) -> Extractor:
        if isinstance(self._llm, Extractor):
            return self._llm
        if self._llm and self.chat:
            from graphmem.ingest.llm import LLMExtractor

            return LLMExtractor(self.chat)
        from graphmem.ingest.offline import OfflineExtractor

        log.info("no LLM is named, so facts are extracted offline, by patterns")
        return OfflineExtractor()

    @property
    def recall(self) -> "Recall":
        with self._lock:
            if self._recall is None:
                from graphmem.search.searcher import Recall

                self._recall = Recall(self.embedder, self._reranker)
            return self._recall

    def written(self, scope: Scope) -> None:
        """Call it after a write, with the writer's view of the result."""
        if recall := self._recall:
            recall.refresh(scope)

    def pipeline(self, ledger: Ledger) -> "Pipeline":
        from graphmem.ingest.pipeline import Pipeline

        related = self._related if self._llm else None
        return Pipeline(
            ledger,
            self.extractor,
            self.vocabulary,
            self.embed,
            stored_vectors.passage_text,
            related,
        )

    def _related(self, reading: Reading, text: str, limit: int) -> list[Fact]:
        scope = Scope(self.store, reading.head, reading.reader, now(reading.head), reading.known_at)
        return self.recall.related(scope, text, limit=limit)

    def embed(self, texts: Iterable[str | None]) -> Vectors:
        """Vectors for the texts, or none if the embedder fails: nothing is lost by that."""
        wanted = [text for text in dict.fromkeys(texts) if text is not None]
        if self.embedder is None or not wanted:
            return Vectors()
        try:
            encoded = stored_vectors.encode(self.embedder, wanted)
        except ModelError as error:
            if not self.embedder_failed:
                log.warning("%s. Searching by words alone; vectors will be added later", error)
            self.embedder_failed = True
            return Vectors()
        self.embedder_failed = False
        return Vectors(self.embedder.name, dict(zip(wanted, encoded, strict=True)))

    def embed_missing(self, ledger: Ledger, embedder: Embedder, *, switch: bool = False) -> int:
        """Give a vector to whatever lacks one from this embedder. Safe to interrupt and repeat."""
        head, count = read_head(self.store, ledger.space), 0
        for first in range(1, head.revision + 1, _REVISIONS_A_PAGE):
            last = min(first + _REVISIONS_A_PAGE - 1, head.revision)
            rows = self.store.read(
                "read/unembedded",
                space=ledger.space,
                first=first,
                last=last,
                embedder=embedder.name,
            )
            texts = {
                row["id"]: stored_vectors.passage_text(row["role"], row["text"])
                if row["role"]
                else row["text"]
                for row in rows
            }
            wanted = {i: text for i, text in texts.items() if text is not None}
            encoded = stored_vectors.encode(embedder, list(wanted.values()))
            vectors = [{"id": i, "embedding": e} for i, e in zip(wanted, encoded, strict=True)]
            finished = last == head.revision
            if vectors or finished:
                fill(
                    ledger,
                    embedder.name,
                    vectors,
                    done_at=last if finished else None,
                    switch=switch,
                )
            count += len(vectors)
        return count

    def use_embedder(self, embedder: Embedder) -> None:
        with self._lock:
            recall, self._recall, self.embedder = self._recall, None, embedder
        if recall:
            recall.close()

    def note_use(self, space: str, hits: Iterable[Hit]) -> None:
        """Remember that superseded facts were recalled, so that `forget` spares them."""
        if ids := [h.fact.id for h in hits if h.fact and h.fact.status in ("replaced", "ended")]:
            with self._lock:
                if not self._used:
                    self.background.later("use", _USE_DELAY_SECONDS, self.save_use)
                self._used[space].update(dict.fromkeys(ids, datetime.now(UTC)))

    def save_use(self) -> None:
        with self._lock:
            used, self._used = self._used, defaultdict(dict)
        for space, times in used.items():
            record_use(Ledger(self.store, space, None), times)

    def close(self) -> None:
        if self._store is None:
            return
        self.background.close()
        try:
            self.save_use()
        except StoreError as error:
            log.warning("%s", error)
        if self._recall:
            self._recall.close()
        if chat := vars(self).get("chat"):
            chat.close()
        store, self._store = self._store, None
        store.close()
