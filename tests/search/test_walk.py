"""Questions that only a chain of facts answers."""

import pytest

from graphmem import Memory
from tests.support.scripted_model import Proposer, claim

OFFICE = "Where is my sister's employer based?"
CHAIN = ["The user's sister is Priya.", "Priya works at Kestrel.", "Kestrel is based in Utrecht."]


def tell(memory, text, triple, at="2024-01-10", **more):
    subject, predicate, value = triple.split("|")
    return memory.remember(text, subject=subject, predicate=predicate, value=value, at=at, **more)


def family(memory, **of_the_job):
    for n in range(6):
        tell(memory, f"Person{n} works at Firm{n}.", f"Person{n}|employer|Firm{n}")
        tell(memory, f"Firm{n} is based in Town{n}.", f"Firm{n}|headquarters|Town{n}")
    tell(memory, CHAIN[2], "Kestrel|headquarters|Utrecht")
    tell(memory, CHAIN[0], "user|sibling|Priya")
    return tell(memory, CHAIN[1], "Priya|employer|Kestrel", **of_the_job)


def paths(hits):
    return [[fact.text for fact in (*hit.path, hit.fact)] for hit in hits if hit.path]


def lines(context):
    return [hit.text for hit in context.hits]


def test_the_answer_comes_first_with_the_facts_that_led_to_it(memory):
    family(memory)
    assert paths(memory.search(OFFICE)[:1]) == [CHAIN]
    assert lines(memory.context(OFFICE, budget=200))[:3] == CHAIN
    assert paths(memory.search("Where is Kestrel based?")) == []


def test_a_chain_enters_a_context_whole_or_not_at_all(memory):
    family(memory)
    whole = set()
    for budget in range(70, 190, 8):
        context = memory.context(OFFICE, budget=budget)
        assert context.tokens <= budget
        for hit in context.hits:
            assert [fact.text for fact in hit.path] == lines(context)[: len(hit.path)]
        whole.add(CHAIN in paths(context.hits))
    assert whole == {False, True}


def test_a_link_that_was_said_twice_is_shown_once(memory):
    family(memory)
    for text, triple in (CHAIN[1], "Priya|employer|Kestrel"), (CHAIN[0], "user|sibling|Priya"):
        tell(memory, text, triple, at="2024-03-10")
    shown = lines(memory.context(OFFICE))
    assert [shown.count(text) for text in CHAIN] == [1, 1, 1]


def test_the_walk_follows_what_holds_on_both_clocks(memory):
    first = family(memory)
    tell(memory, "Priya works at Firm3.", "Priya|employer|Firm3", at="2025-01-10")
    views = [memory, memory.as_of("2024-06"), memory.as_of("2026", known_at=first.recorded_at)]
    assert [view.search(OFFICE)[0].fact.value for view in views] == ["Town3", "Utrecht", "Utrecht"]
    assert CHAIN not in paths(memory.search(OFFICE, history=True))


def test_a_question_about_a_past_period_follows_what_held_then(memory):
    family(memory)
    tell(memory, "Priya works at Firm3.", "Priya|employer|Firm3", at="2025-01-10")
    question = "Where was my sister's employer based in 2024?"
    context = memory.context(question)
    assert lines(context)[:3] == CHAIN and "REPLACED: Priya works at Kestrel." in context.text
    assert not any("Priya works at Firm3." in path for path in paths(memory.search(question)))


def test_a_private_fact_is_a_bridge_for_its_author_alone(open_memory):
    family(ann := open_memory(actor="ann"), visibility="private")
    assert paths(ann.search(OFFICE)[:1]) == [CHAIN]
    assert paths(open_memory(actor="bob").search(OFFICE, limit=50)) == []


def test_a_fact_that_where_leaves_out_is_no_bridge(memory):
    tell(memory, CHAIN[0], "user|sibling|Priya", metadata={"app": "a"})
    tell(memory, CHAIN[1], "Priya|employer|Kestrel", metadata={"app": "b"})
    tell(memory, CHAIN[2], "Kestrel|headquarters|Utrecht", metadata={"app": "a"})
    assert CHAIN in paths(memory.search(OFFICE))
    assert paths(memory.search(OFFICE, where={"app": "a"})) == []


def test_it_goes_backwards_and_through_merged_names(memory):
    family(memory)
    tell(memory, "Tom works at KL.", "Tom|employer|KL")
    memory.remember("KL has a canteen.", subject="KL")
    memory.merge("KL", "Kestrel")
    found = paths(memory.search("Who else works where my sister does?"))
    assert [*CHAIN[:2], "Tom works at KL."] in found
    assert [CHAIN[2], CHAIN[1]] in paths(memory.search("Who works for a firm based in Utrecht?"))


def test_a_word_that_is_said_twice_takes_two_steps(memory):
    tell(memory, "Al's manager is Bo.", "Al|manager|Bo")
    for name in ("Bo", "Di", "Ed", "Flo", "Gus"):
        tell(memory, f"{name}'s manager is Cy{name}.", f"{name}|manager|Cy{name}")
    context = memory.context("Who is the manager of Al's manager?", budget=400)
    assert ["Al's manager is Bo.", "Bo's manager is CyBo."] in paths(context.hits)


@pytest.mark.parametrize("song", ["Yesterday", "All of Me"])
def test_a_title_of_common_words_is_a_name(memory, song):
    chain = [f"{song} is sung by Jo.", "Jo lives in Ghent."]
    tell(memory, chain[0], f"{song}|singer|Jo")
    for name in ("Jo", "Al", "Bo", "Cy", "Di", "Ed"):
        tell(memory, f"{name} lives in Ghent.", f"{name}|residence|Ghent")
    assert paths(memory.search(f'Where does the artist of "{song}" live?'))[0] == chain


def test_a_fact_with_no_triple_joins_the_entities_that_it_mentions(open_memory):
    memory = open_memory(llm=(model := Proposer()))
    note = "Kestrel won a prize from Solvay."
    model.tell(
        memory,
        f"My sister is Priya. Priya works at Kestrel. {note} Solvay is based in Ghent.",
        claim(CHAIN[0], "user|sibling|Priya"),
        claim(CHAIN[1], "Priya|employer|Kestrel"),
        claim(note, kind="note", entities=["Kestrel", "Solvay"]),
        claim("Solvay is based in Ghent.", "Solvay|headquarters|Ghent"),
    )
    found = paths(memory.search("Where is the giver of the prize of my sister's employer based?"))
    assert found[0] == [*CHAIN[:2], note, "Solvay is based in Ghent."]


@pytest.fixture(scope="module")
def chatted():
    """Plain sentences through the offline extractor, with the default embedder and two hubs."""
    said = [f"I like dish{n}." for n in range(150)]
    said += [f"Name{n} lives in Oslo." for n in range(60)]
    said += ["My sister Priya works at Kestrel Labs.", "Tom works at Kestrel Labs."]
    said += ["Kestrel Labs was founded by Jo March.", "Jo March lives in Ghent."]
    said += ["Priya lives in Oslo.", "Ghent is in Belgium.", "Eve works at Birch."]
    with Memory(":memory:", llm=False) as memory:
        memory.add([{"role": "user", "content": text} for text in said], at="2024-01-10")
        yield memory


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Who else works where my sister does?", "Tom works at Kestrel Labs."),
        ("Who started the company that employs my sister?", "founded by Jo March"),
        ("Where does the founder of my sister's firm reside?", "Jo March lives in Ghent."),
        ("Which relative of mine is employed by Jo March's company?", "sister is Priya"),
    ],
)
def test_everyday_questions_of_extracted_facts(chatted, question, answer):
    context = chatted.context(question, budget=600)
    assert any(answer in text for path in paths(context.hits) for text in path), context


def test_a_walk_passes_from_a_name_to_its_record_and_stops_at_the_answer(memory):
    for number, (name, plan) in enumerate([("Acme", "Pro"), ("Birch", "Free"), ("Cedar", "Gold")]):
        memory.add_record({"name": name, "plan": plan}, id=f"C-{number}")
    for number in range(9):
        ticket = {"order": 1000 + number, "status": "open", "customer": f"C-{number % 3}"}
        memory.add_record(ticket, id=f"T-{number}")
    memory.add("I work at Cedar.")
    hit = memory.search("What plan is my employer on?")[0]
    assert [fact.value for fact in (*hit.path, hit.fact)] == ["Cedar", "Cedar", "Gold"]
    chains = [hit for hit in memory.search("What is the status of order 1007?") if hit.path]
    assert [(hit.fact.subject, hit.fact.value) for hit in chains] == [("T-7", "open")]


def test_those_who_share_a_thing_are_found_though_no_word_asks_for_them(memory):
    for text, *triple in [
        ("The user's sister is Mia.", "user", "sister", "Mia"),
        ("Mia works at Acme.", "Mia", "employer", "Acme"),
        ("Tom works at Acme.", "Tom", "employer", "Acme"),
        ("Acme is based in Oslo.", "Acme", "city", "Oslo"),
    ]:
        memory.remember(text, **dict(zip(("subject", "predicate", "value"), triple, strict=True)))
    chains = [hit for hit in memory.search("Who works with my sister?") if hit.path]
    assert "Tom" in [hit.fact.subject for hit in chains]
