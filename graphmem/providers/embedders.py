"""The built-in embedders and the reranker, and the form in which vectors are stored.

Every model loads on first use, so naming one costs nothing.
"""

import base64
import functools
import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from graphmem.errors import ConfigError, GraphmemError, ModelError
from graphmem.language.memory_blocks import without_memory_blocks
from graphmem.language.sentences import sentences
from graphmem.language.words import is_firsthand
from graphmem.model import Role
from graphmem.protocols import Embedder
from graphmem.settings import Settings
from graphmem.text import storable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT = "all-MiniLM-L6-v2"

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_MAX_TOKENS = 256
_BATCH_TOKENS = 1024
_MAX_CHARS = 4000
"""No more of a text is embedded: hosted models refuse long inputs, and local ones cut them."""
_PASSAGE_CHARS = 1000
_SHORT_REPLY_CHARS = 400
_SHORT_SENTENCE_CHARS = 20
_STATEMENTS = 8
_APART = "\x1e"
"""Separates the pieces of a text that each get a vector."""
_HOSTED_BATCH = 64
_RERANKED_BATCH = 4
"""A batch is padded to its longest text, so on a CPU small ones take half the time."""
_HUB_TIMEOUT = 5.0
_RETRY_AFTER = 60.0
"""Seconds for which a failed load is remembered, so that an outage does not slow every call."""

T = TypeVar("T")


class _Lazy(Generic[T]):
    """A model, loaded once by whichever thread needs it first."""

    def __init__(self, name: str, build: Callable[[], T]) -> None:
        self._name = name
        self._build = build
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
                    self._failure = f"cannot load the model {self._name}: {_brief(error)}"
                    self._retry_at = time.monotonic() + _RETRY_AFTER
                    raise ModelError(self._failure) from error
            return self._model


def _brief(error: Exception) -> str:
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
        self._model = _Lazy(DEFAULT, self._load)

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
        self._model = _Lazy(model, lambda: _sentence_transformers("SentenceTransformer", model))
        self._running = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Any:
        model = self._model.get()
        with self._running:
            return model.encode(list(texts), show_progress_bar=False)


class _Hosted:
    """A model behind an OpenAI-compatible `/embeddings` route."""

    def __init__(self, model: str, url: str | None) -> None:
        self.name = f"openai:{model}"
        self._model = model
        self._url = url
        self._client = _Lazy(self.name, self._connect)

    def _connect(self) -> Any:
        import openai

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
        self._model = _Lazy(model, lambda: _sentence_transformers("CrossEncoder", model))
        self._running = threading.Lock()

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """One score per text; higher is more relevant."""
        model = self._model.get()
        pairs = [(query[:_PASSAGE_CHARS], text[:_PASSAGE_CHARS]) for text in texts]
        with self._running:
            scores = model.predict(pairs, batch_size=_RERANKED_BATCH, show_progress_bar=False)
        return [float(score) for score in scores]


_creating = threading.Lock()


@functools.cache
def _create(name: str, url: str | None) -> Embedder:
    provider, _, model = name.partition(":")
    if name == DEFAULT:
        return _MiniLM()
    if provider == "st" and model:
        return _SentenceTransformer(model)
    if provider == "openai" and model:
        return _Hosted(model, url)
    raise ConfigError(f"unknown embedder {name!r}: use {DEFAULT!r}, 'st:MODEL' or 'openai:MODEL'")


def load(name: str) -> Embedder:
    """The shared embedder of this name: the default, `st:MODEL` or `openai:MODEL`."""
    url = Settings().embedder_url if name.startswith("openai:") else None
    with _creating:
        return _create(name, url or None)


@functools.cache
def load_reranker(name: str) -> Reranker:
    """The shared cross-encoder of this name."""
    return Reranker(name.removeprefix("st:"))


def passage_text(role: Role, text: str) -> str | None:
    """What of a passage `encode` is given, or None if it is found by its words alone.

    What people say about themselves is often an aside, which one vector for the whole turn
    would drown: each such sentence gets its own. Long replies and tool output are most of a
    transcript's length and little of what it says about anyone.
    """
    text = without_memory_blocks(text).replace(_APART, " ").strip()
    if role != "user":
        return text if role == "assistant" and 0 < len(text) <= _SHORT_REPLY_CHARS else None
    said = [sentence.strip() for sentence in sentences(text)]
    told = [s for s in said if len(s) > _SHORT_SENTENCE_CHARS and is_firsthand(s)][:_STATEMENTS]
    return _APART.join(told or [text[:_PASSAGE_CHARS]]) or None


def quantised(embedder: Embedder, texts: Sequence[str]) -> "NDArray[np.int8]":
    """Embed texts as rows of signed bytes, each scaled so that its largest part is 127.

    Only the direction counts, and rounding moves a cosine by about 0.001. Products of
    integers are exact, so a score does not depend on the machine or on the other rows.
    """
    import numpy as np

    try:
        vectors = np.asarray(
            embedder.embed([storable(text[:_MAX_CHARS]) for text in texts]), dtype=np.float64
        )
    except GraphmemError:
        raise
    except Exception as error:
        raise ModelError(f"the embedder {embedder.name} failed: {_brief(error)}") from error
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
        raise ModelError(
            f"the embedder {embedder.name} returned shape {vectors.shape} for {len(texts)} texts"
        )
    if not np.isfinite(vectors).all():
        raise ModelError(f"the embedder {embedder.name} returned numbers that are not finite")
    peaks = np.abs(vectors).max(axis=1, keepdims=True)
    rounded: NDArray[np.int8] = np.rint(vectors / np.where(peaks, peaks, 1) * 127).astype(np.int8)
    return rounded


def encode(embedder: Embedder, texts: Sequence[str]) -> list[str]:
    """Embed texts in the form that the store keeps.

    A vector is base64 of one signed byte a dimension. A passage's vectors have spaces between.
    """
    if not texts:
        return []
    pieces = [text.split(_APART, _STATEMENTS) for text in texts]
    rows = iter(quantised(embedder, [piece for text in pieces for piece in text]))
    return [" ".join(base64.b64encode(next(rows).tobytes()).decode() for _ in t) for t in pieces]
