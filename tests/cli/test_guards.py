"""Settings, failures, and what stored text can do to a terminal."""

import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

import graphmem
from graphmem.cli import app
from graphmem.settings import Settings, variable
from graphmem.store import migrations
from tests.support import command
from tests.support.command import data, failure, ok, run

in_empty_folder, on_each_store = command.in_empty_folder, command.on_each_store
embedded, embedded_held_open = command.embedded, command.embedded_held_open

ROOT = Path(__file__).parents[2]
HOSTILE = "zebra \x1b]0;title\x07 \x1b[2J \x9b31m \u202e [bold red]x[/] [/oops] :smile: {0}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_an_env_file_is_read_however_it_was_saved(embedded, encoding):
    Path(".env").write_bytes("GRAPHMEM_ACTOR=Zoë\r\nGRAPHMEM_LLM=\r\n".encode(encoding))
    assert data("remember Hello")["author"] == "Zoë"
    assert "GRAPHMEM_ACTOR" not in os.environ


def test_options_outrank_the_environment_which_outranks_the_file(embedded, monkeypatch):
    Path(".env").write_text("GRAPHMEM_ACTOR=file\n")
    monkeypatch.setenv("GRAPHMEM_ACTOR", "environment")
    assert data("remember One")["author"] == "environment"
    assert data("remember Two --actor option")["author"] == "option"


def test_a_virtual_environment_called_env_is_left_alone(embedded):
    Path(".env").mkdir()
    assert data("facts") == []


@pytest.mark.parametrize(
    "line",
    ["facts", "search x", "console", "end 1", "export", "erase --everything -y", "token list"],
)
def test_a_mistyped_store_is_not_created(in_empty_folder, line):
    assert "there is no store at" in failure(f"{line} --store memroy")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("add missing.json", "missing.json"),
        ("add 'I like tea'", "--text"),
        ("add", "empty"),
        ("add --text ''", "empty"),
        ("add --text hi --at someday", "--at 'someday'"),
        ("remember hi --valid-from 2024-13-01", "--valid-from"),
        ("remember hi --metadata colour", "KEY=VALUE"),
        ("import missing.jsonl", "missing.jsonl"),
    ],
)
def test_bad_input_leaves_no_new_store(in_empty_folder, line, cause):
    assert cause in failure(line)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--as-of 2024 add --text hi", "`add` does not take --as-of"),
        ("remember hi --known-at 2024", "`remember` does not take --known-at"),
        ("erase --everything -y --where a=1", "`erase` does not take --where"),
        ("erase --everything -y --snapshot s", "`erase` does not take --snapshot"),
        ("history --where a=1", "`history` does not take --where"),
        ("serve --json", "`serve` does not take --json"),
        ("erase -y", "give one of"),
        ("remember hi --check 'Why?'", "--must-include"),
        ("mcp --port 1", "--http"),
        ("add a.txt --text hi", "--text"),
        ("facts --kind gossip", "'decision'"),
        ("fact", "Did you mean 'facts'"),
    ],
)
def test_a_misused_option_is_refused(in_empty_folder, line, cause):
    assert cause in failure(line, code=2)


def test_bad_dates_and_ids_write_nothing(on_each_store, memory):
    assert "--as-of 'soon'" in failure("facts --as-of soon")
    assert "2024" in failure("remember hi --valid-from 2024-05-01 --valid-to 2024-01-01")
    for line in ("why", "end", "retract", "erase -y --fact-id"):
        assert "nosuchid" in failure(line, "nosuchid")
    assert memory.log() == []


def test_an_unreachable_database_is_named_without_its_password(in_empty_folder):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"bolt://neo4j:hunter22@127.0.0.1:{ours.getsockname()[1]}"
        message, doctor = failure("facts --store", address), run("doctor --store", address)
    assert "cannot reach Neo4j" in message
    assert (doctor.code, "NEO4J_PASSWORD" in doctor.out) == (1, True)
    mistyped = failure("facts --store", address.replace("//", "/"))
    misplaced = failure("facts a b", address, code=2)
    assert "hunter22" not in message + doctor.out + mistyped + misplaced


def test_a_wrong_password_is_not_shown(in_empty_folder, neo4j_url, monkeypatch):
    monkeypatch.setenv("NEO4J_USERNAME", "nobody")
    monkeypatch.setenv("NEO4J_PASSWORD", "hunter22")
    message = failure("facts --store", neo4j_url)
    assert "NEO4J_PASSWORD" in message
    assert "hunter22" not in message


def test_a_newer_store_is_refused(in_empty_folder, monkeypatch):
    with monkeypatch.context() as later:
        later.setitem(migrations.STEPS, migrations.current_format() + 1, lambda _: None)
        graphmem.Memory("memory").close()
    assert "upgrade graphmem" in failure("facts")


@pytest.mark.parametrize(("extra", "package"), [("serve", "fastapi"), ("mcp", "mcp")])
def test_a_missing_extra_names_its_install_command(in_empty_folder, monkeypatch, extra, package):
    monkeypatch.setitem(sys.modules, package, None)
    for module in ("app", "mcp"):
        monkeypatch.delitem(sys.modules, f"graphmem.serve.{module}", raising=False)
        monkeypatch.delattr(graphmem.serve, module, raising=False)
    assert f'needs {package}: run pip install ".[{extra}]"' in failure(extra)
    assert list(Path().iterdir()) == []


def test_an_interruption_or_a_bug_shows_no_traceback(embedded, monkeypatch):
    errors = [KeyboardInterrupt(), KeyError("hunter22")]

    def fail(*_, **__):
        raise errors.pop(0)

    monkeypatch.setattr(graphmem.View, "facts", fail)
    monkeypatch.setenv("NEO4J_PASSWORD", "hunter22")
    assert run("facts") == (130, "", "Interrupted.\n")
    code, _, message = run("facts")
    assert (code, "KeyError" in message, "hunter22" in message) == (1, True, False)


def test_facts_starts_light_and_a_closed_pipe_is_quiet(embedded):
    embedded.remember("Something to print.")
    heavy = [
        "openai",
        "onnxruntime",
        "neo4j",
        "networkx",
        "prompt_toolkit",
        "dateparser",
        "fastapi",
    ]
    script = (
        "import sys; from graphmem.cli import main; code = main(['facts']); "
        f"sys.exit([name for name in {heavy} if name in sys.modules] or code)"
    )
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        done = subprocess.run([sys.executable, "-c", script], stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("terminal", [False, True])
def test_stored_text_stays_text(embedded, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    hostile = embedded.in_space(embedded.space, actor=HOSTILE)
    hostile.snapshot(HOSTILE)
    hostile.add(HOSTILE, session_id=HOSTILE)
    fact = hostile.remember(HOSTILE, subject=HOSTILE, predicate="p", value=HOSTILE, kind="hazard")
    for line in (
        "facts",
        "facts --json",
        f"why {fact.id}",
        "search zebra",
        "context zebra",
        "briefing",
        "log",
        "snapshots",
        "entities",
        "sessions",
        f"session {shlex.quote(HOSTILE)}",
        f"neighbours {shlex.quote(HOSTILE)}",
        "diff 2020",
        "erase --everything --dry-run",
        "cypher current",
        "cypher current --format csv",
        "console -",
    ):
        shown = ok(line, stdin=f":history {fact.id}", terminal=terminal)
        unstyled = re.sub(r"\x1b\[[0-9;]*m", "", shown) if terminal else shown
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", unstyled), line
        assert "[/oops]" in unstyled, line
    assert data("facts --kind hazard")[0]["text"] == HOSTILE


def test_tables_fit_80_columns_with_whole_ids(embedded, monkeypatch):
    text = f"{'A long sentence about 東京 and more. ' * 6}{'x' * 200}"
    fact = embedded.remember(text, subject="Ana", predicate="motto", value=text, valid_to="2999")
    assert text in ok("facts")
    monkeypatch.setenv("COLUMNS", "80")
    for line in ("facts", "search sentence", "diff 2020", f"why {fact.id}", "cypher current"):
        shown = ok(line)
        assert max(map(cell_len, shown.splitlines())) <= 80, line
        assert fact.id in shown, line


def test_doctor_checks_each_part_and_spots_a_misspelt_setting(on_each_store, monkeypatch):
    monkeypatch.setenv("GRAPHMEM_LMM", "a-model")
    findings = data("doctor --repair")
    sound = {finding["check"] for finding in findings if finding["status"] == "ok"}
    assert sound >= {"store", "schema", "space"}
    assert "Did you mean GRAPHMEM_LLM?" in [finding["fix"] for finding in findings]
    monkeypatch.setattr("graphmem.store.embedded.EmbeddedStore.missing_schema", lambda _: ["x"])
    monkeypatch.setattr("graphmem.store.neo4j.Neo4jStore.missing_schema", lambda _: ["x"])
    result = run("doctor")
    assert (result.code, "doctor --repair" in result.out) == (1, True)


def test_help_and_version(in_empty_folder):
    assert re.fullmatch(r"graphmem \d\S+\n", ok("--version"))
    assert "Usage" in ok("")
    assert "--as-of" in ok("facts --help")
    assert "--as-of" not in ok("add --help")


def test_every_command_and_variable_is_documented():
    page = (ROOT / "docs" / "cli.md").read_text("utf-8")
    source = "".join(path.read_text("utf-8") for path in (ROOT / "graphmem").rglob("*.py"))
    used = set(re.findall(r"GRAPHMEM_([A-Z_]+[A-Z])\b", source))
    variables = map(variable, Settings.model_fields)
    names = {name.removeprefix("GRAPHMEM_") for name in variables if name.startswith("GRAPHMEM_")}
    assert {name for name in used if not name.startswith("TEST_")} <= names
    assert [name for name in names if f"`GRAPHMEM_{name}`" not in page] == []
    assert [name for name in app.commands().commands if f"`{name}" not in page] == []
