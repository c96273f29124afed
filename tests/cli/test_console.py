"""The Cypher console, by script and at its prompt."""

import csv
import io
import json
import re
from pathlib import Path

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from graphmem.cli.console import queries
from graphmem.cli.console.prompt import CypherCompleter
from graphmem.cli.console.shell import COMMANDS, Shell, statements
from tests.support import command
from tests.support.command import data, failure, ok, run

in_empty_folder, on_each_store = command.in_empty_folder, command.on_each_store
embedded, embedded_held_open = command.embedded, command.embedded_held_open


def story(memory):
    memory.add("I live in NYC.", at="2024-01-10", recorded_at="2024-01-10")
    memory.add("I moved to Boston in March.", at="2024-06-10", recorded_at="2024-06-10")
    return memory.history("user", "residence")


def results(script):
    """What each statement of a script returned."""
    text = ok("console --json", stdin=script)
    return [json.loads(part) for part in re.split(r"(?m)^(?=\[)", text)[1:]]


def test_the_clocks_and_the_space_set_the_parameters(on_each_store, memory):
    story(memory)
    script = f"""
        :run as_of
        :asof 2024-04
        :known 2024-05
        :run as_of
        :known
        :run as_of
        :space {memory.space}-other
        :run as_of
    """
    cities = [[row["value"] for row in rows if row["value"]] for rows in results(script)]
    assert cities == [["Boston"], ["NYC"], ["Boston"], []]


def test_every_built_in_query_runs_by_name(on_each_store, memory):
    _, boston = story(memory)
    setting = f":param subject=user predicate='residence' factId='{boston.id}' from=2024 to=2024\n"
    setting += ":param a=user b=Boston\n"
    found = results(setting + "\n".join(f":run {name}" for name in queries.built_in()))
    assert len(found) >= 6
    assert all(found)
    assert len(data("cypher history --param subject=user --param predicate=residence")) == 3
    assert "$factId" in failure("cypher provenance")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("CREATE (:Fact {space: $space})", "CREATE writes"),
        ("LOAD CSV FROM 'file:///rows.csv' AS row RETURN row", "LOAD CSV"),
        ("CALL dbms.components()", "dbms.components"),
    ],
)
def test_it_only_reads(on_each_store, query, cause):
    message = failure("console", stdin=f"// A comment.\n\n{query};\nRETURN 1;")
    assert "line 3: refused" in message
    assert cause in message


def test_rows_and_time_are_capped(on_each_store):
    result = run("console --json", stdin=":limit 2\nUNWIND range(1, 3) AS n RETURN n")
    assert json.loads(result.out) == [{"n": 1}, {"n": 2}]
    assert "Cut off at 2 rows" in result.err
    assert run("cypher 'UNWIND [1, 2] AS n RETURN n' --limit 2 --json").err == ""
    slow = "UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b WITH a WHERE a < -b RETURN a"
    assert "timed out" in failure("console", stdin=f":timeout 0.05\n{slow}")


def test_csv_holds_no_formula(embedded):
    query = """UNWIND ['=1+1', ' @SUM(A1)', '-2+3', '+1', 'a;=1', 'two\\nlines'] AS text
        RETURN text AS `=text`, -1 AS n"""
    out = ok("cypher - --format csv", stdin=query)
    header, *rows = csv.reader(io.StringIO(out))
    assert header == ["'=text", "n"]
    assert [r[0] for r in rows] == ["'=1+1", "' @SUM(A1)", "'-2+3", "'+1", "a;=1", "two\nlines"]
    assert '"a;=1",-1\n' in out


def test_history_and_why_draw_versions_and_sources(embedded):
    nyc, boston = story(embedded)
    drawn = ok("console", stdin=":history user residence")
    assert re.search(rf"{nyc.id} +NYC +2024-01-10 +2024-03-01 +━+\n{boston.id} .*━▶", drawn)
    assert ok("console", stdin=f":history {nyc.id}") == drawn
    why = ok("console", stdin=f":why {nyc.id};")
    assert re.search(rf"Sources.*I live in NYC\..*Replaced by.*{boston.id}", why, re.S)
    assert results(f":why {nyc.id}")[0][0]["replaced_by"][0]["id"] == boston.id


def test_statements_end_at_semicolons_outside_strings_and_comments():
    script = 'RETURN \';\' // ;\n, "\\";" /* ; */;;\n:asof 2024\n// end;\nMATCH (f\n:Fact) RETURN f'
    assert list(statements(script)) == [
        ('RETURN \';\' // ;\n, "\\";" /* ; */', 1, True),
        (":asof 2024", 3, True),
        ("MATCH (f\n:Fact) RETURN f", 5, False),
    ]


def test_a_script_file_may_be_saved_on_windows(embedded):
    Path("audit.cypher").write_bytes(":param n=2\r\nRETURN $n AS n;\r\n:quit\r\nx".encode("utf-16"))
    assert data("console audit.cypher") == [{"n": 2}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (":nope", ":help"),
        (":asof someday", "someday"),
        (":snapshot none", "no snapshot"),
        (":space", ":space NAME"),
        (":run write_nodes", "use one of"),
        (":format xml", "csv"),
        (":limit -1", "whole number"),
        (":timeout nan", "seconds"),
        (":param space=x", ":space"),
        ("RETURN 1 +", "Cypher error"),
    ],
)
def test_a_bad_statement_names_its_cause(embedded, line, cause):
    assert cause in failure("console", stdin=line)


@pytest.mark.parametrize("word", [":quit", ":q", "exit", "QUIT;"])
def test_leaving_needs_no_colon(embedded, word):
    shown = ok("console --format csv", stdin=f"help\nRETURN 1 AS\nexit;\n{word}\nRETURN 2 AS n;")
    assert ":asof" in shown
    assert shown.endswith('"exit"\n1\n')


def test_the_prompt_takes_lines_survives_errors_and_keeps_a_history(
    embedded, monkeypatch, tmp_path
):
    def typed(keys):
        with create_pipe_input() as pipe, create_app_session(pipe, DummyOutput()):
            pipe.send_text(f"{keys}\x04")
            return run("console --format csv", terminal=True)

    monkeypatch.setenv("GRAPHMEM_CACHE", str(tmp_path))
    result = typed("DELETE n;\rRETURN 'dropped'\x03RETURN 20\r+ 1 AS n;\rRETURN 22 AS n\r\r")
    assert (result.code, "read-only" in result.err) == (0, True)
    assert re.findall(r"(?m)^\d+$|dropped", result.out) == ["21", "22"]
    assert "RETURN 22 AS n" in (tmp_path / "console-history").read_text()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        (":kn", "known"),
        (":run pro", "provenance"),
        (":run history ", "subject="),
        ("mat", "MATCH"),
        ("MATCH (f:Fa", "Fact"),
        ("MATCH ()-[:UP", "UPDATES"),
        ("MATCH (e:Edge) RETURN e.validF", "validFrom"),
        ("RETURN $kn", "knownAt"),
    ],
)
def test_completion(embedded, typed, offered):
    words = CypherCompleter(Shell(embedded, {}, queries.QueryRunner({}, "table", 0, 1)))
    assert offered in [c.text for c in words.get_completions(Document(typed), CompleteEvent())]


def test_every_console_command_is_in_the_help_and_the_docs(embedded):
    page = (Path(__file__).parents[2] / "docs" / "console.md").read_text("utf-8")
    shown = ok("console", stdin=":help")
    assert [name for name in COMMANDS if f"`{name}" not in page or name not in shown] == []


def test_half_an_emoji_in_a_key_is_escaped(on_each_store, memory):
    story(memory)
    (rows,) = results(':param p={"\\ud83d":1}\n:param')
    assert rows[-1] == {"name": "p", "value": {"\ud83d": 1}}
