"""While every thread of some calls waits for a model, both servers answer the other calls."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from graphmem import Extraction, Memory
from graphmem.serve import app, lanes, mcp
from tests.support.http_server import listening


class Stalled:
    """An extractor that answers only once it is released."""

    def __init__(self):
        self.entered, self.released = threading.Semaphore(0), threading.Event()

    def extract(self, request):
        self.entered.release()
        self.released.wait()
        return Extraction()


@pytest.fixture
def stalled_server(embedded_folder):
    """Gives a client of a server on which more calls of `add` wait than it has threads for one."""

    @contextmanager
    def start(module, add):
        model = Stalled()
        with Memory(embedded_folder, llm=model, embedder=False, resume=False) as memory:
            secret, token = memory.tokens().create("ana", spaces=None, role="writer")
            options = {"headers": {"Authorization": f"Bearer {secret}"}, "trust_env": False}
            with (
                listening(module.create_app(memory)) as url,
                httpx.Client(base_url=url, timeout=120, **options) as client,
                ThreadPoolExecutor(lanes.THREADS + 2) as callers,
            ):
                adds = [callers.submit(add, client, n) for n in range(lanes.THREADS + 2)]
                try:
                    assert all(model.entered.acquire(timeout=120) for _ in range(lanes.THREADS))
                    yield client
                finally:
                    model.released.set()
                assert all(call.result() for call in adds)
            memory.tokens().revoke(token.id)

    return start


def test_rest(stalled_server, space):
    def post(client, route, **body):
        return client.post(f"/v1/spaces/{space}/{route}", json=body).is_success

    with stalled_server(app, lambda client, n: post(client, "add", messages=f"Hi {n}.")) as client:
        assert client.get("/health").status_code == 204
        assert client.get(f"/v1/spaces/{space}/facts").is_success
        assert post(client, "search", query="Hi")
        assert post(client, "remember", text="Ana votes.")
        assert post(client, "add", messages="Later.", wait=False)


def test_mcp(stalled_server, space):
    def call(client, name, **arguments):
        params = {"name": name, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        accept = {"Accept": "application/json, text/event-stream"}
        answer = client.post("/mcp", params={"space": space}, json=body, headers=accept)
        return not answer.json()["result"]["isError"]

    with stalled_server(mcp, lambda client, n: call(client, "add", messages=f"Hi {n}.")) as client:
        assert call(client, "facts")
        assert call(client, "remember", text="Ana votes.")
