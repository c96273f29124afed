"""The FastAPI application: the routes, their errors, the page and the API's documentation."""

import mimetypes
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp

from graphmem.errors import GraphmemError
from graphmem.memory import Memory
from graphmem.serve import bars, reads, writes
from graphmem.serve.access import Authenticate, Caller
from graphmem.serve.failures import explain, failure, failure_of
from graphmem.serve.guard import Guard
from graphmem.serve.shapes import Failure
from graphmem.tokens import Token

_PAGE = Path(__file__).with_name("page")
_DESCRIPTION = """\
Each route under a space is the `Memory` method of the same name. The token fixes the actor, the
spaces and the role. Reads take `valid_at`, `known_at` and `snapshot`."""
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request was refused. Nothing was written."},
    "5XX": {"model": Failure, "description": "The store, a model or the server failed."},
}

general = APIRouter(tags=["server"])


class _AnyName(PathConvertor):
    """A name may hold slashes, since one fixed segment follows it in every route."""

    regex = r"[\s\S]+"


register_url_convertor("any_name", _AnyName())
# Windows may list scripts as plain text, which a browser will not run as modules.
mimetypes.add_type("text/javascript", ".js")


def create_app(memory: Memory, *, allowed_hosts: Iterable[str] = ()) -> ASGIApp:
    app = FastAPI(
        title="graphmem",
        version=version("graphmem"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses=_FAILURES,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            GraphmemError: _on_error,
            RequestValidationError: _on_invalid,
            HTTPException: _on_http_error,
            Exception: _on_error,
        },
    )
    app.state.memory = memory
    for router in reads.router, writes.router, writes.operators:
        app.include_router(router, prefix="/v1/spaces/{space:any_name}")
    app.include_router(bars.router, prefix="/feed/{space:any_name}")
    app.include_router(general)
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_middleware(Authenticate, memory=memory, paths=("/v1/", "/feed/"))
    app.add_middleware(GZipMiddleware, minimum_size=20_000, compresslevel=1)
    return Guard(app, allowed_hosts)


@general.get("/v1/token")
async def token(token: Caller) -> Token:
    """The caller's own token: its actor, role and spaces."""
    return token


@general.get("/v1/spaces")
def spaces(request: Request, token: Caller) -> list[str]:
    """The spaces that the token names; for a token of all spaces, those that have been written."""
    if token.spaces is not None:
        return token.spaces
    memory: Memory = request.app.state.memory
    return memory.spaces()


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
        message = f"there is no route {request.method} {path}; see /docs"
    return failure(error.status_code, message, error.headers)


async def _on_invalid(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        return failure(422, "send the body as JSON, with `Content-Type: application/json`")
    first, *_ = problems = error.errors()
    if first["type"] == "json_invalid":
        cause = f"{first['ctx']['error']}, at character {first['loc'][-1]}"
        return failure(422, f"the body is not JSON: {cause}")
    return failure(422, explain(problems))
