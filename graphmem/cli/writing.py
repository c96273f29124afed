"""Commands that state, close and join facts, with no model call."""

from typing import Annotated, Any

from typer import Argument, Option

from graphmem import arguments
from graphmem.cli import draw
from graphmem.cli.run import WRITES, Commands, FactId, Key, Meta, RecordedAt, Run, pairs
from graphmem.kinds import Kind
from graphmem.model import Check, Visibility

commands = Commands("Write")


def _about(help: str, metavar: str | None = "TEXT", *flags: str) -> Any:
    return Option(*flags, help=help, metavar=metavar, rich_help_panel="What it says")


def _when(help: str, metavar: str | None = "TIME", *flags: str) -> Any:
    return Option(*flags, help=help, metavar=metavar, rich_help_panel="When")


def _link(help: str) -> Any:
    return Option(help=help, metavar="FACT_ID", rich_help_panel="Links")


def _for_teams(help: str, metavar: str = "TEXT", *flags: str) -> Any:
    return Option(*flags, help=help, metavar=metavar, rich_help_panel="Decisions and handoffs")


@commands.taking(WRITES)
def remember(
    run: Run,
    text: Annotated[str, Argument(help="One sentence that stands alone.", metavar="TEXT")],
    subject: Annotated[str | None, _about("Whom or what it is about.", "NAME")] = None,
    predicate: Annotated[str | None, _about("The attribute, such as employer.", "NAME")] = None,
    value: Annotated[str | None, _about("The attribute's value.")] = None,
    many: Annotated[
        bool | None, _about("Whether several values hold at once.", None, "--many/--one")
    ] = None,
    kind: Annotated[
        Kind | None, _about("state, event, decision, hazard, lesson, handoff and so on.", "NAME")
    ] = None,
    confidence: Annotated[float, _about("From 0 to 1.", "NUMBER")] = 1.0,
    importance: Annotated[float, _about("From 0 to 1.", "NUMBER")] = 0.5,
    at: Annotated[str | None, _when("When it was said; default now.")] = None,
    event_date: Annotated[
        list[str] | None, _when("When it happened: a date, or 'last March'; repeatable.")
    ] = None,
    valid_from: Annotated[str | None, _when("When it began to hold.")] = None,
    valid_to: Annotated[str | None, _when("When it stops holding.")] = None,
    ongoing: Annotated[
        bool, _when("It has held from its start to --at.", None, "--ongoing")
    ] = False,
    supersedes: Annotated[str | None, _link("The fact that has changed.")] = None,
    corrects: Annotated[str | None, _link("The fact that was wrong.")] = None,
    extends: Annotated[str | None, _link("The fact that this adds detail to.")] = None,
    derives: Annotated[list[str] | None, _link("A premise; repeatable.")] = None,
    rationale: Annotated[str | None, _for_teams("Why it was decided.")] = None,
    alternatives: Annotated[
        list[str] | None,
        _for_teams("A rejected option; repeatable.", "OPTION[=WHY]", "--alternative"),
    ] = None,
    if_forgotten: Annotated[str | None, _for_teams("What would go wrong without it.")] = None,
    recipient: Annotated[str | None, _for_teams("Whom a handoff is for.", "NAME")] = None,
    checks: Annotated[
        list[str] | None,
        _for_teams("A question whose context is checked; repeatable.", "QUESTION", "--check"),
    ] = None,
    must_include: Annotated[
        list[str] | None, _for_teams("What the context of each --check must hold.")
    ] = None,
    must_avoid: Annotated[
        list[str] | None, _for_teams("What it must not present as current.")
    ] = None,
    visibility: Annotated[Visibility | None, Option(help="Who may read it.")] = None,
    metadata: Meta = None,
    key: Key = None,
    recorded_at: RecordedAt = None,
) -> None:
    """Store one fact as given, with no model call."""
    if bool(checks) != bool(must_include or must_avoid):
        run.fail("--check goes with --must-include or --must-avoid")
    times = {"at": at, "valid_from": valid_from, "valid_to": valid_to, "recorded_at": recorded_at}
    moments: dict[str, Any] = {
        name: arguments.moment(f"--{name.replace('_', '-')}", given)
        for name, given in times.items()
    }
    rejected = (item.partition("=") for item in alternatives or [])
    tags = pairs("--metadata", metadata)
    fact = run.memory(create=not (supersedes or corrects or extends or derives)).remember(
        text,
        subject=subject,
        predicate=predicate,
        value=value,
        kind=kind,
        many=many,
        event_date=event_date,
        ongoing=ongoing,
        supersedes=supersedes,
        corrects=corrects,
        extends=extends,
        derives=derives or (),
        confidence=confidence,
        importance=importance,
        rationale=rationale,
        alternatives={option: reason or None for option, _, reason in rejected},
        if_forgotten=if_forgotten,
        recipient=recipient,
        checks=[
            Check(question=question, must_include=must_include or [], must_avoid=must_avoid or [])
            for question in checks or []
        ],
        visibility=visibility,
        metadata=tags,
        key=key,
        **moments,
    )
    run.show(fact, draw.fact)


@commands.taking(WRITES)
def end(
    run: Run,
    fact_id: FactId,
    at: Annotated[str | None, Option(help="When it stopped; default now.", metavar="TIME")] = None,
    outcome: Annotated[str | None, Option(help="How it turned out.", metavar="TEXT")] = None,
    key: Key = None,
    recorded_at: RecordedAt = None,
) -> None:
    """Record that a fact stopped being true.

    This is also how a hazard, debate or handoff is closed.
    """
    fact = run.memory().end(fact_id, at=at, outcome=outcome, key=key, recorded_at=recorded_at)
    run.show(fact, draw.fact)


@commands.taking(WRITES)
def retract(
    run: Run,
    fact_id: FactId,
    reason: Annotated[str | None, Option(help="Why it was wrong.", metavar="TEXT")] = None,
    key: Key = None,
    recorded_at: RecordedAt = None,
) -> None:
    """Record that a fact was never true."""
    fact = run.memory().retract(fact_id, reason=reason, key=key, recorded_at=recorded_at)
    run.show(fact, draw.fact)


@commands.taking(WRITES)
def take(
    run: Run,
    fact_id: FactId,
    force: Annotated[bool, Option("--force", help="Even if it is another's.")] = False,
    key: Key = None,
) -> None:
    """Take an open handoff, as --actor."""
    run.show(run.memory().take(fact_id, force=force, key=key), draw.fact)


@commands.taking(WRITES)
def promote(
    run: Run,
    fact_id: FactId,
    into: Annotated[str | None, Option(help="Copy it to this space.", metavar="SPACE")] = None,
    key: Key = None,
) -> None:
    """Promote a lesson to lasting knowledge, as --actor."""
    run.show(run.memory().promote(fact_id, space=into, key=key), draw.fact)


@commands.taking(WRITES)
def merge(
    run: Run,
    name: Annotated[str, Argument(help="An entity.", metavar="NAME")],
    into: Annotated[str, Argument(help="The entity whose name stays.", metavar="INTO")],
    key: Key = None,
) -> None:
    """Declare that two entities are one."""
    run.memory().merge(name, into, key=key)
    run.report(f"Merged {name} into {into}.", name=name, into=into)


@commands.taking(WRITES)
def unmerge(
    run: Run,
    name: Annotated[str, Argument(help="A merged entity, or an alias.", metavar="NAME")],
    key: Key = None,
) -> None:
    """Undo a merge."""
    run.memory().unmerge(name, key=key)
    run.report(f"{name} stands alone again.", name=name)


@commands.taking(WRITES)
def snapshot(
    run: Run,
    name: Annotated[str, Argument(help="A name not used before.", metavar="NAME")],
    key: Key = None,
) -> None:
    """Name the present, for --snapshot and `diff`."""
    run.show(run.memory().snapshot(name, key=key), lambda made: draw.snapshots([made]))
