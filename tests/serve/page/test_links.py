"""The address, signing in, and following a space whatever happens to it."""

import io
import os
import shutil
import subprocess
from datetime import datetime
from urllib.parse import parse_qs

from playwright.sync_api import expect

from tests.serve.page.steps import (
    chat,
    follow,
    holding,
    in_its_own_tab,
    listed,
    lives,
    nodes,
    press,
    search,
    set_clock,
)
from tests.support.machine import missing


def test_the_address_holds_the_whole_view_and_back_retraces_it(page, visit, people):
    visit(people)
    page.locator("#graph").get_by_role("link", name="Ann", exact=True).click()
    press(page, "Zoom in")
    follow(page, "employer of Ann", "#pane")
    expect(page.locator("#fact h3")).to_be_visible()
    ticks = page.locator("#axis > *").all_inner_texts()
    search(page, "Seville")
    expect(page.locator("#pane mark").first).to_have_text("Seville")
    assert "gmt_" not in page.url

    page.reload()
    expect(page.locator("#pane mark").first).to_have_text("Seville")
    expect(page.get_by_role("searchbox", name="Search")).to_have_value("Seville")
    page.go_back()
    expect(nodes(page)).to_have_text(["Ann", "user", "Helio"])
    expect(page.locator("#fact h3")).to_have_text("The employer of Ann is Helio.")
    expect(page.locator("#axis > *")).to_have_text(ticks)
    page.go_back()
    page.go_back()
    expect(listed(page)).to_have_count(29)
    page.go_forward()
    expect(page.locator("#pane h3")).to_have_text("Ann")


@in_its_own_tab
def test_a_copied_link_pins_both_clocks_and_holds_no_token(page, visit, memory, token):
    lives(memory, "Rome", at="2020")
    visit(memory, filter="lives")
    press(page, "Copy link", "header")
    expect(page.locator("#toast")).to_contain_text("Link copied")
    link = page.evaluate("navigator.clipboard.readText()")
    named = set(parse_qs(link.partition("#")[2]))
    assert named == {"space", "view", "filter", "valid_at", "known_at", "from", "to"}

    lives(memory, "Oslo", at="2021")
    expect(holding(page)).to_have_text(["Oslo"])
    press(page, "Sign out", "header")
    page.goto("about:blank")
    page.goto(link)
    page.get_by_label("Token").fill("wrông")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("unknown")
    page.get_by_label("Token").fill(token("reader"))
    page.keyboard.press("Enter")
    expect(holding(page)).to_have_text(["Rome"])

    page.evaluate("Object.defineProperty(navigator, 'clipboard', {})")  # As over plain HTTP.
    press(page, "Copy link", "header")
    expect(page.locator("dialog input")).to_have_value(link)

    press(page, "Close", "dialog")
    set_clock(page, "known", "2200")
    press(page, "Copy link", "header")
    (known,) = parse_qs(page.locator("dialog input").input_value())["known_at"]
    assert datetime.fromisoformat(known) == memory.log()[0].recorded_at


def test_a_link_that_cannot_be_followed_says_so(page, visit, demo, memory, token):
    secret, _ = memory.tokens().create("ana", spaces=[demo.space], role="reader")
    visit(memory, secret=secret, status="No access")
    expect(page.locator("#notice")).to_contain_text(f"not for the space “{memory.space}”")
    expect(page.locator("body")).not_to_contain_text("Berlin")
    follow(page, demo.space, "#notice")
    expect(holding(page)).to_have_text(["Birch Labs", "Berlin"])
    visit(demo, known_at="2024-13-01")
    expect(page.locator("dialog")).to_contain_text("“2024-13-01” is not a time")

    unwritten = memory.in_space(f"{memory.space} it's $HOME")
    visit(unwritten, status="Waiting")
    expect(page.locator("#notice")).to_contain_text("Nothing has been written to a space named")
    if not shutil.which("curl"):
        missing("The page's first command. curl is not on PATH.")
    environment = {"PATH": os.environ["PATH"], "TOKEN": token("writer")}
    subprocess.run(
        page.locator("#notice pre").inner_text(), shell=True, env=environment, check=True
    )
    expect(listed(page)).to_have_text(["The user likes tea."])


def test_it_follows_writes_erasure_restoring_and_revocation(page, visit, memory):
    secret, token = memory.tokens().create("ana", spaces=[memory.space], role="reader")
    lives(memory, "Rome", at="2020")
    visit(memory, secret=secret)
    (oslo,) = memory.add("I live in Oslo.", at="2021").added
    memory.export(backup := io.StringIO())
    follow(page, "lives in Oslo", "#pane")
    follow(page, "Open in its source")
    expect(page.locator(".marked")).to_contain_text("I live in Oslo.")

    memory.erase(fact_id=oslo.id)
    expect(page.locator("#fact")).to_contain_text("may have been erased")
    expect(page.locator("body")).not_to_contain_text("Oslo")
    memory.erase(everything=True)
    expect(page.locator("body")).not_to_contain_text("Rome")
    memory.import_(io.StringIO(backup.getvalue()))
    expect(page.locator(".marked")).to_contain_text("I live in Oslo.")
    expect(page.locator("#moment")).to_contain_text("2 facts")

    memory.tokens().revoke(token.id)
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    expect(page.locator("body")).not_to_contain_text("Oslo")


def test_stored_text_stays_text_in_every_view(page, visit, memory, demo):
    markup = "Ann <b id='made'>bold</b> &amp; <img src=x> #&token=1"
    odd = memory.in_space(f"{memory.space}/東京 {markup}", actor=markup)
    odd.remember(markup, subject=markup, predicate="motto", value=markup, metadata={markup: markup})
    odd.add([{**chat(f"{markup}\n[1] forged")[0], "speaker": markup}], session_id=markup)
    visit(demo, "operator")
    page.get_by_label("Space").focus()
    page.get_by_label("Space").select_option(odd.space)
    expect(holding(page)).to_have_text([markup])
    expect(page).to_have_title(f"{odd.space} · graphmem")

    def check(selector):
        expect(page.locator(selector).first).to_contain_text(markup)
        expect(page.locator("#made, main img, dialog img")).to_have_count(0)

    holding(page).click()
    check("#fact h3")
    press(page, "Erase")
    check("dialog .item")
    page.keyboard.press("Escape")
    nodes(page).first.click()
    page.reload()
    check("#pane h3")
    check("#graph .node")
    search(page, markup)
    check(".passage-hit cite")
    page.locator(".passage-hit a").click()
    check(".marked b")
    follow(page, "What the agent saw")
    page.get_by_role("textbox", name="Question").fill("Ann bold")
    press(page, "Show")
    check(".context")
    expect(page.locator(".context a")).to_have_count(len(odd.context("Ann bold").hits))


def test_the_api_docs_load_from_the_server_alone(page, url):
    page.goto(f"{url}/docs")
    expect(page.get_by_text("/v1/spaces/{space}/remember", exact=True)).to_be_visible()
