"""Scores every item in a view against a question. The search is exact: nothing is sampled."""

from collections.abc import Iterator

import numpy as np

from graphmem.model import Period
from graphmem.search.corpus import Corpus
from graphmem.search.index import CLAIM, NONE, TURN
from graphmem.search.measures import cosines_with, idf, saturated
from graphmem.search.question import Question
from graphmem.search.signals import Signals
from graphmem.search.tables import DAY, Array, micros
from graphmem.search.visible import PAST, UPCOMING, Visible

_SLACK = 2 * DAY
"""People are vague about dates: a period's pull falls by e over this distance."""
_PARTLY, _NEARBY = 0.7, 0.6
"""The pull on an item that is in a period only in some sense, and the most on one outside it."""
_SOON = 30 * DAY
"""A plan that is so far off has lost a quarter of its pull."""
_RELATED = 0.2
"""Below this cosine, and with no word in common, an item has nothing to do with the question."""
_LINKED = 10
"""How many of the best items pass their score to their neighbours."""
_LAST_TURNS = 4
_OUT = np.float32(-np.inf)


class Ranking:
    """`score` has an entry for each item: minus infinity for one that may not be a result."""

    def __init__(self, view: Visible, question: Question, history: bool, signals: Signals) -> None:
        self.view, self.question, self.signals = view, question, signals
        self._index = view.index
        self._corpus = corpus = view.corpus(history)
        self.weights: dict[str, float] = {}
        """How telling each of the question's words is."""
        self.words, session_words = self._by_words(question, corpus)
        query = question.embedded if signals.meaning and corpus.has_vectors else None
        cosines = cosines_with(query, view.index, slice(None))
        self._cosine = None if cosines is None else self._nearest(cosines)

        own = np.float32(signals.words) * self.words
        session = signals.words * session_words
        if cosines is not None and self._cosine is not None and question.embedded:
            own += np.float32(signals.meaning) * self._cosine
            session += signals.meaning * corpus.centres.cosines(cosines, question.embedded.shared)
        score = own.copy()
        if signals.session:
            # A fact that was stated on its own is a session of one.
            around = session.astype(np.float32).take(corpus.session)
            score += np.float32(signals.session) * np.where(corpus.alone, own, around)
        self._named: Array = np.zeros(len(score), np.bool_)
        """The items that the question points to by their time or by a link."""
        if question.periods:
            near = np.max([self._by_period(period) for period in question.periods[:4]], axis=0)
            score += np.float32(signals.period) * near
            self._named = near >= _PARTLY
            if not question.is_about_the_past and self._cosine is not None:
                self._named &= self._starts() > 0  # "today" is often said in passing.
        elif question.is_about_plans:
            self._raise_plans(score, micros(question.asked_at))
        if question.is_about_the_last_words:
            self._raise_last_words(score)
        items = self._index.items
        score += np.float32(signals.firsthand) * items["firsthand"]
        if question.is_in_the_first_person:
            score -= np.float32(2 * signals.firsthand) * (items["of_another"] | view.shared)
        if self._cosine is None:
            score[(self.words == 0) & ~self._named] = _OUT
        score[view.editions.titles] = _OUT  # A title is shown with its passages.
        self.successors: set[int] = set()
        """The facts that were raised because the question matches what they replaced."""
        self.own = own
        self.score: Array = np.where(corpus.eligible, score, _OUT)
        if signals.neighbours and corpus.sessions:
            self._raise_answers(signals.neighbours)
        if signals.links:
            self._follow_links(score, signals.links, history)

    @property
    def eligible(self) -> Array:
        return self._corpus.eligible

    def best_facts(self, count: int) -> list[int]:
        """The facts among so many of the best items, and those drawn from the others."""
        rows = self._top(self.score, count)[:count].tolist()
        sorts = self._index.items["sort"]
        found = ([row] if sorts[row] == CLAIM else self.view.facts_from(row) for row in rows)
        return [fact for facts in found for fact in facts if self.is_eligible(fact)]

    def is_eligible(self, row: int) -> bool:
        return bool(self._corpus.eligible[row])

    def is_relevant(self, rows: int | Array | slice) -> Array:
        """Whether items have anything to do with the question, however well they rank."""
        near = self._cosine is not None and self._cosine[rows] >= _RELATED
        relevant: Array = near | (self.words[rows] > 0) | self._named[rows]
        return relevant

    def is_named(self, row: int) -> bool:
        return bool(self._named[row])

    def best_first(self, relevant_only: bool = False) -> Iterator[int]:
        """Rows by score; among equals, the most important, the latest said, the latest stored."""
        score = (
            np.where(self.is_relevant(slice(None)), self.score, _OUT)
            if relevant_only
            else self.score
        )
        done, size = 0, 64
        while len(rows := self._top(score, size)) > done:
            yield from rows[done:].tolist()
            done, size = len(rows), 8 * len(rows)

    def _top(self, score: Array, count: int) -> Array:
        rows = _highest(score, count)
        items = self._index.items
        order = np.lexsort((rows, items["said"][rows], items["weight"][rows], score[rows]))
        top: Array = rows[order[::-1]]
        return top

    def _by_words(self, question: Question, corpus: Corpus) -> tuple[Array, Array]:
        """BM25 of each item and of each session, as shares of the question's whole weight."""
        index = self._index
        items, sessions = np.zeros(index.items.size, np.float32), np.zeros(len(index.sessions))
        session_weight = 0.0
        for term in question.terms:
            rows, counts = self.view.editions.under_titles(*index.with_term(term))
            holders = int(np.count_nonzero(corpus.eligible[rows]))
            if not holders and not (self.view.standing[rows] == PAST).any():
                continue
            weight = self.weights[term] = idf(holders, corpus.size)
            items[rows] += saturated(weight, counts, index.items["length"][rows], corpus.length)
            within = np.bincount(corpus.session[rows], counts * corpus.voice[rows], len(sessions))
            if len(holding := within.nonzero()[0]):
                weight = idf(len(holding), corpus.sessions)
                lengths = corpus.session_lengths[holding]
                sessions[holding] += saturated(
                    weight, within[holding], lengths, corpus.session_length
                )
                session_weight += weight
        items /= np.float32(sum(self.weights.values()) or 1)
        return items, sessions / (session_weight or 1)

    def _nearest(self, cosines: Array) -> Array:
        """For each item, the best cosine among its vectors."""
        index = self._index
        cosine = np.zeros(index.items.size, np.float32)
        np.maximum.at(cosine, index.vectors["row"], cosines)
        # A long reply has no vector: it is taken to be about what it answers.
        replies = self._corpus.unembedded_replies
        cosine[replies] = cosine[index.items["prompt"][replies]]
        # A passage is embedded without its title, which may say what it is about.
        titled, titles = self.view.editions.titled, self.view.editions.titles
        cosine[titled] += (cosine[titles] - cosine[titled]).clip(0) / 2
        return cosine

    def _by_period(self, period: Period) -> Array:
        """1 for what happened in the period or, having no date of its own, was said in it."""
        items = self._index.items
        first, last = micros(period.start), micros(period.end)
        near = _nearness(np.maximum(first - items["said"], items["said"] + 1 - last))
        dated = items["event_end"].nonzero()[0]
        starts, ends = items["event_start"][dated], items["event_end"][dated]
        happened = _nearness(np.maximum(first + 1 - ends, starts + 1 - last))
        happened[ends - starts > 2 * (last - first)] *= _PARTLY  # "in 2024" is hardly "today".
        # A passage is about the time of its events.
        chunks = items["chunk"][dated]
        told = (chunks != NONE) & self._corpus.eligible[dated]
        rows = np.concatenate((dated, chunks[told]))
        near[rows] *= _PARTLY
        np.maximum.at(near, rows, np.concatenate((happened, happened[told])))
        return near

    def _starts(self) -> Array:
        """When each event or scheduled change begins; 0 for other items."""
        starts: Array = self._index.items["event_start"].copy()
        scheduled = (self.view.standing == UPCOMING).nonzero()[0]
        starts[scheduled] = self._index.edges["start"][self.view.edge[scheduled]]
        return starts

    def _raise_plans(self, score: Array, now: int) -> None:
        """Nothing in "What's coming up?" resembles its answer: what lies ahead, the next first."""
        items, starts = self._index.items, self._starts()
        # "I ran today" and "I moved this year" are over, though their periods are not.
        rows = (
            (starts > items["said"]) & (np.maximum(starts, items["event_end"]) > now)
        ).nonzero()[0]
        wait = (starts[rows] - now).clip(0)
        score[rows] += self.signals.period * (1 + _SOON / (_SOON + wait))
        self._named[rows] = True

    def _raise_last_words(self, score: Array) -> None:
        """Nothing in "What did I just say?" resembles its answer: the latest turns come first."""
        items = self._index.items
        rows = (self._corpus.eligible & self.view.own_turns).nonzero()[0]
        rows = rows[np.argsort(items["said"][rows], kind="stable")[-_LAST_TURNS:]]
        score[rows] += np.linspace(1, 2, len(rows), dtype=np.float32)
        self._named[rows] = True

    def _raise_answers(self, share: float) -> None:
        """Between people, one turn names a subject and the next says "it" of it."""
        items = self._index.items
        rows = self._top(self.score, _LINKED)[:_LINKED]
        rows = rows[(items["sort"][rows] == TURN) & ~items["document"][rows]]
        for row in rows.tolist():
            same = (self._corpus.session == items["session"][row]).nonzero()[0]
            after = same[items["position"][same] == items["position"][row] + 1]
            after = after[items["sort"][after] == TURN]
            self.score[after] += share * (self.own[row] - self.own[after]).clip(0)

    def _follow_links(self, unfiltered: Array, share: float, history: bool) -> None:
        """Asking after an old value finds the new one, and a fact brings its neighbours."""
        passed: list[tuple[int, int]] = []
        replaced = self._corpus.replaced
        if len(replaced):
            replaced = replaced[_highest(unfiltered[replaced], _LINKED)]
            best = np.argsort(-unfiltered[replaced], kind="stable")[:_LINKED]
            heirs = ((row, self.view.heir(row)) for row in replaced[best].tolist())
            passed += [(row, heir) for row, heir in heirs if heir is not None]
            self.successors = {heir for _, heir in passed}
        if self._index.links.size:
            for row in self._top(self.score, _LINKED).tolist():
                passed += [(row, other) for other in self.view.linked(row)]
        for row, other in passed:
            if self._corpus.eligible[other] and self.is_relevant(row) and unfiltered[row] > _OUT:
                self.score[other] = max(self.score[other], share * unfiltered[row])
                self._named[other] = True


def _highest(score: Array, count: int) -> Array:
    """Where the `count` highest scores are, and any that tie with them, in no order."""
    floor = np.partition(score, -count)[-count] if count < len(score) else _OUT
    return (score >= floor if floor > _OUT else score > _OUT).nonzero()[0]


def _nearness(gaps: Array) -> Array:
    """1 within a period, and from a step below that, less with the distance from it."""
    outside = _NEARBY * np.exp(gaps.clip(0, 50 * _SLACK).astype(np.float32) / np.float32(-_SLACK))
    return np.where(gaps > 0, outside, np.float32(1))
