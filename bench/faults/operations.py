"""Every kind of write, the space that each starts from, and what a space holds afterwards."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from bench.faults.writers import write_session
from graphmem import Memory

SPACE = "story"
"""That of the format-1 fixture."""
ERASED = "Quixanthe"
IMPORT, MIGRATION = "import", "migration"
ERASURES = "erase an entity", "erase a space"

State = Counter[tuple[object, ...]]
_COMPARED = (
    *("text", "name", "value", "aliases", "operation", "outcome", "status", "revision"),
    *("embedder", "embeddedBy", "unembedded", "erasures", "importing", "oldFormat"),
)


class Hashing:
    """An embedder that needs no model."""

    def __init__(self, name: str) -> None:
        self.name = name

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return [list(zlib.crc32(f"{self.name}{text}".encode()).to_bytes(4)) for text in texts]


OLD, NEW = Hashing("old"), Hashing("new")

WRITES: dict[str, Callable[[Memory, Path], object]] = {
    "add": lambda memory, _: write_session(memory, 9),
    "remember": lambda memory, _: memory.remember(
        "The user once lived in Rome.",
        subject="user",
        predicate="residence",
        value="Rome",
        at="2020",
        key="late",
    ),
    ERASURES[0]: lambda memory, _: memory.erase(entity=ERASED, key="erase"),
    ERASURES[1]: lambda memory, _: memory.erase(everything=True, key="erase"),
    IMPORT: lambda memory, export: memory.import_(export),
    MIGRATION: lambda memory, _: None,  # Opening the store does it.
    "reindex": lambda memory, _: memory.reindex(NEW),
    "merge": lambda memory, _: memory.merge("Mimi", "Mia", key="merge"),
}
"""Each takes the memory, and an export of what `seed` writes."""


def seed(memory: Memory) -> None:
    memory.add("I own a tuba.", session_id="gone")
    memory.erase(session_id="gone")
    for number in range(4):
        write_session(memory, number)
        if number == 1:
            memory.add(f"I moved to {ERASED}. I like jazz.", session_id="secret")
        for name in "Mia", "Mimi":
            memory.remember(
                f"{name} sits at desk {number}.", subject=name, predicate="desk", value=f"{number}"
            )


def small_batches() -> ExitStack:
    """Makes an import, a migration and a reindex take several transactions, as large ones do."""
    stack = ExitStack()
    stack.enter_context(patch("graphmem.ledger.importing._RECORDS_A_TRANSACTION", 30))
    stack.enter_context(patch("graphmem.ledger.upgrade._FACTS_A_TRANSACTION", 8))
    stack.enter_context(patch("graphmem.store.paging._MOST_REVISIONS", 4))
    return stack


def state(memory: Memory) -> State:
    """Every node of the space, less the ids and times, which differ from run to run."""
    rows = memory.cypher("MATCH (n {space: $space}) RETURN labels(n) AS label, properties(n) AS n")
    return Counter(
        (*row["label"], *(str(row["n"].get(name) or "") for name in _COMPARED))
        for row in rows
        if row["label"] != ["Space"] or row["n"].get("revision") or row["n"].get("importing")
    )
