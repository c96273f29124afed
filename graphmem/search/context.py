"""Chooses what goes into a context: the open conversation, summaries, and facts with passages."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from graphmem.kinds import PERSONAL_KINDS
from graphmem.language.sentences import sentences
from graphmem.model import Context, Fact
from graphmem.query.scope import Scope
from graphmem.search import passages
from graphmem.search.index import CLAIM, REPLY, SUMMARY
from graphmem.search.passages import Passage, trimmed
from graphmem.search.ranking import Ranking
from graphmem.search.render import Page, fact_line, marking_rejected, rejected_options, weekday
from graphmem.search.results import Result, fact_at, fact_result, hit
from graphmem.search.visible import CURRENT, UPCOMING
from graphmem.store.records import ChunkRecord
from graphmem.text import normalise

# The most that each tier takes of the budget, while other things wait for room.
_CONVERSATION, _HANDOFFS, _SUMMARIES, _EXTRACTED_FACTS = 0.3, 0.25, 0.15, 0.15
_CHAINS = "Linked facts"
_PASSAGE_CHARS = 600
_BEST = 3
"""So many of the best results may be longer."""
_NEARLY_FULL, _MISSES = 200, 8
"""The page is full when fewer tokens are left, and so many results in a row do not fit."""


class Composer:
    """Fills one context."""

    def __init__(self, ranking: Ranking, scope: Scope, budget: int, history: bool) -> None:
        self._ranking = ranking
        self._view = ranking.view
        self._scope = scope
        self._budget = budget
        self._history = history
        self._page = Page(budget, scope.valid_at, scope.known_at)
        self._shown: set[object] = set()
        self._chained: set[int] = set()
        self._rejected: dict[int, list[str]] = {}

    def add_conversation(self, session_id: str) -> None:
        """The latest turns of the open conversation."""
        view, index = self._view, self._view.index
        items = index.items
        mine = (items["session_id"] == index.names.get(session_id, -1)) & (items["sort"] <= REPLY)
        rows = (mine & (view.standing == CURRENT)).nonzero()[0]
        room = self._budget * _CONVERSATION
        for row in rows[::-1].tolist():
            passage = passages.read(view, row)
            if not passage.pieces(self._history):
                continue
            heading = f"This conversation, {self._date(row, passage)}"
            order = passage.record.document_date
            limit = 2 * _PASSAGE_CHARS
            result = Result(0.0, None, row, passage)
            if not (cost := self._quote(heading, (3, order), result, limit, room)):
                break
            room -= cost
            if len(passage.record.text) <= limit:
                self._is_new(row, _said(passage))

    def add_handoffs(self, *, unassigned: bool) -> None:
        """The reader's open handoffs, then if wanted a few that are for anyone, best first."""
        view, items = self._view, self._view.index.items
        handoffs = (items["sort"] == CLAIM) & (items["kind"] == view.index.names.get("handoff", -1))
        rows = (handoffs & (view.standing == CURRENT)).nonzero()[0]
        own, for_anyone = [], []
        for row in rows[np.lexsort((rows, self._ranking.own[rows]))[::-1]].tolist():
            fact, reader = view.index.fact(row), self._scope.reader
            holder = fact.taken_by or fact.recipient
            if not holder or not reader:
                for_anyone.append(row)
            elif normalise(holder) == normalise(reader):
                own.append(row)
        room = self._budget * _HANDOFFS
        for row in own + (for_anyone[:_BEST] if unassigned else []):
            result = fact_result(view, view.wording(row), float(self._ranking.own[row]))
            if (cost := self._add_fact(result, room)) == 0:
                break
            room -= cost or 0

    def add_results(self, results: Iterable[Result]) -> None:
        """Facts, each followed by its passage, and the summaries of the best sessions."""
        fact_room, summary_room = self._budget * _EXTRACTED_FACTS, self._budget * _SUMMARIES
        reply_room = self._budget * (1 - self._ranking.signals.reserve)
        waiting: list[Result] = []
        replies: list[Result] = []
        misses = 0
        for rank, result in enumerate(results):
            before = self._page.left
            if result.path:
                self._add_chain(result)
                continue
            if result.fact is not None:
                # Where its passage is shown too, a plain fact adds little but its dates.
                if result.passage and fact_room <= 0 and self._is_plain(result.fact):
                    waiting.append(result)
                elif (cost := self._add_fact(result)) and result.passage:
                    fact_room -= cost
            if result.passage and result.chunk is not None:
                # Replies are long, and mostly repeat or embroider what they were told.
                is_reply = self._view.index.items["sort"][result.chunk] == REPLY
                if is_reply and rank >= _BEST and reply_room <= 0:
                    replies.append(result)
                else:
                    limit = _PASSAGE_CHARS * (2 if rank < _BEST else 1)
                    reply_room -= self._add_passage(result, limit) * is_reply
                session = self._view.index.items["session"][result.chunk]
                summary_room -= self._add_summary(self._view.summary_of(session), summary_room)
            misses = (
                misses + 1 if self._page.left == before and self._page.left < _NEARLY_FULL else 0
            )
            if misses == _MISSES or rank > self._budget:
                break
        for row in itertools.islice(self._matching_summaries(), _BEST):
            summary_room -= self._add_summary(row, summary_room)
        for result in replies:
            if self._page.left < _NEARLY_FULL:
                break
            self._add_passage(result, _PASSAGE_CHARS)
        for result in waiting:
            self._add_fact(result)

    def finish(self) -> Context:
        return self._page.finish()

    def _is_plain(self, row: int) -> bool:
        index = self._view.index
        kinds = [index.names.get(kind) for kind in PERSONAL_KINDS]
        return bool(index.items["kind"][row] in kinds and self._view.standing[row] != UPCOMING)

    def _is_new(self, *keys: object) -> bool:
        new = self._shown.isdisjoint(keys)
        self._shown.update(keys)
        return new

    def _add_fact(self, result: Result, at_most: float = math.inf) -> int | None:
        """What the fact cost: 0 if it does not fit, None if it is there already."""
        found = hit(self._view, result, self._scope.valid_at, self._history)
        fact = found.fact
        assert fact is not None and result.fact is not None
        key = normalise(fact.text), fact.subject, fact.value, fact.status, *fact.event_dates
        if key in self._shown or result.fact in self._chained:
            return None
        open_handoff = fact.kind == "handoff" and fact.status == "current"
        heading, section = ("Open handoffs", (-1,)) if open_handoff else ("Facts", (0,))
        for limit in (self._budget, self._budget // 4):
            line = fact_line(
                self._shortened(fact, limit), self._view.index.fact(result.fact).utc_offset
            )
            if cost := self._page.add(heading, line, found, section=section, at_most=at_most):
                self._shown.add(key)
                return cost
        return 0

    def _add_chain(self, end: Result) -> None:
        """A chain goes in whole and in order, or not at all. Only its last fact has its dates."""
        view, rows = self._view, [*end.path, end.fact or 0]
        lines = {}
        for hops, row in enumerate(rows):
            if row not in self._chained:
                step = replace(fact_result(view, row, end.score), path=rows[:hops])
                found = hit(view, step, self._scope.valid_at, self._history)
                assert found.fact is not None
                dated = fact_line(found.fact, view.index.fact(row).utc_offset)
                lines[row] = found, dated if row == end.fact or found.fact.valid_to else found.text
        if self._page.fits(_CHAINS, [line for _, line in lines.values()]):
            for row, (found, line) in lines.items():
                self._page.add(_CHAINS, line, found, section=(-0.5,))
                self._chained.add(row)

    def _shortened(self, fact: Fact, limit: int) -> Fact:
        if len(fact.text) <= limit:
            return fact
        text = trimmed(sentences(fact.text, limit), self._ranking.weights, limit)
        return fact.model_copy(update={"text": text})

    def _add_passage(self, result: Result, limit: int) -> int:
        passage, row = result.passage, result.chunk
        assert passage is not None and row is not None
        if not (passage.pieces(self._history) and self._is_new(row, _said(passage))):
            return 0
        section = 1, passage.record.document_date
        return self._quote(self._date(row, passage), section, result, limit)

    def _add_summary(self, row: int | None, room: float) -> int:
        if row is None or not self._is_new(row):
            return 0
        passage = passages.read(self._view, row)
        if not passage.pieces(self._history):
            return 0
        section, result = (1, passage.record.document_date), Result(0.0, None, row, passage)
        return self._quote(self._date(row, passage), section, result, _PASSAGE_CHARS, room)

    def _date(self, row: int, passage: Passage) -> str:
        """The day in the speaker's zone, which a summary takes from its session's first turn."""
        record, items = passage.record, self._view.index.items
        if isinstance(record, ChunkRecord):
            return weekday(record.document_date, record.utc_offset)
        turns = ((items["session"] == items["session"][row]) & (items["sort"] <= REPLY)).nonzero()[
            0
        ]
        offset = self._view.index.chunk(turns[0]).utc_offset if len(turns) else 0
        return weekday(record.document_date, offset)

    def _quote(
        self, heading: str, section: object, result: Result, limit: int, room: float = math.inf
    ) -> int:
        """Add a passage or a summary, cut to `limit` characters or else further."""
        passage, row = result.passage, result.chunk
        assert passage is not None and row is not None
        found, place = None, -1
        if isinstance(passage.record, ChunkRecord):
            bare = Result(result.score, None, row, passage)
            found, place = hit(self._view, bare, self._scope.valid_at, self._history), row
        pieces, rejected = passage.pieces(self._history), self._rejected_in(row)
        for chars in (limit, limit // 4):
            text = marking_rejected(trimmed(pieces, self._ranking.weights, chars), rejected)
            speaker = f"{_speaker(passage)}:"
            if cost := self._page.add(
                heading, speaker, found, quote=text, section=section, place=place, at_most=room
            ):
                return cost
        return 0

    def _rejected_in(self, row: int) -> list[str]:
        """The options that the decisions in force of a passage's session turned down."""
        view, items = self._view, self._view.index.items
        session = int(items["session"][row])
        if session not in self._rejected:
            rows = [fact for fact in view.facts_in(session) if view.standing[fact] == CURRENT]
            decisions = (
                fact_at(view, r, self._scope.valid_at) for r in rows if not self._is_plain(r)
            )
            self._rejected[session] = [name for d in decisions for name in rejected_options(d)]
        return self._rejected[session]

    def _matching_summaries(self) -> Iterable[int]:
        ranking = self._ranking
        rows = ((self._view.index.items["sort"] == SUMMARY) & (ranking.own > 0)).nonzero()[0]
        rows = rows[self._view.standing[rows] == CURRENT]
        best: list[int] = rows[np.argsort(-ranking.own[rows], kind="stable")].tolist()
        return best


def _speaker(passage: Passage) -> str:
    return passage.record.speaker if isinstance(passage.record, ChunkRecord) else "summary"


def _said(passage: Passage) -> tuple[str, str]:
    """The same for a passage and its repeats."""
    return _speaker(passage), normalise(passage.record.text)
