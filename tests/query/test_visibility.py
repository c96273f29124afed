"""A private fact is its author's alone, on every path, and changes nothing for anyone else."""

import io
from datetime import timedelta

import pytest

from graphmem import InputError, NotFoundError
from tests.support.twin_worlds import Listener, World, script

SECRET = "Zanzibar"


@pytest.fixture
def extractor():
    return Listener()


@pytest.fixture
def ada(open_memory, extractor):
    return open_memory(actor="ada", llm=extractor)


@pytest.fixture
def bo(ada):
    return ada.in_space(ada.space, actor="bo")


def home(memory, city, subject="Al", **options):
    triple = {"subject": subject, "predicate": "residence", "value": city}
    return memory.remember(f"{subject} lives in {city}.", **triple, **options)


def values(facts):
    return [fact.value for fact in facts]


def exported(memory):
    stream = io.StringIO()
    memory.export(stream)
    return stream.getvalue()


def test_a_secret_reaches_its_author_on_every_path_and_nobody_else_on_any(ada, bo, open_memory):
    oslo = home(ada, "Oslo", subject="user", at="2020")
    ada.snapshot("start")
    private = {"visibility": "private"}
    ada.add(f"I live in {SECRET}.", session_id="diary", **private)
    ada.add(f"Reject this: {SECRET}", session_id="diary", **private)
    checks = [{"question": SECRET, "must_include": [SECRET]}]
    ada.remember(f"Pack for {SECRET}.", kind="handoff", subject=SECRET, checks=checks, **private)
    paths = {
        "facts": lambda m: m.facts(),
        "history": lambda m: m.history("user", "residence"),
        "value": lambda m: m.facts(value=SECRET),
        "entities": lambda m: m.entities(),
        "neighbours": lambda m: m.neighbours("user"),
        "paths": lambda m: m.paths("user", SECRET),
        "sessions": lambda m: [m.session(session.id) for session in m.sessions()],
        "why": lambda m: m.why(oslo.id),
        "search": lambda m: m.search(f"live {SECRET}", history=True),
        "context": lambda m: m.context(f"Where do I live? {SECRET} handoff", history=True),
        "conversation": lambda m: m.context("hello", session_id="diary"),
        "profile": lambda m: m.profile(),
        "briefing": lambda m: m.briefing(),
        "diff": lambda m: m.diff("start"),
        "check": lambda m: m.check(),
        "rejected": lambda m: m.rejected(),
        "graph": lambda m: m.to_networkx().nodes(data=True),
        "export": exported,
        "erase": lambda m: m.erase(everything=True, dry_run=True),
    }
    nobody = open_memory()
    for name, read in paths.items():
        assert SECRET in repr(read(ada)), name
        assert SECRET not in repr(read(bo)) + repr(read(nobody)), name
    assert bo.facts() == [oslo]
    assert [revision.operation for revision in bo.log()] == ["snapshot", "remember"]


def test_team_means_the_members_of_this_space(ada):
    fact = home(ada, "Oslo")
    elsewhere = ada.in_space(f"{ada.space}-other")
    assert elsewhere.facts() == elsewhere.search("Oslo") == []
    with pytest.raises(NotFoundError):
        elsewhere.why(fact.id)


def test_a_private_write_needs_an_author(open_memory):
    nobody = open_memory()
    for write in nobody.add, nobody.remember:
        with pytest.raises(InputError, match="name an actor"):
            write("A secret.", visibility="private")


def test_anothers_private_id_is_as_good_as_no_id(ada, bo):
    fact = ada.remember("A secret.", kind="handoff", visibility="private")
    attempts = [bo.end, bo.retract, bo.why, bo.take, bo.promote, bo.ablate, bo.restore]
    attempts += [lambda i: bo.promote(i, space=f"{bo.space}-other"), lambda i: bo.erase(fact_id=i)]
    attempts += [
        lambda i, link=link: bo.remember("Mine.", **{link: i})
        for link in ("supersedes", "corrects", "extends", "derives")
    ]
    for attempt in attempts:
        messages = set()
        for fact_id in fact.id, "0" * len(fact.id):
            with pytest.raises(NotFoundError) as refusal:
                attempt(fact_id)
            messages.add(str(refusal.value).replace(fact_id, "ID"))
        assert len(messages) == 1
    assert ada.facts() == [fact]


def test_a_private_value_replaces_the_teams_for_its_author_alone(ada, bo):
    home(ada, "Oslo", at="2020")
    home(ada, SECRET, at="2021", visibility="private")
    assert (values(ada.facts()), values(bo.facts())) == ([SECRET], ["Oslo"])
    assert bo.facts()[0].valid_to is None
    home(bo, "Rome", at="2022")
    assert values(ada.history("Al")) == ["Oslo", SECRET, "Rome"]
    assert values(bo.history("Al")) == ["Oslo", "Rome"]


def test_what_rests_on_a_private_fact_is_private(ada, bo):
    secret, shared = home(ada, SECRET, visibility="private"), ada.remember("It is winter.")
    leaning = [
        ada.remember("Al is warm.", derives=[shared.id, secret.id], visibility="team"),
        ada.remember("Near the beach.", extends=secret.id),
        ada.remember("Al lives on Pemba.", value="Pemba", supersedes=secret.id),
    ]
    assert {fact.visibility for fact in leaning} == {"private"}
    assert bo.facts() == [shared]


def test_a_team_fact_does_not_give_away_the_private_one_it_replaces(ada, bo):
    secret = home(ada, SECRET, at="2020", visibility="private")
    shared = ada.remember(
        "Al lives in Rome.", value="Rome", supersedes=secret.id, visibility="team"
    )
    assert values(bo.history()) == ["Rome"]
    assert bo.why(shared.id).replaced == []
    assert values(ada.why(shared.id).replaced) == [SECRET]
    assert SECRET not in exported(bo)


def test_closing_and_forgetting_private_facts_is_private(ada, bo):
    private = {"visibility": "private"}
    ada.end(ada.take(ada.remember("A task.", kind="handoff", **private).id).id, outcome=SECRET)
    ada.retract(ada.promote(ada.remember("A lesson.", kind="lesson", **private).id).id)
    assert bo.forget(timedelta(), dry_run=False) == []
    assert ada.forget(timedelta(), dry_run=False)
    assert bo.restore() == []
    assert ada.restore()
    assert bo.log() == bo.history() == []


def test_a_private_lesson_stays_private_in_another_space(ada, bo):
    other = f"{ada.space}-other"
    ada.promote(ada.remember("A lesson.", kind="lesson", visibility="private").id, space=other)
    assert len(ada.in_space(other).facts()) == 1
    assert bo.in_space(other).facts() == bo.in_space(other).log() == []


def test_a_snapshots_note_counts_only_the_teams_work(ada):
    ada.remember("A task.", kind="handoff", visibility="private")
    ada.add("I live in Oslo.", visibility="private", wait=False)
    snapshot = ada.snapshot("now")
    assert (snapshot.open_items, snapshot.pending_sessions) == (0, 0)


def test_a_private_alias_or_entity_is_its_authors(ada, bo):
    home(bo, "Oslo")
    ada.add(f"Al, also called {SECRET}, is kind.", visibility="private")
    ada.remember("Vesper is a spy.", subject="Vesper", visibility="private")
    assert values(ada.facts(SECRET, "residence")) == ["Oslo"]
    assert bo.facts(SECRET) == []
    with pytest.raises(NotFoundError):
        bo.merge("Vesper", "Al")
    assert home(bo, "Rome", subject="VESPER").subject == "VESPER"


def test_a_private_cardinality_is_its_authors(ada, bo):
    def own(memory, pet, **options):
        memory.remember(f"Al has {pet}.", subject="Al", predicate="mascot", value=pet, **options)

    own(ada, "a newt", many=True, visibility="private")
    own(bo, "a cat")
    own(bo, "a dog")
    assert values(bo.facts()) == ["a dog"]


def test_two_authors_may_use_one_session_id_or_key(ada, bo):
    ada.add(f"I live in {SECRET}.", session_id="s", visibility="private", key="k")
    receipt = bo.add("I live in Oslo.", session_id="s", visibility="private", key="k")
    assert (receipt.turns, values(receipt.added), receipt.replaced) == (1, ["Oslo"], [])
    assert bo.add(f"I live in {SECRET}.", session_id="s", at="2019").turns == 1
    bo.erase(session_id="s")
    assert values(ada.facts()) == [SECRET]
    first, second = (memory.remember(memory.actor, key="note") for memory in (ada, bo))
    assert (first.text, second.text) == ("ada", "bo")


def test_an_extractor_is_told_only_what_the_sessions_whole_audience_may_read(ada, bo, extractor):
    ada.add(f"I live in {SECRET}.", session_id="s", visibility="private")
    ada.remember("A habit.", subject=SECRET, predicate=SECRET, value="yes", visibility="private")
    for memory, visibility in (ada, "private"), (ada, "team"), (bo, "team"), (bo, "private"):
        memory.add("Guess where I live, and my habit.", session_id="s", visibility=visibility)
        told = SECRET.lower() in repr(extractor.requests[-1]).lower()
        assert told == (memory is ada and visibility == "private")


def test_flushing_reports_nothing_of_anothers_private_session(ada, bo):
    ada.add(f"I live in {SECRET}.", session_id=SECRET, visibility="private", wait=False)
    assert SECRET not in repr(bo.flush()) + repr(bo.reextract())
    ada.flush()
    assert (values(ada.facts()), bo.facts()) == ([SECRET], [])


@pytest.mark.parametrize("seed", range(2))
def test_a_reader_sees_the_same_whether_or_not_others_have_secrets(open_memory, space, seed):
    steps = script(seed, length=45)
    noisy = World(open_memory, f"{space}-noisy").play(steps)
    quiet = World(open_memory, f"{space}-quiet").play([step for step in steps if not step.hidden])
    assert noisy.seen_by("ada") != quiet.seen_by("ada")
    assert noisy.witnessed() == quiet.witnessed()
    for reader in "bo", None:
        with_secrets, without = noisy.seen_by(reader), quiet.seen_by(reader)
        for path in with_secrets:
            assert with_secrets[path] == without[path], path
