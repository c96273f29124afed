"""Fixtures for every test.

A test that asks for `store` runs once on each database. One that asks for `memory` or `open_memory`
also runs through a `graphmem serve`, unless tests/support/third_store.py lists it.
"""

import os
import uuid
from contextlib import ExitStack, nullcontext
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

import graphmem
from tests.support import third_store
from tests.support.machine import NOT_TESTED, launched_neo4j, missing, shared_neo4j

# The same examples on every run. `--hypothesis-profile=thorough` looks for new ones.
settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=1000, derandomize=False
)
settings.load_profile("quick")


def _hide_settings(patch):
    for name in list(os.environ):
        kept = name == "GRAPHMEM_CACHE" or name.startswith("GRAPHMEM_TEST_")
        if name.startswith(("GRAPHMEM_", "OPENAI_")) and not kept:
            patch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def _session_environment(request, tmp_path_factory):
    """Keep the developer's stores, keys and caches away from fixtures that outlive a test."""
    with pytest.MonkeyPatch.context() as patch:
        if not any(item.get_closest_marker("llm") for item in request.session.items):
            _hide_settings(patch)
        patch.setenv("GRAPHMEM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _test_environment(request, monkeypatch):
    """Only a test marked `llm` sees the developer's settings."""
    if not request.node.get_closest_marker("llm"):
        _hide_settings(monkeypatch)


@pytest.fixture(scope="session")
def neo4j_url(tmp_path_factory):
    """The address of a real Neo4j, whose password is in NEO4J_PASSWORD. Tests share it.

    It is the server that GRAPHMEM_TEST_NEO4J names, else a container if Docker runs, else one run
    by Java. GRAPHMEM_TEST_NEO4J_VERSION chooses the version of the last two, and
    GRAPHMEM_TEST_DOCKER=0 passes over Docker.
    """
    if url := os.environ.get("GRAPHMEM_TEST_NEO4J"):
        yield url
        return
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    run_folder = tmp_path_factory.getbasetemp().parent if worker else tmp_path_factory.getbasetemp()
    with (
        shared_neo4j(run_folder / "neo4j", worker or "main") as login,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("NEO4J_PASSWORD", login.password)
        patch.delenv("NEO4J_USERNAME", raising=False)
        patch.delenv("NEO4J_DATABASE", raising=False)
        yield login.url


@pytest.fixture
def own_neo4j(tmp_path, monkeypatch):
    """A running `Neo4jServer` that this test alone uses, and may kill and start again."""
    with launched_neo4j(tmp_path / "neo4j") as server:
        monkeypatch.setenv("NEO4J_PASSWORD", server.password)
        monkeypatch.delenv("NEO4J_USERNAME", raising=False)
        monkeypatch.delenv("NEO4J_DATABASE", raising=False)
        yield server


@pytest.fixture(scope="session")
def embedded_folder(tmp_path_factory):
    """The address of an embedded store. Tests share it, since making one takes a second."""
    if find_spec("arcadedb") is None:
        missing("The embedded store. The arcadedb package has no build for this platform.")
    return str(tmp_path_factory.mktemp("embedded") / "memory")


def pytest_generate_tests(metafunc):
    if "store_kind" in metafunc.fixturenames:
        kinds = ["embedded", "neo4j"]
        if "open_memory" in metafunc.fixturenames and third_store.runs(metafunc.definition.nodeid):
            kinds.append("server")
        metafunc.parametrize("store_kind", kinds, indirect=True, scope="session")


@pytest.fixture(scope="session")
def store_kind(request):
    return request.param


@pytest.fixture(scope="session")
def store(store_kind, request):
    """The address of each kind of store in turn. For a server, that of the store behind it."""
    if store_kind == "neo4j":
        return request.getfixturevalue("neo4j_url")
    folder = request.getfixturevalue("embedded_folder")
    return f"{folder}-served" if store_kind == "server" else folder


@pytest.fixture
def space():
    """The name of a space that nothing has used."""
    return f"test-{uuid.uuid4().hex[:16]}"


@pytest.fixture(scope="session")
def _store_held_open(store):
    with graphmem.Memory(store, space="test-idle", llm=False, embedder=False) as idle:
        yield idle


@pytest.fixture(scope="session")
def _reach(store_kind, _store_held_open):
    """A context manager, from a local `Memory` to the one that a test gets."""
    if store_kind == "server":
        yield from third_store.served(_store_held_open)
    else:
        yield nullcontext


@pytest.fixture
def open_memory(store, space, _reach):
    """Opens a `Memory` on this test's space, with no models. Keywords override any argument."""
    defaults = {"store": store, "space": space, "llm": False, "embedder": False}
    with ExitStack() as opened:

        def open_memory(**overrides):
            local = opened.enter_context(graphmem.Memory(**defaults | overrides))
            return opened.enter_context(_reach(local))

        yield open_memory


@pytest.fixture
def memory(open_memory):
    return open_memory()


def pytest_terminal_summary(terminalreporter):
    """End the run by saying what this machine could not test."""
    reasons = [str(report.longrepr[-1]) for report in terminalreporter.stats.get("skipped", [])]
    for reason in sorted({reason for reason in reasons if NOT_TESTED in reason}):
        line = f"{reason.removeprefix('Skipped: ')} ({reasons.count(reason)} skipped)"
        terminalreporter.write_line(line, yellow=True, bold=True)
