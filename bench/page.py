"""How quickly the page loads and follows its sliders, in Chromium, on a large space."""

import argparse
import random
import shutil
import statistics
import threading
import time
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from graphmem import Memory

if TYPE_CHECKING:
    from playwright.sync_api import Page

PREDICATES = ("residence", "employer", "manager", "project", "team")
FACTS_A_SUBJECT = 20
STEPS = 100
OPENINGS = (
    ("Opening a fact", "#pane a.item", "#fact h3"),
    ("Opening an entity", "#pane .heading a", "#pane h3"),
)
SHOWN = "(selector) => document.querySelector(selector) !== null"

# Times one input from its event to the end of the frame that shows it.
TIME_INPUTS = """async ([id, steps]) => {
  const node = document.getElementById(id), times = [];
  for (let step = 0; step < steps; step++) {
    await new Promise(requestAnimationFrame);
    await new Promise((done) => setTimeout(done));
    const began = performance.now(), share = 1 - step / steps;
    if (id === "rows") node.scrollTop = node.scrollHeight * share;
    else {
      node.value = Math.round(node.max * share);
      node.dispatchEvent(new Event("input"));
    }
    await new Promise(requestAnimationFrame);
    await new Promise((done) => setTimeout(done));
    times.push(performance.now() - began);
  }
  return times;
}"""


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m bench page", description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000)
    parser.add_argument("--store", default=":memory:", help="a second run reuses its facts")
    args = parser.parse_args(argv)
    from playwright.sync_api import sync_playwright

    from graphmem.serve.app import create_app
    from graphmem.serve.listen import bind, server, url_of

    space = f"bench-page-{args.facts}"
    with Memory(args.store, space=space, llm=False, embedder=False) as memory:
        fill(memory, args.facts)
        secret, token = memory.tokens().create("bench", spaces=[space], role="reader")
        listener, running = bind("127.0.0.1", 0), server(create_app(memory))
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                measure(page, f"{url_of(listener)}/#token={secret}")
        finally:
            running.should_exit = True
            thread.join()
            memory.tokens().revoke(token.id)
    return 0


def fill(memory: Memory, facts: int) -> None:
    """One revision a fact. Each subject has five predicates, and each of those four versions."""
    done = sum(revision.number for revision in memory.log(limit=1))
    for number in range(done, facts):
        chance = random.Random(number)
        subject = f"Person {number // FACTS_A_SUBJECT}"
        predicate = PREDICATES[number % len(PREDICATES)]
        value = f"{predicate.title()} {chance.randrange(200)}"
        at = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=chance.uniform(0, 1800))
        text = f"The {predicate} of {subject} is {value}."
        memory.remember(text, subject=subject, predicate=predicate, value=value, at=at)


def measure(page: "Page", url: str) -> None:
    """Prints the table of docs/page.md: each time by the clock, and as CPU time."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return float(next(m["value"] for m in metrics if m["name"] == "TaskDuration"))

    def since(began: float, serving: float, drawing: float, what: str) -> None:
        elapsed, server = time.perf_counter() - began, time.process_time() - serving
        print(f"| {what} | {elapsed:.2f} s | {busy() - drawing:.2f} s | {server:.2f} s |")

    print("| What | Elapsed | CPU of the page | CPU of the server |\n|---|---|---|---|")
    page.set_default_timeout(600_000)
    start = time.perf_counter(), time.process_time(), 0.0
    page.goto(url, wait_until="commit")
    page.wait_for_function(SHOWN, arg="#canvas .bar")
    since(*start, "First bars")
    page.wait_for_function(SHOWN, arg="#connection.live")
    since(*start, "Every revision loaded")
    for what, opener, shown in OPENINGS:
        start = time.perf_counter(), time.process_time(), busy()
        page.locator(opener).first.dispatch_event("click")
        page.wait_for_function(SHOWN, arg=shown)
        since(*start, what)
    page.get_by_role("link", name="What holds").click()
    for name, element in ("scrolling", "rows"), ("True at", "valid"), ("Known at", "known"):
        before = busy()
        times = page.evaluate(TIME_INPUTS, [element, STEPS])
        median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        cpu = (busy() - before) * 1000 / STEPS
        print(f"| A step of {name} | Median {median:.0f} ms, p95 {p95:.0f} ms | {cpu:.0f} ms | |")
