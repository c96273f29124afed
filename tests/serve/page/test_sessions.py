"""Conversations and documents."""

from playwright.sync_api import expect

from graphmem import Candidate, Extraction, Memory
from tests.serve.page.steps import chat, follow, listed, press, search, set_clock


def test_a_fact_leads_to_its_turn_even_from_before_it_was_said(page, visit, memory):
    turns = "Hello.", "Hi.", "I need a dentist.", "Where?", "I moved to Boston in March.", "Noted."
    memory.add(chat(*turns), at="2024-06-10")
    visit(memory)
    search(page, "Boston")
    follow(page, "lives in Boston", "#pane")
    follow(page, "Open in its source")
    expect(page.locator(".turn .words p")).to_have_text(list(turns))
    expect(page.locator(".marked .words")).to_contain_text("user turn 5")
    expect(page.locator(".marked .item > span")).to_have_text(["The user lives in Boston."])

    visit(memory, valid_at="2024-04-15")
    follow(page, "lives in Boston", "#pane")
    follow(page, "Open in its source")
    expect(page.locator("#reader .aside")).to_contain_text("not part of it at the moment chosen")
    expect(page.locator(".marked")).to_contain_text("I moved to Boston in March.")


def test_refusals_are_beside_their_turns(page, visit, memory, embedded_folder):
    class Inventor:
        def extract(self, request):
            yacht = Candidate(text="The user owns a yacht.", quote="my yacht", turn=2)
            return Extraction(facts=[yacht, Candidate(text="The moon is cheese.", quote="cheese")])

    with Memory(embedded_folder, space=memory.space, llm=Inventor(), embedder=False) as other:
        yacht, moon = other.add(chat("Hello.", "Hi.", "It rained all day.")).rejected
    visit(memory, view="refused")
    expect(listed(page)).to_have_text([moon.text, yacht.text])
    follow(page, "yacht", "#pane")
    expect(page.locator(".marked .words")).to_contain_text("It rained all day.")
    expect(page.locator(".marked .item")).to_contain_text(yacht.reason)
    expect(page.locator("#reader .item > span")).to_have_text([yacht.text, moon.text])
    page.get_by_role("slider", name="Known at").fill("0")
    expect(page.locator("#pane")).to_contain_text("No candidate had been refused")


def test_a_space_with_no_facts_opens_on_its_conversations(page, visit, memory):
    memory.add(chat("What is a monad?", "A burrito."), at="2024-01-01")
    memory.add(chat("Why is the sky blue?"), at="2024-02-01", metadata={"title": "Optics"})
    visit(memory)
    expect(listed(page)).to_have_text(["Optics", "What is a monad?"])
    page.get_by_label("Filter", exact=True).fill("monad")
    expect(listed(page)).to_have_count(1)
    follow(page, "What is a monad?", "#pane")
    expect(page.locator(".turn .words p")).to_have_text(["What is a monad?", "A burrito."])


def test_a_document_is_read_in_its_editions(page, visit, memory):
    text = "# Team\n\nAna lives in Porto.\n\n## Leave\n\nYou get ten days of leave."
    memory.add_document(text, id="handbook", at="2024-01-01")
    memory.add_document(text.replace("Porto", "Ghent"), id="handbook", at="2024-06-01")
    visit(memory, "operator", view="sessions")
    expect(page.locator("#pane .item")).to_have_text(["handbook1 Jun 2024 · document"])
    follow(page, "handbook", "#pane")
    words = page.locator(".turn .words")
    expect(words).to_have_text(text.replace("Porto", "Ghent").split("\n\n"))
    expect(page.locator(".turn .item > span")).to_have_text(["Ana lives in Ghent."])
    set_clock(page, "true", "2024-03")
    expect(words).to_have_text(text.split("\n\n"))

    # A fact of an earlier edition leads to that edition.
    press(page, "Now", "#clocks")
    search(page, "Porto")
    follow(page, "Ana lives in Porto.", "#pane")
    follow(page, "Open in its source")
    expect(page.locator(".marked .words")).to_have_text("Ana lives in Porto.")
    expect(page.locator(".marked .item small")).to_have_text("1 Jan 2024 to 1 Jun 2024")
    search(page, "leave")
    follow(page, "ten days", "#pane")
    expect(page.locator(".marked .words")).to_have_text("You get ten days of leave.")
    press(page, "Erase", "#reader")
    expect(page.locator("dialog")).to_contain_text("Erase this document")
    expect(page.locator("dialog")).to_contain_text("Ana lives in Porto.")
