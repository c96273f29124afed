"""An operator's commands: forgetting, erasing, reindexing, verifying and moving data."""

import os
import re
import sys
from datetime import timedelta
from functools import partial
from typing import Annotated, Any

import typer
from typer import Argument, Option

from graphmem.cli import draw, output
from graphmem.cli.output import count
from graphmem.cli.run import WRITES, Commands, Run
from graphmem.engine import load_embedder
from graphmem.errors import InputError
from graphmem.memory import Memory

commands = Commands("Maintain")

_DURATION = re.compile(r"([0-9]{1,6}) ?([a-z]*)")
_UNITS = {
    spelling: length
    for name, length in {
        "second": timedelta(seconds=1),
        "hour": timedelta(hours=1),
        "day": timedelta(days=1),
        "week": timedelta(weeks=1),
        "year": timedelta(days=365),
    }.items()
    for spelling in (name[0], name, f"{name}s")
}


@commands.calling(Memory.forget, dry_run="--dry-run/--apply")
def forget(
    run: Run,
    unused_for: Annotated[
        str, Option(help="Not recalled for this long: 12h, 90d, 8w, 1y.", metavar="DURATION")
    ],
    dry_run: bool,
    **given: Any,
) -> None:
    idle = duration("--unused-for", unused_for)
    found = run.memory().forget(idle, dry_run=dry_run, **given)
    run.show(found, partial(draw.facts, nothing="No superseded fact has been unused for so long."))
    if found and dry_run:
        output.note(f"A dry run: --apply would hide {count(len(found), 'fact')}.")
    elif found:
        output.note(f"Hid {count(len(found), 'fact')} from recall; `graphmem restore` undoes it.")


@commands.calling(Memory.restore)
def restore(run: Run, **given: Any) -> None:
    found = run.memory().restore(**given)
    run.show(found, partial(draw.facts, nothing="Nothing was forgotten."))
    if found:
        output.note(f"Restored {count(len(found), 'fact')}.")


@commands.calling(Memory.erase)
def erase(
    run: Run,
    dry_run: bool,
    key: str | None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    **target: Any,
) -> None:
    """Remove a fact, session, entity or space for good.

    It goes from past views too. What goes is listed first, for you to confirm.
    """
    if sum(map(bool, target.values())) != 1:
        run.fail("give one of --fact-id, --session-id, --entity and --everything")
    memory = run.memory(embedder=False)
    report = memory.erase(**target, dry_run=dry_run or not yes, key=key)
    what = f"{draw.erased_counts(report)} from space {memory.space!r}"
    if dry_run or yes:
        run.show(report, draw.erasure)
        return output.note(f"A dry run: this would erase {what}." if dry_run else f"Erased {what}.")
    if not run.obj.json:
        draw.erasure(report)
    if run.obj.json or not sys.stdin.isatty():
        raise InputError(f"nothing was erased: give --yes to erase {what}, for good")
    if not typer.confirm(output.safe(f"Erase {what}, for good?"), err=True):
        output.note("Nothing was erased.")
        raise typer.Exit(1)
    return output.note(f"Erased {draw.erased_counts(memory.erase(**target, key=key))}.")


@commands.calling(Memory.spaces)
def spaces(run: Run) -> None:
    names = run.memory(embedder=False).spaces()
    run.show(names, lambda _: output.table(("SPACE",), ([name] for name in names), "No spaces."))


@commands.taking(WRITES)
def reindex(
    run: Run,
    name: Annotated[
        str | None,
        Argument(help="st:MODEL or openai:MODEL; default --embedder.", metavar="EMBEDDER"),
    ] = None,
) -> None:
    """Embed this space anew with another embedder.

    It is safe to interrupt and repeat.
    """
    embedder = load_embedder(run.obj.embedder if name is None else name)
    if embedder is None:
        raise InputError("name the embedder to reindex with")
    memory = run.memory(embedder=False)
    with output.working("Embedding"):
        texts = memory.reindex(embedder)
    run.report(
        f"Embedded {count(texts, 'text')} with {embedder.name}. "
        f"Open this space with GRAPHMEM_EMBEDDER={embedder.name} from now on.",
        embedder=embedder.name,
        embedded=texts,
    )


@commands.taking(WRITES)
def verify(
    run: Run,
    all_spaces: Annotated[bool, Option("--all-spaces", help="Check every space.")] = False,
) -> None:
    """Check the graph's invariants; exit with 1 on a fault."""
    memory = run.memory(embedder=False)
    with output.working("Verifying"):
        problems = memory.verify(all_spaces=all_spaces)
    standing = "sound" if all_spaces or memory.log(limit=1) else "empty"
    verdict = f"{'Every space' if all_spaces else f'Space {memory.space!r}'} is {standing}."
    run.show(problems, lambda _: output.say("\n".join(problems) or verdict))
    if problems:
        output.error(f"found {count(len(problems), 'problem')}")
        raise typer.Exit(1)


@commands.taking(WRITES)
def export(
    run: Run,
    file: Annotated[str, Argument(help="- is standard output.", metavar="FILE")] = "-",
    everything: Annotated[
        bool, Option("--everything", help="A backup: every space, and every private fact.")
    ] = False,
) -> None:
    """Write this space as JSON Lines, with both its clocks."""
    memory = run.memory(embedder=False)
    if not everything and not memory.log(limit=1):
        raise InputError(f"space {memory.space!r} is empty: name another, or give --everything")
    if file == "-":
        memory.export(sys.stdout, everything=everything)
    else:
        with output.working("Exporting"):
            records = memory.export(file, everything=everything)
        run.report(f"Wrote {count(records, 'record')} to {file}.", file=file, records=records)
    if not everything:
        output.note("Other spaces and other actors' private facts are left out; see --everything.")


@commands.taking(WRITES, "import")
def import_(
    run: Run,
    file: Annotated[str, Argument(help="An export; - is standard input.", metavar="FILE")],
) -> None:
    """Read an export, whole or not at all.

    Its spaces keep their names, and must be empty here.
    """
    if file != "-":
        os.stat(os.path.expanduser(file))  # A mistyped name should not leave a new store behind.
    memory = run.memory(create=True, embedder=False)
    with output.working("Importing"):
        spaces = memory.import_(sys.stdin.buffer if file == "-" else file)
    named = f": {', '.join(spaces[:20])}{', …' * (len(spaces) > 20)}" * bool(spaces)
    run.report(f"Imported {count(len(spaces), 'space')}{named}.", spaces=spaces)
    if run.obj.space and run.obj.space not in spaces:
        output.note(f"Spaces keep their names: nothing went into {run.obj.space!r}.", "yellow")


def duration(flag: str, text: str) -> timedelta:
    match = _DURATION.fullmatch(text.strip().lower())
    if match and (match[2] in _UNITS or text == "0"):
        return int(match[1]) * _UNITS.get(match[2], timedelta())
    raise InputError(f"{flag} takes a time such as 12h, 90d, 8w or 1y, not {text!r:.80}")
