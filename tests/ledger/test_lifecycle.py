"""Kinds of fact, and how they are replaced, expired, ended, taken and promoted."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest

from graphmem import Alternative, ConflictError, InputError, NotFoundError

TEAM_KINDS = "observation reasoning decision debate hazard lesson constraint objective handoff"


@pytest.fixture
def memory(open_memory):
    return open_memory(actor="ada")


def acting(memory, actor):
    return memory.in_space(memory.space, actor=actor)


def texts(facts):
    return [fact.text for fact in facts]


def test_every_kind_keeps_its_author_importance_and_confidence(memory):
    for kind in TEAM_KINDS.split():
        memory.remember(f"One {kind}.", kind=kind, importance=0.9, confidence=0.7)
    for kind in TEAM_KINDS.split():
        (fact,) = acting(memory, "bo").facts(kind=kind)
        assert (fact.text, fact.author) == (f"One {kind}.", "ada")
        assert (fact.importance, fact.confidence) == (0.9, 0.7)


@pytest.mark.parametrize(
    "bad",
    [{"kind": "rumour"}, {"importance": 2}, {"confidence": -1}, {"alternatives": [{"why": "x"}]}],
)
def test_a_bad_detail_is_refused_by_name_and_nothing_is_written(memory, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        memory.remember("Something.", **bad)
    assert memory.log() == []


def test_a_decision_carries_its_reasons_into_a_context(memory):
    memory.remember(
        "Orders are stored in Postgres.",
        kind="decision",
        rationale="Refunds need transactions",
        alternatives={"MongoDB": "no joins", "CSV": None},
        if_forgotten="A second database creeps in",
    )
    (fact,) = memory.facts(kind="decision")
    assert fact.alternatives == [
        Alternative(option="MongoDB", reason="no joins"),
        Alternative(option="CSV"),
    ]
    context = str(memory.context("Where are orders stored?"))
    for part in fact.rationale, fact.if_forgotten, "MongoDB (rejected: no joins)", "CSV (rejected)":
        assert part in context


def test_a_rejected_option_is_found_by_its_name_and_never_stands_unmarked(memory):
    memory.remember("We chose Postgres over MongoDB.", kind="decision", alternatives=["MongoDB"])
    memory.remember("Events go through Kafka.", kind="decision", alternatives=["RabbitMQ"])
    for option in "MongoDB", "RabbitMQ":
        context = str(memory.context(f"Should I add {option}?"))
        assert context.count(option) == context.count(f"{option} (rejected") > 0


def test_the_plain_forms_are_extracted_offline(memory):
    memory.add("We decided to use Kafka for billing events.")
    memory.add("We rejected RabbitMQ because it cannot replay.")
    memory.add("Never deploy on a Friday.")
    decisions = memory.facts(kind="decision")
    assert any("Kafka" in fact.text for fact in decisions)
    (rejected,) = [option for fact in decisions for option in fact.alternatives]
    assert rejected.option == "RabbitMQ"
    assert "replay" in rejected.reason
    assert "Friday" in memory.facts(kind="constraint")[0].text


def test_supersedes_replaces_and_inherits_the_kind(memory):
    old = memory.remember("Builds run on Jenkins.", kind="decision", at="2024-01-01")
    new = memory.remember("Builds run on Buildkite.", supersedes=old.id, at="2024-03-01")
    assert memory.facts(kind="decision") == [new]
    assert texts(memory.as_of("2024-02-01").facts()) == [old.text]
    assert texts(memory.why(old.id).replaced_by) == [new.text]
    assert "Jenkins" not in str(memory.context("Where do builds run?"))


def test_superseding_a_version_already_replaced_leaves_one_in_force(memory):
    first = memory.remember("The limit is 10.", kind="constraint")
    memory.remember("The limit is 20.", supersedes=first.id)
    acting(memory, "bo").remember("The limit is 30.", supersedes=first.id)
    assert texts(memory.facts()) == ["The limit is 30."]


def test_valid_to_expires_at_that_instant(memory):
    memory.remember("Releases are frozen.", kind="constraint", at="2024-01-01", valid_to="2024-02")
    edge = datetime(2024, 2, 1, tzinfo=UTC)
    assert len(memory.as_of(edge - timedelta(microseconds=1)).facts()) == 1
    assert memory.as_of(edge).facts() == []
    assert memory.context("Are releases frozen?").hits == []


def test_a_word_like_change_does_not_bring_an_expired_rule_back(memory):
    ban = "Price change ban: only SKU-9 may be repriced."
    memory.remember(ban, kind="constraint", at="2020-01-01", valid_to="2020-02-01")
    assert "SKU-9" not in str(memory.context("Is a price change ban in force today?"))


@pytest.mark.parametrize("kind", ["hazard", "debate", "handoff"])
def test_end_closes_with_an_outcome(memory, kind):
    fact = memory.remember("The index is half built.", kind=kind, at="2024-01-01")
    closed = acting(memory, "bo").end(fact.id, at="2024-01-05", outcome="Rebuilt")
    assert (closed.id, closed.status, closed.outcome) == (fact.id, "ended", "Rebuilt")
    assert closed.valid_to == datetime(2024, 1, 5, tzinfo=UTC)
    assert memory.facts() == []
    assert memory.history() == [closed]
    assert texts(memory.as_of("2024-01-03").facts()) == [fact.text]
    assert "Rebuilt" in str(memory.context("index", history=True))
    with pytest.raises(ConflictError, match="already ended"):
        memory.end(fact.id)


def test_end_refuses_what_makes_no_sense(memory):
    fact = memory.remember("The disk is full.", kind="hazard", at="2024-06-01")
    with pytest.raises(InputError, match="reversed"):
        memory.end(fact.id, at="2024-01-01")
    with pytest.raises(NotFoundError):
        memory.end("no-such-id")
    with pytest.raises(NotFoundError):
        memory.in_space(f"{memory.space}-other").end(fact.id)
    assert memory.facts() == [fact]


def test_a_taken_handoff_stays_open_until_it_is_ended_by_either_id(memory):
    bo = acting(memory, "bo")
    for by_first_id in True, False:
        handoff = memory.remember("Finish the backfill.", kind="handoff")
        taken = bo.take(handoff.id)
        assert (taken.taken_by, taken.author, taken.status) == ("bo", "ada", "current")
        assert memory.facts(kind="handoff") == [taken]
        assert bo.take(handoff.id) == taken
        assert bo.end(handoff.id if by_first_id else taken.id, outcome="Done").outcome == "Done"
        assert memory.facts() == []
        with pytest.raises(ConflictError, match="no longer open"):
            bo.take(handoff.id)


def test_a_taken_handoff_is_retracted_or_superseded_by_either_id(memory):
    for by_first_id in True, False:
        handoff = memory.remember("Rotate the wrong key.", kind="handoff")
        taken = acting(memory, "bo").take(handoff.id)
        memory.retract(handoff.id if by_first_id else taken.id)
        assert memory.facts() == []

        handoff = memory.remember("Do batch 1.", kind="handoff")
        taken = acting(memory, "bo").take(handoff.id)
        newer = memory.remember("Do batch 2.", supersedes=handoff.id if by_first_id else taken.id)
        assert memory.facts() == [newer]
        memory.end(newer.id)


def test_a_taken_handoff_is_corrected_by_its_first_id(memory):
    handoff = memory.remember("Load batch 6.", kind="handoff")
    acting(memory, "bo").take(handoff.id)
    memory.remember("Load batch 7.", corrects=handoff.id)
    assert texts(memory.facts()) == ["Load batch 7."]


@pytest.mark.parametrize("many", [False, True])
def test_a_handoff_with_a_triple_and_a_deadline_is_taken_like_any_other(memory, many):
    triple = {"subject": "backfill", "predicate": "next_step", "value": "batch 7", "many": many}
    handoff = memory.remember("Load batch 7.", kind="handoff", valid_to="2999", **triple)
    taken = acting(memory, "bo").take(handoff.id)
    assert (taken.taken_by, taken.valid_to) == ("bo", handoff.valid_to)
    assert memory.facts() == [taken]
    memory.end(handoff.id)
    assert memory.facts() == []


def test_a_handoff_goes_to_its_recipient_unless_forced(memory):
    handoff = memory.remember("Review the migration.", kind="handoff", recipient="bo")
    with pytest.raises(ConflictError, match="meant for 'bo'"):
        acting(memory, "cy").take(handoff.id)
    assert acting(memory, "Bo").take(handoff.id).taken_by == "Bo"
    with pytest.raises(ConflictError, match="taken by 'Bo'"):
        acting(memory, "cy").take(handoff.id)
    assert acting(memory, "cy").take(handoff.id, force=True).taken_by == "cy"
    assert [fact.taken_by for fact in memory.facts()] == ["cy"]


def test_of_agents_racing_for_a_handoff_exactly_one_gets_it(memory, open_memory):
    agents = [open_memory(actor=f"agent-{n}") for n in range(6)]
    handoff, start = memory.remember("Drain the queue.", kind="handoff"), Barrier(len(agents))

    def race(agent):
        start.wait()
        try:
            return agent.take(handoff.id).taken_by
        except ConflictError:
            return None

    with ThreadPoolExecutor(len(agents)) as pool:
        winners = [name for name in pool.map(race, agents) if name]
    assert len(winners) == 1
    assert [fact.taken_by for fact in memory.facts()] == winners


def test_a_private_version_of_a_handoff_does_not_hide_that_it_was_taken(memory):
    handoff, bo = memory.remember("Drain the queue.", kind="handoff"), acting(memory, "bo")
    bo.remember("Drain it, slowly.", supersedes=handoff.id, visibility="private")
    acting(memory, "cy").take(handoff.id)
    with pytest.raises(ConflictError, match="taken by 'cy'"):
        bo.take(handoff.id)


def test_taking_and_promoting_need_an_actor_and_the_right_kind(memory, open_memory):
    handoff = memory.remember("Ship it.", kind="handoff")
    lesson = memory.remember("Retry with jitter.", kind="lesson")
    nobody = open_memory()
    for step, fact in (nobody.take, handoff), (nobody.promote, lesson):
        with pytest.raises(InputError, match="name an actor"):
            step(fact.id)
    for step, fact in (memory.take, lesson), (memory.promote, handoff):
        with pytest.raises(InputError, match=f"of kind '{fact.kind}'"):
            step(fact.id)


def test_promotion_is_an_attributed_step_that_keeps_what_rests_on_the_lesson(memory):
    lesson = memory.remember("Retry with jitter.", kind="lesson")
    memory.remember("The client needs a random source.", derives=lesson.id)
    before = memory.as_of()
    promoted = acting(memory, "bo").promote(lesson.id)
    assert (promoted.author, promoted.promoted_by) == ("ada", "bo")
    assert (memory.log()[0].operation, memory.log()[0].author) == ("promote", "bo")
    assert acting(memory, "cy").promote(lesson.id) == promoted
    assert memory.facts(kind="lesson") == [promoted]
    assert len(memory.facts()) == 2
    assert before.facts(kind="lesson")[0].promoted_by is None


def test_a_lesson_is_promoted_into_another_space_once(memory):
    lesson = memory.remember("Retry with jitter.", kind="lesson", rationale="Herds form")
    company = memory.in_space(f"{memory.space}-company")
    promoted = acting(memory, "bo").promote(lesson.id, space=company.space)
    for actor in "bo", "cy":
        assert acting(memory, actor).promote(lesson.id, space=company.space) == promoted
    assert company.facts() == [promoted]
    assert (promoted.author, promoted.promoted_by) == ("ada", "bo")
    assert promoted.rationale == "Herds form"
    assert lesson.text in str(company.briefing())
    assert memory.facts() == [lesson]


def test_every_write_counts_once_under_a_key(memory):
    def twice(write, *args, **options):
        key = f"key-{len(memory.log())}"
        first, revisions = write(*args, key=key, **options), memory.log()
        again = write(*args, key=key, **options)
        assert memory.log() == revisions
        assert len(revisions) == int(key.removeprefix("key-")) + 1 or write == memory.add
        return first, again

    def same(write, *args, **options):
        first, again = twice(write, *args, **options)
        assert first == again
        return first

    first, again = twice(memory.add, "I live in Oslo.")
    assert again.session_id == first.session_id
    handoff = same(memory.remember, "Ship it.", kind="handoff")
    same(memory.take, handoff.id)
    same(memory.end, handoff.id, outcome="Shipped")
    lesson = same(memory.remember, "Retry with jitter.", kind="lesson", subject="Robert")
    same(memory.promote, lesson.id)
    wrong = same(memory.remember, "Bob is away.", subject="Bob")
    same(memory.merge, "Bob", "Robert")
    same(memory.unmerge, "Bob")
    same(memory.retract, wrong.id)
    same(memory.snapshot, "monday")
    assert same(memory.forget, timedelta(), dry_run=False)
    assert same(memory.restore)
    twice(memory.erase, fact_id=wrong.id)


def test_a_late_retry_does_not_undo_what_happened_since(memory):
    handoff, bo = memory.remember("Ship it.", kind="handoff", key="h"), acting(memory, "bo")
    bo.take(handoff.id, force=True, key="take")
    acting(memory, "cy").take(handoff.id, force=True)
    bo.take(handoff.id, force=True, key="take")
    assert memory.remember("Ship it.", kind="handoff", key="h").id == handoff.id
    assert [fact.taken_by for fact in memory.facts()] == ["cy"]


def test_retries_in_flight_together_count_once(memory):
    with ThreadPoolExecutor(4) as pool:
        facts = list(pool.map(lambda _: memory.remember("Once.", key="k"), range(4)))
    assert facts == memory.facts() * 4


def test_a_key_is_not_reused_for_another_operation(memory):
    fact = memory.remember("The disk is full.", kind="hazard", key="k")
    with pytest.raises(ConflictError, match="used for `remember`"):
        memory.end(fact.id, key="k")
