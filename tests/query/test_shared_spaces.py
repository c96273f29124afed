"""Reading a user's space together with others."""

import pytest

from graphmem import ConfigError, InputError, NotFoundError
from graphmem.agents import Tools
from tests.support.toy_models import ToyEmbedder


def state(memory, subject, predicate, value, **more):
    text = f"The {predicate} of {subject} is {value}."
    return memory.remember(text, subject=subject, predicate=predicate, value=value, **more)


@pytest.fixture
def company(memory):
    return memory.in_space(f"{memory.space}-company")


@pytest.fixture
def ana(memory, company):
    return memory.in_space(memory.space, also=[company.space])


def test_two_spaces_rank_as_one_space_with_the_same_text_would(ana, company):
    one = ana.in_space(f"{ana.space}-one")
    texts = ["Leave is booked in May.", "Parental leave lasts twenty weeks.", "Lunch is at noon."]
    for day, (text, home) in enumerate(zip(texts, (ana, company, company), strict=True), 1):
        for memory in home, one:
            memory.remember(text, at=f"2024-03-0{day}")
    hits = ana.search("parental leave")
    assert [(h.text, h.score) for h in hits] == [
        (h.text, h.score) for h in one.search("parental leave")
    ]
    assert [hit.space for hit in hits] == [company.space, ana.space]
    assert [hit.space for hit in ana.in_space(ana.space).search("parental leave")] == [ana.space]


def test_a_context_has_one_budget_and_says_where_an_item_is_from(ana, company):
    ana.add("The refund for my kettle is late.", at="2024-03-01")
    company.add([("tool", f"Refund rule {n} concerns item{n}.") for n in range(40)], at="2024-02")
    context = ana.context("refund kettle", budget=300)
    assert context.tokens <= 300
    assert {hit.space for hit in context.hits} == {ana.space, company.space}
    for number, hit in enumerate(context.hits, 1):
        labelled = f"[{number}] (from {company.space}) " in context.text
        assert labelled == (hit.space == company.space)
    then = ana.as_of(context.valid_at, known_at=context.known_at)
    assert then.context("refund kettle", budget=300) == context


def test_walks_cross_spaces_by_any_name_of_an_entity(ana, company):
    state(ana, "user", "manager", "Bob", value_type="person")
    state(ana, "Robert Hale", "hobby", "chess")
    state(company, "Robert Hale", "office", "Utrecht")
    assert ana.paths("user", "Utrecht") == []
    ana.merge("Bob", "Robert Hale")
    state(company, "Utrecht", "country", "Netherlands")

    hit = ana.search("Which country is my manager's office in?")[0]
    chain = [*hit.path, hit.fact]
    assert [fact.predicate for fact in chain] == ["manager", "office", "country"]
    assert [fact.space for fact in chain] == [ana.space, company.space, company.space]
    assert ana.paths("user", "Netherlands") == [chain]
    assert ana.paths("Netherlands", "user") == [chain[::-1]]
    assert {fact.predicate for fact in ana.neighbours("Bob")} == {"manager", "hobby", "office"}
    assert {hit.fact.value for hit in ana.profile("Bob").hits} == {"chess", "Utrecht"}
    names = [data["name"] for _, data in ana.to_networkx().nodes.data() if "name" in data]
    assert (
        sorted(names, key=str.lower)
        == [e.name for e in ana.entities()]
        == ["Robert Hale", "user", "Utrecht"]
    )


def test_the_user_of_a_shared_space_is_someone_else(ana, company):
    ana.add("I live in Oslo.", at="2024-01-01T10:00+01:00", session_id="chat")
    company.add(
        "I live in Rome. I'm allergic to peanuts. Always answer in French.",
        at="2024-02-01T10:00+09:00",
        session_id="chat",
    )
    company.remember("Never promise a refund.", kind="constraint")
    assert [fact.value for fact in ana.facts("user", "residence")] == ["Oslo"]
    assert [hit.fact.value for hit in ana.profile().hits] == ["Oslo"]
    assert ana.search("Where do I live?")[0].fact.value == "Oslo"
    assert ana.paths("Oslo", "Rome") == []
    context = ana.context("zebras", session_id="chat")
    assert [hit.text for hit in context.hits] == ["Never promise a refund.", "I live in Oslo."]
    assert "Standing requests" not in context.text
    assert context.valid_at.utcoffset().total_seconds() == 3600


def test_exact_reads_list_both_and_writes_reach_only_the_first(ana, company):
    old = state(company, "Priya", "office", "Delft", at="2023-01-01")
    own = state(ana, "Priya", "office", "Gouda", at="2023-06-01")
    new = state(company, "Priya", "office", "Utrecht", at="2024-01-01")
    todo = company.remember("Renew the lease.", kind="handoff", at="2022-01-01")
    company.add("Welcome aboard.", session_id="intro", at="2022-01-01")

    assert ana.facts("Priya") == [own, new]
    assert [fact.id for fact in ana.history("Priya")] == [old.id, own.id, new.id]
    assert [fact.value for fact in ana.as_of("2023-07").facts("Priya")] == ["Delft", "Gouda"]
    assert [fact.id for fact in ana.why(new.id).replaced] == [old.id]
    changes = ana.diff("2023-02")
    assert (changes.added, [change.new for change in changes.replaced]) == ([own], [new])
    assert ana.diff(ana.in_space(ana.space).as_of("2023-02")).replaced == changes.replaced
    assert [entity.name for entity in ana.entities()].count("Priya") == 1
    assert [(s.id, s.space) for s in ana.sessions()] == [("intro", company.space)]
    assert ana.session("intro").messages[0].content == "Welcome aboard."
    assert [hit.fact.id for hit in ana.briefing().hits] == [todo.id]
    assert ana.ablate(new.id).lost

    revisions = company.log()
    with pytest.raises(NotFoundError):
        ana.end(new.id)
    with pytest.raises(NotFoundError):
        ana.erase(session_id="intro")
    ana.erase(everything=True)
    assert company.log() == revisions
    assert ana.facts("Priya") == [new]


def test_a_view_stays_while_searches_follow_writes_and_erasure_in_either_space(
    ana, company, open_memory
):
    assert ana.search("kettle") == []
    first = company.remember("The kettle is in the kitchen.")
    before = ana.as_of()
    ana.snapshot("start")
    ana.remember("My kettle is red.")
    company.remember("The kettle was descaled.")
    assert len(ana.search("kettle")) == 3
    for view in before, ana.as_of(snapshot="start"):
        assert [hit.fact for hit in view.search("kettle")] == view.facts() == [first]
    assert len(company.search("kettle")) == 2
    open_memory(space=company.space).erase(fact_id=first.id)
    assert before.search("kettle") == []
    assert len(ana.search("kettle")) == 2


def test_what_is_private_in_a_shared_space_stays_so(ana, company):
    state(ana, "user", "manager", "Priya")
    state(company.in_space(company.space, actor="hr"), "Priya", "pay", "90k", visibility="private")
    for actor, count in ("ana", 0), ("hr", 1):
        reader = ana.in_space(ana.space, actor=actor, also=ana.also)
        assert len(reader.paths("user", "90k")) == len(reader.facts("Priya")) == count
        assert ("90k" in reader.context("What is my manager's pay?").text) == bool(count)


def test_users_who_share_a_space_do_not_see_each_other(ana, company):
    for n in range(3):
        company.remember(f"Kettle {n} is for everyone.")
    bo = ana.in_space(f"{ana.space}-bo", also=company.space)
    ana.remember("Ana's kettle is red.")
    bo.remember("Bo's kettle is blue.")
    for reader in ana, bo, company:
        assert {hit.space for hit in reader.search("kettle")} == {reader.space, company.space}


def test_vectors_of_either_space_are_searched_if_one_embedder_made_them(open_memory, company):
    ana = open_memory(embedder=ToyEmbedder())
    ana.in_space(company.space).remember("A physician visits on Mondays.")
    both = ana.in_space(ana.space, also=[company.space])
    both.remember("My automobile is red.")
    assert [both.search(word)[0].space for word in ("doctor", "car")] == [company.space, ana.space]
    open_memory(space=company.space).reindex(ToyEmbedder("other"))
    with pytest.raises(ConfigError, match="other"):
        both.search("doctor")


def test_a_tool_says_which_space_a_fact_is_from(ana, company):
    state(ana, "user", "office", "Oslo")
    state(company, "Priya", "office", "Oslo")
    for tool, arguments in ("search", {"query": "office"}), ("graph", {"name": "Oslo"}):
        reply = Tools(ana).dispatch({"function": {"name": tool, "arguments": arguments}})["content"]
        assert reply.count("(from ") == 1
        assert f"(from {company.space}) The office of Priya" in reply


def test_also_takes_names(memory):
    assert memory.in_space("a", also=["b", "a", "b"]).also == ("b",)
    with pytest.raises(InputError, match="also must be a non-empty string"):
        memory.in_space("a", also=["b", None])
