"""A request, indexed for the checks, and the error by which a check refuses a candidate."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from graphmem.ingest.vocabulary import Vocabulary
from graphmem.language.memory_blocks import memory_blocks, without_memory_blocks
from graphmem.language.numbers import CARDINALS
from graphmem.language.words import english_stem, terms
from graphmem.protocols import Candidate, ExtractionRequest, KnownFact, Turn
from graphmem.text import normalise

_FIGURES = {english_stem(word): str(value) for word, value in CARDINALS.items()}


class Refusal(Exception):
    """A check failed, for a candidate or for a part of one. It never leaves this package."""

    def __init__(
        self,
        check: Literal["schema", "evidence", "specificity", "sensitivity", "contradiction"],
        reason: str,
    ) -> None:
        self.check, self.reason = check, reason


def stems(text: str | None) -> frozenset[str]:
    """The search terms of a text, with "two" spelled as "2"."""
    return frozenset(_FIGURES.get(term, term) for term in terms(text or ""))


class TurnText:
    """A turn's own words: without the memory that was recalled into it."""

    def __init__(self, turn: Turn) -> None:
        self.turn, self.text = turn, without_memory_blocks(turn.text)

    @cached_property
    def folded(self) -> str:
        return normalise(self.text)

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.text)


class IndexedRequest:
    def __init__(self, request: ExtractionRequest, vocabulary: Vocabulary) -> None:
        self.request, self.vocabulary = request, vocabulary
        self.predicates = {**vocabulary.predicates, **{p.name: p for p in request.predicates}}
        self.known = {fact.id: fact for fact in request.facts}
        self.turns = {turn.index: TurnText(turn) for turn in request.turns}
        self._session = [*map(TurnText, request.earlier), *self.turns.values()]
        self.spoken = [t for t in self._session if t.turn.role not in ("system", "tool")]
        self.people = {"user"} | {
            normalise(t.turn.speaker) for t in self.spoken if t.turn.role == "user"
        }
        names = {t.turn.speaker for t in self._session} | {f.speaker for f in request.facts}
        self.speakers = {"user", "assistant", *map(normalise, filter(None, names))}
        """Everyone who speaks here, or said one of the known facts."""
        self.entities = {
            normalise(alias): normalise(e.name) for e in request.entities for alias in e.aliases
        } | {normalise(e.name): normalise(e.name) for e in request.entities}

    @cached_property
    def recalled(self) -> list[frozenset[str]]:
        """The stems of each known fact and recalled line, which an assistant may be repeating."""
        blocks = (block for t in self._session for block in memory_blocks(t.turn.text))
        lines = [line for block in blocks for line in block.splitlines()]
        return [stems(line) for line in (*lines, *(fact.text for fact in self.request.facts))]

    @cached_property
    def _turns_by_stem(self) -> dict[str, list[TurnText]]:
        found = defaultdict(list)
        for text in self.turns.values():
            for stem in text.stems:
                found[stem].append(text)
        return found

    def sharing(self, wanted: Iterable[str]) -> Counter[TurnText]:
        """How many of the stems each new turn holds."""
        return Counter(text for stem in wanted for text in self._turns_by_stem.get(stem, ()))

    def identity(self, name: str | None) -> str:
        """One spelling for all the known names of an entity."""
        key = normalise(name or "")
        return self.entities.get(key, key)

    def one_valued(self, fact: Candidate) -> bool:
        entry = self.predicates.get(fact.predicate or "")
        return fact.predicate is not None and (not entry.many if entry else fact.many is False)

    def rivals(self, fact: Candidate) -> list[KnownFact]:
        """The known facts that a candidate would retire, by its link or by its slot."""
        entry = self.predicates.get(fact.predicate or "")
        predicates = {fact.predicate, entry and entry.opposite} - {None}
        whole_slot = self.one_valued(fact) or fact.value is None
        values = {self.identity(fact.value), self.identity(fact.old_value)}
        return [
            known
            for known in self.request.facts
            if known.id == fact.updates
            or (
                known.predicate in predicates
                and self.identity(known.subject) == self.identity(fact.subject)
                and (whole_slot or self.identity(known.value) in values)
            )
        ]
