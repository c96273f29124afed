"""The routes under /v1/spaces. Each is made from the `Memory` method of its name."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, cast, get_args

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Json, TypeAdapter, create_model
from pydantic_core import to_jsonable_python
from starlette.convertors import PathConvertor, register_url_convertor

from graphmem import arguments
from graphmem.access_tokens import AccessToken
from graphmem.calls import ROLES, Role, arguments_of
from graphmem.client import wire
from graphmem.errors import InputError
from graphmem.ingest.readers import to_messages
from graphmem.memory import Memory
from graphmem.model import Conversation, Period
from graphmem.query.info import Info
from graphmem.serve import moments
from graphmem.serve.access import Caller, Readable, memory_for, require
from graphmem.serve.moments import AsOf, KnownNamesOnly
from graphmem.serve.paging import Paged, ResultPage
from graphmem.view import View

router = APIRouter(prefix="/v1/spaces")

_TAGS = {"reader": "read", "writer": "write", "operator": "operate"}
_MOST = {"budget": 10_000_000, "concurrency": 32}
_adapter = functools.cache(TypeAdapter)
_EXAMPLES: dict[str, dict[str, Any]] = {
    "add": {"messages": "I moved to Boston in March.", "at": "2024-06-10"},
    "add_document": {"text": "# Leave\n\nStaff get ten days.", "id": "handbook"},
    "withdraw_document": {"id": "handbook"},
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


class _AnyName(PathConvertor):
    """A name may hold slashes, since one fixed segment follows it in every route."""

    regex = r"[\s\S]+"


register_url_convertor("any_name", _AnyName())


class ChatMessage(BaseModel):
    """A message. The shapes of the common chat APIs are read too."""

    model_config = ConfigDict(extra="allow")

    role: str = "user"
    content: str | list[Any] | dict[str, Any] | None = None
    speaker: str | None = None
    at: str | float | None = None


_AS_SENT = AfterValidator(lambda message: message.model_dump(exclude_unset=True))
_Messages = str | list[Annotated[ChatMessage, _AS_SENT] | str]


class ChatConversation(Conversation):
    """One session. With a `space` it goes there, if the token covers that."""

    messages: _Messages  # type: ignore[assignment]
    at: str | None = None  # type: ignore[assignment]


def _conversation(given: object) -> object:
    if not isinstance(given, ChatConversation):
        return given
    read = {"messages": to_messages(given.messages), "at": arguments.moment("at", given.at)}
    return Conversation.model_validate(dict(given) | read)


class Row(BaseModel):
    """The arguments of one `remember`."""

    model_config = ConfigDict(extra="allow")

    event_date: str | Period | list[str | Period] | None = None


def _sent(given: BaseModel) -> dict[str, Any]:
    return {name: value for name, value in given if name in given.model_fields_set}


_Row = Annotated[Row, AfterValidator(_sent)]
_JSON_TYPES = {
    "messages": _Messages,
    "conversations": list[ChatConversation | _Messages],
    # What is wrong with a row is for the call to say, with the row's number.
    "rows": list[Annotated[_Row | Any, Field(union_mode="left_to_right")]],
}


def _add_read(method: Callable[..., Any]) -> None:
    """A read is a GET, unless it takes a query, which may be too long for a URL.

    Each also answers a POST, whose JSON carries any argument whole.
    """
    name, declared = method.__name__, arguments_of(method)
    base = Paged if name in wire.PAGED else AsOf if hasattr(View, name) else KnownNamesOnly

    def read(memory: Memory, token: AccessToken, given: Any) -> Any:
        sent = {k: v for k, v in _sent(given).items() if k not in base.model_fields}
        if not isinstance(given, AsOf):
            return _without_address(getattr(memory, name)(**sent))
        view = given.view_of(memory, token)
        if name == "diff":
            sent = {end: moments.point(view, value) for end, value in sent.items()}
        if not isinstance(given, Paged):
            return getattr(view, name)(**sent)

        def first(view: Any, needed: int | None) -> Any:
            limit = {"limit": needed} if "limit" in declared else {}
            return getattr(view, name)(**sent, **limit)

        return given.page(view, first)

    result = method.__annotations__["return"]
    if name in wire.PAGED:
        result = cast(Any, ResultPage)[get_args(result)]
    add = functools.partial(_add_route, method, read, result, memory=Readable)
    if "query" not in declared:
        add("GET", given=Annotated[_model(method, base, "GET"), Query()])
    add("POST", given=_model(method, base, "POST"), listed="query" in declared)


def _without_address(result: object) -> object:
    """Where the store lies is the server's own business."""
    return result.model_copy(update={"address": ""}) if isinstance(result, Info) else result


def _add_write(method: Callable[..., Any], role: Role) -> None:
    def write(memory: Memory, token: AccessToken, given: Any, key: str | None = None) -> Any:
        sent = _sent(given)
        if key is not None and sent.setdefault("key", key) != key:
            raise InputError("give the key once: as `key`, or as the Idempotency-Key header")
        for part in _parts(sent):
            if part.get("recorded_at") is not None:
                require(token, "operator", memory.space, "backdate system time")
            if part.get("space") is not None:
                require(token, role, part["space"])
        if "conversations" in sent:
            sent["conversations"] = list(map(_conversation, sent["conversations"]))
        return getattr(memory, method.__name__)(**sent)

    takes: dict[str, Any] = {"memory": Annotated[Memory, Depends(memory_for(role))]}
    if key := arguments_of(method).get("key"):
        header = Header(alias="Idempotency-Key", description=key.about.description)
        takes["key"] = Annotated[str | None, header]
    result, model = method.__annotations__["return"], _model(method, KnownNamesOnly, "POST")
    _add_route(method, write, result, "POST", given=model, **takes)


def _parts(sent: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """A write's arguments, and those of each write within it, such as a row or a conversation."""
    yield sent
    for name, value in sent.items():
        if name != "messages" and isinstance(value, list):
            yield from (dict(item) for item in value if isinstance(item, Mapping | BaseModel))


def _model(method: Callable[..., Any], base: type[BaseModel], verb: str) -> type[BaseModel]:
    """What a request for this method may hold, in addition to the fields of `base`."""
    fields: dict[str, Any] = {}
    for name, argument in arguments_of(method).items():
        if name in base.model_fields:
            continue
        json_type, description = argument.json_type, argument.about.description
        if name == "where" and verb == "GET":
            json_type, description = Json, f'{description} As JSON: `{{"app": "chat"}}`.'
        field = Field(argument.default, description=description, le=_MOST.get(name))
        fields[name] = _JSON_TYPES.get(name, json_type), field
    title = f"{method.__name__.title().replace('_', '')}Arguments"
    return create_model(title, __base__=base, __config__=_example(method.__name__), **fields)


def _example(name: str) -> ConfigDict:
    return ConfigDict(
        json_schema_extra={"examples": [_EXAMPLES[name]]} if name in _EXAMPLES else {}
    )


def _add_route(
    method: Callable[..., Any],
    work: Callable[..., Any],
    result: Any,
    verb: str,
    *,
    listed: bool = True,
    **takes: Any,
) -> None:
    """FastAPI learns what a route takes from the endpoint's signature, so `takes` becomes that."""
    name = method.__name__

    def respond(given: dict[str, Any]) -> Response:
        found = work(**given)
        if result is None:
            return Response(status_code=204)
        return Response(_adapter(result).dump_json(found), media_type="application/json")

    async def endpoint(http: Request, **given: Any) -> Any:
        # A write that does not wait for the model must not queue behind those that do.
        kind = name, getattr(given["given"], "wait", None)
        return await http.app.state.lanes.run(kind, lambda: respond(given))

    defaults: dict[str, Any] = {"key": None}
    if verb == "POST" and not any(f.is_required() for f in takes["given"].model_fields.values()):
        defaults["given"] = takes["given"]()
    cast(Any, endpoint).__signature__ = inspect.Signature(
        [
            inspect.Parameter(
                parameter,
                inspect.Parameter.KEYWORD_ONLY,
                annotation=annotation,
                default=defaults.get(parameter, inspect.Parameter.empty),
            )
            for parameter, annotation in {"http": Request, "token": Caller, **takes}.items()
        ]
    )
    router.add_api_route(
        f"/{{space:any_name}}/{name}",
        endpoint,
        methods=[verb],
        name=name,
        description=inspect.getdoc(work) or inspect.getdoc(method),
        tags=[_TAGS[ROLES.get(method, "reader")]],
        response_model=result,
        status_code=200 if result else 204,
        include_in_schema=listed,
    )


@router.get("", description=inspect.getdoc(Memory.spaces), tags=["read"])
def spaces(request: Request, token: Caller) -> list[str]:
    memory: Memory = request.app.state.memory
    return memory.spaces() if token.spaces is None else token.spaces


for _method, _role in ROLES.items():
    if _role != "reader":
        _add_write(_method, _role)
    elif _method is not Memory.spaces:
        _add_read(_method)


def _as_of(memory: Memory, token: AccessToken, given: AsOf) -> wire.Moment:
    """Pin both clocks. Reads that are sent the result's `view` all see the same."""
    return moments.moment_of(given.view_of(memory, token))


_add_route(Memory.as_of, _as_of, wire.Moment, "POST", memory=Readable, given=AsOf)


def _graph(memory: Memory, token: AccessToken, given: AsOf) -> dict[str, Any]:
    """The facts that hold and their entities, in NetworkX's node-link form."""
    import networkx

    graph = given.view_of(memory, token).to_networkx()
    return networkx.node_link_data(graph, edges="edges")


_add_route(Memory.to_networkx, _graph, dict[str, Any], "POST", memory=Readable, given=AsOf)


class CypherArguments(AsOf):
    model_config = _example("cypher")

    query: str
    params: dict[str, Any] = Field(
        {}, description='A time is `{"$datetime": "2024-03-10T14:30Z"}`.'
    )
    limit: int | None = Field(1000, ge=0, description="The most rows. Null is all.")
    timeout: float = Field(30, gt=0, le=86_400, description="In seconds.")
    tag_times: bool = Field(False, description="Give times as in `params`, and not as text.")


class CypherRows(BaseModel):
    rows: list[dict[str, Any]]
    truncated: bool = Field(description="Whether there were more rows than `limit`.")


def _cypher(memory: Memory, token: AccessToken, given: CypherArguments) -> CypherRows:
    """Run a read-only query. It sees every space, so it takes an operator's token for them all.

    `$space`, `$validAt` and `$knownAt` are set.
    """
    require(token, "operator", None, "run Cypher")
    view, params = given.view_of(memory, token), wire.untagged(given.params)
    one_more = None if given.limit is None else given.limit + 1
    found = view.run_cypher(given.query, params, timeout=given.timeout, limit=one_more)
    rows = wire.tagged(found[: given.limit]) if given.tag_times else found[: given.limit]
    plain = to_jsonable_python(rows, bytes_mode="base64", fallback=str)
    return CypherRows(rows=plain, truncated=len(found) > len(rows))


_add_route(Memory.cypher, _cypher, CypherRows, "POST", memory=Readable, given=CypherArguments)
