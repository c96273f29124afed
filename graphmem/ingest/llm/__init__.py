"""Extraction by a language model, at any OpenAI-compatible endpoint."""

from graphmem.ingest.llm.chat import Chat
from graphmem.ingest.llm.extractor import LLMExtractor

__all__ = ["Chat", "LLMExtractor"]
