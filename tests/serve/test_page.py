"""The page, in real Chromium. Any script error or CSP violation fails a test."""

import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from graphmem import Candidate, Extraction, Memory
from graphmem.query import bars
from tests.support import command
from tests.support.http_server import serving
from tests.support.machine import missing

in_empty_folder = command.in_empty_folder

expect.set_options(timeout=60_000)
GRAPH_LABELS = "document.getElementById('graph')._cyreg?.cy.nodes().map(n => n.data('name')).sort()"


@pytest.fixture(scope="module")
def browser():
    paths = list(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])))
    if not paths:
        missing("The page. Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=paths[0])


@pytest.fixture(scope="module")
def served(embedded_folder):
    with Memory(embedded_folder, actor="ana", llm=False, embedder=False) as memory:
        yield memory


@pytest.fixture(scope="module")
def url(served):
    with serving(served) as url:
        yield url


@pytest.fixture
def memory(served, space):
    return served.in_space(space)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def visit(page, url):
    """Opens a memory's space by a link with a new token of its actor's, and gives the token."""

    def open_link(memory, spaces=None, at=url):
        spaces = spaces or [memory.space]
        secret, token = memory.tokens().create(memory.actor, spaces=spaces, role="reader")
        page.goto(f"{at}/#{urlencode({'space': memory.space, 'token': secret})}")
        expect(page.locator("#connection")).to_have_text("Live")
        return token

    return open_link


@pytest.fixture
def moved(memory):
    """In June the store learns of a move in March."""
    memory.add("I live in NYC.", at="2024-01-10", recorded_at="2024-01-10")
    memory.add("I moved to Boston in March.", at="2024-06-10", recorded_at="2024-06-10")
    return memory


def holding(page):
    return page.locator("#canvas .bar.holds.state")


def set_clock(page, clock, time):
    page.get_by_label(f"Date {clock} at").fill(time)
    page.keyboard.press("Enter")


def lives(memory, city, subject="Ana", **more):
    triple = {"subject": subject, "predicate": "residence", "value": city}
    return memory.remember(f"{subject} lives in {city}.", **triple, **more)


def test_the_two_clocks_move_the_bars_and_the_graph(page, visit, moved):
    visit(moved)
    assert "gmt_" not in page.url
    expect(holding(page)).to_have_text(["Boston"])
    page.wait_for_function(f"() => String({GRAPH_LABELS}) === 'Boston,user'")
    page.get_by_role("slider", name="True at").fill("30")
    expect(holding(page)).to_have_text(["NYC"])
    set_clock(page, "true", "2024-04-15")
    expect(holding(page)).to_have_text(["Boston"])
    page.get_by_role("slider", name="Known at").press("ArrowLeft")
    expect(holding(page)).to_have_text(["NYC"])
    expect(page.locator("#moment")).to_have_text(
        "1 fact true on 15 Apr 2024, as known on 10 Jan 2024"
    )
    page.wait_for_function(f"() => String({GRAPH_LABELS}) === 'NYC,user'")

    page.wait_for_url("**known_at**")
    page.reload()
    expect(holding(page)).to_have_text(["NYC"])
    page.get_by_role("slider", name="Known at").press("Home")
    expect(page.locator("#empty")).to_contain_text("believed nothing")


def test_replay_steps_through_the_revisions(page, visit, moved):
    page.clock.install()
    visit(moved)
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    page.get_by_role("button", name="Replay").dispatch_event("click")
    page.clock.run_for(100)
    expect(holding(page)).to_have_text(["NYC"])
    page.clock.run_for(1000)
    expect(holding(page)).to_have_text(["Boston"])
    expect(page.get_by_role("button", name="Latest")).to_have_attribute("aria-pressed", "true")


def test_it_agrees_with_the_api_at_every_revision(page, visit, open_memory, monkeypatch):
    monkeypatch.setattr(bars, "_REVISIONS", 2)
    ana, ben = open_memory(actor="ana"), open_memory(actor="ben")
    lives(ben, "Rome", at="2020")
    oslo = lives(ben, "Oslo", at="2022")
    lives(ben, "Lima", at="2021")
    lives(ben, "Cairo", at="2023", visibility="private")
    lives(ana, "Paris", at="2021-06", visibility="private")
    lives(ben, "Bern", subject="Anna", at="2024")
    ben.merge("Anna", "Ana")
    ben.retract(oslo.id)
    ben.unmerge("Anna")
    with serving(ana) as url:
        token = visit(ana, at=url)
        for step, revision in enumerate(reversed(ana.log()), 1):
            page.get_by_role("slider", name="Known at").fill(str(step))
            expect(page.locator("#known-caption")).to_contain_text(f"Revision {revision.number} ")
            view = ana.as_of("2100", known_at=revision.recorded_at)
            drawn = page.locator("#canvas .bar").all_inner_texts()
            assert sorted(drawn) == sorted(fact.value for fact in view.history())
            assert sorted(holding(page).all_inner_texts()) == sorted(f.value for f in view.facts())
    ana.tokens().revoke(token.id)


def test_the_keyboard_reaches_a_facts_source_versions_and_links(page, visit, moved):
    visit(moved)
    page.get_by_role("listbox", name="Facts").focus()
    for key in "ArrowDown", "ArrowLeft", "Enter":
        page.keyboard.press(key)
    chosen = page.get_by_role("option", selected=True, name="user, residence: NYC, 10 Jan 2024 to")
    expect(page.locator("#rows")).to_have_attribute(
        "aria-activedescendant", chosen.get_attribute("id")
    )
    panel = page.get_by_role("tabpanel")
    expect(panel.locator("blockquote")).to_contain_text("I live in NYC.")
    expect(panel).to_contain_text("believed 10 Jan 2024 to 10 Jun 2024")
    panel.get_by_role("button", name="lives in Boston").press("Enter")
    expect(panel.locator("blockquote")).to_contain_text("I moved to Boston in March.")
    expect(panel).to_be_focused()

    page.keyboard.press("/")
    page.keyboard.type("NYC\n")
    expect(panel.get_by_role("button", name="lives in NYC")).to_contain_text("replaced")
    page.get_by_role("tab", name="Search").press("ArrowRight")
    expect(panel).to_have_text("No handoff is open at this moment.")


def test_a_restated_fact_is_listed_in_the_words_of_the_chosen_moment(page, visit, memory):
    risk = {"subject": "disk", "predicate": "state", "value": "full", "kind": "hazard"}
    memory.remember("The disk is 90% full.", at="2024-01-01", **risk)
    memory.remember("The disk is 99% full.", at="2025-01-01", **risk)
    visit(memory)
    page.get_by_role("tab", name="Hazards 1").click()
    item = page.get_by_role("tabpanel").get_by_role("listitem")
    expect(item).to_contain_text("99% full")
    page.get_by_role("slider", name="Known at").fill("1")
    expect(item).to_contain_text("90% full")


def test_handoffs_hazards_and_rejections_are_listed(page, visit, memory, embedded_folder):
    class Inventor:
        def extract(self, request):
            return Extraction(facts=[Candidate(text="The user owns a yacht.", quote="my yacht")])

    memory.remember("Finish the migration.", kind="handoff", recipient="ben")
    memory.end(memory.remember("The disk is full.", kind="hazard").id)
    memory.remember("The cache is cold.", kind="hazard")
    with Memory(embedded_folder, space=memory.space, llm=Inventor(), embedder=False) as other:
        (rejection,) = other.add("It rained all day.").rejected
    visit(memory)
    for tab, texts in {
        "Handoffs 1": ["Finish the migration.", "for ben"],
        "Hazards 1": ["The cache is cold."],
        "Rejected 1": [rejection.text, rejection.reason],
    }.items():
        page.get_by_role("tab", name=tab).click()
        for text in texts:
            expect(page.get_by_role("tabpanel").get_by_role("listitem")).to_contain_text(text)
    page.get_by_role("slider", name="Known at").fill("1")
    expect(page.get_by_role("tab")).to_contain_text(["Handoffs 1", "Hazards 0", "Rejected 0"])


@pytest.mark.usefixtures("in_empty_folder")
def test_it_follows_writes_erasure_and_revocation(page, visit, memory, embedded_folder):
    token = visit(memory)
    expect(page.locator("#empty")).to_contain_text("No facts here yet")
    hint = page.locator("#empty-hint").inner_text().removeprefix("graphmem")
    command.ok(hint, "--store", embedded_folder)
    expect(page.get_by_role("option", name="likes: tea")).to_be_visible()
    lives(memory, "Rome", at="2020")
    expect(holding(page)).to_have_text(["Rome"])
    oslo = lives(memory, "Oslo", at="2021")
    page.get_by_role("option", name="Oslo").click()
    expect(holding(page)).to_have_text(["Oslo"])
    expect(page.get_by_role("tabpanel")).to_contain_text("Ana lives in Oslo.")
    memory.erase(fact_id=oslo.id)
    expect(page.locator("body")).not_to_contain_text("Oslo")
    expect(holding(page)).to_have_text(["Rome"])
    memory.tokens().revoke(token.id)
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    expect(page.locator("body")).not_to_contain_text("Rome")


def test_stored_text_stays_text_in_every_space(page, visit, memory):
    markup = "<b id='made'>bold</b> &amp; <img src=x>"
    odd = memory.in_space(f"{memory.space}/東京 {markup}", actor=markup)
    lives(memory, "Rome")
    odd.remember(markup, subject=markup, predicate="motto", value=markup, metadata={markup: markup})
    visit(memory, spaces=[memory.space, odd.space])
    page.get_by_label("Space").select_option(odd.space)
    expect(holding(page)).to_have_text([markup])
    holding(page).click()
    expect(page.get_by_role("tabpanel").get_by_role("heading", level=3)).to_have_text(markup)
    expect(page.locator("#made, main img")).to_have_count(0)


def test_only_the_rows_in_sight_are_drawn(page, visit, memory):
    for number in range(40):
        lives(memory, f"City {number}", subject=f"Person {number}")
    visit(memory)
    expect(page.locator("#graph-note")).to_have_text("16 of 40 links")
    assert 0 < holding(page).count() < 20
    page.get_by_role("listbox", name="Facts").press("End")
    expect(page.get_by_role("option", name="City 39")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.wait_for_function(f"() => {GRAPH_LABELS}.includes('City 39')")
    page.get_by_label("Filter the timeline").fill("person 17")
    expect(holding(page)).to_have_text(["City 17"])


def test_signing_in_and_out_by_hand(page, url, memory):
    lives(memory, "Rome")
    secret, _ = memory.tokens().create("ana", spaces=[memory.space], role="reader")
    page.goto(url)
    page.get_by_label("Token").fill("wrông")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("unknown")
    page.get_by_label("Token").fill(secret)
    page.keyboard.press("Enter")
    expect(holding(page)).to_have_text(["Rome"])
    page.get_by_role("button", name="Sign out").click()
    page.reload()
    expect(page.get_by_label("Token")).to_be_visible()


def test_the_api_docs_load_from_the_server_alone(page, url):
    page.goto(f"{url}/docs")
    expect(page.get_by_text("/v1/spaces/{space}/remember")).to_be_visible()
