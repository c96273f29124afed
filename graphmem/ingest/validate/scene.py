"""What the checks share: a request, indexed, and the claim under examination."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from graphmem.ingest.validate import words as w
from graphmem.ingest.validate.passages import Probe, Sentence, SentenceIndex, TurnText
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.protocols import Candidate, ExtractionRequest, KnownFact, Predicate
from graphmem.text import normalise


class Refusal(Exception):
    """A check failed. It never leaves this package."""

    def __init__(
        self,
        check: Literal["schema", "evidence", "specificity", "sensitivity", "contradiction"],
        reason: str,
    ) -> None:
        self.check, self.reason = check, reason


class Scene:
    def __init__(self, request: ExtractionRequest, vocabulary: Vocabulary) -> None:
        self.request, self.vocabulary = request, vocabulary
        self.predicates = {**vocabulary.predicates, **{p.name: p for p in request.predicates}}
        self.known = {fact.id: fact for fact in request.facts}
        self.everything: list[TurnText] = []
        for turn in (*request.earlier, *request.turns):
            self.everything.append(TurnText(turn, self.everything[-1] if self.everything else None))
        self.passages = {p.turn.index: p for p in self.everything[len(request.earlier) :]}

    @cached_property
    def index(self) -> SentenceIndex:
        return SentenceIndex(s for passage in self.passages.values() for s in passage.sentences)

    @cached_property
    def said(self) -> frozenset[str]:
        """Every stem in the session so far."""
        spoken = (p for p in self.everything if p.turn.role != "system")
        return w.stems(self.request.summary).union(*(passage.stems for passage in spoken))

    @cached_property
    def familiar(self) -> frozenset[str]:
        """The stems of what was known before: entities, facts and speakers."""
        texts = [name for e in self.request.entities for name in (e.name, *e.aliases)]
        texts += [fact.text for fact in self.request.facts]
        return frozenset().union(*map(w.stems, [*texts, *self.speakers]))

    @cached_property
    def recalled(self) -> SentenceIndex:
        """Known facts and recalled lines, which an assistant may only be repeating."""
        if not self.everything:
            return SentenceIndex([])
        lines = [fact.text for fact in self.request.facts]
        lines += [block for passage in self.everything for block in passage.recalled]
        memory = self.everything[0].turn.model_copy(update={"text": "\n".join(lines)})
        return TurnText(memory, None).index

    @cached_property
    def people(self) -> frozenset[str]:
        """The speakers of user turns."""
        turns = (passage.turn for passage in self.everything)
        return frozenset({"user", *(normalise(t.speaker) for t in turns if t.role == "user")})

    @cached_property
    def speakers(self) -> frozenset[str]:
        """Everyone who speaks here, or said one of the known facts."""
        names = {p.turn.speaker for p in self.everything} | {f.speaker for f in self.request.facts}
        return frozenset({"user", "assistant", *(normalise(name) for name in names if name)})

    @cached_property
    def _entities(self) -> dict[str, str]:
        entities = self.request.entities
        aliases = {normalise(alias): normalise(e.name) for e in entities for alias in e.aliases}
        return aliases | {normalise(e.name): normalise(e.name) for e in entities}

    def identity(self, name: str | None) -> str:
        """One spelling for all the known names of an entity."""
        key = normalise(name or "")
        return self._entities.get(key, key)

    def is_entity(self, name: str) -> bool:
        return normalise(name) in self._entities

    @cached_property
    def _slots(self) -> dict[tuple[str, str | None], list[KnownFact]]:
        slots = defaultdict(list)
        for fact in self.request.facts:
            slots[self.identity(fact.subject), fact.predicate].append(fact)
        return slots

    def slot(self, subject: str | None, predicate: str | None) -> list[KnownFact]:
        return self._slots.get((self.identity(subject), predicate), []) if predicate else []

    def entry(self, fact: Candidate) -> Predicate | None:
        return self.predicates.get(fact.predicate or "")

    def one_valued(self, fact: Candidate) -> bool:
        entry = self.entry(fact)
        return fact.predicate is not None and (not entry.many if entry else fact.many is False)

    def may_retire(self, fact: Candidate) -> bool:
        """Whether accepting it could end another fact. Such a claim is checked strictly."""
        entry = self.entry(fact)
        if fact.action != "assert" or fact.updates or fact.old_value:
            return True
        return fact.kind != "event" and (self.one_valued(fact) or bool(entry and entry.opposite))


@dataclass
class Examined:
    """A candidate, with the sentence that is taken to support it. Checks may amend `fact`."""

    fact: Candidate
    sentence: Sentence
    probe: Probe

    def amend(self, **changes: object) -> None:
        self.fact = self.fact.model_copy(update=changes)

    def drop_triple(self) -> None:
        """Keep the words, which are true, and set no state by them."""
        kind = "note" if self.fact.kind == "state" else self.fact.kind
        nothing = dict.fromkeys(("subject", "predicate", "value", "many", "old_value", "updates"))
        about = [name for name in (self.fact.subject,) if name and name not in self.fact.entities]
        self.amend(**nothing, kind=kind, action="assert", entities=about + self.fact.entities)

    @cached_property
    def text_words(self) -> list[str]:
        return w.words(self.fact.text)

    @property
    def triple_words(self) -> list[str]:
        return w.words(f"{self.fact.predicate or ''} {self.fact.value or ''}")

    @cached_property
    def anchors(self) -> list[int]:
        """Where the sentence states it: at the value, or else at the words of the text."""
        return self.sentence.positions(self.probe.value) or self.sentence.positions(self.probe.text)

    @property
    def about_speaker(self) -> bool:
        speaker = self.sentence.turn.speaker
        if self.fact.subject:
            return normalise(self.fact.subject) == normalise(speaker)
        return self.opens_with(speaker) and "'s" not in self.text_words[:4]

    def opens_with(self, name: str) -> bool:
        opening = w.words(name)
        start = self.text_words[:1] == ["the"]
        return self.text_words[start : start + len(opening)] == opening
