"""A model behind an OpenAI-compatible `/embeddings` route."""

from collections.abc import Sequence
from typing import Any

from graphmem.errors import ModelError
from graphmem.providers.embedder_spec import EmbedderSpec
from graphmem.providers.embedding_model import EmbeddingModel, Lazy, Unavailable, brief
from graphmem.providers.endpoint import split_url
from graphmem.settings import Settings

_PASSAGE_BYTES = 512
"""About 128 tokens in any script. An endpoint does not tell its limit, and some cut silently."""
_REFUSALS = {400, 413, 422, 424, 500}
"""The statuses with which servers turn down too many texts, or too long a text."""


class HostedEmbedder(EmbeddingModel):
    batch_size = 64

    def __init__(self, spec: EmbedderSpec, url: str | None) -> None:
        self.name, self._spec, self._url = str(spec), spec, url
        self._label = f"{spec.provider}:{spec.model}"
        self._client = Lazy(self._label, self._connect)

    def embed(self, texts: Sequence[str]) -> Any:
        return self._request(texts, self._spec.passage or "")

    def embed_queries(self, texts: Sequence[str]) -> Any:
        return self._request(texts, self._spec.query or "")

    def fits(self, text: str) -> bool:
        return len(text.encode()) <= _PASSAGE_BYTES

    def _connect(self) -> Any:
        import openai

        settings = Settings()
        # OpenAI's key goes only to OpenAI's own address, or the one that OPENAI_BASE_URL names.
        fallback = "none" if self._url else settings.openai_api_key.get_secret_value()
        key = settings.embedder_key.get_secret_value() or fallback
        address, query = split_url(self._url or settings.openai_base_url, "/embeddings")
        return openai.OpenAI(
            base_url=address or None,
            api_key=key or None,
            default_query=query,
            timeout=30.0,
            max_retries=1,
        )

    def _request(self, texts: Sequence[str], prompt: str) -> list[list[float]]:
        import openai

        from graphmem.providers.headers import request_headers

        client = self._client.get()
        try:
            reply = client.embeddings.create(
                model=self._spec.model,
                input=[prompt + text or " " for text in texts],
                encoding_format="float",
                extra_headers=request_headers(client, not self._url, {}),
            )
        except openai.APIStatusError as error:  # Its body may repeat the key.
            failure = ModelError if error.status_code in _REFUSALS else Unavailable
            raise failure(f"{self._label} answered HTTP {error.status_code}") from None
        except openai.APIConnectionError as error:
            raise Unavailable(f"cannot reach {self._label}: {brief(error)}") from None
        # Gemini leaves out an index of 0. With no indexes at all, the order stands.
        return [item.embedding for item in sorted(reply.data, key=lambda item: item.index or 0)]
