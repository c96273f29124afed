"""The command, its hooks and its MCP server, on a store that is a server."""

import json
from pathlib import Path

import pytest

from graphmem.agents.tools import TOOLS, answer
from tests.support import command
from tests.support.command import data, failure, ok, values

in_empty_folder = command.in_empty_folder


@pytest.fixture(autouse=True)
def _pointed_at_the_server(in_empty_folder, url, token, space, monkeypatch):
    monkeypatch.setenv("GRAPHMEM_STORE", url)
    monkeypatch.setenv("GRAPHMEM_SPACE", space)
    monkeypatch.setenv("GRAPHMEM_TOKEN", token("operator", spaces=[space, f"{space}-handbook"]))


def test_a_days_commands(space, url):
    Path("chat.json").write_text(json.dumps([{"role": "user", "content": "I live in NYC."}]))
    ok("add chat.json --at 2024-01-10")
    ok("add --text 'I moved to Boston in March.' --at 2024-06-10 --no-wait")
    assert "1 replaced" in ok("flush")
    assert (values("facts"), values("facts --as-of 2024-02")) == (["Boston"], ["NYC"])
    assert data("spaces") == [space, f"{space}-handbook"]
    assert f"{url}, as 'ana'" in [finding["detail"] for finding in data("doctor")]
    ok("erase --everything --yes")
    assert values("history") == []
    assert list(Path().iterdir()) == [Path("chat.json")]


@pytest.mark.parametrize("on_a_server", [True, False])
def test_also_adds_spaces_to_reads_alone(on_a_server, served, space, monkeypatch):
    shared = f"{space}-handbook"
    if not on_a_server:
        monkeypatch.setenv("GRAPHMEM_STORE", served.info().address)
    ok(f"remember 'Refunds take five days.' --space {shared}")
    assert shared in ok("spaces").split()
    assert (data("facts"), len(data(f"--also {space} facts --also {shared}"))) == ([], 1)
    assert "does not take --also" in failure(f"remember Hello --also {shared}", code=2)
    monkeypatch.setenv("GRAPHMEM_ALSO", f"{space}, {shared}")
    assert data("remember 'Ana wants refunds.'")["space"] == space
    assert {hit["space"] for hit in data("search refunds")} == {space, shared}
    assert ok("facts").count("(from") == 1
    assert len(data(f"facts --also {space}")) == 1


def test_what_a_server_cannot_do_is_explained():
    assert "`llm` is the server's" in failure("add --text Hello --llm none")
    assert "acts as 'ana'" in failure("facts --actor ben")
    assert "needs the store itself" in failure("token create ben")
    assert "needs the store itself" in failure("verify")
    assert "needs the store itself" in failure("serve --port 0")
    assert "needs the store itself" in failure("mcp --http --port 0")


def test_the_hooks(connect):
    said = {"role": "user", "content": "I live in Porto."}
    line = {"type": "user", "uuid": "u0", "sessionId": "s1", "message": said}
    Path("t.jsonl").write_text(json.dumps(line) + "\n")

    def hook(name, options=""):
        event = {"hook_event_name": name, "session_id": "s1", "transcript_path": "t.jsonl"}
        return ok(f"hook {options}", stdin=json.dumps(event))

    ok("remember 'Never deploy on Fridays.' --kind constraint")
    assert "Fridays" in hook("SessionStart")
    hook("Stop")
    assert connect().pending() == ["s1"]
    hook("SessionEnd", "--wait")
    assert values("facts user") == ["Porto"]


def test_mcp_offers_its_tools_on_the_server(space, monkeypatch):
    def session(memory, **_):
        answer(memory, TOOLS, "add", {"messages": "I live in Oslo."})
        print(memory.also, answer(memory, TOOLS, "search", {"query": "Where do I live?"}))

    monkeypatch.setattr("graphmem.serve.mcp.run", session)
    shown = ok(f"mcp --also {space}-handbook")
    assert "Oslo" in shown and f"{space}-handbook" in shown
