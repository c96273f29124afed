"""Claude Code's hooks: the briefing when a session starts, and its transcript when it ends.

Claude Code takes exit code 2 as an order to block what it was doing. After any other failure it
shows the first line of standard error, and goes on.
"""

import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ValidationError
from typer import Option

from graphmem import annotations as arg
from graphmem.cli import output, settings
from graphmem.cli.run import RECALLS, SETTINGS, Commands, Run
from graphmem.errors import ConfigError, InputError
from graphmem.model import Visibility

commands = Commands("Serve")

_MOST_CHARS = 10_000
"""Of a longer context, Claude Code shows the model only the start."""


class _Event(BaseModel):
    hook_event_name: Literal["SessionStart", "SessionEnd", "Stop", "PreCompact"]
    session_id: str
    transcript_path: str


@commands.taking(RECALLS)
def hook(
    run: Run,
    *,
    budget: arg.Budget = 2000,
    visibility: Annotated[Visibility, arg.AUDIENCE] = "team",
    wait: Annotated[
        bool, Option("--wait", help="Extract before returning, and not in the background.")
    ] = False,
) -> None:
    """Run as a Claude Code hook: give the briefing, or store the transcript."""
    # A hook runs in whatever folder Claude is in. That folder must not choose where text goes.
    for name in run.obj.from_env_file:
        del os.environ[name]
    if "://" not in run.address and not os.path.isabs(os.path.expanduser(run.address)):
        raise ConfigError("a hook runs in many folders, so give --store a full path or an address")
    event = _read_event()
    if event.hook_event_name == "SessionStart":
        _brief(run, event, budget)
    else:
        _store(run, event, visibility, wait=wait)


def is_meant(argv: list[str], context: Any) -> bool:
    """Whether a command line that could not be parsed was for `hook`."""
    return bool(context.command.name == "hook") if context and context.parent else "hook" in argv


def _read_event() -> _Event:
    expected = "`graphmem hook` reads a Claude Code hook's JSON on standard input"
    if sys.stdin.isatty():
        raise InputError(expected)
    try:
        return _Event.model_validate_json(sys.stdin.buffer.read())
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(": ".join(map(str, [expected, *fault["loc"], fault["msg"]]))) from None


def _brief(run: Run, event: _Event, budget: int) -> None:
    if settings.is_absent(run.address):
        return
    memory = run.memory()
    while len(text := memory.briefing(budget=budget).text) > _MOST_CHARS:
        budget = int(budget * 0.9 * _MOST_CHARS / len(text))
    reply: dict[str, object] = {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}
    }
    if pending := set(memory.pending()) - {event.session_id}:
        reply["systemMessage"] = (
            f"graphmem: the briefing lacks {output.count(len(pending), 'session')} not yet "
            "extracted. If this lasts, run `graphmem flush` with the hook's options to see why."
        )
    print(json.dumps(reply))


def _store(run: Run, event: _Event, visibility: Visibility, *, wait: bool) -> None:
    from graphmem.ingest.readers import read
    from graphmem.ingest.readers.messages import NoConversationError

    # A session with no prompt leaves no transcript, or one of bookkeeping alone.
    path = os.path.expanduser(event.transcript_path)
    if not os.path.exists(path):
        return output.note(f"Nothing is stored: there is no file {path}.")
    whole_lines, _, _still_being_written = Path(path).read_bytes().rpartition(b"\n")
    try:
        conversations = list(read(io.BytesIO(whole_lines), name=path, format="claude-code"))
    except NoConversationError as error:
        return output.note(f"Nothing is stored: {error}.")
    # Embedding a long transcript takes longer than Claude Code waits, so it is left to `flush`.
    embedder = run.obj.embedder if wait else False
    # With `create` a command also resumes pending sessions, and would wait for them as it exits.
    memory = run.memory(create=settings.is_absent(run.address), embedder=embedder)
    memory.add_many(conversations, visibility=visibility, wait=False)
    if wait:
        memory.flush()
    elif event.hook_event_name == "SessionEnd" and memory.pending():
        _extract_in_background(run, event, visibility)
    return None


def _extract_in_background(run: Run, event: _Event, visibility: Visibility) -> None:
    """Run this hook again with --wait, as a process that outlives Claude Code."""
    chosen = {f"GRAPHMEM_{name.upper()}": getattr(run.obj, name) for name in SETTINGS}
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "graphmem", "hook", "--wait", "--visibility", visibility],
        env=os.environ | {name: value for name, value in chosen.items() if value is not None},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert child.stdin
    with child.stdin:
        child.stdin.write(event.model_dump_json().encode())
