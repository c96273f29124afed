"""compose.yaml, as Docker Compose reads it. No container is started."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from graphmem import Memory, cli
from graphmem.serve import app
from graphmem.settings import Settings, variable
from tests.support.http_server import serving
from tests.support.machine import missing

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def read_config():
    """Reads compose.yaml with an unedited copy of .env.example, and the given variables."""
    for compose in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(compose[0]):
            version = subprocess.run([*compose, "version", "--short"], capture_output=True)
            if version.returncode == 0 and not version.stdout.startswith(b"1."):
                break
    else:
        missing("compose.yaml. Docker Compose 2 or later is not installed.")
    command = [*compose, "--env-file=.env.example", "--profile=serve", "config", "--format=json"]
    env = {name: value for name, value in os.environ.items() if name != "NEO4J_PASSWORD"}
    return lambda **variables: subprocess.run(
        command, cwd=ROOT, env=env | variables, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def services(read_config):
    done = read_config(NEO4J_PASSWORD="chosen by me")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def test_there_is_no_default_password(read_config):
    done = read_config()
    assert done.returncode != 0
    assert "set NEO4J_PASSWORD" in done.stderr


def test_every_port_is_on_loopback(services):
    hosts = {port.get("host_ip") for service in services.values() for port in service["ports"]}
    assert hosts == {"127.0.0.1"}


def test_neo4j_keeps_its_data_and_reports_to_nobody(services):
    neo4j = services["neo4j"]
    assert [(mount["type"], mount["target"]) for mount in neo4j["volumes"]] == [("volume", "/data")]
    assert neo4j["environment"]["NEO4J_dbms_usage__report_enabled"] == "false"


def test_the_server_waits_for_neo4j_and_shares_its_password(services):
    neo4j, server = services["neo4j"], services["graphmem"]
    assert neo4j["healthcheck"]["test"]
    assert server["depends_on"]["neo4j"]["condition"] == "service_healthy"
    assert neo4j["environment"]["NEO4J_AUTH"] == "neo4j/chosen by me"
    assert server["environment"]["NEO4J_PASSWORD"] == "chosen by me"


def test_the_server_is_given_the_settings_of_its_models(read_config):
    names = [variable(field) for field in Settings.model_fields if field.startswith("llm")]
    given = dict.fromkeys([*names, "GRAPHMEM_VOCABULARY", "HF_ENDPOINT", "HF_TOKEN"], '{"a": 1}')
    done = read_config(NEO4J_PASSWORD="chosen by me", **given)
    assert json.loads(done.stdout)["services"]["graphmem"]["environment"].items() >= given.items()


def test_the_servers_command_listens_on_the_published_port(services, embedded_folder, monkeypatch):
    server, calls = services["graphmem"], []
    monkeypatch.setattr(app, "run", lambda memory, **options: calls.append(options))
    assert cli.main([*server["command"][1:], "--store", embedded_folder, "--embedder", "none"]) == 0
    port = server["ports"][0]["target"]
    assert calls == [{"host": "0.0.0.0", "port": port, "allowed_hosts": ["graphmem"]}]


def test_the_health_check_follows_the_server(services, embedded_folder):
    script = services["graphmem"]["healthcheck"]["test"][-1]
    memory = Memory(embedded_folder, llm=False, embedder=False)
    with serving(memory) as url:
        assert "http://127.0.0.1:8765" in script
        command = [sys.executable, "-c", script.replace("http://127.0.0.1:8765", url)]
        assert subprocess.run(command, env={}).returncode == 0
        memory.close()
        assert b"503" in subprocess.run(command, env={}, capture_output=True).stderr
