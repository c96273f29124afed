"""Puts the commands together, and turns every failure into one message and an exit code."""

import copy
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import typer

from graphmem.cli import output, settings
from graphmem.cli.run import FILTERS, Command, Commands, SharedOptions
from graphmem.errors import GraphmemError
from graphmem.language.redact import MARKER, redact
from graphmem.settings import Settings

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141

_MODULES = (
    *("demo", "doctor", "add", "rows", "writes", "reads"),
    *("chat", "audit", "maintenance", "serve", "hook"),
)
"""Those with commands, in the order of the help."""
_FREQUENT = ("reads", "writes", "add", "hook")
"""A line that opens with a command of one of these imports no other but those before it."""

_HELP = """A temporal knowledge graph for agent memory.

Settings come from options, then from GRAPHMEM_* variables, then from ./.env.
"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    argv = list(sys.argv[1:] if argv is None else argv)
    try:
        with _warnings_shown(), settings.env_file() as from_file:
            code = _run(argv, from_file)
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        output.note("Interrupted.", "")
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except typer.TyperException as error:
        _fail(redact(error.format_message().replace("Value error, ", "")))
        if context := getattr(error, "ctx", None):
            output.note(f"See `{context.command_path} --help`.")
        return FAILED if _module("hook").is_meant(argv, context) else error.exit_code
    except GraphmemError as error:
        return _fail(str(error))
    except OSError as error:
        _discard_output()
        return _fail(f"{error.filename or 'input or output failed'}: {error.strerror or error}")
    except Exception as error:
        if Settings().debug:
            raise
        return _fail(
            f"unexpected {type(error).__name__}: {_without_secrets(str(error))}. "
            "This is a bug in graphmem; GRAPHMEM_DEBUG=1 shows where"
        )
    return code


def commands(argv: Sequence[str] = ()) -> Any:
    """The root command. Building a command takes time, so only those named in `argv` are built."""
    app = Commands(
        help=_HELP,
        add_completion=False,
        context_settings={"help_option_names": ["--help", "-h"]},
        rich_markup_mode="markdown",
    )
    app.callback()(_own_options)
    if opening := next((c for c in _commands_of(_FREQUENT) if c.name in argv[:1]), None):
        app.registered_commands = [opening]
    else:
        every = list(_commands_of(_MODULES))
        named = [command for command in every if command.name in argv]
        app.registered_commands = named if named and {"--help", "-h"}.isdisjoint(argv) else every
        app.add_typer(_module("serve").tokens, name="token", rich_help_panel="Serve")
    declared = typer.Typer(add_completion=False)
    declared.command()(SharedOptions)
    root = typer.main.get_command(app)
    _add_shared(root, typer.main.get_command(declared).params)
    return root


def _module(name: str) -> Any:
    return import_module(f"graphmem.cli.{name}")


def _commands_of(modules: Sequence[str]) -> Iterator[Any]:
    for name in modules:
        yield from _module(name).commands.registered_commands


def _add_shared(command: Any, options: list[Any]) -> None:
    """Every command parses every shared option, so that it can say why it refuses one."""
    for option in map(copy.copy, options):
        option.hidden = isinstance(command, Command) and option.name in FILTERS - command.takes
        command.params.append(option)
    for child in getattr(command, "commands", {}).values():
        _add_shared(child, options)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"graphmem {settings.version()}")
        raise typer.Exit


def _own_options(
    version: bool = typer.Option(
        False, "--version", help="Show the version.", callback=_show_version, is_eager=True
    ),
) -> None:
    pass


def _run(argv: list[str], from_file: set[str]) -> int:
    root, options = commands(argv), SharedOptions()
    options.from_env_file = from_file
    try:
        with root.make_context("graphmem", argv or ["--help"], obj=options) as context:
            root.invoke(context)
    except typer.Exit as done:
        return done.exit_code
    return 0


def _fail(message: str) -> int:
    with suppress(OSError):
        output.error(message)
    return FAILED


def _without_secrets(message: str) -> str:
    for secret in Settings().secrets:
        message = message.replace(secret, MARKER)
    return redact(message)[:500]


def _discard_output() -> None:
    """If standard output cannot be written, keep Python from complaining again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            output.note(f"{record.levelname.capitalize()}: {self.format(record)}", "yellow")


@contextmanager
def _warnings_shown() -> Iterator[None]:
    """Show graphmem's warnings, but not a driver's account of retries that it may yet win."""
    shown, hidden = _Warnings(logging.WARNING), logging.NullHandler()
    handlers = {"graphmem": shown, "dotenv": shown, "neo4j": hidden}
    for name, handler in handlers.items():
        logging.getLogger(name).addHandler(handler)
    try:
        yield
    finally:
        for name, handler in handlers.items():
            logging.getLogger(name).removeHandler(handler)
