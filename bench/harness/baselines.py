"""Plain BM25, dense and hybrid retrieval, which share no ranking code with graphmem."""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import Stemmer
from numpy.typing import NDArray

from bench.harness.data import Session
from graphmem import Context, Embedder
from graphmem.language.words import STOP_WORDS
from graphmem.search import tokens

Scores = NDArray[np.float64]
_K1, _B = 1.5, 0.75
_REPLY_WEIGHT = 0.5
_EMBEDDED_CHARS = 4000
_count = functools.lru_cache(maxsize=10_000)(tokens.count)
"""Every question of a haystack counts the same turns."""


def _words(text: str) -> list[str]:
    words = [word for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS]
    return list(Stemmer.Stemmer("english").stemWords(words))


class _BM25:
    def __init__(self, texts: Iterable[str]) -> None:
        self._counts = [Counter(_words(text)) for text in texts]
        lengths = np.array([counts.total() for counts in self._counts], float)
        self._damping = _K1 * (1 - _B + _B * lengths * len(lengths) / (lengths.sum() or 1))

    def scores(self, query: str) -> Scores:
        scores = np.zeros(len(self._counts))
        for word in sorted(set(_words(query))):
            held = np.array([counts.get(word, 0) for counts in self._counts])
            holders = np.count_nonzero(held)
            rarity = math.log(1 + (len(held) - holders + 0.5) / (holders + 0.5))
            scores += rarity * held * (_K1 + 1) / (held + self._damping)
        return scores


def _standard(scores: Scores) -> Scores:
    return (scores - scores.mean()) / (scores.std() or 1) if len(scores) else scores


class Baselines:
    """Each ranks sessions, and fills a context with whole user turns, the best first.

    `bm25` reads a session's user turns, `dense` takes its nearest user turn, and `hybrid` sums
    the z-scores of the two and of BM25 on the assistant's turns.
    """

    def __init__(self, sessions: Sequence[Session], embedder: Embedder | None) -> None:
        def spoken(role: str) -> list[list[str]]:
            return [[turn.content for turn in s.turns if turn.role == role] for s in sessions]

        told = spoken("user")
        self._labels = [session.label for session in sessions]
        self._turns = [turn for turns in told for turn in turns]
        self._owners = np.repeat(np.arange(len(told)), [len(turns) for turns in told])
        self._by_turn = _BM25(self._turns)
        self._by_session = _BM25(map(" ".join, told))
        self._by_replies = _BM25(map(" ".join, spoken("assistant")))
        self._embedder = embedder if self._turns else None
        self._vectors = self._embed(self._turns)

    def _embed(self, texts: Sequence[str]) -> Scores | None:
        if self._embedder is None:
            return None
        vectors = np.asarray(self._embedder.embed([t[:_EMBEDDED_CHARS] for t in texts]), float)
        unit: Scores = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        return unit

    def rank(self, query: str) -> dict[str, tuple[list[str], list[str]]]:
        """For each baseline, the sessions' labels and the user turns, best first."""
        sessions, turns = self._by_session.scores(query), self._by_turn.scores(query)
        scored = {"bm25": (sessions, turns)}
        if self._vectors is not None and (asked := self._embed([query])) is not None:
            cosines = np.einsum("ij,j->i", self._vectors, asked[0])
            nearest = np.zeros(len(sessions))
            np.maximum.at(nearest, self._owners, cosines)
            replies = _REPLY_WEIGHT * _standard(self._by_replies.scores(query))
            scored["dense"] = nearest, cosines
            scored["hybrid"] = (
                _standard(sessions) + _standard(nearest) + replies,
                _standard(turns) + _standard(cosines),
            )
        return {
            name: (_best_first(self._labels, sessions), _best_first(self._turns, turns))
            for name, (sessions, turns) in scored.items()
        }


def _best_first(items: list[str], scores: Scores) -> list[str]:
    return list(dict.fromkeys(items[at] for at in np.argsort(-scores, kind="stable")))


def fill(turns: Iterable[str], budget: int) -> Context:
    """As many turns as fit, counted as graphmem counts."""
    kept, used, misses = [], 0, 0
    for turn in turns:
        if used + (cost := _count(turn)) <= budget:
            kept.append(turn)
            used += cost
        elif (misses := misses + 1) == 8:
            break
    return Context(text="\n".join(kept), tokens=used)
