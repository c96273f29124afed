"""`verify` notices damage. That it passes on sound stores is checked wherever one is built."""

import pytest

from graphmem.store import embedded, neo4j

DAMAGE = {
    "lacks its Edge": "MATCH (e:Edge {space: $space}) WHERE e.value = 'Rome' DETACH DELETE e",
    "that it should not": "MATCH (e:Edge {space: $space}) SET e.validFrom = e.recordedAt",
    "disagree on when it expired": "MATCH (r:Revision {space: $space}) SET r.expiredEdges = []",
    "UPDATES from": "MATCH (f:Fact {space: $space}) MATCH (f)-[u:UPDATES]->() DELETE u",
    "MENTIONS from": "MATCH (f:Fact {space: $space}) MATCH (f)-[m:MENTIONS]->() DELETE m",
    "does not belong to revision 1": "MATCH (r:Revision {space: $space, revision: 1}) DELETE r",
    "belong to no revision": "MATCH (s:Space {id: $space}) SET s.revision = 1",
}


@pytest.mark.parametrize("problem", DAMAGE)
def test_damage_is_named(memory, problem, monkeypatch):
    memory.add("I live in Oslo.", at="2023")
    memory.add("I live in Rome.", at="2024")
    assert memory.verify() == []
    with monkeypatch.context() as patch:
        for adapter in embedded, neo4j:
            patch.setattr(adapter, "query_text", str)
        memory._engine.store.write(lambda run: run(DAMAGE[problem], space=memory.space))
    assert problem in "\n".join(memory.verify())
