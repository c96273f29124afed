"""An embedder behind an OpenAI-compatible route, with the limits and quirks of real servers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from graphmem.providers import embedders
from tests.support.toy_models import ToyEmbedder

CAR, DOCTOR = "The car needs new tyres.", "The doctor rang twice."
SHELVES = [f"Shelf {n} holds jam." for n in range(12)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        server.requests.append((self.path, self.headers, texts))
        rows = [{"index": i, "embedding": v} for i, v in enumerate(ToyEmbedder().embed(texts))]
        status = server.refuses(texts) or 200
        reply = {"data": server.shapes(rows)} if status == 200 else {"error": "bad key sk-secret"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.refuses, server.shapes = [], lambda _: None, list
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("GRAPHMEM_EMBEDDER_URL", f"{server.url}/v1")
        monkeypatch.setattr(embedders, "_create", embedders._create.__wrapped__)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def hosted(open_memory, server):
    return open_memory(embedder="openai:small")


def best(memory, *queries):
    return [memory.search(query)[0].text for query in queries]


def left(receipts):
    return {receipt.session_id: receipt.unembedded for receipt in receipts}


@pytest.mark.parametrize(
    "shapes",
    [
        lambda rows: [{"embedding": rows[0]["embedding"]}, *rows[1:]],
        lambda rows: [{"embedding": row["embedding"]} for row in rows],
        lambda rows: rows[::-1],
    ],
    ids=["no index of 0", "no indexes", "out of order"],
)
def test_each_text_gets_its_own_vector(hosted, server, shapes):
    server.shapes = shapes
    hosted.add([CAR, DOCTOR, *SHELVES[:2]])
    assert best(hosted, "automobile", "physician") == [CAR, DOCTOR]


def test_a_batch_is_split_for_a_server_that_takes_few_texts(hosted, server):
    server.refuses = lambda texts: len(texts) > 3 and 413
    hosted.add([*SHELVES, CAR])
    assert not hosted.info().unembedded
    assert len(server.requests) < 10
    assert best(hosted, "automobile") == [CAR]


@pytest.mark.parametrize("status", [400, 500])
def test_a_text_or_query_that_is_too_long_is_split(hosted, server, status):
    server.refuses = lambda texts: max(map(len, texts)) > 100 and status
    long = "So it is, as it is. " * 12 + "The car stalled."
    hosted.add([long, DOCTOR])
    assert not hosted.info().unembedded
    assert best(hosted, "automobile", "physician " + "is it so " * 40) == [long, DOCTOR]


def test_a_server_that_cuts_silently_is_sent_short_passages(hosted, server):
    hosted.remember(text := "这是一个很长的句子。" * 100)
    ((_, _, sent),) = server.requests
    assert "".join(sent) == text and max(map(len, sent)) < 200


def test_flush_reports_what_is_refused_and_embeds_the_rest(hosted, server, caplog):
    server.refuses = lambda texts: any("hemlock" in text for text in texts) and 400
    hosted.add(
        [CAR, "The hemlock by the gate has grown tall since the spring.", DOCTOR], session_id="s"
    )
    hosted.remember("The hemlock is old.")
    ben = hosted.in_space(hosted.space, actor="ben")
    ben.add("Mind the hemlock.", session_id="own", visibility="private")

    assert best(hosted, "automobile", "physician") == [CAR, DOCTOR]
    assert left(hosted.flush()) == {"": 1, "s": 1}
    assert left(ben.flush()) == {"": 1, "own": 1, "s": 1}
    assert "answered HTTP 400" in caplog.text and "hemlock" not in caplog.text

    server.refuses = lambda _: None
    assert hosted.flush() == [] and not hosted.info().unembedded


@pytest.mark.parametrize(("status", "requests"), [(401, 1), (429, 2), (400, 2), (500, 4)])
def test_a_server_that_is_down_is_not_tried_text_by_text(hosted, server, caplog, status, requests):
    server.refuses = lambda _: status
    hosted.add([*SHELVES, CAR], session_id="s")
    assert len(server.requests) == requests
    assert f"answered HTTP {status}" in caplog.text and "sk-secret" not in caplog.text
    assert left(hosted.flush()) == {"s": 13}
    assert best(hosted, "tyres") == [CAR]


def test_each_flush_keeps_what_a_rate_limit_allowed(open_memory, hosted, server):
    open_memory().add([f"Crate {n} holds figs." for n in range(70)], session_id="s")
    server.refuses = lambda _: len(server.requests) > 1 and 429
    assert 0 < left(hosted.flush())["s"] < 10
    server.requests.clear()
    assert hosted.flush() == []


@pytest.mark.parametrize(
    ("model", "query", "passage"),
    [
        ("nomic-embed-text:v1.5", "search_query: ", "search_document: "),
        ("intfloat/multilingual-e5-large", "query: ", "passage: "),
        ("text-embedding-3-small", "", ""),
        ("mine?query=ask: &passage=tell: ", "ask: ", "tell: "),
        ("e5-small-v2?query=&passage=", "", ""),
    ],
)
def test_a_model_gets_its_prompts(open_memory, server, model, query, passage):
    open_memory(embedder=f"openai:{model}").remember(CAR)
    open_memory(embedder=f"openai:{model.partition('?')[0]}").search("tyres")
    assert [texts for _, _, texts in server.requests[:2]] == [[passage + CAR], [query + "tyres"]]


@pytest.mark.parametrize(
    ("variable", "route"), [("GRAPHMEM_EMBEDDER_URL", "/embeddings"), ("OPENAI_BASE_URL", "")]
)
def test_an_address_with_a_query_string(open_memory, server, monkeypatch, variable, route):
    monkeypatch.delenv("GRAPHMEM_EMBEDDER_URL")
    address = f"{server.url}/openai/deployments/small{route}?api-version=2024-10-21"
    monkeypatch.setenv(variable, address)
    monkeypatch.setenv("GRAPHMEM_EMBEDDER_KEY", "azure-key")
    open_memory(embedder="openai:small").remember(CAR)
    ((path, headers, _),) = server.requests
    assert path == "/openai/deployments/small/embeddings?api-version=2024-10-21"
    assert headers["api-key"] == "azure-key"


def test_openais_key_is_not_sent_to_another_address(hosted, server, monkeypatch):
    for name in "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID":
        monkeypatch.setenv(name, "for-openai")
    hosted.remember(CAR)
    assert "for-openai" not in str(server.requests[0][1])
