"""Checks an extractor's proposal. Pure, deterministic, and the same for every extractor.

The extractor judges what a turn means. This package checks what holds in any language: where a
fact was said and by whom, secrets, and which facts it may retire. It reports all that it removes.
"""

from collections.abc import Iterator, Sequence

from graphmem.ingest.validate import changes, documents, evidence, shape, spelling
from graphmem.ingest.validate.mentions import check_mention
from graphmem.ingest.validate.request import IndexedRequest, Refusal, TurnText
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.kinds import LASTING_KINDS, PERSONAL_KINDS
from graphmem.language.redact import redact
from graphmem.limits import FACT_CHARS
from graphmem.model import Rejection
from graphmem.protocols import Candidate, Extraction, ExtractionRequest
from graphmem.text import accents, normalise

_SHOWN = 1000
"""How much of a rejected text is kept."""


def validate(
    extraction: Extraction, request: ExtractionRequest, vocabulary: Vocabulary
) -> tuple[Extraction, list[Rejection]]:
    """The accepted candidates, normalised, each after those it links to; and what was removed."""
    indexed = IndexedRequest(request, vocabulary)
    so_far = _Accepted(indexed, len(extraction.facts))
    malformed = Refusal("schema", "it does not have the shape of a fact or an entity")
    rejected = [_rejection(item, malformed) for item in extraction.malformed]
    for number in _links_first(extraction.facts):
        fact = extraction.facts[number]
        try:
            refusals = so_far.consider(number, fact)
        except Refusal as refusal:
            refusals = [refusal]
        rejected += [_rejection(fact.text, part, _turn_of(fact, indexed)) for part in refusals]
    entities = []
    for mention in extraction.entities:
        try:
            entity, refusals = check_mention(mention, so_far.accepted, indexed)
            entities.append(entity)
        except Refusal as refusal:
            refusals = [refusal]
        rejected += [_rejection(mention.name, part) for part in refusals]
    # A summary would outlast the edition that it describes.
    is_a_document = any(turn.role == "document" for turn in request.turns)
    summary = None if is_a_document else shape.tidy(extraction.summary)
    accepted = Extraction(
        facts=so_far.accepted,
        entities=entities,
        summary=summary and redact(summary)[:FACT_CHARS],
        usage=extraction.usage,
    )
    return accepted, rejected


def _rejection(text: str, refusal: Refusal, turn: int | None = None) -> Rejection:
    shown, reason = (redact(shape.tidy(x) or "")[:_SHOWN] for x in (text, refusal.reason))
    return Rejection(text=shown, check=refusal.check, reason=reason, turn=turn)


def _turn_of(fact: Candidate, request: IndexedRequest) -> int | None:
    """The turn that has its words, or else the one that it names."""
    try:
        return evidence.find_turn(fact, request).turn.index
    except Refusal:
        return fact.turn if fact.turn in request.turns else None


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

    def __init__(self, request: IndexedRequest, count: int) -> None:
        self.request, self.count = request, count
        self.accepted: list[Candidate] = []
        self._places: dict[int, int] = {}
        self._latest: dict[object, tuple[object, int]] = {}
        self._removed: list[Refusal] = []

    def consider(self, number: int, proposed: Candidate) -> list[Refusal]:
        """Accept a candidate and return the parts that it has lost, or raise a `Refusal`."""
        self._removed, request = [], self.request
        fact = self._relink(shape.check_schema(proposed, request.vocabulary))
        if fact.action in ("retract", "forget"):  # None of its words are stored.
            said = evidence.find_turn(fact, request)
            fact = changes.taking_back(shape.name_the_speaker(fact, said.turn), said, request)
            self.accepted.append(fact)
            return self._removed
        if proposed.predicate and not fact.predicate:
            self._without("triple", Refusal("schema", "it lacks a subject or a value"))
        shape.check_sensitivity(fact)
        shape.check_specificity(fact)
        said = self._source(fact)
        if said.turn.role == "document":
            fact, was_linked = documents.as_a_statement(fact, said)
            if was_linked:
                self._without("links", Refusal("contradiction", "a document's facts have none"))
        fact = shape.name_the_speaker(fact, said.turn)
        evidence.check_role(fact, said, request)
        if known := spelling.known_spelling(fact, said, request):
            self._without(
                f"value {fact.value!r}", Refusal("contradiction", f"it restates {known!r}")
            )
            fact = fact.model_copy(update={"value": known})
        if request.one_valued(fact) and not fact.derives:
            evidence.check_new_value(fact, said, request)
        changes.check_authority(fact, said, request)
        fact = self._with_allowed_change(self._with_stated_times(fact, said), said)
        about = None if proposed.predicate and proposed.value else proposed.subject
        self._places[number] = self._fold(shape.give_a_subject(fact, about, said.turn))
        return self._removed

    def _without(self, part: str, why: Refusal) -> None:
        self._removed.append(Refusal(why.check, f"kept without its {part}: {why.reason}"))

    def _relink(self, fact: Candidate) -> Candidate:
        def renumbered(link: str | None, field: str) -> str | None:
            number = _number(link, self.count)
            if number in self._places:
                return f"#{self._places[number]}"
            if not link or link in self.request.known:
                return link or None
            if number is not None and field == "derives":
                raise Refusal("evidence", "a premise was rejected, or depends on it in turn")
            self._without(f"{field} link", Refusal("schema", f"{link!r} is no accepted fact"))
            return None

        premises = (renumbered(link, "derives") for link in fact.derives)
        links = {
            "updates": renumbered(fact.updates, "updates"),
            "extends": renumbered(fact.extends, "extends"),
            "derives": list(filter(None, dict.fromkeys(premises))),
        }
        return fact.model_copy(update=links)

    def _source(self, fact: Candidate) -> TurnText:
        """An inference from new facts needs no words of its own: it has the last premise's turn."""
        new = [self.accepted[int(link[1:])] for link in fact.derives if link.startswith("#")]
        if new and fact.kind != "constraint":
            return self.request.turns[max(premise.turn or 0 for premise in new)]
        return evidence.find_turn(fact, self.request)

    def _with_stated_times(self, fact: Candidate, said: TurnText) -> Candidate:
        unsaid = evidence.unsaid_times(fact, said, self.request)
        for phrase in unsaid:
            self._without(f"time {phrase!r}", Refusal("evidence", "no turn holds it"))
        times = {
            "when": [phrase for phrase in dict.fromkeys(fact.when) if phrase not in unsaid],
            "since": None if fact.since in unsaid else fact.since,
            "until": None if fact.until in unsaid else fact.until,
        }
        return fact.model_copy(update=times)

    def _with_allowed_change(self, fact: Candidate, said: TurnText) -> Candidate:
        """The candidate, less any part that would retire a fact which it may not."""
        plain = {"action": "assert", "updates": None, "old_value": None}
        if fact.derives and fact.action == "end":
            raise Refusal("contradiction", "an inference cannot end a fact")
        if fact.derives and (fact.updates or fact.old_value or fact.action == "correct"):
            self._without("change", Refusal("contradiction", "an inference retires only by slot"))
            fact = fact.model_copy(update=plain)
        speaks_for_others = said.turn.role == "assistant" and fact.subject != said.turn.speaker
        if fact.predicate and fact.kind in PERSONAL_KINDS and speaks_for_others:
            self._without("triple", Refusal("evidence", "the assistant said it of someone else"))
            nothing = dict.fromkeys(("subject", "predicate", "value"))
            entities = [fact.subject, *fact.entities]
            fact = fact.model_copy(update=plain | nothing | {"kind": "note", "entities": entities})
        if fact.action == "end" and fact.kind == "event" and fact.predicate:
            fact = fact.model_copy(update={"kind": "state"})  # "I sold the Fiat" ends a state.
        if link := fact.updates:
            target = self.request.known.get(link) or self.accepted[int(link[1:])]
            try:
                fact = changes.follow_link(fact, target, said.turn, self.request)
            except Refusal as refusal:
                self._without("updates link", refusal)
                fact = fact.model_copy(update={"updates": None})
        if fact.action != "assert" and not fact.predicate and not fact.updates:
            self._without("change", Refusal("contradiction", f"it names no fact to {fact.action}"))
            # "The handoff is done" must not open a handoff.
            kind = "note" if fact.action == "end" and fact.kind != "event" else fact.kind
            fact = fact.model_copy(update={"action": "assert", "kind": kind})
        return fact

    def _fold(self, fact: Candidate) -> int:
        """Accept a fact, unless it repeats the last word on the same matter. Return its place."""
        subject, value = self.request.identity(fact.subject), self.request.identity(fact.value)
        by_triple = fact.predicate and fact.kind in LASTING_KINDS
        matter = (subject, fact.predicate if self.request.one_valued(fact) else value)
        wording = None if by_triple else normalise(fact.text)
        times = (fact.when, fact.since, fact.until, fact.ongoing)
        turn = self.request.turns[fact.turn or 0].turn
        # An edition may drop one passage, and keep another that says the same.
        said_at = turn.index if turn.role == "document" else turn.at
        links = (fact.updates, fact.extends, fact.derives)
        names = (value, accents(fact.subject or ""), accents(fact.value or ""))
        content = (fact.predicate, names, fact.action, fact.kind, times, said_at, links)
        last, place = self._latest.get((matter, wording), (None, 0))
        if last == content:
            if len(fact.text) > len(self.accepted[place].text):
                self.accepted[place] = fact
            return place
        self._latest[matter, wording] = (content, len(self.accepted))
        self.accepted.append(fact)
        return len(self.accepted) - 1
