"""Puts any model's cosines on the default model's scale, for which search's weights are set.

To some models, unrelated texts have a cosine of 0.05, and to others 0.75. How much a model gives
for nothing is measured against arbitrary sentences and words, and taken off.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphmem.errors import ModelError
from graphmem.providers import embedders
from graphmem.providers.embedding_model import EmbeddingModel
from graphmem.providers.stored_vectors import vectors_of
from graphmem.search import arbitrary
from graphmem.search.tables import Array

RELATED = 0.2
"""Below this cosine, and with no word in common, an item has nothing to do with the question."""
_UNRELATED_WORDS, _SYNONYMS = 0.15, 0.75
"""The cosines between two words at which their likeness is 0 and 1."""
_HIGHEST_ZERO = 0.95
_TRACE = 0.01
"""The share of a cosine that is kept at least, so that poor matches stay in order."""
_MOST_WORDS = 20_000


class Query(NamedTuple):
    """A question, as one model reads it."""

    meaning: "Meaning"
    vector: Array
    zero: float
    """The model's cosine that counts as 0."""

    def rescaled(self, cosines: Array) -> Array:
        return _rescaled(cosines, self.zero)


class Meaning:
    """One model's reading of questions, and of single words and predicates."""

    def __init__(self, model: EmbeddingModel) -> None:
        self._model = model
        self._needs_rescaling = model.name != embedders.DEFAULT
        self._sentences: Array | None = None
        self._zero_of_words: float | None = None
        self._words: dict[str, Array] = {}

    def query(self, text: str) -> Query:
        """To be related, an item must be as near as the nearest arbitrary sentences are."""
        vector = vectors_of(self._model, [text], as_queries=True)[0]
        if not self._needs_rescaling:
            return Query(self, vector, 0.0)
        if self._sentences is None:
            try:
                self._sentences = _unit(vectors_of(self._model, arbitrary.SENTENCES))
            except ModelError:
                return Query(self, vector, 0.0)
        # The very nearest may share the question's topic, by chance.
        second = np.sort(np.einsum("ij,j->i", self._sentences, _unit(vector)))[-2]
        return Query(self, vector, _zero(second, counts_as=RELATED))

    def likeness(self, these: Sequence[str], those: Sequence[str]) -> Array:
        """From 0 to 1, with a row for each of `these`. All 0 if the embedder fails."""
        try:
            cosines = self._between_words(these, those)
            if self._needs_rescaling and self._zero_of_words is None:
                usual = np.median(self._between_words(arbitrary.WORDS[::2], arbitrary.WORDS[1::2]))
                self._zero_of_words = _zero(usual, counts_as=_UNRELATED_WORDS)
        except ModelError:
            return np.zeros((len(these), len(those)))
        cosines = _rescaled(cosines, self._zero_of_words or 0.0)
        likeness: Array = ((cosines - _UNRELATED_WORDS) / (_SYNONYMS - _UNRELATED_WORDS)).clip(0, 1)
        return likeness

    def _between_words(self, these: Sequence[str], those: Sequence[str]) -> Array:
        """Their cosines. Each word is embedded once."""
        known = self._words = self._words if len(self._words) < _MOST_WORDS else {}
        if new := [word for word in dict.fromkeys([*these, *those]) if word not in known]:
            embedded = vectors_of(self._model, [" ", *new], as_queries=True)
            blank, *vectors = embedded.astype(np.float32)
            # Short texts all resemble the blank one. Without that part, only meaning is left.
            for word, vector in zip(new, vectors, strict=True):
                vector -= blank * (vector @ blank) / max(blank @ blank, 1)
                known[word] = vector / max(np.linalg.norm(vector), 1)
        rows, columns = (np.array([known[word] for word in words]) for words in (these, those))
        cosines: Array = np.einsum("ik,jk->ij", rows, columns).round(3)
        return cosines


def _zero(cosine: float, counts_as: float) -> float:
    """Where a scale starts, if it ends at 1 and has this cosine at `counts_as`."""
    return round(float(np.clip((cosine - counts_as) / (1 - counts_as), 0, _HIGHEST_ZERO)), 4)


def _rescaled(cosines: Array, zero: float) -> Array:
    return np.maximum((cosines - zero) / (1 - zero), _TRACE * cosines) if zero else cosines


def _unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors.astype(np.float32), axis=-1, keepdims=True)
    unit: Array = vectors / lengths.clip(1)
    return unit
