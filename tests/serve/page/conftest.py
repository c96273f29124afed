"""The page, in real Chromium. Any script error or CSP violation fails a test.

The tests share one browser, one server, and the spaces that they only read.
"""

import shutil
import uuid
from functools import cache
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from graphmem import Memory
from graphmem.cli.demo import story
from tests.serve.page.steps import DESKTOP, LIKES, lives, says
from tests.support.http_server import serving
from tests.support.machine import missing
from tests.support.toy_models import ToyEmbedder

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    paths = list(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])))
    if not paths:
        missing("The page. Chromium is not on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=paths[0], args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def served(embedded_folder):
    with Memory(embedded_folder, actor="ana", llm=False, embedder=ToyEmbedder()) as memory:
        yield memory


@pytest.fixture(scope="package")
def url(served):
    with serving(served) as url:
        yield url


@pytest.fixture(scope="package")
def token(served):
    """Gives the secret of a token of ana's for all spaces, by role."""
    return cache(lambda role: served.tokens().create("ana", spaces=None, role=role)[0])


@pytest.fixture
def memory(served, space):
    return served.in_space(space)


@pytest.fixture(scope="package")
def demo(served):
    """Lisbon, then Porto, which is corrected to Braga, then Berlin."""
    memory = served.in_space(f"demo-{uuid.uuid4().hex}")
    for day, text in story(2024).items():
        memory.add(text, at=day, recorded_at=day, session_id=day)
    return memory


@pytest.fixture(scope="package")
def people(served):
    """One old fact and many new ones, names within names, a merge, a chain and a chat."""
    memory = served.in_space(f"people-{uuid.uuid4().hex}")
    lives(memory, "Oslo", subject="user", at="2019")
    for thing in LIKES:
        says(memory, "user", "likes", thing, many=True)
    for triple in [
        ("user", "sister", "Ann"),
        ("Ann", "employer", "Helio"),
        ("Helio", "headquarters", "Seville"),
        ("Joanna", "residence", "Cannes"),
        ("Hannah", "manager", "Joanna"),
        ("Sue", "manager", "Bob"),
        ("Bob", "diet", "vegan"),
        ("Robert", "age", "41"),
    ]:
        says(memory, *triple)
    memory.merge("Bob", "Robert")
    listing = "Here is the python code.\n" + "total += step\n" * 40 + "That was the last line."
    turns = [("user", "Help me to add numbers."), ("assistant", listing)]
    memory.add([{"role": role, "content": text} for role, text in turns], at="2023-05-01")
    return memory


def new_page(browser):
    page = browser.new_page(viewport=DESKTOP, permissions=["clipboard-read", "clipboard-write"])
    page.set_default_timeout(60_000)
    return page


@pytest.fixture(scope="package")
def shared_page(browser):
    return new_page(browser)


@pytest.fixture
def page(request, browser, shared_page):
    """A signed-out tab. Loading the page is most of a test's cost, so they share one."""
    page, faults = new_page(browser) if hasattr(request, "param") else shared_page, []

    def on_error(error):
        faults.append(error)

    def on_message(message):
        missing_file = "404" in message.text and "/page/" in message.location["url"]
        if "Content Security Policy" in message.text or missing_file:
            faults.append(message.text)

    page.on("pageerror", on_error), page.on("console", on_message)
    yield page
    page.evaluate("document.getElementById('sign-out')?.click()")
    page.remove_listener("pageerror", on_error), page.remove_listener("console", on_message)
    page.unroute_all()
    page.set_viewport_size(DESKTOP)
    if page is not shared_page:
        page.close()
    assert faults == []


@pytest.fixture
def visit(page, url, token):
    """Opens a space by a link. The other keywords go into the address."""

    def open_link(memory, role="reader", *, at=url, secret=None, status="Live", **view):
        place = {"space": memory.space, "token": secret or token(role), **view}
        page.goto(f"{at}/#{urlencode(place)}")
        expect(page.locator("#connection")).to_have_text(status)

    return open_link
