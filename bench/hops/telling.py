"""How a world's links reach the memory: as stated triples, or as sentences in conversations."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bench.harness.data import Evidence, Session, StatedFact
from bench.hops.world import ROLES, USER, Link, World
from graphmem import Message

_START = datetime(2023, 1, 2, 12, tzinfo=UTC)
_LINKS_A_DAY = 12

# By predicate, with {0} for the subject and {1} for the value. A stated fact takes the first.
_OF_OTHERS = {
    "employer": ("{0} works at {1}.", "{0} works for {1}.", "{0} has a job at {1}."),
    "residence": ("{0} lives in {1}.", "{0} is living in {1}."),
    "manager": ("{0} reports to {1}.", "{0}'s manager is {1}.", "{0}'s boss is {1}."),
    "headquarters": ("{0} is headquartered in {1}.", "{0} is based in {1}."),
    "chief_executive": ("The chief executive of {0} is {1}.", "{1} runs {0}."),
    "country": ("{0} is in {1}.", "{0} is a city in {1}."),
    "partner": ("{0} is married to {1}.", "{0}'s partner is {1}."),
    "occupation": ("{0} is a {1}.", "{0} works as a {1}."),
    "pet": ("{0} has a dog called {1}.", "{0}'s dog is called {1}."),
    "likes": ("{0} likes {1}.", "{0} loves {1}."),
}
_OF_THE_USER = {
    "employer": ("I work at {1}.",),
    "residence": ("I live in {1}.",),
    "manager": ("My manager is {1}.",),
    "friend": ("{1} is my friend.", "I have a friend called {1}."),
    "likes": ("I like {1}.", "I love {1}.", "I really enjoy {1}."),
} | {role: (f"My {role} is {{1}}.", f"{{1}} is my {role}.") for role in ROLES}
_CHANGES = {
    "employer": ("{0} now works at {1}.", "{0} has joined {1}."),
    "residence": ("{0} has moved to {1}.", "{0} now lives in {1}."),
    "manager": ("{0} now reports to {1}.", "{0}'s new manager is {1}."),
    "headquarters": ("{0} is now based in {1}.", "{0} has moved its headquarters to {1}."),
    "chief_executive": ("The new chief executive of {0} is {1}.", "{1} now runs {0}."),
}


@dataclass(frozen=True)
class Telling:
    sessions: list[Session]
    facts: list[StatedFact]
    evidence: dict[Link, Evidence]


def stated(world: World, seed: int) -> Telling:
    facts, evidence = [], {}
    for at, links in _days(world, random.Random(seed)):
        for link in links:
            text = _statement(link)
            many = True if link.predicate in ("likes", "friend") else None
            facts.append(StatedFact(text, link.subject, link.predicate, link.value, at, many))
            evidence[link] = Evidence(text, enough=None)
    return Telling([], facts, evidence)


def said(world: World, seed: int) -> Telling:
    """A conversation a day, and a turn for each link."""
    rng = random.Random(seed)
    sessions, evidence = [], {}
    for at, links in _days(world, rng):
        for link in links:
            of_others = _CHANGES if link in world.former else _OF_OTHERS
            forms = (_OF_THE_USER if link.subject == USER else of_others)[link.predicate]
            text = rng.choice(forms).format(link.subject, link.value)
            evidence[link] = Evidence(text, enough=None, names=(link.subject, link.value))
        turns = [Message(content=evidence[link].text) for link in links]
        sessions.append(Session(at.isoformat(), at, turns))
    return Telling(sessions, [], evidence)


def _statement(link: Link) -> str:
    if link.subject != USER:
        return _OF_OTHERS[link.predicate][0].format(link.subject, link.value)
    if link.predicate in _OF_OTHERS:
        return _OF_OTHERS[link.predicate][0].format("The user", link.value)
    return f"The user's {link.predicate} is {link.value}."


def _days(world: World, rng: random.Random) -> list[tuple[datetime, list[Link]]]:
    """The links in a random order, but each change on a later day than what it replaces."""
    days = []
    for links in [world.former.get(link, link) for link in world.current], list(world.former):
        rng.shuffle(links)
        days += [links[at : at + _LINKS_A_DAY] for at in range(0, len(links), _LINKS_A_DAY)]
    return [(_START + timedelta(days=number), links) for number, links in enumerate(days)]
