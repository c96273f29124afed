"""Commands that look at the memory itself: its revisions, its checks and its graph."""

import sys
from typing import Annotated, Any

import typer
from typer import Argument, Option

from graphmem.cli import draw
from graphmem.cli.console import queries
from graphmem.cli.parameters import pairs
from graphmem.cli.run import READS, Commands, Run
from graphmem.ingest.readers.decoding import open_text
from graphmem.view import CYPHER_TIMEOUT_SECONDS, View

commands = Commands("Audit")

Format = Annotated[queries.Format, Option("--format", help="How to print rows.")]
Timeout = Annotated[float, Option(help="The most time for a query.", metavar="SECONDS")]
Limit = Annotated[int, Option(min=0, help="The most rows; 0 is all.", metavar="N")]
Params = Annotated[
    list[str] | None, Option("--param", help="A parameter; repeatable.", metavar="NAME=VALUE")
]


@commands.calling(View.log)
def log(run: Run, limit: Limit = 50) -> None:
    run.show(run.view().log(limit=limit or None), draw.revisions)


commands.mirror(View.snapshots, draw.snapshots)
commands.mirror(View.diff, draw.changes, a="FROM", b="TO")
commands.mirror(View.rejected, draw.rejections)


@commands.calling(View.check)
def check(run: Run, **given: Any) -> None:
    """Run the checks that facts carry; exit with 1 if any fails."""
    results = run.view().check(**given)
    run.show(results, draw.check_report)
    raise typer.Exit(0 if all(result.passed for result in results) else 1)


commands.mirror(View.ablate, draw.ablation)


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
    text = _text_of(query) if query == "-" else query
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
        from graphmem.cli.console.prompt import interact

        interact(shell)
    else:
        shell.run_script(_text_of(script or "-"))


def _text_of(path: str) -> str:
    source, name = (sys.stdin.buffer, "standard input") if path == "-" else (path, path)
    return open_text(source, name).read()


def _runner(
    run: Run, params: list[str] | None, format: queries.Format, limit: int, timeout: float
) -> queries.QueryRunner:
    if run.obj.json and format == "csv":
        run.fail("give --json or --format csv, not both")
    given = queries.with_times(pairs("--param", params))
    seconds = queries.seconds("--timeout", timeout)
    return queries.QueryRunner(given, "json" if run.obj.json else format, limit, seconds)
