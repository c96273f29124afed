"""The launcher behind `make neo4j`, the fixtures and the fault benchmarks."""

import socket

import neo4j
import pytest

from scripts.neo4j_server import LaunchError, MissingToolError, Neo4jServer


def query(server, cypher):
    with neo4j.GraphDatabase.driver(server.url, auth=("neo4j", server.password)) as driver:
        return [record[0] for record in driver.execute_query(cypher).records]


def test_a_killed_server_comes_back_with_its_data(own_neo4j):
    query(own_neo4j, "CREATE (:Note {text: 'kept'})")
    own_neo4j.kill()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", own_neo4j.port))
    own_neo4j.start()
    assert query(own_neo4j, "MATCH (n:Note) RETURN n.text") == ["kept"]


def test_a_port_in_use_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(LaunchError, match=f"Port {port}"):
            Neo4jServer(tmp_path, port=port)


def test_a_machine_without_java_is_told_so(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(MissingToolError, match="needs Java 17"):
        Neo4jServer(tmp_path).start()
