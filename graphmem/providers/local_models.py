"""Embedders and rerankers that sentence-transformers runs, on a GPU if there is one."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphmem import forks
from graphmem.errors import ConfigError
from graphmem.providers.embedder_spec import EmbedderSpec
from graphmem.providers.embedding_model import EmbeddingModel, Lazy

_RERANKED_CHARS = 1000
_RERANKED_BATCH = 4
"""A batch is padded to its longest text, so on a CPU small ones take half the time."""

_running = forks.Lock()
"""Embedders share loaded models, whose tokenizers are for one thread at a time."""
_loaded: dict[tuple[str, str | None], Lazy[Any]] = {}


class LocalEmbedder(EmbeddingModel):
    def __init__(self, spec: EmbedderSpec) -> None:
        self.name, self._spec = str(spec), spec
        self._model = _shared(spec.model, spec.revision or _cached_revision(spec.model))

    @staticmethod
    def complete(spec: EmbedderSpec) -> EmbedderSpec:
        """With the revision and the prompts that a new space is to keep."""
        model = LocalEmbedder(spec)._model
        prompts = model.get().prompts  # After a first download, the cache knows the revision.
        passage = next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), "")
        pinned = replace(spec, revision=spec.revision or _cached_revision(spec.model))
        _loaded.setdefault((spec.model, pinned.revision), model)
        return pinned.with_prompts((prompts.get("query") or "", passage))

    def embed(self, texts: Sequence[str]) -> Any:
        return self._encode(texts, self._spec.passage)

    def embed_queries(self, texts: Sequence[str]) -> Any:
        return self._encode(texts, self._spec.query)

    def fits(self, text: str) -> bool:
        model, text = self._model.get(), (self._spec.passage or "") + text
        most = model.max_seq_length or math.inf
        if len(text.encode()) < most / 2:
            return True
        with _running:
            return bool(len(model.tokenizer(text=text, verbose=False)["input_ids"]) <= most)

    def _encode(self, texts: Sequence[str], prompt: str | None) -> Any:
        model = self._model.get()
        with _running:
            return model.encode(list(texts), prompt=prompt, show_progress_bar=False)


class Reranker:
    """A cross-encoder, which reads the query and a text together."""

    def __init__(self, model: str) -> None:
        self._model = Lazy(model, lambda: _load("CrossEncoder", model))
        self._running = forks.Lock()

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """One score per text; higher is more relevant."""
        model = self._model.get()
        pairs = [(query[:_RERANKED_CHARS], text[:_RERANKED_CHARS]) for text in texts]
        with self._running:
            scores = model.predict(pairs, batch_size=_RERANKED_BATCH, show_progress_bar=False)
        return [float(score) for score in scores]


def _shared(model: str, revision: str | None) -> Lazy[Any]:
    name = f"{model} at revision {revision}" if revision else model
    lazy = Lazy(name, lambda: _load("SentenceTransformer", model, revision))
    return _loaded.setdefault((model, revision), lazy)


def _load(kind: str, model: str, revision: str | None = None) -> Any:
    try:
        import sentence_transformers
    except ImportError as error:
        raise ConfigError(
            f"the model {model} needs sentence-transformers: "
            'pip install ".[sentence-transformers]" in a clone of graphmem'
        ) from error
    build = getattr(sentence_transformers, kind)
    try:
        return build(model, revision=revision, local_files_only=True)
    except OSError:
        return build(model, revision=revision)


def _cached_revision(model: str) -> str | None:
    """The commit at which the model's main branch was downloaded. A folder has none."""
    import huggingface_hub as hub

    if os.path.exists(model):
        return None
    cache = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
    for repository in (model, f"sentence-transformers/{model}"):
        for filename in ("modules.json", "config.json"):
            with suppress(ValueError):  # It is not a repository's name.
                if isinstance(path := hub.try_to_load_from_cache(repository, filename, cache), str):
                    return Path(path).parent.name
    return None
