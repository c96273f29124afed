"""Commands that answer with the language model: ask and chat."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from graphmem.annotations import AUDIENCE, Budget
from graphmem.cli import draw, output
from graphmem.cli.run import FILTERS, RECALLS, Commands, Run
from graphmem.errors import ModelError
from graphmem.model import Visibility

if TYPE_CHECKING:
    from graphmem.agents.answering import CitedAnswer

commands = Commands("Read")


@commands.taking(FILTERS)
def ask(
    run: Run,
    question: Annotated[str, Argument(help="What to ask.", metavar="QUESTION")],
    *,
    budget: Budget = 2000,
) -> None:
    """Answer a question from memory with the model, citing facts."""
    from graphmem.agents import answering

    view = run.view()
    with output.working("Thinking"):
        found = answering.ask(view, question, budget=budget, where=run.where)
    run.show(found, _draw)


@commands.taking(RECALLS)
def chat(
    run: Run,
    *,
    session_id: Annotated[str | None, Option(help="Continue this session.", metavar="ID")] = None,
    budget: Budget = 2000,
    visibility: Annotated[Visibility, AUDIENCE] = "team",
) -> None:
    """Chat with the model, which remembers across restarts."""
    from graphmem.agents.answering import Dialogue

    memory = run.memory(create=True)
    dialogue = Dialogue(memory, session_id, budget=budget, visibility=visibility)
    for text in _typed() if sys.stdin.isatty() else sys.stdin:
        if text.strip() in ("/quit", "/exit", ":quit"):
            break
        if not text.strip():
            continue
        try:
            with output.working("Thinking"):
                reply = dialogue.reply(text.strip())
        except (ModelError, KeyboardInterrupt) as error:
            if not sys.stdin.isatty():
                raise
            output.note(f"No reply: {str(error) or 'interrupted'}", "red")
        else:
            output.say(f"{reply}\n")
    with output.working("Remembering"):
        receipts = memory.flush()
    if receipts:
        learned = output.count(sum(len(receipt.added) for receipt in receipts), "new fact")
        output.note(f"Session {dialogue.session_id} is stored, with {learned}.")


def _typed() -> Iterator[str]:
    from prompt_toolkit import PromptSession

    output.note("What you say is remembered. Ctrl-D or /quit leaves.")
    session: PromptSession[str] = PromptSession([("bold", "you> ")])
    while True:
        try:
            yield session.prompt()
        except (EOFError, KeyboardInterrupt):
            return


def _draw(answer: "CitedAnswer") -> None:
    output.say(answer.text)
    if answer.citations:
        output.say()
        rows = ((f"[{n}]", *draw.hit_row(hit)) for n, hit in answer.citations.items())
        output.table(("", "ID", "SAID", "SOURCE"), rows)
