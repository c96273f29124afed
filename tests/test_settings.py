"""How the library reads its environment."""

from graphmem import Memory
from graphmem.settings import Settings


def test_the_environment_is_read_on_opening_and_arguments_outrank_it(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("GRAPHMEM_ACTOR=from-the-file")
    monkeypatch.setenv("GRAPHMEM_ACTOR", "")
    monkeypatch.setenv("GRAPHMEM_SPACE", "team")
    with Memory(":memory:", embedder=False) as memory:
        assert (memory.space, memory.actor) == ("team", None)
    with Memory(":memory:", space="mine", embedder=False) as memory:
        assert memory.space == "mine"


def test_a_wrong_variable_does_not_stop_a_call_that_has_no_use_for_it(monkeypatch):
    monkeypatch.setenv("GRAPHMEM_LLM_TIMEOUT", "soon")
    monkeypatch.setenv("GRAPHMEM_LLM_URL", "nowhere")
    monkeypatch.setenv("GRAPHMEM_LLM_KEY", "not utf-8: \udcff")
    with Memory(":memory:", embedder=False) as memory:
        assert memory.remember("Ada likes tea").text == "Ada likes tea"


def test_settings_show_no_secret(monkeypatch):
    for name in ("GRAPHMEM_LLM_KEY", "GRAPHMEM_EMBEDDER_KEY", "OPENAI_API_KEY", "NEO4J_PASSWORD"):
        monkeypatch.setenv(name, "hunter22")
    for name in ("GRAPHMEM_STORE", "GRAPHMEM_LLM_URL", "GRAPHMEM_EMBEDDER_URL", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, "https://ada:hunter22@localhost")
    assert "hunter22" not in f"{Settings()!r} {Settings()}"
