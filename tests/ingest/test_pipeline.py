"""Adding conversations: what counts as new, and that nothing is lost or paid for twice."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmem import Conversation, InputError, Message, ModelError, NotFoundError
from graphmem.ingest import pipeline
from tests.support.scripted_model import (
    Failure,
    Hang,
    Reply,
    ScriptedModel,
    extraction,
    fact,
    values,
)

KEY = "sk-" + "a1B2c3D4" * 5


def turns_in(body):
    lines = body["messages"][-1]["content"].partition("TURNS\n")[2].splitlines()
    return [json.loads(line) for line in lines]


def reads_belongings(body):
    """Answers like a model that understands "I own X." and nothing else."""
    owned = [
        (t["turn"], t["text"][6:].partition(".")[0]) for t in turns_in(body) if "own" in t["text"]
    ]
    return extraction(
        *(fact(f"The user owns {it}.", ("user", "owns", it), turn=turn) for turn, it in owned)
    )


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel(default=reads_belongings) as model:
        monkeypatch.setenv("GRAPHMEM_LLM_URL", model.url)
        yield model


@pytest.fixture
def memory(open_memory, model):
    return open_memory(llm="scripted")


def owned(memory):
    return sorted(values(memory.facts("user", "owns")))


def stored(memory, label):
    return memory.cypher(f"MATCH (n:{label} {{space: $space}}) RETURN count(n) AS n")[0]["n"]


def sessions(count):
    return [f"I own kayak {number}." for number in range(count)]


def test_a_session_costs_one_call_however_many_facts_it_holds(memory):
    receipt = memory.add([{"role": "user", "content": text} for text in sessions(30)])
    assert (receipt.turns, len(receipt.added), receipt.pending) == (30, 30, False)
    assert (receipt.calls, receipt.prompt_tokens, receipt.completion_tokens) == (1, 100, 10)
    assert receipt.extractor == "scripted"
    assert memory.why(receipt.added[7].id).sources[0].text == "I own kayak 7."


@pytest.mark.parametrize("known_by", [{"session_id": "s"}, {"at": "2024-01-10"}, {"key": "k"}])
def test_x3_the_same_session_twice_counts_once(memory, model, known_by):
    first, again = (memory.add("I own skis.", **known_by) for _ in range(2))
    assert (again.session_id, again.turns, again.added) == (first.session_id, 0, [])
    assert (again.revision, len(model.requests), stored(memory, "Chunk")) == (None, 1, 1)


def test_the_same_words_with_no_id_or_date_are_said_again(memory):
    assert memory.add("I own skis.").session_id != memory.add("I own skis.").session_id
    assert owned(memory) == ["skis"]


def test_a_growing_transcript_adds_its_new_turns_and_anything_else_is_appended(memory, model):
    chat = [{"role": "user", "content": "I own skis."}, {"role": "assistant", "content": "Fun."}]
    memory.add(chat, session_id="s")
    grown = memory.add([*chat, {"role": "user", "content": "I own skates."}], session_id="s")
    appended = memory.add("I own sleds.", session_id="s")
    assert (grown.turns, appended.turns) == (1, 1)
    assert [[turn["turn"] for turn in turns_in(r)] for r in model.requests] == [[0, 1], [2], [3]]
    assert "I own skates." in model.prompts[2]
    assert owned(memory) == ["skates", "skis", "sleds"]


@pytest.mark.parametrize(
    "bad",
    [{"type": "object", "properties": {"facts": {}}}, [], Reply(None), Reply('{"fa', "length")],
    ids=["x4-schema", "x4-list", "x5-empty", "x5-cut-off"],
)
def test_a_bad_reply_is_retried_and_never_taken_for_no_facts(memory, model, bad):
    model.script(bad)
    assert memory.add("I own skis.").calls == 2
    model.script(bad, bad, bad)
    with pytest.raises(ModelError, match="stored as session 's'"):
        memory.add("I own skates.", session_id="s")
    assert [receipt.session_id for receipt in memory.flush()] == ["s"]
    assert owned(memory) == ["skates", "skis"]


def test_x6_thinking_before_the_json_is_passed_over(memory, model):
    thought = '<think>Perhaps {"facts": []}</think> Here {it} is: '
    model.script(lambda body: thought + json.dumps(reads_belongings(body)))
    assert values(memory.add("I own skis.").added) == ["skis"]


@pytest.mark.parametrize("backdated", [None, "2024-01-10"])
def test_x7_a_failing_endpoint_keeps_the_text_and_a_retry_finishes_it(memory, model, backdated):
    model.script(Failure(429), Failure(500), Failure(500))
    with pytest.raises(ModelError, match="answered 500"):
        memory.add("I own skis.", session_id="s", recorded_at=backdated)
    assert [hit.text for hit in memory.search("skis")] == ["I own skis."]
    assert values(memory.add("I own skis.", session_id="s").added) == ["skis"]
    assert (memory.flush(), stored(memory, "Fact"), stored(memory, "Chunk")) == ([], 1, 1)


def test_a_backdated_add_is_known_from_then(memory):
    memory.add("I own skis.", recorded_at="2024-01-10")
    assert owned(memory.as_of(known_at="2024-01-10")) == ["skis"]


def test_a_model_that_hangs_leaves_the_session_pending(open_memory, model, monkeypatch):
    monkeypatch.setenv("GRAPHMEM_LLM_TIMEOUT", "0.1")
    model.script(Hang())
    with pytest.raises(ModelError, match="did not answer within"):
        open_memory(llm="scripted").add("I own skis.")
    monkeypatch.delenv("GRAPHMEM_LLM_TIMEOUT")
    assert values(open_memory(llm="scripted").flush()[0].added) == ["skis"]


def test_x8_the_prompt_does_not_grow_with_the_space(memory, model):
    for start in (0, 150):
        memory.add([{"role": "user", "content": text} for text in sessions(start + 150)[start:]])
        memory.add("Which kayak is best?")
    assert "The user owns kayak" in model.prompts[1]
    assert len(model.prompts[3]) < len(model.prompts[1]) + 300


def test_a_prompt_holds_only_what_the_whole_audience_may_read(memory, model, space):
    memory.in_space(f"{space}-other").add("I own Zanzibar skis.")
    ana, ben = (memory.in_space(space, actor=name) for name in ("ana", "ben"))
    ana.add("I own Quokka skis.", visibility="private", session_id="s")
    ana.add("I own Wombat skis.")

    def shown(author, **options):
        author.add("Which skis are best?", **options)
        return {word for word in ("Zanzibar", "Quokka", "Wombat") if word in model.prompts[-1]}

    assert shown(ana, session_id="s") == shown(ben, visibility="private") == {"Wombat"}
    assert shown(ana, visibility="private") == {"Quokka", "Wombat"}


def test_a_secret_reaches_neither_the_store_nor_the_model(memory, model):
    model.script(extraction(fact(f"The user's key is {KEY}."), summary=f"It was {KEY}."))
    receipt = memory.add(f"My key is {KEY}, keep it safe.")
    assert [rejection.check for rejection in receipt.rejected] == ["sensitivity"]
    everything = repr(memory.cypher("MATCH (n {space: $space}) RETURN properties(n) AS p"))
    assert "keep it safe" in everything
    assert KEY not in everything + model.prompts[0] + repr(receipt)


def test_a_session_too_long_for_the_model_is_split(memory, model):
    def small(body):
        too_long = len(turns_in(body)) > 2
        return Failure(400, "maximum context length") if too_long else reads_belongings(body)

    model.default = small
    receipt = memory.add([{"role": "user", "content": text} for text in sessions(8)])
    assert (len(receipt.added), receipt.calls) == (8, 4)


def test_a_very_long_session_resumes_where_it_failed(memory, model, monkeypatch):
    monkeypatch.setattr(pipeline, "_RUN_TURNS", 2)
    model.script(reads_belongings, Failure(401))
    with pytest.raises(ModelError):
        memory.add([{"role": "user", "content": text} for text in sessions(4)])
    assert values(memory.flush()[0].added) == ["kayak 2", "kayak 3"]


def test_turns_added_without_waiting_are_extracted_together(memory, model):
    receipts = [memory.add(text, session_id="s", wait=False) for text in sessions(5)]
    assert all(receipt.pending for receipt in receipts)
    assert (model.requests, len(memory.search("kayak"))) == ([], 5)
    [done] = memory.flush()
    assert (len(done.added), done.calls, done.pending) == (5, 1, False)


def test_s4_a_full_batch_starts_by_itself_and_is_searchable_meanwhile(memory, model):
    model.script(hang := Hang())
    memory.add([{"role": "user", "content": "Hm."}] * 39, session_id="s", wait=False)
    memory.add("I own skis.", session_id="s", wait=False)
    assert hang.reached.wait(30)
    memory.add("I own skates.", session_id="s", wait=False)
    assert "I own skates." in str(memory.context("What did I just say?", session_id="s"))
    assert memory.search("skis")[0].text == "I own skis."
    hang.release.set()
    memory.flush()
    assert [len(turns_in(request)) for request in model.requests] == [40, 1]
    assert owned(memory) == ["skates", "skis"]


def test_a_chat_that_pauses_is_extracted_and_a_slow_one_holds_up_no_other(
    memory, model, monkeypatch
):
    monkeypatch.setattr(pipeline, "_QUIET_SECONDS", 0.01)
    model.script(*(hangs := [Hang(), Hang()]))
    for text, hang in zip(sessions(2), hangs, strict=True):
        memory.add(text, wait=False)
        assert hang.reached.wait(30)
    for hang in hangs:
        hang.release.set()
    memory.flush()
    assert (len(owned(memory)), len(model.requests)) == (2, 2)


def test_pending_text_outlives_the_memory_that_added_it(open_memory, memory):
    with open_memory(llm="scripted") as first:
        first.add("I own skis.", wait=False)
    assert values(memory.flush()[0].added) == ["skis"]


def test_two_threads_flushing_pay_once(memory, model):
    memory.add("I own skis.", wait=False)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: memory.flush(), range(3)))
    assert (len(model.requests), stored(memory, "Fact")) == (1, 1)


def test_two_processes_flushing_write_once(memory, model, monkeypatch):
    memory.add("I own skis.", wait=False)
    model.script(hang := Hang(then=extraction(fact("The user has skis."))))
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(memory.flush)
        assert hang.reached.wait(30)
        monkeypatch.setattr(pipeline, "_busy", {})  # Processes share nothing but the store.
        assert values(memory.flush()[0].added) == ["skis"]
        hang.release.set()
    [lost] = slow.result()
    assert (lost.added, lost.pending, stored(memory, "Fact")) == ([], False, 1)


def test_a_session_erased_during_its_extraction_does_not_come_back(memory, model):
    model.script(hang := Hang())
    with ThreadPoolExecutor() as pool:
        adding = pool.submit(memory.add, "I own Quokka skis.", session_id="s")
        assert hang.reached.wait(30)
        memory.erase(session_id="s")
        hang.release.set()
    assert adding.result().added == []
    assert memory.add("I own Quokka skis.", session_id="s").turns == 0
    assert "Quokka" not in repr(memory.cypher("MATCH (n {space: $space}) RETURN properties(n)"))


def test_bulk_calls_run_together_and_are_reported_in_order(memory, model):
    together = threading.Barrier(3)
    model.default = lambda body: (together.wait(30), reads_belongings(body))[1]
    given = [Conversation(id=text, messages=[Message(content=text)]) for text in sessions(6)]
    seen = []
    receipts = memory.add_many(given, concurrency=3, progress=seen.append)
    assert [receipt.session_id for receipt in seen] == sessions(6)
    assert (receipts, sum(r.calls for r in receipts), len(owned(memory))) == (seen, 6, 6)


def test_an_interrupted_import_resumes_without_paying_twice(memory, model):
    model.script(reads_belongings, hang := Hang())

    def interrupted():
        yield from sessions(2)
        assert hang.reached.wait(30)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):  # It does not wait for the call in flight.
        memory.add_many(interrupted(), at="2024-01-10", concurrency=3)
    hang.release.set()
    memory.add_many(sessions(4), at="2024-01-10")
    assert (len(model.requests), len(owned(memory)), stored(memory, "Session")) == (4, 4, 4)


def test_an_import_stops_calling_a_model_that_is_down_but_stores_everything(memory, model):
    model.script(*[Failure(401)] * 3)
    with pytest.raises(ModelError, match="5 sessions are still pending"):
        memory.add_many(sessions(5), concurrency=1)
    assert len(model.requests) == 3
    memory.flush()
    assert len(owned(memory)) == 5


def test_sessions_that_a_model_refuses_hold_up_no_others(memory, model):
    model.script(*[Reply(None, refusal="No.")] * 3)
    receipts = memory.add_many(sessions(4), concurrency=1)
    assert [[r.check for r in receipt.rejected] for receipt in receipts] == [["refused"]] * 3 + [[]]
    assert owned(memory) == ["kayak 3"]


def test_two_conversations_of_one_id_each_count_once(memory):
    files = [Conversation(id="1", messages=[Message(content=text)]) for text in sessions(2)]
    assert [memory.add_many([each])[0].turns for each in files * 2] == [1, 1, 0, 0]


def test_add_many_does_not_take_one_text_for_many(memory):
    with pytest.raises(InputError, match="list of conversations"):
        memory.add_many("I own skis.")


def test_reextraction_keeps_ids_and_earlier_beliefs(open_memory, memory, model):
    said = "I live in Rome. I like olives. The kayak arrived."
    first = open_memory().add(said, at="2024-01-10", session_id="s")
    [rome], [olives] = (memory.facts("user", name) for name in ("residence", "likes"))
    answer = extraction(
        fact("The user lives in Rome.", ("user", "residence", "Rome")),
        fact("The user owns a kayak.", ("user", "owns", "kayak")),
    )
    model.script(answer, answer)
    [receipt] = memory.reextract()
    assert values(receipt.added) == ["kayak"]
    assert {f.id for f in memory.facts()} == {rome.id, receipt.added[0].id}
    assert olives in memory.as_of(known_at=first.added[0].recorded_at).facts()
    assert "olives" not in model.prompts[0].partition('TURNS\n{"turn":0,"date"')[0]
    assert memory.reextract() == []
    assert (memory.reextract("s")[0].added, len(memory.facts())) == ([], 2)


def test_a_failed_reextraction_retracts_nothing(memory, model):
    memory.add("I own skis.", session_id="s")
    model.script(Failure(401))
    with pytest.raises(ModelError):
        memory.reextract("s")
    with pytest.raises(NotFoundError):
        memory.reextract("other")
    assert owned(memory) == ["skis"]


def test_a_fact_lost_and_found_by_reextraction_is_current_again(memory, model):
    memory.add("I own skis.", session_id="s")
    model.script(extraction())
    memory.reextract("s")
    assert owned(memory) == []
    memory.reextract("s")
    assert owned(memory) == ["skis"]


@pytest.mark.parametrize("link", ["extends", "derives"])
def test_a_session_that_changes_a_fact_with_a_dependent_is_done(open_memory, link):
    memory = open_memory(llm=False)
    (job,) = memory.add("I work at Acme.", session_id="chat", at="2024-01-10").added
    memory.remember("The desk is on floor 3.", kind="state", at="2024-01-11", **{link: job.id})
    memory.add("I work at Birch.", session_id="chat", at="2024-06-10")
    assert memory.pending() == []
    memory.add("I live in Oslo.", session_id="chat")
    assert [fact.value for fact in memory.facts()] == ["Birch", "Oslo"]
