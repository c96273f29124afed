"""What a chat service's error means. Each service words its errors in its own way."""

import json
import re
from dataclasses import dataclass
from typing import Any

_REFUSAL = re.compile(
    r"content_filter\b|content_policy|content management policy|invalid_prompt|prohibited_content"
    r"|(?:input|prompt|content|message) (?:was|is|has been) flagged|flagged_input"
    r"|requires moderation|data_inspection_failed|content exists risk"
)
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window)|maximum (?:model|prompt) length|too many (?:input )?tokens"
    r"|(?:prompt|input) (?:is )?too (?:long|large)|input token count"
)
_ECHOES = ("input", "flagged_input", "failed_generation")
"""Fields that repeat the conversation, whose words must not be read as the service's."""


@dataclass(frozen=True)
class Complaint:
    status: int
    message: str
    """What to show the user."""
    words: str
    """The whole error in lower case, for matching."""
    generated: str | None = None
    """A reply that the service withheld because it strays from the schema, as Groq does."""

    def names(self, pattern: str) -> bool:
        return re.search(pattern, self.words) is not None

    @property
    def refuses_the_text(self) -> bool:
        return self.status not in (401, 429) and bool(_REFUSAL.search(self.words))

    @property
    def over_allowance(self) -> bool:
        """Whether the prompt and `max_tokens` together are more than the account may spend."""
        too_much = "request too large|fewer max_tokens|can only afford"
        return self.status in (402, 413, 429) and self.names(too_much)

    @property
    def overflows(self) -> bool:
        """Whether a shorter prompt might be accepted."""
        if self.status in (402, 429):
            return self.status == 429 and self.over_allowance
        return self.status == 413 or bool(_OVERFLOW.search(self.words))

    @property
    def lasting(self) -> bool:
        """Whether the same request would fail again, whatever the status suggests."""
        return self.refuses_the_text or self.overflows or self.names("insufficient_quota")

    @property
    def delay(self) -> str | None:
        """The seconds to wait, which Gemini gives in the body."""
        found = re.search(r"retrydelay\W+(\d+(?:\.\d+)?)s", self.words)
        return found[1] if found else None


def complaint_in(status: int, body: str) -> Complaint | None:
    """The error in a response, if there is one. OpenRouter sends some with the status 200."""
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        data = body
    data = _first(data)  # Gemini's is in a list
    error = _field(data, "error") or _field(_first(_field(data, "choices")), "error")
    if status < 300:
        if not error and _field(_first(_field(data, "choices")), "finish_reason") == "error":
            error = "the reply ended in an error"
        if not error:
            return None
        code = str(_field(error, "code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
    error = error or data
    message = str(_field(error, "message") or _without_echoes(error))
    generated = _field(error, "failed_generation")
    words = str(_without_echoes(error)).lower()
    return Complaint(status, message, words, generated if isinstance(generated, str) else None)


def _first(value: Any) -> Any:
    return value[0] if value and isinstance(value, list) else value


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _without_echoes(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: "" if key in _ECHOES else _without_echoes(v) for key, v in value.items()}
    return [_without_echoes(item) for item in value] if isinstance(value, list) else value
