"""Extraction by a real model on a real server. Run with -s to see what the model found.

These test the protocol and the pipeline, and hold for a model of any quality.
"""

from contextlib import closing

import pytest

from graphmem import Chat, Memory, ModelError
from graphmem.ingest.llm import wire
from graphmem.providers.chat import Overflow
from tests.live.conftest import NAMED

pytestmark = pytest.mark.llm

CHAT = [
    {"role": "user", "content": "I moved to Boston in March."},
    {"role": "assistant", "content": "Congratulations!"},
]
MOVE = "I moved to Denver."
small_model_only = pytest.mark.skipif(bool(NAMED), reason="It needs a server of the tests' own.")


def held_to(schema):
    named = {"name": "extraction", "strict": True, "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": named}}


def shortened(schema):
    """The schema with one item to a list and short strings, since a tiny model may never stop."""
    if isinstance(schema, list):
        return [shortened(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    bounds = {"array": {"maxItems": 1}, "string": {"minLength": 1, "maxLength": 60}}
    added = {} if "enum" in schema else bounds.get(str(schema.get("type")), {})
    return {key: shortened(part) for key, part in schema.items()} | added


@pytest.fixture
def memory(connect):
    chat = connect() if NAMED else connect(extra_body=held_to(shortened(wire.schema())))
    with Memory(":memory:", llm=chat, embedder=False) as memory:
        yield memory


def live_in_boston(memory):
    fields = {"subject": "user", "predicate": "residence", "value": "Boston", "at": "2024-01-10"}
    return memory.remember("The user lives in Boston.", **fields)


def homes(facts):
    return sorted(fact.value for fact in facts)


def test_the_server_counts_tokens_and_reports_a_cut_off_reply(connect):
    reply = connect(max_tokens=5).ask(
        [{"role": "user", "content": "As JSON, list ten facts about Rome."}], wire.schema()
    )
    assert reply.cut_off
    assert reply.usage.prompt_tokens > 0


@small_model_only
@pytest.mark.parametrize("kind", ["llama_cpp", "ollama"])
def test_a_prompt_past_the_context_is_an_overflow(serve, kind):
    with serve(kind, 512) as server, closing(Chat(**server, max_tokens=1)) as chat:
        assert chat.ask([{"role": "user", "content": "word " * 400}]).usage.calls == 1
        with pytest.raises(Overflow):
            chat.ask([{"role": "user", "content": "word " * 520}])


def test_a_session_is_extracted_once(memory, server):
    receipt = memory.add(CHAT, at="2024-06-10", session_id="s")
    print(receipt)
    assert (receipt.pending, receipt.extractor, receipt.turns) == (False, server["model"], 2)
    assert min(receipt.calls, receipt.prompt_tokens, receipt.completion_tokens) > 0
    assert memory.rejected() == receipt.rejected
    for fact in receipt.added:
        assert memory.why(fact.id).sources[0].text in [turn["content"] for turn in CHAT]
    again = memory.add(CHAT, at="2024-06-10", session_id="s")
    assert (again.calls, again.revision) == (0, None)
    assert memory.verify() == []


def test_flush_extracts_a_move_and_the_old_home_is_kept(memory):
    before = live_in_boston(memory).recorded_at
    assert memory.add(MOVE, at="2024-06-10", wait=False).pending
    [receipt] = memory.flush()
    print(receipt)
    print("The model's idea of the user's home:", homes(memory.facts("user", "residence")))
    assert (receipt.pending, receipt.calls > 0) == (False, True)
    assert memory.flush() == []
    assert homes(memory.as_of(known_at=before).facts("user", "residence")) == ["Boston"]
    assert memory.verify() == []


@small_model_only
def test_an_update_that_the_schema_dictates_replaces_the_old_home(connect):
    """The small model does not find an update by itself, so the server is left no other reply."""
    triple = {"subject": "user", "predicate": "residence", "value": "Denver"}
    moved = {"quote": MOVE, "text": "The user lives in Denver.", "triple": triple}
    facts = {"facts": {"const": [moved]}}
    schema = {"type": "object", "properties": facts, "required": ["facts"]}
    chat = connect(extra_body=held_to(schema | {"additionalProperties": False}))
    with Memory(":memory:", llm=chat, embedder=False) as memory:
        live_in_boston(memory)
        receipt = memory.add(MOVE, at="2024-06-10")
        assert (homes(receipt.added), homes(receipt.replaced)) == (["Denver"], ["Boston"])
        assert homes(memory.facts("user", "residence")) == ["Denver"]


@small_model_only
def test_a_wrong_path_is_a_clear_error_and_loses_nothing(connect, server):
    chat = connect(base_url=f"{server['base_url']}/nowhere")
    with Memory(":memory:", llm=chat, embedder=False) as memory:
        with pytest.raises(ModelError, match=r"404.*stored as session 's'"):
            memory.add(CHAT, session_id="s")
        assert memory.search("Boston")[0].text == CHAT[0]["content"]


@small_model_only
def test_ollama_cuts_a_prompt_to_make_room_for_the_reply_and_is_caught(serve):
    words = [{"role": "user", "content": "word " * 450}]
    with serve("ollama", 512) as server:
        chat = Chat(**server, extra_body=held_to({"const": "one two three four five " * 20}))
        with closing(chat), pytest.raises(Overflow, match="only 512 tokens"):
            chat.complete(words)


@small_model_only
def test_ollama_cuts_a_prompt_in_silence_and_is_caught(serve):
    with serve("ollama", 512) as server:
        chat = Chat(**server, max_tokens=16)
        with closing(chat), Memory(":memory:", llm=chat, embedder=False) as memory:
            with pytest.raises(ModelError, match=r"only 512 tokens.*OLLAMA_CONTEXT_LENGTH"):
                memory.add(MOVE)
            assert len(memory.pending()) == 1
