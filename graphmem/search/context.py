"""Chooses what goes into a context: what always applies, the open conversation, and results."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

import numpy as np

from graphmem.kinds import PERSONAL_KINDS
from graphmem.language.sentences import sentences
from graphmem.language.words import terms
from graphmem.model import Context, Fact
from graphmem.query.scope import Scope
from graphmem.search import passages
from graphmem.search.index import CLAIM, NONE, REPLY, SUMMARY, TURN
from graphmem.search.novelty import adds_a_date, adds_words
from graphmem.search.passages import Passage, trimmed
from graphmem.search.ranking import Ranking
from graphmem.search.render import (
    NOTHING,
    REQUESTS,
    Conversation,
    Page,
    PageLine,
    day,
    fact_line,
    local,
    marking_rejected,
    rejected_options,
    weekday,
)
from graphmem.search.results import Result, fact_at, fact_result, hit
from graphmem.search.visible import CURRENT, UPCOMING
from graphmem.store.records import ChunkRecord
from graphmem.text import is_the_users, normalise

# The most that each tier takes of the budget, while other things wait for room.
_STANDING, _CONVERSATION, _HANDOFFS, _SUMMARIES = 0.3, 0.3, 0.25, 0.15
_CHAINS = "Linked facts"
_VITAL = np.float32(0.9)
"""A fact of this importance is shown whatever the question."""
_PASSAGE_CHARS = 600
_BEST, _GOOD, _DATED = 3, 5, 10
"""So many results may have twice that length, that length, and a fact for its date alone."""
_ANSWER_CHARS = 1.2
"""For each free token, the length of a reply that matches better than anything the user said."""
_ANSWER_LEAD = 1.2
"""How many times better."""
_LEAST_FLOOR, _MOST_FLOOR, _FLOOR_RISE = 0.2, 0.45, 0.7
"""A result needs a share of the best score, which rises with the share of the budget used."""
_REPLY_FLOOR = 0.75
"""The share that a reply needs, after the best few."""
_FIRST_TOKENS = 300
"""So much is filled with no floor: a question in two parts has a weaker second answer."""
_NEARLY_FULL, _MISSES = 200, 8
"""The page is full when fewer tokens are left, and so many results in a row do not fit."""


class Composer:
    """Fills one context."""

    def __init__(self, ranking: Ranking, scope: Scope, budget: int, history: bool) -> None:
        self._ranking = ranking
        self._view = ranking.view
        self._best = float(ranking.score.max(initial=0))
        self._scope = scope
        self._budget = budget
        self._history = history
        self._page = Page(budget, scope)
        self._shown: set[object] = set()
        self._chained: set[int] = set()
        self._said: dict[tuple[str, str], tuple[PageLine, set[datetime]]] = {}
        """For each speaker's words that are shown: their line, and when they were said."""
        self._times: dict[tuple[int, str], datetime] = {}
        """For each session and day, the time of the first passage that was chosen."""
        self._documents: dict[int, int] = {}
        """For each document's session, its rank by its best passage."""
        self._standing: set[int] = set()
        self._rejected: dict[int, list[str]] = {}

    def add_standing(self) -> None:
        """The person's constraints and most important facts, the most relevant first."""
        view, items, ranking = self._view, self._view.index.items, self._ranking
        kind, codes = items["kind"], view.index.names
        vital = (items["importance"] >= _VITAL) & (kind != codes.get("handoff", -1))
        always = vital | (kind == codes.get("constraint", -1))
        rows = (always & (items["sort"] == CLAIM) & (view.standing == CURRENT)).nonzero()[0]
        order = np.lexsort((rows, items["said"][rows], items["weight"][rows], ranking.own[rows]))
        room, misses, answered = min(self._budget * _STANDING, self._page.spare), 0, False
        self._standing = set(rows.tolist())
        for row in filter(self._may_always_apply, rows[order[::-1]].tolist()):
            shown = view.wording(row) if self._may_always_apply(view.wording(row)) else row
            self._standing.add(shown)
            cost = self._add_fact(fact_result(view, shown, float(ranking.own[row])), room)
            room -= cost or 0
            answered |= bool(cost and ranking.is_relevant(row))
            if (misses := misses + (cost == 0)) == _MISSES:
                break
        self._page.excuse = None if answered else NOTHING

    def add_conversation(self, session_id: str) -> None:
        """The latest turns of the open conversation."""
        view, index = self._view, self._view.index
        items = index.items
        mine = (items["session_id"] == index.names.get(session_id, -1)) & view.own_turns
        rows = (mine & (view.standing == CURRENT)).nonzero()[0]
        room = self._budget * _CONVERSATION
        for row in rows[::-1].tolist():
            passage = passages.read(view, row)
            if not passage.pieces(self._history):
                continue
            heading = f"This conversation, {weekday(self._time(row, passage))}"
            order = passage.record.document_date
            limit = 2 * _PASSAGE_CHARS
            result = Result(0.0, None, row, passage)
            if not (cost := self._quote(heading, (3, order), result, limit, room)):
                break
            room -= cost
            if len(passage.record.text) <= limit:
                self._note_shown(row, passage)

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
        """Passages, the facts that add to them, and the summaries of the best sessions."""
        view, items, words = self._view, self._view.index.items, self._ranking.words
        summary_room = self._budget * _SUMMARIES
        told = view.corpus(self._history).eligible & (items["sort"] != REPLY)
        to_beat = _ANSWER_LEAD * words.max(where=told, initial=0)
        replies: list[Result] = []
        ranks = itertools.count()
        for result in self._while_relevant(results):
            if result.path:
                self._add_chain(result)
                continue
            rank = next(ranks)
            if result.fact is not None and not self._passage_suffices(result, rank):
                self._add_fact(result)
                result = replace(result, fact=None)
            if (row := result.chunk) is None:
                continue
            if items["sort"][row] != REPLY or not self._ranking.signals.reserve:
                self._add_passage(result, _length_at(rank))
            elif rank < _GOOD and words[row] > to_beat:
                to_beat = _ANSWER_LEAD * words[row]
                self._add_passage(result, max(_PASSAGE_CHARS, int(_ANSWER_CHARS * self._page.left)))
            elif rank < _GOOD and self._ranking.question.is_about_a_reply:
                self._add_passage(result, _length_at(0))
            else:  # Replies are long, and mostly repeat or embroider what they were told.
                replies.append(replace(result, fact=None))
            if result.fact is not None and row not in self._shown and rank < _GOOD:
                self._add_fact(result)  # Its passage does not fit, or waits.
            summary_room -= self._add_summary(view.summary_of(items["session"][row]), summary_room)
        for row in itertools.islice(self._matching_summaries(), _BEST):
            summary_room -= self._add_summary(row, summary_room)
        # A long reply has only its prompt's meaning, so its own words count twice.
        replies.sort(key=lambda reply: -reply.score - words[reply.chunk])
        for rank, result in enumerate(replies):
            if rank >= _BEST and (
                result.score < _REPLY_FLOOR * self._best or self._page.left < _NEARLY_FULL
            ):
                break
            self._add_passage(result, _length_at(rank))

    def finish(self) -> Context:
        return self._page.finish()

    def _while_relevant(self, results: Iterable[Result]) -> Iterator[Result]:
        """The results, until the page is full or they score far below the best."""
        page, misses, start = self._page, 0, self._page.left
        for rank, result in enumerate(results):
            before, used = page.left, start - page.left
            floor = min(max(_FLOOR_RISE * used / self._budget, _LEAST_FLOOR), _MOST_FLOOR)
            named = any(
                self._ranking.is_named(r) for r in (result.fact, result.chunk) if r is not None
            )
            if (
                used > _FIRST_TOKENS
                and result.score < floor * self._best
                and not (named or result.path)
            ):
                return
            yield result
            misses = misses + 1 if page.left == before < _NEARLY_FULL else 0
            if misses == _MISSES or rank > self._budget:
                return

    def _may_always_apply(self, row: int) -> bool:
        """Whether a fact came from a turn of the user's, or from `remember`.

        The user of a shared space is someone else.
        """
        index = self._view.index
        if self._view.shared[row]:
            fact = index.fact(row)
            return fact.chunk_id is None and not is_the_users(fact.subject or "")
        if (chunk := index.items["chunk"][row]) == NONE:  # A system prompt is not in the index.
            return index.fact(row).chunk_id is None
        return bool(index.items["sort"][chunk] == TURN and self._view.own_turns[chunk])

    def _is_plain(self, row: int) -> bool:
        index = self._view.index
        kinds = [index.names.get(kind) for kind in PERSONAL_KINDS]
        return bool(index.items["kind"][row] in kinds and self._view.standing[row] != UPCOMING)

    def _passage_suffices(self, result: Result, rank: int) -> bool:
        """Whether a fact would add to its passage no label, no name and no date worth the room."""
        row, passage = result.fact, result.passage
        if row is None or passage is None or not self._is_plain(row):
            return False
        record, text = self._view.index.fact(row), passage.text(self._history)
        if record.action == "assert" and self._view.standing[row] != CURRENT:
            return False
        if not text or adds_words(record.text, f"{text} {record.speaker}"):
            return False
        fact = fact_at(self._view, row, self._scope.valid_at)
        if rank >= _DATED or not adds_a_date(fact, record.utc_offset):
            return True
        return not self._is_new((frozenset(terms(fact.text)), *fact.event_dates))

    def _is_new(self, *keys: object) -> bool:
        new = self._shown.isdisjoint(keys)
        self._shown.update(keys)
        return new

    def _add_fact(self, result: Result, at_most: float = math.inf) -> int | None:
        """What the fact cost: 0 if it does not fit, None if it is there already."""
        found = hit(self._view, result, self._scope.valid_at, self._history)
        fact = found.fact
        assert fact is not None and result.fact is not None
        if (key := _sameness(fact)) in self._shown:
            return None
        heading, section = self._section(result.fact, fact)
        if heading == REQUESTS and result.passage:
            fact = self._in_own_words(fact, result.passage)
        for limit in (self._budget, self._budget // 4):
            line = fact_line(
                self._shortened(fact, limit), self._view.index.fact(result.fact).utc_offset
            )
            if heading == REQUESTS:
                line = line.removeprefix("constraint: ")
            if cost := self._page.add(heading, line, found, section=(section,), at_most=at_most):
                self._shown.add(key)
                if result.passage and result.passage.record.text.strip() in line:
                    self._shown.add(result.chunk)
                return cost
        return 0

    def _add_chain(self, end: Result) -> None:
        """A chain goes in whole and in order, or not at all. To save room, few facts are dated."""
        view, rows = self._view, [*end.path, end.fact or 0]
        lines = {}
        for hops, row in enumerate(rows):
            if row not in self._chained:
                step = replace(fact_result(view, row, end.score), path=rows[:hops])
                found = hit(view, step, self._scope.valid_at, self._history)
                assert found.fact is not None
                dated = fact_line(found.fact, view.index.fact(row).utc_offset)
                is_an_answer = row == end.fact and len(self._chained) < _GOOD
                needs_dates = (
                    is_an_answer or found.fact.status != "current" or found.fact.event_dates
                )
                lines[row] = found, dated if needs_dates else found.text
        if self._page.fits(_CHAINS, lines.values()):
            for row, (found, line) in lines.items():
                self._page.add(_CHAINS, line, found, section=(-0.5,))
                self._chained.add(row)
                self._shown.update(map(_sameness, filter(None, [found.fact])))

    def _in_own_words(self, fact: Fact, passage: Passage) -> Fact:
        """A request as the person put it, if the fact only turns that into the third person."""
        wanted = {*terms(fact.text), "user"}
        same = (s.strip() for s in passage.sentences if {*terms(s), "user"} == wanted)
        return fact.model_copy(update={"text": next(same, fact.text)})

    def _section(self, row: int, fact: Fact) -> tuple[str, int]:
        if row in self._standing and self._may_always_apply(row):
            is_a_request = fact.kind == "constraint" and not self._view.shared[row]
            return (REQUESTS, -3) if is_a_request else ("Always keep in mind", -2)
        if fact.kind == "handoff" and fact.status == "current":
            return "Open handoffs", -1
        return "Facts", 0

    def _shortened(self, fact: Fact, limit: int) -> Fact:
        if len(fact.text) <= limit:
            return fact
        text = trimmed(sentences(fact.text, limit), self._ranking.weights, limit)
        return fact.model_copy(update={"text": text})

    def _add_passage(self, result: Result, limit: int) -> int:
        """Words that are said again add only their date, but for an event or another document."""
        passage, row = result.passage, result.chunk
        assert passage is not None and row is not None
        if row in self._shown or not passage.pieces(self._history):
            return 0
        if (earlier := self._said.get(_said(passage))) and not self._is_worth_repeating(row):
            self._shown.add(row)
            (line, times), time = earlier, self._time(row, passage)
            if time in times:
                return 0
            clock = f" {time:%H:%M}" if day(time) in map(day, times) else ""
            times.add(time)
            return self._page.annotate(line, f"also said {day(time)}{clock}")
        if len(passage.record.text) <= _PASSAGE_CHARS:
            limit = _PASSAGE_CHARS  # What matches by meaning could be any part of it.
        if cost := self._quote_by_day(result, limit):
            self._note_shown(row, passage)
        return cost

    def _note_shown(self, row: int, passage: Passage) -> None:
        assert self._page.last is not None
        self._shown.add(row)
        self._said.setdefault(_said(passage), (self._page.last, {self._time(row, passage)}))

    def _is_worth_repeating(self, row: int) -> bool:
        index = self._view.index
        if index.items["document"][row]:
            return True
        return index.names.get("event") in index.items["kind"][self._view.facts_from(row)].tolist()

    def _add_summary(self, row: int | None, room: float) -> int:
        if row is None or not self._is_new(row):
            return 0
        passage = passages.read(self._view, row)
        if not passage.pieces(self._history):
            return 0
        return self._quote_by_day(Result(0.0, None, row, passage), _PASSAGE_CHARS, room)

    def _time(self, row: int, passage: Passage) -> datetime:
        """In the speaker's zone, which a summary takes from its session's first turn."""
        record, items = passage.record, self._view.index.items
        if isinstance(record, ChunkRecord):
            return local(record.document_date, record.utc_offset)
        turns = (items["session"] == items["session"][row]) & (items["sort"] <= REPLY)
        offset = self._view.index.chunk(turns.argmax()).utc_offset if turns.any() else 0
        return local(record.document_date, offset)

    def _quote_by_day(self, result: Result, limit: int, room: float = math.inf) -> int:
        assert result.passage is not None and result.chunk is not None
        session = int(self._view.index.items["session"][result.chunk])
        time = self._time(result.chunk, result.passage)
        if self._view.index.items["document"][result.chunk]:
            heading = _edition(result.passage, time)
            rank = self._documents.setdefault(session, len(self._documents))
            return self._quote(heading, (0.5, rank, time), result, limit, room)
        first = self._times.setdefault((session, day(time)), time)
        conversation = session, f"{first:%H:%M}"
        return self._quote(weekday(time), (1, first, session), result, limit, room, conversation)

    def _quote(
        self,
        heading: str,
        section: object,
        result: Result,
        limit: int,
        room: float = math.inf,
        conversation: Conversation | None = None,
    ) -> int:
        """Add a passage or a summary, cut to `limit` characters or else further."""
        passage, row = result.passage, result.chunk
        assert passage is not None and row is not None
        found, place = None, (NONE, NONE)
        if isinstance(passage.record, ChunkRecord):
            place = self._view.editions.place(row)
            found = hit(self._view, result, self._scope.valid_at, self._history)
            found = found.model_copy(update={"text": passage.text(self._history)})
        pieces, rejected = passage.pieces(self._history), self._rejected_in(row)
        dates = passage.in_force() if self._history else ""
        speaker = f"{_speaker(passage)} ({dates}):" if dates else f"{_speaker(passage)}:"
        for chars in (limit, limit // 4):
            text = marking_rejected(trimmed(pieces, self._ranking.weights, chars), rejected)
            if cost := self._page.add(
                heading,
                speaker,
                found,
                quote=text,
                space=passage.record.space,
                conversation=conversation,
                section=section,
                place=place,
                at_most=room,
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


def _sameness(fact: Fact) -> tuple[object, ...]:
    """An event with no date of its own is another occurrence each time that it is told."""
    when = tuple(fact.event_dates) or (fact.kind == "event" and fact.document_date)
    return normalise(fact.text), fact.subject, fact.value, fact.status, when


def _length_at(rank: int) -> int:
    """The characters that a passage may take."""
    if rank < _BEST:
        return 2 * _PASSAGE_CHARS
    return _PASSAGE_CHARS if rank < _GOOD else _PASSAGE_CHARS // 2


def _edition(passage: Passage, time: datetime) -> str:
    """The heading for a document's passages."""
    record = passage.record
    titles = json.loads(record.metadata).get("title"), passage.title
    title = ": ".join(dict.fromkeys(str(title) for title in titles if title))
    name = f'"{title}" ({record.session_id})' if title else f'"{record.session_id}"'
    return f"Document {name}, {'REPLACED ' * passage.replaced}edition of {day(time)}"


def _speaker(passage: Passage) -> str:
    if passage.heading:
        return f'under "{passage.heading}"'
    return passage.record.speaker if isinstance(passage.record, ChunkRecord) else "summary"


def _said(passage: Passage) -> tuple[str, str]:
    """The same for a passage and its repeats."""
    return _speaker(passage), normalise(passage.record.text)
