"""Commands that store the rows of a file as facts or records, with no model call."""

import json
import sys
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

from graphmem import arguments, record_input
from graphmem.cli import draw, output
from graphmem.cli.output import count
from graphmem.cli.run import Commands, Run
from graphmem.errors import ConflictError, GraphmemError, InputError
from graphmem.language.redact.fields import tallied
from graphmem.memory import Memory
from graphmem.model import Receipt
from graphmem.text import normalise, predicate_name

commands = Commands("Write")

_MOST_LISTED = 30
_JSON = {"confidence", "importance", "metadata", "alternatives", "checks"}
_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_File = Annotated[
    str, Argument(help="A JSON, JSON Lines or CSV file; - is standard input.", metavar="FILE")
]


class _Call(NamedTuple):
    """A row of a file, and the other arguments that `add_record` takes for it."""

    place: str
    row: dict[str, Any]
    given: dict[str, Any]


@commands.calling(Memory.remember_many)
def remember_many(run: Run, *, rows: _File, **given: Any) -> None:
    """Store a fact for each row of a file. A row's fields are the arguments of `remember`."""
    stated = [_as_arguments(place, row) for place, row in _rows(rows, "text")]
    with output.working("Storing"):
        facts = run.memory(create=True).remember_many(stated, **given)
    run.show(facts, lambda _: output.say(f"{count(len(facts), 'fact')} stored."))


@commands.calling(Memory.add_record)
def add_record(
    run: Run,
    *,
    record: _File,
    id: Annotated[
        str | None, Option("--id", help="The id of a file's one record.", metavar="ID")
    ] = None,
    id_column: Annotated[
        str | None, Option(help="The column or field with each record's id.", metavar="NAME")
    ] = None,
    at_column: Annotated[
        str | None, Option(help="The one that says when each was so.", metavar="NAME")
    ] = None,
    **given: Any,
) -> None:
    """Store the records of a file, such as tickets, as a fact for each field."""
    from graphmem.ingest.readers.messages import located
    from graphmem.ingest.record_fields import Record

    if (id is None) == (id_column is None):
        run.fail("give --id-column, or --id for one record")
    if at_column and given["at"]:
        run.fail("--at-column takes the place of --at")
    rows, calls = _rows(record, id_column), []
    if len(rows) > 1 and (id or given["key"] or given["recorded_at"]):
        raise InputError(f"--id, --key and --recorded-at take one record, not {len(rows):,}")
    for place, row in rows:
        with located(place):  # Every row is checked before any is written.
            name = record_input.record_id("the id", _cell(row, id_column) if id_column else id)
            own: dict[str, Any] = {"id": name}
            if at_column:
                own["at"] = arguments.moment(at_column, _cell(row, at_column))
                del row[at_column]
            Record(record_input.record("record", row), name, None, None)
        calls.append(_Call(place, row, given | own))
    firsts, memory = _first_of_each_record(calls), run.memory(create=True)
    with output.progress() as progress:
        for place, _, call in progress.track(firsts, description="Checking"):
            trial: dict[str, Any] = call | {"dry_run": True}
            try:
                memory.add_record({}, **trial)
            except ConflictError as error:
                raise ConflictError(f"{place}: {error}") from None
    if given["dry_run"]:
        run.report(f"{count(len(calls), 'record')} can be stored.", records=len(calls))
    else:
        run.show(_store(memory, calls), _draw_records)


def _first_of_each_record(calls: list[_Call]) -> list[_Call]:
    firsts: dict[str, _Call] = {}
    for call in calls:
        id = call.given["id"]
        if id != (first := firsts.setdefault(normalise(id), call).given["id"]):
            raise InputError(
                f"{call.place}: the id {id!r} differs from the earlier {first!r} only as spellings "
                "of one name do: use one spelling, or ids that differ by more"
            )
    return list(firsts.values())


def _store(memory: Memory, calls: list[_Call]) -> list[Receipt]:
    receipts: list[Receipt] = []
    with output.progress() as progress:
        for place, row, given in progress.track(calls, description="Storing"):
            try:
                receipts.append(memory.add_record(row, **given))
            except GraphmemError as error:
                stored = f"{len(receipts):,} of {count(len(calls), 'record')} stored"
                error.args = (f"{place}: {error} ({stored})",)
                raise
    return receipts


def _rows(path: str, column: str | None) -> list[tuple[str, dict[str, Any]]]:
    from graphmem.ingest.readers.rows import read_rows

    source, name = (sys.stdin.buffer, "standard input") if path == "-" else (path, path)
    if rows := read_rows(source, name, column):
        return rows
    raise InputError(f"{name} has no rows")


def _as_arguments(place: str, row: dict[str, Any]) -> dict[str, Any]:
    """A table has only text: an empty cell is left out, and some columns hold flags or JSON."""
    if len(set(map(predicate_name, row))) < len(row):
        raise InputError(f"{place}: two fields have the same name, but for case or spacing")
    found = {predicate_name(name): cell for name, cell in row.items() if cell != ""}
    for name in found.keys() & {"many", "ongoing"}:
        found[name] = _FLAGS.get(str(found[name]).lower(), found[name])
    for name in found.keys() & _JSON:
        with suppress(TypeError, ValueError, RecursionError):
            found[name] = json.loads(found[name])
    return found


def _cell(row: dict[str, Any], column: str) -> Any:
    if column not in row:
        fields = ", ".join(f"{name!r:.40}" for name in list(row)[:20])
        raise InputError(f"the record has no {column!r:.80}; it has {fields}")
    if row[column] is None or not str(row[column]).strip():
        raise InputError(f"the record's {column!r:.80} is blank")
    return row[column]


def _draw_records(receipts: list[Receipt]) -> None:
    changed = {fact.id: fact for r in receipts for fact in (*r.added, *r.replaced)}
    if 0 < len(changed) <= _MOST_LISTED:
        draw.facts(list(changed.values()))
    added, replaced = sum(len(r.added) for r in receipts), sum(len(r.replaced) for r in receipts)
    redacted = tallied(item for r in receipts for item in r.redacted)
    output.say(
        f"{count(len(receipts), 'record')}: {count(added, 'fact')} added, {replaced:,} replaced or "
        f"ended.{f' Redacted: {redacted}.' * bool(redacted)}"
    )
