"""Makes a command's arguments and options from their declarations; see `graphmem.calls`."""

import inspect
import json
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Union, get_args, get_origin

import typer

from graphmem import filters
from graphmem.calls import Argument
from graphmem.errors import InputError

_SIGNS = {"!=": "$ne", ">=": "$gte", "<=": "$lte", ">": "$gt", "<": "$lt", "=": "$eq"}
_CONDITION = re.compile(f"(.+?)({'|'.join(_SIGNS)})(.*)", re.DOTALL)


def with_parameters(
    command: Callable[..., None],
    declared: Mapping[str, Argument],
    flags: Mapping[str, str],
    panels: Mapping[str, str],
) -> Callable[..., None]:
    """`command`, with a signature from which typer makes a parameter of each declared argument.

    A parameter that `command` annotates for typer itself is kept as it is. The others are
    checked before `command` runs, so that bad input opens no store.
    """
    own = {
        name: parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, parameter in inspect.signature(command).parameters.items()
        if name == "run" or _is_for_typer(parameter.annotation)
    }
    names = {
        name: flags.get(name, name.upper() if argument.positional else flag_of(name))
        for name, argument in declared.items()
    }

    def checked(**given: Any) -> None:
        for name, argument in declared.items():
            if name not in own:
                given[name] = _value(names[name], argument, given[name])
        command(**given)

    made = {name: _parameter(name, names[name], declared[name], panels.get(name)) for name in names}
    checked.__signature__ = inspect.Signature([*(made | own).values()])  # type: ignore[attr-defined]
    return checked


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _is_for_typer(annotation: Any) -> bool:
    return any(isinstance(part, typer.models.ParameterInfo) for part in get_args(annotation))


def _parameter(name: str, flag: str, argument: Argument, panel: str | None) -> inspect.Parameter:
    kind, default, about = _typer_type(argument), argument.default, argument.about
    description = about.description
    if kind == list[str]:
        default, description = None, f"{description.removesuffix('.')}; repeatable."
    if kind is bool and default is not False and "/" not in flag:
        flag = f"{flag}/--no-{flag[2:]}"
    if argument.positional:
        info = typer.Argument(help=description, metavar=flag)
    else:
        info = typer.Option(
            flag, help=description, metavar=about.placeholder, rich_help_panel=panel
        )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        annotation=Annotated[kind, info],
        default=inspect.Parameter.empty if default is ... else default,
    )


def _typer_type(argument: Argument) -> Any:
    """What may be a list or a mapping is a repeatable option. Of other unions, the first type."""
    whole = argument.json_type
    members = get_args(whole) if get_origin(whole) in (Union, type(int | None)) else [whole]
    if any(get_origin(member) in (list, dict) for member in members):
        return list[str]
    return get_args(members[0])[0] if get_origin(members[0]) is Annotated else members[0]


def _value(flag: str, argument: Argument, given: Any) -> Any:
    if given is None:
        return argument.default
    if argument.about.placeholder == "KEY=VALUE":
        given = pairs(flag, given)
    argument.checked(flag, given)
    return given


def pairs(flag: str, items: list[str] | None) -> dict[str, Any]:
    """KEY=VALUE arguments. A value is JSON if it reads back as it was typed, else text."""
    found = {}
    for item in items or []:
        key, equals, value = item.partition("=")
        if not (key and equals):
            raise InputError(f"{flag} takes KEY=VALUE, not {item!r:.80}")
        found[key] = _typed(value)
    return found


def conditions(flag: str, items: list[str] | None) -> dict[str, Any]:
    """A `where`, from arguments such as `team=core` and `year>=2020`, which must all hold."""
    found: dict[str, dict[str, Any]] = {}
    for item in items or []:
        if not (match := _CONDITION.fullmatch(item)):
            raise InputError(f"{flag} takes KEY=VALUE, or != < <= > >= for =, not {item!r:.80}")
        key, sign, value = match[1], match[2], _typed(match[3])
        own = found.setdefault(key, {})
        given = filters.operators_of(value) if sign == "=" else None
        for name, operand in (given or {_SIGNS[sign]: value}).items():
            if name in own and name in ("$eq", "$ne"):
                name = "$all" if name == "$eq" else "$nin"
                operand = [*own.pop(name, []), operand]
            if name in own:
                raise InputError(f"{flag} has {name} twice for {key!r:.80}")
            own[name] = operand
    return dict(filters.where(flag, found))


def _typed(text: str) -> Any:
    try:
        value = json.loads(text)
        spelled = json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return text
    # Version 1.10 is not the number 1.1, nor commit 12e4 the number 120000.
    return text if isinstance(value, float) and spelled != text else value
