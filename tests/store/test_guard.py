"""The read-only guard and Cypher 25."""

import pytest

from graphmem import InputError, Memory
from graphmem.store.guard import check_read_only


def test_the_embedded_store_runs_let_and_list_functions(embedded_folder):
    """Neo4j 5 has no Cypher 25."""
    query = "LET xs = coll.sort([3, 1, 2]) RETURN coll.remove(coll.insert(xs, 0, 9), 1) AS xs"
    with Memory(embedded_folder, embedder=False) as memory:
        assert memory.cypher(query) == [{"xs": [9, 2, 3]}]


@pytest.mark.parametrize(
    "opening",
    [
        "LET x = string.join(['a'], '')",
        "CYPHER 25 LET x = uuid.mostSignificantBits(uuid())",
        "FOR x IN coll.distinct([1]) FILTER x > 0",
        "FILTER true",
        "WHEN false THEN RETURN 0 AS one ELSE",
        "{ RETURN 0 AS one } UNION",
        "LET x = 1 RETURN x NEXT",
    ],
)
def test_what_follows_a_new_opening_must_still_only_read(opening):
    check_read_only(f"{opening} RETURN 1 AS one")
    for rest, cause in [
        ("CREATE (:Fact)", "CREATE writes"),
        ("CALL coll.sort([1])", "procedure coll.sort"),
        ("RETURN apoc.coll.sort([1])", "function apoc.coll.sort"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_read_only(f"{opening} {rest}")
