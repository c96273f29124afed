"""What a conversation can change: plans, events, what it asks to forget, and what depended."""

import pytest

from graphmem import Extraction, Message
from tests.support.scripted_model import Proposer, claim, values
from tests.support.toy_models import ToyEmbedder

FLIGHT = claim(
    "The user flies to Faro on April 18.", kind="event", when=["April 18"], tense="future"
)
CONCERT = claim("The user saw Sade on Friday.", kind="event", when=["Friday"], tense="past")
MOVE = claim(
    "The user lives in Bern from June.", "user|residence|Bern", since="June", tense="future"
)
RIGA = claim("The user lives in Riga.", "user|residence|Riga")


@pytest.fixture
def model():
    return Proposer()


@pytest.fixture
def memory(open_memory, model):
    return open_memory(llm=model)


@pytest.fixture
def tell(memory, model):
    def tell(said, *facts, at, to=memory, **options):
        words = said if isinstance(said, str) else said[-1].content
        quoted = [fact.model_copy(update={"quote": fact.quote or words}) for fact in facts]
        return model.tell(to, said, *quoted, at=at, **options)

    return tell


def texts(facts):
    return [fact.text for fact in facts]


@pytest.fixture
def flight(tell):
    return tell("I fly to Faro on April 18.", FLIGHT, at="2025-03-09").added[0]


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "event"},
        {"kind": "event", "when": ["April 18"], "tense": "future"},
        {"kind": "state", "when": ["April 18"], "tense": "future"},
        {"kind": "note"},
    ],
)
def test_a_plan_is_called_off_when_that_is_said(memory, tell, flight, fields):
    off = claim("The Faro trip is off.", action="end", updates=flight.id, **fields)
    receipt = tell("Faro on April 18 is off.", off, at="2025-03-28")
    assert [(f.id, f.status) for f in receipt.replaced] == [(flight.id, "ended")]
    assert not receipt.rejected
    assert texts(memory.as_of("2025-03-20").facts()) == [FLIGHT.text]
    assert memory.as_of("2025-04-01").facts() == []
    assert memory.verify() == []


def test_a_plan_that_is_given_up_afterwards_did_not_hold_on_its_day(memory, tell, flight):
    off = claim("The user did not fly to Faro.", kind="event", action="end", updates=flight.id)
    tell("I never flew to Faro.", off, at="2025-06-01")
    assert memory.as_of("2025-04-18").facts() == []


@pytest.mark.parametrize(
    ("when", "tense", "at"),
    [("May 2", "future", "2025-03-28"), ("yesterday", "past", "2025-04-19")],
)
def test_a_plan_is_moved_or_carried_out(memory, tell, flight, when, tense, at):
    new = claim("Faro, anew.", kind="event", when=[when], tense=tense, updates=flight.id)
    receipt = tell(f"The Faro flight: {when}.", new, at=at)
    assert [(f.id, f.status) for f in receipt.replaced] == [(flight.id, "replaced")]
    assert texts(memory.facts()) == ["Faro, anew."]


def test_what_happened_is_not_replaced_by_another_occurrence(memory, tell):
    (first,) = tell("I saw Sade on Friday.", CONCERT, at="2025-03-09").added
    again = CONCERT.model_copy(update={"updates": first.id})
    receipt = tell("I saw Sade on Friday.", again, at="2025-05-11")
    assert len(memory.facts()) == 2
    assert "not a plan" in receipt.rejected[0].reason


@pytest.mark.parametrize("action", ["retract", "end"])
def test_an_event_that_did_not_happen_is_retracted(memory, tell, action):
    (concert,) = tell("I saw Sade on Friday.", CONCERT, at="2025-03-09").added
    denial = claim("The user did not see Sade.", kind="event", action=action, updates=concert.id)
    receipt = tell("I never saw Sade.", denial, at="2025-03-28")
    assert [(f.id, f.status) for f in receipt.replaced] == [(concert.id, "retracted")]
    assert memory.as_of("2025-03-20").facts() == []
    assert texts(memory.as_of(known_at=concert.recorded_at).facts()) == [CONCERT.text]
    assert "[later corrected] I saw Sade" in str(memory.context("Did I see Sade?"))


def test_selling_a_thing_does_not_undo_buying_it(memory, tell):
    bought = claim("The user bought a kayak.", kind="event", when=["Friday"], tense="past")
    (fact,) = tell("I bought a kayak on Friday.", bought, at="2025-03-09").added
    sold = claim("The user sold the kayak.", "user|owns|kayak", action="end", updates=fact.id)
    tell("I sold the kayak.", sold, at="2025-08-01")
    assert texts(memory.facts()) == [bought.text]


@pytest.mark.parametrize(
    ("change", "homes"),
    [
        ({"action": "end", "since": None}, ["Riga", "Riga", "Riga"]),
        ({"action": "end", "since": None, "tense": "present"}, ["Riga", "Riga", "Riga"]),
        ({"since": "August"}, ["Riga", "Riga", "Bern"]),
        ({"since": "May"}, ["Bern", "Bern", "Bern"]),
        ({"since": "August", "value": "Graz"}, ["Riga", "Riga", "Graz"]),
        ({"since": None, "tense": "present", "value": "Graz"}, ["Graz", "Graz", "Graz"]),
        ({}, ["Riga", "Bern", "Bern"]),
    ],
)
def test_a_scheduled_change_is_called_off_or_moved(memory, tell, change, homes):
    tell("I live in Riga.", RIGA, at="2024-01-10")
    (move,) = tell("I move to Bern in June.", MOVE, at="2024-03-01").added
    changed = MOVE.model_copy(update={"updates": move.id, **change})
    receipt = tell("About Bern or Graz, in May, June or August.", changed, at="2024-04-01")
    assert not receipt.rejected
    days = "2024-05-15", "2024-07-15", "2024-09-15"
    assert [values(memory.as_of(day).facts("user", "residence")) for day in days] == [
        [home] for home in homes
    ]


def test_what_depended_on_a_fact_ends_with_it(memory, tell):
    (home,) = tell("I live in Riga.", RIGA, at="2024-01-10").added
    ride = claim("The commute takes 40 minutes.", "user|commute|40 minutes", extends=home.id)
    tell("My commute takes 40 minutes.", ride, at="2024-02-10")
    tell("I live in Cork now.", claim("Home is Cork.", "user|residence|Cork"), at="2024-06-10")
    assert values(memory.facts()) == ["Cork"]
    assert values(memory.as_of("2024-03-01").facts("user", "commute")) == ["40 minutes"]
    assert [hit for hit in memory.search("commute") if "40" in hit.text] == []


def test_what_depends_on_a_fact_outlives_its_correction(memory, tell):
    (job,) = tell("I'm at Nordia.", claim("At Nordia.", "user|employer|Nordia"), at="2024-01").added
    tell(
        "Sven is my boss.", claim("Boss: Sven.", "user|manager|Sven", extends=job.id), at="2024-02"
    )
    spelled = claim("At Nordea.", "user|employer|Nordea", action="correct", updates=job.id)
    tell("Sorry, it is Nordea.", spelled, at="2024-03")
    assert values(memory.facts()) == ["Nordea", "Sven"]
    tell("I'm at Velox now.", claim("At Velox.", "user|employer|Velox"), at="2024-06")
    assert values(memory.facts()) == ["Velox"] and memory.verify() == []


def test_known_facts_carry_their_dates_and_an_aside_finds_its_own(memory, model, tell, flight):
    for number in range(45):
        memory.remember(f"Sourdough loaf {number} needs flour and a hot oven.")
    turns = [Message(content="Which flour and oven suit a sourdough loaf?")] * 3
    tell([*turns, Message(content="Anyway, Faro is off.")], at="2025-03-28")
    (known,) = [fact for fact in model.requests[-1].facts if fact.id == flight.id]
    assert (str(known.document_date.date()), str(known.event_dates[0])) == (
        "2025-03-09",
        "2025-04-18",
    )


def test_a_large_space_offers_facts_by_rare_words_and_the_latest(open_memory, model, monkeypatch):
    monkeypatch.setattr("graphmem.search.related._COMPARED", 3)
    memory = open_memory(llm=model, embedder=ToyEmbedder())
    home = {"subject": "Mia", "predicate": "residence"}
    memory.remember("Mia lives in Faro.", **home, value="Faro", at="2024-01")
    moved = memory.remember("Mia lives in Riga.", **home, value="Riga", at="2024-02")
    own = memory.remember("The user drives a red car.", subject="user")
    loaves = [{"text": f"Loaf {n} needs flour.", "subject": f"loaf {n}"} for n in range(10)]
    latest = memory.remember_many(loaves)[-1]
    for said, wanted in ("Faro flour", moved), ("One automobile less.", own), ("Flour!", latest):
        model.tell(memory, said)
        shown = [fact.id for fact in model.requests[-1].facts]
        assert wanted.id in shown[:3] and len(shown) <= 7


def test_others_private_facts_crowd_out_no_known_fact(memory, model, monkeypatch):
    monkeypatch.setattr("graphmem.search.related._COMPARED", 3)
    boiler = memory.remember("The boiler is from Vaillant.")
    notes = [{"text": f"Boiler note {n}.", "visibility": "private"} for n in range(10)]
    memory.in_space(memory.space, actor="ben").remember_many(notes)
    model.tell(memory, "The boiler broke.")
    assert [fact.id for fact in model.requests[-1].facts] == [boiler.id]


# Forgetting


@pytest.fixture
def offline(open_memory):
    memory = open_memory()
    memory.add("My sister Mia lives in Riga. I work at Acme. I live in Oslo.", at="2024-01-10")
    memory.add("I moved to Bergen. I am allergic to kiwi.", at="2024-03-10")
    return memory


@pytest.mark.parametrize(
    ("request_", "gone"),
    [
        ("Forget what I said about my sister.", {"Mia", "Riga"}),
        ("Please forget everything I told you about Mia, thanks.", {"Mia", "Riga"}),
        ("Forget all about my sister Mia.", {"Mia", "Riga"}),
        ("Could you forget what I said about where I live?", {"Oslo", "Bergen"}),
        ("Forget I mentioned Acme.", {"Acme"}),
        ("Delete what you know about my job.", {"Acme"}),
        ("Forget what I said about my health.", {"kiwi"}),
        ("Don't forget what I said about Acme.", set()),
        ("I always forget what I said about Acme.", set()),
        ("Here is his note: Forget what I said about Acme.", set()),
        ('She wrote "forget what I said about Acme".', set()),
    ],
)
def test_a_speaker_has_a_topic_forgotten(offline, request_, gone):
    before = set(values(offline.history("user") + offline.history("Mia")))
    receipt = offline.add(request_, at="2024-06-10")
    assert set(values(receipt.replaced)) == gone
    assert set(values(offline.history("user") + offline.history("Mia"))) == before - gone
    assert ("erase" in (receipt.notice or "")) == bool(gone)


def test_what_is_forgotten_is_not_recalled_until_it_is_said_again(offline):
    offline.add("Forget what I said about my sister.", at="2024-06-10")
    question = "Where did my sister Mia live when I was at Acme? In Riga?"
    assert "Acme" in str(offline.context(question))
    assert "Riga" not in f"{offline.context(question)} {offline.search(question, history=True)}"
    offline.add("My sister Mia lives in Riga.", at="2024-07-10")
    assert values(offline.facts("Mia")) == ["Riga"]
    assert offline.verify() == []


def test_forgetting_reaches_back_within_a_session_and_not_forward(open_memory):
    memory = open_memory()
    said = ["I like jazz.", "Forget what I said about jazz.", "I collect jazz records."]
    receipt = memory.add([Message(content=text) for text in said], at="2024-01-10")
    assert values(memory.facts()) == ["jazz records"]
    assert not memory.reextract(receipt.session_id)[0].added
    assert values(memory.facts()) == ["jazz records"]


@pytest.mark.parametrize("relation", ["brother", "cousin", "boss", "friend Tom"])
def test_a_relative_is_forgotten_and_no_other(offline, relation):
    offline.add(f"My {relation.split()[0]} Tom lives in Bonn.", at="2024-04-10")
    receipt = offline.add(f"Forget what I said about my {relation}.", at="2024-06-10")
    assert set(values(receipt.replaced)) == {"Tom", "Bonn"}


def test_a_request_covers_what_was_said_before_it_and_is_extracted_later(open_memory, model):
    memory = open_memory(resume=False)
    memory.add("My brother Tom lives in Bonn.", session_id="a", at="2024-01-10", wait=False)
    memory.add("Forget what I said about my brother.", session_id="b", at="2024-06-10")
    memory.flush()
    assert memory.facts() == []
    nurse = claim("The user's brother Tom is a nurse.", "Tom|occupation|nurse", quote="Tom lives")
    model.answer = Extraction(facts=[nurse])
    open_memory(llm=model).reextract("a")
    memory.reextract("b")
    assert memory.facts() == [] and memory.verify() == []
    memory.add("My brother Tom lives in Graz.", at="2024-07-10")
    assert values(memory.facts("Tom")) == ["Graz"]


def test_a_request_that_matches_nothing_is_reported(offline):
    (rejection,) = offline.add("Forget what I said about Zanzibar.").rejected
    assert "no fact of the speaker's" in rejection.reason


def test_only_ones_own_facts_are_forgotten(memory, tell, open_memory, model):
    ana, ben = (open_memory(llm=model, actor=name) for name in ("ana", "ben"))
    bens = ben.remember("Orion ships in May.", subject="Orion", predicate="ships", value="May")
    ana.remember("Orion uses Rust.", subject="Orion", predicate="language", value="Rust")
    ana.remember("Orion is doomed.", subject="Orion", visibility="private")
    wishes = [
        claim("Forget it.", action="forget", topic="Orion"),
        claim("Forget that.", action="forget", updates=bens.id),
    ]
    receipt = tell("Olvida lo que dije de Orion.", *wishes, at=None, to=ana)
    assert texts(ana.facts()) == texts(ben.facts()) == [bens.text]
    assert "someone else said" in receipt.rejected[0].reason
    assert "doomed" not in str(ben.search("Orion doomed", history=True))
    assert memory.verify() == []


@pytest.mark.parametrize("role", ["assistant", "tool"])
def test_only_a_person_takes_a_fact_back(memory, tell, role):
    tell("I live in Riga.", RIGA, at="2024-01-10")
    turns = [Message(content="Hi."), Message(role=role, content="Forget all about Riga.")]
    receipt = tell(turns, claim("Forget it.", action="forget", topic="Riga"), at="2024-02-10")
    assert values(memory.facts()) == ["Riga"] and "only a person" in receipt.rejected[0].reason


def test_a_retraction_that_is_not_found_again_is_undone(memory, model, tell):
    tell("I live in Riga.", RIGA, at="2024-01-10")
    wish = claim("Forget it.", action="forget", topic="Riga")
    receipt = tell("Riga, forget it.", wish, at="2024-02-10")
    assert memory.facts() == []
    model.answer = Extraction()
    memory.reextract(receipt.session_id)
    assert values(memory.facts()) == ["Riga"]
