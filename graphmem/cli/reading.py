"""Commands that read facts and recall them."""

from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option

from graphmem.cli import draw, output
from graphmem.cli.run import FILTERS, READS, Budget, Commands, FactId, Run
from graphmem.kinds import Kind
from graphmem.model import Context, Fact
from graphmem.view import View

commands = Commands("Read")

Subject = Annotated[str | None, Argument(help="Such as user; default all.", metavar="SUBJECT")]
Predicate = Annotated[str | None, Argument(help="Such as residence.", metavar="PREDICATE")]
Query = Annotated[str, Argument(help="A question, or some words.", metavar="QUERY")]


@commands.taking(FILTERS)
def facts(
    run: Run,
    subject: Subject = None,
    predicate: Predicate = None,
    kind: Annotated[
        Kind | None, Option(help="Only this kind, such as decision.", metavar="NAME")
    ] = None,
) -> None:
    """List the facts that hold."""
    view = run.view()
    run.show(view.facts(subject, predicate, kind=kind, where=run.where), _listing(view))


@commands.taking(READS)
def history(run: Run, subject: Subject = None, predicate: Predicate = None) -> None:
    """List every version, oldest first."""
    view = run.view()
    run.show(view.history(subject, predicate), _listing(view))


@commands.taking(READS)
def why(run: Run, fact_id: FactId) -> None:
    """Show a fact's sources, and the versions before and after it."""
    run.show(run.view().why(fact_id), draw.why)


@commands.taking(FILTERS)
def search(
    run: Run,
    query: Query,
    limit: Annotated[int, Option(help="The most results.", metavar="N")] = 10,
    history: Annotated[bool, Option("--history", help="Include replaced facts.")] = False,
) -> None:
    """Find facts and passages, by meaning and by words."""
    run.show(run.view().search(query, limit=limit, history=history, where=run.where), draw.hits)


@commands.taking(FILTERS)
def context(
    run: Run,
    query: Query,
    budget: Budget = 2000,
    session_id: Annotated[
        str | None, Option(help="Add this session's latest turns.", metavar="ID")
    ] = None,
    history: Annotated[
        bool | None, Option(help="Include replaced facts; by default, for questions of the past.")
    ] = None,
) -> None:
    """Print prompt-ready context for a query."""
    found = run.view().context(
        query, budget=budget, session_id=session_id, history=history, where=run.where
    )
    run.show(found, _prompt)


@commands.taking(READS)
def profile(
    run: Run,
    subject: Annotated[str, Argument(help="Whose profile.", metavar="SUBJECT")] = "user",
    budget: Budget = 1000,
) -> None:
    """Print who someone is: what lasts, and what is recent."""
    run.show(run.view().profile(subject, budget=budget), _prompt)


@commands.taking(READS)
def briefing(run: Run, budget: Budget = 2000) -> None:
    """Print what an agent starting work must know."""
    run.show(run.view().briefing(budget=budget), _prompt)


def _prompt(found: Context) -> None:
    output.verbatim(found.text)


def _listing(view: View) -> Callable[[list[Fact]], None]:
    def show(found: list[Fact]) -> None:
        if found:
            draw.facts(found)
        elif view.log(limit=1):
            output.note(f"No such facts in space {view.space!r}.")
        elif view.as_of(known_at="9998").log(limit=1):
            output.note("Nothing had been recorded by then. To ask what was true, use --as-of.")
        else:
            output.note(f"Space {view.space!r} is empty; --space names another.")

    return show
