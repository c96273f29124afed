"""From a request's token to the `Memory` that it may use."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPBearer

from graphmem.access_tokens import AccessToken
from graphmem.calls import Role
from graphmem.errors import AccessError
from graphmem.memory import Memory

_BEARER = HTTPBearer(auto_error=False, description="A token from `graphmem token create`.")


async def _caller(
    request: Request, _documented: Annotated[object, Depends(_BEARER)]
) -> AccessToken:
    token: AccessToken = request.state.caller
    return token


Caller = Annotated[AccessToken, Depends(_caller)]


def require(token: AccessToken, role: Role, space: str | None, to: str = "do this") -> None:
    """Refuse unless the token has the role in this space; with None, in every space."""
    if space is not None and not token.covers(space):
        raise AccessError(
            f"this token is not for the space {space!r:.100}; it is for {token.spaces!r:.200}"
        )
    if not token.acts_as(role):
        raise AccessError(f"it takes the {role} role to {to}; this token is a {token.role}'s")
    if space is None and token.spaces is not None:
        raise AccessError(f"it takes a token for all spaces to {to}")


def memory_for(role: Role) -> Callable[..., object]:
    async def memory(
        request: Request,
        token: Caller,
        space: Annotated[str, Path(description="Any name, percent-encoded.", examples=["default"])],
    ) -> Memory:
        require(token, role, space)
        served: Memory = request.app.state.memory
        return served.in_space(space, actor=token.actor)

    return memory


Readable = Annotated[Memory, Depends(memory_for("reader"))]
