"""Runs the examples in the README and in docs/, and follows their links.

A page's blocks run in order in one empty folder: `python` ones, `cypher` ones against its `memory`,
and `bash` ones that start with `graphmem`. `expression  # -> VALUE` asserts the expression's repr.
A block after `<!-- not run: reason -->` is passed over.
"""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import graphmem

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(<!-- not run[^\n]*\n+)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def run_python(source, names, page):
    lines = source.splitlines()
    for statement in ast.parse(source).body:
        _, arrow, expected = lines[statement.end_lineno - 1].partition("# -> ")
        if arrow:
            value = eval(compile(ast.Expression(statement.value), page.name, "eval"), names)
            assert repr(value) == expected.strip(), ast.unparse(statement)
        else:
            exec(compile(ast.Module([statement], []), page.name, "exec"), names)


def run_bash(source):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", source],
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, source + done.stderr


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    try:
        for skipped, language, source in BLOCK.findall(page.read_text(encoding="utf-8")):
            if language == "python" and skipped:
                compile(source, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            elif language == "python":
                run_python(source, names, page)
            elif language == "cypher" and not skipped and "memory" in names:
                assert names["memory"].cypher(source), source
            elif language == "bash" and not skipped and source.startswith("graphmem"):
                run_bash(source)
    finally:
        for value in names.values():
            if isinstance(value, graphmem.Memory):
                value.close()


@each_page
def test_the_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_api_page_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    methods = [name for name in dir(graphmem.Memory) if not name.startswith("_")]
    assert [name for name in [*graphmem.__all__, *methods] if f"`{name}" not in text] == []
