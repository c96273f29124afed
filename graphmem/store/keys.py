"""The properties that exist only to be indexed. They are added as a node is written.

An index keeps its deleted entries, so no key may hold a user's words. And the embedded store finds
a range only in an index of one property, so a time that is looked up is joined to its space.
"""

from datetime import datetime, timedelta

from graphmem.store import records
from graphmem.store.aliases import predicate_id, slot_of
from graphmem.store.head import BEGINNING
from graphmem.temporal.claims import FOREVER
from graphmem.text import digest

_TICK = timedelta(microseconds=1)


def time_key(space: str, moment: datetime) -> str:
    """The keys of one space sort together, in order of time."""
    return f"{digest(space)}{max(0, (moment - BEGINNING) // _TICK):015x}"


def keys(record: records.Record) -> dict[str, str]:
    found, times = {}, dict[str, datetime | None]()
    if isinstance(record, records.EdgeRecord):
        times = {"fromKey": record.valid_from, "toKey": record.valid_to}
        if record.subject_id and record.predicate:
            found["topicKey"] = slot_of(record.subject_id, record.predicate)
    elif isinstance(record, records.VerdictRecord):
        times = {"wordsKey": record.words_from}
    elif isinstance(record, records.FactRecord):
        if record.link == "corrects" or record.action == "retract":
            times = {"strikeKey": max(record.recorded_at, record.document_date)}
    elif isinstance(record, records.PredicateRecord):
        found["nameKey"] = predicate_id(record.name)
    return found | {key: time_key(record.space, t) for key, t in times.items() if t and t < FOREVER}
