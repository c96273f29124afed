"""The command mirrors `Memory`."""

import json
import re
from datetime import date
from pathlib import Path

import pytest

from graphmem.cli import demo
from tests.support import command
from tests.support.command import data, failure, ok, run, values

in_empty_folder, on_each_store = command.in_empty_folder, command.on_each_store
embedded, embedded_held_open = command.embedded, command.embedded_held_open


def write_sessions(path, *texts):
    sessions = [
        {"id": f"s{i}", "messages": [{"role": "user", "content": text}]}
        for i, text in enumerate(texts)
    ]
    Path(path).write_text("\n".join(map(json.dumps, sessions)))


def moved(memory):
    triple = {"subject": "Ana", "predicate": "residence"}
    old = memory.remember("Ana lives in Oslo.", value="Oslo", at="2020-01-01", **triple)
    return old, memory.remember("Ana lives in Rome.", value="Rome", at="2022-01-01", **triple)


def test_conversations_go_in_and_are_read_on_both_clocks(on_each_store):
    first = run("add --text 'I live in NYC.' --at 2024-01-10 --recorded-at 2024-01-10")
    assert "1 fact added" in first.out
    assert "offline" in first.err
    ok("add --at 2024-06-10 --recorded-at 2024-06-10", stdin="I moved to Boston in March.")

    assert values("facts user residence") == ["Boston"]
    assert values("--as-of 2024-02 facts user residence") == ["NYC"]
    assert values("facts user residence --as-of 2024-04") == ["Boston"]
    assert values("--as-of 2024-04 facts user --known-at 2024-05 residence") == ["NYC"]
    assert values("history user residence") == ["NYC", "Boston"]
    assert "Boston" in data("search 'live in'")[0]["text"]
    assert "Boston" in ok("context 'Where do I live?'")
    assert "Boston" in ok("profile")
    assert [revision["number"] for revision in data("log")] == [2, 1]
    old, new = data("history user residence")
    assert re.search(
        rf"moved to Boston in March.*Replaced.*{old['id']}", ok("why", new["id"]), re.S
    )
    assert ok("verify").endswith("is sound.\n")


def test_a_fact_ends_or_is_retracted_and_a_diff_shows_it(on_each_store, memory):
    old, new = moved(memory)
    ok("snapshot before")
    ended = data(f"end {new.id} --at 2023-01-01 --outcome 'She left.'")
    assert (ended["status"], ended["valid_to"]) == ("ended", "2023-01-01T00:00:00Z")
    assert data(f"retract {old.id} --reason typo")["status"] == "retracted"
    assert values("facts --snapshot before") == ["Rome"]
    assert re.search(rf"ended +{new.id}", ok("diff before"))
    assert re.search(r"before +3 ", ok("snapshots"))


def test_erase_lists_what_goes_and_needs_consent(on_each_store, memory):
    fact = memory.remember("The marker is quokka.")
    refused = run("erase --fact-id", fact.id)
    assert (refused.code, "quokka" in refused.out, "--yes" in refused.err) == (1, True, True)
    assert run("erase --fact-id", fact.id, stdin="n\n", terminal=True).code == 1
    assert data("erase --yes --dry-run --fact-id", fact.id)["dry_run"]
    assert memory.facts() == [fact]
    ok("erase --fact-id", fact.id, stdin="y\n", terminal=True)
    assert memory.history() == []


def test_an_export_imports_into_a_new_store(on_each_store, memory):
    moved(memory)
    exported = run("export")
    assert "private facts are left out" in exported.err
    assert data("import - --store copy", stdin=exported.out) == {"spaces": [memory.space]}
    assert data("history --store copy") == data("history")
    assert data("export file.jsonl")["records"] > 0
    assert Path("file.jsonl").read_text() == exported.out
    assert "not empty" in failure("import file.jsonl")


def test_remember_passes_on_every_argument(embedded):
    premise = embedded.remember("Reports need joins.", at="2024-01-01")
    line = f"""remember 'We chose Postgres.' --subject app --predicate database --value Postgres
        --kind decision --one --confidence 0.9 --importance 0.8 --at 2024-05-10
        --event-date 'last March' --valid-from 2024-03-05 --valid-to 2999 --ongoing
        --derives {premise.id} --rationale Joins --alternative 'Mongo=no joins' --alternative CSV
        --if-forgotten 'A rewrite' --check 'Which database?' --must-include Postgres
        --must-avoid Mongo --visibility private --actor ana --key once
        --metadata team=core --metadata size=3 --metadata version=1.10"""
    fact = data(line)
    assert data(line) == fact
    expected = {
        "kind": "decision",
        "value": "Postgres",
        "confidence": 0.9,
        "importance": 0.8,
        "document_date": "2024-05-10T00:00:00Z",
        "valid_from": "2024-03-05T00:00:00Z",
        "valid_to": "2999-01-01T00:00:00Z",
        "rationale": "Joins",
        "alternatives": [
            {"option": "Mongo", "reason": "no joins"},
            {"option": "CSV", "reason": None},
        ],
        "if_forgotten": "A rewrite",
        "checks": [
            {"question": "Which database?", "must_include": ["Postgres"], "must_avoid": ["Mongo"]}
        ],
        "visibility": "private",
        "author": "ana",
        "metadata": {"team": "core", "size": 3, "version": "1.10"},
    }
    assert {name: fact[name] for name in expected} == expected
    assert fact["event_dates"][0]["precision"] == "month"
    assert premise.id in ok("why --actor ana", fact["id"])
    assert values("--where size=3 facts --where team=core --actor ana") == ["Postgres"]
    assert values("facts --where size=4 --actor ana") == values("facts app") == []


@pytest.mark.parametrize(
    ("link", "kept"), [("supersedes", ["Oslo", "Bern"]), ("corrects", ["Bern"])]
)
def test_remember_replaces_or_corrects(embedded, link, kept):
    old = embedded.remember("Oslo.", subject="Ana", predicate="residence", value="Oslo", at="2020")
    ok(f"remember Bern. --value Bern --{link} {old.id}")
    assert values("history Ana") == kept


def test_add_reads_files_and_folders_once(embedded):
    Path("chats").mkdir()
    write_sessions("chats/a.jsonl", "I live in Oslo.", "I work at Acme.")
    Path("b.md").write_text("User: I like olives.\nAssistant: Noted.\n", "utf-16")
    assert len(data("add chats b.md --metadata source=import")) == 3
    assert sorted(values("facts --where source=import")) == ["Acme", "Oslo", "olives"]
    assert "3 sessions already stored" in ok("add chats b.md --metadata source=import")
    assert "take one session, not 2" in failure("add chats --session-id one")


def test_one_broken_file_adds_nothing(embedded):
    write_sessions("good.jsonl", "I live in Oslo.")
    Path("bad.jsonl").write_text(Path("good.jsonl").read_text() + '\n{"messages": [{"role": "u')
    assert "bad.jsonl" in failure("add good.jsonl bad.jsonl")
    assert embedded.log() == []


def test_add_can_leave_extraction_to_flush(embedded):
    assert "graphmem flush" in run("add --text 'I live in Oslo.' --session-id s --no-wait").err
    assert values("facts") == []
    assert "not yet extracted" in ok("doctor")
    assert data("flush")[0]["session_id"] == "s"
    assert values("facts") == ["Oslo"]


def test_handoffs_and_lessons(embedded):
    handoff = data("remember 'Finish the port.' --kind handoff --recipient bo --actor al")
    assert "Finish the port." in ok("briefing --actor bo")
    assert "taken by bo" in ok("take --actor bo", handoff["id"])
    assert "bo" in failure("take --actor cy", handoff["id"])
    lesson = embedded.remember("Pin the driver.", kind="lesson")
    ok(f"promote {lesson.id} --actor al --into {embedded.space}-org")
    assert data(f"facts --space {embedded.space}-org")[0]["promoted_by"] == "al"


def test_check_fails_when_a_check_does(embedded):
    fact = data("remember 'Deploys need approval.' --check 'Deploys?' --must-include approval")
    assert "1 of 1" in ok("check")
    assert "1 check would fail" in ok("ablate", fact["id"])
    ok("remember 'Backups are nightly.' --check 'Backups?' --must-include hourly")
    result = run("check")
    assert (result.code, "missing: hourly" in result.out) == (1, True)
    assert run("check --json").code == 1


def test_forget_is_a_dry_run_until_applied(embedded):
    old, _ = moved(embedded)
    assert data("forget --unused-for 100y") == []
    assert old.id in ok("forget --unused-for 0d")
    assert data("restore") == []
    ok("forget --unused-for 0 --apply")
    assert old.id not in ok("search Oslo --history")
    assert old.id in ok("restore")
    assert old.id in ok("search Oslo --history")
    assert "90d" in failure("forget --unused-for 3m")


def test_merge_and_unmerge(embedded):
    embedded.remember("Bob likes tea.", subject="Bob", predicate="likes", value="tea")
    embedded.remember("Robert likes jam.", subject="Robert", predicate="likes", value="jam")
    ok("merge Bob Robert")
    assert values("facts Robert") == ["tea", "jam"]
    ok("unmerge Bob")
    assert values("facts Robert") == ["jam"]


def test_tokens_are_made_listed_and_revoked(embedded):

    secret = ok("token create bo --role reader --space a --space b").strip()
    token = embedded.tokens().authenticate(secret)
    assert (token.actor, token.role, token.spaces) == ("bo", "reader", ["a", "b"])
    assert token.id in ok("token list")
    assert secret not in ok("token --json list")
    ok("token revoke", token.id)
    assert embedded.tokens().authenticate(secret) is None


@pytest.mark.parametrize(
    ("line", "module", "expected"),
    [
        ("serve --port 9 --allowed-host a", "app", {"port": 9, "allowed_hosts": ["a"]}),
        ("mcp --http --port 9", "mcp", {"http": True, "port": 9, "allowed_hosts": ()}),
    ],
)
def test_servers_are_started_on_loopback(embedded, monkeypatch, line, module, expected):
    calls = []
    target = f"graphmem.serve.{module}.run"
    monkeypatch.setattr(target, lambda memory, **options: calls.append((memory.space, options)))
    assert ok(line) == ""
    assert calls == [(embedded.space, {"host": "127.0.0.1", **expected})]


def test_the_demo_tells_its_story_without_its_embedder(in_empty_folder, monkeypatch):
    def offline(*_):
        raise OSError("no network")

    monkeypatch.setattr("graphmem.providers.minilm.MiniLM.embed", offline)
    monkeypatch.delenv("GRAPHMEM_EMBEDDER")
    monkeypatch.setenv("GRAPHMEM_STORE", "precious")
    result = run("demo")
    assert result.code == 0
    for shown in ("Now: Berlin", "Last spring: Braga", "before the correction: Porto", "MATCH ("):
        assert shown in result.out
    assert result.err.count("words alone") == 1
    assert list(Path().iterdir()) == []


def test_the_demo_can_be_kept_and_run_again(on_each_store, store, memory):
    for _ in range(2):
        assert "Last spring: Braga" in ok("demo --store", store, "--space", memory.space)
    assert values("history user residence") == ["Lisbon", "Braga", "Berlin"]


def test_the_demo_leaves_a_space_in_use_alone(embedded, embedded_folder):
    embedded.remember("Mine.")
    assert "in use" in failure("demo --store", embedded_folder, "--space", embedded.space)
    assert len(embedded.log()) == 1


@pytest.mark.parametrize("today", ["2027-01-01", "2027-06-12", "2027-06-14", "2027-12-31"])
def test_the_demo_story_is_over_on_any_day(today):
    assert max(demo.story(demo.last_spring(date.fromisoformat(today)))) < today


def test_the_graph_is_read(on_each_store):
    ok("add --text 'I live in Oslo.' --at 2024-01-10 --session-id s")
    ok("remember Visit --subject Oslo --predicate visitor --value Mia --event-date 2024-03-09")
    assert values("facts --value oslo") == ["Oslo"]
    assert (
        values("facts --during 2024-03 2024-04") == values("facts --during 2024-03 ''") == ["Mia"]
    )
    assert "--during must end after" in failure("facts --during 2024-03 2024-03")
    assert values("neighbours user --depth 2") == ["Oslo", "Mia"]
    assert [line[0] for line in ok("paths Mia user").splitlines()] == ["P", "1", "1"]
    assert data("paths Mia user --as-of 2024-02") == data("paths Mia user --max-hops 1") == []
    assert [row["hops"] for row in data("cypher paths --param a=Mia --param b=user")] == [2]
    assert "Oslo" in ok("entities") and data("entities --type planet") == []
    assert "2024-01-10" in ok("sessions")
    assert ok("session s").endswith("user, 2024-01-10\nI live in Oslo.\n")
    assert "no session 't'" in failure("session t")


def test_an_undated_file_outranks_no_dated_one(embedded, tmp_path):
    (tmp_path / "a.txt").write_text("I live in Lima.")
    (tmp_path / "b 2021-03-04.txt").write_text("I live in Oslo.")
    ok("add .")
    assert values("facts") == ["Oslo"]
    assert "2 sessions already stored" in ok("add .")
