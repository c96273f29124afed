"""Erasure with its report: what would be removed, or what was."""

from graphmem.ledger import erase
from graphmem.ledger.write import Ledger, Write
from graphmem.model import Erasure
from graphmem.query import housekeeping, lookup
from graphmem.query.scope import Scope

Target = tuple[str | None, str | None, str | None]
"""A fact's id, a session's id or an entity's name. With none of them, the whole space."""


def preview(scope: Scope, target: Target) -> Erasure:
    chosen = erase.select(lookup.reading_of(scope), *target)
    return housekeeping.describe(chosen, scope.valid_at, dry_run=True)


def commit(ledger: Ledger, target: Target, key: str | None) -> Erasure:
    # The report holds erased text, so it must not be stored as the write's result.
    report = Erasure(dry_run=False)

    def work(write: Write) -> None:
        nonlocal report
        chosen = erase.select(write.reading(write.author), *target)
        report = housekeeping.describe(chosen, write.recorded_at, dry_run=False)
        erase.remove(write, chosen)

    with ledger.store.erasing():
        ledger.commit("erase", work, key=key)
    return report
