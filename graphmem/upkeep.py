"""The operator's half of `Memory`: forgetting, erasing, reindexing, checking and moving data."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from functools import partial
from typing import IO, Any, TypeVar

from graphmem import arguments, limits
from graphmem.display import Rows
from graphmem.engine import EmbedderChoice, load_embedder
from graphmem.errors import InputError
from graphmem.ledger import dump, erase, exporting, importing, verify
from graphmem.ledger.write import Committed, Ledger, Write
from graphmem.model import Erasure, Fact
from graphmem.query import housekeeping, lookup
from graphmem.query.scope import Scope
from graphmem.store.head import latest, now
from graphmem.store.records import SpaceRecord, audience_of
from graphmem.temporal.instants import When
from graphmem.view import Reader

T = TypeVar("T")


class Upkeep(Reader):
    _space: str
    _actor: str | None

    def forget(
        self,
        unused_for: timedelta,
        *,
        limit: int = 100,
        dry_run: bool = True,
        key: str | None = None,
    ) -> list[Fact]:
        """Hide from search and context up to `limit` superseded facts not recalled for so long.

        Only lists them unless `dry_run=False`. `history` keeps them, and `restore` undoes it.
        """
        if not isinstance(unused_for, timedelta) or unused_for < timedelta():
            raise InputError(f"unused_for must be a timedelta of zero or more, not {unused_for!r}")
        limit = arguments.count("limit", limit)
        self._engine.save_use()
        if dry_run:
            scope = self._scope()
            ids = housekeeping.unused(lookup.reading_of(scope), scope.valid_at, unused_for, limit)
            return list(lookup.by_id(scope, ids).values())
        return self._facts("forget", lambda w: housekeeping.forget(w, unused_for, limit), key)

    def restore(self, fact_id: str | None = None, *, key: str | None = None) -> list[Fact]:
        """Bring a forgotten fact back into recall, or all of them."""
        return self._facts("restore", lambda w: housekeeping.restore(w, fact_id), key)

    def erase(
        self,
        *,
        fact_id: str | None = None,
        session_id: str | None = None,
        entity: str | None = None,
        everything: bool = False,
        dry_run: bool = False,
        key: str | None = None,
    ) -> Erasure:
        """Remove a fact, a session, an entity or the whole space for good, from the past too."""
        named = {"fact_id": fact_id, "session_id": session_id, "entity": entity}
        targets = [arguments.optional_name(what, value) for what, value in named.items()]
        if not isinstance(everything, bool):
            raise InputError(f"everything must be True or False, not {everything!r:.80}")
        if sum(target is not None for target in targets) + everything != 1:
            raise InputError("name one thing to erase: fact_id, session_id, entity or everything")
        scope, report = self._scope(), Erasure(dry_run=False)
        if dry_run:
            chosen = erase.select(lookup.reading_of(scope), *targets)
            return housekeeping.describe(chosen, scope.valid_at, dry_run=True)

        def work(write: Write) -> None:
            nonlocal report
            chosen = erase.select(write.reading(self._actor), *targets)
            report = housekeeping.describe(chosen, write.recorded_at, dry_run=False)
            erase.remove(write, chosen)

        with scope.store.erasing():
            self._commit("erase", work, key)
        self._engine.recall.drop(scope.store, self._space)
        return report

    def reindex(self, embedder: EmbedderChoice) -> int:
        """Embed this space anew with another embedder, which this `Memory` then uses.

        Returns how many texts were embedded. If it is interrupted, run it again.
        """
        chosen = load_embedder(embedder)
        if chosen is None:
            raise InputError("name the embedder to reindex with")
        count = self._engine.embed_missing(self._ledger(), chosen, switch=True)
        self._engine.use_embedder(chosen)
        return count

    def verify(self, *, all_spaces: bool = False) -> list[str]:
        """Check the graph against its invariants and a recomputation. Returns what is wrong."""
        store = self._engine.store
        spaces = dump.space_names(store) if all_spaces else [self._space]
        return Rows(problem for space in spaces for problem in verify.verify(store, space))

    def export(self, file: str | os.PathLike[str] | IO[str], *, everything: bool = False) -> int:
        """Write this space, with both its clocks, as JSON Lines. Returns how many records.

        Other actors' private facts are left out. `everything` makes a backup instead: every
        space, and every private fact.
        """
        store = self._engine.store
        if everything:
            return exporting.export(store, dump.space_names(store), None, file)
        return exporting.export(store, [self._space], audience_of(self._actor), file)

    def import_(self, file: str | os.PathLike[str] | IO[str] | IO[bytes]) -> list[str]:
        """Read an export, whole or not at all. Returns its spaces, which must be empty here."""
        with _lines(file) as lines:
            name = os.fspath(file) if isinstance(file, str | os.PathLike) else "the input"
            return importing.import_(self._engine.store, lines, name)

    def _scope(self, head: SpaceRecord | None = None) -> Scope:
        head = head or self._engine.head(self._space)
        return Scope(self._engine.store, head, self._actor, now(head), latest(head))

    def _ledger(self) -> Ledger:
        return Ledger(self._engine.store, self._space, self._actor)

    def _commit(
        self,
        operation: str,
        work: Callable[[Write], T],
        key: str | None,
        recorded_at: When | None = None,
    ) -> Committed[T]:
        backdated = arguments.moment("recorded_at", recorded_at)
        key = arguments.optional_name("key", key)
        return self._ledger().commit(operation, work, key=key, recorded_at=backdated)

    def _facts(
        self, operation: str, work: Callable[[Write], list[str]], key: str | None
    ) -> list[Fact]:
        done = self._commit(operation, work, key)
        return list(lookup.by_id(self._scope(done.head), done.result).values())


@contextmanager
def _lines(file: str | os.PathLike[str] | IO[str] | IO[bytes]) -> Iterator[Iterator[str]]:
    """A file's lines, in whichever encoding it was saved."""
    from graphmem.ingest.readers.decoding import Source

    named = isinstance(file, str | os.PathLike)
    try:
        with _opened(file) as stream:
            _, text = Source(stream).text()
            yield _bounded(text)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {file if named else 'the input'}: {cause}") from None


def _opened(file: str | os.PathLike[str] | IO[Any]) -> AbstractContextManager[IO[Any]]:
    """A stream that the caller gave is left open."""
    if isinstance(file, str | os.PathLike):
        return open(os.path.expanduser(file), "rb")
    return nullcontext(file)


def _bounded(text: IO[str]) -> Iterator[str]:
    lines = iter(partial(text.readline, limits.EXPORT_LINE_CHARS + 1), "")
    for number, line in enumerate(lines, 1):
        limits.check(f"line {number} of the export, so far,", len(line), limits.EXPORT_LINE_CHARS)
        yield line
