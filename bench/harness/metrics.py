"""Scores for one question, and their means with 95% intervals."""

import math
import re
from collections.abc import Sequence

import numpy as np

from bench.harness.data import Evidence
from graphmem import Context

Scores = dict[str, float]
DEPTHS = (5, 10)
_Z = 1.96


def retrieval(ranked: Sequence[str], gold: set[str]) -> Scores:
    """LongMemEval's measures. Its DCG discounts neither of the first two ranks."""

    def dcg(relevant: Sequence[bool]) -> float:
        return sum(hit / math.log2(max(rank, 2)) for rank, hit in enumerate(relevant, 1))

    scores = {}
    for depth in DEPTHS:
        found = [label in gold for label in ranked[:depth]]
        scores[f"recall_any@{depth}"] = float(any(found))
        scores[f"recall_all@{depth}"] = float(sum(found) == len(gold))
        scores[f"ndcg@{depth}"] = dcg(found) / dcg([True] * min(depth, len(gold)))
    return scores


def is_delivered(turn: str, context: str, enough: int | None = Evidence.enough) -> bool:
    """Whether enough of a turn is in the context, verbatim and in one piece."""
    turn = turn.strip()
    size = min(math.ceil(len(turn) / 2), enough) if enough else len(turn)
    return any(turn[at : at + size] in context for at in range(len(turn) - size + 1))


def missing(evidence: Sequence[Evidence], context: Context) -> list[str]:
    """The texts of the evidence that a context does not deliver."""
    current = (hit.fact for hit in context.hits if hit.fact and hit.fact.status == "current")
    shown = [fact.text for fact in current if fact.text in context.text]

    def has_fact_with(names: Sequence[str]) -> bool:
        patterns = [rf"\b{re.escape(name)}\b" for name in names]
        return any(all(re.search(pattern, text) for pattern in patterns) for text in shown)

    return [
        item.text
        for item in evidence
        if not is_delivered(item.text, context.text, item.enough)
        and not (item.names and has_fact_with(item.names))
    ]


def summary(values: Sequence[float]) -> dict[str, float]:
    """The mean and its interval: Wilson's for yes-or-no scores, else by a seeded bootstrap."""
    count, mean = len(values), sum(values) / len(values)
    if set(values) <= {0, 1}:
        centre = mean + _Z**2 / (2 * count)
        spread = _Z * math.sqrt(mean * (1 - mean) / count + _Z**2 / (4 * count**2))
        low, high = ((centre + side * spread) / (1 + _Z**2 / count) for side in (-1, 1))
    else:
        means = np.random.default_rng(0).choice(values, (1000, count)).mean(axis=1)
        low, high = np.percentile(means, [2.5, 97.5])
    rounded = {"mean": mean, "low": max(low, 0), "high": high}
    return {name: round(float(value), 4) for name, value in rounded.items()} | {"n": count}


def cross_validated(tried: Sequence[dict[str, Scores]], folds: int) -> list[Scores]:
    """Each question's scores under the setting that does best on the other folds.

    `tried` has, for each question, its scores by setting. The first setting wins a tie.
    """

    def best_without(fold: int) -> str:
        others = [scores for at, scores in enumerate(tried) if at % folds != fold]
        return max(tried[0], key=lambda name: sum(sum(s[name].values()) for s in others))

    chosen = [best_without(fold) for fold in range(folds)]
    return [scores[chosen[at % folds]] for at, scores in enumerate(tried)]
