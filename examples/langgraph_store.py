"""A LangGraph graph whose long-term store keeps each user's preferences, and their history.

Run: python examples/langgraph_store.py  (it needs the `langgraph` extra, and no model)
"""

from dataclasses import dataclass
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from graphmem import Memory
from graphmem.agents.langgraph import GraphmemStore


@dataclass
class Caller:
    user: str


class Order(TypedDict, total=False):
    drink: str
    reply: str


def take_order(state: Order, runtime: Runtime[Caller]) -> Order:
    """Serve what was asked for and remember it, or else serve the usual."""
    store, namespace = runtime.store, ("users", runtime.context.user)
    assert store is not None
    if "drink" in state:
        store.put(namespace, "usual", {"drink": state["drink"]})
        return {"reply": f"One {state['drink']}."}
    usual = store.get(namespace, "usual")
    return {"reply": f"The usual {usual.value['drink']}?" if usual else "What will it be?"}


def main() -> None:
    with Memory(":memory:", space="cafe") as memory:
        store = GraphmemStore(memory)
        graph = StateGraph(Order, context_schema=Caller).add_node(take_order)
        cafe = graph.add_edge(START, "take_order").compile(store=store)

        cafe.invoke({"drink": "espresso"}, context=Caller("ana"))
        memory.snapshot("monday")
        cafe.invoke({"drink": "green tea"}, context=Caller("ana"))
        for user in ("ana", "ben"):
            print(f"{user}:", cafe.invoke({}, context=Caller(user))["reply"])

        print("history:", [item.value for item in store.history(("users", "ana"), "usual")])
        monday = GraphmemStore(memory.as_of(snapshot="monday"))
        print("monday:", [item.value for item in monday.search(("users", "ana"))])


if __name__ == "__main__":
    main()
