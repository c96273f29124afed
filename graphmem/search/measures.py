"""How near an item is to a question: by words, which is BM25, and by meaning."""

import math

import numkong
import numpy as np

from graphmem.search.index import Index
from graphmem.search.meaning import Query
from graphmem.search.tables import Array

_K1, _B = 1.2, 0.75


def idf(holders: int, among: int) -> float:
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))


def saturated(weight: float, counts: Array, lengths: Array, usual: float) -> Array:
    share: Array = counts / (counts + _K1 * (1 - _B) + (_K1 * _B / usual) * lengths)
    return weight * (_K1 + 1) * share


def cosines_with(query: Query | None, index: Index, rows: Array | slice) -> Array | None:
    """With some of the index's vectors, on the default model's scale, if they can be compared."""
    vectors = index.vectors["vector"][rows]
    if query is None or not len(vectors) or len(query.vector) != vectors.shape[1]:
        return None
    if not (length := np.linalg.norm(query.vector)):
        return None
    products = numkong.cdist(query.vector[None], vectors, metric="dot")
    cosines: Array = np.asarray(products)[0].astype(np.float32)
    cosines *= index.vectors["scale"][rows]
    cosines /= np.float32(length)
    return query.rescaled(cosines)
