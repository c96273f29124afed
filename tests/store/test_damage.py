"""The embedded store's files: interrupted purges, bad copies, full disks, and who may read them."""

import errno
import io
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from graphmem import Memory, NotFoundError, StoreError
from graphmem.store import arcade, graph_files, wipe
from graphmem.store.graph_files import GraphFiles
from tests.support.command import run

PLAIN = {"llm": False, "embedder": False}
RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1" / "store.tar.xz"
pytestmark = pytest.mark.filterwarnings("ignore:.*extracted tar archives")


@pytest.fixture(scope="module")
def original(tmp_path_factory, embedded_folder):
    folder = tmp_path_factory.mktemp("original")
    with Memory(folder, **PLAIN) as memory:
        for city in "Lyon", "Oslo":
            home(memory, city)
        memory.in_space("ana").remember("Zyxwv.", subject="Ana", predicate="zyxwv", value="yes")
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "store")


def home(memory, city):
    memory.remember(f"I live in {city}.", subject="user", predicate="residence", value=city)


def assert_whole(memory):
    assert [fact.value for fact in memory.history("user", "residence")] == ["Lyon", "Oslo"]
    assert memory.verify(all_spaces=True) == []


def holding(folder, word):
    return [file.name for file in folder.rglob("*") if file.is_file() and word in file.read_bytes()]


def exported(memory):
    memory.export(text := io.StringIO(), everything=True)
    return text.getvalue()


def halve(file):
    os.truncate(file, file.stat().st_size // 2)


def empty(file):
    os.truncate(file, 0)


def no_room(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_purge_that_fails_is_finished_later_and_spares_other_spaces(folder, monkeypatch):
    with Memory(folder, **PLAIN) as memory, monkeypatch.context() as full:
        memory.in_space("ana").remember("Long. " + "zyxwv " * 12_000)
        (saved := memory._engine.store.cache_of(memory.space)).mkdir(parents=True)
        full.setattr(graph_files, "wipe", no_room)
        with pytest.raises(StoreError, match=r"the erasure is done, but .* No space left"):
            memory.in_space("ana").erase(everything=True)
        assert memory.in_space("ana").facts() == []
        assert memory.verify() == ["the store: the files are not yet purged of what was erased"]
        assert holding(folder, b"zyxwv")
    with Memory(folder, **PLAIN) as memory:
        assert_whole(memory)
    assert (holding(folder, b"zyxwv"), saved.exists()) == ([], True)


def test_an_erasure_that_is_killed_after_its_commit_is_finished_later(folder, monkeypatch):
    killed = folder.with_name("killed")
    with Memory(folder, **PLAIN) as memory, monkeypatch.context() as patch:
        memory.in_space("ana").remember("Only in the log: zyxwv.")
        patch.setattr(arcade.Database, "_purge", lambda _: shutil.copytree(folder, killed) and None)
        memory.in_space("ana").erase(everything=True)
    assert holding(killed, b"zyxwv")
    with Memory(killed, **PLAIN) as memory:
        assert_whole(memory)
        assert (memory.in_space("ana").facts(), holding(killed, b"zyxwv")) == ([], [])


def test_a_rebuild_that_is_killed_as_it_swaps_the_folders_loses_nothing(folder, monkeypatch):
    killed, rename = folder.with_name("killed"), Path.rename

    def copying_first(path, target):
        if path.name == "graph.rebuilding":
            shutil.copytree(folder, killed)
        return rename(path, target)

    empty(next(folder.glob("graph/Edge*idx")))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", copying_first)
        Memory(folder, **PLAIN).close()
    assert not (killed / "graph").exists()
    assert run("verify --all-spaces --store", killed).code == 0
    with Memory(killed, **PLAIN) as memory:
        assert_whole(memory)


def test_an_erasure_reads_only_the_pages_that_have_changed(folder, monkeypatch):
    read, unused = [], wipe._unused
    monkeypatch.setattr(wipe, "_unused", lambda page: read.append(page) or unused(page))
    with Memory(folder, **PLAIN) as memory:
        for n in range(30):
            memory.remember(f"Kept {n} " + "abcde " * 15_000)
    indexes, read[:] = sorted(folder.glob("graph/*idx")), []
    with Memory(folder, **PLAIN) as memory:
        with pytest.raises(NotFoundError):
            memory.in_space("ana").erase(session_id="none")
        assert (memory.verify(), read) == ([], [])
        memory.in_space("ana").erase(everything=True)
    assert 0 < len(read) < 10 and sorted(folder.glob("graph/*idx")) == indexes
    assert holding(folder, b"zyxwv") == []


@pytest.mark.parametrize("way", ["opened", "imported"])
def test_no_index_holds_a_word_of_a_released_store(folder, tmp_path, way):
    if way == "opened":
        shutil.unpack_archive(RELEASED, folder := tmp_path / "released")
    with Memory(folder, **PLAIN) as memory:
        if way == "imported":
            memory.import_(RELEASED.with_name("export.jsonl"))
        assert holding(folder, b"employer")
        memory.in_space("story").erase(everything=True)
        assert holding(folder, b"employer") == []


def test_a_purge_wipes_records_that_span_pages_and_spares_their_neighbours(folder):
    with Memory(folder, **PLAIN) as memory:
        ana = memory.in_space("ana")
        for n, repeats in enumerate([12_000, 1, 3_000, 12_000, 50]):
            memory.remember(f"Kept {n} " + "abcde " * repeats)
            ana.remember(f"Gone {n} " + "qzxjk " * repeats)
        memory.export(before := io.StringIO())
        ana.erase(everything=True)
        assert holding(folder, b"qzxjk") == []
        memory.export(after := io.StringIO())
        assert sorted(after.getvalue().splitlines()) == sorted(before.getvalue().splitlines())
        assert_whole(memory)


def test_an_erasure_spares_the_saved_indexes_of_other_spaces(open_memory, space, monkeypatch):
    monkeypatch.setattr("graphmem.search.cache.WORTH_SAVING", 1)
    mine, other = open_memory(), open_memory(space=f"{space}-other")
    for memory in mine, other:
        memory.remember("Saved.")
        memory.search("saved")
    saved = [mine._engine.store.cache_of(memory.space) for memory in (mine, other)]
    assert [path.exists() for path in saved] == [True, True]
    mine.erase(everything=True)
    assert [path.exists() for path in saved] == [False, True]


def test_dropped_indexes_are_reported_and_made_again_on_opening(folder, monkeypatch):
    with arcade.engine().open_database(str(folder / "graph")) as database:
        database.command("sql", "DROP INDEX `Fact[id]`")
    sizes = folder / "graph" / "sizes.json"
    (name,) = (file.name for file in folder.glob("graph/Store_0.*"))
    sizes.write_text(f'{{"{name}": 1}}')  # The file of that index is not missed.
    with monkeypatch.context() as full:
        full.setattr(arcade.Database, "_rebuild", no_room)
        with Memory(folder, **PLAIN) as memory:
            assert memory.missing_indexes() == ["Fact[id]"]
            assert "Fact[id]" in memory.verify()[0]
        doctor = run("doctor --embedder none --store", folder)
        assert (doctor.code, "Fact[id]" in doctor.out) == (1, True)
    with Memory(folder, **PLAIN) as memory:
        assert_whole(memory)


@pytest.mark.parametrize("harm", [halve, empty, Path.unlink])
@pytest.mark.parametrize("name", ["Edge_0.*", "Fact_0_out_edges.*", "dictionary.*", "schema.json"])
def test_a_store_with_a_file_cut_short_or_missing_is_refused(original, folder, name, harm):
    (file,) = (folder / "graph").glob(name)
    harm(file)
    with pytest.raises(StoreError, match=f"is damaged: graph/{file.name.partition('.')[0]}"):
        Memory(folder, **PLAIN)
    shutil.copy(original / "graph" / file.name, file)
    assert {f.name for f in file.parent.iterdir()} == {f.name for f in original.glob("graph/*")}


@pytest.mark.parametrize("name", ["Chunk_0_in_edges.*", "Revision_0.*"])
def test_a_released_store_that_lost_whole_pages_is_refused(tmp_path, embedded_folder, name):
    shutil.unpack_archive(RELEASED, tmp_path)
    empty(*(tmp_path / "graph").glob(name))
    for _ in range(2):
        with pytest.raises(StoreError, match="is damaged: records are missing"):
            Memory(tmp_path, **PLAIN)


def test_damaged_indexes_are_built_again(folder):
    for harm, file in zip((halve, empty, Path.unlink), folder.glob("graph/Edge*idx"), strict=False):
        harm(file)
    with Memory(folder, **PLAIN) as memory:
        assert_whole(memory)


def test_damage_to_an_open_store_fails_an_export(folder, tmp_path):
    with Memory(folder, **PLAIN) as memory:
        exported(memory)  # From now on the pages are read from the engine's cache.
        empty(*folder.glob("graph/Predicate_0.*"))
        with pytest.raises(StoreError, match="cut short"):
            memory.export(tmp_path / "backup.jsonl")
    assert not (tmp_path / "backup.jsonl").exists()
    with pytest.raises(StoreError, match="cut short"):
        Memory(folder, **PLAIN)


@pytest.mark.skipif(sys.platform == "win32", reason="open files cannot be removed")
@pytest.mark.parametrize("later_writes", [0, 1, 3])
def test_a_running_process_follows_a_restored_backup(original, folder, later_writes):
    with Memory(folder, **PLAIN) as memory:
        home(memory, "Badtown")
        assert memory.search("Badtown")
        shutil.rmtree(folder / "graph")
        with pytest.raises(StoreError, match="graph/ is missing"):
            memory.facts()
        shutil.copytree(original / "graph", folder / "graph")
        with Memory(folder, **PLAIN) as other:
            notes = {other.remember(f"Peanuts {n}.").text for n in range(later_writes)}
        assert memory.search("Badtown") == []
        assert {hit.text for hit in memory.search("peanuts")} == notes
        assert_whole(memory)


@pytest.mark.skipif(sys.platform == "win32", reason="open files cannot be removed")
def test_a_store_that_is_deleted_or_replaced_by_an_older_one_can_be_opened_again(folder):
    with Memory(folder, **PLAIN) as first:
        shutil.rmtree(folder / "graph")
        shutil.unpack_archive(RELEASED, folder)
        with pytest.raises(StoreError, match="has been replaced: open it again"):
            first.facts()
        shutil.rmtree(folder)
        with Memory(folder, **PLAIN) as second:
            assert second.spaces() == first.spaces() == []


def test_a_time_limit_left_by_a_killed_query_is_lifted(folder):
    with arcade.engine().open_database(str(folder / "graph")) as database:
        arcade.set_timeout(database, 0.001)
    files = GraphFiles(folder)
    assert files.has_timeout()
    Memory(folder, **PLAIN).close()
    assert not files.has_timeout()


def test_an_erasure_drops_the_index_saved_under_another_address(neo4j_url, space, monkeypatch):
    monkeypatch.setattr("graphmem.search.cache.WORTH_SAVING", 1)
    with Memory(neo4j_url.replace("bolt://", "neo4j://"), space=space, **PLAIN) as routed:
        fact = routed.remember("Saved.")
        routed.search("saved")
        saved = routed._engine.store.cache_of(space)
    assert saved.exists()
    with Memory(neo4j_url, space=space, **PLAIN) as direct:
        direct.erase(fact_id=fact.id)
    assert not saved.exists()


def test_a_nearly_full_disk_refuses_writes_and_allows_an_export(folder, monkeypatch):
    with Memory(folder, **PLAIN) as memory:
        backup = exported(memory)
        with monkeypatch.context() as full:
            full.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
            with pytest.raises(StoreError, match="No space left"):
                home(memory, "Rome")
            assert exported(memory) == backup
            assert "No space left" in run("doctor --embedder none --store", folder).out
        home(memory, "Rome")


@pytest.fixture
def make_read_only(monkeypatch):
    """File modes do not stop root, so the engine and the folder are made to refuse."""
    engine, mkdir = arcade.engine(), Path.mkdir

    def apply(folder):
        factory = type(engine.DatabaseFactory(str(folder)))
        usual = factory.open

        def opening(self, read_only=False):
            if not read_only and Path(self._path).is_relative_to(folder):
                raise engine.ArcadeDBError("Read-only file system")
            return usual(self, read_only)

        def refusing(path, *arguments, **options):
            if path.parent == folder:
                raise OSError(errno.EROFS, "Read-only file system")
            mkdir(path, *arguments, **options)

        monkeypatch.setattr(factory, "open", opening)
        monkeypatch.setattr(Path, "mkdir", refusing)

    return apply


def test_a_read_only_store_is_read_and_exported(folder, make_read_only):
    with Memory(folder, **PLAIN) as memory:
        backup = exported(memory)
    make_read_only(folder)
    with Memory(folder, **PLAIN) as memory:
        with pytest.raises(StoreError, match="can be read but not written: Read-only"):
            home(memory, "Rome")
        assert exported(memory) == backup
        assert memory.cypher("MATCH (f:Fact) RETURN count(f) AS facts") == [{"facts": 3}]


def test_a_read_only_store_of_an_earlier_format_is_exported(tmp_path, make_read_only):
    shutil.unpack_archive(RELEASED, tmp_path)
    before = sorted(os.listdir(tmp_path / "graph"))
    make_read_only(tmp_path)
    with Memory(tmp_path, **PLAIN) as memory:
        assert '"label":"Verdict"' in exported(memory)
        with pytest.raises(StoreError, match="only for reading"):
            home(memory, "Rome")
        assert sorted(os.listdir(tmp_path / "graph")) == before
        (tmp_path / "graph" / "txlog_0.wal").touch()
        with pytest.raises(StoreError, match="has been changed"):
            memory.facts()


def open_to_others(folder):
    return [path.name for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]


@pytest.mark.skipif(sys.platform == "win32", reason="file modes are POSIX")
def test_a_store_is_for_its_owner_alone(tmp_path, embedded_folder, monkeypatch):
    monkeypatch.setattr("graphmem.search.cache.WORTH_SAVING", 1)
    monkeypatch.setenv("GRAPHMEM_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("ARCADEDB_LOG_DIR", raising=False)
    usual = os.umask(0)
    try:
        with Memory(tmp_path / "new", **PLAIN) as memory:
            home(memory, "Lyon")
            assert memory.search("Lyon")
            assert open_to_others(tmp_path / "new") == []
    finally:
        os.umask(usual)
    assert open_to_others(tmp_path / "new") == open_to_others(tmp_path / "cache") == []


@pytest.mark.skipif(sys.platform == "win32", reason="file modes are POSIX")
@pytest.mark.parametrize("others", [[], ["notes.txt"]])
def test_an_open_folder_is_closed_unless_it_holds_other_things(folder, others):
    for name in others:
        (folder / name).touch()
    for path in folder, *folder.rglob("*"):
        path.chmod(0o755)
    Memory(folder, **PLAIN).close()
    assert open_to_others(folder) == ([folder.name, *others] if others else [])
