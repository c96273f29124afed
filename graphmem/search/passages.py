"""Passages as a reader may see them: no sentence passes off a stale value as current."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from graphmem.language.sentences import sentences
from graphmem.language.words import terms
from graphmem.search.index import NONE, SUMMARY
from graphmem.search.visible import CURRENT, HIDDEN, LATER, PAST, UNTRUE, UPCOMING, Visible
from graphmem.store.records import ChunkRecord, FactRecord, SummaryRecord

GAP = "[…] "
MARKS = {PAST: "[no longer true] ", UNTRUE: "[later corrected] ", LATER: "[not yet true] "}


@dataclass
class Passage:
    """A chunk or a summary, with the standing of each sentence that states a stale fact."""

    record: ChunkRecord | SummaryRecord
    stale: dict[int, int]
    shared: set[int]
    """The sentences that state a fact which still holds."""

    @cached_property
    def sentences(self) -> list[str]:
        return sentences(self.record.text)

    def text(self, history: bool, as_source: bool = False) -> str:
        return "".join(self.pieces(history, as_source)).strip() if self.stale else self.record.text

    def pieces(self, history: bool, as_source: bool = False) -> list[str]:
        """Its sentences. A stale one is marked if history is wanted, and otherwise left out.

        A source keeps, marked, a stale sentence that also states something still true.
        """
        pieces: list[str] = []
        for at, sentence in enumerate(self.sentences):
            if at not in self.stale:
                pieces.append(sentence)
            elif self.stale[at] != HIDDEN and (history or (as_source and at in self.shared)):
                pieces.append(MARKS[self.stale[at]] + sentence)
            elif pieces[-1:] != [GAP]:
                pieces.append(GAP)
        return pieces if any(piece.strip() and piece != GAP for piece in pieces) else []


def read(view: Visible, row: int) -> Passage:
    """The passage or summary in a row."""
    index, items = view.index, view.index.items
    if items["sort"][row] == SUMMARY:
        passage = Passage(index.summary(row), {}, set())
        own, echoed = [], view.facts_in(items["session"][row])
    else:
        passage = Passage(index.chunk(row), {}, set())
        # A reply tends to repeat what it was just told.
        prompt = items["prompt"][row]
        own, echoed = view.facts_from(row), view.facts_from(prompt) if prompt != NONE else []
    stale = [fact for fact in own + echoed if view.standing[fact] not in (CURRENT, UPCOMING)]
    if not stale:
        return passage
    words = [set(terms(sentence)) for sentence in passage.sentences]
    for fact in set(own) - set(stale):
        passage.shared.add(stating(index.fact(fact), words))
    for fact in sorted(stale, key=lambda fact: view.standing[fact]):
        record, standing = index.fact(fact), int(view.standing[fact])
        if standing == PAST and record.stated_to and record.stated_to <= record.document_date:
            continue  # It was told as history.
        if standing == PAST and (heir := view.heir(fact)) and index.fact(heir).text == record.text:
            continue  # Taking a handoff or promoting a lesson replaces it by a copy.
        found = _repeating(record, words) - passage.shared
        if fact in own:
            found.add(stating(record, words))
        passage.stale |= dict.fromkeys(found, standing)
    return passage


def stating(fact: FactRecord, words: list[set[str]]) -> int:
    """Which sentence a fact was most likely drawn from, given each sentence's terms."""
    value, text = set(terms(fact.value or "")), set(terms(fact.text))
    overlaps = [(len(value & held), len(text & held)) for held in words]
    return overlaps.index(max(overlaps))


def _repeating(fact: FactRecord, words: list[set[str]]) -> set[int]:
    """The sentences that name a fact's value or, if it has none, hold most of its words."""
    wanted = set(terms(fact.value or fact.text))
    enough = max(1, len(wanted) if fact.value else 0.7 * len(wanted))
    return {at for at, held in enumerate(words) if len(wanted & held) >= enough}


def trimmed(pieces: list[str], weights: Mapping[str, float], limit: int) -> str:
    """The run of sentences, of about `limit` characters, that holds most of a question's weight."""
    if sum(map(len, pieces)) <= limit:
        return "".join(pieces).strip()
    held = [weights.keys() & terms(piece) for piece in pieces]
    counts = dict.fromkeys(weights, 0)
    best, span = -1.0, (0, 1)
    end = size = 0
    weight = 0.0
    for start, piece in enumerate(pieces):
        while end < len(pieces) and (end == start or size + len(pieces[end]) <= limit):
            size += len(pieces[end])
            for term in sorted(held[end]):
                counts[term] += 1
                weight += weights[term] / counts[term] ** 2  # A repeat adds little.
            end += 1
        if weight > best + 1e-9 or (weight > best - 1e-9 and held[start] and not held[span[0]]):
            best, span = weight, (start, end)
        size -= len(piece)
        for term in sorted(held[start]):
            weight -= weights[term] / counts[term] ** 2
            counts[term] -= 1
    start, end = span
    while start and sum(map(len, pieces[start - 1 : end])) <= limit:
        start -= 1
    text = "".join(pieces[start:end]).strip()
    return GAP * (start > 0) + text + f" {GAP.strip()}" * (end < len(pieces))
