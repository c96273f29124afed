"""Requests to one server: where the token may go, what is sent again, and what a failure means."""

import ipaddress
import json
import re
import ssl
import time
from collections.abc import Mapping
from typing import Any, TypeVar

import httpx2
from pydantic import TypeAdapter, ValidationError

from graphmem import forks, limits
from graphmem.client import wire
from graphmem.errors import (
    AccessError,
    ConfigError,
    GraphmemError,
    InputError,
    LimitError,
    StoreError,
)
from graphmem.settings import Settings

T = TypeVar("T")

PATIENCE_SECONDS = 600.0
_CONNECT_SECONDS = 10.0
_PAUSES_SECONDS = 0.25, 1.0
"""Before each further attempt."""
_IDLE_SECONDS = 2.0
"""Well under the 5 after which the server hangs up, so that the two seldom cross."""
_UNSENT = httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError
_UNSURE = "; the write may or may not have been made"
_TOKEN = re.compile(r"[!-~]+")


class _UnansweredError(StoreError):
    """The request may have arrived, and nothing says what came of it."""


class _UnsentError(_UnansweredError):
    """It did not arrive."""


class _TimedOutError(_UnansweredError):
    """It has taken too long to be tried again."""


class Connection:
    """Thread-safe. It follows no redirect, and no error of its own holds the token."""

    def __init__(self, address: str, token: str | None) -> None:
        settings = Settings()
        self.address = _checked_address(address, allow_http=settings.allow_http == "1")
        token = settings.token.get_secret_value() if token is None else token
        if not isinstance(token, str) or not _TOKEN.fullmatch(token := token.strip()):
            raise ConfigError(
                f"{self.address} needs a token, as `graphmem token create` prints it on the "
                "server: set GRAPHMEM_TOKEN, or give token="
            )
        self._token, self._closed = token, False
        forks.per_process(self._start)

    def _start(self) -> None:
        secure = self.address.startswith("https:")
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"},
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=_IDLE_SECONDS),
            follow_redirects=False,
            # A proxy that the environment names would be handed plain HTTP to read.
            trust_env=secure,
            # Loading the authorities' certificates takes longer than a request.
            verify=secure or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )

    def close(self) -> None:
        self._closed = True
        self._http.close()

    def request(
        self,
        path: str,
        result: TypeAdapter[T],
        body: Mapping[str, Any] | None = None,
        *,
        writes: bool = False,
        repeatable: bool = True,
        patience: float | None = PATIENCE_SECONDS,
    ) -> T:
        """A GET, or with a body a POST. Unless it is `repeatable`, it arrives at most once."""
        content = None if body is None else _encoded(body)
        pauses, arrived = list(_PAUSES_SECONDS), False
        while True:
            try:
                response = self._attempt(path, content, patience)
                return result.validate_json(response.content or b"null", extra="ignore")
            except ValidationError:
                raise self._not_graphmem("its answer is not one of graphmem's") from None
            except _UnansweredError as error:
                arrived |= not isinstance(error, _UnsentError)
                if not pauses or isinstance(error, _TimedOutError) or (arrived and not repeatable):
                    raise StoreError(f"{error}{_UNSURE if writes and arrived else ''}") from None
            time.sleep(pauses.pop(0))

    def _attempt(self, path: str, content: bytes | None, patience: float | None) -> httpx2.Response:
        if self._closed:
            raise StoreError("this Memory is closed")
        try:
            response = self._http.request(
                "GET" if content is None else "POST",
                self.address + path,
                content=content,
                timeout=httpx2.Timeout(patience, connect=_CONNECT_SECONDS),
            )
        except _UNSENT as error:
            raise _UnsentError(
                f"cannot reach {self.address} ({self._told(error)}): check the address, and that "
                "`graphmem serve` is running there"
            ) from None
        except httpx2.TimeoutException:
            raise _TimedOutError(f"{self.address} did not answer in {patience:g} seconds") from None
        except httpx2.RequestError as error:
            raise _UnansweredError(f"{self.address} gave no answer ({self._told(error)})") from None
        if not response.is_success:
            raise self._error(response)
        return response

    def _error(self, response: httpx2.Response) -> GraphmemError:
        status = response.status_code
        try:
            message = self._told(wire.Failure.model_validate_json(response.content).error.message)
        except ValidationError:
            return self._foreign_error(response)
        if status == 401:
            return AccessError(f"{self.address} refused the token: {message}")
        if status == 503:
            return _UnansweredError(message)
        if message == wire.BUG:
            return StoreError(message)
        if message.startswith(wire.NO_ROUTE) or status not in wire.ERRORS:
            return self._not_graphmem(message)
        return wire.ERRORS[status](message)

    def _foreign_error(self, response: httpx2.Response) -> GraphmemError:
        """For the answer of a proxy, or of another program."""
        status = response.status_code
        if response.is_redirect:
            target = self._told(response.headers.get("location", ""))
            return ConfigError(
                f"{self.address} redirects to {target!r:.200}, and a token follows no redirect: "
                "give the server's own address"
            )
        answer = f"{status} {httpx2.codes.get_reason_phrase(status)}"
        if status == 413:
            return LimitError(f"a proxy in front of {self.address} answered {answer}")
        if status == 429 or status >= 502:
            return _UnansweredError(f"{self.address} is not available ({answer})")
        return self._not_graphmem(f"it answered {answer}")

    def _not_graphmem(self, sign: str) -> ConfigError:
        return ConfigError(
            f"{self.address} is not the address of a `graphmem serve` of this version: {sign}"
        )

    def _told(self, cause: object) -> str:
        """Another program's words, which may repeat what it was sent."""
        return str(cause).replace(self._token, "(the token)") or type(cause).__name__


def _encoded(body: Mapping[str, Any]) -> bytes:
    try:
        content = json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"the arguments cannot be sent as JSON: {error}") from None
    limits.check("the request to the server", len(content), limits.REQUEST_BYTES, "bytes")
    return content


def _checked_address(address: str, *, allow_http: bool) -> str:
    """A refused address is not repeated, since it may hold a secret."""
    try:
        url = httpx2.URL(address)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if not url.host or url.userinfo or url.query or url.fragment or "gmt_" in address:
        raise ConfigError(
            "a server's address is like https://memory.example.com or http://127.0.0.1:8765, with "
            "no login, ? or # in it; the token goes in GRAPHMEM_TOKEN or token="
        )
    if url.scheme == "http" and not (allow_http or _is_loopback(url.host)):
        raise ConfigError(
            f"http:// would send the token to {url.host} unencrypted: use https:// or, on a "
            "network that you trust, set GRAPHMEM_ALLOW_HTTP=1"
        )
    return str(url).rstrip("/?#")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
