"""`graphmem doctor`: checks each part of the set-up, and says how to mend it."""

import os
import shlex
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from difflib import get_close_matches
from functools import partial
from importlib.util import find_spec
from typing import Annotated, Literal

import typer
from rich.text import Text

from graphmem.cli import output, settings
from graphmem.cli.output import count
from graphmem.cli.run import WRITES, Commands, Run
from graphmem.engine import is_off, load_embedder
from graphmem.errors import GraphmemError, StoreError
from graphmem.ingest import vocabulary
from graphmem.ledger.opening import open_store
from graphmem.memory import Memory
from graphmem.model import Value
from graphmem.providers import embedders, stored_vectors
from graphmem.settings import Settings, is_server, variable
from graphmem.store.arcade import engine
from graphmem.store.head import latest, now, read_head
from graphmem.store.records import SpaceRecord

commands = Commands("Start")

_EXTRAS = {"serve": "fastapi", "mcp": "mcp", "langgraph": "langgraph", "documents": "pdfminer"}
_MODEL_TIMEOUT_SECONDS = 60
_STYLES = {"ok": "green", "note": "yellow", "fail": "bold red"}


class Finding(Value):
    check: str
    status: Literal["ok", "note", "fail"] = "ok"
    detail: str
    fix: str | None = None


@commands.taking(WRITES)
def doctor(
    run: Run,
    repair: Annotated[bool, typer.Option("--repair", help="Create missing indexes.")] = False,
) -> None:
    """Check the set-up, and say how to fix what is wrong."""
    checks: dict[str, tuple[Callable[[Run], Iterator[Finding]], str]] = {
        "settings": (_settings, "Mend the file that GRAPHMEM_VOCABULARY names."),
        "store": (partial(_store, repair=repair), _store_fix(run.address)),
        "embedder": (
            _embedder,
            "Check --embedder or GRAPHMEM_EMBEDDER. A local model is downloaded once, from Hugging "
            "Face or from HF_ENDPOINT; a hosted one needs GRAPHMEM_EMBEDDER_URL or a key. "
            "With 'none', search is by words alone.",
        ),
        "reranker": (_reranker, "Check GRAPHMEM_RERANKER, or unset it."),
        "model": (
            _model,
            "Check --llm or GRAPHMEM_LLM, GRAPHMEM_LLM_URL and GRAPHMEM_LLM_KEY, and that the "
            "server is running. With 'none', extraction is offline.",
        ),
        "install": (_install, "Set GRAPHMEM_CACHE to a folder that you can write to."),
    }
    if is_server(run.address):  # The models are the server's.
        fix = "Check --store or GRAPHMEM_STORE, GRAPHMEM_TOKEN and --space."
        checks = {"settings": checks["settings"], "server": (_server, fix)}
    findings: list[Finding] = []
    for name, (check, fix) in checks.items():
        try:
            with output.working(f"Checking the {name}"):
                findings += check(run)
        except (GraphmemError, OSError) as error:
            detail = output.without_logins(str(error))
            findings.append(Finding(check=name, status="fail", detail=detail, fix=fix))
    run.show(findings, _draw)
    raise typer.Exit(int(any(finding.status == "fail" for finding in findings)))


def _settings(run: Run) -> Iterator[Finding]:
    present = sorted(name for name, value in os.environ.items() if value)
    ours = [name for name in present if name.startswith(("GRAPHMEM_", "NEO4J_", "OPENAI_"))]
    sources = {
        "the environment": [name for name in ours if name not in run.obj.from_env_file],
        ".env": sorted(run.obj.from_env_file),
    }
    detail = "; ".join(f"from {where}: {', '.join(n)}" for where, n in sources.items() if n)
    yield Finding(check="settings", detail=detail or "none are set, so the defaults apply")
    known = map(variable, Settings.model_fields)
    stems = [name.removeprefix("GRAPHMEM_") for name in known if name.startswith("GRAPHMEM_")]
    for name in ours:
        stem = name.removeprefix("GRAPHMEM_")
        if stem != name and stem not in stems and not stem.startswith("TEST_"):
            like = get_close_matches(stem, stems, n=1)
            fix = f"Did you mean GRAPHMEM_{like[0]}?" if like else "Unset it."
            yield Finding(check="settings", status="note", detail=f"{name} is not used", fix=fix)
    vocabulary.load(Settings().vocabulary)


def _server(run: Run) -> Iterator[Finding]:
    memory = run.memory()
    info = memory.info()
    yield Finding(check="server", detail=f"{info.address}, as {memory.actor!r}")
    yield Finding(check="space", detail=f"{memory.space!r} at revision {info.revision:,}")


def _store_fix(address: str) -> str:
    if "://" not in address:
        return "Check --store or GRAPHMEM_STORE: it names a whole store that you can write to."
    return (
        "Check --store or GRAPHMEM_STORE, NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE, and "
        "that the server is running: in a clone, `make neo4j` or `docker compose up` starts one."
    )


def _store(run: Run, repair: bool) -> Iterator[Finding]:
    if settings.is_absent(run.address):
        folder = os.path.abspath(os.path.expanduser(run.address))
        parent = folder
        while not os.path.exists(parent):
            parent = os.path.dirname(parent)
        if not (os.path.isdir(parent) and os.access(parent, os.W_OK)):
            raise StoreError(f"no store can be made at {folder}: cannot write in {parent}")
        engine()
        detail = output.without_logins(f"there is none at {folder} yet")
        yield Finding(check="store", status="note", detail=detail, fix="`graphmem add` makes it.")
        return
    memory = run.memory(llm=False, embedder=False)
    info = memory.info()
    yield Finding(check="store", detail=info.address)
    if repair:
        memory.missing_indexes(repair=True)
    with closing(open_store(run.address)) as store:
        faults, head = store.faults(), read_head(store, memory.space)
        try:
            store.write(lambda query: query("write/format", format=None))
        except StoreError as error:
            fix = "Make room or allow writing; `graphmem export --everything` works meanwhile."
            yield Finding(check="store", status="fail", detail=str(error), fix=fix)
    for fault in faults:
        fix = "Make sure that the disk has room, and run `graphmem doctor --repair`."
        yield Finding(check="schema", status="fail", detail=fault, fix=fix)
    if not faults:
        yield Finding(check="schema", detail=f"format {info.format}")
    yield from _space(run, memory)
    yield from _head(head)


def _head(head: SpaceRecord) -> Iterator[Finding]:
    if head.importing:
        detail, fix = "an import has not finished", "Run it again, or erase the space."
        yield Finding(check="space", status="fail", detail=detail, fix=fix)
    if latest(head) > now(head):
        yield Finding(
            check="space",
            status="note",
            detail=f"its last write is stamped {latest(head):%Y-%m-%d %H:%M} UTC, in the future",
            fix="Check the clock of every machine that writes, and the dates in `graphmem log`.",
        )


def _space(run: Run, memory: Memory) -> Iterator[Finding]:
    info = memory.info()
    state = f"at revision {info.revision:,}" if info.revision else "is empty"
    actor = f", as {memory.actor!r}" if memory.actor else ""
    yield Finding(check="space", detail=f"{memory.space!r} {state}{actor}")
    if pending := len(memory.pending()):
        detail = f"{count(pending, 'session')} not yet extracted"
        yield Finding(check="space", status="note", detail=detail, fix="Run `graphmem flush`.")
    try:
        embedder = load_embedder(run.obj.embedder)
    except GraphmemError:
        return  # The embedder's own check says so.
    if embedder and not embedders.can_serve(embedder, info.embedder):
        name = shlex.quote(info.embedder or "")
        yield Finding(
            check="space",
            status="fail",
            detail=f"it was embedded with {info.embedder}, not {embedder.name}",
            fix=f"Set GRAPHMEM_EMBEDDER={name}, or run `graphmem reindex`.",
        )
    elif embedder and info.unembedded:
        detail = "some text has no vector, and is found by its words alone"
        yield Finding(check="space", status="note", detail=detail, fix="Run `graphmem flush`.")


def _embedder(run: Run) -> Iterator[Finding]:
    if embedder := load_embedder(run.obj.embedder):
        dimensions = stored_vectors.quantised(embedder, ["A test."]).shape[1]
        yield Finding(check="embedder", detail=f"{embedder.name}, {dimensions} dimensions")
    else:
        detail, fix = "none, so search is by words alone", "Leave it unset for the default."
        yield Finding(check="embedder", status="note", detail=detail, fix=fix)


def _reranker(run: Run) -> Iterator[Finding]:
    if name := Settings().reranker:
        embedders.load_reranker(name).score("A test?", ["A test."])
        yield Finding(check="reranker", detail=name)


def _model(run: Run) -> Iterator[Finding]:
    from graphmem.providers.chat import Chat

    name = Settings().llm if run.obj.llm is None else run.obj.llm
    if not name or is_off(name):
        yield Finding(
            check="model",
            status="note",
            detail="none, so extraction is offline, and `ask` and `chat` do not work",
            fix="Set GRAPHMEM_LLM, with OPENAI_API_KEY or GRAPHMEM_LLM_URL.",
        )
        return
    timeout = None if Settings().llm_timeout else _MODEL_TIMEOUT_SECONDS
    with closing(Chat(name, timeout=timeout)) as chat:
        chat.complete([{"role": "user", "content": "Reply with one word: ready"}])
    yield Finding(check="model", detail=f"{name} answers")


def _install(run: Run) -> Iterator[Finding]:
    if missing := [extra for extra, module in _EXTRAS.items() if find_spec(module) is None]:
        yield Finding(
            check="install",
            status="note",
            detail=f"without the extras {', '.join(missing)}",
            fix=f'If you want them, run pip install ".[{",".join(missing)}]" in a clone.',
        )
    cache = Settings().cache_home
    cache.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=cache).close()
    yield Finding(check="install", detail=f"graphmem {settings.version()}, cache at {cache}")


def _draw(findings: list[Finding]) -> None:
    def told(finding: Finding) -> Text:
        fix = [output.line(finding.fix, "cyan")] if finding.fix else []
        return Text("\n").join([output.line(finding.detail), *fix])

    rows = ((f.check, Text(f.status, _STYLES[f.status]), told(f)) for f in findings)
    output.table(("CHECK", "STATUS", "DETAIL"), rows)
