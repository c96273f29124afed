"""The BEAM benchmark, on a tiny chat written for these tests."""

import re

import graphmem


def batch(day, first_id, *texts):
    turns = [
        {"role": ["user", "assistant"][n % 2], "id": first_id + n, "content": text}
        for n, text in enumerate(texts)
    ]
    turns[0] |= {"time_anchor": day, "question_type": "main_question"}
    return {"turns": [turns]}


CHAT = {
    "chat": [
        batch("March-02-2024", 0, "The kiln needs new shelves. ->-> 1,7", "Noted. ->-> 1,7"),
        batch("May-09-2024", 2, "Always give glaze weights in grams. ->-> 2,N/A", "Agreed."),
        # Over half of this turn is one word, which no context of 200 tokens can hold.
        batch("June-20-2024", 4, f"Shelves cost {'9' * 300}."),
    ],
    "probing_questions": {
        "abstention": [{"question": "Who sold the kiln?", "ideal_response": "Never said."}],
        "instruction_following": [{"question": "Glaze weights?", "source_chat_ids": [2]}],
        "summarization": [
            {"question": "Kiln shelves?", "source_chat_ids": {"first": [0, 1], "then": [[4]]}},
            {"question": "What does the kiln need?", "source_chat_ids": [0]},
        ],
    },
}


def test_averages_shares_within_each_kind_and_then_across_kinds(scored):
    result = scored("beam", "--budgets", 200, data=[CHAT])

    groups = result["metrics"]["graphmem"]
    assert {group: scores["delivered@200"]["mean"] for group, scores in groups.items()} == {
        "all": 0.8333,
        "instruction_following": 1,
        "summarization": 0.75,
        "mean of types": 0.875,
    }
    assert result["rows"][1]["missing"] == [f"Shelves cost {'9' * 300}."]
    assert "2024-05-09" in result["rows"][0]["context"]


def test_the_store_never_sees_a_label(scored, tmp_path):
    scored("beam", "--store", tmp_path / "store", data=[CHAT])

    with graphmem.Memory(tmp_path / "store", llm=False, embedder=False) as memory:
        stored = str(memory.cypher("MATCH (n) RETURN properties(n) AS node"))
    assert "new shelves" in stored
    assert not re.search("->->|1,7|N/A|main_question|summarization", stored)
