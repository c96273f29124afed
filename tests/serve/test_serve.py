"""Starting and stopping `graphmem serve`."""

import re
import socket
import subprocess
import sys

import httpx
import pytest

from graphmem import ConfigError, Memory
from graphmem.serve import app


@pytest.fixture
def memory(embedded_folder):
    with Memory(embedded_folder, llm=False, embedder=False) as memory:
        yield memory


@pytest.mark.usefixtures("embedded_folder")
def test_only_the_first_run_prints_a_token_and_sigterm_ends_it_cleanly(
    tmp_path, monkeypatch, capsys
):
    command = [sys.executable, "-m", "graphmem", "serve", "--port", "0", "--embedder", "none"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline()
            url, secret = re.search(r"(http://127\.0\.0\.1:\d+)/#token=(\w+)", link).groups()
            headers = {"Authorization": f"Bearer {secret}"}
            token = httpx.get(f"{url}/v1/token", headers=headers, timeout=60, trust_env=False)
            assert (token.json()["role"], token.json()["spaces"]) == ("operator", None)
        finally:
            server.terminate()
        assert server.wait() == 0

    monkeypatch.setattr(app, "listen", lambda _, host, port, ready: ready(url))
    with Memory(tmp_path / "memory", space="a b", llm=False, embedder=False) as again:
        app.run(again)
        assert again.tokens().list() == [again.tokens().authenticate(secret)]
    assert capsys.readouterr().out.startswith(f"Page: {url}/#space=a+b\n")


def test_a_busy_port_is_an_error_and_costs_no_token(memory):
    before = memory.tokens().list()
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(ConfigError, match="in use"):
        app.run(memory, port=busy.getsockname()[1])
    assert memory.tokens().list() == before


def test_an_allowed_host_is_a_name(memory):
    with pytest.raises(ConfigError, match="an allowed host is a name"):
        app.run(memory, port=0, allowed_hosts=["https://memory.test/"])
