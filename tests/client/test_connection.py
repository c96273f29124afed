"""Where a token goes, what is sent again, and what the caller is told of a failure."""

import os
import socket
import traceback

import pytest
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse

from graphmem import AccessError, ConfigError, LimitError, Memory, StoreError, limits
from graphmem.client import connection
from tests.support.http_server import listening

SECRET = f"gmt_{'a' * 12}_{'b' * 48}"


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(connection, "_PAUSES_SECONDS", (0, 0))


def refusal(kind, *args, **kwargs):
    """The message with which opening fails. The token is nowhere in what would be printed."""
    with pytest.raises(kind) as error:
        Memory(*args, **kwargs)
    assert "b" * 48 not in "".join(traceback.format_exception(error.value))
    return str(error.value)


def answering(response):
    return lambda app: response


def losing_the_answer(app):
    """The server does the work, and its answer is cut off."""

    async def serve(scope, receive, send):
        async def only_the_head(message):
            if message["type"] == "http.response.start":
                await send(message)

        await app(scope, receive, only_the_head)

    return serve


def test_a_write_whose_answer_is_lost_is_sent_again_and_counts_once(connect, front):
    memory = connect()
    front.faults += [losing_the_answer, answering(HTMLResponse("Bad gateway", 502))]
    fact = memory.remember("Ana votes.")
    front.faults += [losing_the_answer]
    memory.add("I live in Oslo.")
    assert front.posts == ["remember"] * 3 + ["add"] * 2
    assert [f.text for f in memory.facts()] == [fact.text, "The user lives in Oslo."]
    assert (len(memory.log()), len(memory.sessions())) == (2, 1)


def test_a_write_that_takes_no_key_is_not_sent_again(connect, front):
    memory = connect()
    front.faults += [losing_the_answer]
    with pytest.raises(StoreError, match="may or may not"):
        memory.flush()
    assert front.posts == ["flush"]


def test_a_read_is_tried_three_times(connect, front):
    memory, busy = connect(), answering(HTMLResponse("Busy", 503))
    front.faults += [busy, busy]
    assert memory.facts() == []
    front.faults += [busy] * 3
    with pytest.raises(StoreError, match=r"not available \(503"):
        memory.facts()


def test_a_server_that_is_down_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unused.getsockname()[1]}"
        assert f"cannot reach {address}" in refusal(StoreError, address, token=SECRET)


def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr("graphmem.client.remote._OPENING_SECONDS", 0.01)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "did not answer" in refusal(StoreError, address, token=SECRET)


def test_another_program_is_not_taken_for_a_server_and_no_redirect_is_followed():
    asked = []
    answers = {
        "page": HTMLResponse("<h1>Welcome</h1>"),
        "missing": HTMLResponse("Not found", 404),
        "json": JSONResponse({"status": "ok"}),
        "login": JSONResponse({"error": "no"}, 401),
        "echo": JSONResponse({"error": {"code": "bad", "message": f"Bearer {SECRET}"}}, 400),
        "moved": RedirectResponse("/elsewhere"),
    }

    async def other(scope, receive, send):
        if scope["type"] == "http":
            asked.append(scope["path"].split("/")[1])
            await answers[asked[-1]](scope, receive, send)

    with listening(other) as url:
        for name in answers:
            expected = "follows no redirect" if name == "moved" else "is not the address of"
            assert expected in refusal(ConfigError, f"{url}/{name}", token=SECRET)
    assert asked == list(answers)


def test_a_wrong_path_on_a_real_server_is_no_missing_fact(url, token):
    assert "is not the address of" in refusal(ConfigError, f"{url}/v1", token=token())


@pytest.mark.parametrize(
    "form",
    [
        "http://",
        "http://127.0.0.1:port",
        "http://ana:{s}@{h}",
        "http://{h}/#token={s}",
        "http://{h}?{s}",
    ],
)
def test_an_address_with_more_or_less_than_a_host_is_refused_and_not_repeated(url, form):
    address = form.format(h=url.removeprefix("http://"), s=SECRET)
    assert "address is like" in refusal(ConfigError, address, token=SECRET)


def test_plain_http_is_for_loopback_unless_it_is_allowed(monkeypatch):
    """Making a `Connection` sends nothing."""
    for host in "localhost:1", "127.0.0.2", "[::1]:1":
        connection.Connection(f"HTTP://{host}", SECRET).close()
    for host in "memory.test", "localhost.memory.test", "127.0.0.1.memory.test", "192.0.2.1":
        connection.Connection(f"https://{host}", SECRET).close()
        with pytest.raises(ConfigError, match="unencrypted"):
            connection.Connection(f"http://{host}", SECRET)
    monkeypatch.setenv("GRAPHMEM_ALLOW_HTTP", "1")
    connection.Connection("http://memory.test", SECRET).close()


def test_plain_http_passes_no_proxy(url, token, monkeypatch):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        with Memory(url, token=token()) as memory:
            assert memory.actor == "ana"


def test_a_token_that_is_missing_wrong_or_revoked_is_explained(url, token, served, space):
    for bad in None, "", f"{SECRET}\nmore", f"é{SECRET}", 3:
        assert "GRAPHMEM_TOKEN" in refusal(ConfigError, url, token=bad)
    assert "refused the token" in refusal(AccessError, url, token=SECRET)
    assert "is for a server" in refusal(ConfigError, ":memory:", token=SECRET)
    secret = token()
    with Memory(url, space=space, token=f"{secret}\n") as memory:
        assert secret not in f"{memory!r} {vars(memory)} {memory.as_of()!r} {memory.info()}"
        served.tokens().revoke(served.tokens().authenticate(secret).id)
        with pytest.raises(AccessError, match="revoked"):
            memory.facts()


def test_a_request_past_the_limit_is_not_sent(connect, front, monkeypatch):
    memory = connect()
    monkeypatch.setattr(limits, "REQUEST_BYTES", 1000)
    with pytest.raises(LimitError, match="request to the server"):
        memory.add("word " * 200)
    assert front.posts == []


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_connections_of_its_own(connect):
    memory = connect()
    parents = memory._connection._http
    if not (child := os.fork()):
        try:
            os._exit(memory._connection._http is parents or not memory.remember("Ana votes."))
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert [fact.text for fact in memory.facts()] == ["Ana votes."]
