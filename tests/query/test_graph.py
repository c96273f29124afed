"""Reading the graph: facts by value and date, entities, neighbours, paths and sessions."""

import random
from datetime import UTC, date, datetime
from itertools import combinations, pairwise, product

import networkx
import pytest

from graphmem import Candidate, Entity, Extraction, InputError, Mention, Message, NotFoundError
from graphmem.store.base import query_text

PRIVATE = {"visibility": "private"}


class Told:
    """An extractor that gives whatever it was last handed."""

    extraction = Extraction()

    def extract(self, request):
        return self.extraction


@pytest.fixture
def extractor():
    return Told()


@pytest.fixture
def memory(open_memory, extractor):
    return open_memory(actor="ada", llm=extractor)


@pytest.fixture
def bo(memory):
    return memory.in_space(memory.space, actor="bo")


@pytest.fixture
def note(extractor):
    """Adds a fact with no triple that mentions entities, each a name or a `Mention`."""

    def add(memory, text, *entities, **options):
        mentions = [Mention(name=e) if isinstance(e, str) else e for e in entities]
        fact = Candidate(text=text, kind="note", entities=[m.name for m in mentions])
        extractor.extraction = Extraction(facts=[fact], entities=mentions)
        (added,) = memory.add(text, **options).added
        return added

    return add


def state(memory, triple, **options):
    subject, predicate, value = triple.split()
    return memory.remember(triple, subject=subject, predicate=predicate, value=value, **options)


def texts(facts):
    return [fact.text for fact in facts]


def chains(paths):
    return [texts(path) for path in paths]


def recipe(view, name, **params):
    return view.cypher(query_text(name), **params)


def names(view):
    return [entity.name for entity in view.entities()]


@pytest.fixture
def family(memory):
    triples = "user sister Mia", "Mia employer Acme", "Acme base Oslo", "Birch base Rome"
    for month, triple in enumerate(triples, 1):
        state(memory, triple, at="2020", recorded_at=f"2020-{month}")
    state(memory, "Tom employer Birch", at="2021", recorded_at="2021")
    state(memory, "Mia employer Birch", at="2023", recorded_at="2024")
    return memory


def test_facts_are_found_by_value_under_any_of_its_names(family):
    assert [f.subject for f in family.facts(value="the birch")] == ["Tom", "Mia"]
    assert texts(family.facts("Mia", value="Birch")) == ["Mia employer Birch"]
    assert family.facts(None, "works_at", value="Birch") == family.facts(value="Birch")
    assert family.facts(value="Birch", kind="event") == []
    assert family.facts(value="Acme") == family.facts(value="Nobody") == []
    assert texts(family.as_of("2022").facts(value="Acme")) == ["Mia employer Acme"]
    before = family.as_of()
    family.merge("Birch", "Acme")
    assert len(family.facts(value="Acme")) == len(family.facts(value="Birch")) == 2
    assert before.facts(value="Acme") == []
    age = state(family, "Mia age 0")
    assert family.facts(value=0) == [age]


def test_during_keeps_the_event_dates_that_overlap_a_half_open_span(memory):
    for when in "2024-02-29", "2024-03-01", "2024-03", "2024-04-01", ["2023", "2024-03-31"]:
        memory.remember(str(when), event_date=when, at="2025")
    memory.remember("Undated.", at="2024-03-10")

    def during(*span):
        return set(texts(memory.facts(during=span)))

    assert during("2024-03", "2024-04") == {"2024-03-01", "2024-03", "['2023', '2024-03-31']"}
    assert during(date(2024, 3, 2), datetime(2024, 3, 31, tzinfo=UTC)) == {"2024-03"}
    assert during("April 2024", None) == {"2024-04-01"}
    assert len(during(None, None)) == 5


@pytest.mark.parametrize("span", ["2024", ["2024"], ("2025", "2024"), ("soon", None), (0, None)])
def test_a_bad_span_is_named(memory, span):
    with pytest.raises(InputError, match=r"^during"):
        memory.facts(during=span)


def test_neighbours_come_nearest_first_in_both_directions(family):
    near = ["user sister Mia", "Mia employer Birch"]
    assert texts(family.neighbours("mia")) == near
    further = [*near, "Birch base Rome", "Tom employer Birch"]
    assert texts(family.neighbours("Mia", depth=2)) == further
    assert texts(family.neighbours("Mia", depth=10**9)) == further
    assert texts(family.neighbours("Rome")) == ["Birch base Rome"]
    assert family.neighbours("Nobody") == []


def test_a_path_follows_both_clocks(family):
    old = [["user sister Mia", "Mia employer Acme", "Acme base Oslo"]]
    assert chains(family.paths("Rome", "user")) == [
        ["Birch base Rome", "Mia employer Birch", "user sister Mia"]
    ]
    assert family.paths("user", "Oslo") == family.paths("user", "Rome", max_hops=2) == []
    assert chains(family.as_of("2022").paths("user", "Oslo")) == old
    assert chains(family.as_of("2025", known_at="2023").paths("user", "Oslo")) == old
    assert family.paths("user", "Nobody") == family.paths("Mia", "mia") == []
    assert family.paths("user", "Rome", limit=0) == []
    assert not family.in_space(f"{family.space}-other").paths("user", "Rome")


def test_walks_give_the_latest_words(family):
    triple = {"subject": "Mia", "predicate": "employer", "value": "Birch"}
    latest = family.remember("Mia is still at Birch.", **triple, at="2025")
    assert family.paths("Mia", "Birch") == [[latest]]
    assert latest in family.neighbours("Birch") and latest in family.facts(value="Birch")
    assert recipe(family, "paths", a="Mia", b="Birch")[0]["factIds"] == [latest.id]
    assert chains(family.as_of("2024").paths("Mia", "Birch")) == [["Mia employer Birch"]]


def test_notes_plain_values_and_merges_join_entities(memory, note):
    met = note(memory, "Ana met Bob and Cy.", "Ana", "Bob", "Cy")
    home, other = state(memory, "Robert residence Lima"), state(memory, "Dee residence Lima")
    assert memory.paths("Ana", "Cy") == [[met]]
    assert memory.paths("Ana", "Dee") == []
    memory.merge("Bob", "Robert")
    assert memory.paths("Ana", "Dee") == [[met, home, other]]
    assert memory.neighbours("Bob") == memory.neighbours("Robert") == [met, home]
    assert [row["hops"] for row in recipe(memory, "paths", a="bob", b="Dee")] == [2]
    assert [row["hops"] for row in recipe(memory, "paths", a="Ana", b="Dee")] == [3]
    memory.unmerge("Bob")
    assert memory.paths("Ana", "Dee") == recipe(memory, "paths", a="Ana", b="Dee") == []


def test_a_private_fact_is_a_bridge_for_its_author_alone(family, bo):
    state(family, "Tom employer Acme", at="2022", **PRIVATE)
    assert chains(family.paths("Tom", "Oslo")) == [["Tom employer Acme", "Acme base Oslo"]]
    assert family.paths("Tom", "Rome") == []
    assert bo.paths("Tom", "Oslo") == recipe(family, "paths", a="Tom", b="Oslo") == []
    assert texts(bo.neighbours("Tom")) == ["Tom employer Birch"]


@pytest.mark.parametrize("seed", range(2))
def test_paths_are_all_the_simple_ones_shortest_first(memory, note, seed):
    rng, graph = random.Random(seed), networkx.Graph()
    people = ["Ana", "Bob", "Cy", "Dee", "Eve", "Flo", "Gus"]
    for number in range(11):
        ends = rng.sample(people, 2 if number % 4 else 3)
        if len(ends) == 2:
            fact = state(memory, f"{ends[0]} link{number} {ends[1]}")
        else:
            fact = note(memory, f"{' met '.join(ends)} in room {number}.", *ends)
        graph.add_edges_from(product([fact.id], ends))
    for a, b in list(combinations(sorted(graph.nodes & people), 2))[::3]:
        expected = {tuple(path[1::2]) for path in networkx.all_simple_paths(graph, a, b, 8)}
        found = [tuple(fact.id for fact in path) for path in memory.paths(a, b, limit=1000)]
        assert sorted(found) == sorted(expected)
        assert all(len(first) <= len(second) for first, second in pairwise(found))
        assert [tuple(f.id for f in path) for path in memory.paths(a, b, limit=3)] == found[:3]
        rows = recipe(memory, "paths", a=a, b=b)
        assert sorted(tuple(row["factIds"]) for row in rows) == sorted(expected)


def test_a_dense_dead_end_does_not_stall_a_long_search(memory):
    for a, b in combinations(["Hub", *(f"N{n}" for n in range(12))], 2):
        state(memory, f"{a} knows {b}", many=True)
    state(memory, "Ana employer Hub"), state(memory, "Bob employer Hub")
    assert [len(path) for path in memory.paths("Ana", "Bob", max_hops=50)] == [2]


def test_the_recipes_walk_a_chain_at_two_dates(family):
    def walked(view):
        return [(row["hops"], row["chain"]) for row in recipe(view, "chain", subject="User")]

    assert walked(family) == [(3, "user -sister-> Mia -employer-> Birch -base-> Rome")]
    for then in family.as_of("2022"), family.as_of("2025", known_at="2023"):
        assert walked(then) == [(3, "user -sister-> Mia -employer-> Acme -base-> Oslo")]
        rows = recipe(then, "paths", a="user", b="oslo")
        assert [row["facts"] for row in rows] == chains(then.paths("user", "Oslo")) != []
    assert recipe(family, "paths", a="user", b="Oslo") == []


def test_entities_have_the_types_and_aliases_known_at_the_time(memory, note):
    state(memory, "Mia residence Oslo", at="2020"), state(memory, "Mimi age 30", at="2022")
    before = memory.as_of()
    mia = Mention(name="Mia", type="person", aliases=["Mi"])
    note(memory, "Mia, or Mi, joined Acme.", mia, Mention(name="Acme", type="organisation"))
    memory.merge("Mimi", "Mia")
    mia = Entity(name="Mia", type="person", aliases=["Mi", "Mimi"])
    assert memory.entities() == [Entity(name="Acme", type="organisation"), mia]
    assert memory.entities(type="Person") == [mia]
    assert memory.entities(type="planet") == memory.as_of("2019").entities() == []
    assert before.entities() == [Entity(name="Mia"), Entity(name="Mimi")]
    assert names(memory.as_of("2021")) == ["Mia"]
    memory.unmerge("Mimi")
    assert names(memory) == ["Acme", "Mia", "Mimi"]


def test_each_author_sees_a_private_entity_as_they_described_it(memory, bo, note, open_memory):
    spy = Mention(name="Vesper", type="person", aliases=["Lynd"])
    note(memory, "Vesper, or Lynd, is a spy.", spy, **PRIVATE)
    assert bo.entities() == bo.neighbours("Lynd") == []
    note(bo, "VESPER is a drink.", Mention(name="VESPER", type="product"), **PRIVATE)
    before = memory.as_of()
    assert bo.entities() == [Entity(name="VESPER", type="product")]
    assert open_memory().entities() == []
    state(bo, "vesper price 9")
    assert before.entities() == [Entity(name="Vesper", type="person", aliases=["Lynd"])]
    assert open_memory().entities() == [Entity(name="vesper")]
    memory.erase(entity="Vesper")
    assert memory.entities() == []


def test_a_session_gives_back_the_turns_that_the_view_sees(open_memory):
    memory, at = open_memory(), datetime.fromisoformat("2024-03-01T09:00+02:00")
    said = [
        Message(content="A long day. " * 900 + "Done.", speaker="Ana", at=at),
        Message(role="assistant", content="Rest.", at=at),
    ]
    memory.add(said, session_id="s", metadata={"app": "chat"}, recorded_at="2024-03-02")
    memory.add("Thanks.", session_id="s", at="2024-05", metadata={"mood": 1}, recorded_at="2024-06")
    memory.add("Earlier.", session_id="r", at="2023", wait=False)
    assert [(s.id, s.turns, s.messages) for s in memory.sessions()] == [("r", 1, []), ("s", 3, [])]
    assert memory.sessions()[1].metadata == {"app": "chat", "mood": 1}
    assert memory.session("s").messages[2].content == "Thanks."
    for then in memory.as_of("2024-04"), memory.as_of("2025", known_at="2024-05"):
        session = then.session("s")
        assert (session.messages, session.metadata) == (said, {"app": "chat"})
        assert session.messages[0].at.utcoffset() == at.utcoffset()
        assert then.sessions()[-1] == session.model_copy(update={"messages": []})
    memory.erase(session_id="r")
    for view, name in (memory, "r"), (memory, "t"), (memory.as_of("2023"), "s"):
        with pytest.raises(NotFoundError, match=f"no session '{name}'"):
            view.session(name)


def test_private_turns_are_in_their_authors_session_alone(memory, bo):
    for text, options in ("One.", {}), ("Two.", PRIVATE), ("Three.", {}):
        memory.add(text, session_id="s", wait=False, **options)
    assert [m.content for m in memory.session("s").messages] == ["One.", "Two.", "Three."]
    assert [m.content for m in bo.session("s").messages] == ["One.", "Three."]
    assert [(s.turns, s.visibility) for s in memory.sessions()] == [(3, "private")]
    assert [(s.turns, s.visibility) for s in bo.sessions()] == [(2, "team")]
