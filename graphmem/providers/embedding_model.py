"""What graphmem needs of an embedding model, beyond the `Embedder` that users can write."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from graphmem import forks
from graphmem.errors import GraphmemError, ModelError

_RETRY_AFTER = 60.0
"""Seconds for which a failed load is remembered, so that an outage does not slow every call."""

T = TypeVar("T")


class Unavailable(ModelError):
    """The model cannot be loaded or reached, so fewer or shorter texts would fail too."""


class EmbeddingModel(ABC):
    """An embedder whose `name` says exactly which vectors it makes."""

    name: str
    batch_size: int | None = None
    """The most texts for one call."""

    @abstractmethod
    def embed(self, texts: Sequence[str]) -> Any:
        """A vector for each passage or fact."""

    def embed_queries(self, texts: Sequence[str]) -> Any:
        return self.embed(texts)

    def fits(self, text: str) -> bool:
        """Whether the model reads all of a passage."""
        return True


class Lazy(Generic[T]):
    """A model or a client, loaded once by whichever thread needs it first."""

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
                    raise Unavailable(self._failure)
                try:
                    self._model = self._build()
                except GraphmemError:
                    raise
                except Exception as error:
                    self._failure = f"cannot load the model {self._name}: {brief(error)}"
                    self._retry_at = time.monotonic() + _RETRY_AFTER
                    raise Unavailable(self._failure) from error
            return self._model


def brief(error: Exception) -> str:
    """An error's type and the first line of its message."""
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
