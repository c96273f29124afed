"""`remember_many`: statements are all checked, and then written many to a revision."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import NamedTuple

from graphmem.calls import Argument
from graphmem.errors import ConflictError, InputError, NotFoundError
from graphmem.ingest.statements import Prepared, Statement, prepare, store, trial
from graphmem.ingest.vocabulary import Vocabulary
from graphmem.ledger.keys import Key, keyed
from graphmem.ledger.vectors import Embedding, Vectors
from graphmem.ledger.write import Ledger, Write
from graphmem.model import Fact
from graphmem.query.lookup import by_id
from graphmem.query.scope import Scope
from graphmem.query.status import present
from graphmem.store.aliases import name_id
from graphmem.store.head import latest, read_head, valid_time
from graphmem.temporal.claims import FOREVER

_ROWS_A_REVISION = 500
_TICK = timedelta(microseconds=1)


class _Batch(NamedTuple):
    first: int
    """The number of its first row, from 1."""
    rows: list[Statement]


class _TrialOverError(Exception):
    """Rolls back a write that was only being tried."""


class StatementRows:
    """One call's rows. `declared` is the arguments of `Memory.remember`, which check each."""

    def __init__(
        self,
        ledger: Ledger,
        vocabulary: Vocabulary,
        declared: Mapping[str, Argument],
        rows: Iterable[object],
        key: str | None,
    ) -> None:
        self._ledger, self._vocabulary, self._declared = ledger, vocabulary, declared
        self._defaults = {name: argument.default for name, argument in declared.items()}
        self._current: dict[str, Fact] = {}
        """By the id of its Edge, each fact of this call that is known to hold with no end."""
        self._rows: list[Statement] = []
        for number, row in enumerate(rows, 1):
            with _numbered(number):
                self._rows.append(self._statement(row))
        self._key = keyed(key, rows=[vars(row) for row in self._rows])

    def write(self, embedding: Embedding) -> list[Fact]:
        ledger, written = self._ledger, []
        for batch in self._batches():
            vectors = embedding.vectors(ledger, (row.text for row in batch.rows))
            written.append(self._commit(batch, vectors))
        scope = Scope.present(ledger.store, read_head(ledger.store, ledger.space), ledger.author)
        facts = {} if scope.head.has_overlays else {f.id: f for f in self._current.values()}
        for ids in written:
            facts |= by_id(scope, (i for i in ids if i not in facts))
        if any(i not in facts for ids in written for i in ids):
            raise ConflictError("the rows are written, and some of their facts have been erased")
        return [facts[i] for ids in written for i in ids]

    def _statement(self, row: object) -> Statement:
        if not isinstance(row, Mapping):
            raise InputError(f"a row maps `remember`'s arguments, and is no {type(row).__name__}")
        if unknown := row.keys() - self._declared.keys():
            raise InputError(f"`remember` has no argument {min(map(str, unknown))!r:.80}")
        if "text" not in row:
            raise InputError("text is missing")
        checked = {name: self._declared[name].checked(name, value) for name, value in row.items()}
        return Statement(**self._defaults | checked)

    def _batches(self) -> list[_Batch]:
        """Check each row against the store, and group those that can share a revision."""
        write = trial(self._ledger)
        unclear = _of_several_types(write, self._rows)
        batches: list[_Batch] = []
        agreed: dict[object, object] = {}
        keys: dict[str, Key | None] = {}
        for number, row in enumerate(self._rows, 1):
            if row.key or row.recorded_at:  # Each of these belongs to one revision.
                with suppress(_TrialOverError):
                    self._commit(_Batch(number, [row]), None)
                with _numbered(number):
                    self._check_order(number, keys)
                needs: dict[object, object] = {"revision": number}
            else:
                with _numbered(number):
                    prepared = prepare(write, row, self._vocabulary, write.now)
                needs = _needs(write.space, prepared, unclear)
            differs = any(v is not None and agreed.get(k, v) != v for k, v in needs.items())
            if differs or not batches or len(batches[-1].rows) == _ROWS_A_REVISION:
                batches.append(_Batch(number, []))
                agreed.clear()
            batches[-1].rows.append(row)
            agreed |= {k: v for k, v in needs.items() if k not in agreed}
        return batches

    def _check_order(self, number: int, keys: dict[str, Key | None]) -> None:
        """What the store would refuse only once the rows before this one were written."""
        row = self._rows[number - 1]
        if row.key and keys.setdefault(row.key, key := keyed(row.key, **vars(row))) != key:
            raise ConflictError(f"an earlier row has the key {row.key!r}, with other arguments")
        if row.recorded_at and number > 1:
            before = self._rows[number - 2].recorded_at
            if before is None or row.recorded_at <= before:
                raise InputError("recorded_at must be after that of the row before it")

    def _commit(self, batch: _Batch, vectors: Vectors | None) -> list[str]:
        """Returns the ids of its facts. With no `vectors`, it only checks that it could."""

        def work(write: Write) -> list[str] | str:
            # One by one, each would be said a moment after the last, and so replace it.
            earliest, prepared = valid_time(latest(write.head)), []
            for place, row in enumerate(batch.rows):
                said = max(write.now - (len(batch.rows) - 1 - place) * _TICK, earliest)
                prepared.append(prepare(write, row, self._vocabulary, said))
            if vectors is None:
                raise _TrialOverError
            ids = store(write, prepared, vectors)
            self._keep_current(write)
            return ids[0] if row.key else ids

        row, operation, key = batch.rows[0], "remember_many", self._key
        if row.key:  # It is the same write as a call of `remember` with that key.
            operation, key = "remember", keyed(row.key, **vars(row))
        elif key and batch.first > 1:
            key = key._replace(name=f"{key.name}, from row {batch.first}")
        with _numbered(batch.first, len(batch.rows)):
            done = self._ledger.commit(operation, work, key=key, recorded_at=row.recorded_at)
        return [done.result] if isinstance(done.result, str) else done.result

    def _keep_current(self, write: Write) -> None:
        """On Neo4j, to read every fact back would take nearly as long as to write it."""
        for edge_id in write.expired:
            self._current.pop(edge_id, None)
        facts = {fact.id: fact for fact in write.unsent("Fact")}
        for edge in write.unsent("Edge"):
            if edge.fact_id in facts and edge.valid_from <= write.now and edge.valid_to == FOREVER:
                self._current[edge.id] = present(facts[edge.fact_id], edge, write.now)


def _of_several_types(write: Write, rows: list[Statement]) -> set[str]:
    """The ids of the names that may stand for a person in one row, and for a place in the next."""
    types = defaultdict(set)
    for row in rows:
        for name, type in (row.subject, row.subject_type), (row.value, row.value_type):
            if name and type:
                types[name_id(write.space, name)].add(type.casefold())
    for found in write.run("read/entities", ids=list(types)) if types else ():
        types[found["entity"]["id"]].add(found["entity"].get("type"))
    return {name for name, given in types.items() if len(given - {None}) > 1}


def _needs(space: str, statement: Prepared, unclear: set[str]) -> dict[object, object]:
    """What the rows of one revision must agree on. None gives way to what an earlier row said."""
    draft = statement.draft
    needs: dict[object, object] = {"revision": statement.visibility}
    if claim := draft.cardinality:
        needs["many", draft.predicate] = claim.many if claim.source == "declared" else None
    if draft.target and draft.link == "corrects":
        needs["corrects", draft.target.id] = draft.id
    if unclear:
        types = {name_id(space, name): "" for name in (draft.subject, draft.value) if name}
        types |= {name_id(space, typed.name): typed.type or "" for typed in statement.typed}
        needs |= {("type", name): types[name] for name in types.keys() & unclear}
    return needs


@contextmanager
def _numbered(first: int, count: int = 1) -> Iterator[None]:
    try:
        yield
    except (InputError, NotFoundError, ConflictError) as error:
        place = f"rows {first} to {first + count - 1}" if count > 1 else f"row {first}"
        raise type(error)(f"{place}: {error}") from None
