"""`python -m bench speed` runs, on real results. Nothing here depends on how long it takes."""

import json
import sys

import pytest

from bench.speed import main, texts


def test_the_texts_read_back_and_the_questions_differ():
    assert texts.read(" ".join(texts.turns(3))) == [texts.statement(n) for n in range(60, 80)]
    assert len({texts.statement(number).subject for number in range(0, 1_000_000, 1999)}) == 501
    assert len({fact.question for _, fact in texts.Layout(1, 1000).questions(400)}) == 400


@pytest.mark.skipif(sys.platform != "linux", reason="it reads peak memory as Linux gives it")
def test_a_small_run(tmp_path, capsys, embedded_folder):
    options = "--systems embedded --sizes 200 --spaces 0 --versions 200 --queries 20 --sessions 2"
    options += " --loaded 200 --parts search ingest load slot"
    assert main([*options.split(), "--data", str(tmp_path), "--out", f"{tmp_path}/out.json"]) == 0
    search, ingest, load, _ = json.loads((tmp_path / "out.json").read_text())
    assert search["found"] == 1 and search["search p95"] >= search["search p50"] > 0
    assert (ingest["facts a session"], ingest["calls a session"]) == (20, 1)
    assert load["loading ms a fact"] > 0 < load["embedding ms a fact"]
    assert "| embedded | a correction |" in capsys.readouterr().out
