"""What holds of any history of writes."""

import io
from collections import Counter
from datetime import UTC, timedelta, timezone
from importlib.resources import files
from zoneinfo import ZoneInfo

import pytest

from graphmem import Memory
from tests.support.histories import DAYS, beliefs, day, learnt, play, script

AS_OF = files("graphmem.cypher").joinpath("as_of.cypher").read_text()
TICK = timedelta(microseconds=1)
ZONES = [UTC, ZoneInfo("UTC"), ZoneInfo("Asia/Kolkata"), timezone(timedelta(hours=-8))]


@pytest.mark.parametrize("seed", range(3))
def test_past_answers_never_change_and_one_value_holds_at_a_time(open_memory, seed):
    memory, seen = open_memory(actor="ann"), {}

    def look(step):
        seen[step] = beliefs(memory.as_of(day(DAYS // 2), known_at=learnt(step)))

    play(memory, script(seed, 30), after=look)
    assert len(set(map(tuple, seen.values()))) > 10
    for step, answer in seen.items():
        assert beliefs(memory.as_of(day(DAYS // 2), known_at=learnt(step))) == answer
    for number in range(0, DAYS, 2):
        slots = Counter((f.subject, f.predicate) for f in memory.as_of(day(number)).facts())
        assert all(count == 1 for (_, name), count in slots.items() if name != "hobby")
    assert memory.verify() == []


@pytest.mark.parametrize("seed", range(2))
def test_the_shortcut_for_a_long_slot_gives_the_whole_timeline(memory, seed):
    play(memory, script(seed, 60, long_slot=True))
    assert len(memory.history()) > 20
    assert memory.verify() == []


def test_cypher_and_the_view_agree_on_every_boundary_in_any_zone(memory):
    play(memory, script(7, 30))
    edges = memory.cypher("MATCH (e:Edge {space: $space}) RETURN properties(e) AS e")
    rewritten = [row["e"] for row in edges if row["e"]["expiredAt"].year < 9999]
    assert len(rewritten) >= 5
    corners = [
        (edge[valid] - before, edge[known] - before)
        for edge in rewritten[:5]
        for valid, known in (("validFrom", "recordedAt"), ("validTo", "expiredAt"))
        for before in (timedelta(), TICK)
        if edge[valid].year < 9999
    ]
    verdicts = memory.cypher("MATCH (v:Verdict {space: $space}) RETURN properties(v) AS v")

    def wording(edge, valid, known):
        later = [
            (v["wordsFrom"], v["factId"])
            for v in (row["v"] for row in verdicts)
            if "wordsFrom" in v
            and (v["by"], v["edgeFrom"], v["audience"])
            == (edge["factId"], edge["validFrom"], "team")
            and v["wordsFrom"] <= valid
            and v["recordedAt"] <= known < v["expiredAt"]
        ]
        return max(later)[1] if later else edge["factId"]

    for number, (valid, known) in enumerate(corners):
        expected = sorted(
            wording(row["e"], valid, known)
            for row in edges
            if row["e"]["audience"] == "team"
            and row["e"]["validFrom"] <= valid < row["e"]["validTo"]
            and row["e"]["recordedAt"] <= known < row["e"]["expiredAt"]
        )
        zone = ZONES[number % len(ZONES)]
        times = {"validAt": valid.astimezone(zone), "knownAt": known.astimezone(zone)}
        typed = AS_OF
        for name, time in {"$validAt": valid, "$knownAt": known}.items():
            typed = typed.replace(name, f"datetime('{time:%Y-%m-%dT%H:%M:%S.%f}Z')")
        view = memory.as_of(times["validAt"], known_at=times["knownAt"])
        assert sorted(fact.id for fact in view.facts()) == expected
        assert sorted(row["factId"] for row in memory.cypher(AS_OF, **times)) == expected
        assert sorted(row["factId"] for row in memory.cypher(typed)) == expected


def test_both_stores_agree_and_an_export_crosses_between_them(embedded_folder, neo4j_url, space):
    def answers(memory):
        views = [memory.in_space(memory.space, actor=actor) for actor in ("ann", "bob")]
        return [
            beliefs(v.as_of(day(9), known_at=learnt(n))) for v in views for n in range(0, 40, 3)
        ]

    def moved(source, target):
        source.export(file := io.StringIO(), everything=True)
        return target.import_(io.StringIO(file.getvalue()))

    options = {"space": space, "llm": False, "embedder": False}
    with (
        Memory(":memory:", **options) as embedded,
        Memory(neo4j_url, **options) as neo4j,
    ):
        writes = script(11, 40)
        play(embedded, writes)
        play(twin := neo4j.in_space(f"{space}-twin"), writes)
        assert moved(embedded, neo4j) == [space]
        assert answers(embedded) == answers(twin) == answers(neo4j)
        assert neo4j.verify() == []


@pytest.mark.parametrize("seed", range(2))
def test_erasing_a_fact_gives_the_past_of_a_store_that_never_saw_it(open_memory, space, seed):
    memory, never = open_memory(actor="ann"), open_memory(actor="ann", space=f"{space}-never")
    writes = script(seed, 24)
    named = {v for _, _, arguments in writes for v in arguments.values() if type(v) is int}
    ids = play(memory, writes)
    visible = {fact.id for fact in memory.history()}
    step = next(n for n in ids if n not in named and ids[n] in visible and "text" in writes[n][2])
    play(never, writes, without={step})
    memory.erase(fact_id=ids[step])
    for known in range(24):
        views = (m.as_of(day(9), known_at=learnt(known)) for m in (memory, never))
        assert beliefs(next(views)) == beliefs(next(views))
    assert memory.verify() == []
