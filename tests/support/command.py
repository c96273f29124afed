"""Runs the `graphmem` command in this process, as a shell would."""

import io
import json
import shlex
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

import graphmem
from graphmem.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str


class Stream(io.TextIOWrapper):
    def __init__(self, data=b"", terminal=False):
        super().__init__(io.BytesIO(data.encode() if isinstance(data, str) else data), "utf-8")
        self._terminal = terminal

    def isatty(self):
        return self._terminal

    def text(self):
        self.flush()
        return self.buffer.getvalue().decode()


def run(line, *more, stdin="", terminal=False):
    """`line` is split as a shell splits it; `more` arguments are passed as they are."""
    out, err = Stream(terminal=terminal), Stream()
    with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", Stream(stdin, terminal)):
        code = main([*shlex.split(line), *map(str, more)])
    return Result(code, out.text(), err.text())


def ok(line, *more, **options):
    """The standard output of a command that must succeed."""
    result = run(line, *more, **options)
    assert result.code == 0, result.err
    return result.out


def data(line, *more, **options):
    return json.loads(ok(f"--json {line}", *more, **options))


def failure(line, *more, code=1, **options):
    """The message of a command that must fail, which is all that it prints."""
    result = run(line, *more, **options)
    assert (result.code, result.out) == (code, "")
    assert result.err.count("Error: ") == 1
    assert "This is a bug" not in result.err
    return result.err


def values(line):
    return [fact["value"] for fact in data(line)]


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("GRAPHMEM_EMBEDDER", "none")


@pytest.fixture
def on_each_store(in_empty_folder, memory, store, space, monkeypatch):
    """Points the command at the space that the `memory` fixture has open."""
    monkeypatch.setenv("GRAPHMEM_STORE", store)
    monkeypatch.setenv("GRAPHMEM_SPACE", space)


@pytest.fixture(scope="module")
def embedded_held_open(embedded_folder):
    with graphmem.Memory(embedded_folder, space="test-idle", llm=False, embedder=False) as opened:
        yield opened


@pytest.fixture
def embedded(in_empty_folder, embedded_held_open, embedded_folder, space, monkeypatch):
    """Points the command at a fresh space of the embedded store, and gives its `Memory`."""
    monkeypatch.setenv("GRAPHMEM_STORE", embedded_folder)
    monkeypatch.setenv("GRAPHMEM_SPACE", space)
    return embedded_held_open.in_space(space)
