"""Every notebook runs, draws its plots, and is committed with small, clean outputs."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"

each_notebook = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem
)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def plots(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


@each_notebook
def test_it_runs(path, embedded_folder, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    committed = plots(notebook)
    NotebookClient(notebook, timeout=180, resources={"metadata": {"path": FOLDER}}).execute()
    assert plots(notebook) == committed > 0


@each_notebook
def test_its_committed_outputs_are_small_and_name_no_machine(path):
    notebook = nbformat.read(path, as_version=4)
    assert path.stat().st_size < 300_000
    for output in outputs(notebook):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        text = output.get("text") or output["data"].get("text/plain", "")
        assert not re.search(r"/(tmp|home|work|root|Users)/|site-packages", text)
