"""sentence-transformers models: their prompts, lengths and revisions. The library is a stand-in."""

import sys
from types import SimpleNamespace

import pytest

from graphmem import ConfigError
from graphmem.providers import embedders, local_models
from tests.support.toy_models import ToyEmbedder

CAR, DOCTOR = "The car needs new tyres.", "The doctor rang twice."
E5, FIRST, SECOND = "st:intfloat/e5-small-v2", "a" * 40, "b" * 40


class Library:
    """Downloads into a real hub cache. A token is a word, and a model reads 20."""

    def __init__(self, cache):
        self.cache, self.main, self.prompts = cache, FIRST, {"query": "", "document": ""}
        self.loads, self.calls = [], []

    def download(self, model):
        folder = self.cache / f"models--{model.replace('/', '--')}"
        for name, text in {
            "refs/main": self.main,
            f"snapshots/{self.main}/config.json": "",
        }.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    def SentenceTransformer(self, model, revision, local_files_only=False):
        if revision is None:
            self.download(model)
        self.loads.append(commit := revision or self.main)

        def encode(texts, prompt, **_):
            self.calls += [(commit, prompt, text) for text in texts]
            return ToyEmbedder().embed(" ".join(text.split()[:20]) for text in texts)

        return SimpleNamespace(
            encode=encode,
            prompts=self.prompts,
            max_seq_length=20,
            tokenizer=lambda text, **_: {"input_ids": text.split()},
        )

    def CrossEncoder(self, *_, **__):
        return SimpleNamespace(predict=lambda pairs, **_: [float("bus" in t) for _, t in pairs])


@pytest.fixture
def library(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "sentence_transformers", library := Library(tmp_path))
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path))
    monkeypatch.setattr(embedders, "_create", embedders._create.__wrapped__)
    monkeypatch.setattr(embedders, "load_reranker", embedders.load_reranker.__wrapped__)
    monkeypatch.setattr(local_models, "_loaded", {})
    return library


@pytest.mark.parametrize(
    ("name", "declared", "query", "passage"),
    [
        (E5, {}, "query: ", "passage: "),
        (E5, {"query": "ask: ", "document": "", "passage": "tell: "}, "ask: ", "tell: "),
        ("st:acme/plain", {"query": "ask: "}, "ask: ", ""),
        ("st:acme/plain", {}, None, None),
        (f"{E5}?query=q: ", {}, "q: ", "passage: "),
    ],
)
def test_a_model_gets_its_prompts(open_memory, library, name, declared, query, passage):
    library.prompts = declared
    memory = open_memory(embedder=name)
    memory.remember(CAR)
    assert memory.search("automobile")[0].text == CAR
    assert library.calls[:2] == [(FIRST, passage, CAR), (FIRST, query, "automobile")]
    assert library.loads == [FIRST]


def test_all_of_a_turn_is_read_however_short_the_model(open_memory, library):
    memory = open_memory(embedder="st:acme/plain")
    memory.add(DOCTOR)
    memory.add("So it is, as it is. " * 12 + "The car stalled.")
    assert "stalled" in str(memory.context("automobile"))
    assert max(len(text.split()) for _, _, text in library.calls) <= 20


def test_a_space_keeps_its_revision_when_the_hub_moves_on(open_memory, library):
    open_memory(embedder=E5).remember(CAR)
    library.main = SECOND
    library.download("intfloat/e5-small-v2")

    later = open_memory(embedder=E5)
    later.remember(DOCTOR)
    assert later.search("automobile")[0].text == CAR
    assert {commit for commit, _, _ in library.calls} == {FIRST}
    assert open_memory(embedder=later.info().embedder).search("physician")[0].text == DOCTOR
    with pytest.raises(ConfigError, match=f"embedded with .*{FIRST}.*not .*{SECOND}"):
        open_memory(embedder=f"{E5}?revision={SECOND}")
    with pytest.raises(ConfigError, match="embedded with"):
        open_memory(embedder="st:intfloat/e5-small")

    assert later.reindex(E5) == 2
    assert later.info().embedder == f"{E5}?revision={SECOND}&query=query:+&passage=passage:+"
    assert later.search("automobile")[0].text == CAR


def test_a_space_that_recorded_only_the_name_goes_on_without_prompts(open_memory, library):
    open_memory(embedder=ToyEmbedder(E5)).remember(CAR)
    memory = open_memory(embedder=E5)
    memory.remember(DOCTOR)
    assert [memory.search(word)[0].text for word in ("automobile", "physician")] == [CAR, DOCTOR]
    assert {prompt for _, prompt, _ in library.calls} == {None}

    assert memory.reindex(E5) == 2
    assert library.calls[-1][1] == "passage: "


def test_a_reranker_reorders_the_best_results(open_memory, library):
    memory = open_memory(embedder="st:acme/plain")
    memory.add([CAR, "The bus needs very new tyres."])
    assert memory.search("needs tyres")[0].text == CAR
    reranked = open_memory(embedder="st:acme/plain", reranker="any").search("needs tyres")
    assert "bus" in reranked[0].text
    assert reranked == sorted(reranked, key=lambda hit: -hit.score)
