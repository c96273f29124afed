"""What a write costs, in round trips and in rows read."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmem import Extraction, Memory
from graphmem.ledger.facts import Draft, record_facts
from graphmem.ledger.lifecycle import new_id
from graphmem.ledger.predicates import CardinalityClaim
from graphmem.store import embedded, line, neo4j
from tests.support.histories import day
from tests.support.scripted_model import Proposer, claim, values
from tests.support.toy_models import ToyEmbedder


class Trips(list):
    """This thread's queries, each with how many rows it gave."""

    def during(self, call, *arguments, **options):
        self.clear()
        call(*arguments, **options)
        return list(self)

    def rows(self, call, *arguments, **options):
        return sum(rows for _, rows in self.during(call, *arguments, **options))


@pytest.fixture
def trips(monkeypatch):
    made, thread = Trips(), threading.current_thread()

    def counting(run):
        def counted(runner, query, /, *arguments, **params):
            rows = run(runner, query, *arguments, **params)
            made.extend([(query, len(rows))] * (threading.current_thread() is thread))
            return rows

        return counted

    for adapter in embedded, neo4j:
        monkeypatch.setattr(adapter, "_run", counting(adapter._run))
    return made


def state_all(memory, triples, *, many=False, visibility="team"):
    """In one write, a day apart. Returns the facts' ids."""
    one = CardinalityClaim(many, "declared")
    drafts = [
        Draft(new_id(), " ".join(triple), "state", day(number), "assert", *triple, cardinality=one)
        for number, triple in enumerate(triples)
    ]
    memory._ledger().commit("test", lambda w: record_facts(w, drafts, w.author, visibility) and 0)
    return [draft.id for draft in drafts]


def test_a_session_takes_ten_queries_whatever_it_holds(open_memory, trips):
    proposer = Proposer()
    memory = open_memory(llm=proposer, embedder=ToyEmbedder())

    def tell(session, people):
        said = [(f"P{session}x{n}", f"Town{n}") for n in range(people)]
        facts = [claim(f"{a} lives in {b}.", f"{a}|residence|{b}") for a, b in said]
        proposer.answer = Extraction(facts=facts)
        assert len(memory.add([fact.text for fact in facts]).added) == people

    tell(0, 3)
    few, many = trips.during(tell, 1, 2), trips.during(tell, 2, 20)
    assert [query for query, _ in few] == [query for query, _ in many]
    assert len([query for query, _ in few if query != "read/unlinked"]) == 10
    assert "P1x1" in [fact.subject for fact in proposer.requests[-1].facts]


def test_an_index_that_follows_its_own_writes_equals_one_that_reads_them(open_memory):
    proposer, options = Proposer(), {"embedder": ToyEmbedder(), "actor": "ann"}
    memory = open_memory(llm=proposer, **options)
    for number, town in enumerate(["Lyon", "Ghent", "Ghent", "Oslo", "Lyon"]):
        text, visibility = f"I live in {town}.", "private" if town == "Oslo" else "team"
        fact = claim(text, f"user|residence|{town}")
        added = proposer.tell(memory, text, fact, at=day(number), visibility=visibility).added
        assert added == [memory.why(added[0].id).fact]
    found = memory.search("Where do I live?", history=True)
    assert found == open_memory(**options).search("Where do I live?", history=True)
    assert {"Lyon", "Ghent", "Oslo"} == {hit.fact.value for hit in found if hit.fact}


def test_several_requests_to_forget_read_the_authors_facts_once(open_memory, trips):
    proposer = Proposer()
    memory = open_memory(llm=proposer)
    state_all(memory, [("user", topic, "x") for topic in ("mood", "diet", "salary")])
    asked = [claim(f"Forget my {t}.", action="forget", topic=t) for t in ("mood", "diet")]
    made = trips.during(proposer.tell, memory, "Forget my mood. Forget my diet.", *asked)
    assert Counter(query for query, _ in made)["read/statements"] == 1
    assert [fact.predicate for fact in memory.facts()] == ["salary"]


def test_many_stated_facts_take_as_many_queries_as_a_few(memory, trips):
    for name in "AB":
        memory.remember(name, subject=name)
    memory.merge("A", "B")

    def load(batch, count):
        triples = [(f"S{batch}x{n // 3}", f"p{n % 3}", f"v{batch}x{n}") for n in range(count)]
        return len(trips.during(state_all, memory, triples))

    assert load(0, 3) == load(1, 150) <= 6


GROWING = {
    "one of a few values": (lambda n: "AB"[n % 2], lambda ids: {"value": "A", "at": day(len(ids))}),
    "restated": (lambda n: "A", lambda ids: {"value": "A", "at": day(len(ids))}),
    "restated, of many": (lambda n: "A", lambda ids: {"value": "A", "at": day(len(ids))}),
    "after a private fact": (str, lambda ids: {"value": "new", "at": day(len(ids))}),
    "all private": (
        str,
        lambda ids: {"value": "new", "at": day(len(ids)), "visibility": "private"},
    ),
    "said earlier": (str, lambda ids: {"value": "new", "at": day(10.5)}),
    "begun earlier": (str, lambda ids: {"value": "new", "valid_from": day(10.5)}),
    "correcting the last": (str, lambda ids: {"value": "new", "corrects": ids[-1]}),
    "correcting an old one": (str, lambda ids: {"value": "new", "corrects": ids[10]}),
}


@pytest.mark.parametrize("case", GROWING)
def test_a_write_reads_no_more_of_a_longer_slot(open_memory, trips, case):
    memory, (value, arguments) = open_memory(actor="ann"), GROWING[case]

    def rows_read(subject, length):
        slot = {"subject": subject, "predicate": "mood"}
        if case == "after a private fact":
            memory.remember("Own.", **slot, value="own", at=day(-1), visibility="private")
        how = {"many": "many" in case, "visibility": "private" if "all" in case else "team"}
        ids = state_all(memory, [(subject, "mood", value(n)) for n in range(length)], **how)
        return trips.rows(memory.remember, "News.", **slot, **arguments(ids))

    assert rows_read("Ana", 28) == rows_read("Ben", 52) < 28
    assert memory.verify() == []


def test_a_fact_that_extends_a_restatement_ends_when_a_long_run_does(memory):
    ids = state_all(memory, [("Ana", "employer", "Acme")] * 40)
    memory.remember(
        "Bo manages her.", subject="Ana", predicate="boss", value="Bo", extends=ids[3], at=day(5)
    )
    memory.remember("She is at Zed.", subject="Ana", predicate="employer", value="Zed", at=day(50))
    assert values(memory.facts("Ana")) == ["Zed"]
    assert memory.verify() == []


def test_writers_get_a_neo4j_space_in_the_order_that_they_came(neo4j_url, space, monkeypatch):
    monkeypatch.setattr(line, "_WAIT_SECONDS", 0)
    monkeypatch.setattr(line, "_STALL_SECONDS", 600)
    with Memory(neo4j_url, space=space, llm=False, embedder=False) as memory:
        arrived, wait, order = threading.Semaphore(0), line.Line._wait, []
        monkeypatch.setattr(line.Line, "_wait", lambda *given: (arrived.release(), wait(*given)))
        commit = memory._ledger().commit

        def hold(write):
            arrived.acquire()
            for number in range(8):
                pool.submit(commit, "test", lambda write, number=number: order.append(number))
                assert arrived.acquire(timeout=60)

        with ThreadPoolExecutor(8) as pool:
            commit("test", hold)
    # The next may still be asking for the lock when the one after it is let in.
    assert sorted(order) == list(range(8))
    assert all(number - place <= 1 for place, number in enumerate(order))


def test_a_long_transcript_is_durable_before_it_is_embedded(open_memory):
    caller, embedded_by_caller = threading.current_thread(), []

    class Embedder(ToyEmbedder):
        def embed(self, texts):
            embedded_by_caller.extend(texts * (threading.current_thread() is caller))
            return super().embed(texts)

    memory = open_memory(embedder=Embedder(), llm=Proposer())
    assert memory.add([f"Turn {n}." for n in range(210)], wait=False).turns == 210
    assert embedded_by_caller == [f"Turn {n}." for n in range(190, 210)]
    memory.flush()
    bare = "MATCH (c:Chunk {space: $space}) WHERE c.embedding IS NULL RETURN c.id"
    assert memory.cypher(bare) == []
