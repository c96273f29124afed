"""Which turns of a transcript a session already has. Pure; `docs/sessions.md` states the rules.

A session is a log: it keeps every turn, also one that the client has since regenerated or edited
away. Its *thread* is the conversation as the client last sent it, and a new transcript is nearly
always a small change to that. System prompts are no part of either side here.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal, NamedTuple

from graphmem.model import Role

MISSING = -1
"""In a thread, a last turn that is not stored, because it has been erased."""
_RETRY = timedelta(hours=1)
_DOCUMENT_CHARS = 1000
_EXCHANGE_TURNS = 4
_STARTS_TRIED = 16


class Words(NamedTuple):
    role: Role
    speaker: str
    text: str


class Sent(NamedTuple):
    words: Words
    at: datetime
    timed_by: Literal["itself", "call", "clock", "nothing"]
    """`clock` is a live call with no time, and `nothing` an import or a retry with none."""
    author: str | None
    headed: bool = False
    """See `ChunkRecord`."""

    @property
    def dated(self) -> bool:
        return self.timed_by in ("itself", "call")


class Stored(NamedTuple):
    words: Words
    at: datetime
    position: int
    author: str | None


@dataclass
class Overlap:
    before: list[int]
    """The positions in the thread that the transcript follows."""
    known: dict[int, int] = field(default_factory=dict)
    """The stored position of each sent turn that is not new, by its index."""
    resent: bool = False
    news_from: int | None = None
    """The index after the thread's last turn, if the transcript holds that."""


def overlap(
    sent: Sequence[Sent], log: Sequence[Stored], thread: Sequence[int], *, cut: bool
) -> Overlap:
    """`log` may be a part of the session, and `thread` is empty until the client resends.

    `cut` is that erased turns have been taken out of `sent`, which shows that it is resent.
    """
    by_position = {turn.position: turn for turn in log}
    line = [by_position[position] for position in thread if position in by_position]
    oldest = min((turn.position for turn in line), default=None)
    line = [turn for turn in log if oldest is None or turn.position < oldest] + line
    twins: dict[Words, list[Stored]] = defaultdict(list)
    for turn in log:
        twins[turn.words].append(turn)
    latest = {words: max(turn.at for turn in turns) for words, turns in twins.items()}
    # A turn with a time of its own, later than any that those words have, is said again.
    keys = [
        index if t.timed_by == "itself" and t.at > latest.get(t.words, t.at) else t.words
        for index, t in enumerate(sent)
    ]

    path = _Path.best(keys, line)
    if thread and len(path.places) < len(sent):  # It may have gone back to another branch.
        other = _Path.best(keys, log)
        path = other if other.weight > path.score else path

    found = Overlap([turn.position for turn in line])
    if path.places and (cut or _is_resent(sent, path, habit=bool(thread))):
        found.resent = True
        found.known = {i: path.line[place].position for i, place in path.places.items()}
        first, last = min(path.places), max(path.places)
        found.before = [turn.position for turn in path.line[: path.places[first]]]
        if found.known[last] == (thread[-1] if thread else log[-1].position):
            found.news_from = last + 1
    _add_strays(found, sent, keys, log)
    return found


@dataclass
class _Path:
    """The place in `line` of each sent turn that follows it, by the turn's index."""

    line: Sequence[Stored]
    places: dict[int, int] = field(default_factory=dict)
    jumps: int = 0

    @classmethod
    def best(cls, keys: Sequence[Hashable], line: Sequence[Stored]) -> "_Path":
        """A window may start wherever its first turn occurs. The later start wins a tie."""
        stored = [turn.words for turn in line]
        pairs: dict[Hashable, list[int]] = defaultdict(list)
        for place, pair in enumerate(pairwise(stored)):
            pairs[pair].append(place)
        starts = [place for place, words in enumerate(stored) if [words] == keys[:1]]
        starts.sort(key=lambda place: abs(len(line) - len(keys) - place))
        tried = sorted({0, *starts[:_STARTS_TRIED]}, reverse=True)
        paths = (cls(line)._follow(keys, stored, pairs, start) for start in tried)
        return max(paths, key=lambda path: path.score)

    def _follow(
        self,
        keys: Sequence[Hashable],
        stored: list[Words],
        pairs: dict[Hashable, list[int]],
        ahead: int,
    ) -> "_Path":
        """One turn may be changed or put in. To skip further, two turns in a row must match."""
        missed = 0
        for i, key in enumerate(keys):
            near = ((ahead,), (ahead + 1, ahead), ())[min(missed, 2)]
            place = next((p for p in near if stored[p : p + 1] == [key]), None)
            following = list(keys[i + 1 : i + 3])
            edited = len(following) == 2 and following == stored[ahead + 1 : ahead + 3]
            if place is None and not edited:
                places = pairs.get(tuple(keys[i : i + 2]), [])
                if (found := bisect_left(places, ahead)) < len(places):
                    place = places[found]
                    self.jumps += 1
            if place is None:
                missed += 1
            else:
                self.places[i], ahead, missed = place, place + 1, 0
        after = max(self.places, default=-1) + 1
        if self.places and after < len(keys) and stored[ahead:][-1:] == [keys[after]]:
            self.places[after] = len(stored) - 1  # What lay between is left out, as tool calls are.
            self.jumps += 1
        return self

    @property
    def rest(self) -> Sequence[Stored]:
        """The stored turns after the last one that matched."""
        return self.line[max(self.places.values(), default=-1) + 1 :]

    @property
    def reaches_end(self) -> bool:
        return bool(self.places) and not self.rest

    @property
    def nears_end(self) -> bool:
        return bool(self.places) and len(self.rest) <= 2

    @property
    def weight(self) -> int:
        """A person's words say more than a stock reply."""
        roles = [self.line[place].words.role for place in self.places.values()]
        return len(roles) + 3 * roles.count("user") - self.jumps

    @property
    def score(self) -> int:
        """Going on is likeliest, then changing the last exchange, then starting from the top."""
        if self.reaches_end:
            return self.weight + min(self.weight, 6)
        return self.weight + (2 if self.nears_end else self.places.get(0) == 0)


def _is_resent(sent: Sequence[Sent], path: _Path, *, habit: bool) -> bool:
    """Whether the match is more than chance. `habit` is that this client has resent before."""
    count, first, last = len(path.places), min(path.places), max(path.places)
    spoken = sum(turn.words.role == "user" for turn in sent)
    if spoken <= 1 and count <= _EXCHANGE_TURNS and not (habit and len(sent) > 2):
        return first == 0 and _is_same_exchange(sent, path, habit=habit)
    if count >= 3 and 2 * count > last:
        return True
    from_the_start, to_the_end = path.places[first] == first, path.nears_end
    if first == 0:
        return from_the_start or to_the_end
    return first == 1 and from_the_start + to_the_end + (count > 1) >= 2


def _is_same_exchange(sent: Sequence[Sent], path: _Path, *, habit: bool) -> bool:
    """Clients also send one exchange at a time, and people repeat themselves: times decide."""
    turn, place = sent[0], path.places[0]
    twin, opens = path.line[place], place == 0
    if twin.author != turn.author:
        return False
    if path.reaches_end and max(path.places) < len(sent) - 1:
        return True
    is_copy = turn.timed_by == "nothing" or len(turn.words.text) > _DOCUMENT_CHARS
    same_time = turn.at == twin.at if turn.dated else is_copy
    recent = abs(turn.at - twin.at) < _RETRY
    if len(sent) == 1:
        retried = not turn.dated and recent and len(path.line) == 1
        return retried or (same_time and (path.reaches_end or (opens and habit)))
    is_last = all(later.words.role != "user" for later in path.rest)
    if opens:
        return habit or same_time or (recent and is_last)
    return is_last and (same_time or (recent and habit))


def _add_strays(
    found: Overlap, sent: Sequence[Sent], keys: Sequence[Hashable], log: Sequence[Stored]
) -> None:
    """Add the stored turns that were sent out of their order.

    They are earlier edits and pinned turns in a resent transcript, and any turn that is sent with
    the time that it is stored with, once the session has moved past that time.
    """
    used, end = set(found.known.values()), max((turn.at for turn in log), default=None)
    spare: dict[Hashable, list[int]] = defaultdict(list)
    for stored in log:
        for key in stored.words, (stored.words, stored.at):
            spare[key].append(stored.position)
    first, last = min(found.known, default=0), max(found.known, default=0)
    floor = min(used, default=0)

    def take(i: int, key: Hashable, least: int = 0) -> None:
        places = spare[key]
        while places and places[-1] in used:
            places.pop()
        if places and places[-1] >= least and i not in found.known:
            found.known[i] = places[-1]
            used.add(places[-1])

    for i, turn in enumerate(sent):
        if turn.dated and end and turn.at < end:
            take(i, (turn.words, turn.at))
        if i < last:
            take(i, keys[i], floor if i > first else 0)
