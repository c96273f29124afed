"""The built-in embedders and the reranker. Each loads on first use, so naming one costs nothing."""

import functools
import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from graphmem import forks
from graphmem.errors import ConfigError, GraphmemError, ModelError
from graphmem.protocols import Embedder

DEFAULT = "all-MiniLM-L6-v2"

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_MAX_TOKENS = 256
_BATCH_TOKENS = 1024
_RERANKED_CHARS = 1000
_HOSTED_BATCH = 64
_RERANKED_BATCH = 4
"""A batch is padded to its longest text, so on a CPU small ones take half the time."""
_HUB_TIMEOUT = 5.0
_RETRY_AFTER = 60.0
"""Seconds for which a failed load is remembered, so that an outage does not slow every call."""

T = TypeVar("T")


class _LazyModel(Generic[T]):
    """A model, loaded once by whichever thread needs it first."""

    def __init__(self, name: str, build: Callable[[], T]) -> None:
        self._name = name
        self._build = build
        forks.per_process(self._start)

    def _start(self) -> None:
        self._lock = threading.Lock()
        self._model: T | None = None
        self._failure = ""
        self._retry_at = 0.0

    def get(self) -> T:
        with self._lock:
            if self._model is None:
                if time.monotonic() < self._retry_at:
                    raise ModelError(self._failure)
                try:
                    self._model = self._build()
                except GraphmemError:
                    raise
                except Exception as error:
                    self._failure = f"cannot load the model {self._name}: {brief(error)}"
                    self._retry_at = time.monotonic() + _RETRY_AFTER
                    raise ModelError(self._failure) from error
            return self._model


def brief(error: Exception) -> str:
    """An error's type and the first line of its message."""
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"


def _hub_file(filename: str) -> str:
    """The path of one of the default model's files, downloaded only if it is not cached."""
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(_REPOSITORY, filename)
    if isinstance(cached, str):
        return cached
    # A download retries for minutes when the hub is unreachable; this one request does not.
    hub.get_hf_file_metadata(hub.hf_hub_url(_REPOSITORY, filename), timeout=_HUB_TIMEOUT)
    return str(hub.hf_hub_download(_REPOSITORY, filename))


def _tokenizer(path: str) -> Any:
    """The file pads and cuts every text to 128 tokens, which the model does not need."""
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(path)
    if tokenizers.__version__.startswith("0."):  # What sentence-transformers installs.
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        return tokenizer
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(max_length=_MAX_TOKENS)
    return tokenizer.compile()


class _MiniLM:
    """all-MiniLM-L6-v2 on ONNX Runtime."""

    name = DEFAULT

    def __init__(self) -> None:
        self._model = _LazyModel(DEFAULT, self._load)

    @staticmethod
    def _load() -> tuple[Any, Any]:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        tokenizer = _tokenizer(_hub_file("tokenizer.json"))
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Threads that spin between calls take the cores from the ranking and the database.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        session = onnxruntime.InferenceSession(
            _hub_file("onnx/model.onnx"), options, providers=["CPUExecutionProvider"]
        )
        return tokenizer, session

    def embed(self, texts: Sequence[str]) -> Any:
        import numpy as np

        tokenizer, session = self._model.get()
        tokens = [tokenizer.encode(text).ids for text in texts]
        vectors = np.zeros((len(texts), 384), np.float32)
        # Texts of one length share a batch: no work goes on padding, and the mask is all ones.
        by_length: dict[int, list[int]] = {}
        for row, ids in enumerate(tokens):
            by_length.setdefault(len(ids), []).append(row)
        for length, rows in by_length.items():
            step = _BATCH_TOKENS // length
            for start in range(0, len(rows), step):
                batch = rows[start : start + step]
                inputs = np.array([tokens[row] for row in batch], np.int64)
                feed = {
                    "input_ids": inputs,
                    "attention_mask": np.ones_like(inputs),
                    "token_type_ids": np.zeros_like(inputs),
                }
                vectors[batch] = session.run(None, feed)[0].mean(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _sentence_transformers(kind: str, model: str) -> Any:
    try:
        import sentence_transformers
    except ImportError as error:
        raise ConfigError(
            f"the model {model} needs sentence-transformers: "
            'pip install ".[sentence-transformers]" in a clone of graphmem'
        ) from error
    build = getattr(sentence_transformers, kind)
    try:
        return build(model, local_files_only=True)
    except OSError:
        return build(model)


class _SentenceTransformer:
    """Any sentence-transformers model, on a GPU if there is one."""

    def __init__(self, model: str) -> None:
        self.name = f"st:{model}"
        self._model = _LazyModel(
            model, lambda: _sentence_transformers("SentenceTransformer", model)
        )
        self._running = forks.Lock()

    def embed(self, texts: Sequence[str]) -> Any:
        model = self._model.get()
        with self._running:
            return model.encode(list(texts), show_progress_bar=False)


class _HostedEmbedder:
    """A model behind an OpenAI-compatible `/embeddings` route."""

    def __init__(self, model: str, url: str | None) -> None:
        self.name = f"openai:{model}"
        self._model = model
        self._url = url
        self._client = _LazyModel(self.name, self._connect)

    def _connect(self) -> Any:
        import openai

        from graphmem.settings import Settings

        # OpenAI's key goes only to OpenAI's own address, or the one that OPENAI_BASE_URL names.
        key = Settings().embedder_key.get_secret_value() or ("none" if self._url else None)
        return openai.OpenAI(base_url=self._url, api_key=key, timeout=30.0, max_retries=1)

    def embed(self, texts: Sequence[str]) -> Any:
        import openai

        client = self._client.get()
        vectors: list[list[float]] = []
        for start in range(0, len(texts), _HOSTED_BATCH):
            batch = [text or " " for text in texts[start : start + _HOSTED_BATCH]]
            try:
                reply = client.embeddings.create(
                    model=self._model, input=batch, encoding_format="float"
                )
            except openai.APIStatusError as error:  # Its body may repeat the key.
                raise ModelError(f"{self.name} answered HTTP {error.status_code}") from None
            vectors += [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]
        return vectors


class Reranker:
    """A sentence-transformers cross-encoder, which reads the query and a text together."""

    def __init__(self, model: str) -> None:
        self._model = _LazyModel(model, lambda: _sentence_transformers("CrossEncoder", model))
        self._running = forks.Lock()

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """One score per text; higher is more relevant."""
        model = self._model.get()
        pairs = [(query[:_RERANKED_CHARS], text[:_RERANKED_CHARS]) for text in texts]
        with self._running:
            scores = model.predict(pairs, batch_size=_RERANKED_BATCH, show_progress_bar=False)
        return [float(score) for score in scores]


_creating = forks.Lock()


@functools.cache
def _create(name: str, url: str | None) -> Embedder:
    provider, _, model = name.partition(":")
    if name == DEFAULT:
        return _MiniLM()
    if provider == "st" and model:
        return _SentenceTransformer(model)
    if provider == "openai" and model:
        return _HostedEmbedder(model, url)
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
