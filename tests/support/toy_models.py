"""Stand-ins for an embedder and an extractor, whose output a test can foresee."""

import re
import zlib

from graphmem import Extraction
from graphmem.ingest.offline import OfflineExtractor

SYNONYMS = {"automobile": "car", "physician": "doctor"}


class ToyEmbedder:
    """A bag of the longer words, which knows two synonyms."""

    def __init__(self, name="toy", dimensions=256):
        self.name, self.dimensions = name, dimensions

    def embed(self, texts):
        return [self._vector(text) for text in texts]

    def _vector(self, text):
        vector = [0.0] * self.dimensions
        for word in re.findall(r"\w{3,}", text.lower()):
            if word not in ("the", "what", "where", "user"):
                vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % self.dimensions] += 1
        return vector


class Summariser:
    """The offline extractor's facts, with the next of some summaries."""

    def __init__(self, *summaries):
        self._summaries = list(summaries)

    def extract(self, request):
        found = OfflineExtractor().extract(request)
        return Extraction(**dict(found) | {"summary": self._summaries.pop(0)})
