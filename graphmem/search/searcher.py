"""Search, context and profile over any space, for every thread of a `Memory`."""

import itertools
import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from graphmem import limits
from graphmem.errors import ConfigError, ModelError
from graphmem.language.words import terms
from graphmem.model import Context, Fact, Hit, Metadata
from graphmem.protocols import Embedder
from graphmem.providers import embedders
from graphmem.query.scope import Scope
from graphmem.search.cache import IndexCache
from graphmem.search.context import Composer
from graphmem.search.meaning import Meaning
from graphmem.search.profile import profile
from graphmem.search.question import Question
from graphmem.search.ranking import Ranking
from graphmem.search.related import nearest
from graphmem.search.results import Result, Results, each_once, fact_at, hit, with_chains
from graphmem.search.signals import Signals
from graphmem.search.visible import Visible
from graphmem.search.walk import Chains, Walk
from graphmem.store.base import Store

_RERANKED = 30
_RERANKER_WEIGHT = 0.15
"""What one standard deviation of the reranker's scores adds."""
_log = logging.getLogger("graphmem")


class Searcher:
    def __init__(
        self,
        embedder: Embedder | None,
        reranker: str | None = None,
        *,
        signals: Signals | None = None,
    ) -> None:
        self.signals = signals or Signals()
        self._embedder = embedder
        self._reranker = embedders.load_reranker(reranker) if reranker else None
        self._indexes = IndexCache()
        self.own_writes = self._indexes.own_writes
        self._meanings: dict[str, Meaning] = {}
        self._warned: set[str] = set()

    def search(
        self,
        scope: Scope,
        query: str,
        *,
        limit: int = 10,
        history: bool = False,
        where: Metadata | None = None,
        relevant_only: bool = False,
    ) -> list[Hit]:
        """The best facts and passages. A query with nothing in it finds nothing."""
        question = self._question(scope, query)
        with self._indexes.open(scope) as everything:
            self._indexes.expect(scope, history)
            question = question.at(_local(scope, everything).valid_at)
            view = everything.narrowed(where)
            ranking = Ranking(view, question, history, self.signals)
            direct = Results(ranking, history, relevant_only)
            results = self._results(direct, ranking, question, history, max(1, limit * 2 // 3))
            best = itertools.islice(each_once(results), min(limit, view.index.items.size))
            return [hit(view, result, scope.valid_at, history) for result in best]

    def context(
        self,
        scope: Scope,
        query: str,
        *,
        budget: int = 2000,
        session_id: str | None = None,
        history: bool | None = None,
        where: Metadata | None = None,
        standing: bool = True,
        without: Collection[str] = (),
    ) -> Context:
        """Prompt-ready text. `without` names facts to treat as absent."""
        question = self._question(scope, query)
        with self._indexes.open(scope) as everything:
            scope = _local(scope, everything)
            question = question.at(scope.valid_at)
            history = question.is_about_the_past if history is None else history
            self._indexes.expect(scope, history)
            ranking = Ranking(everything.narrowed(where, without), question, history, self.signals)
            composer = Composer(ranking, scope, budget, history)
            if standing:
                composer.add_standing()
            if session_id is not None:
                composer.add_conversation(session_id)
            composer.add_handoffs(unassigned=question.names_no_topic or "handoff" in terms(query))
            results = Results(ranking, history, relevant_only=True)
            composer.add_results(self._results(results, ranking, question, history))
            return composer.finish()

    def profile(self, scope: Scope, *, budget: int = 1000, subject: str = "user") -> Context:
        with self._indexes.open(scope) as view:
            return profile(view, _local(scope, view), subject, budget)

    def related(
        self, scope: Scope, texts: Iterable[str], stored: Mapping[str, str], *, limit: int
    ) -> list[Fact]:
        """The facts nearest to some texts, for an extractor. `stored` may have their vectors."""
        questions = [self._question(scope, text[-limits.QUERY_CHARS :], stored) for text in texts]
        with self._indexes.open(scope) as view:
            return [fact_at(view, row, scope.valid_at) for row in nearest(view, questions, limit)]

    def refresh(self, scope: Scope) -> None:
        """After a write: keep the index's upkeep off the search that comes next."""
        self._indexes.refresh(scope)

    def drop(self, store: Store, space: str) -> None:
        """After an erasure: keep nothing of the space, in memory or on disk."""
        self._indexes.drop(store, space)
        self._meanings = {}

    def close(self) -> None:
        """Save what is worth saving. Call it before the store closes."""
        self._indexes.close()

    def _question(self, scope: Scope, query: str, stored: Mapping[str, str] = {}) -> Question:
        question = Question(query, scope.valid_at)
        if query.strip() and (meaning := self._meaning(scope)):
            try:
                question.embedded = meaning.query(question.topic, stored.get(question.topic))
            except ModelError as error:
                self._warn("searching by words alone", error)
        return question

    def _meaning(self, scope: Scope) -> Meaning | None:
        """That of the model which made the spaces' vectors, if this is its embedder."""
        embedder, known = self._embedder, self._meanings
        made_by = {head.embedder: head.id for head in scope.heads if head.embedder}
        recorded = next(iter(made_by), None)
        if not (recorded and embedder and embedders.can_serve(embedder, recorded)):
            return None
        if len(made_by) > 1:
            each = ", ".join(f"{space!r} by {name}" for name, space in made_by.items())
            raise ConfigError(f"the spaces are embedded differently ({each}): reindex one of them")
        if recorded not in known:
            known[recorded] = Meaning(embedders.for_space(embedder, recorded))
        return known[recorded]

    def _results(
        self,
        direct: Iterable[Result],
        ranking: Ranking,
        question: Question,
        history: bool,
        most_chains: int | None = None,
    ) -> Iterable[Result]:
        """The ranked results, and the chains of facts that the walk finds."""
        meaning = question.embedded.meaning if question.embedded else None
        chains = Walk(ranking, question, meaning).chains() if self.signals.walk else Chains()
        chains = chains._replace(facts=chains.facts[:most_chains])
        return with_chains(ranking, self._reranked(direct, ranking, question, history), chains)

    def _reranked(
        self, results: Iterable[Result], ranking: Ranking, question: Question, history: bool
    ) -> Iterable[Result]:
        if self._reranker is None:
            return results
        rest = iter(results)
        best = list(itertools.islice(rest, _RERANKED))
        texts = [
            result.passage.text(history, as_source=True)
            if result.passage
            else ranking.view.index.fact(result.fact or 0).text
            for result in best
        ]
        try:
            scores = np.array(self._reranker.score(question.text, texts) if best else [0.0])
        except ModelError as error:
            self._warn("searching without the reranker", error)
        else:
            for result, score in zip(best, scores - scores.min(), strict=False):
                result.score += _RERANKER_WEIGHT * float(score / (scores.std() or 1))
        return itertools.chain(sorted(best, key=lambda result: -result.score), rest)

    def _warn(self, consequence: str, error: ModelError) -> None:
        if consequence not in self._warned:
            self._warned.add(consequence)
            _log.warning("%s; %s", error, consequence)


def _local(scope: Scope, view: Visible) -> Scope:
    """A reader who gave no time is taken to be in the zone of the latest turn."""
    if scope.has_zone:
        return scope
    return replace(scope, valid_at=scope.valid_at.astimezone(view.zone))
