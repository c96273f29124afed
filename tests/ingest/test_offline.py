"""What the offline extractor reads from plain English, and what it leaves alone."""

import uuid

import pytest

from graphmem import Memory
from tests.support.scripted_model import values

EARLIER, LATER = "2024-01-10", "2024-06-12"
LIFE = (
    "I live in Leeds. I work at Oakley as a nurse. I drive a Kia Ceed. I use a Pixel 7. "
    "I am married to Sam. I am vegan. I am 34. I have a dog named Rex. I like olives. "
    "I play chess. My rent is $900. The deadline is July 5."
)


@pytest.fixture(scope="module")
def _embedded(embedded_folder):
    with Memory(embedded_folder, llm=False, embedder=False) as memory:
        yield memory


@pytest.fixture
def hear(_embedded):
    """Add turns to a new space, all but the last in January. The grammar needs only one store."""

    def hear(*turns, session_id=None):
        memory = _embedded.in_space(f"test-{uuid.uuid4().hex}")
        for turn in turns[:-1]:
            memory.add(turn, at=EARLIER, session_id=session_id)
        memory.add(turns[-1], at=LATER, session_id=session_id)
        return memory

    return hear


def held(memory):
    """Each triple in force, as "predicate=value", with its subject unless that is the user."""
    return {
        f"{fact.subject}: {fact.predicate}={fact.value}".removeprefix("user: ")
        for fact in memory.as_of(LATER).facts()
        if fact.predicate
    }


def table(text):
    """Lines of "what is said -> a result; another" as parameters."""
    rows = [line.strip().partition(" -> ") for line in text.strip().splitlines()]
    return [pytest.param(said, set(rest.split("; ")) - {""}, id=said) for said, _, rest in rows]


@pytest.mark.parametrize(
    ("said", "expected"),
    table("""
    I've been living in Ghent for three years. -> residence=Ghent
    We live in a village called Ditton. -> home=village; residence=Ditton
    Being a vegetarian, I need more iron. -> diet=vegetarian
    I'm from Kerala but I live in Dubai. -> hometown=Kerala; residence=Dubai
    Any good cafes? I'm based in Tartu, if that helps. -> residence=Tartu
    i work at birch and i live in oslo -> employer=birch; residence=oslo
    I'm a midwife at St. Anne's Hospital. -> occupation=midwife; employer=St. Anne's Hospital
    Hi, I'm Thandi, a Cork-based architect. -> name=Thandi; residence=Cork; occupation=architect
    I'm doing my master's in geology at Emory. -> studies=geology; school=Emory
    I'm vegan, any ideas for dinner tonight? -> diet=vegan
    I've been teaching myself Korean. -> studies=Korean
    I own a small sailboat. -> owns=small sailboat
    I've got 38 coins in my collection. -> number_of_coins=38
    My car is a Skoda Octavia. -> vehicle=Skoda Octavia
    I love jazz, tea and long walks. -> likes=jazz; likes=tea; likes=long walks
    I'm not a big fan of cilantro. -> dislikes=cilantro
    I don't eat pork or shellfish. -> avoids=pork; avoids=shellfish
    I have a severe nut allergy. -> allergy=nut
    I usually run before work. -> habit=run before work
    I have two kids and a beagle named Waffles. -> number_of_children=two; pet=Waffles
    We adopted a kitten. Her name is Mochi. -> pet=Mochi
    My sister Mia is 9. She lives in Bath. -> sibling=Mia; Mia: age=9; Mia: residence=Bath
    My brother works for Inditex. -> user's brother: employer=Inditex
    Ben and Ana live in Turin. -> Ben: residence=Turin; Ana: residence=Turin
    My favourite author is Ursula K. Le Guin. -> favorite_author=Ursula K. Le Guin
    The budget for the trip is $2,000. -> trip_budget=$2,000
    The wifi network is now called Burrow. -> wifi_network_name=Burrow
    Omar took over as my manager. -> manager=Omar
    """),
)
def test_a_statement_gives_its_triples_and_no_others(hear, said, expected):
    assert held(hear(said)) == expected


@pytest.fixture(scope="module")
def life(_embedded):
    memory = _embedded.in_space(f"test-{uuid.uuid4().hex}")
    memory.add(LIFE, at=EARLIER)
    assert len(held(memory)) == 14
    return held(memory)


@pytest.mark.parametrize(
    ("said", "changes"),
    table("""
    We packed up and moved to York in March. -> -residence=Leeds; +residence=York
    I no longer live in Leeds. -> -residence=Leeds
    I left Oakley and I'm at Birch now. -> -employer=Oakley; +employer=Birch
    Birch hired me last week. -> -employer=Oakley; +employer=Birch
    I quit my job. -> -employer=Oakley
    I've retired! -> -employer=Oakley; -occupation=nurse
    Friday was my last day at Oakley. -> -employer=Oakley
    They promoted me to ward manager. -> -occupation=nurse; +occupation=ward manager
    I traded the Kia for a Volvo XC40. -> -vehicle=Kia Ceed; +vehicle=Volvo XC40
    I sold my car. -> -vehicle=Kia Ceed
    I just got myself an iPhone 15. -> -phone=Pixel 7; +phone=iPhone 15
    Sam and I split up. -> -partner=Sam
    We broke up. -> -partner=Sam; -marital_status=married
    Our divorce came through. -> -partner=Sam; -marital_status=married; +marital_status=divorced
    I'm not vegan any more. -> -diet=vegan
    I just turned 35. -> -age=34; +age=35
    Our dog Rex died on Sunday. -> -pet=Rex
    We got a cat called Ziggy. -> +pet=Ziggy
    I can't stand olives. -> -likes=olives; +dislikes=olives
    I've given up chess. -> -plays=chess
    I stopped playing chess. -> -plays=chess
    My rent went up to $950. -> -rent=$900; +rent=$950
    The deadline is now July 19. -> -deadline=July 5; +deadline=July 19
    """),
)
def test_a_change_replaces_or_ends_only_what_it_names(hear, life, said, changes):
    now = held(hear(LIFE, said))
    assert {f"+{new}" for new in now - life} | {f"-{old}" for old in life - now} == changes


@pytest.mark.parametrize(
    "sentences",
    [
        pytest.param(text.strip().splitlines(), id=name)
        for name, text in {
            "unreal": """
                If I get the offer I'll move to Austin.
                I wish I worked at Pixar.
                I'm thinking about buying a Tesla.
                I almost moved to Berlin.
                Maybe I'll quit my job.
                I'm moving to Rome.
                I live in Rome. Just kidding!
            """,
            "asked or denied": """
                Do I still live in Boston?
                I haven't left Oakley.
                I didn't get the job at Birch.
                It's not true that I sold my car.
                I don't live in Rome.
            """,
            "someone else's": """
                I have a friend who quit and moved to Rome.
                I met a woman who lives in Rome and works at Birch.
                People say I work at Birch.
                She said "I live in Rome."
                I bought a Honda Jazz for my nephew.
                My friend got divorced.
            """,
            "shown, not said": """
                Translate this: I live in Rome.
                Option A: I live in Rome.
                In Skyrim I live in Whiterun.
                > I live in Rome.
                Let's role-play. I work at Birch.
            """,
            "past or passing": """
                I used to work at Birch.
                When I was ten we moved to Rome.
                I moved to Rome in 2005 and left in 2008.
                I'm living in Rome for two weeks.
                I'm in Rome right now.
                I also work at Birch.
                I'm a painter in my spare time.
            """,
            "the same words in another sense": """
                I live in fear of spiders.
                I live on Maple Street.
                We moved to Postgres.
                I joined Planet Fitness.
                I got an offer from Birch.
                I work as hard as anyone.
                I quit my job search.
                I picked up the Toyota from the mechanic.
                I got an iPhone case.
                I'm 10 minutes away.
                My rent is too high.
                The deadline is unrealistic.
            """,
        }.items()
    ],
)
def test_it_abstains_rather_than_retire_a_true_fact(hear, life, sentences):
    memory = hear(LIFE)
    for said in sentences:
        memory.add(said.strip(), at="2024-06-12T12:00Z")
        assert life <= held(memory), said


def test_a_move_is_dated_by_its_words_and_history_keeps_both_homes(memory):
    memory.add("I live in Leeds.", at=EARLIER)
    receipt = memory.add("By the way, I moved to York in March.", at=LATER)
    assert (receipt.extractor, receipt.calls, values(receipt.replaced)) == ("offline", 0, ["Leeds"])
    assert values(memory.as_of("2024-02").facts("user", "residence")) == ["Leeds"]
    assert values(memory.as_of("2024-04").facts("user", "residence")) == ["York"]


def test_a_place_is_known_by_its_initials(hear):
    assert held(hear("I live in New York City.", "I don't live in NYC any more.")) == set()


def test_a_scheduled_change_waits_for_its_day(hear):
    memory = hear("I work at Oakley.", "I accepted a job at Birch and I start on July 1.")
    assert values(memory.as_of("2024-06-30").facts("user", "employer")) == ["Oakley"]
    assert values(memory.as_of("2024-07-01").facts("user", "employer")) == ["Birch"]


@pytest.mark.parametrize(
    "said",
    [
        "Correction: I live in Bremen, not Bergen.",
        "Sorry, I meant Bremen.",
        "Wait no, Bremen.",
        "Oops, it's Bremen, not Bergen.",
    ],
)
def test_a_correction_says_that_the_first_value_never_held(hear, said):
    memory = hear("I live in Bergen.", said, session_id="s")
    assert values(memory.as_of("2024-02").facts("user", "residence")) == ["Bremen"]


@pytest.mark.parametrize(
    ("said", "text", "day"),
    [
        ("Yesterday I saw Hamilton with my niece.", "saw Hamilton with their niece", "2024-06-11"),
        ("Went to the dentist two days ago.", "went to the dentist", "2024-06-10"),
        ("I ran a 10k on May 4, and it hurt.", "ran a 10k on May 4", "2024-05-04"),
        ("I read the Sunday paper yesterday.", "read the Sunday paper", "2024-06-11"),
        ("I'm flying to Nairobi tomorrow.", "is flying to Nairobi", "2024-06-13"),
    ],
)
def test_an_event_is_retold_and_dated(hear, said, text, day):
    [event] = hear(said).facts(kind="event")
    assert event.text.lower() == f"the user {text}.".lower()
    assert [f"{date.start:%Y-%m-%d}" for date in event.event_dates] == [day]


def test_a_short_answer_takes_its_verb_from_the_question(hear):
    asked = {"role": "assistant", "content": "Where do you live?"}
    assert held(hear([asked, {"role": "user", "content": "In Tartu."}])) == {"residence=Tartu"}


def test_each_speaker_is_their_own_i_and_an_assistant_is_nobody(hear):
    chat = [
        {"role": "user", "name": "Ana", "content": "I live in Oslo."},
        {"role": "user", "name": "Ben", "content": "I live in Rome."},
        {"role": "assistant", "content": "I live in Paris. Never skip breakfast."},
    ]
    memory = hear(chat)
    assert held(memory) == {"Ana: residence=Oslo", "Ben: residence=Rome"}
    assert len(memory.facts()) == 2


@pytest.mark.parametrize(
    ("said", "kind", "why", "rejected"),
    [
        ("We decided to use Kafka because it replays.", "decision", "it replays", []),
        ("We chose Kafka over RabbitMQ.", "decision", None, ["RabbitMQ"]),
        ("We rejected MongoDB because of its licence.", "decision", "its licence", ["MongoDB"]),
        ("Redis 7.2 was ruled out: too costly.", "decision", "too costly", ["Redis 7.2"]),
        ("Never deploy on Fridays.", "constraint", None, []),
        ("Warning: the importer drops empty rows.", "hazard", None, []),
        ("We learned that retries hide outages.", "lesson", None, []),
        ("Our goal is to ship the importer.", "objective", None, []),
        ("Handoff to Ben: the importer still needs tests.", "handoff", None, []),
    ],
)
def test_the_plain_forms_of_work_are_read(hear, said, kind, why, rejected):
    [fact] = hear(said).facts()
    assert (fact.kind, fact.rationale) == (kind, why)
    assert [other.option for other in fact.alternatives] == rejected


@pytest.mark.parametrize(
    ("said", "triples"),
    [
        ("Acme was founded by Jo March.", [("Acme", "founded_by", "Jo March")]),
        ("Ghent is in Belgium.", [("Ghent", "in", "Belgium")]),
        ("Is Ghent in Spain?", []),
        ("Ghent is not in Spain.", []),
        ("Birch might buy Acme.", []),
    ],
)
def test_a_sentence_that_joins_two_names_is_a_link(memory, said, triples):
    assert [(f.subject, f.predicate, f.value) for f in memory.add(said).added] == triples


@pytest.mark.parametrize("dose", ["sertraline {} mg", "{}mg of sertraline"])
def test_a_new_dose_restates_the_medicine(memory, dose):
    memory.add(f"I take {dose.format(50)}.", at="2024")
    memory.add(f"I take {dose.format(100)} now.", at="2025")
    (fact,) = memory.facts("user", "medication")
    assert (fact.value, "100" in fact.text) == ("sertraline", True)


def test_a_list_stops_where_another_clause_starts(memory):
    memory.add("I'm allergic to peanuts and I carry an EpiPen.")
    assert [fact.value for fact in memory.facts("user", "allergy")] == ["peanuts"]
