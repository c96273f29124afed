"""The optimised copy of the default model is only a cache."""

import os

import numpy as np

from graphmem.providers.minilm import MiniLM
from tests.providers.test_embedders import minilm  # noqa: F401


def test_a_copy_gives_the_same_vectors_new_reused_damaged_or_impossible(
    minilm,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    def assert_same():
        assert np.allclose(MiniLM().embed(["A red car."]), expected, atol=1e-6)

    expected = minilm.embed(["A red car."])
    monkeypatch.setenv("GRAPHMEM_CACHE", str(tmp_path))
    assert_same()
    (weights,) = tmp_path.glob("models/*/weights")
    made = weights.stat()
    assert_same()
    assert weights.stat().st_mtime_ns == made.st_mtime_ns
    os.truncate(weights, made.st_size // 2)
    assert_same()
    assert weights.stat().st_size == made.st_size
    monkeypatch.setenv("GRAPHMEM_CACHE", str(weights))
    assert_same()
