"""Fixing, for the roles that may."""

import pytest
from playwright.sync_api import expect

from graphmem import Memory
from graphmem.query import bars
from tests.serve.page.steps import chat, follow, holding, listed, lives, nodes, press, says, tab_to
from tests.support.http_server import serving


@pytest.fixture(params=["embedded", "neo4j"])
def either(request, memory, url, space):
    """Ana's memory on each store, and its server."""
    if request.param == "embedded":
        yield memory, url
        return
    store = request.getfixturevalue("neo4j_url")
    with (
        Memory(store, space=space, actor="ana", llm=False, embedder=False) as memory,
        serving(memory) as url,
    ):
        yield memory, url


@pytest.fixture
def operate(either, visit):
    """Gives the memory, and a function that opens it as an operator."""
    memory, url = either
    secret, token = memory.tokens().create("ana", spaces=[memory.space], role="operator")
    yield memory, lambda **view: visit(memory, at=url, secret=secret, **view)
    memory.tokens().revoke(token.id)


def test_from_a_wrong_answer_to_its_cause_and_its_fix(page, operate):
    memory, visit = operate
    memory.add(chat("Hello.", "Hi.", "I live in Porto."), at="2024-01-10", metadata={"app": "chat"})
    visit(view="context", question="Where do I live?")
    follow(page, "I live in Porto.", ".context")
    follow(page, "Open in its source")
    expect(page.locator(".marked")).to_contain_text("turn 3")
    press(page, "Correct")
    page.keyboard.type("Braga\n")
    expect(page.locator("#fact h3")).to_have_text("The user lives in Braga.")
    expect(page.locator(".marked .badge")).to_have_text("retracted")
    (fact,) = memory.as_of("2024-02").facts(where={"app": "chat"})
    assert (fact.value, fact.author) == ("Braga", "ana")
    follow(page, "What the agent saw")
    expect(page.locator(".context")).to_contain_text("lives in Braga")
    follow(page, "Braga", "#fact dl")
    expect(nodes(page)).to_have_text(["Braga", "user"])

    follow(page, "Sources")
    follow(page, "Hello.", "#pane")
    press(page, "Erase", "#reader")
    expect(page.locator("dialog")).to_contain_text("3 passages")
    assert len(memory.sessions()) == 1
    press(page, "Erase for good", "dialog")
    expect(page.locator("#pane")).to_contain_text("No conversation or document")
    assert memory.sessions() == []


def test_the_bars_agree_with_the_api_at_every_revision(page, operate, monkeypatch):
    monkeypatch.setattr(bars, "_FIRST_REVISIONS", 1)
    monkeypatch.setattr(bars, "_REVISIONS", 2)
    ana, visit = operate
    ben = ana.in_space(ana.space, actor="ben")
    lives(ben, "Rome", at="2020")
    oslo = lives(ben, "Oslo", at="2022")
    lives(ben, "Lima", at="2021")
    lives(ben, "Cairo", at="2023", visibility="private")
    visit()
    lives(ana, "Paris", at="2021-06", visibility="private")
    lives(ben, "Bern", subject="Anna", at="2024")
    ben.merge("Anna", "Ana")
    ben.retract(oslo.id)
    ben.unmerge("Anna")
    expect(page.locator("#known-caption")).to_contain_text("unmerge")
    for step, revision in enumerate(reversed(ana.log()), 1):
        page.get_by_role("slider", name="Known at").fill(str(step))
        expect(page.locator("#known-caption")).to_contain_text(f"Revision {revision.number} ")
        view = ana.as_of("2100", known_at=revision.recorded_at)
        drawn = page.locator("#canvas .bar").all_inner_texts()
        assert sorted(drawn) == sorted(fact.value for fact in view.history())
        assert sorted(holding(page).all_inner_texts()) == sorted(f.value for f in view.facts())


def test_each_role_is_offered_what_it_may_do_and_told_of_the_rest(page, visit, demo):
    (fact,) = demo.facts("user", "residence")
    for role, buttons, hints in [
        ("reader", [], ["Correct, End, Retract: a writer's token is needed. Erase: an operator's"]),
        ("writer", ["Correct", "End", "Retract"], ["Erase: an operator's token is needed."]),
        ("operator", ["Correct", "End", "Retract", "Erase"], []),
    ]:
        visit(demo, role, fact=fact.id)
        expect(page.locator("#fact .actions button")).to_have_text(buttons)
        expect(page.locator("#fact .actions small")).to_have_count(len(hints))
        for hint in hints:
            expect(page.locator("#fact .actions")).to_contain_text(hint)


def test_ending_and_retracting_by_keyboard(page, visit, memory):
    fact = lives(memory, "Rome", at="2020")
    visit(memory, "writer", fact=fact.id)
    expect(page.locator("#fact h3")).to_be_visible()
    tab_to(page, "#fact .actions")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.type("2019\n")
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("the interval is reversed")
    page.get_by_label("When it stopped").fill("2022-03-01")
    page.keyboard.press("Enter")
    expect(page.locator("#fact .badge").first).to_have_text("ended")
    assert memory.why(fact.id).fact.valid_to.date().isoformat() == "2022-03-01"

    tab_to(page, "#fact .actions button:last-of-type")
    page.keyboard.press("Enter")
    page.keyboard.type("A typo.\n")
    expect(page.locator("#fact .aside")).to_have_text("Retracted because: A typo.")


def test_a_fix_whose_answer_is_lost_counts_once_and_keeps_the_details(page, visit, memory):
    details = {"alternatives": [{"option": "Bern"}], "rationale": "Work.", "importance": 0.9}
    fact = lives(memory, "Rome", **details)
    visit(memory, "writer", fact=fact.id)
    page.route("**/remember*", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "Correct")
    page.keyboard.type("Oslo\n")
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("cannot be reached")
    page.keyboard.press("Enter")
    expect(page.locator("#fact h3")).to_have_text("Ana lives in Oslo.")
    assert len(memory.log()) == 2
    (right,) = memory.facts()
    assert right.model_dump(include=set(details)) == fact.model_dump(include=set(details))


def test_merging_unmerging_and_erasing_only_what_was_shown(page, visit, memory):
    lives(memory, "Rome", subject="Bob")
    says(memory, "Robert", "employer", "Acme")
    visit(memory, "operator", view="entities")
    follow(page, "Bob", "#pane")
    press(page, "Merge")
    page.keyboard.type("Robert\n")
    expect(nodes(page)).to_have_text(["Robert", "Acme", "Rome"])
    press(page, "Unmerge")
    press(page, "Unmerge", "dialog")
    expect(nodes(page)).to_have_text(["Robert", "Acme"])

    press(page, "Erase")
    expect(page.locator("dialog .item")).to_have_text(["The employer of Robert is Acme.", "Robert"])
    says(memory, "Robert", "pet", "Rex")
    press(page, "Erase for good", "dialog")
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("nothing was erased")
    expect(page.locator("dialog")).to_contain_text("The pet of Robert is Rex.")
    assert len(memory.facts()) == 3
    press(page, "Erase for good", "dialog")
    expect(listed(page)).to_have_text(["Bob"])
    expect(page.locator("body")).not_to_contain_text("Robert")
    page.wait_for_url(lambda url: "Robert" not in url)


def test_a_corrected_value_changes_only_its_own_words_in_the_sentence(page, visit, memory):
    (fact,) = memory.add_record({"priority": 1}, id="T-1", type="ticket").added
    visit(memory, "writer", fact=fact.id)
    press(page, "Correct")
    page.keyboard.type("2\n")
    expect(page.locator("#fact h3")).to_have_text("ticket T-1, priority: 2")


def test_a_field_names_its_record_which_is_erased_alone(page, visit, memory):
    field, _ = memory.add_record({"plan": "pro", "seats": 3}, id=42).added
    other = memory.remember("Refunds take 42 days.")
    visit(memory, "operator", fact=field.id)
    expect(page.locator("#fact")).to_contain_text("a field of the record 42")
    press(page, "Erase record")
    press(page, "Erase for good", "dialog")
    expect(page.locator("dialog")).to_be_hidden()
    assert memory.history() == [other]


def test_a_wrong_date_is_corrected_and_the_other_end_is_kept(page, visit, memory):
    stay = lives(memory, "Rome", valid_from="2020", valid_to="2022")
    party = memory.remember("A party. " + "Fun! " * 900, kind="event", event_date="2024-05-03")
    for fact, label, date, shown in [
        (stay, "True from", "2019-03-01", "state · 1 Mar 2019 to 1 Jan 2022"),
        (party, "When it happened", "2024-04-07", "event · from 7 Apr 2024"),
    ]:
        visit(memory, "writer", fact=fact.id)
        expect(page.locator("#fact h3")).to_have_text(fact.text)
        expect(page.locator("#fact .actions")).to_be_in_viewport()
        press(page, "Correct")
        page.get_by_label(label).fill(date)
        press(page, "Correct", "dialog")
        expect(page.locator("#fact p.quiet").first).to_contain_text(shown)
        assert memory.why(fact.id).fact.status == "retracted"


def test_erasing_a_correction_warns_that_the_wrong_fact_returns(page, visit, memory):
    right = lives(memory, "Oslo", corrects=lives(memory, "Rome").id)
    visit(memory, "operator", fact=right.id)
    press(page, "Erase")
    expect(page.locator("dialog")).to_contain_text("may hold againAna lives in Rome.")
    press(page, "Erase for good", "dialog")
    expect(holding(page)).to_have_text(["Rome"])
