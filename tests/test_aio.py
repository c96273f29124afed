"""`AsyncMemory` does what `Memory` does, off the event loop."""

import asyncio
import contextvars
import inspect
import threading

import pytest

from graphmem import AsyncMemory, AsyncView, Extraction, InputError, Memory, StoreError, View


class Gate:
    """An extractor that holds each call until it is opened."""

    def __init__(self):
        self.calls, self.reached, self.opened = 0, threading.Event(), threading.Event()

    def extract(self, request):
        self.calls += 1
        self.reached.set()
        assert self.opened.wait(30)
        return Extraction()

    async def wait(self):
        assert await asyncio.to_thread(self.reached.wait, 30)


@pytest.fixture
def opening(store, space, _store_held_open):
    defaults = {"space": space, "llm": False, "embedder": False}
    return lambda **overrides: AsyncMemory(store, **defaults | overrides)


def public(kind):
    return {name for name in dir(kind) if not name.startswith("_")}


def lives_in(memory, city, **times):
    triple = {"subject": "Ana", "predicate": "residence", "value": city}
    return memory.remember(f"Ana lives in {city}.", **triple, **times)


@pytest.mark.parametrize(("plain", "awaited"), [(Memory, AsyncMemory), (View, AsyncView)])
def test_it_has_every_method_with_the_same_arguments(plain, awaited):
    assert public(awaited) == public(plain)
    for name in public(plain):
        theirs, ours = getattr(plain, name), getattr(awaited, name)
        if not isinstance(theirs, property):
            assert [*inspect.signature(ours).parameters] == [*inspect.signature(theirs).parameters]
            assert inspect.iscoroutinefunction(ours) == (name not in ("as_of", "in_space")), name


def test_the_constructor_takes_the_same_arguments_and_settings(monkeypatch):
    assert inspect.signature(AsyncMemory) == inspect.signature(Memory)
    with pytest.raises(TypeError, match="spce"):
        AsyncMemory(spce="ana")
    for space in ("", None):
        with pytest.raises(InputError, match="space"):
            AsyncMemory(space=space)
    monkeypatch.setenv("GRAPHMEM_SPACE", "ana")
    monkeypatch.setenv("GRAPHMEM_ACTOR", "bot")
    assert (AsyncMemory().space, AsyncMemory().actor) == ("ana", "bot")


def test_writes_and_reads_on_both_clocks(opening):
    async def main():
        async with opening() as memory:
            await memory.add("I live in NYC.", at="2024-01-10")
            await memory.add("I moved to Boston in March.", at="2024-06-10")
            february = memory.as_of("2024-02-01")
            assert (await february.facts("user", "residence"))[0].value == "NYC"
            assert (await memory.facts("user", "residence"))[0].value == "Boston"
            assert (await february.as_of("2024-07").facts("user", "residence"))[0].value == "Boston"
            assert [c.new.value for c in (await memory.diff(february)).replaced] == ["Boston"]
            assert await memory.cypher("RETURN $self AS x", self=1) == [{"x": 1}]

    asyncio.run(main())


def test_the_loop_never_touches_the_store(opening, monkeypatch):
    from graphmem.engine import Engine

    threads = {}

    def spy(name):
        method = getattr(Engine, name)

        def noted(*args):
            threads.setdefault(name, set()).add(threading.current_thread())
            return method(*args)

        monkeypatch.setattr(Engine, name, noted)

    async def main():
        async with opening() as memory:
            await lives_in(memory.in_space(memory.space + "-other"), "Oslo")
            await memory.as_of("2024").facts()

    for name in ("__init__", "head", "close"):
        spy(name)
    asyncio.run(main())
    assert len(threads) == 3
    assert all(threading.current_thread() not in used for used in threads.values())


def test_a_view_never_sees_a_write_made_after_it(opening):
    async def main():
        async with opening() as memory:
            for before in range(8):
                view = memory.as_of()
                await memory.remember(f"Note {before}.")
                assert len(await view.facts()) == before

    asyncio.run(main())


def test_a_view_is_awaited_for_its_times_and_its_errors(opening):
    async def main():
        async with opening() as memory:
            view = memory.as_of("2024")
            with pytest.raises(InputError, match="await the view"):
                _ = view.valid_at
            assert (await view).valid_at.year == 2024
            with pytest.raises(InputError, match="soon"):
                await memory.as_of("soon").facts()

    asyncio.run(main())


def test_spaces_and_actors_stay_apart_under_concurrency(opening, space):
    async def main():
        async with opening(actor="bot") as memory:
            users = [memory.in_space(f"{space}-{n}", actor=f"a{n}") for n in range(6)]
            await asyncio.gather(*(lives_in(user, f"City {user.actor}") for user in users))
            await users[0].close()
            for user in users:
                (fact,) = await user.facts()
                assert (fact.value, fact.author) == (f"City {user.actor}", user.actor)
            assert await memory.facts() == []

    asyncio.run(main())


def test_a_cancelled_write_lands_whole_and_close_waits_for_it(opening, memory):
    gate = Gate()

    async def main():
        awaited = opening(llm=gate)
        adding = asyncio.create_task(awaited.add("I keep bees.", key="k"))
        await gate.wait()
        assert await awaited.search("bees"), "reads go on during a model call"
        adding.cancel()
        with pytest.raises(asyncio.CancelledError):
            await adding
        closing = asyncio.create_task(awaited.close())
        await asyncio.sleep(0.05)
        assert not closing.done()
        with pytest.raises(StoreError, match="closed"):
            await awaited.facts()
        gate.opened.set()
        await closing
        await awaited.close()

    asyncio.run(main())
    assert memory.flush() == []
    assert len(memory.search("bees")) == 1


def test_a_cancelled_bulk_add_stops_early(opening):
    gate = Gate()

    async def main():
        async with opening(llm=gate) as memory:
            sessions = [[{"role": "user", "content": f"I own {n} hives."}] for n in range(20)]
            adding = asyncio.create_task(memory.add_many(sessions, concurrency=1))
            await gate.wait()
            adding.cancel()
            await asyncio.wait([adding])
            gate.opened.set()

    asyncio.run(main())
    assert gate.calls == 1


def test_progress_is_reported_in_the_callers_context(opening):
    request, seen = contextvars.ContextVar("request"), []

    async def main():
        request.set("r1")
        async with opening() as memory:
            sessions = [[{"role": "user", "content": "I live in Oslo."}]]
            await memory.add_many(sessions, progress=lambda _: seen.append(request.get()))

    asyncio.run(main())
    assert seen == ["r1"]


def test_a_store_that_cannot_open_fails_when_it_is_awaited(tmp_path):
    (tmp_path / "file").write_text("not a folder")
    memory = AsyncMemory(tmp_path / "file", embedder=False)
    with pytest.raises(Exception, match="file") as raised:
        Memory(tmp_path / "file", embedder=False)
    with pytest.raises(raised.type):
        asyncio.run(memory.__aenter__())
