"""`graphmem serve`: the REST API and the page."""

from collections.abc import Iterable
from urllib.parse import urlencode

from graphmem.errors import ConfigError
from graphmem.memory import Memory

try:
    from graphmem.serve.app import create_app
    from graphmem.serve.listen import listen
except ModuleNotFoundError as error:
    raise ConfigError(
        f'serving needs {error.name}: run pip install ".[serve]" in a clone of graphmem'
    ) from None


def run(
    memory: Memory, *, host: str = "127.0.0.1", port: int = 8765, allowed_hosts: Iterable[str] = ()
) -> None:
    """Serve every space of `memory`'s store until interrupted.

    If the store has no token, this makes an operator's and prints a link that holds it.
    """
    app = create_app(memory, allowed_hosts=[*allowed_hosts, host])
    listen(app, host, port, lambda url: print(_greeting(memory, url), flush=True))


def _greeting(memory: Memory, url: str) -> str:
    # With no space in its address, the page opens one that has something to show.
    tokens, place = memory.tokens(), {} if memory.space == "default" else {"space": memory.space}
    if tokens.list():
        note = "Both need a token; `graphmem token create` makes one."
    else:
        actor = memory.actor or "operator"
        place["token"], _ = tokens.create(actor, spaces=None, role="operator", name="first run")
        note = "The link holds a new operator's token. Keep it: it is not shown again."
    link = f"{url}/#{urlencode(place)}".removesuffix("#")
    return f"Page: {link}\nAPI:  {url}/docs\n{note}"
