"""From a fact or a hit to its turn, and from a turn to what was made of it."""

from datetime import timedelta

import pytest

from graphmem import NotFoundError
from tests.support.scripted_model import Proposer, claim
from tests.support.toy_models import ToyEmbedder

TURNS = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "I live in Rome."},
    {"role": "assistant", "content": "Noted."},
    {"role": "user", "content": "I work at Acme.", "speaker": "Ann"},
]


def test_each_passage_has_its_facts_and_refusals_as_the_view_knows_them(open_memory):
    memory = open_memory(llm=(proposer := Proposer()))
    home = claim("The user lives in Rome.", "user|residence|Rome", quote="I live in Rome")
    yacht = claim("The user owns a yacht.", quote="my yacht", turn=3)
    stray = claim("The moon is cheese.", quote="cheese", turn=9)
    receipt = proposer.tell(memory, TURNS, home, yacht, stray, session_id="s")
    before = memory.as_of()
    memory.retract(receipt.added[0].id)

    found = before.passages("s")
    assert [(p.turn, p.text) for p in found] == [(n, t["content"]) for n, t in enumerate(TURNS)]
    assert [p.facts for p in found] == [[], receipt.added, [], []]
    assert [p.rejected for p in found] == [[], [], [], receipt.rejected[:1]]
    assert [r.turn for r in memory.rejected("s")] == [3, None]
    assert [f.status for f in memory.passages("s")[1].facts] == ["retracted"]
    (source,) = memory.why(receipt.added[0].id).sources
    assert (source.id, source.turn) == (found[1].id, 1)
    (hit,) = memory.search("Acme")
    assert (hit.source_id, hit.speaker) == (found[3].id, "Ann")


def test_a_private_session_of_the_same_id_keeps_its_own(open_memory):
    ann, bob = open_memory(actor="ann"), open_memory(actor="bob")
    ann.add("I live in Rome.", session_id="s")
    ann.add("I work at Acme.", session_id="s", visibility="private")
    ann.add("I like tea.", session_id="mine", visibility="private")
    assert [[f.value for f in p.facts] for p in ann.passages("s")] == [["Rome"], ["Acme"]]
    assert [[f.value for f in p.facts] for p in bob.passages("s")] == [["Rome"]]
    with pytest.raises(NotFoundError):
        bob.passages("mine")


def test_a_documents_passages_are_those_of_the_edition_in_force(memory):
    memory.add_document("# Team\n\nAna lives in Porto.\n\nBe kind.", id="d", at="2024-01-01")
    memory.add_document("# Team\n\nBe kind.\n\nAna lives in Ghent.", id="d", at="2024-06-01")
    for view, values in (
        (memory, [[], [], ["Ghent"]]),
        (memory.as_of("2024-03"), [[], ["Porto"], []]),
    ):
        found = view.passages("d")
        assert [p.text for p in found] == [m.content for m in view.session("d").messages]
        assert [[fact.value for fact in p.facts] for p in found] == values


def test_a_session_is_known_by_its_first_words(memory):
    memory.add(TURNS, session_id="short", at="2024-01-01")
    memory.add("Hi\n\nthere " + "🙂" * 200, session_id="long", at="2024-01-02")
    openings = ["I live in Rome.", "Hi there " + "🙂" * 71 + "…"]
    assert [session.opening for session in memory.sessions()] == openings
    assert [memory.session(name).opening for name in ("short", "long")] == openings


def test_a_search_can_leave_out_what_is_unrelated(open_memory):
    memory = open_memory(embedder=ToyEmbedder())
    memory.remember("Ann sold her car."), memory.remember("Bob likes green tea.")
    assert len(memory.search("automobile")) == 2
    assert [h.text for h in memory.search("automobile", relevant_only=True)] == [
        "Ann sold her car."
    ]


def test_why_tells_of_a_retraction_forgetting_and_an_erased_source(memory):
    def marks(fact, view=memory):
        why = view.why(fact.id)
        return why.reason, why.forgotten, why.source_erased

    rome, acme = memory.add("I live in Rome and I work at Acme.", at="2020").added
    (oslo,) = memory.add("I live in Oslo.", at="2021").added
    before = memory.as_of()
    memory.forget(timedelta(0), dry_run=False)
    assert (marks(rome), marks(rome, before)) == ((None, True, False), (None, False, False))
    memory.retract(oslo.id, reason="A joke.")  # Rome holds again, so it is recalled again.
    assert (marks(oslo), marks(rome)) == (("A joke.", False, False), (None, False, False))
    assert marks(oslo, before) == (None, False, False)
    memory.erase(fact_id=rome.id)
    assert marks(acme) == (None, False, True)
    (tea,) = memory.add("I like tea.").added
    memory.add("Forget that I like tea.")
    assert marks(tea) == (None, True, False)
