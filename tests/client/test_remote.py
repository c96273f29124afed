"""What is particular to a server's `Memory`. The behaviour tests run on one too."""

import asyncio
import inspect
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from graphmem import (
    AccessError,
    AsyncMemory,
    ConfigError,
    Conversation,
    InputError,
    Memory,
    Message,
    ModelError,
    StoreError,
    View,
)
from graphmem.client import remote
from graphmem.ingest.offline import OfflineExtractor
from tests.support.http_server import serving

PARIS = ZoneInfo("Europe/Paris")


def test_the_actor_is_the_tokens(url, token, connect, space, monkeypatch):
    memory = connect()
    assert isinstance(memory, Memory) and isinstance(memory.as_of(), View)
    assert (
        memory.in_space(space, actor="ana").remember("Ana votes.").author == memory.actor == "ana"
    )
    with pytest.raises(AccessError, match="acts as 'ana', not 'ben'"):
        memory.in_space(space, actor="ben")
    monkeypatch.setenv("GRAPHMEM_ACTOR", "ben")
    with pytest.raises(AccessError, match="acts as 'ana', not 'ben'"):
        Memory(url, token=token())


def test_a_token_limits_the_role_and_the_spaces(connect, space):
    with pytest.raises(AccessError, match="writer role"):
        connect("reader").remember("Ana votes.")
    memory = connect()
    assert memory.spaces() == [space]
    with pytest.raises(AccessError, match=f"not for the space 'other'; it is for .*{space}"):
        memory.in_space("other").facts()
    hello = [Message(content="Hello.")]
    with pytest.raises(AccessError, match="not for the space"):
        memory.add_many([hello, Conversation(messages=hello, space=f"{space}-other")])
    assert memory.log() == []


@pytest.mark.parametrize(
    "given",
    [{"llm": "m"}, {"llm": False}, {"embedder": False}, {"vocabulary": "v"}, {"resume": False}],
)
def test_the_models_are_the_servers(url, given):
    with pytest.raises(ConfigError, match=f"`{next(iter(given))}` is the server's"):
        Memory(url, token="t", **given)


def test_every_call_is_sent_or_says_that_it_needs_the_store(connect):
    memory, refused = connect(), set()
    for name, _ in inspect.getmembers(Memory, inspect.isfunction):
        if not name.startswith("_") and name != "close":
            try:
                getattr(memory, name)()
            except ConfigError as error:
                assert f"`{name.rstrip('_')}` needs the store itself" in str(error)
                refused.add(name)
            except (TypeError, InputError, AccessError):
                pass
    local = "export import_ missing_indexes page_feed reindex tokens verify"
    assert refused == set(local.split())


def test_the_environment_names_the_server_and_leaves_other_stores_alone(
    url, token, served, space, monkeypatch
):
    monkeypatch.setenv("GRAPHMEM_STORE", url)
    monkeypatch.setenv("GRAPHMEM_TOKEN", token())
    monkeypatch.setenv("GRAPHMEM_SPACE", space)
    monkeypatch.setenv("GRAPHMEM_EMBEDDER", "the server's, in a shared .env")
    with Memory() as memory:
        fact = memory.remember("Ana votes.")
        assert memory.info().address == url
    assert served.in_space(space).facts() == [fact]
    with pytest.raises(StoreError, match="closed"):
        memory.facts()


def test_asyncio(url, token, space):
    async def main():
        async with AsyncMemory(url, space=space, token=token()) as memory:
            before = memory.as_of()
            await memory.add_many([["I live in Oslo."]])
            assert (memory.actor, await before.facts()) == ("ana", [])
            return (await memory.diff(before)).added

    assert [fact.value for fact in asyncio.run(main())] == ["Oslo"]


def test_a_short_process_loads_no_model_and_no_driver(url, token, space):
    program = (
        "import sys, graphmem\n"
        f"with graphmem.Memory({url!r}, space={space!r}) as memory:\n"
        "    memory.add('I live in Oslo.')\n"
        "    print(memory.context('Where do I live?'), *sys.modules)"
    )
    environment = {"GRAPHMEM_TOKEN": token()}
    words = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert "Oslo" in words
    heavy = {"arcadedb", "neo4j", "onnxruntime", "tokenizers", "openai", "fastapi", "numpy"}
    assert heavy.isdisjoint(words.split())


@pytest.mark.parametrize("name", [".", "..", "a/../b", "100% 東京?#", "two\nlines"])
def test_any_name_is_a_space_or_a_key(connect, served, name):
    memory = connect(spaces=[name]).in_space(name)
    fact = memory.remember("Ana votes.", key=name)
    assert [memory.remember("Ana votes.", key=name)] == served.in_space(name).facts() == [fact]


def test_a_long_list_comes_whole(connect, served, space):
    local, memory = served.in_space(space), connect()
    local.add([f"I own a {n} bike." for n in range(120)])
    assert len(local.history()) > 100
    assert (memory.history(), memory.log(limit=0)) == (local.history(), [])


@pytest.mark.parametrize(
    "at",
    [
        datetime(2024, 4, 1, 0, 30, 0, 5, tzinfo=PARIS),
        datetime(2024, 3, 10, 23, tzinfo=timezone(timedelta(hours=-9, minutes=-30))),
        date(2024, 3, 10),
    ],
    ids=str,
)
def test_times_mean_what_they_do_locally(connect, served, space, at):
    def times(memory):
        facts = [
            memory.remember("It rained.", at=at, event_date="yesterday"),
            memory.remember("It snowed.", at=at, event_date=[at]),
            *memory.add([Message(content="I moved to Rome yesterday.")], at=at).added,
        ]
        view = memory.as_of(at)
        found = [(f.document_date, f.valid_from, *map(str, f.event_dates)) for f in facts]
        return found, [f.event_dates for f in facts], repr(view.valid_at), len(view.facts())

    assert times(connect()) == times(served.in_space(f"{space}-local", actor="ana"))


def test_a_repeated_hour_and_an_offset_with_seconds_keep_their_instants(connect):
    twice = datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=PARIS)
    for at in twice, datetime(1900, 1, 1, 12, tzinfo=PARIS):
        assert connect().remember("It rained.", at=at).document_date == at.astimezone(UTC)
    (period,) = connect().remember("It rained.", event_date=twice).event_dates
    assert period.start == twice.astimezone(UTC)


def test_a_path_is_not_taken_for_text(connect):
    with pytest.raises(InputError, match=r"text .*Path"):
        connect().add_document(Path("handbook.md"), id="handbook")


def test_cypher_keeps_its_times(connect):
    memory, then = connect("operator", spaces=None), datetime(2020, 1, 1, tzinfo=UTC)
    memory.remember("Ana votes.", at=then)
    query = "MATCH (f:Fact {space: $space}) WHERE f.documentDate = $t RETURN [f.documentDate] AS at"
    assert memory.cypher(query, t=then) == [{"at": [then]}]


def test_an_erasure_is_previewed_and_made(connect):
    memory = connect("operator")
    (fact,) = memory.add("I live in Oslo.", session_id="s").added
    assert memory.erase(session_id="s", dry_run=True).facts == memory.facts() == [fact]
    assert (memory.erase(session_id="s").sessions, memory.history()) == (["s"], [])


def test_the_token_must_cover_every_space_that_is_read(connect, served, space):
    shared, closed = f"{space}-handbook", f"{space}-board"
    fact = served.in_space(shared).remember("Refunds take five days.")
    served.in_space(closed).remember("Refunds are to end.")
    memory = connect(spaces=[space, shared])
    both = memory.in_space(space, also=[shared])
    assert both.remember("Ana wants a refund.").space == space
    assert both.as_of().why(fact.id).fact == fact
    assert {hit.space for hit in both.search("refunds")} == {space, shared}
    assert [hit.space for hit in memory.search("refunds")] == [space]
    with pytest.raises(AccessError, match=f"not for the space '{closed}'"):
        memory.in_space(space, also=[shared, closed]).search("refunds")


def test_add_many_goes_in_batches_and_keeps_the_order(connect, front, monkeypatch):
    monkeypatch.setattr(remote, "_CONVERSATIONS_IN_A_REQUEST", 2)
    towns = {"Oslo": None, "Rome": "2021", "Lima": "2022", "Bern": None, "Riga": "2023"}
    given = [[{"content": f"I live in {town}.", "at": at}] for town, at in towns.items()]
    memory, reported = connect(), []
    receipts = memory.add_many(iter(given), progress=reported.append)
    assert front.posts == ["add_many"] * 2
    assert [receipt.added[0].value for receipt in receipts] == list(towns)
    assert [r.added[0].value for r in reported] == ["Rome", "Lima", "Riga", "Oslo", "Bern"]
    assert [fact.value for fact in memory.facts()] == ["Riga"]
    assert {receipt.revision for receipt in memory.add_many(given)} == {None}


def test_add_many_stores_everything_though_the_model_is_down(served, token, space, monkeypatch):
    class Down(OfflineExtractor):
        def extract(self, request):
            raise ModelError("down")

    monkeypatch.setattr(remote, "_CONVERSATIONS_IN_A_REQUEST", 1)
    with (
        Memory(served.info().address, llm=Down(), embedder=False, resume=False) as failing,
        serving(failing) as url,
        Memory(url, space=space, token=token()) as memory,
    ):
        with pytest.raises(ModelError, match="text is stored"):
            memory.add_many([["One."], ["Two."], ["Three."]])
        assert len(memory.pending()) == 3


def test_rows_take_the_role_and_the_times_of_remember(connect):
    memory, at = connect(), datetime(2024, 3, 10, 12, 0, 0, 5, tzinfo=PARIS)
    with pytest.raises(AccessError, match="backdate"):
        memory.remember_many([{"text": "One."}, {"text": "Two.", "recorded_at": "2020"}])
    assert memory.log() == []
    (fact,) = memory.remember_many([{"text": "It rained.", "event_date": at, "at": "2024-04-01"}])
    assert (fact.event_dates[0].start, fact.document_date.month) == (at, 4)
