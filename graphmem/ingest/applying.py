"""Writing a proposal: its candidates become facts, and its rejections are recorded."""

from collections import defaultdict
from datetime import UTC

from graphmem.ingest import plans
from graphmem.ingest.dating import date
from graphmem.ingest.namesakes import told_apart
from graphmem.ingest.proposals import Proposal, extracted_from, turns_of
from graphmem.ingest.retracting import TakingBack, later_requests
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.language.redact import redact
from graphmem.ledger.facts import Draft, as_json, has_dependency_cycle, record_facts, store_facts
from graphmem.ledger.lifecycle import withdrawal
from graphmem.ledger.predicates import CardinalityClaim
from graphmem.ledger.vectors import Vectors
from graphmem.ledger.write import Write
from graphmem.model import Rejection
from graphmem.protocols import Candidate, Turn
from graphmem.store.aliases import predicate_of
from graphmem.store.records import (
    ChunkRecord,
    FactRecord,
    RejectionRecord,
    SessionRecord,
    SummaryRecord,
)
from graphmem.text import digest, normalise

_PER_TURN = 2**20
_NO_MATCH = "no fact of the speaker's matches it; a turn that gave no fact stays until it is erased"


def cardinality_claim(
    vocabulary: Vocabulary, predicate: str, otherwise: CardinalityClaim
) -> CardinalityClaim:
    if entry := vocabulary.predicates.get(predicate):
        return CardinalityClaim(
            entry.many, "declared" if predicate in vocabulary.declared else "built-in"
        )
    return otherwise


def apply(
    write: Write,
    session: SessionRecord,
    proposal: Proposal,
    vocabulary: Vocabulary,
    vectors: Vectors,
) -> tuple[list[str], list[str], list[Rejection]]:
    """Returns the ids of the facts added and replaced, and the rejections.

    For turns extracted before, this keeps the facts found again and withdraws the rest.
    """
    chunks, first = proposal.chunks, proposal.chunks[0]
    stored = extracted_from(write.run, session, chunks) if first.revision < write.revision else []
    earlier = {fact.extraction_key: fact for fact in stored}
    reader = session.author if session.visibility == "private" else None
    extraction = told_apart(proposal.extraction, write.reading(reader), proposal.shown)
    builder = _Drafts(write, session, proposal, vocabulary, vectors, earlier)
    for index, candidate in enumerate(extraction.facts):
        builder.add(index, candidate)
    drafts = list(builder.drafts.values())
    entities = extraction.entities if drafts else []
    lost = builder.withdrawals("assert", "end")
    replaced = record_facts(write, drafts, first.author, first.visibility, entities, lost)
    if taken_back := builder.retractions() + builder.withdrawals("retract"):
        write.flush()
        replaced += store_facts(write, taken_back)

    said = {"author": first.author, "visibility": first.visibility, **write.stamp}
    said |= {"session_id": session.id, "session_uid": session.uid}
    when = {"session_id": session.id, "recorded_at": write.recorded_at}
    rejected = [r.model_copy(update=when) for r in proposal.rejected + builder.rejected]
    for position, rejection in enumerate(rejected):
        record = RejectionRecord(
            id=digest(session.uid, write.revision, position),
            position=position,
            **rejection.model_dump(include={"text", "check", "reason", "turn"}),
            **said,
        )
        write.put("Rejection", record)
    if (text := proposal.extraction.summary) and text != session.summary:
        summary = SummaryRecord(
            id=digest(session.uid, write.revision),
            text=text,
            document_date=max(chunk.document_date for chunk in chunks),
            metadata=chunks[-1].metadata,
            **said,
        )
        write.put("Summary", summary)
        session.summary = text
    session.extractor = proposal.extractor
    return [draft.id for draft in drafts], replaced, rejected


class _Drafts:
    """Builds the drafts of one proposal, whose candidates may link to earlier ones."""

    def __init__(
        self,
        write: Write,
        session: SessionRecord,
        proposal: Proposal,
        vocabulary: Vocabulary,
        vectors: Vectors,
        earlier: dict[str | None, FactRecord],
    ) -> None:
        self._write, self._session, self._earlier = write, session, earlier
        self._vocabulary, self._vectors = vocabulary, vectors
        self._turns = {turn.index: turn for turn in turns_of(proposal.chunks)}
        self._chunks = defaultdict(list)
        for chunk in proposal.chunks:
            self._chunks[chunk.position].append(chunk)
        links = [i for c in proposal.extraction.facts for i in (c.updates, c.extends, *c.derives)]
        reader = session.author if session.visibility == "private" else None
        known = write.reading(reader).facts(i for i in links if i and not i.startswith("#"))
        self._records = {i: fact.record for i, fact in known.items()}
        self._records |= {fact.id: fact for fact in earlier.values()}
        self.ids = {i: i for i in known}
        """The fact that each link stands for."""
        self.drafts: dict[str, Draft] = {}
        self.rejected: list[Rejection] = []
        self._first, self._all_chunks = proposal.chunks[0], proposal.chunks
        self._taking_back: list[tuple[TakingBack, Candidate]] = []

    def add(self, index: int, candidate: Candidate) -> None:
        turn = self._turns[candidate.turn or 0]
        chunks = self._chunks[turn.index]
        clues = (clue for clue in (candidate.quote[:200], candidate.value) if clue)
        chunk = next((c for clue in clues for c in chunks if clue in c.text), chunks[0])
        position, target_id = turn.index * _PER_TURN + index, self.ids.get(candidate.updates or "")
        draft = self._draft(candidate, turn, chunk, position)
        if candidate.action in ("retract", "forget") or not self._aim(draft, candidate):
            asked = TakingBack.of(self._write, candidate, target_id, chunk, position)
            self._taking_back.append((asked, candidate))
            return
        if problem := self._set_dependencies(draft, candidate):
            self._report(draft, problem)
            return
        draft.fields["extraction_key"] = key = _extraction_key(turn, draft)
        again = turn.index < self._session.extracted  # A withdrawn fact keeps its id for ever.
        draft.id = digest(self._session.uid, key, self._write.revision if again else 0)
        if found := self._earlier.get(key):
            draft.id = found.id
        else:
            self.drafts.setdefault(draft.id, draft)
        self.ids[f"#{index}"] = draft.id

    def retractions(self) -> list[FactRecord]:
        """Call it once the drafts are stored, since a turn may take back the one before it."""
        write, found = self._write, dict[str | None, list[FactRecord]]()
        for asked, candidate in self._taking_back:
            write.flush()
            if asked.request.value and not self._found_again(key := asked.request.extraction_key):
                found[key] = [asked.request]
            targets = asked.targets(write, self._vocabulary)
            if not targets and not any(d.action == "end" for d in self.drafts.values()):
                self._report(candidate, _NO_MATCH)
            for target in (i for i in targets if not self._found_again(asked.key(i))):
                if (records := asked.retractions(write, target)) is not None:
                    found.setdefault(target, records)
                else:
                    self._report(candidate, f"someone else said the fact {target}")
        lost = {fact.id for fact in self._earlier.values()} - set(self.ids.values())
        for asked in later_requests(write, self._all_chunks) if self.drafts else ():
            write.flush()
            targets = [] if asked.request.id in lost else asked.targets(write, self._vocabulary)
            for target in self.drafts.keys() & targets:
                found.setdefault(target, asked.retractions(write, target) or [])
        return [record for records in found.values() for record in records]

    def _found_again(self, key: str | None) -> bool:
        if fact := self._earlier.get(key):
            self.ids[fact.id] = fact.id
        return fact is not None

    def withdrawals(self, *actions: str) -> list[FactRecord]:
        """For what an earlier extraction of these turns found, and this one has not."""
        kept, author = set(self.ids.values()), {"author": self._first.author}
        lost = (f for f in self._earlier.values() if f.action in actions and f.id not in kept)
        return [withdrawal(self._write, fact).model_copy(update=author) for fact in lost]

    def _report(self, fact: Draft | Candidate, reason: str) -> None:
        text = redact(fact.text)
        turn = fact.fields["position"] // _PER_TURN if isinstance(fact, Draft) else fact.turn
        self.rejected.append(Rejection(text=text, check="contradiction", reason=reason, turn=turn))

    def _draft(self, candidate: Candidate, turn: Turn, chunk: ChunkRecord, position: int) -> Draft:
        dates = date(candidate, turn.at)
        draft = Draft(
            id="",
            text=candidate.text,
            kind=dates.kind,
            said=turn.at,
            action=dates.action,
            subject=candidate.subject,
            predicate=candidate.predicate,
            value=candidate.value,
            event_dates=dates.periods,
            start=dates.start,
            end=dates.end,
            ongoing=dates.ongoing,
            mentions=candidate.entities,
            repeatable=True,
            fields={
                "source_revision": chunk.revision,
                "position": position,
                "chunk_id": chunk.id,
                "passage": chunk.position if self._session.kind == "document" else None,
                "alternatives": as_json(candidate.alternatives),
                **chunk.model_dump(include={"session_id", "session_uid", "speaker", "metadata"}),
                **candidate.model_dump(include=_DETAILS),
                **self._vectors.fields(self._write, candidate.text),
            },
        )
        if dates.kind != candidate.kind:  # A change with no date became a plan.
            draft.predicate = draft.value = None
        if predicate := draft.predicate:
            guess = (
                CardinalityClaim(True, "assumed")
                if candidate.many is None
                else CardinalityClaim(candidate.many, "inferred")
            )
            draft.cardinality = cardinality_claim(self._vocabulary, predicate, guess)
            entry = self._vocabulary.predicates.get(predicate)
            draft.opposite = entry.opposite if entry else None
            draft.old_value = candidate.old_value
        if candidate.action == "correct" and dates.kind == candidate.kind:
            draft.link = "corrects"
        return draft

    def _aim(self, draft: Draft, candidate: Candidate) -> bool:
        """Follow the `updates` link. False if all that the draft does is to deny its target."""
        target_id = self.ids.get(candidate.updates or "", "")
        target = self._records.get(target_id) or self.drafts.get(target_id)
        if target and target.kind == "event":
            outcome = plans.change_event(draft, candidate, target)
            if outcome == "happened":
                self._report(draft, "kept without its updates link: that event is not a plan")
                draft.action = draft.action if draft.predicate else "assert"
            return outcome != "denied"
        if target and plans.is_scheduled(target, draft.said):
            plans.reschedule(draft, candidate, target)
        if draft.target:
            return True
        if draft.kind != candidate.kind:
            if candidate.predicate or candidate.updates:
                self._report(draft, "kept as a plan, which changes nothing: it has no day ahead")
        elif target:
            self._set_target(draft, target)
        elif candidate.updates:
            self._report(draft, "kept without its updates link: that fact is no longer known")
        return True

    def _set_target(self, draft: Draft, target: plans.Target) -> None:
        """Link only where the slot would not find the update by itself."""
        if isinstance(target, Draft):
            has_slot = bool(target.predicate)
        else:
            has_slot = predicate_of(target.slot) is not None
        if has_slot and target.predicate == draft.predicate:
            if draft.link == "corrects":
                draft.old_value = target.value
            return
        if has_slot and draft.link is None and draft.action == "assert":
            same = normalise(target.value or "") == normalise(draft.value or "")
            if not same and self._write.cardinality.many(target.predicate):
                many = f"{target.predicate} holds many values"
                self._report(draft, f"kept without its updates link: {many}")
                return
        draft.target, draft.link = target, draft.link or "supersedes"

    def _set_dependencies(self, draft: Draft, candidate: Candidate) -> str | None:
        """Set what the draft extends and derives from. Returns why it cannot stand, if so."""
        if any(link not in self.ids for link in candidate.derives):
            return "a premise is no longer known"
        premises = [self.ids[link] for link in candidate.derives]
        if self._cycles(draft, premises):
            return "it would compete with its own premise"
        parent = self.ids.get(candidate.extends or "")
        draft.premises = premises
        draft.extends = parent if parent and not self._cycles(draft, [parent]) else None
        if candidate.extends and not draft.extends:
            self._report(draft, "kept without its extends link: that fact is gone, or is its rival")
        return None

    def _cycles(self, draft: Draft, ids: list[str]) -> bool:
        return bool(ids) and has_dependency_cycle(self._write, draft, ids, self.drafts)


_DETAILS = {"confidence", "importance", "rationale", "if_forgotten", "recipient"}


def _extraction_key(turn: Turn, draft: Draft) -> str:
    """What makes a fact the same one when its turn is extracted again."""
    words = [draft.subject, draft.predicate, draft.value] if draft.predicate else [draft.text]
    times = [draft.start, draft.end, *(p.start for p in draft.event_dates if draft.kind == "event")]
    return digest(
        *(turn.index, draft.kind == "event", draft.action, draft.link, *draft.premises),
        *(normalise(word or "") for word in words),
        *(time and time.astimezone(UTC).isoformat() for time in times),
    )
