"""What readers need of the versions that `ingest.records` stores."""

from collections.abc import Iterable
from datetime import datetime

from graphmem.store.base import Runner
from graphmem.store.records import FactRecord


def bring_metadata_up_to(
    run: Runner, valid_at: datetime, known_at: datetime, facts: Iterable[FactRecord]
) -> None:
    """Give a reader's copies of records' facts the metadata of the version in force.

    A fact of a version that is still to come keeps that version's.
    """
    if said := [fact for fact in facts if fact.record and fact.document_date <= valid_at]:
        keys = list({fact.record for fact in said})
        rows = run("read/record_metadata", records=keys, validAt=valid_at, knownAt=known_at)
        in_force = {row["record"]: row["metadata"] for row in rows}
        for fact in said:
            fact.metadata = in_force.get(fact.record, fact.metadata)
