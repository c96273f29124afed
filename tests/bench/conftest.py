import json

import pytest

from bench.__main__ import run


@pytest.fixture
def scored(tmp_path, embedded_folder, monkeypatch):
    """Runs a benchmark, on `data` if any is given, and returns its results with their rows."""

    def start(name, *options, data=None, chart=False):
        if data is not None:
            path = tmp_path / "data"
            path.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
            options = *options, "--", path
        folders = "--out", tmp_path / "out", "--cache", tmp_path / "cache"
        usual = "--store", embedded_folder, "--embedder", "none", *folders
        with monkeypatch.context() as patch:
            if not chart:
                patch.setattr("bench.harness.report._chart", lambda *_: None)
            if run([name, *map(str, (*usual, *options))]):
                return None
        rows = (tmp_path / "out" / "questions.jsonl").read_text().splitlines()
        result = json.loads((tmp_path / "out" / "results.json").read_text())
        return result | {"rows": [json.loads(row) for row in rows]}

    return start
