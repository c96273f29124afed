"""From ranked rows to results: each value once, and each fact with its passage."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

from graphmem.language.words import terms
from graphmem.model import Fact, Hit
from graphmem.query.status import present
from graphmem.search import passages
from graphmem.search.index import CLAIM, NONE, SUMMARY
from graphmem.search.passages import GAP, Passage
from graphmem.search.ranking import Ranking
from graphmem.search.visible import Visible
from graphmem.search.walk import Chains
from graphmem.store.records import ChunkRecord

_BEST, _NEAR_THE_BEST = 3, 12
_AS_GOOD = 0.7
"""A fact stands for its passage if it has this share of the passage's relevance."""


@dataclass
class Result:
    """A fact, a passage, or a fact with its passage: rows of the index."""

    score: float
    fact: int | None
    chunk: int | None
    passage: Passage | None
    path: Sequence[int] = ()
    """The facts that a walk followed to reach this one."""


def fact_at(view: Visible, row: int, valid_at: datetime) -> Fact:
    index, record = view.index, view.index.fact(row)
    if record.passage is not None or record.record:
        record = record.model_copy(update=view.editions.as_published(row, is_fact=True))
    if (edge := view.edge.item(row)) == NONE:
        return present(record, None, valid_at, view.outcome(row))
    if (opener := index.edges["fact"].item(edge)) != row:
        record = record.filled_from(index.fact(opener))
    return present(record, index.edge(edge), valid_at)


def fact_result(view: Visible, row: int, score: float = 0.0) -> Result:
    chunk = view.index.items["chunk"].item(row)
    if chunk == NONE:
        return Result(score, row, None, None)
    return Result(score, row, chunk, passages.read(view, chunk))


def hit(view: Visible, result: Result, valid_at: datetime, history: bool) -> Hit:
    passage, row = result.passage, result.fact
    score = round(result.score, 5)
    if row is None:
        assert passage is not None
        text, record = passage.text(history), passage.record
        return Hit(
            text=text,
            score=score,
            source=text,
            space=record.space,
            source_id=record.id,
            speaker=record.speaker if isinstance(record, ChunkRecord) else None,
            session_id=record.session_id,
            document_date=record.document_date,
            metadata=json.loads(record.metadata),
        )
    fact = fact_at(view, row, valid_at)
    return Hit(
        text=fact.text,
        score=score,
        fact=fact,
        source=(passage.text(history, as_source=True) or None) if passage else None,
        space=fact.space,
        source_id=passage.record.id if passage else None,
        speaker=fact.speaker,
        session_id=fact.session_id,
        document_date=fact.document_date,
        metadata=fact.metadata,
        version=view.version(row),
        path=[fact_at(view, step, valid_at) for step in result.path],
    )


def with_chains(ranking: Ranking, results: Iterable[Result], chains: Chains) -> Iterator[Result]:
    """The ends of the chains come first if they lead.

    Otherwise they follow the best results, and those near the best that replace a value which the
    question names: a walk over what holds now cannot find these.
    """
    rest = iter(results)
    best = list(islice(rest, _NEAR_THE_BEST if chains.facts else 0))
    before = [r for n, r in enumerate(best) if n < _BEST or r.fact in ranking.successors]
    before = [] if chains.lead else before
    after = [result for result in best if not any(result is other for other in before)]
    score = before[-1].score if before else best[0].score if best else 0.0
    yield from before
    for *path, last in chains.facts:
        yield replace(fact_result(ranking.view, last, score), path=path)
    yield from (replace(result, score=min(result.score, score)) for result in after)
    yield from rest


def each_once(results: Iterable[Result]) -> Iterator[Result]:
    """A fact may be both the end of a chain and a direct result."""
    seen = set()
    for result in results:
        if result.fact is None or result.fact not in seen:
            seen.add(result.fact)
            yield result


class Results:
    """Iterates over a ranking's results, best first."""

    def __init__(self, ranking: Ranking, history: bool, relevant_only: bool = False) -> None:
        self._ranking = ranking
        self._view = ranking.view
        self._history = history
        self._relevant_only = relevant_only
        self._values: set[int] = set()
        self._rows: set[int | None] = set()

    def __iter__(self) -> Iterator[Result]:
        sorts = self._view.index.items["sort"].data
        for row in self._ranking.best_first(self._relevant_only):
            if sorts[row] == SUMMARY or row in self._rows:
                continue
            find = self._of_fact if sorts[row] >= CLAIM else self._of_passage
            for result in find(row, self._ranking.score.item(row)):
                if result.fact is not None:
                    self._values.add(self._value(result.fact))
                self._rows |= {result.fact, result.chunk}
                yield result

    def _value(self, row: int) -> int:
        """The same number for a fact and its restatements."""
        edge = self._view.edge.item(row)
        return row if edge == NONE else self._view.index.edges["fact"].item(edge)

    def _of_fact(self, row: int, score: float) -> Iterator[Result]:
        """The fact in its latest words; then in these, if nothing else has what was asked for."""
        view, shown = self._view, self._view.wording(row)
        if self._value(row) not in self._values:
            yield fact_result(view, shown, score)
        if shown != row and view.index.items["chunk"][row] == NONE:
            earlier, latest = view.index.fact(row), view.index.fact(shown)
            asked = self._ranking.weights.keys() & terms(earlier.text)
            if earlier.rank < latest.rank and asked - set(terms(latest.text)):
                yield Result(score, row, None, None)

    def _of_passage(self, row: int, score: float) -> Iterator[Result]:
        """The passage, under the fact that says the same if there is one."""
        ranking, passage = self._ranking, passages.read(self._view, row)
        if passage.stale and not self._still_matches(passage):
            return
        facts = []
        for fact in filter(ranking.is_eligible, self._view.facts_from(row)):
            if self._view.wording(fact) == fact:
                facts.append(fact)
            elif ranking.words[fact] or len(passage.sentences) == 1:
                yield from self._of_fact(fact, score)  # Its later words come first.
        fresh = [fact for fact in facts if self._value(fact) not in self._values]
        if facts and len(passage.sentences) <= len(facts) and not fresh:
            return  # It only restates what is already there.
        best = max(fresh, key=lambda fact: ranking.own[fact], default=None)
        if best is not None and (
            len(passage.sentences) == 1
            or ranking.own[best] >= _AS_GOOD * ranking.own[row]
            or ranking.words[best] >= ranking.words[row] > 0
        ):
            yield Result(score, best, row, passage)
        else:
            yield Result(score, None, row, passage)

    def _still_matches(self, passage: Passage) -> bool:
        """Whether what made a passage rank is still there once its stale clauses are gone."""
        kept = "".join(piece for piece in passage.pieces(self._history) if piece != GAP)
        asked = self._ranking.weights.keys()
        if asked & terms(passage.record.text):
            return bool(asked & terms(kept))
        return 2 * len(kept) >= len(passage.record.text)
