"""Embedders and rerankers by name. Each loads on first use, so naming one costs nothing."""

import functools
from collections.abc import Sequence
from typing import Any

from graphmem import forks
from graphmem.errors import ConfigError
from graphmem.protocols import Embedder
from graphmem.providers import minilm
from graphmem.providers.embedder_spec import EmbedderSpec
from graphmem.providers.embedding_model import EmbeddingModel
from graphmem.providers.hosted_embedder import HostedEmbedder
from graphmem.providers.local_models import LocalEmbedder, Reranker

__all__ = ["DEFAULT", "Named", "Reranker", "can_serve", "for_space", "load", "load_reranker"]

DEFAULT = minilm.NAME


class Named:
    """`st:MODEL` or `openai:MODEL`. Each space decides the options that the name leaves open."""

    def __init__(self, name: str, spec: EmbedderSpec, url: str | None) -> None:
        self.name, self.spec, self._url = name, spec, url
        self._models: dict[str | None, EmbeddingModel] = {}

    def embed(self, texts: Sequence[str]) -> Any:
        return self.as_recorded(None).embed(texts)

    def as_recorded(self, name: str | None) -> EmbeddingModel:
        if name not in self._models:
            recorded = EmbedderSpec.parse(name or "")
            self._models[name] = (
                LocalEmbedder(recorded or LocalEmbedder.complete(self.spec))
                if self.spec.provider == "st"
                else HostedEmbedder(recorded or self.spec.with_prompts(), self._url)
            )
        return self._models[name]


class _UsersOwn(EmbeddingModel):
    def __init__(self, embedder: Embedder) -> None:
        self.name, self._embedder = embedder.name, embedder

    def embed(self, texts: Sequence[str]) -> Any:
        return self._embedder.embed(texts)


def can_serve(embedder: Embedder, recorded: str | None) -> bool:
    """Whether it can make the vectors of a space that has recorded this name, or none yet."""
    if recorded is None or recorded == embedder.name:
        return True
    if not isinstance(embedder, Named) or not recorded.startswith(embedder.name.partition("?")[0]):
        return False
    spec = EmbedderSpec.parse(recorded)
    return spec is not None and embedder.spec.allows(spec)


def for_space(embedder: Embedder, recorded: str | None) -> EmbeddingModel:
    """The model for a space that the embedder can serve. For a new space, this may load it."""
    if isinstance(embedder, Named):
        return embedder.as_recorded(recorded)
    return embedder if isinstance(embedder, EmbeddingModel) else _UsersOwn(embedder)


_creating = forks.Lock()


@functools.cache
def _create(name: str, url: str | None) -> Embedder:
    if name == DEFAULT:
        return minilm.MiniLM()
    if spec := EmbedderSpec.parse(name):
        return Named(name, spec, url)
    raise ConfigError(f"unknown embedder {name!r}: use {DEFAULT!r}, 'st:MODEL' or 'openai:MODEL'")


def load(name: str) -> Embedder:
    """The shared embedder of this name: the default, `st:MODEL` or `openai:MODEL`."""
    from graphmem.settings import Settings

    url = Settings().embedder_url if name.startswith("openai:") else None
    with _creating:
        return _create(name, url or None)


@functools.cache
def load_reranker(name: str) -> Reranker:
    """The shared cross-encoder of this name."""
    return Reranker(name.removeprefix("st:"))
