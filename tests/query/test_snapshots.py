"""Snapshots, differences and the log."""

from datetime import UTC, datetime, timedelta

import pytest

from graphmem import ConflictError, Diff, InputError, NotFoundError


@pytest.fixture
def memory(open_memory):
    return open_memory(actor="ada")


def summary(diff):
    replaced = [(change.old.text, change.new.text) for change in diff.replaced]
    return [f.text for f in diff.added], replaced, [f.text for f in diff.ended]


def test_a_snapshot_is_a_named_revision_with_a_completeness_note(memory):
    for kind in "handoff", "hazard", "debate", "objective", "decision":
        memory.remember(f"One {kind}.", kind=kind)
    memory.end(memory.remember("Done.", kind="handoff").id)
    memory.add("I live in Oslo.", wait=False)
    snapshot = memory.snapshot("monday")
    assert (snapshot.author, snapshot.pending_sessions, snapshot.open_items) == ("ada", 1, 4)
    assert (snapshot.revision, "snapshot") in [(r.number, r.operation) for r in memory.log()]
    memory.flush()
    assert memory.snapshot("tuesday").pending_sessions == 0
    assert memory.snapshots()[0] == snapshot


def test_a_name_is_used_once_in_a_space(memory):
    snapshot = memory.snapshot("monday")
    with pytest.raises(ConflictError, match="never change"):
        memory.in_space(memory.space, actor="bo").snapshot("monday")
    assert memory.snapshots() == [snapshot]
    with pytest.raises(NotFoundError, match="monday"):
        memory.in_space(f"{memory.space}-other").as_of(snapshot="monday")
    with pytest.raises(InputError, match="not both"):
        memory.as_of(snapshot="monday", known_at="2024")


def test_a_snapshot_gives_the_same_briefing_whatever_happens_later(memory, open_memory):
    handoff = memory.remember("Load batch 7.", kind="handoff", subject="Bob")
    decision = memory.remember("Use Postgres.", kind="decision", at="2024-01-01")
    hazard = memory.remember("The disk is full.", kind="hazard", at="2024-01-01")
    rule = memory.remember("No deploys.", kind="constraint", valid_to="2999-01-01")
    lesson = memory.remember("Retry with jitter.", kind="lesson", subject="Robert")
    memory.remember("Latency doubled.", kind="observation")

    def read(view):
        return [(b.text, b.hits) for b in (view.briefing(), view.briefing(budget=250))]

    before = read(memory)
    snapshot = memory.snapshot("monday")
    after = memory.briefing()
    assert read(memory) == before

    memory.take(handoff.id)
    memory.remember("Use SQLite.", supersedes=decision.id, at="2024-02-01")
    memory.end(hazard.id, at="2024-01-02", outcome="Pruned")
    memory.retract(rule.id)
    memory.promote(lesson.id)
    memory.merge("Bob", "Robert")
    memory.remember("A rule learned late.", kind="constraint", at="2020-01-01")
    memory.forget(timedelta(), dry_run=False)
    assert read(memory) != before
    assert read(open_memory(actor="ada").as_of(snapshot="monday")) == before
    assert memory.as_of(snapshot=snapshot).briefing() == after


def test_a_snapshot_keeps_what_has_since_expired(memory):
    now = datetime.now(UTC)
    memory.remember("No deploys.", kind="constraint", valid_to=now + timedelta(days=1))
    snapshot = memory.snapshot("monday")
    view = memory.as_of(snapshot="monday")
    assert view.valid_at == view.known_at == snapshot.recorded_at
    assert len(view.briefing().hits) == 1
    assert memory.as_of(now + timedelta(days=2), snapshot="monday").briefing().hits == []


def test_diff_shows_what_was_added_replaced_and_ended(memory):
    memory.remember("Kept.")
    old = memory.remember("Use Jenkins.", kind="decision")
    hazard = memory.remember("The disk is full.", kind="hazard")
    wrong = memory.remember("A mistake.")
    memory.remember("Al is in Oslo.", subject="Al", predicate="residence", value="Oslo")
    first = memory.snapshot("first")
    between = memory.remember("Use Travis.", supersedes=old.id)
    memory.remember("Use Buildkite.", supersedes=between.id)
    memory.end(hazard.id, outcome="Pruned")
    memory.retract(wrong.id)
    memory.remember("Al is in Rome.", subject="Al", predicate="residence", value="Rome")
    memory.end(memory.remember("Came and went.", kind="handoff").id)
    memory.remember("New.")
    second = memory.snapshot("second")

    diff = memory.diff("first", "second")
    assert summary(diff) == (
        ["New."],
        [("Use Jenkins.", "Use Buildkite."), ("Al is in Oslo.", "Al is in Rome.")],
        ["The disk is full.", "A mistake."],
    )
    assert [(f.status, f.outcome) for f in diff.ended] == [("ended", "Pruned"), ("retracted", None)]
    assert memory.diff(first, second) == memory.diff(first) == diff
    assert memory.diff(memory.as_of(snapshot="first"), second.recorded_at) == diff
    assert memory.diff("second") == Diff()


def test_diff_between_times_sees_expiry_and_not_restatement(memory):
    oslo = {"subject": "Al", "predicate": "residence", "value": "Oslo"}
    memory.remember("Al is in Oslo.", at="2024-01-01", **oslo)
    memory.remember("Al is still in Oslo.", at="2024-03-01", **oslo)
    memory.remember("Frozen.", kind="constraint", at="2024-01-01", valid_to="2024-03-01")
    memory.remember("Thawed.", at="2024-03-02")
    assert summary(memory.diff("2024-02", "2024-04")) == (["Thawed."], [], ["Frozen."])
    with pytest.raises(InputError, match="snapshot or time"):
        memory.diff("no such snapshot")


def test_diff_pairs_a_taken_handoff_and_a_corrected_fact_with_what_they_were(memory):
    handoff, typo = memory.remember("Ship it.", kind="handoff"), memory.remember("Port 80.")
    memory.snapshot("first")
    memory.take(handoff.id)
    memory.remember("Port 8080.", corrects=typo.id)
    diff = memory.diff("first")
    assert summary(diff) == ([], [("Ship it.", "Ship it."), ("Port 80.", "Port 8080.")], [])
    assert diff.replaced[0].new.taken_by == "ada"


def test_diff_backwards_is_the_mirror_image(memory):
    old = memory.remember("Use Jenkins.", kind="decision")
    memory.snapshot("first")
    memory.remember("Use Buildkite.", supersedes=old.id)
    memory.remember("New.")
    memory.snapshot("second")
    assert summary(memory.diff("second", "first")) == (
        [],
        [("Use Buildkite.", "Use Jenkins.")],
        ["New."],
    )


def test_the_log_lists_revisions_newest_first(memory):
    hazard = memory.remember("The disk is full.", kind="hazard")
    memory.snapshot("first")
    memory.in_space(memory.space, actor="bo").end(hazard.id)
    log = memory.log()
    assert [(r.number, r.author, r.operation) for r in log] == [
        (3, "bo", "end"),
        (2, "ada", "snapshot"),
        (1, "ada", "remember"),
    ]
    assert memory.log(limit=1) == log[:1]
    assert memory.log(limit=None) == log
    assert memory.as_of(snapshot="first").log() == log[1:]
    assert memory.as_of(known_at=log[2].recorded_at).facts() == [hazard]


def test_a_handoff_taken_and_closed_between_two_points_is_ended_with_its_outcome(open_memory):
    memory = open_memory(actor="bo")
    handoff = memory.remember("Load the batch.", kind="handoff")
    memory.snapshot("before")
    memory.end(memory.take(handoff.id).id, outcome="Loaded")
    memory.snapshot("after")
    (ended,) = memory.diff("before").ended
    assert (ended.id, ended.status) == (handoff.id, "ended")
    assert (ended.taken_by, ended.outcome) == ("bo", "Loaded")
    assert memory.diff("after", "before").added == [handoff]
