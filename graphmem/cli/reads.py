"""Commands that list facts and recall them."""

from typing import Any

from graphmem.cli import draw, output
from graphmem.cli.run import Commands, Run
from graphmem.model import Fact
from graphmem.view import View

commands = Commands("Read")


@commands.calling(View.facts)
def facts(run: Run, **given: Any) -> None:
    view = run.view()
    run.show(view.facts(where=run.where, **given), lambda found: _draw_facts(found, view))


@commands.calling(View.history)
def history(run: Run, **given: Any) -> None:
    view = run.view()
    run.show(view.history(**given), lambda found: _draw_facts(found, view))


commands.mirror(View.why, draw.why)
commands.mirror(View.entities, draw.entities)
commands.mirror(View.neighbours, draw.facts)
commands.mirror(View.paths, draw.paths, a="FROM", b="TO")
commands.mirror(View.sessions, draw.sessions)
commands.mirror(View.session, draw.session)
commands.mirror(View.passages, draw.passages)
commands.mirror(View.search, draw.hits)
commands.mirror(View.context, draw.context)
commands.mirror(View.profile, draw.context)
commands.mirror(View.briefing, draw.context)


def _draw_facts(found: list[Fact], view: View) -> None:
    """If there are none, say why."""
    if found:
        draw.facts(found)
    elif view.log(limit=1):
        output.note(f"No such facts in space {view.space!r}.")
    elif view.as_of(known_at="9998").log(limit=1):
        output.note("Nothing had been recorded by then. To ask what was true, use --as-of.")
    else:
        output.note(f"Space {view.space!r} is empty; --space names another.")
