"""What the page's tests do and look at."""

import pytest

in_its_own_tab = pytest.mark.parametrize("page", ["own tab"], indirect=True)
"""For a test that changes the browser's clock or clipboard, or counts on a fresh page."""
DESKTOP, PHONE = {"width": 1400, "height": 900}, {"width": 390, "height": 844}
LIKES = [f"hobby {letter}" for letter in "abcdefghijklmnopqrst"]


def says(memory, subject, predicate, value, **more):
    triple = {"subject": subject, "predicate": predicate, "value": value}
    return memory.remember(f"The {predicate} of {subject} is {value}.", **triple, **more)


def lives(memory, city, subject="Ana", **more):
    triple = {"subject": subject, "predicate": "residence", "value": city}
    return memory.remember(f"{subject} lives in {city}.", **triple, **more)


def chat(*texts):
    roles = "user", "assistant"
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]


def holding(page):
    """The bars of the states that hold."""
    return page.locator("#canvas .bar.holds.state")


def listed(page):
    """The sentences in the list at the left."""
    return page.locator("#pane .item > span")


def nodes(page):
    return page.locator("#graph .node")


def follow(page, name, within="#desk"):
    page.locator(within).get_by_role("link", name=name).first.click()


def press(page, name, within="#desk"):
    page.locator(within).get_by_role("button", name=name, exact=True).click()


def set_clock(page, clock, time):
    page.get_by_label(f"Date {clock} at").fill(time)
    page.keyboard.press("Enter")


def search(page, query):
    page.get_by_role("searchbox", name="Search").fill(query)
    page.keyboard.press("Enter")


def tab_to(page, selector):
    """Presses Tab until the focus is in something, as a person with no mouse would."""
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("(s) => document.activeElement.closest(s) !== null", selector):
            return
    raise AssertionError(f"Tab never reaches {selector}")
