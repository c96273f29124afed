"""Search gives the same answers whatever range a model's cosines lie in."""

import numpy as np
import pytest

from graphmem import ModelError
from graphmem.providers import embedders
from tests.support.machine import missing


class Squeezed:
    """The default model, with its cosines moved up to lie between `lowest` and 1."""

    def __init__(self, lowest):
        self.name, self._lowest = f"squeezed-{lowest}", lowest

    def embed(self, texts):
        try:
            vectors = embedders.load(embedders.DEFAULT).embed(texts) * (1 - self._lowest) ** 0.5
        except ModelError as error:
            missing(f"The default embedder. {error}")
        # The blank text lacks half of what all the others share, as with real models.
        shared = np.full((len(texts), 400), (self._lowest / 400) ** 0.5)
        shared[[not text.strip() for text in texts], :200] = 0
        return np.hstack([vectors, shared])


@pytest.fixture(params=[0.4, 0.75])
def squeezed(request, open_memory):
    return open_memory(embedder=Squeezed(request.param))


def test_a_context_holds_only_what_is_related(squeezed):
    squeezed.add(["The car needs new tyres.", "The doctor rang twice.", "The soup was too salty."])
    assert [hit.text for hit in squeezed.context("vehicle maintenance").hits] == [
        "The car needs new tyres."
    ]
    assert "Nothing relevant is known" in str(squeezed.context("Who wrote Middlemarch?"))
    scores = [hit.score for hit in squeezed.search("Who wrote Middlemarch?")]
    assert 0 < scores[-1] < scores[0] < 0.4


def test_the_walk_takes_only_steps_that_are_asked_for(squeezed):
    for subject, predicate, value in [
        ("user", "manager", "Ines"),
        ("user", "dentist", "Olaf"),
        ("Ines", "residence", "Porto"),
        ("Olaf", "residence", "Bergen"),
    ]:
        text = f"The {predicate} of {subject} is {value}."
        squeezed.remember(text, subject=subject, predicate=predicate, value=value)
    chains = [hit for hit in squeezed.search("Where does my boss live?") if hit.path]
    assert [[fact.value for fact in (*hit.path, hit.fact)] for hit in chains] == [["Ines", "Porto"]]
    assert not any(hit.path for hit in squeezed.search("Where is my passport kept?"))
