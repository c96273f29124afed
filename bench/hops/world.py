"""A seeded graph of one person's family, friends, work and tastes, with hubs and changes."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import dataclass

USER = "user"
ROLES = (
    *("sister", "brother", "mother", "father", "cousin", "aunt", "uncle", "niece", "wife"),
    *("neighbour", "landlord", "mentor", "flatmate", "godson"),
)
"""The user has one of each. A role is also the predicate that leads to that person."""

_FIRST_NAMES = """Alex Ariel Avery Blair Cameron Casey Charlie Dana Devon Eden Ellis Emery Finley
    Harper Jamie Jesse Jordan Jules Kai Kim Logan Mika Morgan Nico Noor Parker Quinn Remy Riley
    Robin Rowan Sam Sasha Shay Taylor Toni Yuki"""
_LAST_NAMES = """Abara Bergstrom Castillo Dimitrov Eze Farouk Gallagher Haddad Ivanova Jansen
    Kowalski Lindqvist Mbeki Nakamura Okafor Petrov Quiroga Rahman Silva Tanaka Underhill Varga
    Whitlock Xu Yilmaz Zielinski Moreau Novak Desai Brennan"""
_COMPANY_NAMES = """Alderline Brightwick Corvane Dunmere Elstow Fernlight Greyfen Halvex Ironleaf
    Juniper Kestrel Lumora Marlstone Northgale"""
_COMPANY_KINDS = ("Labs", "Foods", "Logistics", "Media", "Energy", "Systems")
_CITIES = {
    "Portugal": "Lisbon Porto Braga",
    "Germany": "Leipzig Hamburg Munich",
    "Canada": "Toronto Halifax Calgary",
    "Japan": "Osaka Sapporo Nagoya",
    "Kenya": "Nairobi Mombasa Kisumu",
    "Spain": "Seville Bilbao Valencia",
    "Poland": "Krakow Gdansk Poznan",
    "Australia": "Perth Brisbane Hobart",
    "Norway": "Oslo Bergen Trondheim",
    "India": "Pune Jaipur Chennai",
}
_OCCUPATIONS = """designer nurse chemist lawyer translator programmer recruiter buyer technician
    statistician photographer writer driver bookkeeper"""
_PETS = """Biscuit Waffles Pickle Mochi Ziggy Noodle Pretzel Bramble Tofu Gizmo Truffle Nacho Domino
    Fudge Pebbles Sprout"""
_ORIGINS = """Thai Irish Greek Cuban Korean Turkish Danish Peruvian Moroccan French Italian Mexican
    Welsh Persian Brazilian Finnish Ethiopian Vietnamese Swiss Scottish"""
_PASTIMES = """cooking poetry films jazz pottery novels coffee cheese architecture history dancing
    pastries painting comedy gardens"""
_CHANGING = ("employer", "residence", "manager", "headquarters", "chief_executive")
_CHANGED_SHARE = 0.15


@dataclass(frozen=True)
class Link:
    subject: str
    predicate: str
    value: str


@dataclass(frozen=True)
class World:
    """No two links join the same pair of entities, so two names tell which link a fact gives."""

    current: list[Link]
    former: dict[Link, Link]
    """For a current link, the one that it replaced."""


def generate(seed: int, people: int) -> World:
    """About five links for each person, and 400 more."""
    rng = random.Random(seed)
    links: dict[frozenset[str], Link] = {}

    def link(subject: str, predicate: str, value: str) -> None:
        links.setdefault(frozenset((subject, value)), Link(subject, predicate, value))

    def skewed(values: Sequence[str]) -> str:
        """The first few values are hubs."""
        return rng.choices(values, [1 / rank for rank in range(2, len(values) + 2)])[0]

    companies = rng.sample(_pairs(_COMPANY_NAMES.split(), _COMPANY_KINDS), people // 7)
    names = rng.sample(_pairs(_FIRST_NAMES.split(), _LAST_NAMES.split()), people + len(companies))
    staff, chiefs = names[:people], names[people:]
    tastes = _pairs(_ORIGINS.split(), _PASTIMES.split())
    countries = {city: country for country, some in _CITIES.items() for city in some.split()}
    cities = rng.sample(list(countries), len(countries))

    for city, country in countries.items():
        link(city, "country", country)
    for company, chief in zip(companies, chiefs, strict=True):
        link(company, "headquarters", skewed(cities))
        link(company, "chief_executive", chief)
    colleagues: dict[str, list[str]] = {company: [] for company in companies}
    for person in [*staff, USER]:
        link(person, "employer", employer := skewed(companies))
        if seniors := colleagues[employer]:
            link(person, "manager", rng.choice(seniors[: 1 + len(seniors) // 3]))
        seniors.append(person)

    strangers = [person for person in staff if frozenset((USER, person)) not in links]
    known = rng.sample(strangers, len(ROLES) + people // 10)
    for role, person in itertools.zip_longest(ROLES, known, fillvalue="friend"):
        link(USER, role, person)
    for person in [*names, USER]:
        # Few relations live in a hub, so that "who else lives there" often has a short answer.
        is_relation = person in known[: len(ROLES)]
        link(person, "residence", rng.choice(cities) if is_relation else skewed(cities))
    single = [person for person in staff if person not in known]
    rng.shuffle(single)
    attached = [person for person in known if person != known[ROLES.index("wife")]]
    for person, partner in zip(attached, single, strict=False):
        link(person, "partner", partner)
        link(partner, "likes", rng.choice(tastes))
    for person in rng.sample(staff, people // 2):
        link(person, "occupation", rng.choice(_OCCUPATIONS.split()))
    for pet, owner in zip(_PETS.split(), rng.sample(staff, people), strict=False):
        link(owner, "pet", pet)
    for taste in tastes:
        link(USER, "likes", taste)

    current, former = list(links.values()), {}
    changing = [link for link in current if link.predicate in _CHANGING]
    for new in rng.sample(changing, int(_CHANGED_SHARE * len(changing))):
        value = rng.choice([link.value for link in changing if link.predicate == new.predicate])
        if value != new.subject and (pair := frozenset((new.subject, value))) not in links:
            links[pair] = former[new] = Link(new.subject, new.predicate, value)
    return World(current, former)


def _pairs(firsts: Sequence[str], seconds: Sequence[str]) -> list[str]:
    return [f"{first} {second}" for first in firsts for second in seconds]
