"""The LangGraph store, in a real graph and beside `InMemoryStore`."""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import TypedDict
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.base import GetOp, ListNamespacesOp, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from graphmem import AsyncMemory, InputError, LimitError
from graphmem.agents.langgraph import GraphmemStore

ANA, BEN = ("users", "ana"), ("users", "ben")


@pytest.fixture
def items(memory):
    return GraphmemStore(memory)


def keys(found):
    return [item.key for item in found]


def contents(found):
    return sorted((item.namespace, item.key, repr(item.value)) for item in found)


def test_it_agrees_with_the_in_memory_store(items):
    rng, theirs = random.Random(7), InMemoryStore()
    namespaces = [("users",), ANA, ("users", "Ana"), (*ANA, "notes"), ("users2", "a/b", "notes")]
    filters = [None, {"n": 1}, {"n": {"$gte": 1, "$ne": 2}}, {"in": {"tags": ["a"]}}, {"x": None}]
    filters += [{"in": {"tags": "a"}}, {"n": True}, {"n": {"$lt": "2"}}]  # `where` differs here.
    for _ in range(24):
        namespace, key = rng.choice(namespaces), rng.choice(["k", "K", "the k"])
        value = {"n": rng.randrange(4), "in": {"tags": [rng.choice("aA")]}}
        ops = [PutOp(namespace, key, None if rng.random() < 0.3 else value)]
        prefix = rng.choice(namespaces)[: rng.randrange(4)]
        ops += [SearchOp(prefix, rng.choice(filters), 100), GetOp(namespace, key)]
        (_, found, got), (_, expected, wanted) = items.batch(ops), theirs.batch(ops)
        assert contents(found) == contents(expected)
        assert contents(filter(None, [got])) == contents(filter(None, [wanted]))

    # InMemoryStore goes on listing a namespace once it is empty, so fill them all.
    for store in (items, theirs):
        store.batch([PutOp(namespace, "last", {}) for namespace in namespaces])
    for options in [
        {},
        {"prefix": ANA},
        {"prefix": ("*", "ana")},
        {"suffix": ("notes",)},
        {"prefix": ("users",), "suffix": ("*", "notes")},
        {"max_depth": 1},
        {"max_depth": 2, "offset": 1, "limit": 2},
    ]:
        assert items.list_namespaces(**options) == theirs.list_namespaces(**options) != []


def test_a_put_keeps_the_version_before_it(items, memory):
    items.put(ANA, "home", {"city": "Oslo"})
    before = GraphmemStore(memory.as_of())
    items.put(ANA, "home", {"city": "Rome"})
    first, second = items.history(ANA, "home")
    assert items.get(ANA, "home") == second
    assert first.created_at == second.created_at < second.updated_at
    assert [hit.value for hit in items.search(ANA, query="Oslo")] == [{"city": "Rome"}]

    items.delete(ANA, "home")
    items.delete(ANA, "home")
    assert (items.get(ANA, "home"), items.search(()), items.list_namespaces()) == (None, [], [])
    assert items.history(ANA, "home") == [first, second]
    assert before.get(ANA, "home") == first
    with pytest.raises(InputError, match="read-only"):
        before.put(ANA, "home", {})


def test_a_query_ranks_within_the_prefix_and_the_filter(items):
    items.batch([PutOp(BEN, f"b{n}", {"text": "green tea"}) for n in range(3)])
    items.batch([PutOp(ANA, f"a{n}", {"text": "green tea", "n": n}) for n in range(4)])
    items.put(ANA, "weak", {"text": "Sometimes she has tea with her lunch", "n": 9})
    items.put(ANA, "title", {"title": "Bicycles"})
    items.put(ANA, "unranked", {"text": "green tea"}, index=False)

    found = items.search(ANA, query="green tea")
    assert keys(found)[4:] == ["weak", "title", "unranked"]
    assert found[0].score > found[4].score > 0
    assert found[5].score is found[6].score is None
    assert keys(items.search(ANA, query="green tea", limit=3, offset=3)) == keys(found)[3:6]
    (weak,) = items.search(ANA, query="green tea", filter={"n": {"$gt": 5}}, limit=1)
    assert (weak.key, weak.score) == ("weak", found[4].score)
    assert keys(items.search(("users",), query="bicycle", limit=1)) == ["title"]
    assert items.search(("users", "an"), query="tea") == items.search(ANA, query="x", limit=0) == []


def test_index_chooses_what_is_embedded(open_memory):
    class Recording:
        name, texts = "recording", []

        def embed(self, texts):
            self.texts += texts
            return [[1.0, len(text)] for text in texts]

    items, value = GraphmemStore(open_memory(embedder=Recording())), {"a_b": "x", "c": [{"d": "y"}]}
    items.put(ANA, "whole", value)
    items.put(ANA, "part", value, index=["c[*].d"])
    assert Recording.texts[-2:] == ["a b: x\nd: y", "y"]


def test_values_come_back_as_they_went_in(items):
    value = {"": [1, 2.5, None, True], "text": "'\"\\\n\0 é 🐝 $x", "long": "word " * 10_000}
    items.put(("é 🐝", "it's"), "", value)
    (item,) = items.search(("é 🐝",))
    assert (item.namespace, item.key, item.value) == (("é 🐝", "it's"), "", value)


def test_python_types_come_back_as_themselves(items):
    order = UUID("9f1c2b7e-3d4a-4c55-8e21-0a6b7c8d9e0f")
    value = {
        "times": [
            datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Oslo")),
            datetime(2024, 3, 1, 9, 0, 0, 5, tzinfo=UTC),
            datetime.fromisoformat("2024-03-01T09:00"),
            date(2024, 3, 1),
            time(9, 30),
            timedelta(days=-2, microseconds=1),
        ],
        order: (Decimal("1.10"), {order}, frozenset([(1, 2)])),
        7: {None: True, 2.5: "7"},
        "as text": ["2024-03-01T09:00:00", str(order), {"@": "#"}],
    }
    items.put(ANA, "typed", value)
    items.put(ANA, "other", {"note": "nothing"})
    assert repr(items.get(ANA, "typed").value) == repr(value)
    assert repr(items.history(ANA, "typed")[0].value) == repr(value)
    assert keys(items.search(ANA, query=str(order), limit=1)) == ["typed"]


def test_a_filter_takes_the_operators_of_where_and_no_others(items):
    with pytest.raises(InputError, match=r"no operator '\$like'"):
        items.search(ANA, filter={"a": {"b": {"$like": 1}}})
    items.batch([PutOp(ANA, str(n), {"n": n}) for n in range(3)])
    assert keys(items.search(ANA, filter={"n": {"$in": [0, 2]}})) == ["0", "2"]


def test_a_filter_compares_times_and_ids(items):
    for day in (1, 2, 3):
        value = {"due": datetime(2024, 3, day, tzinfo=UTC), "id": UUID(int=day), "at": (day, 0)}
        items.put(ANA, str(day), value)
    second = datetime(2024, 3, 2, tzinfo=UTC)
    assert keys(items.search(ANA, filter={"due": {"$gte": second}})) == ["2", "3"]
    assert keys(items.search(ANA, filter={"id": UUID(int=1), "at": (1, 0)})) == ["1"]
    assert items.search(ANA, filter={"due": {"$gte": "soon"}}) == []


def test_a_credential_is_redacted_whatever_its_type(items, memory):
    secret, since = UUID("9f1c2b7e-3d4a-4c55-8e21-0a6b7c8d9e0f"), date(2024, 3, 1)
    items.put(ANA, "k", {"api_key": secret, "keys": ("sk-" + "A1b2" * 10,), "since": since})
    redacted = {"api_key": "[REDACTED]", "keys": ("[REDACTED]",), "since": since}
    assert items.get(ANA, "k").value == redacted
    shown = str(memory.context("api key since"))
    assert "2024-03-01" in shown and "9f1c2b7e" not in shown and "A1b2" not in shown


def test_a_cursor_is_kept_beside_a_token_that_is_not(items):
    cursor = "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"
    value = {"next_page_token": cursor, "pages": [{"nextPageToken": cursor}]}
    items.put(ANA, "k", value | {"access_token": "Zx81Lm04Qp77Rt52Vb19"})
    assert items.get(ANA, "k").value == value | {"access_token": "[REDACTED]"}


def test_credentials_are_redacted(items):
    items.put(ANA, "k", {"note": "Key:\nsk-" + "A1b2" * 10, "password": "hunter22", "n": 1})
    redacted = {"note": "Key:\n[REDACTED]", "password": "[REDACTED]", "n": 1}
    assert items.get(ANA, "k").value == redacted


@pytest.mark.parametrize(
    ("value", "error", "cause"),
    [
        ({"x": object()}, InputError, "JSON"),
        ({1: "a", "1": "b"}, InputError, "same text"),
        ({(1, 2): "a"}, InputError, "cannot be a key"),
        ("text", InputError, "mapping"),
        ({"x": "y" * 100_000}, LimitError, "limit"),
    ],
)
def test_a_batch_with_a_bad_value_writes_nothing(items, memory, value, error, cause):
    with pytest.raises(error, match=cause):
        items.batch([PutOp(ANA, "good", {}), PutOp(ANA, "bad", value)])
    assert memory.log() == []


def test_racing_puts_leave_one_value(items):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: items.put(ANA, "k", {"n": n}), range(4)))
    assert len(items.search(())) == 1
    assert sorted(item.value["n"] for item in items.history(ANA, "k")) == [0, 1, 2, 3]


def test_erasing_a_user_leaves_no_trace_and_spares_the_others(items, memory):
    items.put((*ANA, "notes"), "k", {"text": "quince"})
    items.delete((*ANA, "notes"), "k")
    items.put(ANA, "k", {"text": "quince"})
    items.put(BEN, "k", {"text": "plum"})
    items.erase(ANA)
    kept = repr(memory.history())
    assert "quince" not in kept
    assert "ana" not in kept
    items.put(ANA, "k", {"text": "pear"})
    assert [item.value["text"] for item in items.search(())] == ["pear", "plum"]


class Chat(TypedDict, total=False):
    said: str
    known: list[str]


@dataclass
class Caller:
    user: str


def test_a_compiled_graph_remembers_each_user_across_runs(items, store, space):
    def note(state: Chat, runtime: Runtime[Caller]):
        namespace = ("users", runtime.context.user)
        runtime.store.put(namespace, state["said"], {"text": state["said"]})
        return {"known": keys(runtime.store.search(namespace))}

    async def recall(state: Chat, runtime: Runtime[Caller]):
        found = await runtime.store.asearch(("users", runtime.context.user), query=state["said"])
        assert await runtime.store.abatch([ListNamespacesOp()]) == [[ANA, BEN]]
        return {"known": keys(found)}

    def compiled(node, store):
        graph = StateGraph(Chat, context_schema=Caller).add_node("node", node)
        return graph.add_edge(START, "node").compile(store=store)

    async def ask():
        async with AsyncMemory(store, space=space, embedder=False) as memory:
            graph = compiled(recall, GraphmemStore(memory))
            return await graph.ainvoke({"said": "bees"}, context=Caller("ana"))

    graph = compiled(note, items)
    graph.invoke({"said": "I like tea"}, context=Caller("ana"))
    assert graph.invoke({"said": "I fear bees"}, context=Caller("ben"))["known"] == ["I fear bees"]
    graph.invoke({"said": "I keep bees"}, context=Caller("ana"))
    assert asyncio.run(ask())["known"] == ["I keep bees", "I like tea"]
