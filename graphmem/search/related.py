"""The known facts that an extractor is shown beside new turns."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from graphmem.search.index import CLAIM
from graphmem.search.question import Question
from graphmem.search.ranking import Ranking
from graphmem.search.signals import Signals
from graphmem.search.visible import CURRENT, UPCOMING, Visible


def nearest(view: Visible, questions: Iterable[Question], limit: int) -> list[int]:
    """The rows of current and scheduled facts, from each question in turn, in their latest words.

    One search for all the turns would miss an aside.
    """
    unwanted = (view.index.items["sort"] != CLAIM) | ~np.isin(view.standing, (CURRENT, UPCOMING))

    def ranked(question: Question) -> Iterator[int]:
        ranking = Ranking(view, question, False, Signals(session=0, period=0, neighbours=0))
        ranking.score[unwanted] = -np.inf
        return _each_value_once(view, ranking.best_first())

    in_turn = chain.from_iterable(zip_longest(*map(ranked, questions)))
    rows = _each_value_once(view, (row for row in in_turn if row is not None))
    return list(map(view.wording, islice(rows, limit)))


def _each_value_once(view: Visible, rows: Iterable[int]) -> Iterator[int]:
    seen = set()
    for row in rows:
        if (edge := view.edge[row]) not in seen:
            seen.add(edge)
            yield row
