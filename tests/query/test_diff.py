"""A diff reads only what changed, and says what a comparison of the two whole views would."""

import random

import pytest

from graphmem.query import diff
from graphmem.store.head import BEGINNING
from graphmem.temporal.claims import FOREVER
from tests.support.histories import DAYS, day, learnt, play, script

STEPS = 40


@pytest.mark.parametrize("seed", range(2))
def test_it_equals_the_comparison_of_whole_views(memory, monkeypatch, seed):
    play(memory, script(seed, STEPS))
    draw, pairs, span = random.Random(seed), [], diff._span
    for _ in range(25):
        reader = memory.in_space(memory.space, actor=draw.choice(["ann", "bob"]))
        valid, known = draw.randrange(DAYS), draw.randrange(STEPS)
        moved = valid + draw.choice([0, 0, 1, 5, -3]), known + draw.choice([0, 1, 1, 6, -4])
        views = [reader.as_of(day(v), known_at=learnt(k)) for v, k in ((valid, known), moved)]
        pairs.append((reader, *views))
    found = [reader.diff(a, b) for reader, a, b in pairs]
    monkeypatch.setattr(diff, "_changed", lambda *_: None)
    monkeypatch.setattr(diff, "_span", lambda scope, *_: span(scope, BEGINNING, FOREVER))
    assert found == [reader.diff(a, b) for reader, a, b in pairs]
    assert any(change.replaced for change in found)


def test_it_reads_no_row_from_outside_its_window(memory, monkeypatch):
    def rows_read():
        rows, read = [], store.read
        with monkeypatch.context() as patch:
            patch.setattr(store, "read", lambda *a, **k: rows.append(read(*a, **k)) or rows[-1])
            assert [fact.text for fact in memory.diff(day(10), day(20)).added] == ["In the window."]
        return sum(map(len, rows))

    store = memory._engine.store
    memory.remember("Before the window.", at=day(1), recorded_at=day(1))
    memory.remember("In the window.", valid_from=day(15), at=day(1), recorded_at=day(2))
    before = rows_read()
    for n in range(3):
        wrong = memory.remember(f"Wrong {n}.", at=day(1), recorded_at=day(3 + 2 * n))
        memory.remember(f"Right {n}.", corrects=wrong.id, at=day(2), recorded_at=day(4 + 2 * n))
    assert rows_read() == before
