"""Everything that the command prints goes through here, so that stored text stays text."""

import csv
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, time
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from graphmem.language.redact import MARKER

if TYPE_CHECKING:
    from rich.progress import Progress

# Controls, line separators, the marks that reorder text on screen, and lone surrogates.
_INVISIBLE = "\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE = re.compile(f"[\x00-\x08\x0b-\x1f{_INVISIBLE}]")
_UNSAFE_IN_JSON = re.compile(f"[{_INVISIBLE}]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_LOGIN = re.compile(r"(?<=\w:)[^\s:/]+(?=@\w)")
_GAP = 2
_NARROWEST = 12
_UNBROKEN = 27
"""A word up to this long, such as an id or a time, is never split across lines."""
_UNWRAPPED = 10**6
_MOST_WRAPPED_ROWS = 2000

Cell = str | Text | None


def safe(text: str) -> str:
    """Text with whatever a terminal would act on spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def without_logins(message: str) -> str:
    """Hide the password in an address, even in one too mistyped to be taken for an address."""
    return _LOGIN.sub(MARKER, message)


def line(text: str, style: str = "", most: int | None = None) -> Text:
    """Text on one line, cut at `most` characters."""
    text = " ".join(text.split())
    return Text(safe(text if most is None or len(text) <= most else f"{text[: most - 1]}…"), style)


def moment(when: datetime | None, *, exact: bool = False) -> str:
    """A time in UTC, in a form that every option reads back. Midnight is its bare day."""
    if when is None:
        return ""
    when = when.astimezone(UTC)
    if when.time() == time():
        return when.date().isoformat()
    return when.isoformat(timespec="auto" if exact else "minutes").replace("+00:00", "Z")


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def console(*, stderr: bool = False) -> Console:
    """Lines are wrapped for a terminal, or if COLUMNS asks for it. Otherwise they stay whole."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() or "COLUMNS" in os.environ else _UNWRAPPED
    return _Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def say(text: str | Text = "", style: str = "") -> None:
    console().print(Text(safe(text), style) if isinstance(text, str) else text)


def note(text: str, style: str = "dim") -> None:
    """A remark that is not part of the result."""
    console(stderr=True).print(Text(safe(text), style))


def error(message: str) -> None:
    text = Text.assemble(("Error: ", "bold red"), safe(without_logins(message)))
    console(stderr=True).print(text, soft_wrap=True)


def verbatim(text: str) -> None:
    """Text for another program to take, so never wrapped or styled."""
    print(safe(text))


def cypher(query: str) -> None:
    from rich.syntax import Syntax

    text = Syntax("", "cypher", theme="ansi_dark", background_color="default").highlight(
        safe(query)
    )
    text.rstrip()
    console().print(text, soft_wrap=True)


def progress() -> "Progress":
    """A progress display on standard error, if that is a terminal."""
    from rich import progress as p

    return p.Progress(
        p.TextColumn("{task.description}", markup=False),
        p.BarColumn(),
        p.TaskProgressColumn("{task.completed:,}/{task.total:,}"),
        p.TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )


@contextmanager
def working(doing: str) -> Iterator[None]:
    """Show that something of unknown length is under way."""
    with progress() as shown:
        shown.add_task(doing, total=None)
        yield


def table(
    headers: Sequence[str], rows: Iterable[Sequence[Cell]], empty: str = "", *, sparse: bool = True
) -> None:
    """Columns that fit the terminal, or the remark `empty` if there are no rows.

    With `sparse`, a column that is empty throughout is left out.
    """
    cells = [[_as_text(cell) for cell in row] for row in rows]
    if not cells:
        if empty:
            note(empty)
        return
    kept = [i for i in range(len(headers)) if not sparse or any(row[i] for row in cells)]
    grid = [[line(headers[i], "bold") for i in kept], *([row[i] for i in kept] for row in cells)]
    out = console()
    if out.width == _UNWRAPPED or len(grid) > _MOST_WRAPPED_ROWS:
        _one_line_a_row(grid)
    elif widths := _widths(grid, out.width):
        _print_grid(grid, widths)
    else:
        for row in grid[1:]:
            fields((headers[i], cell) for i, cell in zip(kept, row, strict=True))
            out.print()


def fields(items: Iterable[tuple[str, Cell]]) -> None:
    """Names and values, one to a line. Empty ones are left out."""
    rows = [[line(name, "bold"), _as_text(value)] for name, value in items if value]
    _print_grid(rows, widths=[None, None])


def _as_text(cell: Cell) -> Text:
    return cell if isinstance(cell, Text) else line(cell or "")


def _widths(grid: list[list[Text]], room: int) -> list[int] | None:
    """Narrow the widest columns until they fit; None if that would split ids and times."""
    columns = [[cell.plain for cell in column] for column in zip(*grid, strict=True)]
    widths = [max(cell_len(part) for c in column for part in c.split("\n")) for column in columns]
    words = [max((cell_len(w) for c in column for w in c.split()), default=0) for column in columns]
    least = [max(min(word, _UNBROKEN), _NARROWEST) for word in words]
    widths = [min(width, room) for width in widths]
    while sum(widths) + _GAP * (len(widths) - 1) > room:
        slack = [i for i, width in enumerate(widths) if width > least[i]]
        if not slack:
            return None
        widths[max(slack, key=widths.__getitem__)] -= 1
    return widths


def _print_grid(rows: list[list[Text]], widths: Sequence[int | None]) -> None:
    """Print wrapped cells, without the spaces that pad each line to the table's width."""
    from rich.table import Column, Table

    columns = (Column(width=width, overflow="fold") for width in widths)
    grid, out = Table.grid(*columns, padding=(0, _GAP)), console()
    for row in rows:
        grid.add_row(*row)
    for segments in out.render_lines(grid, pad=False):
        text = Text.assemble(*((piece.text, piece.style or "") for piece in segments))
        text.rstrip()
        out.print(text, soft_wrap=True)


def _one_line_a_row(grid: list[list[Text]]) -> None:
    rows = [[cell.plain.replace("\n", "  |  ") for cell in row] for row in grid]
    widths = [min(max(map(cell_len, column)), 60) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = (c + " " * (width - cell_len(c)) for c, width in zip(row, widths, strict=True))
        print((" " * _GAP).join(padded).rstrip())


def plain(value: Any) -> Any:
    """A value made of what JSON has. Times are ISO 8601."""
    if isinstance(value, dict):  # pydantic refuses a key that holds a lone surrogate.
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return to_jsonable_python(value, inf_nan_mode="null", bytes_mode="base64", fallback=str)


def print_json(value: Any) -> None:
    """Whatever a terminal would act on is escaped."""
    only_ascii = (sys.stdout.encoding or "").lower() != "utf-8"
    text = json.dumps(plain(value), ensure_ascii=only_ascii, indent=2)
    print(_UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def print_csv(rows: Sequence[Mapping[str, Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: Any) -> Any:
        if isinstance(value, dict | list | bool):
            value = json.dumps(value, ensure_ascii=False)
        if isinstance(value, str):
            return "'" * bool(_FORMULA.match(value)) + safe(value)
        return value

    # Quoted, so that a spreadsheet that splits at semicolons finds no new cell to run.
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    if rows:
        writer.writerow(map(cell, rows[0]))
    writer.writerows([cell(plain(row.get(column))) for column in rows[0]] for row in rows)
