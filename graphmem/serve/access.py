"""From a request's token to the `Memory` that it may use."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from graphmem.calls import Role
from graphmem.errors import GraphmemError
from graphmem.memory import Memory
from graphmem.serve.failures import ForbiddenError, failure, failure_of
from graphmem.tokens import Token

_BEARER = HTTPBearer(auto_error=False, description="A token from `graphmem token create`.")


class Authenticate:
    """Finds the token of a request under these paths, before anything reads its body."""

    def __init__(self, app: ASGIApp, memory: Memory, paths: tuple[str, ...]) -> None:
        self._app, self._memory, self._paths = app, memory, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        guarded = scope["type"] == "http" and scope["path"].startswith(self._paths)
        answer = await self._answer(Request(scope)) if guarded else self._app
        await answer(scope, receive, send)

    async def _answer(self, request: Request) -> ASGIApp:
        challenge = {"WWW-Authenticate": "Bearer"}
        if (given := await _BEARER(request)) is None:
            return failure(401, "send a token, as `Authorization: Bearer TOKEN`", challenge)
        try:
            token = await run_in_threadpool(self._memory.tokens().authenticate, given.credentials)
        except GraphmemError as error:
            return failure_of(error)
        if token is None:
            return failure(401, "this token is unknown or has been revoked", challenge)
        request.state.token = token
        return self._app


async def _caller(request: Request, _documented: Annotated[object, Depends(_BEARER)]) -> Token:
    token: Token = request.state.token
    return token


Caller = Annotated[Token, Depends(_caller)]


def require(token: Token, role: Role, space: str | None, to: str = "do this") -> None:
    """Refuse unless the token has the role in this space; with None, in every space."""
    if space is not None and not token.covers(space):
        raise ForbiddenError(f"this token is not for the space {space!r:.100}")
    if not token.acts_as(role):
        raise ForbiddenError(f"it takes the {role} role to {to}; this token is a {token.role}'s")
    if space is None and token.spaces is not None:
        raise ForbiddenError(f"it takes a token for all spaces to {to}")


def _memory_for(role: Role) -> Callable[..., object]:
    async def memory(
        request: Request,
        token: Caller,
        space: Annotated[str, Path(description="Any name, percent-encoded.", examples=["default"])],
    ) -> Memory:
        require(token, role, space)
        served: Memory = request.app.state.memory
        return served.in_space(space, actor=token.actor)

    return memory


Readable = Annotated[Memory, Depends(_memory_for("reader"))]
Writable = Annotated[Memory, Depends(_memory_for("writer"))]
Operable = Annotated[Memory, Depends(_memory_for("operator"))]
