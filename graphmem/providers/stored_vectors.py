"""Which text gets a vector, and the form in which vectors are stored."""

import base64
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, groupby, islice
from operator import itemgetter
from typing import TYPE_CHECKING

from graphmem.errors import GraphmemError, ModelError
from graphmem.language.memory_blocks import without_memory_blocks
from graphmem.language.sentences import sentences
from graphmem.language.words import is_firsthand
from graphmem.model import Role
from graphmem.protocols import Embedder
from graphmem.providers.embedding_model import EmbeddingModel, Unavailable, brief
from graphmem.text import storable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_MAX_CHARS = 4000
"""No more of a fact or a query is embedded. A passage is always shorter."""
_LEAST_CHARS = 40
"""A text that is refused at this length is not refused for its length."""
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
    if role not in ("user", "document"):
        return text if role == "assistant" and text and is_short else None
    told, runs = [], [""]
    for sentence in sentences(text):
        is_long = len(sentence.strip()) > _SHORT_SENTENCE_CHARS
        if role == "user" and is_long and is_firsthand(sentence):
            told.append(sentence)
        elif len(runs[-1]) + len(sentence) <= _RUN_CHARS:
            runs[-1] += sentence
        else:
            runs.append(sentence)
    pieces = told if told and is_short else told + runs
    return _SEPARATOR.join(filter(None, map(str.strip, pieces))) or None


def quantised(
    embedder: Embedder, texts: Sequence[str], *, as_queries: bool = False
) -> "NDArray[np.int8]":
    """Embed texts in one call, as `rounded` rows."""
    import numpy as np

    embed = embedder.embed
    if as_queries and isinstance(embedder, EmbeddingModel):
        embed = embedder.embed_queries
    with _failing_as(embedder):
        vectors = np.asarray(embed([storable(text) for text in texts]), dtype=np.float64)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
        raise ModelError(
            f"the embedder {embedder.name} returned shape {vectors.shape} for {len(texts)} texts"
        )
    if not np.isfinite(vectors).all():
        raise ModelError(f"the embedder {embedder.name} returned numbers that are not finite")
    return rounded(vectors)


def rounded(vectors: "NDArray[np.floating]") -> "NDArray[np.int8]":
    """Vectors as signed bytes, each scaled so that its largest part is 127.

    Only the direction counts, and rounding moves a cosine by about 0.001. Products of
    integers are exact, so a score does not depend on the machine or on the other rows.
    """
    import numpy as np

    peaks = np.abs(vectors).max(axis=-1, keepdims=True)
    whole: NDArray[np.int8] = np.rint(vectors / np.where(peaks, peaks, 1) * 127).astype(np.int8)
    return whole


def encode(model: EmbeddingModel, texts: Sequence[str]) -> Iterator[tuple[str, str | ModelError]]:
    """Each of some distinct texts, with its vectors as the store keeps them or why it has none.

    A vector is base64 of one signed byte a dimension. A text's vectors have spaces between.
    It raises a ModelError if the model fails whatever it is given.
    """
    with _failing_as(model):
        pieces = [
            (text, part)
            for text in texts
            for piece in text.split(_SEPARATOR, _MAX_PIECES)
            for part in _fitting(model, storable(piece[:_MAX_CHARS]))
        ]
    for text, group in groupby(_embedded(model, pieces), itemgetter(0)):
        encoded = []
        for _, row in group:
            if isinstance(row, ModelError):
                yield text, row
                break
            encoded.append(base64.b64encode(row.tobytes()).decode())
        else:
            yield text, " ".join(encoded)


def vectors_of(
    model: EmbeddingModel, texts: Sequence[str], *, as_queries: bool = False
) -> "NDArray[np.int8]":
    """One vector for each text: that of its start, if it is too long for the model."""
    import numpy as np

    first: dict[str, NDArray[np.int8]] = {}
    pieces = [(text, text[:_MAX_CHARS]) for text in dict.fromkeys(texts)]
    for text, row in _embedded(model, pieces, as_queries):
        if isinstance(row, ModelError):
            raise row
        first.setdefault(text, row)
        if len(first) == len(pieces):
            break
    return np.array([first[text] for text in texts])


def _embedded(
    model: EmbeddingModel, pieces: list[tuple[str, str]], as_queries: bool = False
) -> Iterator[tuple[str, "NDArray[np.int8] | ModelError"]]:
    """Given texts with their pieces, those texts with a vector for each piece, in order.

    Servers word their limits in many ways, so none is read: a batch that fails is halved, and then
    a piece. One that fails even when short ends its text, with the error.
    """
    waiting = deque(pieces)
    size = most = model.batch_size or len(pieces)
    while batch := list(islice(waiting, size)):
        try:
            rows = quantised(model, [piece for _, piece in batch], as_queries=as_queries)
        except Unavailable:
            raise
        except ModelError as error:
            quantised(model, ["A test."])  # Raises, if the fault is not in these texts.
            size = len(batch) // 2 or most
            if len(batch) > 1:
                continue
            text, piece = waiting.popleft()
            if len(piece) > _LEAST_CHARS:
                waiting.extendleft((text, half) for half in reversed(_halves(piece)))
                continue
            while waiting and waiting[0][0] == text:
                waiting.popleft()
            yield text, error
        else:
            yield from ((waiting.popleft()[0], row) for row in rows)


@contextmanager
def _failing_as(embedder: Embedder) -> Iterator[None]:
    try:
        yield
    except GraphmemError:
        raise
    except Exception as error:
        raise ModelError(f"the embedder {embedder.name} failed: {brief(error)}") from error


def _fitting(model: EmbeddingModel, text: str) -> list[str]:
    """A text in parts, of each of which the model reads all."""
    if len(text) <= _LEAST_CHARS or model.fits(text):
        return [text]
    return [part for half in _halves(text) for part in _fitting(model, half)]


def _halves(text: str) -> tuple[str, str]:
    """Cut near the middle: between sentences if it can be, and else between words."""
    ends = accumulate(map(len, sentences(text, longest=len(text) * 2 // 3)))
    cut = min(ends, key=lambda end: abs(2 * end - len(text)))
    return text[:cut], text[cut:]
