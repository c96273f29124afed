"""A real `graphmem serve` on a loopback port, in a thread of the test process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from graphmem import Memory
from graphmem.serve.app import create_app
from graphmem.serve.listen import bind, server, url_of


def serving(memory: Memory, port: int = 0, **options):
    return listening(create_app(memory, **options), port)


@contextmanager
def listening(app, port: int = 0) -> Iterator[str]:
    """Gives the server's URL. Requests wait in the socket's queue until it has started."""
    listener, running = bind("127.0.0.1", port), server(app)
    url = url_of(listener)
    thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield url
    finally:
        running.should_exit = True
        thread.join()
