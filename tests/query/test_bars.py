"""The page's feed."""

import shutil

from graphmem import Memory
from graphmem.query import bars


def lives(memory, city, year):
    memory.remember(f"In {city}.", subject="Ana", predicate="residence", value=city, at=str(year))


def test_a_bar_is_sent_again_only_if_it_has_expired_since_it_was_sent(memory, monkeypatch):
    monkeypatch.setattr(bars, "_FIRST_REVISIONS", 1)
    lives(memory, "Rome", 2020), lives(memory, "Oslo", 2021)
    first = memory.page_feed()
    lives(memory, "Lima", 2019), lives(memory, "Bern", 2022)
    second = memory.page_feed(first["cursor"])
    assert (first["more"], second["more"]) == (True, False)
    assert {bar["id"] for bar in first["bars"]}.isdisjoint(bar["id"] for bar in second["bars"])

    lives(memory, "Cairo", 2023)
    third = memory.page_feed(second["cursor"])
    (bern,) = [bar for bar in third["bars"] if bar["id"] in {b["id"] for b in second["bars"]}]
    assert bern["value"] == "Bern" and "expiredAt" in bern
    assert memory.page_feed(third["cursor"])["bars"] == []
    for cursor in "nonsense", "9.9.f", "1." + "9" * 5000 + ".f":
        assert memory.page_feed(cursor)["after"] == 0


def test_it_starts_over_when_a_restored_store_has_gone_another_way(tmp_path):
    def opened(name):
        return Memory(tmp_path / name, llm=False, embedder=False)

    with opened("store") as memory:
        lives(memory, "Rome", 2020)
    shutil.copytree(tmp_path / "store", tmp_path / "backup")
    with opened("store") as memory:
        lives(memory, "Oslo", 2021)
        cursor = memory.page_feed()["cursor"]
    with opened("backup") as memory:
        for city in "Lima", "Bern", None:  # Behind the cursor, level with it, and past it.
            answer = memory.page_feed(cursor)
            assert answer["after"] == 0 and "Oslo" not in str(answer)
            city and lives(memory, city, 2022)
