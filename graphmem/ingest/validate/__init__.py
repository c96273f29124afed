"""The extractor proposes; this package decides. Pure, deterministic, and the same for all.

The checks are strict where a true fact could be retired, and lenient about wording.
"""

from collections.abc import Iterator, Sequence

from graphmem.ingest.validate import contradiction, evidence, shape
from graphmem.ingest.validate import words as w
from graphmem.ingest.validate.mentions import check_mentions
from graphmem.ingest.validate.passages import Probe, Sentence
from graphmem.ingest.validate.scene import Examined, Refusal, Scene
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.kinds import LASTING_KINDS
from graphmem.limits import FACT_CHARS
from graphmem.model import Rejection
from graphmem.protocols import Candidate, Extraction, ExtractionRequest
from graphmem.text import normalise

__all__ = ["may_correct", "validate"]

_SHOWN = 1000
"""How much of a rejected text is kept."""


def validate(
    extraction: Extraction, request: ExtractionRequest, vocabulary: Vocabulary
) -> tuple[Extraction, list[Rejection]]:
    """The accepted candidates, normalised, each after those it links to; and the rest."""
    scene = Scene(request, vocabulary)
    so_far = _Accepted(scene, len(extraction.facts))
    malformed = Refusal("schema", "it does not have the shape of a fact")
    rejected = [_rejection(item, malformed) for item in extraction.malformed]
    for number in _links_first(extraction.facts):
        try:
            so_far.consider(number, extraction.facts[number])
        except Refusal as refusal:
            rejected.append(_rejection(extraction.facts[number].text, refusal))
    summary = shape.tidy(extraction.summary)
    accepted = Extraction(
        facts=so_far.accepted,
        entities=check_mentions(extraction.entities, scene),
        summary=summary and shape.conceal(summary)[:FACT_CHARS],
        usage=extraction.usage,
    )
    return accepted, rejected


def may_correct(text: str) -> bool:
    """Whether a turn has a word, beyond a plain "not", that may take back something just said."""
    return not (w.table("corrections") - w.table("negation")).isdisjoint(w.words(text))


def _rejection(text: str, refusal: Refusal) -> Rejection:
    shown, reason = (shape.conceal(shape.tidy(x) or "")[:_SHOWN] for x in (text, refusal.reason))
    return Rejection(text=shown, check=refusal.check, reason=reason)


def _number(link: str | None, count: int) -> int | None:
    """The index that a link such as "#3" names."""
    digits = link[1:] if link and link[0] == "#" and len(link) < 12 else ""
    return int(digits) if digits.isdecimal() and int(digits) < count else None


def _links_first(facts: Sequence[Candidate]) -> Iterator[int]:
    """Every index in order, but each after those it links to. A cycle is cut where it closes."""
    seen: set[int] = set()
    stack = [(number, False) for number in reversed(range(len(facts)))]
    while stack:
        number, ready = stack.pop()
        if ready:
            yield number
        elif number not in seen:
            seen.add(number)
            fact = facts[number]
            links = (_number(x, len(facts)) for x in (fact.updates, fact.extends, *fact.derives))
            stack += [(number, True), *((link, False) for link in links if link is not None)]


class _Accepted:
    """The candidates accepted so far."""

    def __init__(self, scene: Scene, count: int) -> None:
        self.scene, self.count = scene, count
        self.accepted: list[Candidate] = []
        self._places: dict[int, int] = {}
        self._latest: dict[object, tuple[object, int]] = {}

    def consider(self, number: int, fact: Candidate) -> None:
        about = None if fact.predicate and fact.value else fact.subject
        fact = self._relink(shape.check_schema(fact, self.scene.vocabulary))
        shape.check_sensitivity(fact)
        shape.check_specificity(fact)
        quote, value = w.stems(fact.quote), w.stems(fact.value)
        probe = Probe(w.stems(fact.text), quote, value)
        fact = self._derived(fact, probe) if fact.derives else self._stated(fact, probe)
        turn = self.scene.passages[fact.turn or 0].turn
        self._places[number] = self._fold(shape.give_a_subject(fact, about, turn))

    def _relink(self, fact: Candidate) -> Candidate:
        if not (fact.updates or fact.extends or fact.derives):
            return fact

        def renumbered(link: str | None) -> str | None:
            number = _number(link, self.count)
            if number is not None and number in self._places:
                return f"#{self._places[number]}"
            return link if link in self.scene.known else None

        premises = {link: renumbered(link) for link in fact.derives}
        if any(not new and _number(old, self.count) is not None for old, new in premises.items()):
            raise Refusal("evidence", "a premise was rejected, or depends on it in turn")
        links = {
            "updates": renumbered(fact.updates),
            "extends": renumbered(fact.extends),
            "derives": [link for link in dict.fromkeys(premises.values()) if link],
        }
        return fact.model_copy(update=links)

    def _target(self, link: str) -> contradiction.Target:
        return self.scene.known.get(link) or self.accepted[int(link[1:])]

    def _sentences(self, fact: Candidate, probe: Probe) -> list[Sentence]:
        """Where it may have been said: in the turn it names, unless its words are elsewhere."""
        passage = self.scene.passages.get(fact.turn) if fact.turn is not None else None
        here = (passage.index.best(probe) or passage.sentences[:1]) if passage else []
        own = passage and passage.turn.role == "user"
        if passage and own and here and (probe.quote or probe.value or probe.text) <= passage.stems:
            return here
        found = list(dict.fromkeys(here + self.scene.index.best(probe)))
        if found or len(self.scene.passages) > 2:
            return found
        return [s for only in self.scene.passages.values() for s in only.sentences[:1]]

    def _stated(self, fact: Candidate, probe: Probe) -> Candidate:
        """The candidate as the first sentence that bears it out has it."""
        sentences = self._sentences(fact, probe)
        refusals = []
        for sentence in sentences:
            try:
                return self._examine(fact, probe, sentence)
            except Refusal as refusal:
                refusals.append((probe.score(sentence), refusal))
        if not refusals:
            raise Refusal("evidence", "no turn says it")
        raise max(refusals, key=lambda pair: pair[0])[1]

    def _examine(self, fact: Candidate, probe: Probe, sentence: Sentence) -> Candidate:
        scene, speaker = self.scene, w.stems(sentence.turn.speaker)
        probe = Probe(probe.text - speaker, probe.quote, probe.value)
        claim = Examined(shape.name_the_speaker(fact, sentence.turn), sentence, probe)
        target = self._target(fact.updates) if fact.updates else None
        evidence.check_source(claim, scene)
        evidence.check_wording(claim, scene)
        contradiction.check_authority(claim, scene, target)
        evidence.keep_stated_times(claim)
        evidence.check_mood(claim, scene)
        evidence.check_polarity(claim, scene)
        evidence.check_subject(claim, scene)
        contradiction.check_change(claim, scene, target)
        return claim.fact

    def _derived(self, fact: Candidate, probe: Probe) -> Candidate:
        """An inference needs no words of its own, but something new to rest on."""
        premises = [self._target(link) for link in fact.derives]
        new = [premise for premise in premises if isinstance(premise, Candidate)]
        if not new:
            fact = self._stated(
                fact.model_copy(update={"action": "assert", "updates": None}), probe
            )
        else:
            passage = self.scene.passages[max(premise.turn or 0 for premise in new)]
            sentence = (passage.index.best(probe) or passage.sentences)[0]
            claim = Examined(shape.name_the_speaker(fact, passage.turn), sentence, probe)
            evidence.check_source(claim, self.scene)
            evidence.keep_stated_times(claim)
            fact = claim.fact
        if fact.action == "end":
            raise Refusal("contradiction", "an inference cannot end a fact")
        return fact.model_copy(update={"action": "assert", "updates": None, "old_value": None})

    def _fold(self, fact: Candidate) -> int:
        """Accept a fact, unless it repeats the last word on the same matter. Return its place."""
        subject, value = self.scene.identity(fact.subject), self.scene.identity(fact.value)
        by_triple = fact.predicate and fact.kind in LASTING_KINDS
        matter = (subject, fact.predicate if self.scene.one_valued(fact) else value)
        wording = None if by_triple else normalise(fact.text)
        times = (fact.when, fact.since, fact.until, fact.ongoing)
        said_at = self.scene.passages[fact.turn or 0].turn.at
        links = (fact.updates, fact.extends, fact.derives)
        content = (fact.predicate, value, fact.action, fact.kind, times, said_at, links)
        last, place = self._latest.get((matter, wording), (None, 0))
        if last == content:
            if len(fact.text) > len(self.accepted[place].text):
                self.accepted[place] = fact
            return place
        self._latest[matter, wording] = (content, len(self.accepted))
        self.accepted.append(fact)
        return len(self.accepted) - 1
