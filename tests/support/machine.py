"""What the tests need from the machine, and what happens when it is not there."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, NoReturn

import pytest
from filelock import FileLock

from scripts.neo4j_server import DEFAULT_VERSION, MissingToolError, Neo4jServer

NEO4J_VERSION = os.environ.get("GRAPHMEM_TEST_NEO4J_VERSION") or DEFAULT_VERSION
NOT_TESTED = "NOT TESTED: "


class Login(NamedTuple):
    url: str
    password: str


def missing(reason: str) -> NoReturn:
    """Skip loudly for want of a tool. CI installs every tool, so there it is a failure."""
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(f"CI must run this test. {reason}", pytrace=False)
    pytest.skip(NOT_TESTED + reason)


@contextmanager
def launched_neo4j(folder: Path) -> Iterator[Neo4jServer]:
    """A throwaway server run by Java on this machine."""
    server = Neo4jServer(folder, version=NEO4J_VERSION, brief=True)
    try:
        server.start()
    except MissingToolError as error:
        missing(f"Neo4j. {error}")
    try:
        yield server
    finally:
        server.kill()


@contextmanager
def shared_neo4j(folder: Path, worker: str) -> Iterator[Login]:
    """One throwaway server for all the pytest workers that name `folder`.

    The first worker to ask starts it. Each of the others holds a lock while it uses the server,
    and the first waits for those locks before it stops the server. A crash releases a lock too.
    """
    folder.mkdir(exist_ok=True)
    turn, address = FileLock(folder / "turn.lock"), folder / "address.json"
    with ExitStack() as stack:
        with turn:
            owner = not address.exists()
            if owner:
                address.write_text(json.dumps(stack.enter_context(_new_neo4j(folder / worker))))
            else:
                stack.enter_context(FileLock(folder / f"{worker}.guest"))
            login = Login(*json.loads(address.read_text()))
        yield login
        if owner:
            with turn:
                address.unlink()
                guests = list(folder.glob("*.guest"))
            for guest in guests:
                with FileLock(guest):
                    pass


@contextmanager
def _new_neo4j(folder: Path) -> Iterator[Login]:
    if not _docker_runs():
        with launched_neo4j(folder) as server:
            yield Login(server.url, server.password)
        return

    from testcontainers.community.neo4j import Neo4jContainer

    container = Neo4jContainer(f"neo4j:{NEO4J_VERSION}", password=os.urandom(12).hex())
    container.ports[str(container.port)] = ("127.0.0.1", None)  # any free loopback port
    container.with_env("NEO4J_dbms_usage__report_enabled", "false")
    if not NEO4J_VERSION.startswith("5."):
        container.with_env("NEO4J_dbms_fleet__manager_enabled", "false")
        container.with_env("NEO4J_server_fleet__discovery_enabled", "false")
    with container:
        yield Login(container.get_connection_url(), container.password)


def _docker_runs() -> bool:
    announced = os.environ.get("DOCKER_HOST") or Path("/var/run/docker.sock").exists()
    if not announced or os.environ.get("GRAPHMEM_TEST_DOCKER") == "0":
        return False
    try:
        import docker
    except ImportError:
        return False
    try:
        return bool(docker.from_env(timeout=5).ping())
    except (docker.errors.DockerException, OSError):
        return False
