"""What the spaces of one `Memory` share: the store, the models and the caches."""

import logging
import os
import sys
import weakref
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from graphmem import forks
from graphmem.background import Background
from graphmem.errors import ConfigError, InputError, StoreError
from graphmem.ingest import vocabulary as vocabularies
from graphmem.ingest.resuming import Resumer
from graphmem.ledger.forgetting import UseLog
from graphmem.ledger.opening import open_store
from graphmem.ledger.vectors import Embedding, reindex
from graphmem.ledger.write import Ledger
from graphmem.model import Hit
from graphmem.protocols import Embedder, Extractor
from graphmem.providers import embedders
from graphmem.providers.chat import Chat
from graphmem.query.scope import Scope
from graphmem.store.base import Store
from graphmem.store.records import SpaceRecord

if TYPE_CHECKING:
    from graphmem.ingest.pipeline import Pipeline
    from graphmem.search.searcher import Searcher

log = logging.getLogger("graphmem")

LLMChoice = str | Chat | Extractor | Literal[False] | None
EmbedderChoice = str | Embedder | Literal[False] | None
_USE_DELAY_SECONDS = 30
_CLOSING_SECONDS = 20
_engines: "weakref.WeakValueDictionary[int, Engine]" = weakref.WeakValueDictionary()


def is_off(choice: object) -> bool:
    """Whether a setting asks for no model."""
    return str(choice).lower() in ("none", "off", "false", "offline", "0")


def load_embedder(choice: EmbedderChoice) -> Embedder | None:
    from graphmem.settings import Settings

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
        space: str,
        llm: LLMChoice,
        embedder: EmbedderChoice,
        reranker: str | None,
        vocabulary: vocabularies.VocabularyChoice,
        resume: bool,
    ) -> None:
        from graphmem.settings import Settings

        settings = Settings()
        llm = settings.llm if llm is None else llm
        self._offline_by_choice = llm is False or (isinstance(llm, str) and is_off(llm))
        self._llm = None if not llm or is_off(llm) else llm
        if self._llm is not None and not isinstance(self._llm, str | Chat | Extractor):
            raise ConfigError("llm must be a name, a Chat, False, or an object with `extract`")
        self.embedding = Embedding(load_embedder(embedder))
        self._reranker = reranker or settings.reranker
        self.vocabulary = vocabularies.load(vocabulary or settings.vocabulary)
        self.background = Background()
        self._resumer = Resumer(self.background, offline=self._llm is None) if resume else None
        self._lock = forks.Lock()
        self._searcher: Searcher | None = None
        self._use_log = UseLog()
        self._store: Store | None = open_store(settings.store if store is None else store)
        try:
            self.head(space)  # Refuses a space that another embedder has filled.
        except BaseException:
            self._store.close()
            raise
        _engines[id(self)] = self

    @property
    def store(self) -> Store:
        if self._store is None:
            raise StoreError("this Memory is closed")
        return self._store

    def head(self, space: str) -> SpaceRecord:
        """Every use of a space starts here."""
        head = self.embedding.checked_head(self.store, space)
        if self._resumer:
            self._resumer.notice(self.store, head, self._resume)
        return head

    def _resume(self, space: str) -> None:
        from graphmem.ingest.bulk import Bulk

        ledger = Ledger(self.store, space, None)
        self.embedding.catch_up(ledger)
        Bulk(self.pipeline(ledger), 1, None).resume()

    @cached_property
    def chat(self) -> "Chat | None":
        """The model that was named, if one was."""
        if isinstance(self._llm, str):
            return Chat(self._llm)
        return self._llm if isinstance(self._llm, Chat) else None

    @cached_property
    def extractor(self) -> Extractor:
        if isinstance(self._llm, Extractor):
            return self._llm
        if self._llm and self.chat:
            from graphmem.ingest.llm import LLMExtractor

            return LLMExtractor(self.chat)
        from graphmem.ingest.offline import OfflineExtractor

        log.info("no LLM is named, so facts are extracted offline, by patterns")
        if self.vocabulary.instructions:
            log.warning("the vocabulary's instructions are for a model, and none is named")
        return OfflineExtractor()

    @property
    def searcher(self) -> "Searcher":
        with self._lock:
            if self._searcher is None:
                from graphmem.search.searcher import Searcher

                self._searcher = Searcher(self.embedding.embedder, self._reranker)
            return self._searcher

    def written(self, scope: Scope) -> None:
        """Call it after a write, with the writer's view of the result."""
        if searcher := self._searcher:
            searcher.refresh(scope)

    def drop_caches(self, space: str) -> None:
        """For an erasure: no `Memory` of this process keeps the space's index."""
        self.searcher.drop(self.store, space)
        for engine in filter(None, (ref() for ref in _engines.valuerefs())):
            store, searcher = engine._store, engine._searcher
            if searcher and store and store.address == self.store.address:
                searcher.drop(store, space)

    def pipeline(self, ledger: Ledger) -> "Pipeline":
        from graphmem.ingest.pipeline import Pipeline

        uses_model = self._llm is not None
        return Pipeline(
            ledger,
            self.extractor,
            uses_model,
            uses_model or self._offline_by_choice,
            self.vocabulary,
            self.embedding,
            self.searcher if uses_model else self._searcher,
            self.background,
        )

    def reindex(self, ledger: Ledger, choice: EmbedderChoice) -> int:
        embedder = load_embedder(choice)
        if embedder is None:
            raise InputError("name the embedder to reindex with")
        count = reindex(ledger, embedder)
        with self._lock:
            searcher, self._searcher, self.embedding.embedder = self._searcher, None, embedder
        if searcher:
            searcher.close()
        return count

    def note_use(self, hits: Iterable[Hit]) -> None:
        """Remember that superseded facts were recalled, so that `forget` spares them."""
        if self._use_log.note(hits):
            self.background.later("use", _USE_DELAY_SECONDS, self.save_use)

    def save_use(self) -> None:
        self._use_log.save(self.store)

    def close(self) -> None:
        if self._store is None:
            return
        interrupted = isinstance(sys.exception(), KeyboardInterrupt)
        try:
            self.background.close(0 if interrupted else _CLOSING_SECONDS)
        finally:
            self._release()

    def _release(self) -> None:
        try:
            self.save_use()
        except StoreError as error:
            log.warning("%s", error)
        if self._searcher:
            self._searcher.close()
        if isinstance(self._llm, str) and (chat := vars(self).get("chat")):
            chat.close()
        store, self._store = self.store, None
        store.close()
