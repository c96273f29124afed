"""The routes of a space. Each is made from the declaration of the `Memory` method of its name."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, cast, get_args

from fastapi import APIRouter, Depends, Header, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Json, create_model
from pydantic_core import to_jsonable_python

from graphmem.access_tokens import AccessToken
from graphmem.calls import ROLES, Role, arguments_of
from graphmem.memory import Memory
from graphmem.serve.access import Caller, Readable, memory_for, require
from graphmem.serve.paging import MOST_ITEMS, AsOf, KnownNamesOnly, Paged, ResultPage

router = APIRouter()

_TAGS = {"reader": "read", "writer": "write", "operator": "operate"}
_PAGED = {"facts", "history", "entities", "neighbours", "sessions", "log", "snapshots", "rejected"}
_NOT_IN_THE_BODY = {"key", "concurrency"}
_MOST_A_READ_TAKES = {"limit": MOST_ITEMS, "budget": 10_000_000}
_CYPHER_SECONDS = 30.0
_EXAMPLES: dict[str, dict[str, Any]] = {
    "add": {"messages": "I moved to Boston in March.", "at": "2024-06-10"},
    "add_document": {"text": "# Leave\n\nStaff get ten days.", "id": "handbook"},
    "remember": {
        "text": "Ana works at Birch.",
        "subject": "Ana",
        "predicate": "employer",
        "value": "Birch",
    },
    "erase": {"session_id": "s1", "dry_run": True},
    "search": {"query": "Where do I live?"},
    "context": {"query": "Where do I live?", "budget": 2000},
    "cypher": {"query": "MATCH (f:Fact {space: $space}) RETURN f.text"},
}


class ChatMessage(BaseModel):
    """A message. The shapes of the common chat APIs are read too."""

    model_config = ConfigDict(extra="allow")

    role: str = "user"
    content: str | list[Any] | dict[str, Any] | None = None
    speaker: str | None = None
    at: str | float | None = None


_AS_SENT = AfterValidator(lambda message: message.model_dump(exclude_unset=True))
_Messages = str | list[Annotated[ChatMessage, _AS_SENT] | str]


def _add_read(method: Callable[..., Any]) -> None:
    """A read is a GET, unless it takes a query, which may be too long for a URL."""
    name, declared = method.__name__, arguments_of(method)
    verb = "POST" if "query" in declared else "GET"
    base = Paged if name in _PAGED else KnownNamesOnly if name == "diff" else AsOf
    model = _model(method, base, verb)

    def read(memory: Memory, given: Any) -> Any:
        arguments = {k: v for k, v in _sent(given).items() if k not in base.model_fields}
        if not isinstance(given, Paged):
            reader = given.view(memory) if isinstance(given, AsOf) else memory
            return getattr(reader, name)(**arguments)

        def first(view: Any, needed: int) -> Any:
            limit = {"limit": needed} if "limit" in declared else {}
            return getattr(view, name)(**arguments, **limit)

        return given.page(memory, first)

    given = model if verb == "POST" else Annotated[model, Query()]
    _add_route(method, verb, read, memory=Readable, given=given)


def _add_write(method: Callable[..., Any], role: Role) -> None:
    def write(memory: Memory, token: AccessToken, given: Any = None, **key: str | None) -> Any:
        arguments = _sent(given) if given else {}
        if any(a.get("recorded_at") is not None for a in (arguments, *arguments.get("rows", ()))):
            require(token, "operator", memory.space, "backdate system time")
        if arguments.get("space") is not None:
            require(token, role, arguments["space"])
        return getattr(memory, method.__name__)(**arguments, **key)

    takes: dict[str, Any] = {"memory": Annotated[Memory, Depends(memory_for(role))]}
    if (model := _model(method, KnownNamesOnly, "POST")).model_fields:
        takes["given"] = model
    if key := arguments_of(method).get("key"):
        header = Header(alias="Idempotency-Key", description=key.about.description)
        takes["key"] = Annotated[str | None, header]
    _add_route(method, "POST", write, token=Caller, **takes)


def _sent(given: BaseModel) -> dict[str, Any]:
    return {name: getattr(given, name) for name in given.model_fields_set}


def _model(method: Callable[..., Any], base: type[BaseModel], verb: str) -> type[BaseModel]:
    """What a request for this method may hold, in addition to the fields of `base`."""
    fields: dict[str, Any] = {}
    for name, argument in arguments_of(method).items():
        if name in _NOT_IN_THE_BODY or name in base.model_fields:
            continue
        json_type, description = argument.json_type, argument.about.description
        if name == "messages":
            json_type = _Messages
        elif name == "where" and verb == "GET":
            json_type, description = Json, f'{description} As JSON: `{{"app": "chat"}}`.'
        most = _MOST_A_READ_TAKES.get(name) if issubclass(base, AsOf) else None
        fields[name] = json_type, Field(argument.default, description=description, le=most)
    title = f"{method.__name__.title()}Arguments"
    return create_model(title, __base__=base, __config__=_example(method.__name__), **fields)


def _example(name: str) -> ConfigDict:
    return ConfigDict(
        json_schema_extra={"examples": [_EXAMPLES[name]]} if name in _EXAMPLES else {}
    )


def _add_route(method: Callable[..., Any], verb: str, endpoint: Any, **takes: Any) -> None:
    """FastAPI learns what a route takes from the endpoint's signature, so `takes` becomes that."""
    name, result = method.__name__, method.__annotations__["return"]
    if name in _PAGED:
        result = cast(Any, ResultPage)[get_args(result)]
    endpoint.__signature__ = inspect.Signature(
        [
            inspect.Parameter(
                parameter,
                inspect.Parameter.KEYWORD_ONLY,
                annotation=annotation,
                default=None if parameter == "key" else inspect.Parameter.empty,
            )
            for parameter, annotation in takes.items()
        ]
    )
    router.add_api_route(
        f"/{name}",
        endpoint,
        methods=[verb],
        name=name,
        description=inspect.getdoc(method),
        tags=[_TAGS[ROLES[method]]],
        response_model=result,
        status_code=200 if result else 204,
    )


for _method, _role in ROLES.items():
    if _role == "reader":
        _add_read(_method)
    else:
        _add_write(_method, _role)


class CypherArguments(AsOf):
    model_config = _example("cypher")

    query: str
    params: dict[str, Any] = {}
    limit: int = Field(1000, ge=1, le=MOST_ITEMS)


class CypherRows(BaseModel):
    rows: list[dict[str, Any]]
    truncated: bool = Field(description="Whether there were more rows than `limit`.")


@router.post("/cypher", tags=["read"])
def cypher(memory: Readable, token: Caller, q: CypherArguments) -> CypherRows:
    """Run a read-only query. It sees every space, so it takes an operator's token for them all.

    `$space`, `$validAt` and `$knownAt` are set.
    """
    require(token, "operator", None, "run Cypher")
    rows = q.view(memory).run_cypher(q.query, q.params, timeout=_CYPHER_SECONDS, limit=q.limit + 1)
    plain = to_jsonable_python(rows[: q.limit], bytes_mode="base64", fallback=str)
    return CypherRows(rows=plain, truncated=len(rows) > q.limit)
