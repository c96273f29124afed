"""The default model, other embedders, the reranker, and changing or losing an embedder."""

import sys
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest

from graphmem import ConfigError, ModelError
from graphmem.providers import embedders
from tests.support.machine import missing
from tests.support.scripted_model import Failure, ScriptedModel
from tests.support.toy_models import ToyEmbedder

CAR, DOCTOR = "The car needs new tyres.", "The doctor rang twice."


@pytest.fixture(autouse=True)
def _no_shared_models(monkeypatch):
    monkeypatch.setattr(embedders, "_create", embedders._create.__wrapped__)
    monkeypatch.setattr(embedders, "load_reranker", embedders.load_reranker.__wrapped__)


@pytest.fixture(scope="module")
def minilm():
    model = embedders.load(embedders.DEFAULT)
    try:
        model.embed(["?"])
    except ModelError as error:
        missing(f"The default embedder. {error}")
    return model


def fill(memory):
    memory.add(CAR)
    memory.remember(DOCTOR)
    return memory


def test_the_default_model_finds_by_meaning_and_knows_what_is_unrelated(open_memory, minilm):
    memory = fill(open_memory(embedder=minilm))
    aside = "By the way, I adopted a greyhound last week."
    memory.add(f"How should a spreadsheet of invoices be sorted by due date and client? {aside}")
    assert memory.search("vehicle maintenance")[0].text == CAR
    assert aside in memory.search("Do I have a dog?")[0].source
    assert "Nothing relevant is known" in str(memory.context("Who wrote Middlemarch?"))


def test_a_vector_does_not_depend_on_its_batch(minilm):
    texts = [CAR, "", "word " * 2000, DOCTOR, "The bus needs new tyres."]
    together = minilm.embed(texts)
    assert together.shape == (5, 384)
    assert np.allclose(together, [minilm.embed([text])[0] for text in texts], atol=1e-5)


def test_a_model_that_cannot_be_downloaded_loses_nothing(open_memory, monkeypatch, caplog):
    def unreachable(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", unreachable)
    memory = fill(open_memory(embedder=None))
    assert [hit.text for hit in memory.search("tyres")] == [CAR]
    (warning,) = [r.getMessage() for r in caplog.records if r.levelname == "WARNING"]
    assert "cannot load the model all-MiniLM-L6-v2" in warning and "words alone" in warning

    later = open_memory(embedder=ToyEmbedder(embedders.DEFAULT))
    assert later.search("automobile") == []
    later.flush()
    assert [later.search(word)[0].text for word in ("automobile", "physician")] == [CAR, DOCTOR]


@pytest.mark.parametrize(
    ("output", "cause"),
    [([[1.0]] * 9, "shape"), ([[float("nan")]], "not finite"), ("text", "failed")],
)
def test_a_broken_embedder_is_named_and_words_still_work(open_memory, caplog, output, cause):
    memory = fill(open_memory(embedder=SimpleNamespace(name="odd", embed=lambda _: output)))
    assert memory.search("doctor")[0].text == DOCTOR
    assert "the embedder odd" in caplog.text and cause in caplog.text


def test_a_space_keeps_to_one_embedder_until_it_is_reindexed(open_memory):
    old = fill(open_memory(embedder=ToyEmbedder("old")))
    assert old.search("automobile")[0].text == CAR
    new = ToyEmbedder("new", dimensions=101)
    with pytest.raises(ConfigError, match=r"embedded with 'old', not 'new'.*reindex"):
        open_memory(embedder=new)

    assert open_memory().reindex(new) == 2
    assert open_memory(embedder=new).search("physician")[0].text == DOCTOR
    with pytest.raises(ConfigError, match="embedded with 'new'"):
        old.search("automobile")


def test_a_failed_reindex_leaves_the_space_as_it_was(open_memory):
    memory = fill(open_memory(embedder=ToyEmbedder()))
    with pytest.raises(ModelError, match="the embedder odd failed"):
        memory.reindex(SimpleNamespace(name="odd", embed=lambda _: 1 / 0))
    assert memory.search("automobile")[0].text == CAR


def test_an_openai_compatible_endpoint(open_memory, monkeypatch, caplog):
    with ScriptedModel(dimensions=64) as model:
        monkeypatch.setenv("GRAPHMEM_EMBEDDER_URL", model.url)
        monkeypatch.setenv("GRAPHMEM_EMBEDDER", "openai:small")
        memory = fill(open_memory(embedder=None))
        by_both = memory.search("tyres")
        assert [hit.text for hit in by_both] == [CAR, DOCTOR]
        assert (model.embedded[-1]["model"], model.embedded[-1]["input"]) == ("small", ["tyres"])

        model.embedding_steps.append(Failure(401, "bad key sk-secret"))
        assert [hit.text for hit in memory.search("tyres")] == [CAR]
        assert "answered HTTP 401" in caplog.text and "sk-secret" not in caplog.text


def test_an_unknown_name_lists_the_choices(open_memory):
    with pytest.raises(ConfigError, match=r"unknown embedder 'bert'.*st:MODEL"):
        open_memory(embedder="bert")


def test_a_missing_extra_names_its_install_command(open_memory, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ConfigError, match=r'pip install "\.\[sentence-transformers\]"'):
        open_memory(embedder="st:any").add(CAR)
    with pytest.raises(ConfigError, match="sentence-transformers"):
        fill(open_memory(reranker="any")).search("car")


def test_sentence_transformers_embed_and_rerank(open_memory, monkeypatch):
    library = SimpleNamespace(
        SentenceTransformer=lambda *_, **__: SimpleNamespace(
            encode=lambda texts, **_: ToyEmbedder().embed(texts)
        ),
        CrossEncoder=lambda *_, **__: SimpleNamespace(
            predict=lambda pairs, **_: [float("bus" in text) for _, text in pairs]
        ),
    )
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    memory = fill(open_memory(embedder="st:any"))
    assert memory.search("automobile")[0].text == CAR
    memory.add("The bus needs very new tyres.")
    assert memory.search("needs tyres")[0].text == CAR
    reranked = open_memory(embedder="st:any", reranker="any").search("needs tyres")
    assert "bus" in reranked[0].text
    assert reranked == sorted(reranked, key=lambda hit: -hit.score)
