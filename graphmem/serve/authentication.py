"""Finds who sent a request, before anything reads its body. REST and MCP both use it."""

from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from graphmem.access_tokens import AccessToken
from graphmem.errors import GraphmemError
from graphmem.memory import Memory
from graphmem.serve.failures import UnauthorizedError, failure_of


def token_of(memory: Memory, request: Request) -> AccessToken:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret:
        raise UnauthorizedError("send a token, as `Authorization: Bearer TOKEN`")
    if token := memory.tokens().authenticate(secret.strip()):
        return token
    raise UnauthorizedError("this token is unknown, has expired or has been revoked")


def authenticated(
    app: ASGIApp, identify: Callable[[Request], object], paths: tuple[str, ...] = ("/",)
) -> ASGIApp:
    """Under these paths, sets `request.state.caller` to what `identify` returns, or refuses."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] == "http" and scope["path"].startswith(paths):
            request = Request(scope)
            try:
                request.state.caller = await run_in_threadpool(identify, request)
            except GraphmemError as error:
                answer = failure_of(error)
        await answer(scope, receive, send)

    return serve
