"""Puts any model's cosines on the default model's scale, for which search's weights are set.

To some models, unrelated texts have a cosine of 0.05, and to others 0.75. What a model's vectors
have in common is measured on arbitrary sentences and words, and taken off.
"""

import base64
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from graphmem.errors import ModelError
from graphmem.providers import embedders
from graphmem.providers.embedding_model import EmbeddingModel
from graphmem.providers.stored_vectors import rounded, vectors_of
from graphmem.search import arbitrary
from graphmem.search.tables import Array

_UNRELATED_WORDS, _SYNONYMS = 0.15, 0.75
"""The cosines between two words at which their likeness is 0 and 1."""
_USUAL, _SECOND_NEAREST = 0.08, 0.15
"""The default's cosine between arbitrary sentences, and a question's with the second nearest."""
_SPREAD = 0.9
"""How far from their centre the arbitrary sentences are to lie, once stretched."""
_CROWDED = 0.25, 0.98
"""If a model's usual cosine is below these, it needs no help. Above, it tells nothing apart."""
_TRACE = 0.01
"""Poor matches are kept in order, below this cosine."""
_MOST_WORDS = 20_000


class Query(NamedTuple):
    """A question, as one model reads it."""

    meaning: "Meaning"
    vector: Array
    gain: float = 1.0
    offset: float = 0.0
    shared: float = 0.0
    """The part of the cosine between any two stored vectors that says nothing about them."""

    def rescaled(self, cosines: Array) -> Array:
        if not self.shared:
            return cosines
        cosines = self.gain * cosines + self.offset
        rescaled: Array = np.maximum(cosines, _TRACE * (1 + cosines).clip(0))
        return rescaled


class _Crowd(NamedTuple):
    """Where a model puts the arbitrary sentences, if that is close together."""

    passages: Array
    spread: float
    """Their mean distance from their centre."""
    query: Array
    """Their centre as queries: what all queries have in common."""
    shared: float


class Meaning:
    """One model's reading of questions, and of single words and predicates."""

    def __init__(self, model: EmbeddingModel) -> None:
        self._model = model
        self._is_measured = model.name == embedders.DEFAULT
        self._crowd: _Crowd | None = None
        self._shared_by_words: float | None = None
        self._words: dict[str, Array] = {}

    def query(self, text: str, stored: str | None = None) -> Query:
        """`stored` is the text's vector as a passage, which for the default model is the same."""
        if stored and self._model.name == embedders.DEFAULT:
            return Query(self, np.frombuffer(base64.b64decode(stored), np.int8))
        vector = vectors_of(self._model, [text], as_queries=True)[0]
        if not self._is_measured:
            with suppress(ModelError):  # The next question tries again.
                self._crowd, self._is_measured = _measure(self._model), True
        if (crowd := self._crowd) is None or not vector.any():
            return Query(self, vector)
        # Some passages are near every query. Without the common part, only the question is left.
        vector = rounded(_unit(vector) - crowd.query)
        # The very nearest sentence may share the question's topic, by chance.
        second = float(np.sort(np.einsum("ij,j->i", crowd.passages, _unit(vector)))[-2])
        gain = _SPREAD / crowd.spread
        return Query(self, vector, gain, _SECOND_NEAREST - gain * second, crowd.shared)

    def likeness(self, these: Sequence[str], those: Sequence[str]) -> Array:
        """From 0 to 1, with a row for each of `these`. All 0 if the embedder fails."""
        try:
            cosines = self._between_words(these, those)
            if self._crowd and self._shared_by_words is None:
                usual = np.median(self._between_words(arbitrary.WORDS[::2], arbitrary.WORDS[1::2]))
                self._shared_by_words = _excess(float(usual), _UNRELATED_WORDS)
        except ModelError:
            return np.zeros((len(these), len(those)))
        shared = self._shared_by_words or 0.0
        cosines = (cosines - shared) / (1 - shared)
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


def _measure(model: EmbeddingModel) -> _Crowd | None:
    passages = _unit(vectors_of(model, arbitrary.ENGLISH + arbitrary.OTHER_LANGUAGES))
    english = passages[: len(arbitrary.ENGLISH)]
    usual = float(np.median(np.einsum("ik,jk->ij", english, english)))
    if not _CROWDED[0] < usual < _CROWDED[1]:
        return None
    spread = float(np.linalg.norm(passages - passages.mean(axis=0), axis=1).mean())
    queries = _unit(vectors_of(model, arbitrary.ENGLISH, as_queries=True))
    return _Crowd(passages, spread, queries.mean(axis=0), _excess(usual, _USUAL))


def _excess(cosine: float, usual: float) -> float:
    """What to take off a scale that ends at 1, to bring a cosine down to the usual one."""
    return float(np.clip((cosine - usual) / (1 - usual), 0, _CROWDED[1]))


def _unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors.astype(np.float32), axis=-1, keepdims=True)
    unit: Array = vectors / lengths.clip(1)
    return unit
