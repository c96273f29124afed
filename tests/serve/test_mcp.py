"""`graphmem mcp` on both transports, driven by the SDK's own client."""

import asyncio
import json
import re
import signal
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from subprocess import PIPE

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from graphmem import Memory, StoreError, limits
from graphmem.serve import listen
from graphmem.serve.mcp import create_app

READS = ["search", "facts", "history", "graph", "briefing"]
ALL = ["add", "remember", *READS, "end", "retract"]

NOISY_SERVER = """
import sys
from graphmem import Memory
from graphmem.serve.mcp import run

class Noisy(Memory):
    def add(self, *args, **kwargs):
        print("not protocol", flush=True)
        return super().add(*args, **kwargs)

with Noisy(sys.argv[1], space=sys.argv[2], embedder=False) as memory:
    run(memory)
"""


async def text(client, name, *, fails=False, **arguments):
    result = await client.call_tool(name, arguments)
    assert result.is_error == fails, result
    return result.content[0].text


def test_a_session_over_stdio(embedded_folder, space):
    faults = []

    async def note_faults(message):
        if isinstance(message, Exception):
            faults.append(message)

    async def main():
        arguments = ["-c", NOISY_SERVER, embedded_folder, space]
        server = StdioServerParameters(command=sys.executable, args=arguments)
        async with Client(server, message_handler=note_faults) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ALL
            assert [tool.name for tool in tools if tool.annotations.read_only_hint] == READS
            assert tools[2].input_schema["required"] == ["query"]

            await text(client, "add", messages="I live in NYC.", at="2024-01-10")
            await text(client, "add", messages="I moved to Boston in March.", at="2024-06-10")
            assert "NYC" in await text(client, "search", query="lives", as_of="2024-02")
            await text(client, "remember", text="Finish the parser.", kind="handoff")
            handoff = re.search(r"\(id (\w+)\)", await text(client, "briefing"))[1]
            await text(client, "end", fact_id=handoff)
            assert "already ended" in await text(client, "end", fact_id=handoff, fails=True)
            for withheld in ("forget", "erase", "cypher"):
                with pytest.raises(MCPError, match=r"no tool.*the tools are add") as refused:
                    await client.call_tool(withheld, {})
                assert refused.value.code == -32602

    asyncio.run(main())
    assert faults == []
    with Memory(embedded_folder, space=space, embedder=False) as memory:
        assert memory.facts("user", "residence")[0].value == "Boston"


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_ends_the_command_while_its_input_is_open(embedded_folder):
    command = [sys.executable, "-m", "graphmem", "mcp", "--store", embedded_folder]
    with subprocess.Popen(
        [*command, "--embedder", "none"], stdin=PIPE, stdout=PIPE, preexec_fn=_hear_ctrl_c
    ) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["id"] == 1
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 0


def _hear_ctrl_c():
    """A job that a shell ran in the background inherits SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture(scope="module")
def served(store):
    """The URL of a running server, and its tokens."""
    with (
        Memory(store, space="test-mcp", actor="server", llm=False, embedder=False) as memory,
        listen.bind("127.0.0.1", 0) as listener,
    ):
        url, server = f"{listen.url_of(listener)}/mcp", listen.server(create_app(memory))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield url, memory.tokens()
        server.should_exit = True
        thread.join()


@pytest.fixture
def token(served, space):
    made = []

    def create(actor="ana", role="writer", spaces=(space,)):
        made.append(served[1].create(actor, spaces=spaces, role=role))
        return made[-1][0]

    yield create
    for secret, issued in made:
        if served[1].authenticate(secret):
            served[1].revoke(issued.id)


@asynccontextmanager
async def connected(url, secret, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {secret}"}, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


def status(url, secret=None, body=None, **headers):
    headers |= {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    headers |= {"Authorization": f"Bearer {secret}"} if secret else {}
    body = body or b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'
    return httpx2.post(url, content=body, headers=headers, trust_env=False).status_code


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_token_fixes_the_actor_the_space_and_the_role(served, token, memory, mode):
    async def main():
        async with (
            connected(served[0], token("ana"), mode=mode) as ana,
            connected(served[0], token("ben", "reader"), mode=mode) as ben,
        ):
            await text(ana, "remember", text="The tests are slow.")
            await text(ana, "remember", text="A hunch.", visibility="private")
            assert "hunch" in await text(ana, "facts")
            seen = await text(ben, "facts")
            assert "slow" in seen
            assert "hunch" not in seen
            assert [tool.name for tool in (await ana.list_tools()).tools] == ALL
            assert [tool.name for tool in (await ben.list_tools()).tools] == READS
            assert "only read" in await text(ben, "remember", text="Mine.", fails=True)

    asyncio.run(main())
    assert [(fact.text, fact.author) for fact in memory.facts()] == [("The tests are slow.", "ana")]


def test_the_url_chooses_among_the_tokens_spaces(served, token, memory, space):
    url, secret = served[0], token(spaces=[space, f"{space}-other"])

    async def main():
        async with connected(f"{url}?space={space}", secret) as client:
            await text(client, "remember", text="Here.")

    asyncio.run(main())
    assert [fact.text for fact in memory.facts()] == ["Here."]
    assert status(url, secret) == status(f"{url}?space=another", secret) == 403
    assert status(url, token(spaces=None)) == 200


def test_the_url_names_more_spaces_to_read(served, token, memory, space):
    shared = f"{space}-handbook"
    memory.in_space(shared).remember("Refunds take five days.")
    url = f"{served[0]}?space={space}&also={shared}"

    async def main():
        async with connected(url, token(spaces=[space, shared])) as client:
            return await text(client, "search", query="refunds")

    assert "five days" in asyncio.run(main())
    assert status(url, token()) == 403


def test_requests_are_guarded(served, token):
    (url, tokens), secret = served, token()
    assert status(url, secret) == 200
    assert status(url) == status(url, secret[:-1] + "x") == 401
    assert status(url, secret, b" " * (limits.REQUEST_BYTES + 1)) == 413
    assert status(url, secret, Host="other.invalid") == 403
    assert status(url, secret, Origin="https://other.invalid") == 403
    tokens.revoke(tokens.authenticate(secret).id)
    assert status(url, secret) == 401


def test_a_remote_caller_is_not_told_the_servers_addresses(served, token, monkeypatch, caplog):
    def down(*args, **kwargs):
        raise StoreError("db.invalid is down")

    async def main():
        async with connected(served[0], token()) as client:
            return await text(client, "facts", fails=True)

    monkeypatch.setattr(Memory, "facts", down)
    assert "db.invalid" not in asyncio.run(main())
    assert "db.invalid" in caplog.text
