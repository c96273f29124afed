"""`graphmem serve`: the REST API, its documentation and the page."""

import mimetypes
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp

from graphmem import limits
from graphmem.access_tokens import AccessToken
from graphmem.client import wire
from graphmem.errors import GraphmemError
from graphmem.memory import Memory
from graphmem.serve import bars, routes
from graphmem.serve.access import Caller
from graphmem.serve.authentication import authenticated, token_of
from graphmem.serve.failures import TOO_LARGE, explain, failure, failure_of
from graphmem.serve.guard import Guard
from graphmem.serve.lanes import Lanes
from graphmem.serve.listen import listen

_PAGE = Path(__file__).with_name("page")
_DESCRIPTION = """\
Each route under a space is the `Memory` method of the same name. The token fixes the actor, the
spaces and the role. Reads take `valid_at`, `known_at`, `snapshot` and `also`. A time is a year,
a month, a day or an instant, such as 2024-03-10T14:30Z."""
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": wire.Failure, "description": "The request was refused. Nothing was written."},
    "5XX": {"model": wire.Failure, "description": "The store, a model or the server failed."},
}

general = APIRouter(tags=["server"])


# Windows may list scripts as plain text, which a browser will not run as modules.
mimetypes.add_type("text/javascript", ".js")


def run(
    memory: Memory, *, host: str = "127.0.0.1", port: int = 8765, allowed_hosts: Iterable[str] = ()
) -> None:
    """Serve every space of `memory`'s store until interrupted.

    If the store has no token, this makes an operator's and prints a link that holds it.
    """
    app = create_app(memory, allowed_hosts=[*allowed_hosts, host])
    listen(app, host, port, lambda url: print(_greeting(memory, url), flush=True))


def _greeting(memory: Memory, url: str) -> str:
    # With no space in its address, the page opens one that has something to show.
    tokens, place = memory.tokens(), {} if memory.space == "default" else {"space": memory.space}
    if tokens.list():
        note = "Both need a token; `graphmem token create` makes one."
    else:
        actor = memory.actor or "operator"
        place["token"], _ = tokens.create(actor, spaces=None, role="operator", name="first run")
        note = "The link holds a new operator's token. Keep it: it is not shown again."
    link = f"{url}/#{urlencode(place)}".removesuffix("#")
    return f"Page: {link}\nAPI:  {url}/docs\n{note}"


def create_app(memory: Memory, *, allowed_hosts: Iterable[str] = ()) -> ASGIApp:
    app = FastAPI(
        title="graphmem",
        version=version("graphmem"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=limits.REQUEST_BYTES,
        responses=_FAILURES,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            GraphmemError: _on_error,
            RequestValidationError: _on_invalid,
            HTTPException: _on_http_error,
            Exception: _on_error,
        },
    )
    app.state.memory, app.state.lanes = memory, Lanes()
    app.include_router(routes.router)
    app.include_router(bars.router, prefix="/feed/{space:any_name}")
    app.include_router(general)
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_middleware(authenticated, identify=partial(token_of, memory), paths=("/v1/", "/feed/"))
    app.add_middleware(GZipMiddleware, minimum_size=20_000, compresslevel=1)
    return Guard(app, allowed_hosts)


@general.get("/v1/token")
async def token(token: Caller) -> AccessToken:
    """The caller's own token: its actor, role, spaces and expiry."""
    return token


@general.head("/health", status_code=204, include_in_schema=False)
@general.get("/health", status_code=204)
def health(request: Request) -> None:
    """Succeeds while the server can read its store. It needs no token."""
    memory: Memory = request.app.state.memory
    memory.info()


@general.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(_PAGE / "index.html")


@general.get("/docs", include_in_schema=False)
async def docs() -> FileResponse:
    return FileResponse(_PAGE / "docs.html")


async def _on_error(request: Request, error: Exception) -> Response:
    return failure_of(error)


async def _on_http_error(request: Request, error: HTTPException) -> Response:
    message, path = error.detail, f"{request.scope['path']:.200}"
    if error.status_code == 405 and error.headers:
        message = f"{path} takes {error.headers['Allow']}, not {request.method}"
    elif error.status_code in (404, 405):
        message = f"{wire.NO_ROUTE} {request.method} {path}; see /docs"
    elif error.status_code == 413:
        message = TOO_LARGE
    return failure(error.status_code, message, error.headers)


async def _on_invalid(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        return failure(422, "send the body as JSON, with `Content-Type: application/json`")
    first, *_ = problems = error.errors()
    if first["type"] == "json_invalid":
        cause = f"{first['ctx']['error']}, at character {first['loc'][-1]}"
        return failure(422, f"the body is not JSON: {cause}")
    return failure(422, explain(problems))
