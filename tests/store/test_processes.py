"""One store and several processes: forked children, suspended holders, and clocks that disagree."""

import asyncio
import io
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from graphmem import AsyncMemory, ConfigError, Memory, StoreError, forks
from graphmem.ledger.write import lock
from graphmem.search.visible import Visible
from graphmem.store.folder_lock import FolderLock

PLAIN = {"llm": False, "embedder": False}
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
forking = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")


@contextmanager
def forked(*jobs):
    """Runs each job in a child, and expects all to succeed once the block ends."""
    children = [multiprocessing.get_context("fork").Process(target=job) for job in jobs]
    try:
        for child in children:
            child.start()
        yield children
        for child in children:
            child.join(120)
        assert [child.exitcode for child in children] == [0] * len(jobs)
    finally:
        for child in children:
            child.kill()


@contextmanager
def held_by_a_thread(enter):
    """`enter` is called with a function that blocks until the block ends."""
    inside, done = threading.Event(), threading.Event()
    thread = threading.Thread(target=enter, args=(lambda: (inside.set(), done.wait()),))
    thread.start()
    try:
        assert inside.wait(120)
        yield
    finally:
        done.set()
        thread.join()


@forking
def test_forked_workers_read_only_their_own_answers_and_close_only_their_own(memory, space):
    def worker(name):
        mine = memory.in_space(f"{space}-{name}")
        mine.remember(f"The secret of {name}.")

        def work():
            for _ in range(25):
                assert [fact.text for fact in mine.facts()] == [f"The secret of {name}."]
            memory.remember(f"{name} was here.")
            memory.close()

        return work

    with forked(worker("ana"), worker("bob")):
        pass
    assert sorted(fact.text for fact in memory.facts()) == ["ana was here.", "bob was here."]


@forking
def test_a_child_searches_although_a_thread_was_searching_at_the_fork(memory, monkeypatch):
    memory.remember("The kettle is blue.")
    corpus, parent = Visible.corpus, os.getpid()

    def search(pause):
        def pausing(*arguments):
            if os.getpid() == parent:
                pause()
            return corpus(*arguments)

        monkeypatch.setattr(Visible, "corpus", pausing)
        memory.search("kettle")

    def work():
        assert memory.search("kettle")[0].text == "The kettle is blue."

    with held_by_a_thread(search), forked(work):
        pass


@forking
def test_a_thread_searches_after_the_main_one_has_ended():
    program = """
import threading, graphmem
memory = graphmem.Memory(":memory:", llm=False, embedder=False)
for number in range(20):
    memory.remember(f"note {number}")
def search():
    threading.main_thread().join()
    print(len(memory.search("note", limit=30)))
threading.Thread(target=search).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "20\n"


def test_a_fork_waits_for_another_threads_import(tmp_path, monkeypatch):
    (tmp_path / "slow_module.py").write_text("import time; time.sleep(0.3); DONE = True")
    monkeypatch.syspath_prepend(tmp_path)
    threading.Thread(target=__import__, args=("slow_module",)).start()
    while "slow_module" not in sys.modules:
        time.sleep(0.001)
    with forked(lambda: sys.modules["slow_module"].DONE):
        pass


@forking
def test_an_async_memory_works_in_a_child(neo4j_url, space):
    memory = AsyncMemory(neo4j_url, space=space, **PLAIN)
    fact = asyncio.run(memory.remember("Before the fork."))

    def work():
        assert asyncio.run(memory.facts()) == [fact]

    with forked(work):
        pass
    asyncio.run(memory.close())


@forking
def test_a_child_starts_anew_and_finalises_nothing_of_its_parents():
    closed = []

    class Connection:
        def __del__(self):
            closed.append(os.getpid())

    class Client:
        def __init__(self):
            self.lock = forks.Lock()
            forks.per_process(self.start)

        def start(self):
            self.connection, self.pid = Connection(), os.getpid()

    def hold(pause):
        with client.lock:
            pause()

    def work():
        with client.lock:
            assert (client.pid, closed) == (os.getpid(), [])

    client = Client()
    with held_by_a_thread(hold), forked(work):
        pass


@forking
def test_a_suspended_holder_is_named_and_the_store_serves_again_when_it_resumes(
    open_memory, space, monkeypatch
):
    monkeypatch.setenv("GRAPHMEM_LOCK_TIMEOUT", "1")
    memory = open_memory()
    memory.remember("First.")

    def stop_while_writing():
        def stop(run):
            lock(run, space)
            os.kill(os.getpid(), signal.SIGSTOP)

        memory._engine.store.write(stop)

    with forked(stop_while_writing) as (holder,):
        os.waitid(os.P_PID, holder.pid, os.WSTOPPED)
        with pytest.raises(StoreError, match=f"held by process {holder.pid} .* for 1 s"):
            memory.remember("Refused.")
        os.kill(holder.pid, signal.SIGCONT)
    memory.remember("Second.")
    assert [fact.text for fact in memory.facts()] == ["First.", "Second."]


def test_a_holder_that_is_at_work_is_waited_for(open_memory, store, space, monkeypatch):
    monkeypatch.setenv("GRAPHMEM_LOCK_TIMEOUT", "1")
    memory, working = open_memory(), threading.Event()

    def work(run):
        until = time.monotonic() + 2
        while time.monotonic() < until:
            lock(run, space)
            working.set()
            time.sleep(0.05)

    holder = threading.Thread(target=memory._engine.store.write, args=(work,))
    holder.start()
    assert working.wait(120)
    if "://" not in store:  # As another process would.
        other = FolderLock(memory._engine.store._database.folder)
        other.take()
        other.give_up()
    assert memory.remember("After it.") == memory.facts()[0]
    holder.join()


def test_a_sigterm_handler_that_exits_is_obeyed_inside_a_write(memory):
    def terminated(run):
        lock(run, memory.space)
        signal.raise_signal(signal.SIGTERM)

    def leave(*_):
        sys.exit(3)

    usual = signal.signal(signal.SIGTERM, leave)
    try:
        with pytest.raises(SystemExit, match="3"):
            memory._engine.store.write(terminated)
        assert signal.getsignal(signal.SIGTERM) is leave
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert memory.remember("Afterwards.") == memory.facts()[0]


@pytest.mark.parametrize("seconds", ["soon", "0", "nan"])
def test_the_time_to_wait_must_be_a_number(tmp_path, embedded_folder, monkeypatch, seconds):
    monkeypatch.setenv("GRAPHMEM_LOCK_TIMEOUT", seconds)
    with pytest.raises(ConfigError, match="GRAPHMEM_LOCK_TIMEOUT must be a number"):
        Memory(tmp_path, **PLAIN)


def test_a_neo4j_database_that_takes_no_writes_is_exported(neo4j_url, space, monkeypatch):
    def refuse(work, space):
        raise StoreError("the database is in read-only mode")

    with Memory(neo4j_url, space=space, **PLAIN) as memory:
        memory.add("I live in Oslo.")
        memory.export(usual := io.StringIO())
        monkeypatch.setattr(memory._engine.store, "write", refuse)
        memory.export(read_only := io.StringIO())
    assert sorted(read_only.getvalue().splitlines()) == sorted(usual.getvalue().splitlines())


@pytest.mark.parametrize("ahead", [timedelta(hours=9), timedelta(days=365)])
def test_a_write_from_a_fast_clock_does_not_move_the_present(memory, monkeypatch, ahead):
    class Fast(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + ahead

    began = datetime.now(UTC)
    rule = memory.remember("No deploys.", kind="constraint", valid_to=began + timedelta(hours=5))
    with monkeypatch.context() as patch:
        patch.setattr("graphmem.store.head.datetime", Fast)
        memory.remember("Hello.")
    (added,) = memory.add("I live in Oslo.").added
    handoff = memory.remember("Ship it.", kind="handoff")
    taken = memory.in_space(memory.space, actor="bo").take(handoff.id)
    memory.snapshot("after")
    ended = memory.end(added.id)
    for date in added.document_date, handoff.document_date, taken.valid_from, ended.valid_to:
        assert began <= date <= datetime.now(UTC)
    assert {fact.id for fact in memory.facts()} == {rule.id, taken.id}
    then = memory.as_of(snapshot="after").facts()
    assert {fact.id for fact in then} == {rule.id, taken.id, added.id}
    assert memory.verify() == []
