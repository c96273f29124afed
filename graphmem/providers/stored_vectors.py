"""Which text gets a vector, and the form in which vectors are stored."""

import base64
from collections.abc import Sequence
from typing import TYPE_CHECKING

from graphmem.errors import GraphmemError, ModelError
from graphmem.language.memory_blocks import without_memory_blocks
from graphmem.language.sentences import sentences
from graphmem.language.words import is_firsthand
from graphmem.model import Role
from graphmem.protocols import Embedder
from graphmem.providers.embedders import brief
from graphmem.text import storable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_MAX_CHARS = 4000
"""No more of a text is embedded: hosted models refuse long inputs, and local ones cut them."""
_RUN_CHARS = 500
_SHORT_TURN_CHARS = 400
_SHORT_SENTENCE_CHARS = 20
_MAX_PIECES = _MAX_CHARS // _SHORT_SENTENCE_CHARS
_SEPARATOR = "\x1e"
"""Separates the pieces of a text that each get a vector."""


def passage_text(role: Role, text: str) -> str | None:
    """What of a passage `encode` is given, or None if it is found by its words alone.

    What people say about themselves is often an aside, which one vector for the whole turn
    would drown: each such sentence gets its own, and stands for a short turn. The rest of a long
    turn is embedded in runs of sentences. Long replies and tool output are most of a transcript's
    length and little of what it says about anyone.
    """
    text = without_memory_blocks(text).replace(_SEPARATOR, " ").strip()
    is_short = len(text) <= _SHORT_TURN_CHARS
    if role != "user":
        return text if role == "assistant" and text and is_short else None
    told, runs = [], [""]
    for sentence in sentences(text):
        if len(sentence.strip()) > _SHORT_SENTENCE_CHARS and is_firsthand(sentence):
            told.append(sentence)
        elif len(runs[-1]) + len(sentence) <= _RUN_CHARS:
            runs[-1] += sentence
        else:
            runs.append(sentence)
    pieces = told if told and is_short else told + runs
    return _SEPARATOR.join(filter(None, map(str.strip, pieces))) or None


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
        raise ModelError(f"the embedder {embedder.name} failed: {brief(error)}") from error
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
    pieces = [text.split(_SEPARATOR, _MAX_PIECES) for text in texts]
    rows = iter(quantised(embedder, [piece for text in pieces for piece in text]))
    return [" ".join(base64.b64encode(next(rows).tobytes()).decode() for _ in t) for t in pieces]
