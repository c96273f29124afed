"""The one place that talks to a chat model."""

import json
import logging
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from graphmem import forks
from graphmem.errors import ConfigError, ModelError
from graphmem.model import Usage
from graphmem.providers.complaints import Complaint, complaint_in
from graphmem.providers.dialect import Dialect
from graphmem.providers.endpoint import OPENAI, endpoint
from graphmem.providers.truncation import Reading
from graphmem.text import storable

if TYPE_CHECKING:
    from graphmem.providers.chat_client import ChatClient

log = logging.getLogger("graphmem")

SHORT_REPLY = 2_000
"""The tokens allowed for a reply to the shortest input. Some services count them all as spent."""
LONGEST_REPLY = 16_000
_SHORTEST_REPLY = 500
_CHARS_A_TOKEN = 4

_THINKING = re.compile(r"</(?:think|thinking|reasoning)>")
_BARE_JSON = re.compile(r'(?:```\w*\s*)?\{\s*"facts"')
_FILTERED = re.compile(r"content_filter|prohibited|safety|recitation|refusal|sensitive")
_HINTS = {
    401: " (check GRAPHMEM_LLM_KEY; OPENAI_API_KEY goes only to OpenAI or OPENAI_BASE_URL)",
    404: " (check the model's name, and the URL: most end in /v1)",
}

Messages = list[dict[str, str]]


class Overflow(ModelError):
    """The prompt does not fit the model's context."""


class Unanswered(ModelError):
    """The model is up, but gave nothing usable for this text. It may yet, or for another."""


class Declined(ModelError):
    """The model is up, but will not read this text, now or later."""


@dataclass(frozen=True)
class ChatReply:
    text: str
    cut_off: bool
    usage: Usage
    by_ollama: bool = False
    attempts: int = 1
    """Two if a first reply was cut off, and it was asked for again with more room."""


class Chat:
    """A model at an OpenAI-compatible endpoint. Thread-safe; it connects on first use.

    An argument that is left out comes from its GRAPHMEM_LLM_* variable. `max_tokens` limits a
    reply, thinking included. `extra_body` adds fields to each request, and one whose value is None
    is left out of it.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
        headers: Mapping[str, str] | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(model, str) or not model.strip():
            raise ConfigError("a chat model needs a name")
        self.model = model
        self._endpoint = endpoint(
            base_url,
            api_key,
            timeout=timeout,
            temperature=temperature,
            max_tokens=max_tokens,
            headers=headers,
            extra_body=extra_body,
        )
        self._name = f"the model {model!r} at {self._endpoint.host}"
        has_limit = self._endpoint.fields.keys() & {"max_tokens", "max_completion_tokens"}
        self._dialect = Dialect(limit=None) if has_limit else Dialect()
        self._short_reply = SHORT_REPLY
        self._known_to_fit = 0
        forks.per_process(self._start)

    def _start(self) -> None:
        self._client: ChatClient | None = None
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<Chat {self.model!r} at {self._endpoint.host}>"

    def complete(self, messages: Messages) -> tuple[str, Usage]:
        """The model's answer, without any thinking that comes before it."""
        answer = self.ask(messages)
        if answer.cut_off:
            raise ModelError(
                f"{self._name} reached its token limit before it had answered; "
                "GRAPHMEM_LLM_MAX_TOKENS sets that limit"
            )
        if not answer.text:
            raise ModelError(f"{self._name} said nothing")
        return answer.text, answer.usage

    def ask(self, messages: Messages, schema: dict[str, Any] | None = None) -> ChatReply:
        """One reply to the whole prompt, held to a JSON schema as far as the endpoint can."""
        messages = [{**message, "content": storable(message["content"])} for message in messages]
        sized = self._short_reply + len(messages[-1]["content"]) // _CHARS_A_TOKEN
        tokens = self._endpoint.max_tokens or min(sized, LONGEST_REPLY)
        reply, allowed = self._exchange(messages, schema, tokens)
        if reply.cut_off and allowed == sized and not self._endpoint.max_tokens:
            longer, _ = self._exchange(messages, schema, LONGEST_REPLY)
            # This model may think at length, so it is given more room from now on.
            needed = LONGEST_REPLY if longer.cut_off else 2 * longer.usage.completion_tokens
            self._short_reply = max(self._short_reply, needed)
            return replace(longer, usage=reply.usage + longer.usage, attempts=2)
        return reply

    def close(self) -> None:
        with self._lock:
            client, self._client = self._client, None
        if client:
            client.close()

    def _exchange(
        self, messages: Messages, schema: dict[str, Any] | None, tokens: int
    ) -> tuple[ChatReply, int | None]:
        """A reply and the limit that it had, once the request is one that the endpoint accepts."""
        dialect = first = self._dialect
        capped = self._endpoint.max_tokens is not None
        while True:
            status, body = self._post(messages, dialect.options(schema, tokens))
            complaint = complaint_in(status, body)
            if complaint is None:
                if dialect != first:
                    self._dialect = dialect
                return self._checked(messages, self._read(body)), tokens if dialect.limit else None
            if complaint.refuses_the_text:
                raise Declined(self._describe(complaint))
            if complaint.generated is not None:
                return ChatReply(complaint.generated, False, Usage(calls=1)), tokens
            if plainer := dialect.after(complaint, structured=bool(schema), capped=capped):
                dialect = plainer
            elif complaint.over_allowance and dialect.limit and tokens > _SHORTEST_REPLY:
                tokens = max(tokens // 2, _SHORTEST_REPLY)
            elif complaint.overflows:
                raise Overflow(self._describe(complaint))
            else:
                raise ModelError(self._describe(complaint) + _HINTS.get(status, ""))

    def _checked(self, messages: Messages, reply: ChatReply) -> ChatReply:
        """The reply, unless the server dropped part of the prompt. Finding out may cost a call."""
        reading = Reading(messages, reply.usage, reply.by_ollama)
        untried = reading.total > self._known_to_fit
        if not (reading.prompt_is_suspect or (reading.reply_is_suspect and untried)):
            return reply
        status, body = self._post(reading.padded(), self._dialect.options(None, 16))
        if complaint := complaint_in(status, body):
            if status in (400, 413):  # It objects to what is too much for it, so it cut nothing.
                return reply
            raise ModelError(self._describe(complaint))
        test = self._read(body).usage
        if reading.was_cut(test.prompt_tokens):
            message = (
                f"{self._name} has room for only {test.prompt_tokens:,} tokens, and dropped part "
                "of the prompt; raise its server's context length (OLLAMA_CONTEXT_LENGTH)"
            )
            log.warning("%s", message)
            raise Overflow(message)
        self._known_to_fit = max(self._known_to_fit, reading.total)
        return replace(reply, usage=reply.usage + test)

    def _post(self, messages: Messages, options: dict[str, Any]) -> tuple[int, str]:
        fields = options | self._endpoint.fields
        fields = {name: value for name, value in fields.items() if value is not None}
        try:
            return self._connect().post(self.model, messages, fields)
        except TimeoutError:
            raise ModelError(
                f"{self._name} did not answer within {self._endpoint.timeout:g} s; "
                "GRAPHMEM_LLM_TIMEOUT sets that limit"
            ) from None
        except ConnectionError as error:
            cause = self._endpoint.without_secrets(str(error))
            raise ModelError(f"cannot reach {self._name}: {cause}") from None

    def _connect(self) -> "ChatClient":
        from graphmem.providers.chat_client import ChatClient

        if self._endpoint.url == OPENAI and not (self._endpoint.key or self._endpoint.headers):
            raise ModelError(
                f"{self._name} needs a key: set OPENAI_API_KEY, or GRAPHMEM_LLM_URL for another "
                "endpoint"
            )
        with self._lock:
            self._client = self._client or ChatClient(self._endpoint)
            return self._client

    def _describe(self, complaint: Complaint) -> str:
        said = self._endpoint.without_secrets(complaint.message)
        return f"{self._name} answered {complaint.status}: {said}"

    def _read(self, body: str) -> ChatReply:
        """Read a completion by hand: compatible servers leave out what the client's types need."""
        try:
            reply = json.loads(body)
            choice, counts = reply["choices"][0], reply.get("usage") or {}
            message, ending = (
                choice.get("message") or {},
                (choice.get("finish_reason") or "").lower(),
            )
            content = message.get("content")
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            text = _without_thinking(content or "")
            tokens = {key: counts.get(key) or 0 for key in ("prompt_tokens", "completion_tokens")}
            usage = Usage(calls=1, **tokens)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            said = self._endpoint.without_secrets(body)
            raise ModelError(f"{self._name} sent no chat completion: {said}") from None
        if message.get("refusal") or _FILTERED.match(ending):
            said = self._endpoint.without_secrets(str(message.get("refusal") or ending))
            raise Declined(f"{self._name} refused: {said}")
        cut_off = ending in ("length", "model_length", "max_tokens")
        return ChatReply(text, cut_off, usage, reply.get("system_fingerprint") == "fp_ollama")


def _without_thinking(content: str) -> str:
    content = content.strip()
    if _BARE_JSON.match(content):
        return content  # any tag is inside a string
    *thought, answer = _THINKING.split(content, maxsplit=1)
    unfinished = not thought and content.startswith(("<think", "<reasoning>"))
    return "" if unfinished else answer.strip()
