"""The offline extractor: every turn's sentences through the grammar, in order."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator

from graphmem.ingest.offline.claims import claims
from graphmem.ingest.offline.clauses import clauses, disowned
from graphmem.ingest.offline.people import TEAM, USER, People
from graphmem.ingest.offline.reading import ClauseReading
from graphmem.ingest.offline.relations import relation
from graphmem.ingest.offline.repairs import repairs
from graphmem.ingest.offline.sentences import (
    answering,
    may_state,
    own_sentences,
    plainly,
    role_play,
)
from graphmem.ingest.offline.standing import forgetting, presents, standing
from graphmem.ingest.offline.states import relative
from graphmem.ingest.offline.subjects import read_relative
from graphmem.ingest.offline.tokens import has, tokenise
from graphmem.ingest.offline.work import may_hold_work, work
from graphmem.protocols import Candidate, Extraction, ExtractionRequest, KnownFact, Turn

_CONTEXT = 4
"""How many earlier turns are read again, for pronouns and corrections."""
_REPAIRABLE = 8
"""How many of a speaker's last facts a bare correction can reach."""
_UNNAMED = re.compile(r"\b(?:I|us|(?i:me|my|we|our|you|your))\b")
_WRAP = re.compile(r"(?<=[^\n]{50}[\w,])\n(?=\w)")
"""The end of a full line, inside a sentence."""
_LINK = re.compile(r"\[([^\[\]]+)\](?:\((?:[^()\n]|\([^()\n]*\))*\)|\[[^\[\]]*\])")


class OfflineExtractor:
    """Proposes facts from plain English statements. It keeps no state between calls."""

    name = "offline"

    def extract(self, request: ExtractionRequest) -> Extraction:
        session = _SessionReader(request)
        for turn in request.earlier[:-_CONTEXT]:
            session.skim(turn)
        for turn in request.earlier[-_CONTEXT:]:
            session.hear(turn)
        session.begin()
        for turn in request.turns:
            session.hear(turn)
        named = {name for f in session.facts for name in (f.subject, f.value, *f.entities)}
        entities = [m for name, m in session.people.mentions.items() if name in named]
        return Extraction(facts=session.facts, entities=entities)


class _SessionReader:
    """What has been heard so far."""

    def __init__(self, request: ExtractionRequest) -> None:
        self.people = People()
        self.facts: list[Candidate] = []
        self._request = request
        self._links: dict[str, str] = {}
        self._rules: dict[str, dict[str, Candidate | KnownFact]] = defaultdict(dict)
        """Each speaker's constraints in force, by the link to each."""
        self._latest: dict[str, list[Candidate]] = defaultdict(list)
        """Each speaker's facts, of their current turn or else of the one before."""
        self._over: deque[tuple[str | None, str | None]] = deque(maxlen=_REPAIRABLE)
        """The slots in which the current turn has lately ended a value."""
        self._before: Turn | None = None
        self._acting = False

    def begin(self) -> None:
        """The turns so far were context: their facts are stored already."""
        request = self._request
        self.facts, self._links = [], {fact.text: fact.id for fact in request.facts}
        self._rules.clear()
        for fact in request.facts:
            if fact.kind == "constraint" and fact.author == request.author:
                self._rules[fact.speaker or USER][fact.id] = fact

    def skim(self, turn: Turn) -> None:
        if turn.role == "user":
            self._acting = role_play(turn.text, self._acting)

    def hear(self, turn: Turn) -> None:
        if turn.role == "document":
            self._read(turn)
            return
        self.skim(turn)
        self.people.next_turn(turn.speaker)
        self._over.clear()
        before, self._before = self._before, turn
        if self._acting or not (
            turn.role == "user" or (turn.role == "assistant" and may_hold_work(turn.text))
        ):
            return
        asked = before.text if before and before.speaker != turn.speaker else ""
        start, apologised, pasted = len(self.facts), False, False
        for sentence in own_sentences(turn.text):
            found = [fact] if (fact := work(sentence, turn)) else []
            rules = (
                standing(sentence, turn, self._rules[turn.speaker]) if turn.role == "user" else []
            )
            found = [fact for fact in found if not (rules and fact.kind == "constraint")]
            if turn.role == "user" and not found and may_state(sentence):
                lately = self._since(start) or self._latest[turn.speaker]
                found = [self._linked(*pair) for pair in repairs(sentence, lately)]
                if not found:
                    plain = plainly(answering(asked, sentence))
                    found = [_targeted(f, lately) for f in self._stated(plain, turn, apologised)]
                if not found and (link := relation(sentence)):
                    found = [link]
                apologised = (
                    not found and len(sentence) < 60 and has(tokenise(sentence), "correction")
                )
            asked = ""
            pasted = pasted or presents(sentence)
            if turn.role == "user" and (request := forgetting(sentence, turn)):
                found = [request, *(f for f in found if not _mentions(f, request.topic))]
            for fact in found + rules:
                anothers = pasted and (fact.kind == "constraint" or fact.action == "forget")
                if not anothers and not _ends_the_new(fact, self._since(start)):
                    self._keep(
                        fact.model_copy(update={"turn": turn.index, "quote": sentence}), turn
                    )
        self._latest[turn.speaker] = self._since(start)

    def _read(self, passage: Turn) -> None:
        """What a document says of those whom it names. No passage is read in another's light."""
        self.people.next_turn(passage.speaker, afresh=True)
        self._over.clear()
        text = _LINK.sub(r"\1", passage.text.removeprefix(passage.heading))
        for sentence in own_sentences(_WRAP.sub(" ", text)):
            if sentence.endswith("?") or _UNNAMED.search(sentence):
                continue
            stated = list(self._stated(plainly(sentence), passage, False))
            for fact in stated or filter(None, [relation(sentence)]):
                if (fact.subject or USER).partition("'s ")[0] not in (USER, TEAM, passage.speaker):
                    source = {"turn": passage.index, "quote": sentence}
                    self.facts.append(fact.model_copy(update=source))

    def _keep(self, fact: Candidate, turn: Turn) -> None:
        self._links[fact.text] = link = f"#{len(self.facts)}"
        self.facts.append(fact)
        if fact.kind == "constraint":
            rules = self._rules[turn.speaker]
            rules.pop(fact.updates or "", None)
            if fact.action == "assert":
                rules[link] = fact

    def _since(self, start: int) -> list[Candidate]:
        return self.facts[max(start, len(self.facts) - _REPAIRABLE) :]

    def _linked(self, wrong: Candidate, right: Candidate) -> Candidate:
        """A state is corrected through its slot, and anything else through a link."""
        if wrong.predicate:
            return right
        return right.model_copy(update={"updates": self._links.get(wrong.text)})

    def _stated(self, sentence: str, turn: Turn, apologised: bool) -> Iterator[Candidate]:
        people, tokens = self.people, tokenise(sentence)
        people.next_sentence()
        for at, token in enumerate(tokens):
            read = read_relative(tokens, at) if token.word in ("my", "our") else None
            if read and read[0].name and at not in disowned(tokens):
                yield relative(people, turn.speaker, read[0].name, read[0].relation)
        correcting = apologised or has(tokens, "correction")
        for clause in clauses(sentence, tokens):
            subjects = [clause.subject]
            if clause.subject.companion and clause.subject.third_person:
                subjects.insert(0, clause.subject.companion)
            for name in filter(None, map(people.resolve, subjects)):
                over = frozenset(slot for whose, slot in self._over if whose == name)
                for fact in claims(ClauseReading(clause, name, people, turn.at, correcting, over)):
                    if fact.action == "end" or not fact.ongoing:
                        self._over.append((fact.subject, fact.predicate))
                    yield fact
            people.bystanders(clause.rest, described=clause.verb.base == "be")


def _mentions(fact: Candidate, topic: str | None) -> bool:
    """ "Forget about my sister Mia" must not state anew that she is one."""
    return bool(fact.value and topic and fact.value in topic)


def _targeted(fact: Candidate, lately: list[Candidate]) -> Candidate:
    """A correction that names no wrong value corrects the one just given."""
    if fact.action != "correct" or fact.old_value:
        return fact
    given = [f.value for f in lately if (f.subject, f.predicate) == (fact.subject, fact.predicate)]
    return fact.model_copy(update={"old_value": given[0]}) if len(given) == 1 else fact


def _ends_the_new(fact: Candidate, before: list[Candidate]) -> bool:
    """In "I bought a Kia and sold my car", the car is not the Kia."""
    slot = (fact.subject, fact.predicate)
    vague = fact.action == "end" and fact.predicate is not None and fact.value is None
    return vague and any((f.subject, f.predicate) == slot and f.action != "end" for f in before)
