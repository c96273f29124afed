"""Search, and what the agent saw."""

import threading

from playwright.sync_api import expect

from graphmem.view import Reader
from tests.serve.page.steps import follow, listed, nodes, press, search, set_clock
from tests.support.http_server import serving


def test_search_puts_what_holds_first_finds_the_retracted_and_can_find_nothing(page, visit, demo):
    visit(demo)
    search(page, "Where do I live?")
    expect(page.locator("#pane h4")).to_have_text(["At this moment", "No longer true", "Retracted"])
    expect(listed(page).first).to_have_text("The user lives in Berlin.")
    search(page, "Porto")
    expect(page.locator("#pane .item").first).to_have_text("The user lives in Porto.retracted")
    expect(page.locator("#pane mark").first).to_have_text("Porto")
    search(page, "zzzqqq")
    expect(page.locator("#pane")).to_have_text("Nothing matches at this moment.")


def test_a_passage_names_its_conversation_and_speaker_and_opens(page, visit, people):
    visit(people, view="search", query="python code")
    hit = page.locator(".passage-hit", has_text="python")
    expect(hit).to_contain_text("assistant · 1 May 2023 in Help me to add numbers.")
    expect(hit.locator("mark")).to_have_text(["python", "code"])
    expect(hit).not_to_contain_text("last line")
    hit.get_by_role("button", name="Show all").click()
    expect(hit).to_contain_text("That was the last line.")
    hit.get_by_role("link").click()
    expect(page.locator(".marked")).to_contain_text("Here is the python code.")
    expect(page.locator(".turn")).to_have_count(2)


def test_a_search_that_failed_can_be_sent_again(page, visit, demo, served, monkeypatch):
    with serving(served) as url:
        visit(demo, at=url)
    search(page, "hiking")
    expect(page.locator("#pane .error")).to_contain_text("cannot be reached")
    expect(page.locator("#connection")).to_have_text("Offline, retrying")

    # With the feed still down, only Enter can ask again.
    page.route("**/feed/**", lambda route: route.abort())
    may_answer, answer = threading.Event(), Reader.search
    monkeypatch.setattr(Reader, "search", lambda *a, **k: may_answer.wait(60) and answer(*a, **k))
    with serving(served, port=int(url.rpartition(":")[2])):
        page.keyboard.press("Enter")
        expect(page.locator("#pane")).to_have_text("Loading…")
        may_answer.set()
        expect(listed(page).first).to_have_text("The user likes hiking.")
        page.unroute("**/feed/**")
        expect(page.locator("#connection")).to_have_text("Live")


def test_the_context_is_the_agents_own_at_any_moment_and_its_items_open(page, visit, demo):
    visit(demo)
    follow(page, "What the agent saw")
    page.get_by_role("textbox", name="Question").fill("Where do I live?")
    page.get_by_label("Budget").fill("5")
    press(page, "Show")
    expect(page.locator("#pane .error")).to_contain_text("a budget of 5 tokens is too small")
    page.get_by_label("Budget").fill("300")
    press(page, "Show")
    shown = page.locator(".context")
    expect(shown).to_contain_text("Berlin")
    # The zone decides which day is "today".
    set_clock(page, "true", "2024-04-15T23:30-05:00")
    set_clock(page, "known", "2024-03-01")
    expect(shown).to_contain_text("lives in Porto")
    view = demo.as_of("2024-04-15T23:30-05:00", known_at="2024-03-01")
    context = view.context("Where do I live?", budget=300)
    assert shown.text_content() == context.text
    assert "2024-04-15" in context.text and shown.locator("a").count() == len(context.hits)
    follow(page, "lives in Porto", ".context")
    expect(page.locator("#fact h3")).to_have_text("The user lives in Porto.")
    follow(page, "user: Big news", ".context")
    expect(page.locator(".marked")).to_contain_text("Big news: I moved to Porto")


def test_a_chain_of_facts_is_drawn_on_the_graph(page, visit, people):
    question = "Where is the headquarters of my sister's employer?"
    visit(people, view="context", question=question)
    expect(nodes(page)).to_contain_text(["user", "Ann", "Helio", "Seville"])
    follow(page, "Ann, employer, Helio", "#graph")
    expect(page.locator("#fact h3")).to_have_text("The employer of Ann is Helio.")


def test_the_down_arrow_leads_from_the_search_box_to_the_results(page, visit, demo):
    visit(demo)
    search(page, "Berlin")
    expect(page.locator("#pane mark").first).to_have_text("Berlin")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#pane a").first).to_be_focused()
