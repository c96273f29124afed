"""Which names meet in one entity, and which stay apart."""

import zlib
from itertools import permutations

import pytest

from graphmem import InputError, Mention, NotFoundError
from tests.support.scripted_model import Proposer, claim, values


@pytest.fixture
def tell(open_memory):
    """Add a sentence, with the triples and entities that an extractor finds in it."""

    def tell(said, *triples, entities=(), actor=None, embedder=False, refused=0, **options):
        extractor, facts = Proposer(), [claim(said, triple) for triple in triples]
        writer = open_memory(llm=extractor, actor=actor, embedder=embedder)
        receipt = extractor.tell(writer, said, *facts, entities=entities, **options)
        assert len(receipt.rejected) == refused

    return tell


def names(memory):
    return sorted(
        r["n"] for r in memory.cypher("MATCH (e:Entity {space: $space}) RETURN e.name AS n")
    )


def sister(name):
    return Mention(name=name, type="person", aliases=["my sister"])


class Unrelated:
    name = "unrelated"

    def embed(self, texts):
        return [[zlib.crc32(f"{i}{text}".encode()) % 99 - 49.5 for i in range(8)] for text in texts]


def test_x1_one_name_is_one_entity_whatever_the_vectors(memory, tell):
    spellings = {"WHO": "vaccines", "the WHO": "clinics", "W.H.O.": "research", "WHO ": "nurses"}
    for name, what in spellings.items():
        who = Mention(name=name, type="organisation")
        tell(f"{name} funds {what}.", f"{name}|funds|{what}", entities=[who], embedder=Unrelated())
    assert (names(memory), len(memory.facts("WHO"))) == (["WHO"], 4)


def test_x2_near_names_stay_apart_even_if_the_extractor_joins_them(memory, tell):
    gate = Mention(name="Gate 21", aliases=["Gate 22"])
    tell("Gate 21 is open, like Gate 22.", "Gate 21|status|open", entities=[gate], refused=1)
    tell("Gate 22 is shut.", "Gate 22|status|shut")
    tell(
        "Roman likes chess.",
        "Roman|likes|chess",
        entities=[Mention(name="Roman", aliases=["Oman"])],
        refused=1,
    )
    tell("Oman exports oil.", "Oman|exports|oil")
    assert names(memory) == ["Gate 21", "Gate 22", "Oman", "Roman"]
    assert values(memory.facts("Gate 21")) == ["open"]


def test_a_person_and_a_place_of_one_name_stay_apart(memory, tell):
    for kind, age in (("person", 30), ("place", 78)):
        jordan = Mention(name="Jordan", type=kind)
        tell(f"Jordan is {age} years old.", f"Jordan|age|{age}", entities=[jordan])
    assert values(memory.facts("Jordan", "age")) == ["30", "78"]


@pytest.mark.parametrize("named_first", [True, False])
def test_a_relation_and_a_name_meet(memory, tell, named_first):
    steps = [
        lambda: tell("My sister Mia likes chess.", "Mia|likes|chess", entities=[sister("Mia")]),
        lambda: tell("My sister lives in Rome.", "my sister|residence|Rome", at="2024-01-10"),
    ]
    for step in steps if named_first else reversed(steps):
        step()
    tell("Mia moved to Oslo.", "Mia|residence|Oslo", at="2024-06-10")
    assert values(memory.history("Mia", "residence")) == ["Rome", "Oslo"]
    assert memory.facts("user's sister") == memory.facts("Mia")


def test_with_two_sisters_my_sister_is_neither(memory, tell):
    for name, city in (("Mia", "Rome"), ("Zoe", "Oslo")):
        tell(
            f"My sister {name} lives in {city}.",
            f"{name}|residence|{city}",
            entities=[sister(name)],
        )
    tell("My sister moved to Bern.", "my sister|residence|Bern")
    assert [values(memory.facts(name)) for name in ("Mia", "Zoe")] == [["Rome"], ["Oslo"]]


def test_two_spellings_meet_when_the_extractor_says_so(memory, tell):
    tell("I live in NYC.", "user|residence|NYC", at="2024-01-10")
    city = Mention(name="New York City", type="place", aliases=["NYC"])
    tell("I live in New York City.", "user|residence|New York City", entities=[city])
    assert len(memory.history("user", "residence")) == 1


def test_i_is_the_speaker_in_a_group_chat(memory, open_memory):
    extractor = Proposer()
    said = {"Ana": "I live in Rome. My sister lives in Bern.", "Ben": "I live in Oslo."}
    receipt = extractor.tell(
        open_memory(llm=extractor),
        [{"role": "user", "name": name, "content": text} for name, text in said.items()],
        claim("Ana lives in Rome.", "I|residence|Rome"),
        claim("Ana's sister lives in Bern.", "my sister|residence|Bern"),
        claim("Ben lives in Oslo.", "user|residence|Oslo"),
        claim("Ana lives in Oslo.", "Ana|residence|Oslo", turn=1),
        entities=[Mention(name="Ana", aliases=["Ben"])],
    )
    homes = {fact.subject: fact.value for fact in memory.facts()}
    assert homes == {"Ana": "Rome", "Ana's sister": "Bern", "Ben": "Oslo"}
    assert [rejection.text for rejection in receipt.rejected] == ["Ana lives in Oslo.", "Ana"]


def test_a_user_who_gives_their_name_is_known_by_it(memory, tell):
    tell("I live in Rome.", "user|residence|Rome")
    tell("My name is Ana.", "user|name|Ana", entities=[Mention(name="Ana", aliases=["user"])])
    assert values(memory.facts("Ana", "residence")) == ["Rome"]


def test_a_private_alias_joins_nothing_for_others(memory, tell, space):
    ana = memory.in_space(space, actor="ana")
    tell("Kestrel likes chess.", "Kestrel|likes|chess")
    tell("Bob likes golf.", "Bob|likes|golf")
    cover = Mention(name="Bob", aliases=["Kestrel"])
    tell(
        "Bob, or Kestrel, likes tea.",
        "Bob|likes|tea",
        entities=[cover],
        actor="ana",
        visibility="private",
    )
    assert [values(memory.facts(name)) for name in ("Kestrel", "Bob")] == [["chess"], ["golf"]]
    assert "tea" in values(ana.facts("Bob"))


def test_a_merge_joins_timelines_and_can_be_undone(memory, tell):
    tell("Bob lives in Rome.", "Bob|residence|Rome", at="2024-01-10")
    tell("Robert lives in Oslo.", "Robert|residence|Oslo", at="2024-06-10")
    memory.merge("Bob", "Robert")
    merged = memory.as_of()
    assert [(f.subject, f.value) for f in memory.facts()] == [("Robert", "Oslo")]
    tell("Bob moved to Bern.", "Bob|residence|Bern", at="2024-09-10")
    assert values(memory.history("Robert")) == ["Rome", "Oslo", "Bern"]

    memory.unmerge("Bob")
    assert {f.subject: f.value for f in memory.facts()} == {"Robert": "Oslo", "Bob": "Bern"}
    assert values(merged.facts("Bob")) == ["Oslo"]
    same = Mention(name="Robert", aliases=["Bob"])
    tell("Robert, or Bob, likes tea.", "Robert|likes|tea", entities=[same])
    assert values(memory.facts("Bob")) == ["Bern"]


def test_a_merge_that_cannot_be_made_says_why(memory, tell):
    tell("Bob likes golf.", "Bob|likes|golf")
    with pytest.raises(NotFoundError, match="no entity named 'Rob'"):
        memory.merge("Bob", "Rob")
    with pytest.raises(InputError, match="into itself"):
        memory.merge("Bob", "bob")
    with pytest.raises(NotFoundError, match="not merged"):
        memory.unmerge("Bob")


def test_the_graph_is_the_same_in_any_write_order(memory):
    facts = [("Ann", "employer", "Zeta"), ("Zeta", "seat", "Malta"), ("Malta", "region", "Europe")]
    links = """
    MATCH (f:Fact {space: $space})-[:ASSERTS]->(e:Edge) WHERE e.expiredAt > $knownAt
    RETURN f.text AS text, [(e)-[:OBJECT]->(n) | n.name] AS objects,
      size([(f)-[:MENTIONS]->(n) | n]) AS mentions
    ORDER BY text
    """
    for number, order in enumerate(permutations(facts)):
        one = memory.in_space(f"{memory.space}-{number}")
        for subject, predicate, value in order:
            one.remember(subject, subject=subject, predicate=predicate, value=value)
        found = [tuple(row.values()) for row in one.cypher(links)]
        assert found == [("Ann", ["Zeta"], 2), ("Malta", [], 1), ("Zeta", ["Malta"], 2)]
        assert (len(one.to_networkx().edges), one.verify()) == (5, [])


def test_a_value_that_becomes_an_entity_leaves_past_views_as_they_were(open_memory):
    memory = open_memory(actor="ann")
    memory.remember("Ann works at Zeta.", subject="Ann", predicate="employer", value="Zeta")
    before = memory.as_of()
    memory.remember("Zeta is failing.", subject="Zeta", visibility="private")
    assert len(open_memory().to_networkx().edges) == 1
    memory.remember("Zeta is in Malta.", subject="Zeta")
    assert [len(view.to_networkx().edges) for view in (before, open_memory())] == [1, 3]
    memory.erase(
        fact_id=memory.remember("Ann left.", subject="Ann", predicate="employer", value="X").id
    )
    assert len(before.to_networkx().edges) == 1
    assert memory.verify() == []
