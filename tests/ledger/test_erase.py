"""Erasure."""

import io

import pytest

from graphmem import Extraction, InputError, Memory, Mention, NotFoundError
from graphmem.ingest.offline import OfflineExtractor
from graphmem.search import cache
from graphmem.store.schema import LABELS
from tests.support.scripted_model import Proposer, claim

MARKER = "Quixanthe"


def everything_stored(memory):
    queries = (f"MATCH (n:{label} {{space: $space}}) RETURN properties(n) AS n" for label in LABELS)
    return str([memory.cypher(query) for query in queries]).lower()


def tell_a_secret(memory):
    memory.add("I live in Oslo.", at="2023-01-01", session_id="kept")
    memory.add(f"I moved to {MARKER}. I like jazz.", at="2024-01-01", session_id="secret")
    (secret,) = memory.facts("user", "residence")
    memory.remember(f"The user is on {MARKER} time.", derives=secret.id)
    memory.snapshot("before")
    assert memory.search(MARKER)
    return secret


def test_a_session_goes_with_all_that_came_of_it_from_the_past_too(memory):
    tell_a_secret(memory)
    assert MARKER.lower() in everything_stored(memory)
    report = memory.erase(session_id="secret")
    assert report.sessions == ["secret"]
    assert f"The user is on {MARKER} time." in [fact.text for fact in report.facts]
    assert MARKER.lower() not in everything_stored(memory)
    for view in memory, memory.as_of(snapshot="before"):
        assert [(fact.value, fact.valid_to) for fact in view.history()] == [("Oslo", None)]
        assert view.search(MARKER, history=True) == []
    assert memory.verify() == []


@pytest.mark.parametrize("what", ["fact", "entity", "everything"])
def test_each_kind_of_erasure_leaves_no_trace(memory, what):
    secret = tell_a_secret(memory)
    if what == "fact":
        for fact in memory.facts(kind="event"):
            memory.erase(fact_id=fact.id)
    target = {"fact": {"fact_id": secret.id}, "entity": {"entity": MARKER.upper()}}
    memory.erase(**target.get(what, {"everything": True}))
    assert MARKER.lower() not in everything_stored(memory)
    kept = [] if what == "everything" else ["Oslo", "jazz"]
    assert [fact.value for fact in memory.facts("user")] == kept
    assert memory.verify() == []


def test_a_name_is_found_in_a_decisions_details(memory):
    memory.remember("Use tea.", kind="decision", alternatives={"coffee": f"ask\n{MARKER}"})
    memory.remember("Use sugar.", checks=[{"question": "Who asked?", "must_include": [MARKER]}])
    kept = memory.remember("Use milk.", kind="decision", alternatives=["cream"])
    memory.erase(entity=MARKER)
    assert memory.facts() == [kept]
    with pytest.raises(NotFoundError):
        memory.erase(entity="option")


def test_a_name_in_an_outcome_or_a_reason_goes_and_nothing_reopens(memory):
    task, error = memory.remember("Call back.", kind="handoff"), memory.remember("It is June.")
    closed = memory.end(task.id, outcome=f"{MARKER} did it")
    memory.retract(error.id, reason=f"{MARKER} checked")
    assert len(memory.erase(entity=MARKER).facts) == 2
    assert MARKER.lower() not in everything_stored(memory)
    assert memory.history() == [closed.model_copy(update={"outcome": None})]
    assert memory.facts() == memory.verify() == []


def test_an_extraction_under_way_does_not_bring_it_back(open_memory):
    class Interrupted(OfflineExtractor):
        def extract(self, request):
            if MARKER in str(request.turns):
                eraser.erase(entity=MARKER)
            return super().extract(request)

    eraser, memory = open_memory(), open_memory(llm=Interrupted())
    memory.add([f"I live in {MARKER}.", "I like jazz."], session_id="chat")
    eraser.flush()
    assert MARKER.lower() not in everything_stored(memory)
    assert [fact.value for fact in memory.facts()] == ["jazz"]


def test_a_dry_run_lists_the_same_and_removes_nothing(memory):
    tell_a_secret(memory)
    before = everything_stored(memory)
    planned = memory.erase(session_id="secret", dry_run=True)
    assert everything_stored(memory) == before
    assert memory.erase(session_id="secret") == planned.model_copy(update={"dry_run": False})


def test_a_resent_transcript_does_not_bring_it_back(memory):
    turns = [{"role": "user", "content": f"I live in {MARKER}."}]
    memory.add(turns, session_id="chat")
    memory.erase(session_id="chat")
    memory.add([*turns, {"role": "user", "content": "I work at Birch."}], session_id="chat")
    assert [fact.value for fact in memory.facts()] == ["Birch"]
    assert MARKER.lower() not in everything_stored(memory)


def test_it_stays_erased_in_a_store_made_from_an_export(memory, space):
    memory.add(f"I live in {MARKER}.", session_id="chat")
    memory.erase(session_id="chat")
    memory.export(file := io.StringIO())
    with Memory(":memory:", space=space, llm=False, embedder=False) as copy:
        copy.import_(io.StringIO(file.getvalue()))
        copy.add(f"I live in {MARKER}.", session_id="chat")
        assert copy.facts() == []


def test_another_client_stops_finding_it(open_memory):
    writer, reader = open_memory(), open_memory()
    tell_a_secret(writer)
    assert reader.search(MARKER)
    writer.erase(session_id="secret")
    assert reader.search(MARKER, history=True) == []


def test_other_spaces_are_untouched(memory, space):
    other = memory.in_space(f"{space}-other")
    tell_a_secret(memory), tell_a_secret(other)
    before = everything_stored(other)
    memory.erase(everything=True)
    assert everything_stored(other) == before
    memory.add("I live in Lima.")
    assert (memory.search("Lima")[0].fact.value, memory.verify()) == ("Lima", [])


def test_no_file_of_an_embedded_store_holds_it(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "WORTH_SAVING", 1)
    stem = MARKER.lower()[:-1].encode()

    def holders():
        contents = {p.name: p.read_bytes().lower() for p in tmp_path.rglob("*") if p.is_file()}
        return [name for name, content in contents.items() if stem in content]

    with Memory(tmp_path, llm=False, embedder=False) as memory:
        tell_a_secret(memory)
        memory.remember("A code.", subject=MARKER, predicate=MARKER, value=MARKER * 3000)
    assert any(name.startswith("index-") for name in holders()), "the saved search index"
    with Memory(tmp_path, llm=False, embedder=False) as memory:
        memory.search(MARKER)
        memory.erase(entity=MARKER)
        assert holders() == []
    assert holders() == []


def test_an_erasure_names_one_thing_that_exists(memory):
    memory.remember("Kept.")
    for arguments in (
        {},
        {"session_id": "a", "everything": True},
        {"entity": ""},
        {"everything": "no"},
    ):
        with pytest.raises(InputError):
            memory.erase(**arguments)
    for what in "fact_id", "session_id", "entity":
        with pytest.raises(NotFoundError, match="absent"):
            memory.erase(**{what: "absent"})
    assert len(memory.log()) == 1


def desk(memory, name):
    return memory.remember(f"{name}: 42", subject=name, predicate="desk", value="42")


def test_an_entity_takes_its_own_text_and_nobody_elses(memory):
    others = ["Таня", "ירדן", "李明华", "श्रीराम", "Mary Ann", "Ann-Marie"]
    for name in others:
        desk(memory, name)
    memory.remember("Bo is from Ann Arbor.", subject="Bo", predicate="origin", value="Ann Arbor")
    memory.add(["李明华来了。", "Ваня дома.", "Mary Ann called."], session_id="s", wait=False)
    before = memory.facts(), memory.session("s").messages
    for name in "Аня", "דן", "李明", "राम", "Ann":
        desk(memory, name)
    memory.merge("Аня", "Ann"), memory.merge("דן", "Ann"), memory.merge("李明", "Ann")
    memory.merge("राम", "Ann")
    desk(memory, "Ann's mother")
    said = ["我和李明吃饭。", "Я у Ани.", "כתבתי לדן", "राम आया", "Mary Ann met ann."]
    memory.add(said, session_id="s", wait=False)
    report = memory.erase(entity="Ann")
    assert [passage.text for passage in report.passages] == said
    assert report.spared == ["Ann Arbor", "Ann-Marie", "Mary Ann", "李明华"]
    assert (memory.facts(), memory.session("s").messages) == before
    with pytest.raises(NotFoundError, match="it has 'Ann Arbor', 'Ann-Marie', 'Mary Ann'"):
        memory.erase(entity="Ann")


def test_an_alias_that_two_share_takes_neither_the_others_facts(memory):
    memory.add(f"My sister {MARKER} is ill.", at="2024-01-01")
    memory.add("My sister Mia is well.", at="2024-02-01")
    memory.erase(entity=MARKER)
    assert [fact.value for fact in memory.facts("user", "sibling")] == ["Mia"]
    assert MARKER.lower() not in everything_stored(memory)


@pytest.mark.parametrize("what", ["fact_id", "session_id", "entity"])
def test_what_a_model_copied_into_other_sessions_goes(open_memory, what):
    memory = open_memory(llm=(model := Proposer()), actor="ann")

    def tell(reader, session, said, summary, *facts, **options):
        entities = [Mention(name=MARKER, type="person")] if facts else []
        model.answer = Extraction(facts=facts, entities=entities, summary=summary)
        return reader.add(said, session_id=session, **options)

    sister = claim(f"The user's sister is {MARKER}.", f"user|sibling|{MARKER}")
    (told,) = tell(memory, "a", f"My sister is {MARKER}.", "A sister.", sister).added
    hobby = claim(f"{MARKER} likes chess.", f"{MARKER}|likes|chess")
    invented = claim(f"{MARKER} owns a yacht.", f"{MARKER}|owns|yacht")
    done = tell(memory, "b", "She likes chess.", f"{MARKER} and chess.", hobby, invented)
    assert len(done.added) == len(done.rejected) == 1
    tell(memory, "c", "What gift should I take her?", f"A gift for {MARKER}.")
    tell(memory, "d", "Is it raining?", "The user asks about the weather.")
    bo = memory.in_space(memory.space, actor="bo")
    tell(bo, "e", "How is she?", f"Bo asks after {MARKER}.", visibility="private")
    report = memory.erase(**{what: {"fact_id": told.id, "session_id": "a", "entity": MARKER}[what]})
    assert MARKER.lower() not in everything_stored(memory)
    assert report.summaries == ["a", "b", "c"]
    assert [session.id for session in bo.sessions()] == list("cde" if what == "entity" else "bcde")
    assert "about the weather" in str(memory.context("raining weather"))
    assert memory.verify() == []


def test_a_name_that_is_only_in_a_summary_can_be_erased(open_memory):
    memory = open_memory(llm=(model := Proposer()))
    model.answer = Extraction(summary=f"A gift for {MARKER}.")
    memory.add("What gift should I take her?", session_id="s")
    assert memory.erase(entity=MARKER).summaries == ["s"]
    assert MARKER.lower() not in everything_stored(memory)


def test_a_fact_goes_with_its_restatements_and_the_reply_that_repeats_it(open_memory):
    memory = open_memory(llm=(model := Proposer()))
    home = claim(f"The user lives in {MARKER}.", f"user|residence|{MARKER}")
    move = claim(f"The user moved to {MARKER}.", subject="user", kind="event")
    jazz = claim("The user likes jazz.", "user|likes|jazz")
    said = [
        ("user", f"I moved to {MARKER} and live there. I like jazz."),
        ("assistant", f"{MARKER} is lovely!"),
        ("user", "Thanks."),
    ]
    assert len(model.tell(memory, said, home, move, jazz, session_id="a").added) == 3
    model.tell(memory, f"I still live in {MARKER}.", home, session_id="b")
    (shown,) = memory.facts("user", "residence")
    assert memory.erase(fact_id=shown.id).restated_by == []
    assert MARKER.lower() not in everything_stored(memory)
    assert [fact.value for fact in memory.facts()] == ["jazz"]
    assert [message.content for message in memory.session("a").messages] == ["Thanks."]


def test_a_fact_takes_its_ending_and_what_was_retracted_but_not_another_period(memory):
    home = {"subject": "user", "predicate": "residence"}
    memory.remember(f"In {MARKER}.", **home, value=MARKER, at="2018")
    memory.retract(memory.remember(f"Still in {MARKER}.", **home, value=MARKER, at="2019").id)
    (again,) = memory.add(f"I live in {MARKER}.", at="2020").added
    memory.add(f"I no longer live in {MARKER}.", at="2021")
    for year, city in enumerate(["Oslo", "Rome", "Oslo"], 2022):
        last = memory.remember(f"In {city}.", **home, value=city, at=str(year))
    memory.erase(fact_id=again.id), memory.erase(fact_id=last.id)
    assert MARKER.lower() not in everything_stored(memory)
    assert [fact.value for fact in memory.history()] == ["Oslo", "Rome"]


def move(memory, town, **how):
    home = {"subject": "Ana", "predicate": "residence", "value": town}
    return memory.remember(f"Ana lives in {town}.", **home, **how)


def homes(view):
    return [(fact.value, fact.valid_from.year) for fact in view.history()]


@pytest.mark.parametrize("visibility", ["team", "private"])
@pytest.mark.parametrize("later", [[], [("Rome", 2022)]], ids=["current", "replaced"])
def test_a_correction_keeps_its_dates_when_what_it_corrects_goes(open_memory, later, visibility):
    ann, bo = open_memory(actor="ann"), open_memory(actor="bo")
    wrong = move(ann, MARKER, at="2020")
    for town, year in later:
        move(ann, town, at=str(year))
    typo = move(bo, "Bregen", corrects=wrong.id, visibility=visibility)
    right = move(bo, "Bergen", corrects=typo.id)
    for eraser, fact in (ann, wrong), (bo, typo):
        assert eraser.erase(fact_id=fact.id).labels == 0
        assert (
            homes(bo) == homes(bo.as_of(known_at=right.recorded_at)) == [("Bergen", 2020), *later]
        )
        assert ann.verify() == []
    assert MARKER.lower() not in everything_stored(ann)


@pytest.mark.parametrize("repeated", [False, True])
def test_a_correction_removes_neither_more_nor_less_after_an_erasure(open_memory, repeated):
    model = Proposer()
    memory = open_memory(llm=model)

    def tell(town, year, **how):
        fact = claim(f"The user lives in {town}.", f"user|residence|{town}", **how)
        model.tell(memory, f"I live in {town}.", fact, at=str(year), session_id=str(year))

    for year, town in [
        (2016, "Oslo"),
        (2018, "Rome"),
        (2020, "Oslo"),
        *[(2021, "Oslo")] * repeated,
    ]:
        tell(town, year)
    tell("Bergen", 2022, action="correct", old_value="Oslo")
    before = homes(memory)
    assert before == [("Oslo", 2016), ("Rome", 2018), ("Bergen", 2020)]
    memory.erase(session_id="2020")
    assert (homes(memory), memory.verify()) == (before, [])


def test_what_others_said_outlives_a_session_or_a_private_fact(open_memory):
    memory = open_memory(actor="ann")
    memory.add("I live in Oslo.", session_id="a"), memory.add("I live in Oslo.", session_id="b")
    (own,) = memory.add("I live in Oslo.", session_id="c", visibility="private").added
    assert {fact.session_id for fact in memory.erase(fact_id=own.id).restated_by} == {"a", "b"}
    assert [fact.session_id for fact in memory.erase(session_id="a").restated_by] == ["b"]
    assert [fact.value for fact in memory.facts()] == ["Oslo"]


def test_labels_lose_the_name_and_what_they_label_stays(open_memory):
    memory, call = open_memory(llm=(model := Proposer())), f"call-with-{MARKER.lower()}"
    tags = {"with": f"Dr {MARKER}", MARKER: True, "topic": "music"}
    jazz = claim("Bo likes jazz.", "Bo|likes|jazz")
    model.answer = Extraction(facts=[jazz], summary="Music.")
    said = [{"speaker": MARKER, "content": "Bo likes jazz."}, {"content": "Good."}]
    memory.add(said, session_id=call, metadata=tags, key="call")
    memory.remember("Ring back.", kind="handoff", recipient=MARKER)
    memory.snapshot(f"before {MARKER}", key="snapshot")
    assert memory.erase(entity=MARKER).labels == 6
    assert MARKER.lower() not in everything_stored(memory)
    assert [fact.text for fact in memory.facts()] == ["Bo likes jazz.", "Ring back."]
    (session,) = memory.sessions()
    assert session.metadata == {"with": "[erased]", "topic": "music"}
    assert memory.session(session.id) == memory.session(call)
    assert len(memory.as_of(snapshot=memory.snapshots()[0].name).facts()) == 2
    again = model.tell(memory, "I like tea.", claim("The user likes tea."), session_id=call)
    assert (again.session_id, len(again.added)) == (session.id, 1)
    assert memory.snapshot(f"before {MARKER}") and memory.verify() == []


def test_a_sessions_id_goes_with_it(memory):
    memory.add("I like jazz.", session_id=MARKER, key="k")
    memory.erase(session_id=MARKER)
    assert MARKER.lower() not in everything_stored(memory)
