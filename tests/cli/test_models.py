"""The commands that use a model, against a scripted one."""

import pytest

from graphmem.agents.answering import UNKNOWN
from tests.support import command
from tests.support.command import data, failure, ok, run, values
from tests.support.scripted_model import Failure, ScriptedModel, extraction, fact

in_empty_folder = command.in_empty_folder
embedded, embedded_held_open = command.embedded, command.embedded_held_open

OSLO = fact("The user lives in Oslo.", ("user", "residence", "Oslo"), turn=1, quote="live in Oslo")
MADE_UP = fact("The user owns a yacht.", ("user", "owns", "yacht"), turn=1, quote="my yacht")


@pytest.fixture
def model(embedded, monkeypatch):
    with ScriptedModel() as scripted:
        monkeypatch.setenv("GRAPHMEM_LLM", "scripted")
        monkeypatch.setenv("GRAPHMEM_LLM_URL", scripted.url)
        monkeypatch.setenv("GRAPHMEM_EMBEDDER_URL", scripted.url)
        yield scripted


def test_add_reports_its_cost_and_its_rejections(model):
    model.script(extraction(OSLO, MADE_UP))
    result = run("add --text 'I live in Oslo.'")
    assert "1 fact added, 1 rejected. 1 model call: 100 prompt and 10 completion" in result.out
    assert "offline" not in result.err
    assert "yacht" in ok("rejected")


def test_a_failed_model_loses_nothing(model):
    model.script(Failure(401), extraction(OSLO))
    assert "401" in failure("add --text 'I live in Oslo.'")
    ok("flush")
    assert values("facts") == ["Oslo"]


def test_offline_sessions_are_extracted_again(model):
    ok("add --llm none --text 'I live in Oslo.'")
    assert model.requests == []
    model.script(extraction(OSLO))
    assert [receipt["calls"] for receipt in data("reextract")] == [1]
    assert "nothing to extract" in ok("reextract")


def test_ask_cites_what_the_model_was_shown(model, embedded):
    triple = {"subject": "user", "predicate": "residence"}
    old = embedded.remember("The user lives in Oslo.", value="Oslo", at="2020", **triple)
    new = embedded.remember("The user lives in Rome.", value="Rome", at="2022", **triple)
    model.script("In Rome [1][7].\x1b[2J", "In Oslo [1].")

    shown = ok("ask 'Where does the user live?'")
    assert shown.startswith("In Rome [1][7].\\x1b[2J\n")
    assert new.id in shown
    assert "[1] The user lives in Rome." in model.prompts[0]
    assert "Oslo" not in model.prompts[0]

    answer = data("ask 'Where does the user live?' --as-of 2021")
    assert {n: hit["fact"]["id"] for n, hit in answer["citations"].items()} == {"1": old.id}
    assert answer["usage"]["calls"] == 1


def test_ask_does_not_call_a_model_when_nothing_is_known(model):
    assert ok("ask 'Where do I live?'") == f"{UNKNOWN}\n"
    assert model.requests == []


@pytest.mark.parametrize("line", ["ask Who?", "chat"])
def test_answering_needs_a_model(embedded, line):
    assert "GRAPHMEM_LLM" in failure(line)


def test_chat_remembers_across_restarts(model, embedded):
    model.script("Noted.", "You're welcome.", extraction(OSLO), "In Oslo.")
    key = "sk-" + "Ab1" * 10
    said = f"I live in Oslo.\n\nThanks! My key is {key}\n/quit\nNever read."
    assert ok("chat", stdin=said).split("\n\n") == ["Noted.", "You're welcome.", ""]
    assert "Noted." in model.prompts[1]
    assert values("facts") == ["Oslo"]

    assert ok("chat", stdin="Where do I live?\n").strip() == "In Oslo."
    assert "user: I live in Oslo." in model.prompts[3]
    assert key not in "".join(model.prompts)


def test_chat_keeps_every_turn_even_a_repeated_or_unanswered_one(model, embedded):
    model.script("Hello.", Failure(401))
    assert run("chat", stdin="Hi\nHi\n").code == 1
    query = "MATCH (c:Chunk {space: $space}) RETURN c.text AS text ORDER BY c.position"
    assert [row["text"] for row in embedded.cypher(query)] == ["Hi", "Hello.", "Hi"]


def test_a_different_embedder_is_refused_until_a_reindex(model):
    ok("remember 'Ana likes tea.' --embedder openai:old")
    assert "graphmem reindex" in failure("search tea --embedder openai:new")
    assert "GRAPHMEM_EMBEDDER=openai:old" in run("doctor --embedder openai:new").out
    assert data("reindex openai:new") == {"embedder": "openai:new", "embedded": 1}
    assert "Ana likes tea." in ok("search tea --embedder openai:new")


def test_doctor_tries_the_model(model):
    model.script("ready", Failure(404, "no such model"))
    assert "scripted answers" in ok("doctor")
    result = run("doctor")
    assert (result.code, "no such model" in result.out) == (1, True)
