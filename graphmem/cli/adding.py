"""Commands that turn conversations into facts: add, flush and reextract."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Annotated

from typer import Argument, Option

from graphmem import arguments
from graphmem.cli import draw, output
from graphmem.cli.output import count
from graphmem.cli.run import WRITES, Commands, Key, Meta, RecordedAt, Run, pairs
from graphmem.errors import GraphmemError, InputError
from graphmem.model import Conversation, Receipt, Visibility

commands = Commands("Write")

Concurrency = Annotated[int, Option(min=1, help="Model calls in flight.", metavar="N")]
Report = Callable[[Receipt], None]

_MOST_LISTED = 30


@commands.taking(WRITES)
def add(
    run: Run,
    paths: Annotated[
        list[str] | None,
        Argument(help="Files, folders or zip archives; - is standard input.", metavar="PATH"),
    ] = None,
    text: Annotated[
        str | None, Option(help="Add this, as said by the user.", metavar="WORDS")
    ] = None,
    at: Annotated[
        str | None,
        Option(help="When it was said, if it does not say; default now.", metavar="TIME"),
    ] = None,
    session_id: Annotated[
        str | None, Option(help="The session to start or continue.", metavar="ID")
    ] = None,
    visibility: Annotated[Visibility, Option(help="Who may read it.")] = "team",
    metadata: Meta = None,
    format: Annotated[
        str | None,
        Option("--format", help="json, csv, transcript or notes; else detected.", metavar="NAME"),
    ] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None,
    wait: Annotated[bool, Option(help="Extract now, or leave that to `flush`.")] = True,
    concurrency: Concurrency = 4,
    key: Key = None,
    recorded_at: RecordedAt = None,
) -> None:
    """Store conversations and notes, and extract facts from them."""
    said, tags = arguments.moment("--at", at), pairs("--metadata", metadata)
    backdated = arguments.moment("--recorded-at", recorded_at)
    messages: object = text
    if text is None:
        total, conversations = _read_all(run, paths or [], format, day_first)
        if (session_id, key, recorded_at) == (None, None, None):
            memory = run.memory(create=True)
            return _extract(
                run,
                total,
                lambda report: memory.add_many(
                    conversations,
                    at=said,
                    visibility=visibility,
                    metadata=tags,
                    wait=wait,
                    concurrency=concurrency,
                    progress=report,
                ),
            )
        if total > 1:
            raise InputError(f"--session-id, --key and --recorded-at take one session, not {total}")
        only = next(conversations)
        messages, said, session_id = only.messages, only.at or said, session_id or only.id
    elif paths or format or day_first is not None:
        run.fail("--text takes the place of files, and of --format and --day-first")
    elif not text.strip():
        raise InputError("there is nothing to add: --text is empty")
    memory = run.memory(create=True)
    return _extract(
        run,
        1,
        lambda report: report(
            memory.add(
                messages,
                at=said,
                session_id=session_id,
                visibility=visibility,
                metadata=tags,
                key=key,
                wait=wait,
                recorded_at=backdated,
            )
        ),
    )


@commands.taking(WRITES)
def flush(run: Run, concurrency: Concurrency = 4) -> None:
    """Extract pending sessions, and embed whatever lacks a vector."""
    memory = run.memory()
    _extract(run, None, lambda report: memory.flush(concurrency=concurrency, progress=report))


@commands.taking(WRITES)
def reextract(
    run: Run,
    session_id: Annotated[
        str | None, Argument(help="Default: all that another extractor did.", metavar="SESSION_ID")
    ] = None,
    concurrency: Concurrency = 4,
) -> None:
    """Extract sessions again with the model.

    Earlier beliefs stay in past views.
    """
    memory = run.memory()
    _extract(
        run,
        None,
        lambda report: memory.reextract(session_id, concurrency=concurrency, progress=report),
    )


def _read_all(
    run: Run, paths: list[str], format: str | None, day_first: bool | None
) -> tuple[int, Iterator[Conversation]]:
    """Read everything to a nameless file first, so that one broken file means nothing is added."""
    from graphmem.ingest.readers import read

    if not paths and sys.stdin.isatty():
        run.fail("give files or folders, pipe a conversation in, or use --text")
    spool, total = run.with_resource(tempfile.TemporaryFile()), 0  # noqa: SIM115
    with output.working("Reading"):
        for path in paths or ["-"]:
            if " " in path and not os.path.lexists(os.path.expanduser(path)):
                raise InputError(f"there is no file {path!r:.200}; to add text itself, use --text")
            source, name = (sys.stdin.buffer, "standard input") if path == "-" else (path, None)
            for conversation in read(source, name=name, format=format, day_first=day_first):
                spool.write(f"{conversation.model_dump_json()}\n".encode())
                total += 1
    spool.seek(0)
    return total, map(Conversation.model_validate_json, spool)


def _extract(run: Run, total: int | None, work: Callable[[Report], object]) -> None:
    """Do the work under a progress bar, and report on it, however it ends."""
    receipts: list[Receipt] = []
    try:
        with output.progress() as progress:
            task = progress.add_task("Extracting", total=total)

            def report(receipt: Receipt) -> None:
                receipts.append(receipt)
                facts = progress.tasks[0].fields.get("facts", 0) + len(receipt.added)
                described = f"Extracting: {count(facts, 'fact')}"
                progress.update(task, advance=1, description=described, facts=facts)

            work(report)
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
    changed = {fact.id: fact for r in receipts for fact in (*r.added, *r.replaced)}
    if 0 < len(changed) <= _MOST_LISTED:
        draw.facts(list(changed.values()))
    output.say(_summary(receipts) if receipts else "There is nothing to extract.")
    if any(receipt.rejected for receipt in receipts):
        output.note("`graphmem rejected` gives the reasons for the rejections.")


def _summary(receipts: list[Receipt]) -> str:
    sessions = count(len(receipts), "session")
    if len(receipts) == 1:
        sessions = f"Session {receipts[0].session_id}"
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
    if calls := sum(r.calls for r in receipts):
        summary += (
            f" {count(calls, 'model call')}: {sum(r.prompt_tokens for r in receipts):,} prompt and "
            f"{sum(r.completion_tokens for r in receipts):,} completion tokens."
        )
    return summary
