"""One real server for these tests, and tokens for it."""

from contextlib import ExitStack

import pytest

from graphmem import Memory
from graphmem.serve.app import create_app
from tests.support.http_server import listening


class Front:
    """Stands before the server as a proxy would. `faults` spoil the next POSTs, one each."""

    def __init__(self, app):
        self.app, self.faults, self.posts = app, [], []

    async def __call__(self, scope, receive, send):
        app = self.app
        if scope["type"] == "http" and scope["method"] == "POST":
            self.posts.append(scope["path"].rpartition("/")[2])
            if self.faults:
                app = self.faults.pop(0)(app)
        await app(scope, receive, send)


@pytest.fixture(scope="package")
def served(embedded_folder):
    with Memory(f"{embedded_folder}-served", llm=False, embedder=False) as memory:
        yield memory


@pytest.fixture(scope="package")
def _server(served):
    with listening(front := Front(create_app(served))) as url:
        yield url, front


@pytest.fixture
def url(_server):
    return _server[0]


@pytest.fixture
def front(_server):
    front = _server[1]
    front.faults.clear(), front.posts.clear()
    return front


@pytest.fixture
def token(served, space):
    """Makes a token's secret: by default Ana's, as a writer in this test's space."""

    def new(role="writer", actor="ana", spaces=(space,)):
        return served.tokens().create(actor, spaces=spaces, role=role)[0]

    return new


@pytest.fixture
def connect(url, token, space):
    """Opens a client on this test's space, with a new token."""
    with ExitStack() as opened:
        yield lambda *args, **kwargs: opened.enter_context(
            Memory(url, space=space, token=token(*args, **kwargs))
        )
