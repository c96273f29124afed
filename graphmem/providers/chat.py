"""The one place that talks to a chat model."""

import json
import math
import random
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from graphmem import forks
from graphmem.errors import ConfigError, ModelError
from graphmem.language.redact import MARKER, redact
from graphmem.model import Usage
from graphmem.providers.dialect import Dialect, overflows
from graphmem.settings import Settings
from graphmem.text import storable

if TYPE_CHECKING:
    import openai

TIMEOUT = 300.0
RATE_LIMIT_RETRIES = 5
FAILURE_RETRIES = 2
LONGEST_WAIT = 120.0
"""An endpoint that asks for a longer pause, in seconds, is reported instead."""

_THINKING = re.compile(r"</(?:think|thinking|reasoning)>")


class Overflow(ModelError):
    """The prompt does not fit the model's context."""


class Declined(ModelError):
    """The model is up, but will not read this text."""


@dataclass(frozen=True)
class ChatReply:
    text: str
    cut_off: bool
    usage: Usage


class Chat:
    """A model at an OpenAI-compatible endpoint. Thread-safe; it connects on first use."""

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float | None = None,
    ) -> None:
        self.model = model
        settings = Settings()
        self._url = base_url or settings.llm_url.strip() or settings.openai_base_url.strip() or None
        self._key = (
            api_key
            or settings.llm_key.get_secret_value().strip()
            or settings.openai_api_key.get_secret_value().strip()
        )
        self._timeout = _seconds(
            (settings.llm_timeout.strip() or TIMEOUT) if timeout is None else timeout
        )
        self._name = f"the model {model!r} at {_host(self._url)}"
        if self._key and not (self._key.isascii() and self._key.isprintable()):
            raise ConfigError("the model's API key holds a character that no key has")
        self._dialect = Dialect()
        forks.per_process(self._start)

    def _start(self) -> None:
        self._client: openai.OpenAI | None = None
        self._lock = threading.Lock()

    def complete(self, messages: list[dict[str, str]]) -> tuple[str, Usage]:
        """The model's answer, without any thinking that comes before it."""
        answer = self.ask(messages)
        if not answer.text:
            cause = "reached its token limit before answering" if answer.cut_off else "said nothing"
            raise ModelError(f"{self._name} {cause}")
        return answer.text, answer.usage

    def ask(
        self, messages: list[dict[str, str]], schema: dict[str, Any] | None = None
    ) -> ChatReply:
        """One reply, held to a JSON schema as far as the endpoint can."""
        import openai

        create: Any = self._connect().chat.completions.with_raw_response.create
        sent = [{**message, "content": storable(message["content"])} for message in messages]
        dialect = first = self._dialect
        failures = 0
        while True:
            try:
                response = create(model=self.model, messages=sent, **dialect.options(schema))
            except openai.APIStatusError as error:
                complaint = str(error.body or error.message)
                if plainer := dialect.after(error.status_code, complaint, schema is not None):
                    dialect = plainer
                    continue
                time.sleep(self._pause_after(error, complaint, failures))
            except openai.APITimeoutError:
                raise ModelError(
                    f"{self._name} did not answer within {self._timeout:g} s; "
                    "GRAPHMEM_LLM_TIMEOUT sets that limit"
                ) from None
            except openai.APIConnectionError as error:
                if failures >= FAILURE_RETRIES:
                    cause = self._safe(str(error.__cause__ or error))
                    raise ModelError(f"cannot reach {self._name}: {cause}") from None
                time.sleep(_backoff(failures) / 4)
            else:
                if dialect != first:
                    self._dialect = dialect
                return self._read(response.text)
            failures += 1

    def close(self) -> None:
        with self._lock:
            client, self._client = self._client, None
        if client:
            client.close()

    def _connect(self) -> "openai.OpenAI":
        import openai

        if not (self._key or self._url):
            raise ModelError(
                f"{self._name} needs a key: set OPENAI_API_KEY, or GRAPHMEM_LLM_URL for another "
                "endpoint"
            )
        with self._lock:
            self._client = self._client or openai.OpenAI(
                base_url=self._url or "https://api.openai.com/v1",
                api_key=self._key or "none",
                timeout=openai.Timeout(self._timeout, connect=min(self._timeout, 10)),
                max_retries=0,
            )
            return self._client

    def _pause_after(self, error: "openai.APIStatusError", complaint: str, failures: int) -> float:
        """How long to wait before trying again. Raises if waiting will not help."""
        status, pause = error.status_code, _retry_after(error.response.headers)
        said = error.body.get("message") if isinstance(error.body, dict) else None
        message = f"{self._name} answered {status}: {self._safe(str(said or complaint))}"
        if overflows(status, complaint):
            raise Overflow(message) from None
        if "content_filter" in complaint:
            raise Declined(message) from None
        retries = FAILURE_RETRIES if status >= 500 or status in (408, 409) else 0
        if status == 429 and "insufficient_quota" not in complaint:
            retries = RATE_LIMIT_RETRIES
        if failures < retries and (pause or 0) <= LONGEST_WAIT:
            return _backoff(failures) if pause is None else pause
        hints = {
            401: " (check GRAPHMEM_LLM_KEY or OPENAI_API_KEY)",
            404: " (check the model's name, and the URL: most end in /v1)",
        }
        raise ModelError(message + hints.get(status, "")) from None

    def _read(self, body: str) -> ChatReply:
        """Read a completion by hand: compatible servers leave out what the client's types need."""
        try:
            reply = json.loads(body)
            choice, counts = reply["choices"][0], reply.get("usage") or {}
            content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            text = _without_thinking(content or "")
            tokens = {key: counts.get(key) or 0 for key in ("prompt_tokens", "completion_tokens")}
            usage = Usage(calls=1, **tokens)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ModelError(f"{self._name} sent no chat completion: {self._safe(body)}") from None
        if refusal or choice.get("finish_reason") == "content_filter":
            raise Declined(f"{self._name} refused: {self._safe(str(refusal or 'content filter'))}")
        return ChatReply(text, choice.get("finish_reason") == "length", usage)

    def _safe(self, text: str) -> str:
        """A server's words on one line, without the key that it may have echoed."""
        for secret in (self._key, urlsplit(self._url or "").password):
            if secret and len(secret) >= 6:
                text = text.replace(secret, MARKER)
        return " ".join(storable(redact(text)).split())[:300]


def _without_thinking(content: str) -> str:
    content = content.strip()
    if content.startswith("{") and content.endswith("}") and '"facts"' in content[:20]:
        return content  # any tag is inside a string
    *thought, answer = _THINKING.split(content, maxsplit=1)
    unfinished = not thought and content.startswith(("<think", "<reasoning>"))
    return "" if unfinished else answer.strip()


def _seconds(timeout: str | float) -> float:
    try:
        seconds = float(timeout)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < 10**7:
        raise ConfigError(f"GRAPHMEM_LLM_TIMEOUT must be a number of seconds, not {timeout!r}")
    return seconds


def _host(url: str | None) -> str:
    """Where a URL points, without any credentials in it."""
    if url is None:
        return "api.openai.com"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.netloc.rpartition("@")[2]
    except ValueError:
        pass
    raise ConfigError("the model's URL (GRAPHMEM_LLM_URL) must be like http://localhost:11434/v1")


def _backoff(failures: int) -> float:
    return 2.0**failures * random.uniform(0.5, 1)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(name, "").strip()
        if re.fullmatch(r"\d+(\.\d+)?", value):
            return float(value) * unit
        if date := parsedate_tz(value):
            return max(0, mktime_tz(date) - time.time())
    return None
