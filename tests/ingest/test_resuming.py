"""Pending sessions: who takes them up and when, and those that a model refuses."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmem import ConfigError, InputError, Memory, ModelError
from graphmem.ingest import pipeline, resuming
from graphmem.ingest.offline import OfflineExtractor
from graphmem.providers.chat import Declined
from tests.support import command
from tests.support.scripted_model import ScriptedModel, extraction, fact, values
from tests.support.toy_models import ToyEmbedder

in_empty_folder = command.in_empty_folder


class Model(OfflineExtractor):
    """It refuses any prompt that holds `taboo`, and answers only while `free` is set."""

    name = "model"

    def __init__(self, taboo="poison"):
        super().__init__()
        self.taboo, self.calls = taboo, 0
        self.called, self.free = threading.Event(), threading.Event()
        self.free.set()

    def extract(self, request):
        self.calls += 1
        self.called.set()
        assert self.free.wait(30)
        if self.taboo in repr(request):
            raise Declined("the model refused: content filter")
        return super().extract(request)


@pytest.fixture
def at_once(monkeypatch):
    """Resuming is due as soon as a space is used, so `close` waits for it."""
    monkeypatch.setattr(resuming, "_DELAY_SECONDS", 0)


@pytest.fixture
def idle(open_memory):
    return open_memory(actor="ana", resume=False)


def leave(open_memory, text="I live in Rome.", *, llm, **options):
    with open_memory(llm=llm, actor="ana", resume=False) as memory:
        memory.add(text, wait=False, **options)


@pytest.mark.parametrize("llm", [lambda: False, Model], ids=["offline", "model"])
def test_using_a_space_resumes_it_and_no_other(open_memory, idle, space, at_once, llm):
    leave(open_memory, llm=llm(), visibility="private")
    (other := idle.in_space(f"{space}-other")).add("I like tea.", session_id="s", wait=False)
    with open_memory(llm=llm(), space=f"{space}-main", actor="bo") as restarted:
        restarted.in_space(space).facts()
    assert (values(idle.facts()), idle.pending(), other.pending()) == (["Rome"], [], ["s"])
    assert open_memory(actor="bo").log() == []


def test_a_short_lived_writer_resumes_and_a_short_lived_reader_does_not(
    open_memory, idle, monkeypatch
):
    monkeypatch.setattr(resuming, "_DELAY_SECONDS", 1000)
    leave(open_memory, llm=False, session_id="s")
    with open_memory() as reader:
        reader.facts()
    assert idle.pending() == ["s"]
    with open_memory() as hook:
        hook.add("I like tea.", session_id="s", wait=False)
    assert values(idle.facts()) == ["Rome", "tea"]


def test_a_running_process_takes_up_what_another_leaves_later(open_memory, at_once, monkeypatch):
    with open_memory(llm=(model := Model())) as server:
        leave(open_memory, llm=Model())
        monkeypatch.setattr(resuming, "_LOOK_AGAIN_SECONDS", 0)
        server.facts()
        assert model.called.wait(30)


def test_what_was_left_for_a_model_is_extracted_offline_only_on_request(
    open_memory, idle, at_once, caplog
):
    leave(open_memory, llm=Model(), session_id="s")
    open_memory(llm=False).close()
    with open_memory(llm=None) as unnamed:
        assert unnamed.add("I like tea.", session_id="s").pending
        assert [receipt.pending for receipt in unnamed.flush()] == [True]
        with pytest.raises(InputError, match="is a model's"):
            unnamed.reextract("s")
    assert idle.facts() == [] and "was left for a model" in caplog.text
    assert values(idle.flush()[0].added) == ["Rome", "tea"]


def test_close_keeps_an_answer_that_is_on_its_way(open_memory, idle, monkeypatch):
    monkeypatch.setattr(pipeline, "_QUIET_SECONDS", 0)
    (model := Model()).free.clear()
    memory = open_memory(llm=model)
    memory.add("I live in Rome.", wait=False)
    assert model.called.wait(30)
    with ThreadPoolExecutor() as pool:
        closing = pool.submit(memory.close)
        with pytest.raises(TimeoutError):
            closing.result(0.1)
        model.free.set()
    assert values(idle.facts()) == ["Rome"]


def test_the_command_flushes_every_space_and_shows_nothing_private(in_empty_folder):
    with Memory(embedder=False, actor="ana", resume=False) as memory:
        for name in "abc":
            memory.in_space(name).add(f"I live in {name.upper()}ville.", wait=False)
        secret = "I live in Quixanthe. If I moved to Quixanthe I would sail."
        memory.add(secret, session_id="Quixanthe", visibility="private", wait=False)
        assert [receipt["space"] for receipt in command.data("flush --space a")] == ["a"]
        assert command.values("facts --space b") == []

        memory.in_space("0").add("I like tea.", wait=False)
        with Memory(space="0", embedder=ToyEmbedder("other"), resume=False) as other:
            other.remember("It is embedded otherwise.")
        with Memory(embedder=ToyEmbedder(), resume=False) as operator:
            receipts = []
            with pytest.raises(ConfigError, match="space '0' was embedded with 'other'"):
                operator.flush_all(progress=receipts.append)
        assert [receipt.space for receipt in receipts] == ["b", "c", "default"]
        assert "Quixanthe" not in repr(receipts) and values(memory.facts()) == ["Quixanthe"]

        memory.add("I like jazz.", visibility="private", wait=False)
        assert "2 sessions in 2 spaces" in command.ok("flush")
        assert memory.pending() == memory.verify(all_spaces=True) == []


@pytest.mark.parametrize("backdated", [None, "2024-01-10"])
def test_refused_turns_are_set_aside_and_later_ones_are_extracted(open_memory, at_once, backdated):
    model = Model()
    with open_memory(llm=model) as memory:
        refused = memory.add("I like poison.", session_id="s", recorded_at=backdated)
        assert (refused.pending, refused.rejected) == (False, memory.rejected("s"))
        assert [(r.check, r.text) for r in refused.rejected] == [("refused", "turn 1")]
        assert memory.search("poison")[0].text == "I like poison."
    with open_memory(llm=model) as memory:
        assert (memory.flush(), model.calls) == ([], 1)
        assert values(memory.add("I live in Rome.", session_id="s").added) == ["Rome"]
        assert [r.check for r in memory.reextract()[0].rejected] == ["refused"]
        assert values(memory.facts()) == ["Rome"]
        model.taboo = "nothing at all"
        assert values(memory.reextract()[0].added) == ["poison"]
        assert memory.reextract() == memory.verify() == []


def test_sessions_that_a_model_answers_in_prose_hold_up_no_other(open_memory, monkeypatch):
    with ScriptedModel() as server:
        monkeypatch.setenv("GRAPHMEM_LLM_URL", server.url)
        memory = open_memory(llm="scripted", resume=False)
        rome = extraction(fact("The user lives in Rome.", ("user", "residence", "Rome"), turn=0))
        server.script(*["I cannot help with that."] * 12, rome)
        with pytest.raises(ModelError, match="4 sessions are still pending"):
            memory.add_many([*(f"Topic {n}." for n in range(4)), "I live in Rome."], concurrency=1)
    assert values(memory.facts()) == ["Rome"]


def test_using_a_space_gives_it_the_vectors_that_it_lacks(open_memory, idle, at_once):
    open_memory(embedder=ToyEmbedder(), resume=False).remember("The user likes tea.")
    idle.remember("The user has a car.")
    assert idle.info().unembedded
    with open_memory(embedder=ToyEmbedder()) as restarted:
        restarted.facts()
    assert not idle.info().unembedded
