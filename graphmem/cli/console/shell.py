"""The console's language: Cypher statements, which end with `;`, and `:commands`, one a line."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, cast

from graphmem import arguments
from graphmem.cli import draw, output
from graphmem.cli.console import queries
from graphmem.cli.console.queries import COMMENT, QUOTED, Format, QueryRunner
from graphmem.cli.parameters import pairs
from graphmem.errors import GraphmemError, InputError, NotFoundError
from graphmem.memory import Memory
from graphmem.view import View

_NOTHING = re.compile(rf"(?:[\s;]+|{COMMENT})*+", re.DOTALL)
_QUERY = re.compile(rf"(?:{QUOTED}|{COMMENT}|[^;])*+", re.DOTALL)
_LINE = re.compile(r".*")
_COMMAND = re.compile(r":|(?:exit|quit|help)[ \t;]*$", re.IGNORECASE | re.MULTILINE)
_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*+"|(?<![^\s=])'[^']*'|\S)++""")


class ConsoleInput(NamedTuple):
    text: str
    line: int
    finished: bool


def statements(script: str) -> Iterator[ConsoleInput]:
    position, line = 0, 1
    while (start := _end(_NOTHING, script, position)) < len(script):
        is_command = bool(_COMMAND.match(script, start))
        end = _end(_LINE if is_command else _QUERY, script, start)
        line += script.count("\n", position, start)
        yield ConsoleInput(script[start:end].rstrip(), line, is_command or end < len(script))
        position, line = end, line + script.count("\n", start, end)


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    return cast(re.Match[str], pattern.match(text, start)).end()


class ConsoleCommand(NamedTuple):
    usage: str
    help: str
    act: Callable[["Shell", str], None]


COMMANDS: dict[str, ConsoleCommand] = {}
Act = Callable[["Shell", str], None]


def _command(usage: str) -> Callable[[Act], Act]:
    def register(act: Act) -> Act:
        COMMANDS[usage.split()[0]] = ConsoleCommand(usage, act.__doc__ or "", act)
        return act

    return register


class Shell:
    def __init__(self, memory: Memory, clocks: dict[str, Any], runner: QueryRunner) -> None:
        self.memory, self.clocks, self.runner = memory, clocks, runner
        self.finished = False
        self.view()

    def view(self) -> View:
        """Made anew for each statement, so that it follows other processes' writes."""
        return self.memory.as_of(**self.clocks)

    def run_script(self, script: str) -> None:
        """Stops at the first error."""
        for statement in statements(script):
            try:
                self.execute(statement.text)
            except GraphmemError as error:
                raise InputError(f"line {statement.line}: {error}") from None
            if self.finished:
                return

    def execute(self, statement: str) -> None:
        if not _COMMAND.match(statement):
            return self.runner.run(self.view(), statement)
        name, *rest = statement.rstrip("; \t").split(maxsplit=1)
        word = name.lower().removeprefix(":")
        command = COMMANDS.get(":quit" if word in ("exit", "q") else f":{word}")
        if command is None:
            raise InputError(f"there is no command {name:.40}; :help lists them")
        if not rest and re.match(r"\S+ [^\[]", command.usage):
            raise InputError(f"the form is {command.usage}")
        return command.act(self, "".join(rest))

    def _move(self, memory: Memory, **clocks: Any) -> None:
        memory.as_of(**self.clocks | clocks)
        self.memory, self.clocks = memory, self.clocks | clocks

    @_command(":asof [TIME]")
    def _asof(self, text: str) -> None:
        """Set $validAt; with no time, go back to the present."""
        self._move(self.memory, valid_at=_time(":asof", text))

    @_command(":known [TIME]")
    def _known(self, text: str) -> None:
        """Set $knownAt; with no time, follow the latest revision."""
        self._move(self.memory, known_at=_time(":known", text), snapshot=None)

    @_command(":snapshot NAME")
    def _snapshot(self, text: str) -> None:
        """Set $knownAt to a snapshot's time."""
        self._move(self.memory, known_at=None, snapshot=_unquoted(text))

    @_command(":space NAME")
    def _space(self, text: str) -> None:
        """Set $space."""
        self._move(self.memory.in_space(_unquoted(text)), snapshot=None)
        if not self.memory.log(limit=1):
            output.note(f"Space {self.memory.space!r} is empty.")

    @_command(":param [NAME=VALUE ...]")
    def _param(self, text: str) -> None:
        """Set other parameters; with none, list them all."""
        given = _parameters(":param", _WORD.findall(text))
        if taken := [name for name in given if name in ("space", "validAt", "knownAt")]:
            raise InputError(f"set ${taken[0]} with :space, :asof or :known")
        self.runner.params |= given
        if not given:
            view = self.view()
            own = {"space": view.space, "validAt": view.valid_at, "knownAt": view.known_at}
            self.runner.show(
                [{"name": k, "value": v} for k, v in (own | self.runner.params).items()]
            )

    @_command(":queries [NAME]")
    def _queries(self, text: str) -> None:
        """List the built-in queries, or print one."""
        if text and self.runner.format == "table":
            return output.cypher(_built_in(text))
        if text:
            return self.runner.show([{"name": text, "query": _built_in(text)}])
        return self.runner.show(
            [
                {
                    "name": name,
                    "needs": " ".join(queries.needed(query)),
                    "description": query.partition("\n")[0].lstrip("/ "),
                }
                for name, query in queries.built_in().items()
            ]
        )

    @_command(":run NAME [NAME=VALUE ...]")
    def _run(self, text: str) -> None:
        """Run a built-in query."""
        name, *given = _WORD.findall(text)
        self.runner.run(self.view(), _built_in(name), **_parameters(":run", given))

    @_command(":history SUBJECT [PREDICATE]")
    def _history(self, text: str) -> None:
        """Draw the versions of a subject's facts, or of the fact with this id."""
        view, words = self.view(), [_unquoted(word) for word in _WORD.findall(text)]
        if len(words) > 2:
            raise InputError("the form is :history SUBJECT [PREDICATE]; quote a name with spaces")
        versions = view.history(*words)
        if not versions and len(words) == 1:
            with suppress(NotFoundError):
                why = view.why(words[0])
                versions = [*why.replaced, why.fact, *why.replaced_by]
                if why.fact.predicate:
                    versions = view.history(why.fact.subject, why.fact.predicate)
        if self.runner.format != "table":
            self.runner.show(output.plain(versions))
        elif versions:
            draw.timeline(versions, view.valid_at)
        else:
            output.note(f"No such facts in space {view.space!r}.")

    @_command(":why FACT_ID")
    def _why(self, text: str) -> None:
        """Draw a fact's sources, premises and neighbouring versions."""
        why = self.view().why(_unquoted(text))
        if self.runner.format == "table":
            draw.why(why)
        else:
            self.runner.show([output.plain(why)])

    @_command(":format table|json|csv")
    def _format(self, text: str) -> None:
        """Choose how rows are printed."""
        self.runner.format = cast(Format, arguments.one_of(":format", text.lower(), Format))

    @_command(":limit ROWS")
    def _limit(self, text: str) -> None:
        """Set the row cap; 0 is none."""
        if not re.fullmatch(r"[0-9]{1,12}", text):
            raise InputError(f":limit takes a whole number, not {text!r:.80}")
        self.runner.limit = int(text)

    @_command(":timeout SECONDS")
    def _timeout(self, text: str) -> None:
        """Set the most time for a query."""
        self.runner.timeout = queries.seconds(":timeout", text)

    @_command(":help")
    def _help(self, text: str) -> None:
        """List these commands."""
        if self.runner.format == "table":
            output.fields((command.usage, command.help) for command in COMMANDS.values())
        else:
            self.runner.show([{"command": v.usage, "help": v.help} for v in COMMANDS.values()])

    @_command(":quit")
    def _quit(self, text: str) -> None:
        """Leave, as Ctrl-D does."""
        self.finished = True


def _time(what: str, text: str) -> Any:
    present = text.lower() in ("", "now", "latest")
    return None if present else arguments.moment(what, _unquoted(text), last=True)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _parameters(what: str, words: list[str]) -> dict[str, Any]:
    """Single quotes make text, as in Cypher. Anything else reads as it does in `--param`."""
    given = pairs(what, words)
    for name, _, value in (word.partition("=") for word in words):
        if value.startswith("'"):
            given[name] = _unquoted(value)
    return queries.with_times(given)


def _built_in(name: str) -> str:
    known = queries.built_in()
    if query := known.get(name.removesuffix(".cypher")):
        return query
    raise InputError(f"there is no query {name!r:.80}; use one of {', '.join(known)}")
