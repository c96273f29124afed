"""The plain vector store that benchmarks compare with: no time, no permissions, no updates."""

import numpy as np

from graphmem import Embedder
from graphmem.providers import embedders


class VectorBaseline:
    """Keeps every text, and returns the nearest by cosine. The default embedder is MiniLM."""

    def __init__(self, embedder: Embedder | None = None) -> None:
        self._embedder = embedder or embedders.load(embedders.DEFAULT)
        self._texts: list[str] = []
        self._vectors: list[np.ndarray] = []

    def add(self, *texts: str) -> None:
        self._texts += texts

    def search(self, query: str, limit: int = 5) -> list[str]:
        """The nearest texts, best first. Of equals, the one added first."""
        *new, wanted = self._embedder.embed([*self._texts[len(self._vectors) :], query])
        self._vectors += [np.asarray(vector) / (np.linalg.norm(vector) or 1) for vector in new]
        if not self._vectors:
            return []
        scores = np.stack(self._vectors) @ np.asarray(wanted)
        return [self._texts[at] for at in np.argsort(-scores, kind="stable")[:limit]]
