"""`graphmem mcp`: the agent tools over the Model Context Protocol."""

import asyncio
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from graphmem.errors import ConfigError
from graphmem.memory import Memory

try:
    from graphmem.serve.listen import listen
    from graphmem.serve.mcp_server import create_app, serve_stdio
except ModuleNotFoundError as error:
    raise ConfigError(
        f'MCP needs {error.name}: run pip install ".[mcp]" in a clone of graphmem'
    ) from None

__all__ = ["run"]


def run(
    memory: Memory,
    *,
    http: bool = False,
    host: str = "127.0.0.1",
    port: int = 8766,
    allowed_hosts: Iterable[str] = (),
) -> None:
    """Serve `memory` on standard input and output, until the client hangs up.

    With `http`, serve its store at /mcp until interrupted: a caller's token then fixes the actor,
    the spaces and whether it may write.
    """
    if http:
        app = create_app(memory, allowed_hosts=[*allowed_hosts, host])
        listen(app, host, port, lambda url: print(_greeting(memory, url), file=sys.stderr))
    else:
        _until_interrupted(lambda: asyncio.run(serve_stdio(memory)))


def _until_interrupted(serve: Callable[[], None]) -> None:
    """A read of standard input cannot be cancelled, so Ctrl-C leaves it on a daemon thread."""
    ending: SimpleQueue[BaseException | None] = SimpleQueue()

    def work() -> None:
        try:
            serve()
        except BaseException as error:
            ending.put(error)
        else:
            ending.put(None)

    Thread(target=work, daemon=True).start()
    with suppress(KeyboardInterrupt):
        if failure := ending.get():
            raise failure


def _greeting(memory: Memory, url: str) -> str:
    need = "It needs a bearer token" if memory.tokens().list() else "This store has no token yet"
    return f"MCP: {url}/mcp\n{need}: `graphmem token create ACTOR --role writer` makes one."
