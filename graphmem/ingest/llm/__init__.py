"""Extraction by a language model, at any OpenAI-compatible endpoint."""

from graphmem.ingest.llm.extractor import LLMExtractor
from graphmem.providers.chat import Chat

__all__ = ["Chat", "LLMExtractor"]
