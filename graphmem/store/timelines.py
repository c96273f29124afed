"""Which timeline of a slot a reader follows.

Everyone follows the team's until they state a private fact in the slot. From then on they follow
their own, which is computed from the team's claims and theirs. An `Overlay` node records that.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from graphmem.store.base import Runner
from graphmem.store.records import TEAM, OverlayRecord, SpaceRecord, audience_of
from graphmem.temporal.claims import FOREVER


def is_followed(is_the_teams: Any, has_own_timeline: Any) -> Any:
    """Whether a reader follows an Edge or a Verdict that they may read. It takes arrays too."""
    return is_the_teams != has_own_timeline


class Timelines:
    """One reader's timelines. Call `load` on slots before asking about them."""

    def __init__(self, run: Runner, head: SpaceRecord, reader: str | None) -> None:
        self._run, self._any = run, reader is not None and head.has_overlays
        self._audience = audience_of(reader)
        self._own_since: dict[str, datetime] = {}

    def load(self, slots: Iterable[str]) -> None:
        rows = self._run("read/overlays", slots=list(set(slots))) if self._any else []
        for overlay in (OverlayRecord.model_validate(row["overlay"]) for row in rows):
            if overlay.audience == self._audience:
                self._own_since[overlay.slot] = overlay.recorded_at

    def follows(self, slot: str, audience: str, known_at: datetime) -> bool:
        has_own = self._own_since.get(slot, FOREVER) <= known_at
        return audience in (TEAM, self._audience) and is_followed(audience == TEAM, has_own)

    def followed_until(self, slot: str, audience: str) -> datetime:
        """When the reader stops following this audience's timeline of a slot."""
        return self._own_since.get(slot, FOREVER) if audience == TEAM else FOREVER
