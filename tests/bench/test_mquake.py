"""The MQuAKE benchmark, on a tiny file written for these tests."""


def fact(subject, predicate, value, at):
    text = f"The {predicate} of {subject} is {value}."
    return {"subject": subject, "predicate": predicate, "value": value, "text": text, "at": at}


def asked(as_of, *chain):
    wordings = ["Which harbour has the owner of Petrel?", "Petrel: its owner, and their harbour?"]
    return {
        "wordings": wordings,
        "as_of": as_of,
        "chain": [f["text"] for f in chain],
        "answer": "-",
    }


OLD = fact("Petrel", "owner", "Ida", "2019-01-01"), fact("Ida", "harbour", "Wick", "2019-01-01")
NEW = fact("Petrel", "owner", "Olu", "2023-01-01"), fact("Olu", "harbour", "Hull", "2023-01-01")
DATA = {
    "facts": [*OLD, *NEW],
    "questions": [
        asked(None, *NEW),
        asked("2021-01-01", *OLD),
        asked("2021-01-01", OLD[0], NEW[1]),
    ],
}


def test_a_chain_scores_only_whole_and_at_its_date(scored, tmp_path):
    store = "--store", tmp_path / "store"
    result = scored("mquake", *store, data=DATA)

    rows = result["rows"]
    assert [row["scores"]["graphmem"]["delivered@600"] for row in rows] == [1, 1, 1, 1, 0, 0]
    assert [row["type"] for row in rows[::2]] == ["now", "before the edits", "before the edits"]
    assert rows[-1]["missing"] == ["The harbour of Olu is Hull."]
    assert "The owner of Petrel is Ida." in rows[-1]["context"]
    assert result["cost"]["facts"] == 4

    again = scored("mquake", *store, "--budgets", 500, data=DATA)
    assert (again["resumed"], again["cost"].get("facts")) == (0, None)
    assert [row["missing"] for row in again["rows"]] == [row["missing"] for row in rows]


def test_a_bad_file_is_named(scored, capsys):
    assert scored("mquake", data={"questions": []}) is None
    assert "it lacks 'facts'" in capsys.readouterr().err
