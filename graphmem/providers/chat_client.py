"""The OpenAI client, which does the waiting and retrying, set up for any compatible service."""

from typing import Any

import httpx2
import openai

from graphmem.providers.complaints import complaint_in
from graphmem.providers.endpoint import Endpoint
from graphmem.providers.headers import request_headers

RATE_LIMIT_RETRIES = 5
FAILURE_RETRIES = 2
_CONNECT_SECONDS = 10


class _Http(openai.DefaultHttpxClient):
    """Tells the client what is worth a retry and when, in the terms that it understands."""

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        tried_enough = int(request.headers.get("x-stainless-retry-count", 0)) >= FAILURE_RETRIES
        try:
            response = super().send(request, **options)
        except httpx2.ReadTimeout as error:  # The client does not retry an error of its own.
            raise openai.APITimeoutError(request) from error
        except httpx2.RequestError as error:
            if tried_enough:
                raise openai.APIConnectionError(request=request) from error
            raise
        if complaint := complaint_in(response.status_code, response.text):
            response.status_code = complaint.status
            if complaint.delay:
                response.headers.setdefault("retry-after", complaint.delay)
            if complaint.lasting or (tried_enough and complaint.status != 429):
                response.headers["x-should-retry"] = "false"
        return response


class ChatClient:
    def __init__(self, endpoint: Endpoint) -> None:
        connect = min(endpoint.timeout, _CONNECT_SECONDS)
        self._client = openai.OpenAI(
            base_url=endpoint.base_url,
            default_query=endpoint.query,
            api_key=endpoint.key or "none",
            timeout=openai.Timeout(endpoint.timeout, connect=connect),
            max_retries=RATE_LIMIT_RETRIES,
            http_client=_Http(),
        )
        self._headers = request_headers(self._client, endpoint.is_openai, endpoint.headers)

    def post(self, model: str, messages: Any, fields: dict[str, Any]) -> tuple[int, str]:
        """The status and body of the last try. Raises `TimeoutError` or `ConnectionError`."""
        create = self._client.chat.completions.with_raw_response.create
        try:
            reply = create(
                model=model, messages=messages, extra_body=fields, extra_headers=self._headers
            )
        except openai.APIStatusError as error:
            return error.status_code, error.response.text
        except openai.APITimeoutError:
            raise TimeoutError from None
        except openai.APIConnectionError as error:
            raise ConnectionError(str(error.__cause__ or error)) from None
        return reply.status_code, reply.text

    def close(self) -> None:
        self._client.close()
