"""How a method of `Memory` or `View` declares a call, for Python and for every adapter.

The method's signature is the declaration, and `arguments_of(method)` reads it. To add a call:

1. Write the method, mark it `@call(role)`, and annotate each argument with an `About`
   (`annotations.py` has the common ones). It now checks its arguments, has a REST route, and
   works on a `Memory` whose store is a server.
2. Add one line to `aio.py`, which type checkers need: `name = _threaded(Memory.name)`.
3. Add one line under `cli/`, to say how the result is shown: `commands.mirror(Memory.name, draw)`.
"""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar, cast, get_args

F = TypeVar("F", bound=Callable[..., Any])
Role = Literal["reader", "writer", "operator"]
"""What a token may do. Each role may do all that the one before it may."""

ROLES: dict[Callable[..., Any], Role] = {}
"""The calls that a server offers, each with the role that it takes."""


@dataclass(frozen=True)
class About:
    """What an argument's type does not say about it."""

    description: str
    check: Callable[[str, Any], Any] | None = None
    """Takes the argument's name and value. Returns the value to use, or raises `InputError`."""
    placeholder: str = "TEXT"
    """What stands for the value in a command's help."""
    json_type: Any = None
    """The type that JSON carries it as, if that is narrower than its type in Python."""

    def __repr__(self) -> str:
        return repr(self.description)


class Argument(NamedTuple):
    about: About
    json_type: Any
    default: Any
    """`...` if the argument is required, as pydantic and typer write it."""
    optional: bool
    """Whether it may be None."""
    positional: bool

    def checked(self, name: str, value: Any) -> Any:
        if self.about.check is None or (value is None and self.optional):
            return value
        return self.about.check(name, value)


@functools.cache
def arguments_of(method: Callable[..., Any]) -> dict[str, Argument]:
    """A method's declared arguments, in order. One with no `About` is for Python alone."""
    found = {}
    for name, parameter in inspect.signature(method).parameters.items():
        match get_args(parameter.annotation):
            case python_type, About() as about:
                optional = type(None) in get_args(python_type)
                json_type = about.json_type or python_type
                found[name] = Argument(
                    about,
                    json_type=json_type | None if optional else json_type,
                    default=... if parameter.default is parameter.empty else parameter.default,
                    optional=optional,
                    positional=parameter.kind is not parameter.KEYWORD_ONLY,
                )
    return found


def checked_arguments(
    method: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    *,
    defaults: bool = False,
) -> dict[str, Any]:
    """The arguments of one call of a method, without `self`: checked, and by name."""
    bound = inspect.signature(method).bind(None, *args, **kwargs)
    if defaults:
        bound.apply_defaults()
    _, *given = bound.arguments.items()
    return {name: _checked(method, name, value) for name, value in given}


def _checked(method: Callable[..., Any], name: str, value: Any) -> Any:
    argument = arguments_of(method).get(name)
    return argument.checked(name, value) if argument else value


def call(role: Role | None = None) -> Callable[[F], F]:
    """Check a method's arguments before it runs. With a `role`, a server offers it too."""

    def declare(method: F) -> F:
        positions = method.__code__.co_varnames[: method.__code__.co_argcount]
        checked = functools.partial(_checked, method)

        @functools.wraps(method)
        def run(*args: Any, **kwargs: Any) -> Any:
            named = {name: checked(name, value) for name, value in kwargs.items()}
            return method(*map(checked, positions, args), *args[len(positions) :], **named)

        if role:
            ROLES[run] = role
        return cast(F, run)

    return declare
