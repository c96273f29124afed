"""Export and import."""

import io
import json

import pytest

from graphmem import ConflictError, InputError, Memory, StoreError
from graphmem.ledger import importing


@pytest.fixture(scope="module")
def elsewhere():
    with Memory(":memory:", actor="ann", llm=False, embedder=False) as memory:
        yield memory


@pytest.fixture
def source(elsewhere, space):
    memory = elsewhere.in_space(space)
    memory.add("I live in Oslo. I like jazz.", at="2023-01-01", session_id="a", key="first")
    memory.snapshot("then")
    memory.add("I moved to Rome in March.", at="2024-06-01T09:00+02:00", metadata={"n": 1})
    bob = memory.in_space(space, actor="bob")
    bob.add("I moved to Lima. My sister Mia is a pilot.", at="2024-08-01", visibility="private")
    memory.remember("Ann's note on Mia.", subject="Mia", visibility="private")
    return memory


def exported(memory):
    memory.export(file := io.StringIO())
    return file.getvalue()


def test_a_copy_answers_alike_and_carries_on(source, open_memory, space, monkeypatch):
    monkeypatch.setattr(importing, "_RECORDS_A_TRANSACTION", 3)
    copy = open_memory(actor="ann")
    assert copy.search("Rome") == []
    assert copy.import_(io.StringIO(exported(source))) == [space]
    assert (copy.history(), copy.log(), copy.verify()) == (source.history(), source.log(), [])
    assert copy.as_of(snapshot="then").facts() == source.as_of(snapshot="then").facts()
    assert copy.search("Rome") == source.search("Rome")
    retry = copy.add("I live in Oslo. I like jazz.", at="2023-01-01", session_id="a", key="first")
    assert retry.revision is None
    assert [fact.value for fact in copy.add("I moved to Bern.").replaced] == ["Rome"]
    assert copy.verify() == []


def test_others_private_text_is_only_in_a_backup(source, tmp_path):
    assert not any(word in exported(source) for word in ("Lima", "pilot", "bob"))
    source.export(backup := tmp_path / "backup.jsonl", everything=True)
    with Memory(":memory:", space=source.space, actor="bob", embedder=False) as restored:
        assert source.space in restored.import_(backup)
        assert restored.facts("user", "residence")[0].value == "Lima"
        assert restored.verify(all_spaces=True) == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_imports(source, memory, tmp_path, encoding):
    (file := tmp_path / "export.jsonl").write_text(
        exported(source) + "\n", encoding, newline="\r\n"
    )
    memory.import_(file)
    assert memory.facts("user", "residence")[0].value == "Rome"


DAMAGE = {
    "cut short": lambda lines: lines[:-1],
    "not a JSON object": lambda lines: [*lines[:-3], lines[-3][:40]],
    "should end after": lambda lines: [*lines[:5], *lines[6:]],
    "not a graphmem export": lambda lines: lines[1:],
    "upgrade graphmem": lambda lines: ['{"format": "graphmem-export", "version": 99}', *lines[1:]],
    "cannot be renamed": lambda lines: [line.replace('"test-', '"best-') for line in lines],
    "Edge.validTo": lambda lines: [line.replace('"validTo":"9', '"validTo":"x') for line in lines],
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_file_is_named_and_leaves_nothing(source, memory, cause, monkeypatch):
    monkeypatch.setattr(importing, "_RECORDS_A_TRANSACTION", 10)
    with pytest.raises(InputError, match=rf"line \d+: .*{cause}"):
        memory.import_(io.StringIO("\n".join(DAMAGE[cause](exported(source).splitlines()))))
    assert memory.cypher("MATCH (n:Chunk {space: $space}) RETURN n") == []
    assert memory.remember("Still writable.") and memory.verify() == []


def test_an_import_that_was_killed_is_unseen_and_can_be_run_again(source, memory, monkeypatch):
    text = exported(source)
    with monkeypatch.context() as killed, pytest.raises(InputError):
        killed.setattr(importing._Staging, "abandon", lambda self, run: None)
        memory.import_(io.StringIO(text.rsplit("\n", 2)[0]))
    assert memory.facts() == memory.search("Rome") == []
    with pytest.raises(ConflictError, match="run it again"):
        memory.remember("Too soon.")
    memory.import_(io.StringIO(text))
    assert memory.facts() and memory.verify() == []


def test_the_next_opening_clears_a_dead_import_and_not_a_live_one(source, open_memory, monkeypatch):
    memory, text = open_memory(), exported(source)
    memory.add("I own a tuba.", session_id="gone")
    memory.erase(everything=True)

    class Opening(io.StringIO):
        def readline(self, size):
            if not (line := super().readline(size)):
                with pytest.raises(ConflictError, match="has not finished"):
                    open_memory().remember("Too soon.")
            return line

    with monkeypatch.context() as no_room, pytest.raises(InputError, match="cut short"):
        no_room.setattr(importing._Staging, "abandon", refused)
        importing.import_(memory._engine.store, Opening(text.rsplit("\n", 2)[0]), "a file")
    assert open_memory().verify() == []
    assert memory.add("I own a tuba.", session_id="gone").turns == 0
    assert memory.remember("Writable again.") and memory.verify() == []


def refused(*_):
    raise StoreError("no space left on device")


def test_a_space_in_use_is_never_overwritten(source, memory):
    mine = memory.remember("Mine.")
    with pytest.raises(ConflictError, match="not empty"):
        memory.import_(io.StringIO(exported(source)))
    assert memory.facts() == [mine]
    memory.erase(everything=True)
    memory.import_(io.StringIO(exported(source)))
    assert memory.facts("user", "residence")[0].value == "Rome"


def test_an_export_is_of_one_revision_while_writes_go_on(source):
    class Interrupting(io.StringIO):
        def write(self, line):
            if '"seal"' in line:
                source.add("I moved to Bern.", session_id="a")
            return super().write(line)

    before = exported(source)
    source.export(file := Interrupting())
    assert sorted(file.getvalue().splitlines()) == sorted(before.splitlines())
    assert json.loads(before.splitlines()[0]) == {"format": "graphmem-export", "version": 2}


def test_a_path_that_cannot_be_used_is_named(memory, tmp_path):
    for call in memory.export, memory.import_:
        with pytest.raises(InputError, match="absent"):
            call(tmp_path / "absent" / "file.jsonl")
