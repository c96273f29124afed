"""The generated benchmark of questions that take several hops."""

from collections import Counter

import pytest

import graphmem
from bench.harness import metrics
from bench.harness.data import Evidence
from bench.hops import telling, world
from bench.hops.questions import SHAPES, questions
from bench.hops.world import Link, World

SMALL = World(
    [
        Link("user", "sister", "Ida Moe"),
        Link("Ida Moe", "employer", "Tarn Labs"),
        Link("Olu Ray", "employer", "Tarn Labs"),
        Link("Bo Finch", "employer", "Tarn Labs"),
        Link("Cy Holt", "employer", "Wick Foods"),
    ],
    {Link("Ida Moe", "employer", "Tarn Labs"): Link("Ida Moe", "employer", "Wick Foods")},
)
WHO_ELSE = "who else 3: same employer"


def asked(graph, held_out=False):
    return list(questions(graph, telling.stated(graph, 0).evidence, 0, held_out))


def test_the_world_is_seeded_and_has_hubs_and_changes():
    graph = world.generate(0, 245)

    assert graph == world.generate(0, 245) != world.generate(1, 245)
    links = [*graph.current, *graph.former.values()]
    assert (
        1400 < len({frozenset((link.subject, link.value)) for link in links}) == len(links) < 1600
    )
    assert len(graph.former) > 50
    assert Counter((link.subject, link.predicate) for link in links)["user", "likes"] == 300
    assert max(Counter(link.value for link in links if link.predicate == "employer").values()) > 25


def test_both_halves_ask_the_same_cases_in_different_words():
    graph = world.generate(0, 245)
    development, held_out = asked(graph), asked(graph, held_out=True)

    assert {question.type for question in development} == set(SHAPES)
    assert [q.evidence for q in development] == [q.evidence for q in held_out]
    shared = len({q.text for q in development} & {q.text for q in held_out})
    assert shared == 0


def test_who_else_needs_every_chain_that_holds_now():
    question = next(question for question in asked(SMALL) if question.type == WHO_ELSE)

    assert (question.text, question.answer) == (
        "Who else works where my sister does?",
        "Olu Ray, Bo Finch",
    )
    assert [item.text for item in question.evidence] == [
        "The user's sister is Ida Moe.",
        "Ida Moe works at Tarn Labs.",
        "Olu Ray works at Tarn Labs.",
        "Bo Finch works at Tarn Labs.",
    ]


@pytest.mark.parametrize("mode", ["stated", "said"])
def test_runs_in_each_mode(scored, monkeypatch, mode):
    monkeypatch.setattr(world, "generate", lambda *_: SMALL)
    result = scored("hops", "--mode", mode, "--types", WHO_ELSE)

    assert result["file"] == f"6 facts {mode}, seed 0, development wordings"
    assert list(result["metrics"]["graphmem"]) == ["all", WHO_ELSE]
    row = result["rows"][0]
    assert "Ida Moe" in row["context"]
    assert row["scores"]["graphmem"]["delivered@600"] == (not row["missing"])
    assert row["scores"]["bm25"]["delivered@600"] == 1


def test_a_link_counts_by_its_fact_or_its_sentence(memory):
    memory.remember("Ida Moe works at Tarn Labs.")
    context = memory.context("Ida Moe")
    by_fact = Evidence("Ida Moe has joined Tarn Labs.", None, ("Ida Moe", "Tarn Labs"))
    other = Evidence("Ida Moe has joined Tarn Lab.", None, ("Ida Moe", "Tarn Lab"))

    assert metrics.missing([by_fact, other], context) == [other.text]
    quoted = graphmem.Context(text=f"user: {other.text}", tokens=12)
    assert metrics.missing([by_fact, other], quoted) == [by_fact.text]
