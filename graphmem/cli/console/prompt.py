"""The console at a terminal: editing, highlighting, completion and history."""

import re
from collections.abc import Iterable, Iterator
from typing import get_args

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style
from pydantic.alias_generators import to_camel
from pygments.lexers.graph import CypherLexer

from graphmem.cli import output
from graphmem.cli.console import queries
from graphmem.cli.console.shell import COMMANDS, Shell, statements
from graphmem.errors import GraphmemError
from graphmem.language.redact import redact
from graphmem.settings import Settings
from graphmem.store.schema import LABELS, RELATIONSHIPS

_KEYWORDS = (
    "MATCH OPTIONAL WHERE RETURN WITH UNWIND ORDER BY LIMIT SKIP DISTINCT AS AND OR NOT IN IS NULL "
    "CONTAINS STARTS ENDS CASE WHEN THEN ELSE END DESC UNION EXISTS EXPLAIN PROFILE "
    "count collect datetime labels properties size toLower toString type"
)
# The terminal's own colours suit a light background as well as a dark one.
_STYLE = {
    "pygments.keyword": "ansiblue bold",
    "pygments.literal.string": "ansigreen",
    "pygments.literal.number": "ansimagenta",
    "pygments.name.label": "ansicyan",
    "pygments.comment": "ansibrightblack",
}


def interact(shell: Shell) -> None:
    """Read and run statements until the user leaves. An error does not end the session."""
    session: PromptSession[str] = PromptSession(
        multiline=True,
        key_bindings=_keys(),
        lexer=PygmentsLexer(CypherLexer),
        style=Style.from_dict(_STYLE),
        include_default_pygments_style=False,
        completer=CypherCompleter(shell),
        complete_while_typing=False,
        history=_history(),
        prompt_continuation=lambda width, *_: "... ".rjust(width),
    )
    output.say(f"graphmem console on {shell.memory.info().address}, read-only.", "bold")
    output.say(
        "End a query with ; and press Enter. Tab completes, and :help lists commands.", "dim"
    )
    while not shell.finished:
        try:
            for statement in statements(session.prompt([("bold", _prompt(shell))])):
                shell.execute(statement.text)
        except GraphmemError as error:
            output.error(str(error))
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


class CypherCompleter(Completer):
    """Completes commands and their arguments, keywords, labels, properties and parameters."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._properties = sorted(
            {to_camel(name) for shape in LABELS.values() for name in shape.model_fields}
        )

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        before = document.text_before_cursor.lstrip()
        start = re.search(r"[\w-]*\Z" if before.startswith(":") else r"\w*\Z", before)
        typed = start[0] if start else ""
        for word in self._choices(before[: len(before) - len(typed)]):
            if word.lower().startswith(typed.lower()):
                yield Completion(word, -len(typed))

    def _choices(self, before: str) -> Iterable[str]:
        match before.split():
            case [":"]:
                return (name[1:] for name in COMMANDS)
            case [":run" | ":queries"]:
                return queries.built_in()
            case [":run", name, *_] if before.endswith(" "):
                return (f"{needed}=" for needed in queries.needed(queries.built_in().get(name, "")))
            case [":format"]:
                return get_args(queries.Format)
            case [command, *_] if command.startswith(":"):
                return ()
        return {
            ":": [*LABELS, *RELATIONSHIPS],
            "|": RELATIONSHIPS,
            ".": self._properties,
            "$": ["space", "validAt", "knownAt", *self._shell.runner.params],
        }.get(before[-1:], _KEYWORDS.split())


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def _(event: KeyPressEvent) -> None:
        """Enter runs what is finished. On an empty last line it runs what there is."""
        buffer = event.current_buffer
        if buffer.text.endswith("\n") or all(s.finished for s in statements(buffer.text)):
            buffer.validate_and_handle()
        else:
            buffer.newline()

    return keys


def _prompt(shell: Shell) -> str:
    names = {"valid_at": "asof", "known_at": "known", "snapshot": "snapshot"}
    parts = [shell.memory.space]
    for name, value in shell.clocks.items():
        if value:
            shown = value if isinstance(value, str) else output.moment(value)
            parts.append(f"{names[name]} {shown.removesuffix('T23:59Z')}")
    return f"{output.line(' '.join(parts)).plain}> "


def _history() -> History:
    path = Settings().cache_home / "console-history"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return _RedactedHistory(path)


class _RedactedHistory(FileHistory):
    def store_string(self, string: str) -> None:
        super().store_string(redact(string))
