"""One entity, by identity."""

from playwright.sync_api import expect

from tests.serve.page.steps import LIKES, follow, holding, listed, nodes, says


def test_an_entity_has_its_own_links_and_not_those_of_names_that_contain_it(page, visit, people):
    visit(people)
    page.locator("#graph").get_by_role("link", name="Ann", exact=True).click()
    expect(page.locator("#pane h4")).to_have_text(["Links from it", "Links to it"])
    links = ["The employer of Ann is Helio.", "The sister of user is Ann."]
    expect(listed(page)).to_have_text(links)
    expect(nodes(page)).to_have_text(["Ann", "user", "Helio"])
    expect(holding(page)).to_have_text(["Ann", "Helio"])
    follow(page, "A step outwards")
    expect(nodes(page).last).to_have_text("Seville")
    expect(page.locator("#pane")).to_contain_text("The headquarters of Helio is Seville.")


def test_a_merged_entity_keeps_the_links_to_its_other_name(page, visit, people):
    visit(people, view="entities", entity="bob")
    expect(page.locator("#pane h3")).to_have_text("Robert")
    expect(page.locator("#pane")).to_contain_text("Also known as Bob")
    expect(nodes(page)).to_have_text(["Robert", "41", "vegan", "Sue"])
    expect(listed(page).last).to_have_text("The manager of Sue is Bob.")
    nodes(page).last.click()
    expect(nodes(page)).to_have_text(["Sue", "Robert"])


def test_many_links_of_one_kind_crowd_out_no_other(page, visit, people):
    visit(people)
    expect(nodes(page)).to_contain_text(["user", "Oslo", "Ann"])
    follow(page, "14 more", "#graph")
    expect(nodes(page)).to_have_count(23)
    assert set(nodes(page).all_inner_texts()) == {"user", "Oslo", "Ann", *LIKES}
    expect(listed(page)).to_have_count(22)


def test_namesakes_are_apart(page, visit, memory):
    says(memory, "Jordan", "employer", "Acme", subject_type="person")
    says(memory, "Jordan", "capital", "Amman", subject_type="place")
    visit(memory, view="entities", entity="Acme")
    nodes(page).filter(has_text="Jordan").click()
    expect(nodes(page)).to_have_text(["Jordan", "Acme"])
    expect(page.locator("#pane h4")).to_have_text(["Links from it", "Others of this name"])
    follow(page, "The capital of Jordan", "#pane")
    expect(nodes(page)).to_have_text(["Jordan", "Amman"])
    expect(listed(page)).to_have_text(["The capital of Jordan is Amman.", "Jordan"])


def test_a_merge_is_not_shown_as_a_change_of_belief(page, visit, memory):
    says(memory, "Sue", "manager", "Bob", value_type="person", at="2020")
    says(memory, "Robert", "age", "41")
    memory.merge("Bob", "Robert")
    visit(memory)
    expect(page.locator("#canvas .bar")).to_have_count(2)
    assert page.locator("#canvas .bar.revised").count() == 0
