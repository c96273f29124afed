"""Keeps vectors, scores, replies and finished questions on disk, so that nothing is paid twice."""

import contextlib
import hashlib
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphmem import Embedder
from graphmem.providers.embedders import Reranker, for_space
from graphmem.providers.embedding_model import EmbeddingModel


class Cache:
    """Bytes by kind and key, in one SQLite file that several runs may share."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(folder / "cache.sqlite", timeout=60, check_same_thread=False)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("CREATE TABLE IF NOT EXISTS kept (key BLOB PRIMARY KEY, value BLOB)")

    def get(self, kind: str, key: str) -> bytes | None:
        with self._lock:
            query = "SELECT value FROM kept WHERE key = ?"
            row = self._db.execute(query, [_digest(kind, key)]).fetchone()
        return row[0] if row else None

    def put(self, kind: str, entries: Iterable[tuple[str, bytes]]) -> None:
        rows = [(_digest(kind, key), value) for key, value in entries]
        with self._lock, self._db:
            self._db.executemany("INSERT OR REPLACE INTO kept VALUES (?, ?)", rows)

    def close(self) -> None:
        self._db.close()


def _digest(kind: str, key: str) -> bytes:
    return hashlib.sha256(f"{kind}\0{key}".encode(errors="surrogatepass")).digest()[:16]


class CachedEmbedder(EmbeddingModel):
    """An embedder that embeds each text once."""

    def __init__(self, embedder: Embedder, cache: Cache) -> None:
        self._embedder, self._cache = for_space(embedder, None), cache
        self.name, self.batch_size = self._embedder.name, self._embedder.batch_size
        self.cpu_seconds = 0.0
        self._bypassed = False

    @contextlib.contextmanager
    def bypassed(self) -> Iterator[None]:
        """For timing a call as a user would see it."""
        self._bypassed = True
        try:
            yield
        finally:
            self._bypassed = False

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._cached("vector", self._embedder.embed, texts)

    def embed_queries(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._cached("query vector", self._embedder.embed_queries, texts)

    def fits(self, text: str) -> bool:
        return self._embedder.fits(text)

    def _cached(
        self, what: str, embed: Callable[[Sequence[str]], object], texts: Sequence[str]
    ) -> NDArray[np.float32]:
        if self._bypassed:
            return np.asarray(embed(texts), np.float32)
        kind = f"{what} {self.name}"
        found = {text: kept for text in texts if (kept := self._cache.get(kind, text))}
        if missing := [text for text in dict.fromkeys(texts) if text not in found]:
            started = time.process_time()
            vectors = np.asarray(embed(missing), np.float32)
            self.cpu_seconds += time.process_time() - started
            fresh = {text: row.tobytes() for text, row in zip(missing, vectors, strict=True)}
            self._cache.put(kind, fresh.items())
            found |= fresh
        return np.array([np.frombuffer(found[text], np.float32) for text in texts])


class CachedReranker(Reranker):
    """A cross-encoder that reads each query with each text once."""

    def __init__(self, model: str, cache: Cache) -> None:
        super().__init__(model.removeprefix("st:"))
        super().score("?", ["?"])  # The engine would go on without it, and the figures mislead.
        self._name, self._cache = model, cache

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        kind = f"score {self._name} {query}"
        found = {text: kept for text in texts if (kept := self._cache.get(kind, text))}
        if missing := [text for text in dict.fromkeys(texts) if text not in found]:
            scores = (repr(score).encode() for score in super().score(query, missing))
            fresh = dict(zip(missing, scores, strict=True))
            self._cache.put(kind, fresh.items())
            found |= fresh
        return [float(found[text]) for text in texts]
