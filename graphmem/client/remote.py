"""The `Memory` and the `View` of a server. Their methods are made from the declared calls."""

import functools
import inspect
import uuid
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast, get_args, get_origin
from urllib.parse import quote

from pydantic import BaseModel, TypeAdapter

from graphmem import arguments
from graphmem.access_tokens import AccessToken
from graphmem.calls import ROLES, arguments_of, checked_arguments
from graphmem.client import wire
from graphmem.client.connection import PATIENCE_SECONDS, Connection
from graphmem.display import Rows, Tables
from graphmem.engine import is_off
from graphmem.errors import AccessError, ConfigError, ModelError
from graphmem.handle import DEFAULT_SPACE, SpaceHandle
from graphmem.memory import Memory
from graphmem.model import Fact, Receipt, Snapshot
from graphmem.query.info import Info
from graphmem.settings import Settings
from graphmem.temporal.instants import When
from graphmem.view import Reader, View

if TYPE_CHECKING:
    import networkx

    from graphmem.providers.chat import Chat

T = TypeVar("T")
R = TypeVar("R", bound=Reader)

_OPENING_SECONDS = 30.0
_CONVERSATIONS_IN_A_REQUEST = 32
_MADE_OF_CALLS = {"cypher"}
_adapter = functools.cache(TypeAdapter)


class _Page(BaseModel, Generic[T]):
    items: T


class _RemoteReader(Reader):
    _memory: "RemoteMemory"
    _moment: wire.Moment | None = None

    def as_of(
        self,
        valid_at: When | None = None,
        *,
        known_at: When | None = None,
        snapshot: str | Snapshot | None = None,
    ) -> View:
        valid = arguments.moment("valid_at", valid_at, last=True)
        known = arguments.moment("known_at", known_at, last=True)
        clocks = {"valid_at": valid, "known_at": known, "snapshot": snapshot}
        moment: wire.Moment = self._read("as_of", wire.Moment, clocks)
        with_its_zone = {"valid_at": valid or known or moment.valid_at}
        return RemoteView(self._memory, moment.model_copy(update=with_its_zone))

    def run_cypher(self, *args: Any, **kwargs: Any) -> list[dict[str, Any]]:
        given = checked_arguments(Reader.run_cypher, args, kwargs, defaults=True)
        given |= {"params": wire.tagged(given["params"]), "tag_times": True}
        return list(map(wire.untagged, self._read("cypher", dict[str, Any], given)["rows"]))

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        import networkx

        data = self._read("to_networkx", dict[str, Any], {})
        graph = cast("networkx.MultiDiGraph[str]", networkx.node_link_graph(data, edges="edges"))
        for name, fields in graph.nodes.items():
            if fields["label"] == "Fact":
                fields |= Fact.model_validate(fields | {"id": name}, extra="ignore").model_dump()
        return graph

    def chat_model(self) -> "Chat | None":
        """The server keeps its model to itself, so this is the one that GRAPHMEM_LLM names."""
        from graphmem.providers.chat import Chat

        name = Settings().llm
        return Chat(name) if name and not is_off(name) else None

    def _read(self, name: str, result: Any, given: Mapping[str, Any]) -> Any:
        body = wire.arguments(given)
        if self._moment:
            body["view"] = self._moment.view
        if self._memory.also and hasattr(View, name):
            body["also"] = self._memory.also
        return self._memory._connection.request(self._memory._path(name), _adapter(result), body)


def _forwarding(local: type[Reader]) -> Callable[[type[R]], type[R]]:
    """Gives a class each public method of `local` that it has not written for itself.

    A declared call goes to the server. Any other needs the store itself, and says so.
    """

    def complete(remote: type[R]) -> type[R]:
        for name, method in inspect.getmembers(local, inspect.isfunction):
            is_public = not name.startswith("_")
            if is_public and getattr(remote, name) is method and name not in _MADE_OF_CALLS:
                role = ROLES.get(method)
                make = _refusal if role is None else _read if role == "reader" else _write
                setattr(remote, name, functools.wraps(method)(make(method)))
        return remote

    return complete


def _read(method: Callable[..., Any]) -> Callable[..., Any]:
    name, result = method.__name__, method.__annotations__["return"]

    def read(self: _RemoteReader, /, *args: Any, **kwargs: Any) -> Any:
        given = checked_arguments(method, args, kwargs, defaults=name in wire.PAGED)
        if name not in wire.PAGED:
            return _for_notebooks(self._read(name, result, given), result)
        # The list comes as one page of any length, so that nothing can come between its parts.
        limit = given.get("limit")
        given["limit"] = None if limit is None else max(limit, 1)
        return Rows(self._read(name, _Page[result], given).items[:limit])  # type: ignore[valid-type]

    return read


def _write(method: Callable[..., Any]) -> Callable[..., Any]:
    def write(self: "RemoteMemory", /, *args: Any, **kwargs: Any) -> Any:
        given = checked_arguments(method, args, kwargs)
        progress = given.pop("progress", None)
        # A key makes the request safe to send again. A copy to another space has one of its own.
        if "key" in arguments_of(method) and not (given.get("key") or given.get("space")):
            given["key"] = uuid.uuid4().hex
        result = self._send(method, given, repeatable=bool(given.get("key")))
        for receipt in result if progress else ():
            progress(receipt)
        return result

    return write


def _refusal(method: Callable[..., Any]) -> Callable[..., Any]:
    def refuse(self: _RemoteReader, /, *args: Any, **kwargs: Any) -> Any:
        raise ConfigError(
            f"`{method.__name__.rstrip('_')}` needs the store itself, and {self._memory._address} "
            "is a server: do this with the folder or the neo4j:// address that the server uses"
        )

    return refuse


def _for_notebooks(value: Any, result: Any) -> Any:
    if get_origin(result) is not list:
        return value
    return Tables(map(Rows, value)) if get_origin(*get_args(result)) is list else Rows(value)


@_forwarding(View)
class RemoteView(_RemoteReader, View):
    _moment: wire.Moment

    def __init__(self, memory: "RemoteMemory", moment: wire.Moment) -> None:
        self._memory, self._moment = memory, moment

    @property
    def space(self) -> str:
        return self._memory.space

    @property
    def valid_at(self) -> datetime:
        return self._moment.valid_at

    @property
    def known_at(self) -> datetime:
        return self._moment.known_at


@_forwarding(Memory)
class RemoteMemory(_RemoteReader, Memory):
    """What `Memory` gives for an http:// or https:// address."""

    def __init__(
        self,
        store: str | None = None,
        *,
        space: str = DEFAULT_SPACE,
        actor: str | None = None,
        token: str | None = None,
        **for_a_store: Any,
    ) -> None:
        _refuse_any(for_a_store)
        SpaceHandle.__init__(self, space, actor)
        self._connection = Connection(Settings().store if store is None else store, token)
        try:
            named, self._actor = self._actor, self._holder()
            self._refuse_another(named)
        except BaseException:
            self.close()
            raise

    def in_space(
        self, name: str, *, actor: str | None = None, also: str | Iterable[str] = ()
    ) -> Self:
        other = super().in_space(name, actor=actor, also=also)
        self._refuse_another(other.actor)
        return other

    def add_many(self, *args: Any, **kwargs: Any) -> list[Receipt]:
        from graphmem.client.batches import batches

        given = checked_arguments(Memory.add_many, args, kwargs)
        conversations, progress = given.pop("conversations"), given.pop("progress", None)
        receipts: dict[int, Receipt] = {}
        failure = None
        all_dated = given.get("at") is not None
        for batch in batches(conversations, _CONVERSATIONS_IN_A_REQUEST, all_dated=all_dated):
            given["conversations"] = [item.conversation for item in batch]
            try:
                answered = self._send(Memory.add_many, given, repeatable=True)
            except ModelError as error:  # The rest are still stored, and left pending.
                failure, given["wait"] = error, False
                continue
            for item, receipt in zip(batch, answered, strict=True):
                receipts[item.number] = receipt
                if progress:
                    progress(receipt)
        if failure:
            raise failure
        return [receipts[number] for number in sorted(receipts)]

    def flush_all(self, *, space: str | None = None, **options: Any) -> list[Receipt]:
        """`flush` the token's spaces. The server takes up other actors' private sessions itself."""
        names = self.spaces() if space is None else [space]
        return [receipt for name in names for receipt in self.in_space(name).flush(**options)]

    def spaces(self) -> list[str]:
        """The token's spaces; for a token of all spaces, those that have been written."""
        return self._connection.request("/v1/spaces", TypeAdapter(list[str]))

    def info(self) -> Info:
        found: Info = self._read("info", Info, {})
        return found.model_copy(update={"address": self._address})

    def close(self) -> None:
        if self._owner:
            self._connection.close()

    @property
    def _memory(self) -> "RemoteMemory":  # type: ignore[override]
        return self

    @property
    def _address(self) -> str:
        return self._connection.address

    def _holder(self) -> str:
        answer = TypeAdapter(AccessToken)
        return self._connection.request("/v1/token", answer, patience=_OPENING_SECONDS).actor

    def _refuse_another(self, actor: str | None) -> None:
        if actor not in (None, self._actor):
            raise AccessError(
                f"the token acts as {self._actor!r}, not {actor!r}: name no actor, or use a "
                "token of that actor's"
            )

    def _path(self, name: str) -> str:
        # A space named ".." would otherwise be taken for a step in the path.
        return f"/v1/spaces/{quote(self._space, safe='').replace('.', '%2E')}/{name}"

    def _send(self, method: Callable[..., Any], given: dict[str, Any], *, repeatable: bool) -> Any:
        result = method.__annotations__["return"]
        answer = self._connection.request(
            self._path(method.__name__),
            _adapter(result),
            wire.arguments(given),
            writes=True,
            repeatable=repeatable,
            # Extracting many sessions takes as long as the model does.
            patience=None if "concurrency" in arguments_of(method) else PATIENCE_SECONDS,
        )
        return _for_notebooks(answer, result)


def _refuse_any(given: Mapping[str, Any]) -> None:
    signature = inspect.signature(Memory.__init__)
    signature.bind(None, **given)
    for name, value in given.items():
        if value is not signature.parameters[name].default:
            raise ConfigError(
                f"`{name}` is the server's to choose: leave it out here, and set it where "
                "`graphmem serve` runs"
            )
