"""The shapes of question, and the chains of links that answer each one in a world."""

import random
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bench.harness.data import Evidence, Question
from bench.hops.world import ROLES, USER, Link, World

_ROLE = "ROLE"
SHAPES = {
    "forward 2: my relation's employer": "ROLE employer",
    "forward 2: my relation's city": "ROLE residence",
    "forward 2: a person's partner's employer": "partner employer",
    "forward 3: my relation's employer's city": "ROLE employer headquarters",
    "forward 3: my relation's manager's city": "ROLE manager residence",
    "forward 3: my relation's partner's taste": "ROLE partner likes",
    "forward 3: a person's manager's partner's job": "manager partner occupation",
    "forward 4: my relation's employer's country": "ROLE employer headquarters country",
    "forward 4: my relation's employer's chief's city": "ROLE employer chief_executive residence",
    "reversed 2: whose manager lives there": "~residence ~manager",
    "reversed 2: whose employer is based there": "~headquarters ~employer",
    "reversed 2: which friend works there": "~employer ~friend",
    "reversed 3: a pet's owner's employer's city": "~pet employer headquarters",
    "who else 3: same employer": "ROLE employer ~employer",
    "who else 3: same city": "ROLE residence ~residence",
    "who else 3: same manager": "ROLE manager ~manager",
}
"""The predicates to follow, backwards after a tilde. ROLE leads from the user to a relation."""
_DEPARTURES = {
    "employer": "Where do the people who left {} work now?",
    "residence": "Where do the people who moved away from {} live now?",
}
MOST_LINKS = 10
"""A question that needs more is not asked, since its answer might not fit in 600 tokens."""
_CASES = 8
"""How many roles or names each shape is asked about, at most."""

_Steps = Mapping[tuple[str, str], list[tuple[Link, str]]]
"""From an entity and a step to the links that it follows, each with the entity that it reaches."""


def questions(
    world: World, evidence: Mapping[Link, Evidence], seed: int, held_out: bool
) -> Iterator[Question]:
    """Each case of each shape, in each of that shape's wordings."""
    path = Path(__file__).with_name("held_out.toml" if held_out else "development.toml")
    wordings = tomllib.loads(path.read_text(encoding="utf-8"))
    rng, steps = random.Random(seed), defaultdict(list)
    for link in world.current:
        steps[link.subject, link.predicate].append((link, link.value))
        steps[link.value, f"~{link.predicate}"].append((link, link.subject))
    for shape, route in SHAPES.items():
        cases = list(_cases(steps, route.split()))
        for topic, links, ends in rng.sample(cases, min(_CASES, len(cases))):
            for number, wording in enumerate(wordings[shape]):
                yield Question(
                    id=f"{shape}/{topic}/{number}",
                    type=shape,
                    text=wording.format(topic),
                    asked_at=None,
                    answer=", ".join(ends),
                    answerable=True,
                    judging="plain",
                    gold={},
                    evidence=[evidence[link] for link in links],
                )


def departures(world: World, evidence: Mapping[Link, Evidence]) -> Iterator[Question]:
    """Questions that name only a former value, and need the links that replaced it."""
    successors = defaultdict(list)
    for new, old in world.former.items():
        if old.predicate in _DEPARTURES:
            successors[old.predicate, old.value].append(new)
    for (predicate, value), links in successors.items():
        yield Question(
            id=f"{predicate}/{value}",
            type=f"former {predicate}",
            text=_DEPARTURES[predicate].format(value),
            asked_at=None,
            answer=", ".join(link.value for link in links),
            answerable=True,
            judging="plain",
            gold={},
            evidence=[evidence[link] for link in links],
        )


def _cases(steps: _Steps, route: Sequence[str]) -> Iterator[tuple[str, list[Link], list[str]]]:
    """The role or name that a question gives, the links of all its chains, and their ends."""
    if route[0] == _ROLE:
        chains = {role: _chains(steps, [USER], [role, *route[1:]]) for role in ROLES}
    else:
        names = [name for name, step in steps if step == route[0] and name != USER]
        chains = {name: _chains(steps, [name], route) for name in names}
    for topic, found in chains.items():
        links = list(dict.fromkeys(link for chain, _ in found for link in chain))
        if 0 < len(links) <= MOST_LINKS:
            # "Which of my friends" ends at the user, and is answered by the entity before.
            ends = [chain[-1].value if route[-1] == "~friend" else end for chain, end in found]
            yield topic, links, ends


def _chains(
    steps: _Steps, visited: list[str], route: Sequence[str]
) -> list[tuple[list[Link], str]]:
    """Every way to follow a route without visiting an entity twice, and where it ends."""
    if not route:
        return [([], visited[-1])]
    return [
        ([link, *rest], end)
        for link, reached in steps.get((visited[-1], route[0]), [])
        if reached not in visited
        for rest, end in _chains(steps, [*visited, reached], route[1:])
    ]
