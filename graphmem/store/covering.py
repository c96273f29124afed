"""Which Edges a fact supports, whether it opened them or only restates them."""

from collections.abc import Iterable

from graphmem.store.records import EdgeRecord, FactRecord


def covering(fact: FactRecord, edges: Iterable[EdgeRecord]) -> list[EdgeRecord]:
    """Of the Edges with the fact's slot and value, those that it opened or vouches for.

    None of them means that it never holds: it was corrected, retracted or beaten outright.
    """
    edges = sorted(edges, key=lambda edge: edge.valid_from)
    if own := [edge for edge in edges if edge.fact_id == fact.id]:
        return own
    if fact.action != "assert":
        return []
    start = fact.stated_from or fact.document_date
    if fact.stated_to:
        return [e for e in edges if start < e.valid_to and e.valid_from < fact.stated_to]
    reach = max(start, fact.document_date) if fact.ongoing else start
    return [e for e in edges if start < e.valid_to and e.valid_from <= reach]
