"""Extraction with no model: a small English grammar over the tables in `extract/offline`.

A turn is cut into the speaker's own sentences (`sentences`), those into tokens (`tokens`) and
asserted clauses (`clauses`). A clause's verb selects a frame (`frames`), whose values are read by
shape (`values`) and become candidates (`claims`). Decisions and rules have forms of their own
(`work`).
"""

from graphmem.ingest.offline.extractor import OfflineExtractor

__all__ = ["OfflineExtractor"]
