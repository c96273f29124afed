"""Search: what it finds, what it leaves out, and that the index follows the store."""

import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

from graphmem import Extraction, InputError, Memory
from graphmem.settings import Settings
from graphmem.store.embedded import EmbeddedStore
from graphmem.store.neo4j import Neo4jStore
from tests.support import histories
from tests.support.toy_models import Summariser, ToyEmbedder


@pytest.fixture
def memory(open_memory):
    return open_memory(embedder=ToyEmbedder())


def texts(hits):
    return [hit.text for hit in hits]


def shown(hits):
    return " ".join(f"{hit.text} {hit.source}" for hit in hits)


def change_jobs(memory):
    memory.add("I work at Acme. The canteen there serves laksa.", at="2024-01-10", session_id="a")
    memory.add("I now work at Birch.", at="2024-06-10", session_id="b")


def test_a_fact_comes_with_its_source_dates_and_version(memory):
    memory.add("I live in Oslo.", at="2024-01-10")
    memory.add("Big news. I moved to Boston in March.", at="2024-06-10", session_id="s2")
    (hit,) = memory.search("Boston")[:1]
    assert (hit.fact.value, hit.session_id, hit.version) == ("Boston", "s2", 2)
    assert hit.source == "Big news. I moved to Boston in March."
    assert str(hit.document_date.date()) == "2024-06-10"
    assert str(hit.fact.valid_from.date()) == "2024-03-01"


def test_s1_a_replaced_fact_is_only_labelled_history(memory):
    change_jobs(memory)
    now = memory.search("Where do I work?")
    assert now[0].fact.value == "Birch"
    assert "Acme" not in shown(now)

    past = memory.search("Where do I work?", history=True)
    statuses = {hit.fact.value: hit.fact.status for hit in past if hit.fact}
    assert statuses == {"Birch": "current", "Acme": "replaced"}
    assert "[no longer true] I work at Acme." in shown(past)


def test_asking_after_the_old_value_finds_the_new(open_memory):
    change_jobs(memory := open_memory())
    assert [hit.fact.value for hit in memory.search("Acme")] == ["Birch"]


def test_a_passage_keeps_only_what_is_not_stale(memory):
    change_jobs(memory)
    assert memory.search("laksa")[0].text == "[…] The canteen there serves laksa."


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("I live in Leeds, and the key is under the pot.", "[…] and the key is under the pot."),
        ("The key is under the pot; I live in Leeds.", "The key is under the pot; […]"),
        ("Well, I live in Leeds but the key is with Mo.", "[…] but the key is with Mo."),
        ("I live in Leeds with Mo who has my key.", "[…] who has my key."),
        ("I live in Leeds, Leeds is wet, and Mo has my key.", "[…] and Mo has my key."),
    ],
)
def test_the_rest_of_a_sentence_outlives_its_stale_clause(memory, said, kept):
    assert "Leeds" in [fact.value for fact in memory.add(said, at="2024-01-10").added]
    memory.add("I moved to York.", at="2024-06-10")
    assert kept in [hit.source for hit in memory.search("key")]
    assert "Leeds" not in str(memory.context("Where is the key?"))


def test_a_mark_stops_where_its_clause_does(memory):
    memory.add("I live in Leeds, and the key is under the pot.", at="2024-01-10")
    memory.add("I moved to York.", at="2024-06-10")
    marked = "[no longer true] I live in Leeds, [unchanged] and the key is under the pot."
    assert memory.search("key", history=True)[0].source == marked


def test_a_reply_that_repeats_a_stale_value_is_marked_too(memory):
    reply = {"role": "assistant", "content": "Acme is a fine employer. Mind the commute."}
    memory.add([{"role": "user", "content": "I work at Acme."}, reply], at="2024-01-10")
    memory.add("I now work at Birch.", at="2024-06-10")
    assert memory.search("commute")[0].text == "[…] Mind the commute."
    assert memory.search("commute", history=True)[0].text.startswith("[no longer true] Acme")


def test_a_retracted_fact_is_never_a_hit(memory):
    (fact,) = memory.add("I live in Oslo. Fjords are nice.", at="2024-01-10").added
    memory.retract(fact.id)
    assert "Oslo" not in shown(memory.search("Oslo fjords"))
    (hit,) = memory.search("Oslo fjords", history=True)
    assert (hit.fact, hit.text) == (None, "[later corrected] I live in Oslo. Fjords are nice.")


def test_s2_any_query_is_plain_text(memory):
    for text in ("CI/CD runs nightly.", "The C++ parser is old.", "The C parser is old."):
        memory.remember(text)
    assert memory.search("CI/CD?")[0].text == "CI/CD runs nightly."
    assert memory.search("C++ (old")[0].text == "The C++ parser is old."
    assert memory.search("") == memory.search("parser", limit=0) == []
    for query in ("NOT", "word " * 3000, "\0\ud800", "'}) DETACH DELETE n //", "in 0000", "*"):
        assert len(memory.search(query)) <= 3
    assert len(memory.search("parser nightly", limit=10**30)) == 3
    with pytest.raises(InputError, match="limit"):
        memory.search("parser", limit=-1)


def test_s3_filters_come_before_ranking(memory, space):
    near = [{"role": "user", "content": f"Deploy window rule {n}"} for n in range(1000)]
    memory.in_space(f"{space}-other").add(near)
    for day in range(1, 9):
        memory.remember(
            "Deploy window rule", subject="team", predicate="rule", value=day, at=f"2024-01-0{day}"
        )
    memory.end(memory.facts("team")[0].id)
    weak = {f"The {thing} by the window needs cleaning." for thing in ("desk", "lamp", "rug")}
    for text in weak:
        memory.remember(text)
    assert set(texts(memory.search("deploy window rule", limit=3))) == weak


def test_s4_a_turn_is_found_while_it_is_being_extracted(open_memory):
    reached, release = threading.Event(), threading.Event()

    class Slow:
        def extract(self, request):
            reached.set()
            assert release.wait(60)
            return Extraction()

    memory = open_memory(llm=Slow(), embedder=ToyEmbedder())
    memory.add("The gate code is 4417.", at="2024-01-01", wait=False)
    with ThreadPoolExecutor() as pool:
        pool.submit(memory.add, "The parcel is under the porch.", session_id="chat")
        try:
            assert reached.wait(60)
            assert memory.search("parcel")[0].text == "The parcel is under the porch."
            for reader in (memory, open_memory()):
                assert reader.search("What did I just say?")[0].session_id == "chat"
                assert "porch" in str(reader.context("What did I just say?"))
        finally:
            release.set()


def test_r1_nothing_crosses_between_spaces(memory, space):
    other = memory.in_space(f"{space}-other")
    for mine, theirs in (("Oslo", "Lima"), ("Bergen", "Cusco")):
        for each, city in ((memory, mine), (other, theirs)):
            each.remember(f"Sam lives in {city}.", subject="Sam", predicate="residence", value=city)
            assert texts(each.search("Sam")) == [f"Sam lives in {city}."]
    seen = f"{memory.search('Sam', history=True)} {memory.profile('Sam')} {memory.context('Sam')}"
    assert "Bergen" in seen
    assert "Lima" not in seen and "Cusco" not in seen


def test_other_scripts_and_accents(open_memory):
    memory = open_memory()
    cases = {
        "Zoë opened a café in Kraków.": ["zoe", "CAFE", "Krako\u0301w"],
        "Ana flew to Sao Paulo.": ["São"],
        "Мария живёт в Москве.": ["москва", "живет"],
        "我住在北京，喜欢喝茶。": ["北京", "茶"],
        "田中さんは東京で働いています。": ["東京"],
        "민수는 서울에서 일합니다.": ["서울"],
    }
    for text in cases:
        memory.add(text)
    for text, queries in cases.items():
        assert [memory.search(query)[0].source for query in queries] == [text] * len(queries)


def test_meaning_finds_what_words_do_not(memory, open_memory):
    memory.add("The car needs new tyres.")
    memory.add("The doctor rang twice.")
    assert memory.search("automobile")[0].text == "The car needs new tyres."
    assert open_memory().search("automobile") == []


def test_where_filters_facts_and_passages(memory):
    memory.add("The oak build is red.", metadata={"project": "oak", "year": 2024})
    memory.add("The elm build is red.", metadata={"project": "elm"})
    memory.remember("The oak build takes an hour.", metadata={"project": "oak"})
    assert len(memory.search("build", where={"project": "oak"})) == 2
    assert texts(memory.search("build", where={"year": 2024})) == ["The oak build is red."]
    assert memory.search("build", where={"project": "ash"}) == []
    assert "oak" not in str(memory.context("build", where={"project": "elm"}))


def test_both_clocks(memory):
    memory.add("I live in Oslo.", at="2024-01-10", recorded_at="2024-01-10")
    memory.add("I moved to Boston in March. Bagels!", at="2024-06-10", recorded_at="2024-06-10")

    def homes(view):
        hits = view.search("Where do I live? Oslo or Boston?")
        return [hit.fact.value for hit in hits if hit.fact and hit.fact.predicate == "residence"]

    assert homes(memory.as_of("2024-02-01")) == ["Oslo"]
    assert homes(memory.as_of("2024-04-01", known_at="2024-05-01")) == ["Oslo"]
    assert homes(memory.as_of("2024-04-01", known_at="2024-07-01")) == ["Boston"]
    assert "Boston" not in shown(memory.as_of("2024-02-01").search("Boston bagels", history=True))
    assert all(hit.fact for hit in memory.as_of("2024-04-01").search("bagels"))


def test_a_pinned_view_ranks_the_same_after_later_writes(memory):
    change_jobs(memory)
    view = memory.as_of()
    before = view.search("work canteen", history=True)
    memory.add("I work at Cedar now, and the canteen is shut.", at="2024-08-01")
    assert view.search("work canteen", history=True) == before


def test_a_named_period_picks_among_like_events(memory):
    for month, city in (("03", "Graz"), ("05", "Linz"), ("07", "Wels")):
        memory.remember(f"Ana ran in {city}.", kind="event", event_date=f"2024-{month}-12")
        memory.add(f"The {city} printer jammed.", at=f"2024-{month}-14")
    view = memory.as_of("2099-01-01")
    assert view.search("Where did Ana run in May 2024?")[0].text == "Ana ran in Linz."
    assert "Graz" in memory.as_of("2024-12-01").search("Which printer jammed in March?")[0].text
    assert "Linz" in memory.as_of("2024-05-15").search("What happened yesterday?")[0].text


def test_a_counted_time_is_matched_by_date_and_not_by_its_words(memory):
    memory.add("The boiler broke two weeks ago.", at="2024-01-20", session_id="winter")
    memory.add("The boiler broke again.", at="2024-05-01", session_id="spring")
    hits = memory.as_of("2024-05-15").search("What broke two weeks ago?")
    assert [hit.session_id for hit in hits] == ["spring", "winter"]


def test_the_rest_of_a_session_tells_like_turns_apart(memory):
    memory.add(["The key is missing.", "Hello.", "That car rattles."], session_id="garage")
    memory.add(["The key is missing.", "Hello.", "That piano rattles."], session_id="music")
    hits = memory.search("automobile key")
    assert next(hit.session_id for hit in hits if "key" in hit.text) == "garage"


def test_the_turn_after_a_match_comes_before_the_others(memory):
    said = ["How was the pottery course?", "Messy, but fun.", "Anyway.", "Rain again."]
    memory.add([{"speaker": ["Ida", "Olu"][n % 2], "content": s} for n, s in enumerate(said)])
    assert texts(memory.search("pottery course", limit=2)) == said[:2]


def test_a_session_that_grew_between_searches_scores_as_if_read_at_once(memory, open_memory):
    for text in ("The canteen is shut.", "Laksa is off.", "Work is slow."):
        memory.add(text, session_id="a", at="2024-03-01")
        memory.search("canteen")
    assert everything_recalled(memory) == everything_recalled(open_memory(embedder=ToyEmbedder()))


def test_a_fact_brings_what_extends_or_follows_from_it(open_memory):
    memory = open_memory()
    job = memory.remember("Ana works at Birch.")
    memory.remember("Her badge is green.", extends=job.id)
    memory.remember("Lunch is free.", derives=job.id)
    memory.remember("Rain is forecast.")
    first, *rest = texts(memory.search("Birch"))
    assert (first, sorted(rest)) == (job.text, ["Her badge is green.", "Lunch is free."])


def test_importance_then_recency_break_ties(memory):
    memory.remember("Backup rule one", at="2024-01-01", importance=0.9)
    memory.remember("Backup rule two", at="2024-03-01")
    memory.remember("Backup rule six", at="2024-02-01")
    assert [text[-3:] for text in texts(memory.search("backup"))] == ["one", "two", "six"]


def test_a_question_in_the_first_person_prefers_the_users_own_fact(memory):
    for name in ("user", "Ann", "Bo", "Cy"):
        text = f"{name.replace('user', 'The user')} works at {name}tech."
        memory.remember(text, subject=name, predicate="employer", value=f"{name}tech")
    assert memory.search("Where do I work?")[0].fact.subject == "user"
    assert memory.search("Do I know where Bo works?")[0].fact.subject == "Bo"


def test_a_restated_fact_is_one_hit(memory):
    for day in (1, 2, 3):
        memory.add("I live in Oslo.", at=f"2024-01-0{day}")
    assert [hit.fact.value for hit in memory.search("Oslo")] == ["Oslo"]


def test_forgotten_facts_are_hidden_until_restored_or_in_force_again(memory):
    change_jobs(memory)
    (old,) = memory.forget(timedelta(0), dry_run=False)
    query = "work at Acme"
    assert (
        "Acme" not in f"{memory.search(query, history=True)}{memory.context(query, history=True)}"
    )
    memory.restore(old.id)
    assert "Acme" in shown(memory.search(query, history=True))

    assert memory.forget(timedelta(0), dry_run=False)
    memory.retract(memory.facts("user", "employer")[0].id)
    assert memory.search(query)[0].fact.id == old.id


def test_system_prompts_and_recalled_memory_are_not_recalled(memory):
    memory.remember("The safe is behind the map.")
    echo = f"{memory.context('safe')}\nWhere is the ladder?"
    memory.add([{"role": "system", "content": "Keep it safe."}, {"role": "user", "content": echo}])
    assert shown(memory.search("safe map")).count("safe") == 1
    assert memory.search("ladder")[0].text.strip() == "Where is the ladder?"


def everything_recalled(memory):
    """Every hit with its score and every context, without what differs between spaces."""
    view, seen = memory.as_of("2025-01-01"), []
    for query in ("Where do I work?", "canteen laksa", "zeppelin", "What happened in March?"):
        for history in (False, True):
            hits = view.search(query, history=history)
            seen += [(h.text, h.score, h.source, h.version, h.session_id) for h in hits]
            seen.append(str(view.context(query, history=history, session_id="a")))
    return [*seen, str(view.context("Where did we leave off?")), str(view.profile())]


def test_others_private_text_changes_nothing_that_a_reader_sees(open_memory, space):
    def world(name, secrets):
        ana = open_memory(space=name, actor="ana", embedder=ToyEmbedder())
        ben = open_memory(
            space=name, actor="ben", embedder=ToyEmbedder(), llm=Summariser("Zeppelin work.")
        )
        ana.add("The canteen shuts at two.", at="2024-01-01", session_id="c")
        if secrets:
            said = "I work at Zeppelin. The canteen laksa is a canteen secret."
            ben.add(said, at="2024-03-05", session_id="a", visibility="private")
            ben.remember("Finish the zeppelin.", kind="handoff", visibility="private", at="2024")
            detail = ana.remember("Work starts at nine.", at="2024-01-02")
            ben.remember("Zeppelin hours.", extends=detail.id, visibility="private", at="2024-02")
        else:
            ana.remember("Work starts at nine.", at="2024-01-02")
        change_jobs(ana)
        return ana, ben

    (ana, ben), (unaware, _) = world(space, True), world(f"{space}-twin", False)
    assert "Zeppelin" in str(everything_recalled(ben))
    assert everything_recalled(ana) == everything_recalled(unaware)
    assert everything_recalled(ben.in_space(space, actor="ana")) == everything_recalled(unaware)


def test_both_stores_rank_alike(embedded_folder, neo4j_url, space):
    seen = []
    for store in (embedded_folder, neo4j_url):
        with Memory(store, space=space, llm=False, embedder=ToyEmbedder()) as memory:
            change_jobs(memory)
            memory.add(["I like laksa and tea.", "Canteen one.", "Canteen two."], at="2024-03-02")
            seen.append(everything_recalled(memory))
    assert seen[0] == seen[1]
    assert len(seen[0]) > 30


def test_the_index_follows_another_writer(memory, open_memory):
    assert memory.search("work") == []
    other = open_memory(embedder=ToyEmbedder())
    change_jobs(other)
    assert memory.search("work")[0].fact.value == "Birch"
    other.erase(session_id="b")
    assert memory.search("work")[0].fact.value == "Acme"
    other.erase(everything=True)
    other.remember("A new start at work.")
    assert texts(memory.search("work")) == ["A new start at work."]


@pytest.mark.parametrize("seed", range(2))
def test_search_agrees_with_exact_reads_as_writes_readers_and_times_change(open_memory, seed):
    memory, draw = open_memory(), random.Random(seed)

    def holding(facts):
        return {(f.subject, f.predicate, f.value, f.valid_from, f.valid_to) for f in facts}

    def compare(_):
        reader = memory.in_space(memory.space, actor=draw.choice(["ann", "bob"]))
        view = reader.as_of(histories.day(draw.randrange(histories.DAYS)))
        found = [hit.fact for hit in view.search("statement", limit=100)]
        assert holding(f for f in found if f.status == "current") == holding(view.facts())

    histories.play(memory, histories.script(seed, 30), after=compare)
    for change in lambda: memory.merge("Ana", "Ben"), lambda: memory.unmerge("Ana"):
        change()
        for _ in range(4):
            compare(None)


def test_spaces_past_the_memory_bound_are_read_again(memory, space, monkeypatch):
    monkeypatch.setenv("GRAPHMEM_INDEX_MB", "0")
    spaces = [memory.in_space(f"{space}-{n}") for n in range(3)]
    for each in spaces:
        each.remember(f"Note of {each.space}")
    for each in spaces * 2:
        assert texts(each.search("note")) == [f"Note of {each.space}"]
    assert len(memory._engine.searcher._indexes._held) == 1


def cache_files(store, word):
    folder = Settings().cache_home if "://" in store else Path(store, "cache")
    return [f for f in folder.rglob("*") if f.is_file() and word.encode() in f.read_bytes()]


@pytest.fixture
def marker(memory, monkeypatch, space, store):
    """A word of session "secret", in a space whose index has been saved."""
    monkeypatch.setattr("graphmem.search.cache.WORTH_SAVING", 1)
    word = f"zq{space[-8:]}"
    change_jobs(memory)
    memory.add(f"The password hint is {word}.", session_id="secret", at="2024-07-01")
    assert memory.search(word)[0].session_id == "secret"
    assert cache_files(store, word)
    return word


@pytest.fixture(params=["read", "mapped"])
def any_size(request, monkeypatch):
    if request.param == "mapped":
        monkeypatch.setattr("graphmem.search.table_file.MAPPED_FROM", 0)


def test_a_saved_index_is_used_and_a_damaged_one_rebuilt(
    any_size, memory, open_memory, marker, store
):
    expected = everything_recalled(memory)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr("graphmem.search.feed._read")
        assert everything_recalled(open_memory(embedder=ToyEmbedder())) == expected
    (file,) = cache_files(store, marker)
    whole = file.read_bytes()
    for damaged in whole[:2000], whole.replace(b"Birch", b"Larch"), b"":
        file.unlink()  # Those who have mapped it keep what it was.
        file.write_bytes(damaged)
        assert everything_recalled(open_memory(embedder=ToyEmbedder())) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="no index is mapped there")
def test_a_mapped_index_is_not_read_through(memory, open_memory, request, monkeypatch):
    monkeypatch.setattr("graphmem.search.table_file.MAPPED_FROM", 0)
    marker = request.getfixturevalue("marker")
    monkeypatch.delattr("graphmem.search.table_file._checksum")
    monkeypatch.delattr("graphmem.search.feed._read")
    assert open_memory(embedder=ToyEmbedder()).search(marker)[0].session_id == "secret"


def test_a_mapped_index_grows_in_memory_and_leaves_its_file_alone(
    memory, open_memory, marker, store, monkeypatch
):
    monkeypatch.setattr("graphmem.search.table_file.MAPPED_FROM", 0)
    monkeypatch.setattr("graphmem.search.cache.WORTH_SAVING", 1000)
    (file,) = cache_files(store, marker)
    before, mapped = file.read_bytes(), open_memory(embedder=ToyEmbedder())
    assert mapped.search(marker)
    for month, firm in enumerate(["Cedar", "Elm", "Fir"], 10):
        memory.add(f"I now work at {firm}.", at=f"2024-{month}")
        assert everything_recalled(mapped) == everything_recalled(memory)
    assert mapped.search("Where do I work?")[0].fact.value == "Fir"
    assert file.read_bytes() == before


def test_an_erasure_by_another_process_reaches_index_and_cache(neo4j_url, space, monkeypatch):
    monkeypatch.setattr("graphmem.search.cache.WORTH_SAVING", 1)
    word = f"zq{space[-8:]}"
    erase = "import sys, graphmem; graphmem.Memory(sys.argv[1], space=sys.argv[2], embedder=False)"
    with Memory(neo4j_url, space=space, llm=False, embedder=False) as memory:
        memory.add(f"The hint is {word}.", session_id="secret")
        assert memory.search(word) and cache_files(neo4j_url, word)
        command = [sys.executable, "-c", f"{erase}.erase(session_id='secret')", neo4j_url, space]
        subprocess.run(command, check=True)
        assert cache_files(neo4j_url, word) == []
        assert memory.search(word) == []
    assert cache_files(neo4j_url, word) == []


@pytest.mark.parametrize("then", ["search", "close"])
def test_a_cache_that_the_eraser_could_not_reach_goes_too(memory, open_memory, marker, store, then):
    with pytest.MonkeyPatch.context() as patch:  # As if it ran on another machine.
        patch.setattr("graphmem.search.saved.remove", lambda *_: None)
        open_memory().erase(session_id="secret")
    if then == "search":
        assert marker not in shown(memory.search(marker))
    else:
        memory.close()
    assert cache_files(store, marker) == []


def test_a_write_between_searches_updates_the_index_and_a_run_of_them_does_so_once(
    memory, monkeypatch
):
    kind = Neo4jStore if isinstance(memory._engine.store, Neo4jStore) else EmbeddedStore
    queries, read = [], kind.read
    monkeypatch.setattr(kind, "read", lambda s, q, /, **p: queries.append(q) or read(s, q, **p))
    memory.search("tea")
    memory.remember("Ana likes tea.")
    queries.clear()
    assert memory.search("tea")[0].text == "Ana likes tea." and queries == ["read/head"]
    for drink in "coffee", "cocoa", "milk":
        memory.remember(f"Ana likes {drink}.")
    assert queries.count("index/revisions") == 1
    assert "milk" in memory.search("milk")[0].text
