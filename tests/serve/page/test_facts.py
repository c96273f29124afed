"""What holds: the list, the bars, the two clocks, and one fact's details."""

import re
from datetime import timedelta
from typing import get_args

from playwright.sync_api import expect

from graphmem.kinds import Kind
from tests.serve.page.steps import (
    PHONE,
    follow,
    holding,
    in_its_own_tab,
    listed,
    lives,
    nodes,
    press,
    says,
    search,
    set_clock,
    tab_to,
)


def test_the_two_clocks_move_the_list_the_bars_and_the_graph(page, visit, demo):
    visit(demo)
    expect(holding(page)).to_have_text(["Birch Labs", "Berlin"])
    page.get_by_role("slider", name="True at").fill("20")
    expect(holding(page)).to_have_text(["Acme", "Lisbon"])
    set_clock(page, "true", "2024-04-15")
    expect(nodes(page)).to_have_text(["user", "Birch Labs", "hiking", "Braga"])
    page.get_by_role("slider", name="Known at").fill("2")
    expect(page.locator("#moment")).to_have_text(
        "3 facts true on 15 Apr 2024, as known on 10 Feb 2024"
    )
    expect(listed(page)).to_have_text([f.text for f in facts_by_predicate(demo, "2024-02-10")])
    expect(holding(page)).to_have_text(["Birch Labs", "Porto"])
    expect(nodes(page)).to_have_text(["user", "Birch Labs", "hiking", "Porto"])
    page.get_by_role("slider", name="Known at").press("Home")
    expect(page.locator("#empty")).to_contain_text("believed nothing")


def facts_by_predicate(memory, known_at):
    found = memory.as_of("2024-04-15", known_at=known_at).facts()
    return sorted(found, key=lambda fact: fact.predicate)


@in_its_own_tab
def test_known_at_is_dated_and_a_bar_tells_what_it_once_said(page, visit, demo):
    page.clock.install()
    visit(demo)
    marks = ["12 Sep 2023", "10 Feb 2024", "20 May 2024", "12 Jun 2024"]
    expect(page.locator("#known-marks span")).to_have_text(marks)
    expect(page.locator("#canvas .bar.revised")).to_have_text(["Braga", "Berlin"])
    page.get_by_role("option", name="Braga").click()
    follow(page, "Porto believed 10 Feb 2024 to 20 May 2024", "#fact")
    expect(holding(page)).to_have_text(["Birch Labs", "Porto"])

    press(page, "Latest", "#clocks")
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    page.get_by_role("button", name="Replay").dispatch_event("click")
    page.clock.run_for(100)
    expect(holding(page)).to_have_text(["Acme", "Lisbon"])
    page.clock.run_for(3000)
    expect(holding(page)).to_have_text(["Birch Labs", "Berlin"])


def test_new_facts_beside_an_old_one_are_readable_in_the_list(page, visit, people):
    visit(people)
    expect(listed(page)).to_have_count(len(people.facts()))
    assert sorted(listed(page).all_inner_texts()) == sorted(f.text for f in people.facts())
    assert listed(page).evaluate_all("(all) => all.every((s) => s.scrollWidth <= s.clientWidth)")


def test_a_filter_is_counted_and_does_not_hide_the_open_facts_bar(page, visit, people):
    visit(people)
    page.locator("#rows").evaluate("(rows) => rows.scrollTo(0, 200)")
    expect(page.locator("#subject")).to_have_text("user")
    expect(page.locator("#canvas .label").nth(8)).to_have_text("likes")
    page.get_by_label("Filter", exact=True).fill("joanna")
    expect(page.locator("#moment")).to_contain_text("2 of 29 facts")
    expect(holding(page)).to_have_text(["Joanna", "Cannes"])
    search(page, "Oslo")
    follow(page, "lives in Oslo", "#pane")
    expect(page.get_by_role("option", selected=True, name="Oslo")).to_be_in_viewport()
    expect(page.locator("#moment")).to_contain_text("2 of 29 facts")


def test_long_lists_are_drawn_in_part_and_reached_whole(page, visit, memory):
    memory.add(" ".join(f"I like snack{number}." for number in range(60)))
    visit(memory)
    expect(listed(page)).to_have_count(50)
    assert 0 < page.locator("#canvas .bar").count() < 40
    press(page, "Show more (10 left)")
    expect(listed(page)).to_have_count(60)
    lives(memory, "Rome")
    expect(listed(page)).to_have_count(61)
    page.get_by_role("listbox", name="Bars").press("End")
    expect(page.get_by_role("option", name="Rome")).to_be_in_viewport()


@in_its_own_tab
def test_the_keyboard_reaches_the_list_the_bars_the_graph_and_the_fact(page, visit, demo):
    visit(demo)
    tab_to(page, "#pane")
    for key in "End", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#fact blockquote")).to_contain_text("I moved to Berlin")
    expect(page.locator("#fact")).to_be_focused()
    tab_to(page, "#fact blockquote")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="lives in Berlin")).to_be_focused()

    tab_to(page, "#rows")
    for key in "ArrowLeft", "ArrowLeft", "Enter":
        page.keyboard.press(key)
    chosen = page.get_by_role("option", selected=True, name="user, residence: Lisbon, 12 Sep 2023")
    expect(page.locator("#rows")).to_have_attribute(
        "aria-activedescendant", chosen.get_attribute("id")
    )
    expect(page.locator("#fact h3")).to_have_text("The user lives in Lisbon.")
    # Lisbon's end was recorded twice, by Porto and then by Braga. It is one belief.
    beliefs = ["believed 12 Sep 2023 to 10 Feb 2024", "believed from 10 Feb 2024"]
    expect(page.locator("#fact .known")).to_have_text(beliefs)

    tab_to(page, "#graph")
    for key in "ArrowDown", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#pane h3")).to_contain_text("Birch Labs")
    page.keyboard.press("/")
    page.keyboard.type("hiking\n")
    expect(listed(page).first).to_have_text("The user likes hiking.")


def test_a_fact_says_why_it_was_retracted_and_if_it_is_forgotten_or_lost_its_source(
    page, visit, memory
):
    wrong = says(memory, "Ana", "employer", "Acme")
    memory.retract(wrong.id, reason="That was her brother.")
    old = lives(memory, "Rome", at="2020")
    lives(memory, "Oslo", at="2021")
    memory.forget(timedelta(0), dry_run=False)
    home, job = memory.add("I live in Lima and I work at Birch.").added
    memory.erase(fact_id=home.id)
    for fact, words in [
        (wrong, "Retracted because: That was her brother."),
        (job, "Source erased"),
        (old, "It is forgotten"),
    ]:
        visit(memory, "operator", fact=fact.id)
        expect(page.locator("#fact .aside")).to_have_text([re.compile(words)])
    expect(page.locator("#fact .badge.forgotten")).to_be_visible()
    press(page, "Restore")
    press(page, "Restore", "dialog")
    expect(page.locator("#fact .badge.forgotten")).to_have_count(0)
    assert not memory.why(old.id).forgotten


def test_open_items_are_listed_by_kind_in_the_words_of_the_moment(page, visit, memory):
    risk = {"subject": "disk", "predicate": "state", "value": "full", "kind": "hazard"}
    memory.remember("The disk is 90% full.", at="2024-01-01", **risk)
    memory.remember("The disk is 99% full.", at="2025-01-01", **risk)
    memory.remember("Finish the migration.", kind="handoff", recipient="ben")
    visit(memory)
    page.get_by_label("Kind").select_option(label="handoff (1)")
    expect(page.locator("#pane .item")).to_have_text([re.compile("Finish the migration.*for ben")])
    page.get_by_label("Kind").select_option("hazard")
    expect(listed(page)).to_have_text(["The disk is 99% full."])
    page.get_by_role("slider", name="Known at").fill("1")
    expect(listed(page)).to_have_text(["The disk is 90% full."])


def test_on_a_phone_results_come_into_sight_and_the_controls_fit(page, visit, demo):
    page.set_viewport_size(PHONE)
    visit(demo)
    expect(listed(page).last).to_be_in_viewport()
    controls = page.locator("#clocks :is(label, button, input:not([type=range]))")
    assert controls.evaluate_all("(all) => all.every((c) => c.scrollWidth <= c.clientWidth)")
    heights = page.locator("#clocks button").evaluate_all("(all) => all.map(b => b.offsetHeight)")
    assert min(heights) >= 40
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    page.get_by_role("option", name="Braga").click()
    expect(page.locator("#fact blockquote")).to_be_in_viewport(ratio=1)
    follow(page, "Open in its source")
    expect(page.locator(".marked")).to_be_in_viewport(ratio=1)
    expect(page.locator("#fact")).to_be_hidden()
    search(page, "Where do I live?")
    expect(listed(page).filter(has_text="Lisbon").first).to_be_in_viewport(ratio=1)
    expect(page.locator("#clocks")).not_to_be_in_viewport()


def test_a_bar_of_any_kind_keeps_to_its_row(page, visit, memory):
    kinds = get_args(Kind)
    memory.remember_many([{"text": f"One {kind}.", "kind": kind, "at": "2024"} for kind in kinds])
    visit(memory)
    drawn = page.locator("#canvas .bar")
    expect(drawn).to_have_count(len(kinds))
    assert len(set(drawn.evaluate_all("(bars) => bars.map((bar) => bar.offsetHeight)"))) == 1
