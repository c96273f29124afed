"""The time rules, applied one day at a time. It shares no code with graphmem's timeline."""

from typing import NamedTuple

from hypothesis import strategies as st

DAYS = range(16)


class Told(NamedTuple):
    value: str
    said: int
    start: int | None = None
    end: int | None = None
    ongoing: bool = False
    ends: bool = False

    @property
    def first(self):
        return self.said if self.start is None else self.start

    def speaks_for(self, day):
        if self.end is not None:
            return self.first <= day < self.end
        return day == self.first or (self.ongoing and self.first <= day <= self.said)

    def overrules(self, other):
        if self.ends or other.ends:
            conflict = self.ends != other.ends and self.value == other.value
        else:
            conflict = self.value != other.value
        return conflict and self.said > other.said


def values_by_day(claims, many):
    groups = [[c for c in claims if c.value == v] for v in {c.value for c in claims}]
    lines = [_one_at_a_time(group) for group in (groups if many else [claims])]
    return [sorted(line[day] for line in lines if line[day]) for day in DAYS]


def _one_at_a_time(claims):
    days, value, until, gone = [], None, None, set()
    for day in DAYS:
        speaking = [c for c in claims if c.speaks_for(day) and c not in gone]
        standing = [c for c in speaking if not any(other.overrules(c) for other in speaking)]
        gone |= {c for c in speaking for o in speaking if o.end is None and o.overrules(c)}
        expired = until == day
        heard = sorted((c for c in standing if expired or c.first == day), key=lambda c: c.said)
        if expired or any(c.ends and c.value == value for c in heard):
            value = until = None
        for claim in heard:
            if not claim.ends:
                until = claim.end if claim.end or claim.value != value else until
                value = claim.value
        days.append(value)
    return days


@st.composite
def stories(draw, *, endings=True, most=6):
    """Claims about one slot, no two said on one day."""
    day = st.integers(0, len(DAYS) - 2)
    claims = []
    for said in draw(st.lists(day, min_size=1, max_size=most, unique=True)):
        claim = Told(draw(st.sampled_from("ABC")), said, draw(st.none() | day))
        shape = draw(st.sampled_from(["open", "ongoing", "closed", "ending"][: 3 + endings]))
        end = draw(st.integers(claim.first + 1, len(DAYS))) if shape == "closed" else None
        claims.append(claim._replace(end=end, ongoing=shape == "ongoing", ends=shape == "ending"))
    return claims
