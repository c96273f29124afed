"""Commands that look at the memory itself: its revisions, its checks and its graph."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from graphmem.cli import draw, output, settings
from graphmem.cli.console import queries
from graphmem.cli.run import READS, Budget, Commands, FactId, Run, pairs
from graphmem.model import Ablation, CheckResult, Revision
from graphmem.view import CYPHER_TIMEOUT_SECONDS

commands = Commands("Audit")

Format = Annotated[queries.Format, Option("--format", help="How to print rows.")]
Timeout = Annotated[float, Option(help="The most time for a query.", metavar="SECONDS")]
Limit = Annotated[int, Option(min=0, help="The most rows; 0 is all.", metavar="N")]
Params = Annotated[
    list[str] | None, Option("--param", help="A parameter; repeatable.", metavar="NAME=VALUE")
]


@commands.taking(READS)
def log(run: Run, limit: Limit = 50) -> None:
    """List the revisions, newest first."""
    run.show(run.view().log(limit=limit or None), _revisions)


@commands.taking(READS)
def snapshots(run: Run) -> None:
    """List the snapshots."""
    run.show(run.view().snapshots(), draw.snapshots)


@commands.taking(READS)
def diff(
    run: Run,
    a: Annotated[str, Argument(help="A snapshot or a time.", metavar="FROM")],
    b: Annotated[str | None, Argument(help="The same; default now.", metavar="TO")] = None,
) -> None:
    """Show what changed between two snapshots or times."""
    run.show(run.view().diff(a, b), draw.changes)


@commands.taking(READS)
def rejected(
    run: Run,
    session_id: Annotated[str | None, Argument(help="Default: all.", metavar="SESSION_ID")] = None,
) -> None:
    """List the candidates that did not become facts, with the reasons."""
    run.show(run.view().rejected(session_id), draw.rejections)


@commands.taking(READS)
def check(run: Run, budget: Budget = 2000) -> None:
    """Run the checks that facts carry; exit with 1 if any fails."""
    results = run.view().check(budget=budget)
    run.show(results, _checked)
    raise typer.Exit(0 if all(result.passed for result in results) else 1)


@commands.taking(READS)
def ablate(run: Run, fact_id: FactId, budget: Budget = 2000) -> None:
    """Show which checks and what context would be lost without a fact."""
    run.show(run.view().ablate(fact_id, budget=budget), _ablation)


@commands.taking(READS)
def cypher(
    run: Run,
    query: Annotated[
        str,
        Argument(help="Cypher, a built-in query's name, or - for standard input.", metavar="QUERY"),
    ],
    params: Params = None,
    format: Format = "table",
    limit: Limit = 0,
    timeout: Timeout = CYPHER_TIMEOUT_SECONDS,
) -> None:
    """Run one read-only Cypher query.

    It sees every space, and private facts.
    """
    text = settings.read_text(sys.stdin.buffer) if query == "-" else query
    runner = _runner(run, params, format, limit, timeout)
    runner.run(run.view(embedder=False), queries.built_in().get(text, text))


@commands.taking(READS)
def console(
    run: Run,
    script: Annotated[
        str | None, Argument(help="A script to run; - is standard input.", metavar="FILE")
    ] = None,
    params: Params = None,
    format: Format = "table",
    limit: Limit = 1000,
    timeout: Timeout = 30,
) -> None:
    """Audit the graph in a read-only Cypher console."""
    from graphmem.cli.console.shell import Shell

    runner = _runner(run, params, format, limit, timeout)
    shell = Shell(run.memory(embedder=False), run.clocks(), runner)
    if script is None and sys.stdin.isatty():
        from graphmem.cli.console.prompt import converse

        converse(shell)
    else:
        source = sys.stdin.buffer if script in (None, "-") else Path(str(script))
        shell.run_script(settings.read_text(source))


def _runner(
    run: Run, params: list[str] | None, format: queries.Format, limit: int, timeout: float
) -> queries.Runner:
    if run.obj.json and format == "csv":
        run.fail("give --json or --format csv, not both")
    given = queries.with_times(pairs("--param", params))
    seconds = queries.seconds("--timeout", timeout)
    return queries.Runner(given, "json" if run.obj.json else format, limit, seconds)


def _revisions(found: list[Revision]) -> None:
    if not found:
        return output.note("Nothing has been written to this space.")
    rows = (
        (str(r.number), output.moment(r.recorded_at, exact=True), r.operation, r.author)
        for r in found
    )
    return output.table(("REVISION", "RECORDED", "OPERATION", "AUTHOR"), rows)


def _checked(results: list[CheckResult]) -> None:
    if not results:
        return output.note("No fact in force has a check; `graphmem remember --check` adds one.")
    draw.checks(results)
    passed = sum(result.passed for result in results)
    return output.say(f"{passed:,} of {output.count(len(results), 'check')} passed.")


def _ablation(found: Ablation) -> None:
    draw.fact(found.fact)
    output.say(f"\nWithout it, {output.count(len(found.broken), 'check')} would fail.", "bold")
    if found.broken:
        draw.checks(found.broken)
    output.say(f"\n{output.count(len(found.lost), 'line')} of context would go.", "bold")
    for lost in found.lost:
        output.say(output.line(f"- {lost}"))
