"""Commands that serve the memory, and manage who may reach it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Argument, Option

from graphmem.access_tokens import AccessToken
from graphmem.calls import Role
from graphmem.cli import draw, output
from graphmem.cli.maintenance import duration
from graphmem.cli.run import RECALLS, SETTINGS, WRITES, Commands, Run
from graphmem.errors import ConfigError
from graphmem.memory import Memory
from graphmem.settings import Settings, is_server

commands = Commands("Serve")
tokens = Commands(help="Create, list and revoke access tokens.")

_A_LENGTH = re.compile(r"\d+ ?[A-Za-z]+")

Host = Annotated[str, Option("--host", help="The address to listen on.", metavar="HOST")]
Port = Annotated[int, Option("--port", min=0, max=65535, help="0 picks one.", metavar="PORT")]
AllowedHosts = Annotated[
    list[str] | None,
    Option("--allowed-host", help="Another name that callers use; repeatable.", metavar="NAME"),
]


@commands.taking(SETTINGS)
def serve(
    run: Run, host: Host = "127.0.0.1", port: Port = 8765, allowed_hosts: AllowedHosts = None
) -> None:
    """Serve the REST API and the time-travel page."""
    with _needing_extra("serve"):
        from graphmem.serve import app

    app.run(_to_serve(run), host=host, port=port, allowed_hosts=allowed_hosts or ())


@commands.taking(RECALLS)
def mcp(
    run: Run,
    http: Annotated[bool, Option("--http", help="Use streamable HTTP, with tokens.")] = False,
    host: Host = "127.0.0.1",
    port: Port = 8766,
    allowed_hosts: AllowedHosts = None,
) -> None:
    """Serve MCP tools, on standard input and output or over HTTP."""
    with _needing_extra("mcp"):
        from graphmem.serve import mcp

    if not http and (host != "127.0.0.1" or port != 8766 or allowed_hosts):
        run.fail("--host, --port and --allowed-host go with --http")
    memory = _to_serve(run) if http else run.memory(create=True)
    mcp.run(memory, http=http, host=host, port=port, allowed_hosts=allowed_hosts or ())


@tokens.taking(WRITES)
def create(
    run: Run,
    holder: Annotated[
        str | None, Argument(help="Whom the caller acts as; default --actor.", metavar="ACTOR")
    ] = None,
    role: Annotated[Role, Option(help="Only an operator runs Cypher or erases.")] = "writer",
    all_spaces: Annotated[bool, Option("--all-spaces", help="In place of --space.")] = False,
    name: Annotated[str | None, Option(help="A label for `token list`.", metavar="TEXT")] = None,
    expires: Annotated[
        str | None,
        Option(help="After 12h, 90d, 8w or 1y, or at a time; default never.", metavar="WHEN"),
    ] = None,
) -> None:
    """Make a token for one actor in each --space. Its secret is printed once."""
    if all_spaces and run.obj.spaces:
        run.fail("give --space or --all-spaces, not both")
    if not (actor := holder or run.obj.actor or Settings().actor):
        run.fail("name the actor that the token stands for")
    lasts = duration("--expires", expires) if expires and _A_LENGTH.fullmatch(expires) else expires
    memory = run.memory(create=True, embedder=False)
    spaces = None if all_spaces else run.obj.spaces or [memory.space]
    secret, token = memory.tokens().create(
        actor, spaces=spaces, role=role, name=name, expires=lasts
    )
    run.show({"secret": secret, **output.plain(token)}, lambda _: output.verbatim(secret))
    until = f", until {output.moment(token.expires_at)}" if token.expires_at else ""
    output.note(
        f"Token {token.id}: {token.actor}, {token.role} in {_spaces(token)}{until}. "
        "Keep the secret: it is not shown again."
    )


@tokens.taking(WRITES, "list")
def list_(run: Run) -> None:
    """List the tokens that are not revoked."""
    run.show(run.memory(embedder=False).tokens().list(), _draw)


@tokens.taking(WRITES)
def revoke(
    run: Run, token_id: Annotated[str, Argument(help="From `token list`.", metavar="TOKEN_ID")]
) -> None:
    """Revoke a token. Every server refuses it from its next request on."""
    token = run.memory(embedder=False).tokens().revoke(token_id)
    run.show(token, lambda _: output.say(f"Revoked token {token.id} of {token.actor}."))


def _to_serve(run: Run) -> Memory:
    if is_server(run.address):
        raise ConfigError(
            "a server needs the store itself, to check tokens: give --store a folder or a "
            "neo4j:// address, not another server's"
        )
    return run.memory(create=True)


@contextmanager
def _needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        install = f'run pip install ".[{extra}]" in a clone of graphmem'
        raise ConfigError(f"`graphmem {extra}` needs {error.name}: {install}") from None


def _draw(found: list[AccessToken]) -> None:
    rows = (
        (t.id, t.actor, t.role, _spaces(t), draw.day(t.created_at), _expiry(t), t.name)
        for t in found
    )
    output.table(
        ("ID", "ACTOR", "ROLE", "SPACES", "CREATED", "EXPIRES", "NAME"), rows, "No tokens."
    )


def _expiry(token: AccessToken) -> str:
    return "expired" if token.expired else draw.day(token.expires_at)


def _spaces(token: AccessToken) -> str:
    return "all spaces" if token.spaces is None else ", ".join(token.spaces)
