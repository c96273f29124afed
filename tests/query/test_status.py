"""Every read gives a fact the same status, interval and words."""

import pytest

from tests.support.histories import DAYS, day, learnt, play, script

STEPS = 36
DOSE = {"subject": "user", "predicate": "medication", "value": "sertraline"}


def on_the_page(feed, valid, known):
    """The facts that the page's script would list as holding."""
    valid, known = (int(moment.timestamp() * 1e6) for moment in (valid, known))

    def believed(items):
        return [i for i in items if i["recordedAt"] <= known < i.get("expiredAt", known + 1)]

    begun = [wording for wording in believed(feed["wordings"]) if wording["wordsFrom"] <= valid]
    latest = {
        (wording["audience"], wording["openedBy"], wording["validFrom"]): wording["factId"]
        for wording in sorted(begun, key=lambda wording: wording["wordsFrom"])
    }
    return {
        latest.get((bar["audience"], bar["factId"], bar["validFrom"]), bar["factId"])
        for bar in believed(feed["bars"])
        if bar["validFrom"] <= valid < bar.get("validTo", valid + 1)
    }


def standing(fact):
    return fact.status, fact.valid_from, fact.valid_to


def assert_reads_agree(view, feed, written):
    """Returns the statuses that it saw."""
    why = {
        fact.id: view.why(fact.id)
        for fact in written
        if fact.recorded_at <= view.known_at
    }  # fmt: skip
    holding, history = view.facts(), view.history()
    assert holding == [fact for fact in history if fact.status == "current"]
    assert on_the_page(feed, view.valid_at, view.known_at) == {fact.id for fact in holding}

    found = [hit.fact for hit in view.search("statement", limit=1000, history=True)]
    current = [hit.fact for hit in view.search("statement", limit=1000)]
    prompted = [hit.fact for hit in view.context("statement", budget=9000, history=True).hits]
    changes = view.diff(view.as_of(day(-1)))
    changed = [*changes.added, *changes.ended]
    changed += [fact for change in changes.replaced for fact in (change.old, change.new)]
    for fact in [*holding, *found, *current, *prompted, *changed]:
        assert fact.id not in why or standing(fact) == standing(why[fact.id].fact)
    assert {f.id for f in current if f.status == "current"} == {fact.id for fact in holding}
    assert {fact.id for fact in prompted} == {fact.id for fact in found}
    assert "retracted" not in {fact.status for fact in [*history, *found]}

    listed = {fact.id for fact in holding}
    for answer in why.values():
        statements = {fact.id for fact in (answer.fact, *answer.restatements)}
        assert answer.fact.status != "current" or statements & listed
        if answer.fact.valid_from:
            assert standing(answer.fact) in map(standing, history)
    return {answer.fact.status for answer in why.values()}


@pytest.mark.parametrize("seed", range(2))
def test_all_reads_agree_on_both_clocks_and_for_every_reader(open_memory, seed):
    memory = open_memory()
    writes = script(seed, STEPS)
    ids, seen = play(memory, writes), set()
    for number, actor in enumerate([None, "ann", "bob"]):
        reader = open_memory(actor=actor)
        mine = [
            ids[step]
            for step, (author, method, _) in enumerate(writes)
            if step in ids and method == "remember" and is_readable(reader, ids[step])
        ]
        written, feed = [reader.why(i).fact for i in mine], reader.page_feed()
        for valid, known in [(8 + number, STEPS), (DAYS + 9, STEPS), (20 - seed, 20 + number)]:
            view = reader.as_of(day(valid), known_at=learnt(known))
            seen |= assert_reads_agree(view, feed, written)
    assert seen == {"current", "upcoming", "replaced", "ended", "retracted"}
    assert memory.verify() == []


def is_readable(reader, fact_id):
    try:
        return bool(reader.why(fact_id))
    except LookupError:
        return False


def test_an_unrelated_retraction_does_not_make_a_beaten_fact_untrue(memory):
    memory.add("I live in Rome.", at="2024-01-01")
    memory.add("I have lived in Oslo since 2023.", at="2024-03-01")
    memory.retract(memory.add("I live in Lima.", at="2024-05-01").added[0].id)
    (hit,) = [hit for hit in memory.search("Rome", history=True) if "Rome" in hit.text]
    assert (hit.fact.status, hit.source) == ("replaced", "[no longer true] I live in Rome.")


@pytest.mark.parametrize("order", [1, -1])
def test_a_restatement_shows_its_latest_words_from_when_it_was_said(memory, order):
    doses = [("50 mg", "2024-01-01"), ("100 mg", "2025-01-01"), ("100 mg", "2025-06-01")]
    told = [memory.remember(f"Sertraline, {mg}.", at=at, **DOSE) for mg, at in doses[::order]]
    first, second, third = told[::order]
    for view, shown in (memory, "100 mg"), (memory.as_of("2024-06"), "50 mg"):
        reads = [view.facts(), view.history(), [hit.fact for hit in view.search("sertraline")]]
        reads += [
            [hit.fact for hit in c.hits] for c in (view.profile(), view.context("sertraline"))
        ]
        for (fact,) in reads:
            assert (fact.text, fact.valid_from) == (f"Sertraline, {shown}.", first.document_date)
    assert [fact.id for fact in memory.why(second.id).restatements] == [first.id, third.id]
    (change,) = memory.diff("2024-06").reworded
    assert (change.old.id, change.new.id) == (first.id, second.id)
    assert memory.end(second.id).text == "Sertraline, 100 mg."


def test_a_restatement_keeps_the_details_that_it_leaves_out(memory):
    choice = {"subject": "orders", "predicate": "store", "value": "Postgres"}
    memory.remember("We chose Postgres.", kind="decision", rationale="Joins", at="2024", **choice)
    memory.remember("Orders stay in Postgres.", at="2025", **choice)
    assert "Orders stay in Postgres. (from 2024-01-01; said 2025-01-01) Why: Joins." in str(
        memory.briefing()
    )


def test_earlier_words_are_found_when_only_they_have_what_was_asked(memory):
    job = {"subject": "user", "predicate": "employer", "value": "Acme"}
    memory.remember("The user is in payments at Acme.", at="2024", **job)
    memory.remember("The user is still at Acme.", at="2025", **job)
    found = [hit.text for hit in memory.search("payments")]
    assert found == ["The user is still at Acme.", "The user is in payments at Acme."]


def test_a_private_restatement_rewords_a_fact_for_its_author_alone(open_memory):
    ann, bob = open_memory(actor="ann"), open_memory(actor="bob")
    bob.remember("Sertraline, 50 mg.", at="2024", **DOSE)
    ann.remember("Sertraline, 100 mg.", at="2025", visibility="private", **DOSE)
    for reader, shown in (ann, "100 mg"), (bob, "50 mg"):
        texts = [reader.facts()[0].text, reader.search("sertraline")[0].text]
        assert texts == [f"Sertraline, {shown}."] * 2
    assert bob.why(bob.facts()[0].id).restatements == []


def test_diff_lists_what_was_corrected_and_retracted_since_a_date(memory):
    def tell(text, day, **more):
        return memory.remember(text, at=day, recorded_at=day, **more)

    tell("Port 8080.", "2026-01-20", corrects=tell("Port 80.", "2026-01-10").id)
    risk, pay = tell("Risk is high.", "2026-02-10"), tell("Salary is 90k.", "2026-02-11")
    tell("Risk is low.", "2026-04-01", corrects=risk.id)
    memory.retract(pay.id, recorded_at="2026-05-01")
    changes = memory.diff("2026-03-01")
    assert [(c.old.text, c.old.status, c.new.text) for c in changes.replaced] == [
        ("Risk is high.", "retracted", "Risk is low.")
    ]
    assert [(f.text, f.status) for f in changes.ended] == [("Salary is 90k.", "retracted")]
    assert changes.added == memory.diff("2026-03-01", "2026-04-15").ended == []


def test_a_context_is_replayed_from_its_two_times(memory):
    price = {"subject": "Pro", "predicate": "price", "recorded_at": "2026-01-01"}
    memory.remember("Pro costs $29.", value="$29", at="2026-01-01", **price)
    served = memory.context("Pro price")
    memory.remember("Pro costs $39.", value="$39", subject="Pro", predicate="price")
    replayed = memory.as_of(served.valid_at, known_at=served.known_at).context("Pro price")
    assert (replayed.text, replayed.valid_at) == (served.text, served.valid_at)
    assert served.valid_at > served.known_at
