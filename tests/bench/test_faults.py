"""Short runs of `python -m bench faults`. Each raises `Failure` if a promise is broken."""

import multiprocessing
import sys

import pytest

if sys.platform != "linux":
    pytest.skip("the faults are made with Linux system calls", allow_module_level=True)

from bench.faults import crashes, interruptions, races, sites
from bench.faults.interruptions import FAULTS, KILL, TERM, Trials
from bench.faults.writers import Failure, Target, audit, write_session


@pytest.fixture
def target(store, space, tmp_path):
    return Target(store if "://" in store else str(tmp_path), space)


def test_the_audit_notices_a_lost_write(memory, store, space):
    write_session(memory, 1)
    with pytest.raises(Failure, match=r"lost: \[0\]"):
        audit(Target(store, space), 2)


def test_an_import_is_whole_or_absent_however_it_is_interrupted(tmp_path, embedded_folder):
    with sites.small_disk() as disk:
        trials = Trials(sites.Embedded(tmp_path, disk), "import")
        for fault in FAULTS:
            trials.interrupt(fault)
    assert trials.failures == []
    assert "| embedded | import | 1 | 1 | 1 |" in "".join(interruptions.table([trials]))


def test_a_write_that_is_not_atomic_is_noticed(tmp_path, embedded_folder):
    site = sites.Embedded(tmp_path, None)
    trials = Trials(site, "merge")
    with site.target.open() as memory:
        memory.unmerge("Mimi")
    trials.audit(site, KILL, returned=False)
    site.reset("merge")
    with site.target.open() as memory:
        write_session(memory.in_space(sites.witness(memory.space)), 0)
    trials.audit(site, KILL, returned=True)
    assert ["half-done or lost" in failure for failure in trials.failures] == [True, True]


def test_a_killed_writer_loses_nothing(target):
    assert crashes.kills(target, 5).startswith("5 kills")


def test_a_writer_carries_on_after_ctrl_c(target):
    assert "interrupts" in crashes.interrupts(target, 20)


def test_a_model_that_hangs_loses_nothing(target):
    assert "GRAPHMEM_LLM_TIMEOUT" in crashes.hanging_model(target)


def test_eight_processes_write_one_slot(target):
    assert "24 writes" in races.one_slot(target, processes=8, threads=3, writes=3)


def test_a_clock_that_steps_back_disorders_nothing(memory, store, space):
    assert "in order" in races.clock_steps_back(Target(store, space))


def test_a_full_disk_is_an_error_that_passes(tmp_path, space):
    assert str(tmp_path) in crashes.full_disk(Target(str(tmp_path), space), None)


def test_neo4j_and_its_writers_are_killed_mid_write(own_neo4j, space, tmp_path):
    trials = Trials(sites.Server(tmp_path, own_neo4j), "merge")
    trials.interrupt(KILL), trials.interrupt(TERM)
    assert (trials.inside.total(), trials.failures) == (2, [])
    assert "1 restarts" in crashes.server_killed(Target(own_neo4j.url, space), own_neo4j, 1)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_a_forked_child_may_use_its_parents_memory(target):
    with target.open() as memory:
        write_session(memory, 0)
        worker = multiprocessing.get_context("fork").Process(target=write_session, args=(memory, 1))
        worker.start()
        worker.join(120)
        worker.kill()
        write_session(memory, 2)
    audit(target, 3)
