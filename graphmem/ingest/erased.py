"""Which erased words in a transcript are merely resent, and which are said anew."""

from datetime import datetime, timedelta
from typing import NamedTuple

from graphmem.ingest.chunking import split
from graphmem.ingest.resending import Sent
from graphmem.ingest.transcript import Transcript, as_stored
from graphmem.ledger.tombstones import Marks, read_tombstones
from graphmem.store.base import Runner
from graphmem.store.records import SessionRecord, TombstoneRecord

_DAY = timedelta(days=1)


class Erased(NamedTuple):
    """A sent turn, all or part of which has been erased."""

    rest: str
    """Its other passages."""
    tombstone: TombstoneRecord
    same_time: bool
    """Whether it is sent with the time that it was erased with."""

    def is_said_anew(self, turn: Sent, session: SessionRecord | None, *, alone: bool) -> bool:
        """`alone` is that the call holds one exchange, and nothing else that was erased."""
        said, erased_at = self.tombstone.document_date, self.tombstone.erased_at
        if self.rest:  # A changed document, unless the passage was cut out of this very session.
            return alone and (session is None or _is_before(erased_at, session.recorded_at))
        if self.same_time:
            return False
        if not turn.dated:
            live = turn.timed_by == "clock"
            return alone and live and _is_before(erased_at, turn.at - _DAY)
        if said is None:
            return alone
        later_day = turn.at >= said + _DAY
        return later_day and (alone or turn.timed_by == "itself")


def find_erased(run: Runner, space: str, transcript: Transcript) -> dict[int, Erased]:
    """By the turn's index. An earlier release may have stored a turn with less redacted."""

    def passages(text: str, at: datetime) -> list[tuple[str, Marks]]:
        place = space, transcript.audience, transcript.name, at
        return [(part, Marks.of(*place, part)) for part in split(text)]

    forms = [
        (i, passages(text, turn.at))
        for i, (turn, given) in enumerate(zip(transcript.sent, transcript.given, strict=True))
        for text in dict.fromkeys([turn.words.text, given.content])
    ]
    tombstones = read_tombstones(run, (marks for _, parts in forms for _, marks in parts))
    found: dict[int, Erased] = {}
    for i, parts in forms:
        gone = {marks for _, marks in parts if not tombstones.keys().isdisjoint(marks)}
        rest = "".join(part for part, marks in parts if marks not in gone)
        if gone and i not in found:
            marks = min(gone)
            tombstone = tombstones.get(marks.in_session) or tombstones[marks.at_time]
            (left,) = as_stored([transcript.given[i].model_copy(update={"content": rest})])
            rest = left.content if rest.strip() else ""
            found[i] = Erased(rest, tombstone, marks.at_time in tombstones)
    return found


def _is_before(moment: datetime | None, other: datetime) -> bool:
    return moment is not None and moment < other
