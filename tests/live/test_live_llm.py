"""Extraction against the real endpoint in GRAPHMEM_LLM and GRAPHMEM_LLM_URL.

These test the protocol, and hold for a model of any quality. Run with -s to see what it found.
"""

import os

import pytest

from graphmem import Memory, ModelError
from graphmem.providers.chat import Chat

pytestmark = pytest.mark.llm

CHAT = [
    {"role": "user", "content": "I moved to Boston in March."},
    {"role": "assistant", "content": "Congratulations!"},
]


@pytest.fixture
def name():
    return os.environ.get("GRAPHMEM_LLM") or pytest.fail("Set GRAPHMEM_LLM to a model's name.")


@pytest.fixture
def memory(name):
    with Memory(":memory:", llm=name, embedder=False) as memory:
        yield memory


def test_the_endpoint_answers_and_counts_its_calls(name):
    chat = Chat(name)
    text, usage = chat.complete([{"role": "user", "content": "Say hello in one word."}])
    chat.close()
    assert text
    assert usage.calls == 1


def test_a_session_is_extracted_once(memory, name):
    receipt = memory.add(CHAT, at="2024-06-10", session_id="s")
    print(receipt)
    assert (receipt.pending, receipt.extractor, receipt.turns) == (False, name, 2)
    assert receipt.calls >= 1
    assert memory.rejected() == receipt.rejected
    for fact in receipt.added:
        assert memory.why(fact.id).sources[0].text in [turn["content"] for turn in CHAT]
    again = memory.add(CHAT, at="2024-06-10", session_id="s")
    assert (again.calls, again.revision) == (0, None)
    assert memory.verify() == []


def test_turns_added_without_waiting_are_finished_by_flush(memory):
    for turn in ("I work at Birch.", "My sister Mia has a cat."):
        assert memory.add(turn, session_id="s", wait=False).pending
    [receipt] = memory.flush()
    print(receipt)
    assert (receipt.pending, receipt.calls >= 1) == (False, True)
    assert memory.flush() == []


def test_a_wrong_path_is_a_clear_error_and_loses_nothing(memory, monkeypatch):
    url = os.environ.get("GRAPHMEM_LLM_URL") or pytest.skip("GRAPHMEM_LLM_URL is not set.")
    monkeypatch.setenv("GRAPHMEM_LLM_URL", f"{url.rstrip('/')}/nowhere")
    with pytest.raises(ModelError, match="stored as session 's'"):
        memory.add(CHAT, session_id="s")
    assert memory.search("Boston")[0].text == CHAT[0]["content"]
