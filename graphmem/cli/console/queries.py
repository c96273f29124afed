"""Running one query: the built-in ones, parameters, limits and the formats of rows."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from graphmem.cli import output
from graphmem.errors import InputError
from graphmem.store.base import Row, query_text
from graphmem.temporal.instants import parse_time
from graphmem.view import Reader

Format = Literal["table", "json", "csv"]

QUOTED = r"""'(?:\\.|[^'\\])*+'?|"(?:\\.|[^"\\])*+"?|`[^`]*`?"""
COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_PARAMETER = re.compile(rf"{QUOTED}|{COMMENT}|\$(\w+)", re.DOTALL)
_FROM_THE_VIEW = ("space", "validAt", "knownAt")
_TIME_NAME = re.compile(r"from|to|since|until|\w+(?:At|From|To|Date)")
_LONGEST_TIMEOUT = 86_400


@cache
def built_in() -> dict[str, str]:
    """The auditor's queries in cypher/, by name."""
    names = sorted(file.name for file in files("graphmem.cypher").iterdir())
    stems = (name.removesuffix(".cypher") for name in names if name.endswith(".cypher"))
    return {stem: query_text(stem) for stem in stems}


def needed(query: str) -> list[str]:
    """The parameters that a query uses and the view does not supply."""
    names = dict.fromkeys(_PARAMETER.findall(query))
    return [name for name in names if name and name not in _FROM_THE_VIEW]


def with_times(params: dict[str, Any]) -> dict[str, Any]:
    """Read as times those named like one: compared with text, a time matches nothing."""
    return {
        name: parse_time(str(value), last=name not in ("from", "since"), what=f"${name}")
        if _TIME_NAME.fullmatch(name) and value is not None
        else value
        for name, value in params.items()
    }


def seconds(what: str, value: str | float) -> float:
    try:
        if 0.001 <= float(value) <= _LONGEST_TIMEOUT:
            return float(value)
    except ValueError:
        pass
    raise InputError(f"{what} takes seconds, from 0.001 to {_LONGEST_TIMEOUT:,}, not {value!r:.80}")


@dataclass
class QueryRunner:
    params: dict[str, Any]
    format: Format
    limit: int
    """The row cap, or 0 for none."""
    timeout: float

    def run(self, view: Reader, query: str, **params: Any) -> None:
        params = self.params | params
        if missing := [name for name in needed(query) if name not in params]:
            raise InputError(
                f"the query needs ${', $'.join(missing)}: "
                f"give {missing[0]}=VALUE to --param or, in the console, to :param"
            )
        cap = self.limit or None
        rows = view.run_cypher(query, params, timeout=self.timeout, limit=cap and cap + 1)
        self.show(rows[:cap])
        if cap and len(rows) > cap:
            output.note(
                f"Cut off at {output.count(cap, 'row')}; raise --limit or :limit.", "yellow"
            )
        elif self.format == "table":
            output.note(output.count(len(rows), "row"))

    def show(self, rows: list[Row]) -> None:
        if self.format == "json":
            output.print_json(rows)
        elif self.format == "csv":
            output.print_csv(rows)
        elif len(rows) == 1 and list(rows[0]) == ["plan"] and isinstance(rows[0]["plan"], str):
            output.verbatim(rows[0]["plan"])
        elif rows:
            cells = ([_cell(row.get(column)) for column in rows[0]] for row in rows)
            output.table(list(rows[0]), cells, sparse=False)


def _cell(value: Any) -> str:
    if isinstance(value, datetime):
        return output.moment(value, exact=True)
    if isinstance(value, dict):
        shown = (f"{k}: {'…' if k == 'embedding' else _cell(v)}" for k, v in sorted(value.items()))
        return f"{{{', '.join(shown)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_cell, value))}]"
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)
