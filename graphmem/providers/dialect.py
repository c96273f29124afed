"""The options that an endpoint accepts, learned from what it refuses."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

REPLY_TOKENS = 16_000

_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window)|maximum (?:model|prompt) length|too many (?:input )?tokens"
    r"|(?:prompt|input) (?:is )?too (?:long|large)|request too large|input token count"
)
_FORMAT = re.compile(r"response_format|json_schema|json_object|json mode|grammar|structured output")
_LIMIT = re.compile(r"max_(?:completion_|new_|output_)?tokens|in the completion|output tokens")


@dataclass(frozen=True)
class Dialect:
    temperature: bool = True
    limit: Literal["max_tokens", "max_completion_tokens"] | None = "max_tokens"
    format: Literal["json_schema", "json_object"] | None = "json_schema"

    def options(self, schema: dict[str, Any] | None) -> dict[str, Any]:
        options: dict[str, Any] = {"temperature": 0} if self.temperature else {}
        if self.limit:
            options[self.limit] = REPLY_TOKENS
        if schema and self.format == "json_schema":
            named = {"name": "extraction", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": named}
        elif schema and self.format:
            options["response_format"] = {"type": "json_object"}
        return options

    def after(self, status: int, complaint: str, structured: bool) -> "Dialect | None":
        """The plainer dialect that a refusal calls for, if there is one."""
        complaint, bad_request = complaint.lower(), status in (400, 422)
        if bad_request and self.temperature and "temperature" in complaint:
            return replace(self, temperature=False)
        if bad_request and self.limit and _LIMIT.search(complaint):
            renamed = self.limit == "max_tokens" and "max_completion_tokens" in complaint
            return replace(self, limit="max_completion_tokens" if renamed else None)
        # Some servers refuse a format without naming it, so any other bad request is tried plainer.
        suspect = bad_request or (status in (404, 500, 501) and _FORMAT.search(complaint))
        if structured and self.format and suspect and not overflows(status, complaint):
            return replace(self, format="json_object" if self.format == "json_schema" else None)
        return None


def overflows(status: int, complaint: str) -> bool:
    """Whether the endpoint says that the prompt is too long."""
    return status == 413 or bool(_OVERFLOW.search(complaint.lower()))
