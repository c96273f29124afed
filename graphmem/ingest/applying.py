"""Writing a proposal: its candidates become facts, and its rejections are recorded."""

from collections import defaultdict
from datetime import UTC

from graphmem.ingest import plans
from graphmem.ingest.dating import date
from graphmem.ingest.namesakes import told_apart
from graphmem.ingest.proposals import Proposal, extracted_from, turns_of
from graphmem.ingest.retracting import Retracting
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
    # Format 1, which `chain` marks, could store a turn's facts and leave it pending.
    again = first.position < session.extracted or first.chain
    stored = extracted_from(write.run, session, chunks) if again else []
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
    taken_back = builder.taking_back.records(builder.drafts, earlier, builder.kept, builder.report)
    if taken_back := taken_back + builder.withdrawals("retract"):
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
        self.kept = set(known)
        """The stored facts that this extraction links to or finds again."""
        self.drafts: dict[str, Draft] = {}
        self.rejected: list[Rejection] = []
        self.taking_back = Retracting(write, vocabulary, proposal.chunks)
        self._first = proposal.chunks[0]

    def add(self, index: int, candidate: Candidate) -> None:
        turn = self._turns[candidate.turn or 0]
        chunks = self._chunks[turn.index]
        clues = (clue for clue in (candidate.quote[:200], candidate.value) if clue)
        chunk = next((c for clue in clues for c in chunks if clue in c.text), chunks[0])
        position, target_id = turn.index * _PER_TURN + index, self.ids.get(candidate.updates or "")
        draft = self._draft(candidate, turn, chunk, position)
        target = self._records.get(target_id or "") or self.drafts.get(target_id or "")
        if candidate.action in ("retract", "forget") or not self._aim(draft, candidate, target):
            self.taking_back.add(candidate, target_id, chunk, position)
            return
        if problem := self._set_dependencies(draft, candidate):
            self.report(draft, problem)
            return
        draft.fields["extraction_key"] = key = _extraction_key(turn, draft)
        again = turn.index < self._session.extracted  # A withdrawn fact keeps its id for ever.
        draft.id = digest(self._session.uid, key, self._write.revision if again else 0)
        if found := self._earlier.get(key):
            draft.id = found.id
            self.kept.add(found.id)
        else:
            self.drafts.setdefault(draft.id, draft)
        self.ids[f"#{index}"] = draft.id

    def withdrawals(self, *actions: str) -> list[FactRecord]:
        """For what an earlier extraction of these turns found, and this one has not."""
        kept, author = self.kept, {"author": self._first.author}
        lost = (f for f in self._earlier.values() if f.action in actions and f.id not in kept)
        return [withdrawal(self._write, fact).model_copy(update=author) for fact in lost]

    def report(self, fact: Draft | Candidate, reason: str) -> None:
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

    def _aim(self, draft: Draft, candidate: Candidate, target: plans.Target | None) -> bool:
        """Follow the `updates` link. False if all that the draft does is to deny its target."""
        if target and target.kind == "event":
            outcome = plans.change_event(draft, candidate, target)
            if outcome == "happened":
                self.report(draft, "kept without its updates link: that event is not a plan")
                draft.action = draft.action if draft.predicate else "assert"
            return outcome != "denied"
        if target and plans.is_scheduled(target, draft.said):
            plans.reschedule(draft, candidate, target)
        if draft.target:
            return True
        if draft.kind != candidate.kind:
            if candidate.predicate or candidate.updates:
                self.report(draft, "kept as a plan, which changes nothing: it has no day ahead")
        elif target:
            self._set_target(draft, target)
        elif candidate.updates:
            self.report(draft, "kept without its updates link: that fact is no longer known")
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
                self.report(draft, f"kept without its updates link: {many}")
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
            self.report(draft, "kept without its extends link: that fact is gone, or is its rival")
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
