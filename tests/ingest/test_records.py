"""`add_record`: a record's fields become facts, and its versions a timeline."""

import io
import random
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pytest
from pydantic import BaseModel

from graphmem import ConflictError, InputError, LimitError, NotFoundError
from tests.support.toy_models import ToyEmbedder


def pairs(facts):
    return sorted((fact.predicate, fact.value) for fact in facts)


def exported(memory):
    memory.export(stream := io.StringIO())
    return stream.getvalue()


def spans(memory, subject):
    return sorted(
        (f.predicate, f.value, f.valid_from.month, f.valid_to and f.valid_to.month)
        for f in memory.history(subject)
    )


def test_a_changed_field_is_replaced_a_missing_one_ends_and_the_rest_stay(memory):
    ticket = {"status": "open", "owner": "Ana", "due": "May", "priority": 2}
    first = memory.add_record(ticket, id="T-1", type="Ticket", at="2024-01", metadata={"url": "u"})
    assert pairs(first.added) == pairs(memory.facts("T-1", where={"url": "u"}))
    assert (len(first.added), first.calls, first.revision) == (4, 0, 1)
    assert [(e.name, e.type) for e in memory.entities()] == [("T-1", "ticket")]

    later = {"status": "closed", "owner": None, "priority": 2}
    second = memory.add_record(later, id="T-1", at="2024-02", metadata={"url": "u"})
    assert pairs(second.added) == [("status", "closed")]
    closed = {fact.predicate: fact.status for fact in second.replaced}
    assert closed == {"status": "replaced", "owner": "ended", "due": "ended"}
    assert pairs(memory.facts("T-1")) == [("priority", "2"), ("status", "closed")]
    assert pairs(memory.as_of("2024-01").facts("T-1")) == pairs(first.added)

    for at in None, "2024-02":
        again = memory.add_record(later, id="T-1", at=at)
        assert (again.added, again.replaced, again.revision) == ([], [], None)
    memory.add_record({"owner": "Ana"}, id="T-1", at="2024-03")
    assert [s for s in spans(memory, "T-1") if s[0] == "owner"] == [
        ("owner", "Ana", 1, 2),
        ("owner", "Ana", 3, None),
    ]
    memory.add_record({}, id="T-1")
    assert memory.facts() == memory.verify() == []
    assert all(hit.fact.predicate for hit in memory.search("version of T-1", history=True))


@pytest.mark.parametrize("seed", range(2))
def test_versions_give_one_timeline_in_any_order_and_the_last_of_a_date_counts(memory, seed):
    rng = random.Random(seed)

    def version():
        scalars = {name: rng.choice(["a", "b", None]) for name in ("status", "likes")}
        return scalars | {"email": rng.sample("xyz", rng.randrange(3)), "name": rng.choice("NM")}

    versions = {month: version() for month in range(1, 6)}
    for month, fields in versions.items():
        memory.add_record(fields, id="A", at=f"2024-0{month}")
    for month in rng.sample(list(versions), 3):
        memory.add_record(version(), id="B", at=f"2024-0{month}")
    for month in rng.sample(list(versions), 5):
        memory.add_record(versions[month], id="B", at=f"2024-0{month}")
    assert spans(memory, "B") == spans(memory, "A")
    for month, fields in versions.items():
        expected = sorted((name, v) for name, values in fields.items() for v in values or ())
        assert pairs(memory.as_of(f"2024-0{month}").facts("B")) == expected
    assert memory.verify() == []


def test_a_late_version_ends_where_an_unchanged_one_was_sent(memory):
    for status, month in ("open", 1), ("open", 3), ("closed", 2):
        receipt = memory.add_record({"status": status}, id="T-1", at=f"2024-0{month}")
    assert (pairs(receipt.added), pairs(receipt.replaced)) == (
        [("status", "closed")],
        [("status", "open")],
    )
    assert [f.value for f in memory.history("T-1")] == ["open", "closed", "open"]


def test_a_list_holds_several_values_and_changes_no_one_elses_predicate(memory):
    for email in "old@example.com", "new@example.com":
        memory.remember(f"Ben is at {email}.", subject="Ben", predicate="email", value=email)
    memory.add_record({"email": "a"}, id="C-1")
    assert pairs(memory.add_record({"email": ["a", "b", "B", "b"]}, id="C-1").added) == [
        ("email", "B"),
        ("email", "b"),
    ]
    receipt = memory.add_record({"email": ["b", None]}, id="C-1")
    assert (receipt.added, pairs(receipt.replaced)) == ([], [("email", "B"), ("email", "a")])
    assert [f.value for f in memory.facts(predicate="email")] == ["new@example.com", "b"]


def test_values_and_field_names_of_every_sort(memory):
    fields = {
        "id": 7,
        "Open": False,
        "count": 0,
        "amount": 12.5,
        "seats": np.float64(5),
        "price": Decimal("1.10"),
        "due": date(2024, 3, 1),
        "seen at": datetime(2024, 3, 1, 9, tzinfo=UTC),
        "address": {"city": "Oslo", "geo": {"lat": 59.9}},
        "items": [{"sku": "A", "n": 2}],
        "город": "Осло",
        "number": " 12 ",
        "labels": {"x"},
        "blank": " ",
        "nan": float("nan"),
        "most": [float("inf")],
        "least": np.float64("-inf"),
        "none": [],
        "nothing": {},
    }
    memory.add_record(fields, id=7)
    assert dict(pairs(memory.facts("7"))) == {
        "open": "false",
        "count": "0",
        "amount": "12.5",
        "seats": "5",
        "price": "1.10",
        "due": "2024-03-01",
        "seen_at": "2024-03-01T09:00:00Z",
        "address.city": "Oslo",
        "address.geo.lat": "59.9",
        "items": '{"n": 2, "sku": "A"}',
        "город": "Осло",
        "number": "12",
        "labels": "x",
        "most": "Infinity",
        "least": "-Infinity",
    }
    assert memory.add_record(fields | {"seats": 5}, id="7").revision is None
    memory.add_record(fields | {"город": "ОСЛО"}, id=7)
    assert [fact.value for fact in memory.history("7", "Город")] == ["Осло", "ОСЛО"]


def test_models_and_dataclasses_are_records(memory):
    @dataclass
    class Place:
        city: str

    class Customer(BaseModel):
        plan: str
        place: Place

    memory.add_record(Customer(plan="pro", place=Place("Oslo")), id="C-1")
    memory.add_record(Place("Rome"), id="P-1")
    assert pairs(memory.facts()) == [("city", "Rome"), ("place.city", "Oslo"), ("plan", "pro")]


@pytest.mark.parametrize(
    ("fields", "options", "error", "cause"),
    [
        ({"Due Date": 1, "due_date": 2}, {}, InputError, "'Due Date'.*'due_date'"),
        ({"a.b": 1, "a": {"b": 2}}, {}, InputError, "both be the predicate 'a.b'"),
        ({"": 1}, {}, InputError, "name of a field"),
        ({"a": object()}, {}, InputError, r"record\.a is"),
        ("text", {}, InputError, "must be a mapping"),
        ({"a": list(range(10_001))}, {}, LimitError, "values"),
        ({"a": "x" * 100_001}, {}, LimitError, "field 'a'"),
        ({"a": 1}, {"id": "sk-" + "A1b2" * 10}, InputError, "credential"),
        ({"a": 1}, {"visibility": "private"}, InputError, "actor"),
        ({"a": 1}, {"id": "x1", "type": "customer"}, ConflictError, "type 'ticket'"),
        ({"a": 1}, {"id": "X1"}, ConflictError, "record 'x1'"),
        ({"a": 2}, {"id": "x1", "key": "k"}, ConflictError, "key"),
    ],
)
def test_what_cannot_be_kept_whole_is_refused(memory, fields, options, error, cause):
    first = memory.add_record({"status": "open"}, id="x1", type="ticket", key="k")
    with pytest.raises(error, match=cause):
        memory.add_record(fields, **{"id": "new"} | options)
    assert memory.info().revision == 1
    retried = memory.add_record({"status": "open"}, id="x1", type="ticket", key="k")
    assert retried.added == first.added


def test_a_record_ends_only_what_it_alone_has_stated(memory):
    memory.add("I live in Oslo. I like tea. I work at Birch.", at="2024-01")
    said = pairs(memory.facts("user"))
    assert len(said) == 3
    memory.add_record({"likes": "tea", "residence": "Oslo", "plan": "pro"}, id="user", at="2024-02")
    memory.add_record({"likes": "jazz"}, id="user", at="2024-03")
    assert pairs(memory.facts("user")) == sorted([*said, ("likes", "jazz")])

    # A predicate with one value has the latest, from whichever source.
    memory.add_record({"employer": "Elm"}, id="user", at="2024-04")
    memory.add("I work at Oak.", at="2024-05")
    memory.add_record({"employer": "Elm"}, id="user", at="2024-06")
    memory.add_record({}, id="user", at="2024-07")
    assert [f.value for f in memory.history("user", "employer")] == ["Birch", "Elm", "Oak"]
    assert pairs(memory.facts("user")) == [("employer", "Oak"), *said[1:]]


def test_a_value_stays_ended_when_its_successor_is_erased_or_retracted(memory):
    for month, who, status in (1, "Ben", "new"), (2, "Priya Nair", "open"):
        fields = {"assignee": who, "watchers": [who], "status": status}
        memory.add_record(fields, id="T-1", at=f"2024-0{month}")
    memory.retract(memory.facts("T-1", "status")[0].id)
    memory.erase(entity="Priya Nair")
    assert spans(memory, "T-1") == [
        ("assignee", "Ben", 1, 2),
        ("status", "new", 1, 2),
        ("watchers", "Ben", 1, 2),
    ]
    assert memory.facts() == memory.search("Ben") == memory.verify() == []


def test_facts_have_the_metadata_of_the_version_in_force(memory):
    def found(view, acl):
        where = {"acl": {"$ne": "staff" if acl == "public" else "public"}}
        facts, hits = view.facts(where=where), view.search("T v1", where=where, history=True)
        assert all(item.metadata == {"acl": acl} for item in (*facts, *hits))
        assert [hit.fact.id for hit in hits] == [fact.id for fact in facts]
        return len(facts)

    memory.add_record({"s": "v1"}, id="T", at="2024-01", metadata={"acl": "public"})
    before = memory.snapshot("before")
    assert found(memory, "public") == 1
    memory.add_record({"s": "v1"}, id="T", metadata={"acl": "staff"})
    assert (found(memory, "public"), found(memory, "staff")) == (0, 1)
    assert [fact.metadata for fact in memory.history("T")] == [{"acl": "staff"}]

    memory.add_record({"s": "v1"}, id="T", at="2024-03", metadata={"acl": "staff"})
    memory.add_record({"s": "v1"}, id="T", at="2999", metadata={"acl": "public"})
    for view, acl in [
        (memory.as_of("2024-02"), "public"),
        (memory.as_of("2024-03"), "staff"),
        (memory.as_of(snapshot=before), "public"),
        (memory, "staff"),
    ]:
        assert {a: found(view, a) for a in ("public", "staff")} == {"public": 0, "staff": 0, acl: 1}


def test_every_name_that_a_record_has_had_finds_it_and_its_namesakes(memory):
    ana = memory.in_space(memory.space, actor="ana")
    memory.add_record({"name": "Acme", "plan": "pro"}, id="C-1")
    memory.add_record({"name": "Oak", "full name": "Oak Ltd", "plan": "pro"}, id="C-1")
    memory.add_record({"name": "Acme", "plan": "free"}, id="C-2")
    memory.add_record({"name": "User", "plan": "none"}, id="C-3")
    ana.add_record({"name": "Acme", "plan": "secret"}, id="C-4", visibility="private")
    assert [(f.subject, f.value) for f in memory.facts("acme", "plan")] == [
        ("C-1", "pro"),
        ("C-2", "free"),
    ]
    assert len(ana.facts("Acme", "plan")) == 3 and memory.facts("user") == []
    assert "plan: pro" in str(memory.profile("Oak Ltd"))
    assert "secret" not in str(memory.profile("Acme"))
    assert ("plan", "pro") in pairs(memory.neighbours("Oak"))
    assert [e.name for e in memory.entities()] == ["C-1", "C-2", "C-3"]

    for plan in {"plan": "pro"}, {}:  # C-1 does not vouch for a record whose id is its name.
        memory.add_record(plan, id="Oak")
    assert [f.subject for f in memory.facts("Oak", "plan")] == ["C-1"]


@pytest.mark.parametrize(("id", "first"), [("E-7", {"name": "Priya Nair"}), ("7", {})])
def test_erasing_a_records_name_takes_every_version(memory, id, first):
    contact = {"email": "pn@example.com", "phone": "555 0100"}
    memory.add_record(first | contact, id=id)
    memory.add_record({"name": "Priya Smith"} | contact, id=id)
    memory.add_record({"seats": 7, "note": "Open 7 days"}, id="C-1")
    assert memory.erase(entity="Priya Smith").restated_by == []
    assert pairs(memory.history()) == [("note", "Open 7 days"), ("seats", "7")]
    stored = exported(memory)
    assert not any(word in stored for word in ("Priya", "E-7", *contact.values()))
    assert memory.verify() == []


def test_erasing_a_name_spares_a_record_whose_name_has_other_accents(memory):
    for id, name in ("E-1", "Hùng"), ("E-2", "Hưng"):
        memory.add_record({"name": name}, id=id)
    memory.erase(entity="Hùng")
    assert pairs(memory.facts()) == pairs(memory.facts("Hưng")) == [("name", "Hưng")]


def test_one_record_is_erased_by_its_receipts_session_id(memory):
    ana = memory.in_space(memory.space, actor="ana")
    memory.remember("The answer is 42.")
    memory.add_record({"order": 42}, id="T-1")
    ana.add_record({"name": "Mine"}, id=42, visibility="private")
    for status in "open", "paid":
        receipt = memory.add_record({"name": "Zeta", "status": status}, id=42, metadata={"k": "Yy"})
    report = memory.erase(session_id=receipt.session_id)
    assert sorted(fact.value for fact in report.facts) == ["Zeta", "open", "paid"]
    assert [fact.text for fact in memory.history()] == ["The answer is 42.", "T-1, order: 42"]
    assert not any(word in exported(memory) for word in ("Zeta", "paid", '"Yy'))
    assert pairs(ana.facts("Mine")) == [("name", "Mine")] and memory.verify() == []
    with pytest.raises(NotFoundError):
        memory.erase(session_id="42")


def test_an_escape_in_json_does_not_hide_a_name_from_erasure(memory):
    people = [{"c": text} for text in ("Hi\nPriya Nair", "Priya\tNair", "\x01Priya Nair", "Bo")]
    memory.add_record({"people": people}, id="R", metadata={"raw": '["Hi\\nPriya Nair"]'})
    memory.erase(entity="Priya Nair")
    assert pairs(memory.facts()) == [("people", '{"c": "Bo"}')] and "Priya" not in exported(memory)


def test_a_private_record_lies_over_the_teams_for_its_author_alone(memory):
    ana = memory.in_space(memory.space, actor="ana")
    memory.add_record({"status": "open", "owner": "Ben"}, id="T-1")
    ana.add_record({"status": "lost", "notes": ["rude"]}, id="T-1", visibility="private")
    assert pairs(ana.facts("T-1")) == [("notes", "rude"), ("owner", "Ben"), ("status", "lost")]
    assert pairs(memory.facts("T-1")) == [("owner", "Ben"), ("status", "open")]
    assert memory.search("rude lost") == [] and len(memory.log()) == 1
    ana.add_record({"status": "open"}, id="T-1")
    assert pairs(ana.facts("T-1")) == [("notes", "rude"), ("status", "lost")]
    assert memory.verify() == []


def test_secrets_are_left_out_and_the_receipt_says_where(memory):
    key = "sk-" + "A1b2" * 10
    fields = {"note": "try Zx81Lm04Qp", "db": {"password": "Zx81Lm04Qp"}, "keys": [key, "spare"]}
    receipt = memory.add_record(fields, id="S-1", metadata={"seen": [key]})
    places = {redaction.field for redaction in receipt.redacted}
    assert places == {"record.note", "record.db.password", "record.keys", "metadata.seen"}
    stored = exported(memory)
    assert "spare" in stored and "Zx81" not in stored and "A1b2" not in stored


def test_a_record_is_found_by_its_name_and_through_another_records_field(memory):
    memory.add_record({"title": "Export fails", "customer": "C-1"}, id="T-9", type="ticket")
    for number, name in enumerate(["Birch", "Acme", "Elm"]):
        memory.add_record({"name": name, "plan": f"p{number}"}, id=f"C-{number}", type="customer")
    assert memory.search("Which plan is Acme on?")[0].text == "Acme (customer C-1), plan: p1"
    chained = [hit for hit in memory.search("the plan of the customer of T-9") if hit.path]
    assert (chained[0].path[0].value, chained[0].fact.value) == ("C-1", "p1")

    receipt = memory.add_record({"name": "Oak", "plan": "p1"}, id="C-1")
    assert pairs(receipt.added) == [("name", "Oak")]
    assert "Oak (customer C-1), plan: p1" in str(memory.context("Which plan is Oak on?"))
    assert len(memory.history("C-1", "plan")) == 1


@pytest.mark.parametrize("prose", ["title", "subject", "summary"])
def test_a_title_is_in_no_other_fields_text(memory, prose):
    memory.add_record({prose: "Printer broken", "status": "open"}, id="T-1")
    memory.add_record({prose: "Printer broken (call Priya Nair)", "status": "closed"}, id="T-1")
    assert [hit.fact.predicate for hit in memory.search("printer")] == [prose]
    memory.erase(entity="Priya Nair")
    assert [fact.value for fact in memory.facts("T-1", "status")] == ["closed"]


def test_only_what_changed_is_embedded(open_memory):
    class Recording(ToyEmbedder):
        def embed(self, texts):
            embedded.extend(texts)
            return super().embed(texts)

    embedded, memory = [], open_memory(embedder=Recording())
    memory.add_record({"a": 1, "b": 1, "c": 1}, id="R")
    embedded.clear()
    memory.add_record({"a": 1, "b": 2}, id="R")
    assert memory.flush() == [] and embedded == ["R, b: 2"]


def test_a_record_goes_on_after_an_import_and_starts_anew_after_erasure(memory):
    memory.add_record({"name": "Ann Lee", "tags": ["a", "b"]}, id="C-1", type="customer")
    memory.export(export := io.StringIO())
    memory.erase(everything=True)
    memory.import_(io.StringIO(export.getvalue()))
    receipt = memory.add_record({"name": "Ann Lee", "tags": ["a"]}, id="C-1")
    assert pairs(receipt.replaced) == [("tags", "b")] and len(memory.facts("Ann Lee")) == 2
    for name, word in ("Ann Lee", "Ann"), ("C-1", "C-1"):
        memory.erase(entity=name)
        assert word not in exported(memory) and memory.history() == memory.verify() == []
        assert len(memory.add_record({"name": "Ann Lee", "tags": ["a"]}, id="C-1").added) == 2
