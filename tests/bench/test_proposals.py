"""The validators' benchmark, on cases written for this test."""

import json

from bench.__main__ import run

HOME = {"subject": "user", "predicate": "residence"}


def case(group, said, expect):
    return {
        "id": group,
        "lang": "en",
        "group": group,
        "known": {"said": "I live in Wick.", "text": "Home is Wick.", "value": "Wick", **HOME},
        "turns": [{"role": "user", "content": said}],
        "candidate": {"quote": "to Hull", "text": "Home is Hull.", "value": "Hull", **HOME},
        "links": True,
        "expect": [expect],
    }


def test_changes_and_mistakes_are_counted(tmp_path, capsys):
    cases = (
        case("change", "We upped sticks to Hull.", "Hull"),
        case("wrong", "I might move to Hull.", "Wick"),
    )
    path = tmp_path / "cases.jsonl"
    path.write_text("\n".join(map(json.dumps, cases)))
    assert run(["proposals", "--cases", str(path)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines == ["mistakes stopped 1 of 1", "true changes 1 of 1", "true changes, en 1 of 1"]
