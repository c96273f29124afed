"""Extraction by a language model, at any OpenAI-compatible endpoint."""

from graphmem.ingest.llm.extractor import LLMExtractor

__all__ = ["LLMExtractor"]
