"""The known facts that an extractor is shown beside new turns.

A turn is compared with a bounded number of facts, so that a write costs no more in a large space:
those that have its words, the rarest first, and the latest about the user and about others.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from graphmem.search.index import CLAIM, NONE
from graphmem.search.measures import cosines_with, idf, saturated
from graphmem.search.question import Question
from graphmem.search.signals import Signals
from graphmem.search.tables import Array, join
from graphmem.search.visible import CURRENT, PAST, UPCOMING, Visible

_COMPARED = 10_000
"""How many come from each of those sources."""
_LINKED = 10


def nearest(view: Visible, questions: Iterable[Question], limit: int) -> list[int]:
    """The rows of current and scheduled facts, from each question in turn, in their latest words.

    One search for all the turns would miss an aside.
    """
    facts = _Facts(view)
    in_turn = chain.from_iterable(zip_longest(*map(facts.best_first, questions)))
    rows = _each_value_once(view, (row for row in in_turn if row is not None))
    return list(map(view.wording, islice(rows, limit)))


class _Facts:
    """Those that hold or will, and the replaced ones, whose words lead to what replaced them."""

    def __init__(self, view: Visible) -> None:
        self._view, items, standing = view, view.index.items, view.standing
        self._holds = (items["sort"] == CLAIM) & ((standing == CURRENT) | (standing == UPCOMING))
        self._wanted = self._holds | (standing == PAST) & (view.edge != NONE)
        self._count = int(np.count_nonzero(self._wanted))
        others = items["of_another"]
        latest = [(self._wanted & of).nonzero()[0][-_COMPARED:] for of in (others, ~others)]
        self._latest = np.concatenate(latest)
        mean = float(items["length"][self._latest].mean()) if self._count else 0
        self._usual_length = mean or 1
        self._by_term: dict[str, tuple[Array, Array]] = {}

    def best_first(self, question: Question) -> Iterator[int]:
        view, items, signals = self._view, self._view.index.items, Signals()
        holders, shares = self._by_words(question)
        rows, place = np.unique(np.concatenate((holders, self._latest)), return_inverse=True)
        words = np.bincount(place[: len(holders)], shares, len(rows))
        which, vectors = join(rows, view.index.vectors["row"])
        cosines = cosines_with(question.embedded, view.index, vectors)
        cosine = np.zeros(len(rows), np.float32)
        if cosines is not None:
            np.maximum.at(cosine, which, cosines)
        score = signals.meaning * cosine + signals.words * words
        if question.is_in_the_first_person:
            score -= 2 * signals.firsthand * items["of_another"][rows]
        if cosines is None:
            rows, score = rows[words > 0], score[words > 0]
        rows = rows[np.lexsort((rows, score))[::-1]]
        best = [[row, view.heir(row), *view.linked(row)] for row in rows[:_LINKED].tolist()]
        found = chain(*best, rows[_LINKED:])
        return _each_value_once(view, (int(r) for r in found if r is not None and self._holds[r]))

    def _by_words(self, question: Question) -> tuple[Array, Array]:
        """The facts that have each word, and its BM25 there as a share of all the words' weight.

        The common words share the room that the rare ones leave, and give their latest facts.
        """
        lengths = self._view.index.items["length"]
        found = sorted(map(self._with_term, question.terms), key=lambda found: len(found[0]))
        rows, shares, total, room = [np.zeros(0, np.intp)], [np.zeros(0)], 0.0, _COMPARED
        for words_left, (holders, counts) in zip(range(len(found), 0, -1), found, strict=True):
            if len(holders):
                weight, last = idf(len(holders), self._count), slice(-room // words_left, None)
                rows.append(holders[last])
                shares.append(
                    saturated(weight, counts[last], lengths[rows[-1]], self._usual_length)
                )
                total, room = total + weight, max(1, room - len(rows[-1]))
        return np.concatenate(rows), np.concatenate(shares) / (total or 1)

    def _with_term(self, term: str) -> tuple[Array, Array]:
        if term not in self._by_term:
            rows, counts = self._view.index.with_term(term)
            wanted = self._wanted[rows]
            self._by_term[term] = rows[wanted], counts[wanted]
        return self._by_term[term]


def _each_value_once(view: Visible, rows: Iterable[int]) -> Iterator[int]:
    seen = set()
    for row in rows:
        if (edge := view.edge[row]) not in seen:
            seen.add(edge)
            yield row
