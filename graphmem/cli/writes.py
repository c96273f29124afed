"""Commands that state, close and join facts, with no model call."""

from typing import Annotated, Any

from typer import Option

from graphmem.cli import draw
from graphmem.cli.run import Commands, Run
from graphmem.memory import Memory
from graphmem.model import Check

commands = Commands("Write")

_FOR_TEAMS = "Decisions and handoffs"
_PANELS = {
    "What it says": "subject predicate value many kind confidence importance",
    "When": "at event_date valid_from valid_to ongoing",
    "Links": "supersedes corrects extends derives",
    _FOR_TEAMS: "rationale if_forgotten recipient",
}


def _for_teams(flag: str, metavar: str, help: str) -> Any:
    return Option(flag, help=f"{help}; repeatable.", metavar=metavar, rich_help_panel=_FOR_TEAMS)


@commands.calling(Memory.remember, panels=_PANELS, many="--many/--one")
def remember(
    run: Run,
    alternatives: Annotated[
        list[str] | None, _for_teams("--alternative", "OPTION[=WHY]", "A rejected option")
    ] = None,
    checks: Annotated[
        list[str] | None, _for_teams("--check", "QUESTION", "A question whose context is checked")
    ] = None,
    must_include: Annotated[
        list[str] | None, _for_teams("--must-include", "TEXT", "What each --check's context holds")
    ] = None,
    must_avoid: Annotated[
        list[str] | None, _for_teams("--must-avoid", "TEXT", "What it must not present as current")
    ] = None,
    **given: Any,
) -> None:
    """Store one fact as given, with no model call."""
    if bool(checks) != bool(must_include or must_avoid):
        run.fail("--check goes with --must-include or --must-avoid")
    rejected = (item.partition("=") for item in alternatives or [])
    links = any(given[name] for name in _PANELS["Links"].split())
    fact = run.memory(create=not links).remember(
        alternatives={option: reason or None for option, _, reason in rejected},
        checks=[
            Check(question=question, must_include=must_include or [], must_avoid=must_avoid or [])
            for question in checks or []
        ],
        **given,
    )
    run.show(fact, draw.fact)


commands.mirror(Memory.end, draw.fact)
commands.mirror(Memory.retract, draw.fact)
commands.mirror(Memory.take, draw.fact)
commands.mirror(Memory.promote, draw.fact, space="--into")


@commands.calling(Memory.merge)
def merge(run: Run, name: str, into: str, **given: Any) -> None:
    run.memory().merge(name, into, **given)
    run.report(f"Merged {name} into {into}.", name=name, into=into)


@commands.calling(Memory.unmerge)
def unmerge(run: Run, name: str, **given: Any) -> None:
    run.memory().unmerge(name, **given)
    run.report(f"{name} stands alone again.", name=name)


commands.mirror(Memory.snapshot, lambda made: draw.snapshots([made]))
