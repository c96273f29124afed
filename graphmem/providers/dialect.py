"""The options that an endpoint accepts, learned from what it refuses."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from graphmem.providers.complaints import Complaint

_FORMAT = r"response[_ ]?(?:format|mime)|schema|json_object|json mode|grammar|structured.output"
_LIMIT = r"max_(?:completion_|new_|output_)?tokens|in the completion|output tokens"


@dataclass(frozen=True)
class Dialect:
    temperature: bool = True
    limit: Literal["max_tokens", "max_completion_tokens"] | None = "max_tokens"
    format: Literal["json_schema", "json_object"] | None = "json_schema"

    def options(self, schema: dict[str, Any] | None, tokens: int) -> dict[str, Any]:
        options: dict[str, Any] = {"temperature": 0} if self.temperature else {}
        if self.limit:
            options[self.limit] = tokens
        if schema and self.format == "json_schema":
            named = {"name": "extraction", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": named}
        elif schema and self.format:
            options["response_format"] = {"type": "json_object"}
        return options

    def after(self, complaint: Complaint, *, structured: bool, capped: bool) -> "Dialect | None":
        """This dialect without an option that the complaint names, if it names one.

        A `capped` reply has a limit that the user set, which may be renamed but not dropped.
        """
        bad_request = complaint.status in (400, 422)
        if bad_request and self.temperature and complaint.names("temperature"):
            return replace(self, temperature=False)
        if bad_request and self.limit == "max_tokens" and complaint.names("max_completion_tokens"):
            return replace(self, limit="max_completion_tokens")
        if bad_request and self.limit and not capped and complaint.names(_LIMIT):
            return replace(self, limit=None)
        unsupported = (bad_request or complaint.status in (404, 500, 501)) and not complaint.lasting
        if unsupported and structured and self.format and complaint.names(_FORMAT):
            return replace(self, format="json_object" if self.format == "json_schema" else None)
        return None
