"""One endless, repeatable stream of facts about made-up people, and questions about them."""

import random
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

FACTS_A_SESSION = 20
FACTS_A_TURN = 5
_BEGINNING = datetime(2015, 1, 1, tzinfo=UTC)


def _list(text: str) -> list[str]:
    return re.split(r",\s+", text)


_GIVEN = _list("""Ada, Ben, Cora, Dev, Elif, Finn, Gita, Hugo, Ines, Jon, Kira, Leo, Mona, Nils,
    Omar, Pia, Raj, Sara, Theo, Uma, Vera, Wim, Yara, Zoe, Arlo, Bea, Cyrus, Dara, Emil, Faye,
    Gus, Hana, Ivo, Jade, Kofi, Lena, Milo, Nora, Otto, Petra, Rosa""")
_STEMS = _list("""Ash, Bel, Brook, Carr, Dun, East, Fair, Glen, Hart, Kings, Lang, Mar, North, Oak,
    Pem, Red, Stan, Thorn, Wake, Whit, Black, Cald, Elm, Holl, Lock, Mill, New, Rock, Wood""")
_ENDINGS = _list("""ford, well, ton, by, field, ley, more, worth, bury, dale, ham, land, stead,
    wick, combe, ridge, shaw""")
_PREFIXES = "", "Mc", "Fitz", "De", "Van"
_CITIES = _list("""Lisbon, Oslo, Kyoto, Denver, Nairobi, Lima, Prague, Perth, Quito, Leeds, Austin,
    Ghent, Turin, Accra, Busan, Malmo, Tucson, Porto, Graz, Cork, Halifax, Pune, Bergen""")
_FIRMS = _list("Labs, Bank, Motors, Foods, Press, Energy, Clinic, Freight, Studio, Insurance")
_CARS = _list("Volvo, Toyota, Fiat, Honda, Skoda, Mazda, Subaru, Peugeot, Kia, Jeep, Audi")
_PASTIMES = _list("""jazz, sailing, chess, pottery, hiking, opera, baking, cricket, birdwatching,
    poetry, rowing, gardening, salsa, astronomy, knitting, surfing, crosswords""")
_SUBJECTS = _list("law, biology, history, physics, nursing, economics, design, geology, music")
_LANGUAGES = _list("Spanish, Korean, Swahili, Dutch, Tamil, Polish, Greek, Arabic, Finnish")
_FOODS = _list("peanuts, shellfish, pollen, sesame, penicillin, latex, soy, eggs, walnuts")


@dataclass(frozen=True)
class Topic:
    predicate: str
    verb: str
    question: str
    values: list[str]


_RESIDENCE = Topic("residence", "lives in", "Where does {} live?", _CITIES)
_EMPLOYER = Topic(
    "employer",
    "works at",
    "Which company does {} work for?",
    [f"{stem} {firm}" for stem in _STEMS for firm in _FIRMS],
)
_LIFE = [
    _RESIDENCE,
    _EMPLOYER,
    Topic("vehicle", "drives a", "What car does {} drive?", _CARS),
    Topic("likes", "enjoys", "What does {} enjoy doing?", _PASTIMES),
    Topic("studies", "studies", "What subject is {} studying?", _SUBJECTS),
    _RESIDENCE,
    _EMPLOYER,
    Topic("speaks", "speaks", "Which language can {} speak?", _LANGUAGES),
    Topic("allergy", "is allergic to", "Does {} have any allergies?", _FOODS),
    Topic("hometown", "grew up in", "Where did {} grow up?", _CITIES),
]
"""What is said of each person, over ten sessions. Two of the ten facts replace another."""
_BY_VERB = {topic.verb: topic for topic in _LIFE}
_SENTENCE = re.compile(rf"([A-Z]\w+ [A-Z]\w+) ({'|'.join(_BY_VERB)}) ([\w ]+)\.")


@dataclass(frozen=True)
class Statement:
    subject: str
    topic: Topic
    value: str

    @property
    def text(self) -> str:
        return f"{self.subject} {self.topic.verb} {self.value}."

    def row(self, session: int) -> dict[str, Any]:
        """The arguments of `remember`."""
        triple = {"subject": self.subject, "predicate": self.topic.predicate, "value": self.value}
        return {"text": self.text, "at": said_at(session), **triple}

    @property
    def question(self) -> str:
        return self.topic.question.format(self.subject)

    def is_answered_by(self, texts: list[str]) -> bool:
        return any(f"{self.subject} {self.topic.verb} " in text for text in texts)


def statement(number: int) -> Statement:
    session, seat = divmod(number, FACTS_A_SESSION)
    person = session // len(_LIFE) * FACTS_A_SESSION + seat
    # The three lengths share no factor, so a name comes round again only after their product.
    given, stem, ending = (names[person % len(names)] for names in (_GIVEN, _STEMS, _ENDINGS))
    topic = _LIFE[(session + seat) % len(_LIFE)]
    prefix = _PREFIXES[person // (len(_GIVEN) * len(_STEMS) * len(_ENDINGS)) % len(_PREFIXES)]
    name = f"{given} {prefix}{stem}{ending}"
    return Statement(name, topic, random.Random(number).choice(topic.values))


def move(number: int) -> Statement:
    """One person's endless moves: the versions of one slot."""
    return Statement("Ada Ashford", _RESIDENCE, f"Town{number}")


def read(text: str) -> list[Statement]:
    """The statements in a text: what a perfect extractor would find."""
    return [Statement(who, _BY_VERB[verb], what) for who, verb, what in _SENTENCE.findall(text)]


def turns(session: int) -> list[str]:
    first = session * FACTS_A_SESSION
    return [
        " ".join(statement(number).text for number in range(start, start + FACTS_A_TURN))
        for start in range(first, first + FACTS_A_SESSION, FACTS_A_TURN)
    ]


def said_at(session: int) -> datetime:
    return _BEGINNING + timedelta(hours=session)


@dataclass(frozen=True)
class Layout:
    """So many spaces, each of so many facts."""

    spaces: int
    facts: int
    stated: bool = False
    """Whether they are loaded as facts, and not extracted from sessions."""

    @property
    def name(self) -> str:
        size = f"{self.facts:,}" if self.spaces == 1 else f"{self.spaces:,} spaces"
        return size + " stated" * self.stated

    @property
    def sessions(self) -> range:
        return range(self.spaces * self.facts // FACTS_A_SESSION)

    def space_of(self, session: int) -> str:
        return f"space{session * FACTS_A_SESSION // self.facts}"

    def questions(self, count: int) -> list[tuple[str, Statement]]:
        """Distinct questions, each with the space that can answer it."""
        numbers = random.Random(0).sample(range(self.spaces * self.facts), self.spaces * self.facts)
        asked: dict[str, tuple[str, Statement]] = {}
        for number in numbers:
            fact = statement(number)
            asked.setdefault(fact.question, (self.space_of(number // FACTS_A_SESSION), fact))
            if len(asked) == count:
                break
        return list(asked.values())
