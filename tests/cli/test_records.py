"""Files of records and of facts, and the conditions of --where."""

from pathlib import Path

import pytest

from graphmem import StoreError
from graphmem.ledger.write import Ledger
from tests.support import command
from tests.support.command import data, failure, ok, values

in_empty_folder, on_each_store = command.in_empty_folder, command.on_each_store
embedded, embedded_held_open = command.embedded, command.embedded_held_open


def test_a_table_of_versions_gives_each_record_a_timeline(embedded):
    rows = "no;plan;city;changed\n1;pro;;2024-05\n2;free;Köln;2024-01\n1;free;Oslo;2024-01\n"
    Path("crm.csv").write_text(rows, encoding="cp1252")
    load = "add-record crm.csv --id-column no --at-column changed --type customer"
    assert "3 records" in ok(load)
    assert values("history 1 plan") == ["free", "pro"]
    assert sorted(values("facts")) == ["1", "2", "Köln", "free", "pro"]
    assert [receipt["revision"] for receipt in data(load)] == [None] * 3
    ok("add-record - --id 2", stdin='{"plan": ["a", "b"]}')
    assert values("facts 2") == ["a", "b"]


@pytest.mark.parametrize("above", ["sep=;\n", "Customers, by plan;\n;\n"])
def test_a_title_above_the_header_is_passed_over(embedded, above):
    ok("add-record - --id-column id", stdin=f"{above}id;plan\nC-1;pro, yearly\n")
    assert values("facts C-1") == ["pro, yearly"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"id": 1, "a": 1}\n{"a": 2}', "f: line 2: the record has no 'id'"),
        ('[{"id": 1, "a": 1}, {"id": 2, "a": 1, "A": 2}]', "record 2: record['a'] and"),
        ('[{"id": 1, "a": 1}, 3]', "expected an object"),
        ("id,a\n1,x\n2,x,y\n", "line 3: the row has 3 fields"),
        ("id,a,a\n1,x,y\n", "two columns"),
        ("id,,a\n1,x,y\n", "no name"),
        ('id,a\n1,"x\n', "not valid CSV"),
        ("id,a\nabc,x\nABC,y\n", "line 3: the id 'ABC' differs from the earlier 'abc'"),
        ("id,a\n1,x\n ,y\n", "line 3: the record's 'id' is blank"),
        ("", "no rows"),
    ],
)
def test_a_file_with_a_bad_record_stores_none(embedded, text, cause):
    Path("f").write_text(text)
    assert cause in failure("add-record f --id-column id")
    assert data("log") == []


def test_a_file_is_checked_against_the_store_before_any_row_is_stored(embedded):
    embedded.add_record({"a": 1}, id="x2", type="ticket")
    load = "add-record - --id-column id"
    assert "line 3: the id 'X2'" in failure(load, stdin="id,a\nx1,1\nX2,2\n")
    assert "line 3: the id 'x2'" in failure(f"{load} --type firm", stdin="id,a\nx1,1\nx2,2\n")
    assert "'at' is blank" in failure(f"{load} --at-column at", stdin="id,at\nx1,2024\nx3,\n")
    assert "2 records can be" in ok(f"{load} --dry-run", stdin="id,a\nx1,1\nx2,2\n")
    assert embedded.info().revision == 1


def test_a_failure_midway_says_how_many_rows_were_stored(embedded, monkeypatch):
    commit = Ledger.commit

    def until_the_disk_is_full(*args, **options):
        if embedded.facts():
            raise StoreError("the disk is full")
        return commit(*args, **options)

    monkeypatch.setattr(Ledger, "commit", until_the_disk_is_full)
    message = failure("add-record - --id-column id", stdin="id,a\n1,x\n2,y\n")
    assert "line 3: the disk is full (1 of 2 records stored)" in " ".join(message.split())


def test_a_table_of_facts_has_flags_and_numbers_too(embedded):
    rows = "text,subject,predicate,value,many,importance\nA,s,p,1,false,0.90\nB,s,p,2,,\n"
    stored = data("remember-many -", stdin=rows)
    assert [(f["status"], f["importance"]) for f in stored] == [("replaced", 0.9), ("current", 0.5)]


def test_a_table_of_facts_is_read_as_a_spreadsheet_saves_it(embedded):
    rows = "Text,Subject,Predicate,Value,Many,Valid From\nA,s,p,1,TRUE,2020\nB,s,p,2,1,2021\n"
    stored = data("remember-many -", stdin=rows)
    assert [(f["status"], f["valid_from"][:4]) for f in stored] == [
        ("current", "2020"),
        ("current", "2021"),
    ]
    assert "the same name" in failure("remember-many -", stdin="text,Text\nA,B\n")


def test_rows_are_remembered_and_found_by_conditions(embedded):
    row = '{"text": "%s", "subject": "%s", "predicate": "p", "value": "%s", "metadata": %s}\n'
    tags = {"a": '{"n": 1, "tags": ["x", "y"]}', "b": '{"n": 2, "tags": ["x"]}', "c": '{"n": 3}'}
    assert "3 facts" in ok("remember-many -", stdin="".join(row % (k, k, k, tags[k]) for k in tags))
    for conditions, kept in {
        "n>1 n<=2": "b",
        "n!=1 n!=2": "c",
        "tags=x": "ab",
        "tags=y tags=x tags=x": "a",
        'n={"$in":[1,3]}': "ac",
    }.items():
        flags = " ".join(f"--where '{condition}'" for condition in conditions.split())
        assert values(f"facts {flags}") == list(kept)
    assert "--where has no operator" in failure("""facts --where 'n={"$near":1}'""")
    assert "twice" in failure("facts --where 'n>1' --where 'n>2'")
