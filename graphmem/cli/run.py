"""The options that commands share, and the `Run` through which a command uses them."""

import inspect
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar, cast

import typer
from typer.core import TyperCommand, TyperGroup

from graphmem.arguments import moment
from graphmem.calls import arguments_of
from graphmem.cli import output, settings
from graphmem.cli.parameters import conditions, flag_of, with_parameters
from graphmem.display import with_origins
from graphmem.errors import StoreError
from graphmem.memory import Memory
from graphmem.settings import Settings, is_server
from graphmem.view import View

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., None])

SETTINGS = frozenset({"store", "space", "actor", "llm", "embedder"})
RECALLS = SETTINGS | {"also"}
WRITES = SETTINGS | {"json"}
READS = WRITES | {"also", "as_of", "known_at", "snapshot"}
FILTERS = READS | {"where"}
"""Which shared options a command takes. Any other is an error, never ignored."""

_WHY_NOT = {
    "also": "that names more spaces to read, and this command is for one",
    "json": "it has no JSON form",
    "where": "only facts, search, context and ask filter by metadata",
}
_ONLY_READS = "that chooses a past view to read; writes are dated with --at and --recorded-at"


def _collect(context: typer.Context, param: typer.CallbackParam, value: Any) -> None:
    name = str(param.name)
    if isinstance(value, list):
        value = [*(getattr(context.obj, name) or []), *value]
    if value not in (None, False):
        setattr(context.obj, name, value)


def _shared(flag: str, metavar: str | None, help: str) -> Any:
    panel = "Shared options (before or after the command)"
    return typer.Option(
        flag,
        metavar=metavar,
        help=help,
        callback=_collect,
        expose_value=False,
        rich_help_panel=panel,
    )


@dataclass
class SharedOptions:
    """Declares the shared options, and collects their values from anywhere on the command line."""

    store: Annotated[
        str | None,
        _shared("--store", "STORE", "A folder, neo4j://… or https://…; default ./memory."),
    ] = None
    spaces: Annotated[list[str] | None, _shared("--space", "NAME", "Whose memory it is.")] = None
    also: Annotated[
        list[str] | None, _shared("--also", "NAME", "Read this space too; repeatable.")
    ] = None
    actor: Annotated[str | None, _shared("--actor", "NAME", "Who is reading or writing.")] = None
    as_of: Annotated[str | None, _shared("--as-of", "TIME", "Read what was true at this time.")] = (
        None
    )
    known_at: Annotated[
        str | None, _shared("--known-at", "TIME", "Read by what was known at this time.")
    ] = None
    snapshot: Annotated[
        str | None, _shared("--snapshot", "NAME", "Read by what was known at this snapshot.")
    ] = None
    where: Annotated[
        list[str] | None, _shared("--where", "KEY=VALUE", "Filter by metadata; also != < <= > >=.")
    ] = None
    llm: Annotated[
        str | None, _shared("--llm", "MODEL", "The language model, or 'none' for offline.")
    ] = None
    embedder: Annotated[
        str | None, _shared("--embedder", "NAME", "The embedder, or 'none' for words alone.")
    ] = None
    json: Annotated[bool, _shared("--json", None, "Print JSON.")] = False
    from_env_file: set[str] = field(default_factory=set, init=False)

    @property
    def space(self) -> str | None:
        """Only `token create` takes several."""
        return self.spaces[-1] if self.spaces else None


class Run(typer.Context):
    """One run of one command."""

    obj: SharedOptions

    @property
    def address(self) -> str:
        return Settings().store if self.obj.store is None else self.obj.store

    @property
    def where(self) -> dict[str, Any] | None:
        return conditions("--where", self.obj.where) or None

    @property
    def also(self) -> list[str]:
        """GRAPHMEM_ALSO is for the commands that take --also, and the others pass over it."""
        if "also" not in cast(Command, self.command).takes:
            return []
        return self.obj.also or [name for n in Settings().also.split(",") if (name := n.strip())]

    def memory(self, *, create: bool = False, **overrides: Any) -> Memory:
        """Open the store until the command ends. Only `create` makes one where there is none.

        The commands that bring in text are also the only ones that resume pending extraction.
        """
        chosen: dict[str, Any] = {name: getattr(self.obj, name) for name in SETTINGS}
        chosen["store"] = self.address
        if is_server((chosen | overrides)["store"]):
            # Commands turn models off only to spare loading them, and a client loads none.
            overrides = {name: value for name, value in overrides.items() if value is not False}
        else:
            overrides["resume"] = create
        chosen = {name: value for name, value in (chosen | overrides).items() if value is not None}
        if not create and settings.is_absent(chosen["store"]):
            raise StoreError(
                f"there is no store at {os.path.abspath(os.path.expanduser(chosen['store']))}: "
                "name one with --store or GRAPHMEM_STORE, or start one with `graphmem add`"
            )
        memory = self.with_resource(Memory(**chosen))
        return memory.in_space(memory.space, also=self.also)

    def clocks(self) -> dict[str, Any]:
        """The arguments of `as_of` that the options give."""
        return {
            "valid_at": moment("--as-of", self.obj.as_of, last=True),
            "known_at": moment("--known-at", self.obj.known_at, last=True),
            "snapshot": self.obj.snapshot,
        }

    def view(self, **overrides: Any) -> View:
        clocks = self.clocks()
        return self.memory(**overrides).as_of(**clocks)

    def show(self, result: T, draw: Callable[[T], object]) -> None:
        """Print a result: as JSON if that was asked for, else with `draw`."""
        if self.obj.json:
            output.print_json(result)
        else:
            own = self.obj.space or Settings().space
            draw(with_origins(result, own) if self.also else result)

    def report(self, sentence: str, **result: object) -> None:
        self.show(result, lambda _: output.say(sentence))


class _PlainFlags:
    """Keeps the help from showing `<bool>` after a flag, as if it took a value."""

    def get_params(self, ctx: Any) -> list[Any]:
        params: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for param in params:
            if getattr(param, "is_flag", False):
                param.metavar = ""
        return params


class Group(_PlainFlags, TyperGroup):
    pass


class Command(_PlainFlags, TyperCommand):
    context_class = Run
    takes = SETTINGS

    def invoke(self, ctx: Any) -> Any:
        for name in sorted(FILTERS - self.takes):
            if getattr(ctx.obj, name) not in (None, False, []):
                flag, reason = flag_of(name), _WHY_NOT.get(name, _ONLY_READS)
                ctx.fail(f"`{self.name}` does not take {flag}: {reason}")
        return super().invoke(ctx)


class Commands(typer.Typer):
    """The commands of one panel of the help."""

    def __init__(self, panel: str | None = None, **options: Any) -> None:
        super().__init__(cls=Group, **options)
        self._panel = panel

    def taking(self, takes: frozenset[str], name: str | None = None) -> Callable[[F], F]:
        """Add a command that takes these shared options."""

        def add(command: F) -> F:
            made = with_parameters(command, arguments_of(command), {}, {})
            self._add(made, name or command.__name__, inspect.getdoc(command), takes)
            return command

        return add

    def calling(
        self,
        method: Callable[..., Any],
        *,
        without: Collection[str] = (),
        panels: Mapping[str, str] | None = None,
        **flags: str,
    ) -> Callable[[F], F]:
        """Add the command for a method of `Memory`, with the method's name, help and arguments.

        `flags` gives arguments other names on the command line. `panels` maps a heading of the
        help to the names of its arguments.
        """
        declared = {k: v for k, v in arguments_of(method).items() if k not in without}
        filters = declared.pop("where", None) is not None
        takes = FILTERS if filters else READS if _is_read(method) else WRITES
        panel_of = {k: panel for panel, names in (panels or {}).items() for k in names.split()}

        def add(command: F) -> F:
            made = with_parameters(command, declared | arguments_of(command), flags, panel_of)
            name = method.__name__.replace("_", "-")
            self._add(made, name, inspect.getdoc(command) or inspect.getdoc(method), takes)
            return command

        return add

    def mirror(
        self, method: Callable[..., Any], draw: Callable[[Any], object], **flags: Any
    ) -> None:
        """Add a command that only calls the method, and shows its result with `draw`."""

        @self.calling(method, **flags)
        def command(run: Run, **given: Any) -> None:
            if "where" in arguments_of(method):
                given["where"] = run.where
            target = run.view() if _is_read(method) else run.memory()
            run.show(getattr(target, method.__name__)(**given), draw)

    def _add(self, command: Any, name: str, help: str | None, takes: frozenset[str]) -> None:
        kind = type("Command", (Command,), {"takes": takes})
        self.command(name, help=help, cls=kind, rich_help_panel=self._panel)(command)


def _is_read(method: Callable[..., Any]) -> bool:
    return hasattr(View, method.__name__)
