"""What a new process imports."""

import subprocess
import sys
import threading

from graphmem import Memory
from graphmem.store.postponing import postponed

NOT_FOR_FACTS = {
    *("numpy", "onnxruntime", "huggingface_hub", "openai", "neo4j", "networkx", "dateparser"),
    *("fastapi", "prompt_toolkit", "rich.markdown"),
    *("graphmem.search", "graphmem.serve", "graphmem.temporal.phrases", "graphmem.ingest.offline"),
    *("graphmem.ingest.pipeline", "graphmem.cli.add", "graphmem.cli.doctor"),
}
SCRIPT = """
import sys, graphmem
assert [name for name in sys.modules if name.startswith(("graphmem.", "pydantic"))] == []
from graphmem.cli import main
assert main() == 0
print(*sys.modules)
"""


def test_facts_imports_only_what_it_needs(embedded_folder, space):
    with Memory(embedded_folder, space=space, llm=False, embedder=False) as memory:
        memory.remember("Tea is served.")
    command = [sys.executable, "-c", SCRIPT, "facts", "--store", embedded_folder, "--space", space]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Tea is served." in printed and "graphmem.cli.reads" in printed.split()
    assert NOT_FOR_FACTS.intersection(printed.split()) == set()


def test_a_postponed_module_is_loaded_when_it_is_used(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    monkeypatch.setattr(threading, "active_count", lambda: 1)
    with postponed("colorsys"):
        import colorsys
    assert "colorsys" not in sys.modules
    assert colorsys.rgb_to_hsv is sys.modules["colorsys"].rgb_to_hsv
