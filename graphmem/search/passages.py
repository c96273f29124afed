"""Passages as a reader may see them: no clause passes off a stale value as current."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import groupby
from typing import NamedTuple

from graphmem.language.sentences import clauses, sentences
from graphmem.language.words import terms
from graphmem.search.index import NONE, SUMMARY
from graphmem.search.visible import CURRENT, HIDDEN, LATER, PAST, UNTRUE, UPCOMING, Visible
from graphmem.store.records import ChunkRecord, SummaryRecord

GAP = "[…] "
MARKS = {PAST: "[no longer true] ", UNTRUE: "[later corrected] ", LATER: "[not yet true] "}
REPLACED = "[earlier edition] "
RESUMED = "[unchanged] "
"""Shows where a mark stops, within a sentence."""

Place = tuple[int, int]
"""A sentence's number, and a clause's within it."""


@dataclass
class Passage:
    """A chunk or a summary, with the standing of each clause that states a stale fact."""

    record: ChunkRecord | SummaryRecord
    stale: dict[Place, int] = field(default_factory=dict)
    shared: set[Place] = field(default_factory=set)
    """The clauses that state a fact which still holds."""
    heading: str = ""
    """For a document's passage: the headings that it is under, which `record` is without."""
    replaced: bool = False
    """Whether a later edition of its document lacks it."""
    title: str = ""
    """That of its edition."""
    in_force: Callable[[], str] = str
    """Says from when until when it has been part of its document."""

    @cached_property
    def sentences(self) -> list[str]:
        return sentences(self.record.text)

    def text(self, history: bool, as_source: bool = False) -> str:
        text = self.record.text
        if self.stale or self.replaced:
            text = "".join(self.pieces(history, as_source)).strip()
        above = " > ".join(filter(None, [self.title, self.heading]))
        if history and (dates := self.in_force()):
            above = f"{above} ({dates})".lstrip()
        return text and REPLACED * self.replaced + f"{above}\n" * bool(above) + text

    def pieces(self, history: bool, as_source: bool = False) -> list[str]:
        """Its sentences, cut where a stale part starts or stops.

        That part is marked if history is wanted, and otherwise left out. A source keeps, marked,
        a stale part that also states something still true.
        """
        if self.replaced and not history:
            return []
        pieces: list[str] = []
        touched = {at for at, _ in self.stale}
        for at, sentence in enumerate(self.sentences):
            parts = clauses(sentence) if at in touched else [sentence]
            standings = [self.stale.get((at, n)) for n in range(len(parts))]
            marked = False
            for standing, run in groupby(range(len(parts)), standings.__getitem__):
                numbers = list(run)
                text = "".join(parts[n] for n in numbers)
                shared = as_source and any((at, n) in self.shared for n in numbers)
                if standing is None:
                    pieces.append(RESUMED * marked + text)
                elif marked := standing != HIDDEN and (history or shared):
                    pieces.append(MARKS[standing] + text)
                elif pieces[-1:] != [GAP]:
                    pieces.append(GAP)
        return pieces if any(piece.strip() and piece != GAP for piece in pieces) else []


def read(view: Visible, row: int) -> Passage:
    """The passage or summary in a row."""
    index, items = view.index, view.index.items
    if items["sort"].item(row) == SUMMARY:
        passage = Passage(index.summary(row))
        own, echoed = [], view.facts_in(items["session"][row])
    else:
        passage = Passage(index.chunk(row))
        # A reply tends to repeat what it was just told.
        prompt = items["prompt"].item(row)
        own, echoed = view.facts_from(row), view.facts_from(prompt) if prompt != NONE else []
    standings = view.standing.data
    stale = [fact for fact in own + echoed if standings[fact] not in (CURRENT, UPCOMING)]
    if items["document"].item(row):
        chunk = index.chunk(row)
        fields = view.editions.as_published(row, is_fact=False) | {"text": chunk.body}
        body = chunk.model_copy(update=fields | {"headed": None})
        passage = Passage(body, heading=chunk.heading, replaced=standings[row] == PAST)
        passage.title = view.editions.title(row)
        passage.in_force = cache(partial(view.editions.in_force, row))
        stale = list(filter(view.is_outdated, stale))
    if not stale:
        return passage
    words = [set(terms(sentence)) for sentence in passage.sentences]
    still_true = defaultdict(list)
    for claim in (_Claim.of(*index.said_in(fact)) for fact in own if fact not in stale):
        still_true[claim.stated_in(words)].append(claim)
    for fact in sorted(stale, key=standings.__getitem__):
        record, standing = index.fact(fact), standings[fact]
        if standing == PAST and record.stated_to and record.stated_to <= record.document_date:
            continue  # It was told as history.
        if standing == PAST and (heir := view.heir(fact)) and index.said_in(heir)[0] == record.text:
            continue  # Taking a handoff or promoting a lesson replaces it by a copy.
        claim = _Claim.of(record.text, record.value)
        found = claim.repeated_in(words) - still_true.keys()
        if fact in own:
            found.add(claim.stated_in(words))
        for at in found:
            parts = clauses(passage.sentences[at])
            others = still_true.get(at, ())
            spared = {other.stated_in([set(terms(part)) for part in parts]) for other in others}
            passage.shared |= {(at, n) for n in spared}
            numbers = _stale_clauses(claim, parts, spared) if len(parts) > 1 else [0]
            passage.stale |= {(at, n): standing for n in numbers}
    return passage


class _Claim(NamedTuple):
    """A fact's terms. The methods take those of each sentence or clause."""

    text: set[str]
    value: set[str]
    has_a_value: bool

    @classmethod
    def of(cls, text: str, value: str | None) -> "_Claim":
        return cls(set(terms(text)), set(terms(value or "")), bool(value))

    def stated_in(self, words: list[set[str]]) -> int:
        """Which one it was most likely drawn from."""
        text, value, _ = self
        overlaps = [(len(value & held), len(text & held)) for held in words]
        return overlaps.index(max(overlaps))

    def repeated_in(self, words: list[set[str]]) -> set[int]:
        """Those that name its value or, if it has none, hold most of its words."""
        wanted = self.value if self.has_a_value else self.text
        enough = max(1, len(wanted) if self.has_a_value else 0.7 * len(wanted))
        return {at for at, held in enumerate(words) if len(wanted & held) >= enough}


def _stale_clauses(claim: _Claim, parts: list[str], spared: set[int]) -> list[int]:
    """Those that state the fact, and the scraps around them. All, if it cannot be placed."""
    words = [set(terms(clause)) for clause in parts]
    if not claim.repeated_in([set().union(*words)]):
        return list(range(len(parts)))
    stating, (text, value, _) = claim.stated_in(words), claim

    def is_stale(n: int) -> bool:
        scrap = len(words[n]) < 2 and len(parts[n].split()) < 3
        repeats = bool(value & words[n]) or 2 * len(text & words[n]) > len(words[n])
        return n == stating or (n not in spared and (scrap or repeats or not words[n]))

    return list(filter(is_stale, range(len(parts))))


def trimmed(pieces: list[str], weights: Mapping[str, float], limit: int) -> str:
    """The run of sentences, of about `limit` characters, that holds most of a question's weight.

    An answer follows the words that introduce it, so the run starts as late as it can without
    losing any of them.
    """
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
        if weight > best + 1e-9 or (weight > best - 1e-9 and best > 0 and start == span[0] + 1):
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
