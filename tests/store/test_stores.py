"""Opening a store, its format, and Cypher."""

import socket
from datetime import UTC, datetime
from importlib.resources import files

import pytest

from graphmem import ConfigError, InputError, Memory, StoreError
from graphmem.store import migrations

PLAIN = {"llm": False, "embedder": False}


def query(name):
    return files("graphmem.cypher").joinpath(f"{name}.cypher").read_text()


def test_an_unreachable_server_is_named_without_its_password():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(StoreError, match=f"cannot reach Neo4j at bolt://{address}") as raised:
            Memory(f"bolt://neo4j:hunter2@{address}", **PLAIN)
    assert "hunter2" not in str(raised.value)


def test_a_wrong_password_is_named_and_not_shown(neo4j_url, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "hunter2")
    with pytest.raises(StoreError, match="NEO4J_PASSWORD") as raised:
        Memory(neo4j_url, **PLAIN)
    assert "hunter2" not in str(raised.value)


def test_routing_and_a_database_name(neo4j_url, space, monkeypatch):
    routed = neo4j_url.replace("bolt://", "neo4j://")
    with Memory(f"{routed}/neo4j", space=space, **PLAIN) as memory:
        assert memory.remember("Routed.") == memory.facts()[0]
    monkeypatch.setenv("NEO4J_DATABASE", "absent")
    with pytest.raises(StoreError, match="absent"):
        Memory(neo4j_url, **PLAIN)


@pytest.mark.parametrize("address", ["postgres://ana:hunter2@127.0.0.1/db", "", "bolt://:port"])
def test_an_address_that_is_no_store_is_refused(address):
    with pytest.raises(ConfigError) as raised:
        Memory(address, **PLAIN)
    assert "hunter2" not in str(raised.value)


def test_a_file_is_not_a_folder(tmp_path):
    (file := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(StoreError, match="not a folder"):
        Memory(file, **PLAIN)


def test_somebody_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "cache").mkdir()
    with pytest.raises(StoreError, match="a folder of its own"):
        Memory(tmp_path, **PLAIN)
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


def test_migrations_run_once_whole_and_a_newer_store_is_refused(tmp_path, monkeypatch):
    with Memory(tmp_path, **PLAIN) as memory:
        memory.remember("Kept.")
    ran, released = [], migrations.current_format()

    def broken(run):
        raise StoreError("step failed")

    with monkeypatch.context() as later_release:
        later_release.setitem(migrations.STEPS, released + 1, ran.append)
        later_release.setitem(migrations.STEPS, released + 2, broken)
        with pytest.raises(StoreError, match="step failed"):
            Memory(tmp_path, **PLAIN)
        later_release.delitem(migrations.STEPS, released + 2)
        for _ in range(2):
            with Memory(tmp_path, **PLAIN) as memory:
                assert [fact.text for fact in memory.facts()] == ["Kept."]
    assert len(ran) == 2  # Once in the transaction that was rolled back.
    with pytest.raises(StoreError, match="upgrade graphmem"):
        Memory(tmp_path, **PLAIN)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("CREATE (n:Fact)", "CREATE"),
        ("MATCH (n:Fact {space: $space}) detach delete n", "DETACH"),
        ("MATCH (n:Fact {space: $space}) /* x */ SET n.text = 'x'", "SET"),
        ("LOAD CSV FROM 'file:///absent.csv' AS row RETURN row", "LOAD CSV"),
        ("CALL dbms.listConfig()", "dbms.listconfig"),
        ("SHOW USERS", "SHOW"),
        ("RETURN 1; RETURN 2", "one statement"),
        ("MATCH (n RETURN n", "Cypher error"),
    ],
)
def test_cypher_only_reads(memory, text, cause):
    with pytest.raises(InputError, match=cause):
        memory.cypher(text)


def test_words_that_write_are_harmless_in_strings_and_names(memory):
    assert memory.cypher("RETURN 'CREATE' AS `delete`, $set AS x", set=1) == [
        {"delete": "CREATE", "x": 1}
    ]


def test_the_auditors_queries(memory):
    def tell(city, at):
        triple = {"subject": "Ana", "predicate": "residence", "value": city}
        return memory.remember(f"Ana lives in {city}.", **triple, at=at, recorded_at=at)

    def column(name, key, view=memory, **params):
        return [row[key] for row in view.cypher(query(name), **params)]

    tell("Oslo", "2022"), (rome := tell("Rome", "2023")), tell("Lima", "2024")
    (pet,) = memory.add("I have a cat named Miso.", at="2024", session_id="s").added[:1]
    guess = memory.remember("Ana buys cat food.", derives=pet.id)

    assert "Lima" in column("current", "value") and "Rome" not in column("current", "value")
    assert column("as_of", "value", memory.as_of("2025", known_at="2023")) == ["Rome"]
    assert column("history", "value", subject="ana", predicate="residence") == [
        *("Oslo", "Oslo", "Rome", "Rome", "Lima")
    ]
    assert column("version_chain", "newerText", factId=rome.id) == [
        *("Ana lives in Rome.", "Ana lives in Lima.")
    ]
    assert column("provenance", "source", factId=guess.id) == [None, "I have a cat named Miso."]
    span = {"from": datetime(2022, 6, 1, tzinfo=UTC), "to": rome.recorded_at}
    assert column("changes", "change", **span) == ["expired", "recorded", "recorded"]
    assert column("changes", "changedAt", **span) == [rome.recorded_at] * 3
