"""Commands that turn conversations and documents into facts: add, flush and reextract."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Argument, Option

from graphmem.annotations import Concurrency
from graphmem.cli import draw, output
from graphmem.cli.output import count
from graphmem.cli.run import Commands, Run
from graphmem.errors import GraphmemError, InputError
from graphmem.language.redact.fields import tallied
from graphmem.memory import Memory
from graphmem.model import Receipt

commands = Commands("Write")

_FOR_ONE_SESSION = "session_id", "key", "recorded_at"
_MOST_LISTED = 30


@commands.calling(Memory.add, without=["messages"])
def add(
    run: Run,
    *,
    paths: Annotated[
        list[str] | None,
        Argument(help="Files, folders or zip archives; - is standard input.", metavar="PATH"),
    ] = None,
    text: Annotated[
        str | None, Option(help="Add this, as said by the user.", metavar="WORDS")
    ] = None,
    document: Annotated[
        bool, Option("--document", help="Nobody said it: Markdown, text, HTML or PDF.")
    ] = False,
    id: Annotated[
        str | None, Option("--id", help="The document's id; default its path.", metavar="ID")
    ] = None,
    format: Annotated[
        str | None,
        Option("--format", help="Such as json, csv or notes; else detected.", metavar="NAME"),
    ] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    space_column: Annotated[
        str | None,
        Option(help="The column or field that names each user's space.", metavar="NAME"),
    ] = None,
    concurrency: Concurrency = 4,
    **given: Any,
) -> None:
    """Store conversations, notes and documents, and extract facts from them."""
    if document:
        if format or space_column or day_first is not None or (paths and text is not None):
            run.fail("--document takes files or --text, and no options for reading conversations")
        session_id = given.pop("session_id")
        return _add_documents(run, paths or [], text, id or session_id, given)
    if id is not None:
        run.fail("--id goes with --document; a conversation takes --session-id")
    if text is not None:
        if paths or format or space_column or day_first is not None:
            run.fail("--text takes the place of files, and of the options for reading them")
        if not text.strip():
            raise InputError("there is nothing to add: --text is empty")
        return _add_one(run, text, given)
    if space_column and run.obj.space:
        run.fail("--space-column takes the place of --space")
    from graphmem.ingest.readers import read_conversations

    sources = _sources(run, paths or [])
    with output.working("Reading"):
        conversations = read_conversations(
            *sources, format=format, day_first=day_first, space_column=space_column
        )
    total = len(conversations)
    if any(given[name] for name in _FOR_ONE_SESSION):
        if total > 1:
            raise InputError(f"--session-id, --key and --recorded-at take one session, not {total}")
        (only,) = conversations
        own = {"at": only.at or given["at"], "session_id": given["session_id"] or only.id}
        own["metadata"] = {**only.metadata, **(given["metadata"] or {})}
        return _add_one(run, only.messages, given | own, only.space)
    shared = {name: value for name, value in given.items() if name not in _FOR_ONE_SESSION}
    memory = run.memory(create=True)
    with _reporting(run, total) as report:
        memory.add_many(conversations, concurrency=concurrency, progress=report, **shared)
    if spaces := sorted(conversations.spaces):
        listed = ", ".join(spaces[:_MOST_LISTED]) + ", ..." * (len(spaces) > _MOST_LISTED)
        output.note(f"They are in {count(len(spaces), 'space')}, to read with --space: {listed}")
    return None


@commands.calling(Memory.flush)
def flush(run: Run, **given: Any) -> None:
    """Extract pending sessions, and embed whatever lacks a vector: in every space, or --space."""
    memory, named = run.memory(), run.obj.space or os.environ.get("GRAPHMEM_SPACE")
    with _reporting(run, None) as report:
        memory.flush_all(space=memory.space if named else None, progress=report, **given)


@commands.calling(Memory.withdraw_document)
def withdraw_document(run: Run, id: str, **given: Any) -> None:
    receipt = run.memory().withdraw_document(id, **given)
    ended = count(len(receipt.replaced), "fact")
    run.report(f"Withdrew {id}, and {ended} ended.", **receipt.model_dump(mode="json"))


@commands.calling(Memory.reextract)
def reextract(run: Run, **given: Any) -> None:
    memory = run.memory()
    with _reporting(run, None) as report:
        memory.reextract(progress=report, **given)


def _add_one(run: Run, messages: object, given: dict[str, Any], space: str | None = None) -> None:
    memory = run.memory(create=True, space=space or run.obj.space)
    with _reporting(run, 1) as report:
        report(memory.add(messages, **given))


def _add_documents(
    run: Run, paths: list[str], text: str | None, name: str | None, given: dict[str, Any]
) -> None:
    """All are read before any is stored."""
    from graphmem.ingest.readers import documents

    texts = {} if text is None else {"": text}
    with output.working("Reading"):
        for source in _sources(run, paths) if text is None else ():
            if isinstance(source, str):
                texts.update(documents.read_path(source))
            else:
                texts[""] = documents.read_text(sys.stdin.buffer, "standard input")
    if "" in texts and not name:
        run.fail("a document that is not a file needs an --id")
    if len(texts) > 1 and (name or given["key"] or given["recorded_at"]):
        raise InputError(f"--id, --key and --recorded-at take one document, not {len(texts)}")
    memory = run.memory(create=True)
    with _reporting(run, len(texts)) as report:
        for path, content in texts.items():
            report(memory.add_document(content, id=name or path, **given))


def _sources(run: Run, paths: list[str]) -> list[object]:
    if not paths and sys.stdin.isatty():
        run.fail("give files or folders, pipe a conversation in, or use --text")
    for path in paths:
        if " " in path and not os.path.lexists(os.path.expanduser(path)):
            raise InputError(f"there is no file {path!r:.200}; to add text itself, use --text")
    return [sys.stdin.buffer if path == "-" else path for path in paths or ["-"]]


@contextmanager
def _reporting(run: Run, total: int | None) -> Iterator[Callable[[Receipt], None]]:
    """Gives a function to call with each receipt. Shows progress, and a summary however it ends."""
    receipts: list[Receipt] = []
    try:
        with output.progress() as progress:
            task = progress.add_task("Extracting", total=total)

            def report(receipt: Receipt) -> None:
                receipts.append(receipt)
                facts = progress.tasks[0].fields.get("facts", 0) + len(receipt.added)
                described = f"Extracting: {count(facts, 'fact')}"
                progress.update(task, advance=1, description=described, facts=facts)

            yield report
    except GraphmemError:
        if receipts:
            output.note(_summary(receipts))
        raise
    except KeyboardInterrupt:
        output.note(f"{_summary(receipts)} Run the same command again to go on.")
        raise
    run.show(receipts, _draw)
    if any(receipt.extractor == "offline" for receipt in receipts):
        output.note("Extracted offline, by patterns. A model (--llm or GRAPHMEM_LLM) finds more.")
    if any(receipt.pending for receipt in receipts):
        output.note("Pending sessions can be searched now; `graphmem flush` extracts their facts.")


def _draw(receipts: list[Receipt]) -> None:
    changed = {fact.id: (r.space, fact) for r in receipts for fact in (*r.added, *r.replaced)}
    spaces = dict.fromkeys(space for space, _ in changed.values())
    for name in spaces if len(changed) <= _MOST_LISTED else ():
        if len(spaces) > 1:
            output.say(f"Space {name}:")
        draw.facts([fact for space, fact in changed.values() if space == name])
    output.say(_summary(receipts) if receipts else "There is nothing to extract.")
    if any(receipt.rejected for receipt in receipts):
        output.note("`graphmem rejected` gives the reasons for the rejections.")


def _summary(receipts: list[Receipt]) -> str:
    sessions = count(len(receipts), "session")
    if len(receipts) == 1:
        sessions = f"Session {receipts[0].session_id}"
    if len(spaces := {receipt.space for receipt in receipts}) > 1:
        sessions += f" in {count(len(spaces), 'space')}"
    parts = [f"{count(sum(len(r.added) for r in receipts), 'fact')} added"]
    others = {
        "replaced": sum(len(r.replaced) for r in receipts),
        "rejected": sum(len(r.rejected) for r in receipts),
    }
    parts += [f"{number:,} {what}" for what, number in others.items() if number]
    if known := sum(r.revision is None and not r.pending for r in receipts):
        parts.append(f"{count(known, 'session')} already stored")
    if pending := sum(r.pending for r in receipts):
        parts.append(f"{count(pending, 'session')} pending")
    summary = f"{sessions}: {', '.join(parts)}."
    if redacted := tallied(item for r in receipts for item in r.redacted):
        summary += f" Redacted: {redacted}."
    if notice := next((r.notice for r in receipts if r.notice), None):
        summary += f" {notice}"
    if calls := sum(r.calls for r in receipts):
        summary += (
            f" {count(calls, 'model call')}: {sum(r.prompt_tokens for r in receipts):,} prompt and "
            f"{sum(r.completion_tokens for r in receipts):,} completion tokens."
        )
    return summary
