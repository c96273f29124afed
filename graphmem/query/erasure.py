"""Erasure with its report: what would be removed, or what was."""

import re
import sys
from datetime import datetime

from graphmem.ledger import erase
from graphmem.ledger.choosing import select
from graphmem.ledger.keys import keyed
from graphmem.ledger.selection import Selection
from graphmem.ledger.write import Ledger, Write
from graphmem.model import Erasure
from graphmem.query.lookup import source
from graphmem.query.scope import Scope
from graphmem.query.status import present_settled
from graphmem.store.records import FactRecord

Target = tuple[str | None, str | None, str | None]
"""A fact's id, a session's id or an entity's name. With none of them, the whole space."""


def preview(scope: Scope, target: Target) -> Erasure:
    chosen = select(scope.reading(), *target)
    return _describe(chosen, scope.valid_at, dry_run=True)


def commit(ledger: Ledger, target: Target, key: str | None) -> Erasure:
    # The report holds erased text, so it must not be stored as the write's result.
    report = Erasure(dry_run=False)

    def work(write: Write) -> None:
        nonlocal report
        chosen = select(write.reading(write.author), *target)
        report = _describe(chosen, write.recorded_at, dry_run=False)
        erase.remove(write, chosen)

    with ledger.store.erasing(ledger.space):
        ledger.commit("erase", work, key=keyed(key, target=target))
        _forget_words()
    return report


def _forget_words() -> None:
    """Empty the package's bounded caches, which are keyed by words of its users' text."""
    modules = [
        module for name, module in sys.modules.copy().items() if name.startswith("graphmem.")
    ]
    for item in [item for module in modules for item in vars(module).copy().values()]:
        if hasattr(type(item), "cache_clear") and item.cache_info().maxsize:
            item.cache_clear()
    re.purge()  # An erased name was compiled into a pattern.


def _is_internal(fact: FactRecord) -> bool:
    """Whether it is the note of a record's version, or an ending that a version implies."""
    return fact.record is not None and fact.action != "assert"


def _describe(chosen: Selection, now: datetime, *, dry_run: bool) -> Erasure:
    """What an erasure removes, as far as the reader may see it."""
    reading, reader = chosen.reading, chosen.reading.reader
    settled = sorted(
        reading.facts(chosen.facts | chosen.notes).values(),
        key=lambda item: (item.record.revision, item.record.text, item.record.document_date),
    )
    edges = [] if chosen.everything else [edge for item in settled for edge in item.edges]
    support = (fact.id for facts in reading.support(edges).values() for fact in facts)
    staying = reading.facts(i for i in support if i not in chosen.facts)
    entities = (chosen.nodes["Entity"][i] for i in chosen.entities)
    going = chosen.facts | chosen.chunks | {session.uid for session in chosen.sessions}
    summarised = {summary["sessionUid"] for summary in chosen.nodes["Summary"].values()}
    sessions = (chosen.nodes["Session"][uid] for uid in chosen.summarised & summarised)
    return Erasure(
        dry_run=dry_run,
        facts=[present_settled(item, now) for item in settled if not _is_internal(item.record)],
        passages=[source(chunk) for chunk in chosen.passages() if chunk.visible_to(reader)],
        sessions=list(dict.fromkeys(s.id for s in chosen.sessions if s.visible_to(reader))),
        entities=sorted(entity["name"] for entity in entities if chosen.visible(entity)),
        restated_by=[present_settled(item, now) for item in staying.values()],
        summaries=sorted({session["name"] for session in sessions if chosen.visible(session)}),
        labels=sum(
            chosen.visible(chosen.nodes[label][i])
            for label, i in chosen.labels
            if label != "Revision" and i not in going
        ),
        spared=sorted(chosen.spared),
    )
