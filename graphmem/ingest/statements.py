"""`remember`: a caller's own statement becomes a fact, with no model call."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from types import SimpleNamespace
from typing import Any, NamedTuple

from graphmem import arguments, limits
from graphmem.errors import InputError
from graphmem.ingest.applying import cardinality_claim
from graphmem.ingest.dating import implied_start
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.kinds import Kind
from graphmem.language.memory_blocks import LEFT_OUT
from graphmem.language.redact.fields import redacted_fields
from graphmem.ledger.facts import (
    Draft,
    as_json,
    has_dependency_cycle,
    record_facts,
    stated_interval,
)
from graphmem.ledger.lifecycle import copies, last_corrected, new_id
from graphmem.ledger.predicates import CardinalityClaim
from graphmem.ledger.vectors import Vectors
from graphmem.ledger.write import Ledger, Write
from graphmem.model import Period, Visibility
from graphmem.protocols import Mention
from graphmem.store.head import now, read_head
from graphmem.store.records import FactRecord
from graphmem.temporal.instants import When, parse_time
from graphmem.temporal.phrases import resolve
from graphmem.text import accents, normalise


class Statement(SimpleNamespace):
    """The arguments of `Memory.remember`, checked, as attributes of the same names."""

    def __init__(self, /, **given: Any) -> None:
        super().__init__(**given | redacted_fields(given))
        if self.text == LEFT_OUT:
            raise InputError("the text is recalled memory, which is not stored again")


class Prepared(NamedTuple):
    draft: Draft
    visibility: Visibility
    typed: list[Mention]


def trial(ledger: Ledger) -> Write:
    """A write that can only read, with which to see what a real one would do."""
    head = read_head(ledger.store, ledger.space)
    return Write(ledger.store.read, head, head.revision + 1, now(head), ledger.author)


def state(write: Write, statement: Statement, vocabulary: Vocabulary, vectors: Vectors) -> str:
    return store(write, [prepare(write, statement, vocabulary, write.now)], vectors)[0]


def store(write: Write, statements: Sequence[Prepared], vectors: Vectors) -> list[str]:
    """Store statements of one visibility, in order. Returns the ids of their facts."""
    drafts, write.visibility = [s.draft for s in statements], statements[0].visibility
    for position, draft in enumerate(drafts):
        draft.fields |= {"position": position} | vectors.fields(write, draft.text)
    typed = list(_typed_as_first_spelled(statements))
    record_facts(write, drafts, write.author, write.visibility, typed, retype=True)
    return [draft.id for draft in drafts]


def _typed_as_first_spelled(statements: Sequence[Prepared]) -> Iterator[Mention]:
    """Typed entities are made first, but take their names from the first statement to have them."""
    spellings: dict[object, str] = {}

    def first(name: str) -> str:
        return spellings.setdefault((normalise(name), *accents(name).items()), name)

    for statement in statements:
        yield from (Mention(name=first(typed.name), type=typed.type) for typed in statement.typed)
        first(statement.draft.subject or "")


def prepare(write: Write, s: Statement, vocabulary: Vocabulary, said: datetime) -> Prepared:
    """Check a statement against what is stored, and change nothing. `said` is its default date."""
    if s.supersedes and s.corrects:
        raise InputError("give `supersedes` (it changed) or `corrects` (it was wrong), not both")
    reading, target_id = write.reading(write.author), s.supersedes or s.corrects
    target = copies(reading, reading.fact(target_id))[-1].record if target_id else None
    inherited = target.visibility if target else "team"
    chosen = s.visibility and arguments.visibility(s.visibility, write.author)
    extends = s.extends
    if target and s.corrects:
        audience = reading if (chosen or inherited) == "private" else write.reading(None)
        target = last_corrected(audience, target)
        if not extends and _stays_in_its_slot(s, target):
            extends = next(iter(audience.facts(_listed(target.extends))), None)
    needed = [reading.fact(i).record for i in _listed(extends) + _listed(s.derives)]
    # A fact that depends on a private one would give it away.
    hidden = any(fact.visibility == "private" for fact in needed)

    draft = _draft(s, target, s.at or said)
    stated_interval(draft)
    draft.extends, draft.fields = extends, _fields(s)
    if draft.predicate:
        declared = None if s.many is None else CardinalityClaim(s.many, "declared")
        default = cardinality_claim(vocabulary, draft.predicate, CardinalityClaim(False, "default"))
        draft.cardinality = declared or default
        entry = vocabulary.predicates.get(draft.predicate)
        draft.opposite = entry.opposite if entry else None
    if needed and has_dependency_cycle(write, draft, [fact.id for fact in needed]):
        raise InputError("that would be a cycle: the fact competes with one that it depends on")
    return Prepared(draft, "private" if hidden else chosen or inherited, _typed(s, draft))


def _stays_in_its_slot(s: Statement, target: FactRecord) -> bool:
    same_subject = not s.subject or normalise(s.subject) == normalise(target.subject or "")
    return same_subject and s.predicate in (None, target.predicate)


def _typed(s: Statement, draft: Draft) -> list[Mention]:
    """The entities whose types are given."""
    mentions = []
    for part, kind in ("subject", s.subject_type), ("value", s.value_type):
        if kind and not getattr(draft, part):
            raise InputError(f"{part}_type needs a {part}")
        if kind:
            name = arguments.prose(part, getattr(draft, part), most=limits.NAME_CHARS)
            mentions.append(Mention(name=name, type=kind.casefold()))
    return mentions


def _listed(given: Any) -> list[Any]:
    """An argument that may be None, one item or several."""
    if isinstance(given, Iterable) and not isinstance(given, str | Period):
        return list(given)
    return [] if given is None else [given]


def _fields(s: Statement) -> dict[str, Any]:
    """The arguments that are stored on the fact and have no effect on its timeline."""
    plain = "confidence", "importance", "rationale", "if_forgotten", "recipient"
    fields = {name: getattr(s, name) for name in plain}
    for name in "alternatives", "checks":
        encoded = as_json(getattr(s, name))
        fields[name] = encoded and arguments.text(name, encoded)
    return fields | {"metadata": arguments.metadata(s.metadata)}


def _draft(s: Statement, target: FactRecord | None, said: datetime) -> Draft:
    periods = [_period(value, said) for value in _listed(s.event_date)]
    subject, predicate = s.subject, s.predicate
    kind: Kind | None = s.kind
    if target:
        if s.value or not s.subject:
            predicate = predicate or target.predicate
        subject, kind = subject or target.subject, kind or target.kind
    triple = {"subject": subject, "predicate": predicate, "value": s.value}
    missing = [name for name, part in triple.items() if not part]
    if (predicate or s.value) and missing and not (target and missing == ["value"]):
        raise InputError(f"a triple needs subject, predicate and value: {missing[0]} is missing")
    kind = kind or ("state" if predicate else "event" if periods else "note")
    start = s.valid_from or implied_start(kind, periods, said)
    if target and s.corrects and not periods and not start:
        dates = zip(
            target.event_date, target.event_date_end, target.event_date_precision, strict=True
        )
        periods = [Period(start=a, end=b, precision=precision) for a, b, precision in dates]
    return Draft(
        id=new_id(),
        text=s.text,
        kind=kind,
        said=said,
        subject=subject,
        predicate=predicate,
        value=s.value,
        event_dates=periods,
        start=start,
        end=s.valid_to,
        ongoing=s.ongoing or s.supersedes is not None,
        link="supersedes" if s.supersedes else "corrects" if s.corrects else None,
        target=target,
        premises=_listed(s.derives),
    )


def _period(value: When | Period, said: datetime) -> Period:
    if isinstance(value, Period):
        start, end = parse_time(value.start), parse_time(value.end)
        if end <= start:
            raise InputError(f"event_date is reversed: it ends at {end.isoformat()}")
        return Period(start=start, end=end, precision=value.precision)
    if isinstance(value, date) and not isinstance(value, datetime):
        value = value.isoformat()
    if isinstance(value, str) and (period := resolve(value, said)):
        return period
    try:
        start = parse_time(value, what="event_date")
    except InputError:
        raise InputError(
            f"event_date {value!r:.80} is not understood: give a date, or a phrase such as "
            "'last March'"
        ) from None
    return Period(start=start, end=start + timedelta(seconds=1), precision="second")
