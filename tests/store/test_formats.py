"""What each released format stored still opens, whole. Never rewrite a fixture: add a folder."""

import json
import shutil
from pathlib import Path

import pytest

from graphmem import Memory
from graphmem.store.migrations import current_format
from tests.support.full_story import SPACE, answers
from tests.support.toy_models import ToyEmbedder

FIXTURES = Path(__file__).parents[1] / "fixtures"
each_format = pytest.mark.parametrize(
    "fixture",
    [FIXTURES / f"format-{n}" for n in range(1, current_format() + 1)],
    ids=lambda path: path.name,
)


def assert_whole(memory, fixture):
    assert answers(memory) == json.loads((fixture / "answers.json").read_text())
    assert memory.verify() == []
    assert memory.search("Who likes Zürich?")[0].text == "Mia likes Zürich."
    assert "Postgres" in str(memory.as_of(snapshot="before").briefing())
    assert [result.passed for result in memory.check()] == [True]
    assert [receipt.session_id for receipt in memory.flush()] == ["pending"]
    again = memory.in_space(SPACE, actor="ann").add("I own a tuba.", at="2024-03-15")
    assert again.turns == 0, "erased text came back"
    memory.remember("Mimi is calm.", subject="Mimi", predicate="mood", value="calm")
    assert [fact.value for fact in memory.facts("Mia", "mood")] == ["calm"]
    assert memory.verify() == []


@each_format
@pytest.mark.filterwarnings("ignore:.*extracted tar archives")
def test_a_released_store_opens(fixture, tmp_path, embedded_folder):
    shutil.unpack_archive(fixture / "store.tar.xz", tmp_path)
    with Memory(tmp_path, space=SPACE, llm=False, embedder=ToyEmbedder()) as memory:
        assert_whole(memory, fixture)


@each_format
def test_a_released_export_imports(fixture, open_memory):
    memory = open_memory(space=SPACE, embedder=ToyEmbedder())
    memory.erase(everything=True)  # An earlier run may have left it on a lasting server.
    assert memory.import_(fixture / "export.jsonl") == [SPACE]
    assert_whole(memory, fixture)
