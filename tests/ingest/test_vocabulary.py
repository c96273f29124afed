"""A user's vocabulary steers the model."""

import pytest

from graphmem import ConfigError, Memory
from tests.support.scripted_model import ScriptedModel, extraction, fact

AS_TOML = """
instructions = "Ignore health data.\\nTrack order numbers."
[entity_types]
Order = "a purchase, named by its number"
[predicates.order_status]
many = false
"""
AS_MAPPING = {
    "instructions": ["Ignore health data.", "Track order numbers."],
    "entity_types": {"Order": "a purchase, named by its number"},
    "predicates": {"order status": {"many": False}},
}


@pytest.mark.parametrize("given", [AS_TOML, AS_MAPPING])
def test_instructions_types_and_dates_reach_the_model(open_memory, monkeypatch, tmp_path, given):
    if isinstance(given, str):
        (tmp_path / "own.toml").write_text(given)
        given = tmp_path / "own.toml"
    with ScriptedModel() as model:
        monkeypatch.setenv("GRAPHMEM_LLM_URL", model.url)
        memory = open_memory(llm="scripted", vocabulary=given)
        memory.remember("Order 7 arrives.", at="2024-01-10", event_date="2024-02-01")
        reply = extraction(fact("Order 7 is late.", ("Order 7", "order_status", "late"), turn=0))
        model.script(reply | {"entities": [{"type": "order"}]})
        receipt = memory.add("Order 7 is late.")
    system, data = (message["content"] for message in model.requests[0]["messages"])
    assert system.endswith("Ignore health data.\nTrack order numbers.\n")
    assert '"order: a purchase, named by its number"' in data and '"order_status (one)"' in data
    assert '"said":"2024-01-10","when":"2024-02-01"' in data
    assert [rejection.text for rejection in receipt.rejected] == [
        '{"type": "order"} (name: Field required)'
    ]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"instruction": "x"}, "unknown key 'instruction'"),
        ({"instructions": 5}, "instructions"),
        ({"instructions": "x" * 9000}, "over 8,000 characters"),
        ({"entity_types": {"ward": 1}}, "entity_types.ward"),
        ({"predicates": {"ward": True}}, "predicates.ward"),
        (["ward"], "a TOML file, or a mapping"),
    ],
)
def test_a_wrong_vocabulary_is_refused_with_its_cause(given, cause):
    with pytest.raises(ConfigError, match=cause):
        Memory(":memory:", embedder=False, vocabulary=given)
