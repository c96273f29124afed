"""`graphmem demo`: a short story through the real pipeline, read on both clocks."""

import shlex
from datetime import UTC, date, datetime

from rich.text import Text

from graphmem.cli import draw, output
from graphmem.cli.run import SETTINGS, Commands, Run
from graphmem.errors import InputError
from graphmem.memory import Memory
from graphmem.store.base import query_text
from graphmem.view import Reader

commands = Commands("Start")


def story(year: int) -> dict[str, str]:
    """What one person says, by the day on which it is said."""
    return {
        f"{year - 1}-09-12": "Hi! I live in Lisbon and I work at Acme. I love hiking.",
        f"{year}-02-10": "Big news: I moved to Porto last week, and I now work at Birch Labs.",
        f"{year}-05-20": "Correction: I live in Braga, not Porto.",
        f"{year}-06-12": "I moved to Berlin yesterday. If I won the lottery I'd move to Rome.",
    }


def last_spring(today: date) -> int:
    """The latest year whose story is over."""
    return today.year - (today < date(today.year, 6, 14))


@commands.taking(SETTINGS)
def demo(run: Run) -> None:
    """See what graphmem does.

    The store is a throwaway one unless --store is given.
    """
    year = last_spring(datetime.now(UTC).date())
    spring, before = f"{year}-04-15", f"{year}-05-19"
    kept, space = run.obj.store, run.obj.space or "demo"
    memory = run.memory(create=True, store=":memory:" if kept is None else kept, space=space)
    if memory.log(limit=1) and not memory.as_of(known_at=before).log(limit=1):
        raise InputError(f"space {space!r} is in use: give the demo an empty one with --space")

    _heading("1. Four conversations go in, and facts come out")
    _tell(memory, story(year))

    _heading("2. Where does the user live?")
    believed = memory.as_of(spring, known_at=before)
    views = [
        ("Now", "", memory),
        ("Last spring", f"--as-of {spring}", memory.as_of(spring)),
        (
            "Last spring, as known before the correction",
            f"--as-of {spring} --known-at {before}",
            believed,
        ),
    ]
    for question, options, view in views:
        output.say(Text.assemble(f"{question}: ", _residence(view)))
        output.say(f"  graphmem facts user residence {options}".rstrip(), "dim")

    _heading("3. The history, as it is known now")
    draw.timeline(memory.history("user", "residence"), datetime.now(UTC))

    _heading("4. Search serves the current fact, with its source")
    output.say('  graphmem search "Where do I live?"', "dim")
    draw.hits(memory.search("Where do I live?", limit=1))

    _heading("5. The Cypher behind it, the same on Neo4j and the embedded store")
    query = query_text("as_of")
    output.cypher("\n".join(s for s in query.splitlines() if not s.startswith("//")))
    output.say(f"\nWith $validAt at {spring} and $knownAt at {before}:")
    rows = believed.cypher(query)
    columns = ("subject", "predicate", "value", "factId")
    output.table(columns, ([row[c] for c in columns] for row in rows if row["predicate"]))

    _heading("Next")
    if kept is None:
        output.say("That store is gone. Keep one, and look around in it:")
        output.say("  graphmem demo --store tour", "cyan")
    store = "tour" if kept is None else shlex.quote(memory.info().address)
    output.say(f"  graphmem history --store {store} --space {shlex.quote(space)}", "cyan")
    output.say("Or start your own:")
    output.say('  graphmem add --text "I live in Oslo." && graphmem facts', "cyan")


def _tell(memory: Memory, said: dict[str, str]) -> None:
    if model := memory.chat_model():
        output.say(f"Extracting with {model.model}.", "dim")
    else:
        output.say(
            "No LLM is named, so extraction is offline, by patterns. Try --llm MODEL.", "dim"
        )
    for day, text in said.items():
        output.say(Text.assemble("\n", (day, "cyan"), "  ", (text, "italic")))
        # Each session is recorded on its own day, so that there is a past to have known things in.
        receipt = memory.add(
            text, at=day, recorded_at=day, session_id=f"demo-{day}", key=f"demo-{day}"
        )
        for fact in receipt.added:
            output.say(Text.assemble(("  + ", "green"), output.line(fact.text)))
        for fact in receipt.replaced:
            output.say(
                Text.assemble(
                    ("  - ", "yellow"), output.line(f"{fact.text} ({fact.status})", "dim")
                )
            )


def _residence(view: Reader) -> Text:
    values = [fact.value or fact.text for fact in view.facts("user", "residence")]
    return output.line(", ".join(values) or "unknown", "bold green")


def _heading(text: str) -> None:
    output.say(f"\n{text}", "bold")
