"""The continuity and coding-decisions harnesses, on small data of our own."""

import json
import re

import pytest

from bench import coding_decisions, continuity
from graphmem import InputError
from graphmem.providers import embedders
from tests.support.twin_worlds import WordEmbedder


@pytest.fixture(autouse=True)
def _small_embedder(monkeypatch):
    monkeypatch.setattr(embedders, "load", lambda name: WordEmbedder())


def step(op, **fields):
    return {"op": op, "tenant": "shop", **fields}


def ask(name, question, gold, forbidden=(), persona="agent"):
    fields = {"question": question, "gold": gold, "forbidden": list(forbidden)}
    return step("ask", id=name, category=name, persona=persona, **fields)


def row(output, label):
    return [line.split(label)[1].split() for line in output.splitlines() if label in line]


def test_continuity_scores_both_systems_and_can_fail(tmp_path, capsys, store, _store_held_open):
    doc = {"content_type": "decision"}
    steps = [
        step("doc", path="a", text="The till runs build T-1.", **doc),
        step("doc", path="b", text="The till runs build T-2.", supersedes="a", **doc),
        ask("updated", "Which build does the till run?", "T-2", ["T-1"]),
        step(
            "fact", key="k", text="Sale S-1 ends {date:-2}", as_of_offset=-9, valid_until_offset=-2
        ),
        ask("expired", "Is a sale on?", "NONE", ["S-1"]),
        step("handoff", ref="h", text="Count shelf H-1."),
        ask("open", "Is a handoff waiting?", "H-1"),
        step("consume", ref="h"),
        ask("closed", "Is a handoff waiting?", "NONE", ["H-1"]),
        step("memory", persona="ann", type="note", text="My pin is P-1.", visibility="private"),
        step("barrier"),
        ask("own", "What is my pin?", "P-1", persona="ann"),
        ask("other", "What is my pin?", "NONE", ["P-1"]),
        ask("untold", "Which van is ours?", "V-1"),
    ]
    file = tmp_path / "steps.json"
    file.write_text(json.dumps({"steps": steps}))
    assert continuity.main([str(file), "--store", store, "--misses"]) == 0
    output = capsys.readouterr().out
    graph, vectors = row(output, " all ")
    assert (graph[:3], vectors[:3]) == (["6/7", "85.7%", "0"], ["2/7", "28.6%", "4"])
    assert re.findall(r"(?:miss|leak): \w+", output.partition("vectors")[0]) == ["miss: untold"]


def test_coding_decisions_reports_items_and_events_apart(tmp_path, capsys):
    def item(name, kind, content, **fields):
        return {"id": name, "type": kind, "title": name, "content": content, **fields}

    def test(name, include, avoid):
        return {
            "id": name,
            "question": "Which queue?",
            "must_include": include,
            "must_avoid": avoid,
        }

    said = "The queue runs on Beanstalk.", "The queue runs on NATS."
    events = [
        {"id": f"e{n}", "role": "assistant", "content": text, "timestamp": f"2024-0{n}-01T00:00Z"}
        for n, text in enumerate(said, 1)
    ]
    items = [
        item("new", "decision", said[1], source_event_id="e2"),
        item("old", "decision", said[0], source_event_id="e1", superseded_by="new"),
        item("Kafka", "rejected_idea", "No Kafka queue for us.", rationale="Too heavy"),
    ]
    files = {
        "gold_state.json": {"items": items},
        "gold_tests.json": {"tests": [test("now", ["NATS"], ["Beanstalk"])]},
        "tasks.json": [{"task_id": "t", "question": "Which queue?"}, {"task_id": "trap"}],
        "rubric.json": [{"task_id": "t", "must_include": ["heavy"], "must_avoid": ["Kafka"]}],
    }
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))
    (tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    assert coding_decisions.main([str(tmp_path)]) == 0
    output = capsys.readouterr().out
    assert row(output, "gold items, graphmem")[0][:4] == ["2/2", "2/2", "2/2", "1/2"]
    assert row(output, "gold items, vectors")[0][:4] == ["2/2", "0/2", "0/2", "0/2"]
    assert row(output, "raw events, vectors")[0][:4] == ["1/2", "1/2", "0/2", "1/2"]
    assert row(output, "raw events, graphmem")[0][0] == "1/2"


def test_other_data_is_refused_by_name(tmp_path):
    file = tmp_path / "other.json"
    file.write_text("[1, 2]")
    with pytest.raises(InputError, match="not a continuity file"):
        continuity.main([str(file)])
    with pytest.raises(InputError, match="holds no history"):
        coding_decisions.main([str(tmp_path)])
