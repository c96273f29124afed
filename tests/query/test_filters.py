"""What `where` keeps, and the metadata that hits carry."""

import io
from datetime import date

import pytest

from graphmem import InputError

NOTES = {
    "a": {"n": 1, "tags": ["hr", "eu"], "day": "2024-01-05"},
    "b": {"n": 2.5, "tags": "hr", "day": "2024-03-01"},
    "c": {"n": "3", "tags": []},
    "d": {"n": True, "tags": None},
    "e": {"n": [0, 7]},
}
KEPT = [
    ({}, "abcde"),
    ({"n": 1.0}, "ad"),
    ({"n": True}, "ad"),
    ({"n": {"$eq": 7}}, "e"),
    ({"n": {"$ne": 1}}, "bce"),
    ({"n": {"$gt": 1}}, "be"),
    ({"n": {"$gte": 1, "$lt": 2.5}}, "ade"),
    ({"n": {"$lte": "9"}}, "c"),
    ({"n": {"$in": [1, "3"]}}, "acd"),
    ({"n": {"$in": []}}, ""),
    ({"day": {"$gte": "2024-02"}}, "b"),
    ({"tags": "hr"}, "ab"),
    ({"tags": "hr", "n": {"$lt": 2}}, "a"),
    ({"tags": {"$ne": "hr"}}, "cde"),
    ({"tags": {"$in": ["eu", None]}}, "ad"),
    ({"tags": {"$nin": ["eu", None]}}, "bce"),
    ({"tags": {"$all": ["eu", "hr"]}}, "a"),
    ({"tags": ["hr", "eu"]}, "a"),
    ({"tags": ["eu", "hr"]}, ""),
    ({"tags": {"$ne": []}}, "abde"),
    ({"tags": None}, "d"),
    ({"tags": {"$ne": None}}, "abce"),
]


def test_every_read_keeps_the_same(memory):
    for name, metadata in NOTES.items():
        memory.remember(f"Note {name}", metadata=metadata)
    for where, kept in KEPT:
        hits = memory.search("note", where=where), memory.context("note", where=where).hits
        for found in memory.facts(where=where), *hits:
            assert {x.text[-1]: x.metadata for x in found} == {k: NOTES[k] for k in kept}, where


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({"n": {"$regex": "a"}}, r"no operator '\$regex'"),
        ({"n": {"$gt": 1, "m": 2}}, "no operator 'm'"),
        ({"n": {"$in": "abc"}}, "takes a list"),
        ({"n": {"$gt": None}}, "a number or a string"),
        ({"n": {"$gt": date(2024, 1, 1)}}, "must map strings to"),
        ({"n": {"m": 1}}, "must map strings to"),
        ({"n": {}}, "must map strings to"),
        ({"$or": [{"n": 1}]}, r"\$or is no key"),
        ("n=1", "must be a mapping"),
    ],
)
def test_a_bad_filter_is_refused_though_the_space_is_empty(memory, where, cause):
    for read in memory.facts, memory.search, memory.context:
        with pytest.raises(InputError, match=f"^where.*{cause}"):
            read("note", where=where)


def test_passages_facts_and_briefings_carry_their_metadata(memory):
    cited = {"url": "https://example.com/a", "tags": ["hr"]}
    memory.add(["I live in Oslo.", "Holidays carry over until spring."], metadata=cited)
    memory.remember("Use tabs.", kind="decision", metadata=cited)
    hits = memory.search("Oslo holidays", where={"tags": "hr"})
    assert {hit.fact is None for hit in hits} == {True, False}
    assert [hit.metadata for hit in hits + memory.briefing().hits] == [cited] * 3
    assert memory.sessions()[0].metadata == cited


def test_erasure_and_redaction_reach_into_lists(memory):
    metadata = {"people": ["Ben", "to:\nAnn"], "password": ["hunter22"]}
    memory.add("I live in Oslo.", metadata=metadata)
    memory.erase(entity="Ann")
    (fact,) = memory.facts(where={"people": "Ben"})
    assert fact.metadata == {"people": ["Ben", "[erased]"], "password": ["[REDACTED]"]}
    memory.export(export := io.StringIO())
    assert "Ann" not in export.getvalue() and "hunter22" not in export.getvalue()
