"""`remember_many` gives what `remember` gives, one row at a time."""

import random

import pytest

from graphmem import ConflictError, InputError, NotFoundError
from graphmem.ingest import statement_rows
from tests.support.toy_models import ToyEmbedder


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(statement_rows, "_ROWS_A_REVISION", 8)


def triple(subject, predicate, value, **more):
    text = f"{subject} {predicate} {value}."
    return {"text": text, "subject": subject, "predicate": predicate, "value": value, **more}


def story(memory):
    def day(when):
        return when and when.year < 2025 and when.date()

    facts = memory.history()
    told = [(f.text, f.status, f.visibility, day(f.valid_from), day(f.valid_to)) for f in facts]
    return told, memory.entities()


@pytest.mark.parametrize("seed", range(3))
def test_the_timeline_is_that_of_one_by_one(memory, seed):
    rng = random.Random(seed)
    rare = [{"many": True}, {"many": False}, {"value_type": "place"}, {"valid_from": "2999"}]
    rare += [{"visibility": "private"}] * (seed % 2)
    rare += [{"subject_type": "person"}, {"subject_type": "place"}, {"kind": "event"}]
    rows = [
        triple(
            rng.choice(["Ana", "Jordan"]),
            rng.choice(["mood", "residence", "likes", "dislikes"]),
            rng.choice(["a", "b", "Ana"]),
            at=rng.choice([None, "2024-01", "2024-02"]),
            **rng.choice(rare + [{}] * 14),
        )
        for _ in range(30)
    ]
    one, many = (memory.in_space(memory.space + end, actor="ana") for end in ("", "-many"))
    for row in rows:
        one.remember(**row)
    facts = many.remember_many(iter(rows))
    assert [fact.text for fact in facts] == [row["text"] for row in rows]
    assert facts == [many.why(fact.id).fact for fact in facts]
    assert story(many) == story(one)
    assert len(many.log()) < 20 and many.verify() == []


def test_the_first_row_to_name_an_entity_spells_it(memory):
    rows = [triple("Oslo", "size", "small"), triple("Ana", "residence", "oslo", value_type="place")]
    memory.remember_many(rows)
    assert {(e.name, e.type) for e in memory.entities()} == {("Oslo", "place"), ("Ana", None)}


def test_rows_may_refer_to_stored_facts_and_keep_their_privacy(memory):
    ana = memory.in_space(memory.space, actor="ana")
    secret = ana.remember("Ana is ill.", visibility="private")
    home = ana.remember(**triple("Ana", "residence", "Oslo"))
    rows = [
        {"text": "Ana lives in Rome.", "value": "Rome", "corrects": home.id},
        {"text": "Ana rests.", "derives": secret.id},
        {"text": "The password is hunter22.", "metadata": {"tags": ["a"]}},
    ]
    assert [fact.visibility for fact in ana.remember_many(rows)] == ["team", "private", "team"]
    assert [f.text for f in memory.facts()] == ["Ana lives in Rome.", "The password is [REDACTED]."]


@pytest.mark.parametrize(
    ("bad", "error", "cause"),
    [
        ("text", InputError, "a row maps"),
        ({}, InputError, "text is missing"),
        ({"text": "a", "subjct": "b"}, InputError, "`remember` has no argument 'subjct'"),
        ({"text": "a", "at": "soon"}, InputError, "at"),
        ({"text": "a", "many": "false"}, InputError, "many"),
        ({"text": "a", "event_date": [{"start": "2024"}]}, InputError, "event_date"),
        ({"text": "a", "value": "b"}, InputError, "a triple needs"),
        ({"text": "a", "valid_to": "2001"}, InputError, "the interval is reversed"),
        ({"text": "a", "visibility": "private"}, InputError, "a private write"),
        ({"text": "a", "supersedes": "x"}, NotFoundError, "no fact"),
        ({"text": "a", "recorded_at": "2001"}, InputError, "recorded_at"),
        ({"text": "a", "key": "k"}, ConflictError, "an earlier row"),
    ],
)
def test_a_bad_row_is_named_before_anything_is_written(memory, bad, error, cause):
    rows = [{"text": "Keyed.", "key": "k"}, *({"text": f"Note {n}."} for n in range(10)), bad]
    with pytest.raises(error, match=f"^row 12: {cause}"):
        memory.remember_many(rows)
    assert memory.log() == [] and memory.space not in memory.spaces()


def test_a_rows_key_and_system_time_are_as_in_remember(memory):
    rows = [{"text": f"Note {n}.", "key": f"k{n}", "recorded_at": f"202{n}"} for n in range(3)]
    first = memory.remember(**rows[0])
    facts = memory.remember_many(rows)
    assert [fact.recorded_at.year for fact in facts] == [2020, 2021, 2022]
    assert (facts[0], facts[2]) == (first, memory.remember(**rows[2]))
    assert memory.remember_many([]) == []


def test_a_keyed_call_embeds_in_batches_and_goes_on_after_an_interruption(open_memory):
    class Interrupted(ToyEmbedder):
        def embed(self, texts):
            sizes.append(len(texts))
            if len(sizes) == 2:
                raise KeyboardInterrupt
            return super().embed(texts)

    sizes, memory = [], open_memory(embedder=Interrupted())
    rows = [{"text": f"Note {n}."} for n in range(20)]
    with pytest.raises(KeyboardInterrupt):
        memory.remember_many(rows, key="load")
    assert len(memory.facts()) == 8
    assert memory.remember_many(rows, key="load") == memory.facts()
    assert sizes[-2:] == [8, 4] and len(memory.log()) == 3
    with pytest.raises(ConflictError, match="load"):
        memory.remember_many([*rows, {"text": "More."}], key="load")
