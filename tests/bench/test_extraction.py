"""Recording a model's replies and scoring them, on a question written for this test."""

import json

from bench.__main__ import run
from bench.extraction.replies import session_key

SAID = ["My loom has six shafts.", "I traded up, so it is eight shafts for my loom."]


def reply(quote, count, **more):
    triple = {"subject": "user", "predicate": "shaft_count", "value": count, "many": False}
    stated = {"turn": 0, "quote": quote, "text": f"The loom has {count} shafts.", "triple": triple}
    return json.dumps({"facts": [stated | more], "entities": [], "summary": "Weaving."})


def test_replies_are_collected_session_by_session_and_scored(tmp_path, capsys):
    question = {
        "question_id": "q",
        "question_type": "knowledge-update",
        "question": "How many shafts does my loom have?",
        "answer": "8",
        "question_date": "2024/09/01 (Sun) 10:00",
        "haystack_session_ids": ["a", "b"],
        "answer_session_ids": ["a", "b"],
        "haystack_dates": ["2024/01/10 (Wed) 10:00", "2024/06/10 (Mon) 10:00"],
        "haystack_sessions": [[{"role": "user", "content": s, "has_answer": True}] for s in SAID],
    }
    data, recorded, labels = (tmp_path / name for name in ("data.json", "r.jsonl", "labels.json"))
    data.write_text(json.dumps([question]))
    first, second = (session_key([said]) for said in SAID)
    command = ["extraction", str(data), "--replies", str(recorded), "--embedder", "none"]
    collect = [*command, "--collect", str(tmp_path)]
    (tmp_path / "replies").mkdir()
    assert run(collect) == 0
    assert [path.stem for path in (tmp_path / "prompts").iterdir()] == [first]
    (tmp_path / "replies" / f"{first}.json").write_text(reply("six shafts", "6"))
    assert run(collect) == 0
    assert (
        '"id":"k1","text":"The loom has 6' in (tmp_path / "prompts" / f"{second}.txt").read_text()
    )
    later = reply("eight shafts", "8", change={"updates": "k1"})
    (tmp_path / "replies" / f"{second}.json").write_text(later)
    assert run(collect) == 0
    assert "six shafts" not in recorded.read_text()

    labels.write_text(json.dumps({"q": {"old": [first, 0, 12, 22], "new": [second, 0, 22, 34]}}))
    capsys.readouterr()
    assert run([*command, "--labels", str(labels)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"both 1 0", "the old value is still current 0 0"} <= set(lines)
    assert lines[-1] == "Of the 1 known facts that replies link to, 1 were shown."
