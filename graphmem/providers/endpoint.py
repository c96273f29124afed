"""Where a chat model is and what is sent with each request, from arguments or the environment."""

from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field, Json, JsonValue, StringConstraints

from graphmem.errors import ConfigError
from graphmem.language.redact import MARKER, redact
from graphmem.settings import SECONDS, Settings, checked
from graphmem.text import storable

OPENAI = "https://api.openai.com/v1"
TIMEOUT = 300.0

_HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]+$", to_lower=True)]
_HeaderValue = Annotated[str, StringConstraints(pattern=r"^[ -~]*$", strip_whitespace=True)]
_OPTIONS: dict[str, tuple[Any, str]] = {
    "timeout": SECONDS,
    "temperature": (Annotated[float, Field(ge=0, allow_inf_nan=False)], "a number, 0 or more"),
    "max_tokens": (Annotated[int, Field(gt=0)], "a whole number, 1 or more"),
    "headers": (dict[_HeaderName, _HeaderValue], 'an object of ASCII text, like {"x-team": "a"}'),
    "extra_body": (dict[str, JsonValue], 'an object of JSON values, like {"seed": 1}'),
}
"""Each option's type, and that type in words."""


@dataclass(frozen=True, repr=False)
class Endpoint:
    url: str
    key: str
    is_openai: bool
    """Whether the OPENAI_* variables are meant for it."""
    timeout: float
    headers: dict[str, str]
    max_tokens: int | None
    fields: dict[str, Any]
    """The user's fields for each request. None leaves a field out."""

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def base_url(self) -> str:
        """The address that a route is added to."""
        return split_url(self.url, "/chat/completions")[0]

    @property
    def query(self) -> dict[str, str]:
        return split_url(self.url)[1]

    def without_secrets(self, text: str) -> str:
        """A server's words on one line, without a credential that it may have echoed."""
        in_query = (value for name, value in self.query.items() if name != "api-version")
        in_headers = (value.rpartition(" ")[2] for value in self.headers.values())
        for secret in (self.key, urlsplit(self.url).password, *in_query, *in_headers):
            if secret and len(secret) >= 6:
                text = text.replace(secret, MARKER)
        return " ".join(storable(redact(text)).split())[:300]


def split_url(url: str, route: str = "") -> tuple[str, dict[str, str]]:
    """The address that routes are added to, without `route` if it was given too, and the query."""
    address, _, query = url.strip().partition("#")[0].partition("?")
    return address.rstrip("/").removesuffix(route), dict(parse_qsl(query, keep_blank_values=True))


def endpoint(base_url: str | None, api_key: str | None, **given: object) -> Endpoint:
    """Arguments outrank variables. A variable's credential goes only to the server it is for."""
    settings = Settings()
    openai_url = settings.openai_base_url.strip() or OPENAI
    usual_url = settings.llm_url.strip() or openai_url
    url = base_url or usual_url
    if (server := _server(url)) is None:
        raise ConfigError(
            "the model's URL (base_url or GRAPHMEM_LLM_URL) must be like http://localhost:11434/v1"
        )
    is_usual = server == _server(usual_url)
    is_openai = server in (_server(OPENAI), _server(openai_url))
    key = (
        (api_key or "").strip()
        or (settings.llm_key.get_secret_value().strip() if is_usual else "")
        or (settings.openai_api_key.get_secret_value().strip() if is_openai else "")
    )
    if not (key.isascii() and key.isprintable()):
        raise ConfigError("the model's API key holds a character that no key has")
    variables = {
        "timeout": settings.llm_timeout,
        "temperature": settings.llm_temperature,
        "max_tokens": settings.llm_max_tokens,
        "headers": settings.llm_headers.get_secret_value() if is_usual else "",
        "extra_body": settings.llm_extra_body,
    }
    chosen = {name: _option(name, given[name], text) for name, text in variables.items()}
    fields = {} if chosen["temperature"] is None else {"temperature": chosen["temperature"]}
    fields |= chosen["extra_body"] or {}
    if taken := fields.keys() & {"model", "messages", "stream"}:
        raise ConfigError(f"extra_body (GRAPHMEM_LLM_EXTRA_BODY) cannot set {min(taken)!r}")
    timeout, headers = chosen["timeout"] or TIMEOUT, chosen["headers"] or {}
    return Endpoint(url, key, is_openai, timeout, headers, chosen["max_tokens"], fields)


def _option(name: str, argument: object, variable: str) -> Any:
    """The argument, else the variable, else None."""
    kind, in_words = _OPTIONS[name]
    if argument is not None:
        return checked(name, argument, kind, in_words)
    kind = Annotated[kind, Json] if name in ("headers", "extra_body") else kind
    source = f"GRAPHMEM_LLM_{name.upper()}"
    return checked(source, variable, kind, in_words) if variable.strip() else None


def _server(url: str) -> tuple[str, str, int] | None:
    """A URL's scheme, host and port, if it has them."""
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and url.isprintable():
            usual_port = {"http": 80, "https": 443}[parts.scheme]
            return parts.scheme, parts.hostname, parts.port or usual_port
    except (ValueError, KeyError):
        pass
    return None
