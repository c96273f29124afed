"""The real model: the one that GRAPHMEM_LLM names, else a small one on each kind of server."""

import os
from contextlib import ExitStack, closing, contextmanager, nullcontext

import pytest

from graphmem import Chat
from scripts import model_servers, small_model

NAMED = os.environ.get("GRAPHMEM_LLM")
SIZE = os.environ.get("GRAPHMEM_TEST_LLM_SIZE") or "135M"
CONTEXT = 8192


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """Runs the small model on "llama_cpp" or "ollama", and gives the arguments of a `Chat`."""

    @contextmanager
    def serving(kind, context):
        model = small_model.small_model(SIZE)
        with getattr(model_servers, kind)(model, tmp_path_factory.mktemp(kind), context) as url:
            yield {"model": model_servers.NAME, "base_url": url, "timeout": 3600}

    return serving


@pytest.fixture(scope="module", params=["named"] if NAMED else ["llama_cpp", "ollama"])
def server(request, serve):
    """The arguments of a `Chat` with the real model."""
    with nullcontext({"model": NAMED}) if NAMED else serve(request.param, CONTEXT) as arguments:
        yield arguments


@pytest.fixture
def connect(server):
    """Makes a `Chat` with the real model. Keywords add to its arguments."""
    with ExitStack() as opened:
        yield lambda **options: opened.enter_context(closing(Chat(**server | options)))
