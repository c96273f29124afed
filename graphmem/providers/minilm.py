"""The default embedder: all-MiniLM-L6-v2 on ONNX Runtime."""

import hashlib
import os
from collections.abc import Sequence
from typing import Any

from graphmem.providers.embedding_model import EmbeddingModel, Lazy
from graphmem.providers.onnx_session import open_session

NAME = "all-MiniLM-L6-v2"

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_SHA256 = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
}
_MAX_TOKENS = 256
_BATCH_TOKENS = 1024
_HUB_TIMEOUT = 5.0


class MiniLM(EmbeddingModel):
    name = NAME

    def __init__(self) -> None:
        self._model = Lazy(NAME, _load)

    def fits(self, text: str) -> bool:
        tokenizer, _ = self._model.get()
        # A token takes a byte at least, which spares most texts the count.
        return (
            len(text.encode()) <= _MAX_TOKENS - 2 or len(tokenizer.encode(text).ids) < _MAX_TOKENS
        )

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


def _load() -> tuple[Any, Any]:
    return _tokenizer(_pinned_file("tokenizer.json")), open_session(_pinned_file("onnx/model.onnx"))


def _pinned_file(filename: str) -> str:
    """Some mirrors keep only the main branch, which serves if the file there is the same."""
    try:
        return _hub_file(filename, _REVISION)
    except Exception:
        path = _hub_file(filename, "main")
        with open(path, "rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == _SHA256[filename]:
                return path
        raise


def _hub_file(filename: str, revision: str) -> str:
    """The path of one of the model's files, downloaded only if it is not cached."""
    import huggingface_hub as hub
    from huggingface_hub.constants import HF_HUB_CACHE

    # The hub's own look-up would import its HTTP client.
    snapshots = os.path.join(HF_HUB_CACHE, f"models--{_REPOSITORY.replace('/', '--')}", "snapshots")
    if os.path.isfile(pinned := os.path.join(snapshots, revision, filename)):
        return pinned
    cached = hub.try_to_load_from_cache(_REPOSITORY, filename, revision=revision)
    if isinstance(cached, str):
        return cached
    # A download retries for minutes when the hub is unreachable; this one request does not.
    url = hub.hf_hub_url(_REPOSITORY, filename, revision=revision)
    hub.get_hf_file_metadata(url, timeout=_HUB_TIMEOUT)
    return str(hub.hf_hub_download(_REPOSITORY, filename, revision=revision))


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
