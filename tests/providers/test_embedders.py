"""The default model, users' own embedders, and changing or losing an embedder."""

import sys
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest

from graphmem import ConfigError, ModelError
from graphmem.providers import embedders, local_models
from graphmem.providers import minilm as default_model
from tests.support.machine import missing
from tests.support.toy_models import ToyEmbedder

CAR, DOCTOR = "The car needs new tyres.", "The doctor rang twice."


@pytest.fixture(autouse=True)
def _no_shared_models(monkeypatch):
    monkeypatch.setattr(embedders, "_create", embedders._create.__wrapped__)
    monkeypatch.setattr(embedders, "load_reranker", embedders.load_reranker.__wrapped__)
    monkeypatch.setattr(local_models, "_loaded", {})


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


def test_the_end_of_a_text_that_is_too_long_for_the_model_is_found(open_memory, minilm):
    memory = open_memory(embedder=minilm)
    readings = " ".join(f"{n % 10}," for n in range(150))  # Two tokens each.
    memory.add(f"Gauge: {readings}. The greyhound sleeps on the porch.")
    assert "greyhound" in str(memory.context("dog"))


@pytest.mark.parametrize("changed", [False, True])
def test_a_mirror_with_only_the_main_branch_serves_if_its_files_are_the_same(
    minilm, monkeypatch, tmp_path, changed
):
    real = {name: default_model._pinned_file(name) for name in default_model._SHA256}
    (other := tmp_path / "model.onnx").write_bytes(b"other weights")
    files = real | {"onnx/model.onnx": str(other)} if changed else real

    def only_main(filename, revision):
        return {"main": files}[revision][filename]

    monkeypatch.setattr(default_model, "_hub_file", only_main)
    if changed:
        with pytest.raises(ModelError, match=default_model._REVISION):
            embedders.load(embedders.DEFAULT).embed([CAR])
    else:
        assert np.allclose(embedders.load(embedders.DEFAULT).embed([CAR]), minilm.embed([CAR]))


def test_a_model_that_cannot_be_downloaded_loses_nothing(open_memory, monkeypatch, caplog):
    def unreachable(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", "no-such-folder")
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


def test_an_own_embedder_that_refuses_long_texts_gets_them_in_parts(open_memory):
    def embed(texts):
        if max(map(len, texts)) > 100:
            raise ValueError("too long")
        return ToyEmbedder().embed(texts)

    memory = fill(open_memory(embedder=SimpleNamespace(name="short", embed=embed)))
    memory.remember("It is so. " * 40 + "A physician called.")
    assert not memory.info().unembedded
    assert {hit.text[-7:] for hit in memory.search("doctor", limit=2)} == {"called.", " twice."}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bert", r"unknown embedder 'bert'.*st:MODEL"),
        ("st:?query=a", "unknown embedder"),
        ("openai:small?revision=1", "no option 'revision', only query, passage"),
        ("st:any?revision=main", "whole commit hash"),
    ],
)
def test_a_wrong_name_is_refused_with_the_choices(name, cause):
    with pytest.raises(ConfigError, match=cause):
        embedders.load(name)


def test_a_missing_extra_names_its_install_command(open_memory, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ConfigError, match=r'pip install "\.\[sentence-transformers\]"'):
        open_memory(embedder="st:any").add(CAR)
    with pytest.raises(ConfigError, match="sentence-transformers"):
        fill(open_memory(reranker="any")).search("car")
