"""A long slot is settled a stretch at a time, and ends up as if it had been settled whole."""

import random
from collections import defaultdict
from datetime import timedelta

import pytest

from graphmem.ledger import slots, stretches
from graphmem.ledger.settle import Difference, difference, settle
from graphmem.ledger.write import Write
from graphmem.store.aliases import slot_of
from graphmem.store.keys import keys as index_keys
from graphmem.store.records import FactRecord, PredicateRecord, SpaceRecord
from tests.support.histories import day, learnt, play, script
from tests.support.scripted_model import Proposer, claim, values

SLOT = slot_of("ana", "home")


@pytest.fixture
def short_stretches(monkeypatch):
    for module in slots, stretches:
        monkeypatch.setattr(module, "SIZE", 1)
    monkeypatch.setattr("graphmem.ledger.tails.FOLD", 2)


class Tables:
    """Answers the queries of `settle` from dictionaries, fast enough for many histories."""

    def __init__(self, many):
        self.head = SpaceRecord(id="s", space="s")
        self.nodes, self.links, self.rows_read = defaultdict(dict), set(), 0
        stamp = {"space": "s", "revision": 0, "recorded_at": day(0)}
        declared = PredicateRecord(id="home", name="home", many=many, source="declared", **stamp)
        self.nodes["Predicate"]["home"] = declared.properties() | index_keys(declared)

    def __call__(self, query, /, **params):
        return getattr(self, query.partition("/")[2])(**params)

    def lookup(self, **keys):
        wanted = (("Predicate", "nameKey"), ("Overlay", "slot"), ("Tail", "id"))
        return [
            {"label": label, "node": node}
            for label, key in wanted
            for node in self.nodes[label].values()
            if node[key] in keys[label]
        ]

    def claims(self, ids, slots, values, **_):
        keys, rows = {key["value"] for key in values}, {}
        for i, fact in self.nodes["Fact"].items():
            if slots or i in ids or keys & {fact["valueId"], fact.get("targetValueId")}:
                rows[i] = {"fact": fact, "dependents": [], "edges": [], "verdicts": [], "links": []}
        for label, column in ("Edge", "edges"), ("Verdict", "verdicts"):
            for node in (node for node in self.nodes[label].values() if node["factId"] in rows):
                rows[node["factId"]][column].append(node)
        for newer, older, *rest in (link for link in self.links if link[1] in rows):
            rows[older]["links"].append([newer, *rest])
        self.rows_read += len(rows)
        return list(rows.values())

    def records(self, **sent):
        gone = {"Edge": "expiredEdges", "Verdict": "expiredVerdicts", "Tail": "droppedTails"}
        for label, name in gone.items():
            for i in sent[name]:
                del self.nodes[label][i]
        self.links -= {tuple(link.values()) for link in sent["expiredLinks"]}
        self.links |= {(a, b, link["effect"], link["audience"]) for a, b, link in sent["UPDATES"]}
        for label in *gone, "Fact", "Overlay":
            self.nodes[label] |= {node["id"]: node for node in sent[label]}

    def write(self, step):
        return Write(self, self.head, step, learnt(step))


def a_claim(draw, write, number, told, odd, choices):
    """Mostly the next in date order. `odd` has how often it is each other thing."""

    def rolls(what):
        return draw.random() < odd[what]

    said = day(draw.randrange(number + 1) if rolls("said earlier") else number)
    value = told[-1].value_id if told and rolls("restated") else draw.choice(choices)
    fields = {"document_date": said, "value_id": value or "A", "text": draw.choice("xxy")}
    fields |= {"visibility": "private" if rolls("private") else "team", "author": draw.choice("ab")}
    if rolls("dated"):
        start = (
            day(draw.randrange(number + 1)) if rolls("far") else said - timedelta(draw.randrange(3))
        )
        fields["stated_from"] = start = start + timedelta(draw.choice([0, 0, 0.5]))
        until = {"stated_to": start + timedelta(draw.choice([0.25, 1, 1, 3]))}
        fields |= draw.choice([{}, {"ongoing": True}, until])
    if rolls("ends"):
        fields |= {"action": "end", "value_id": "" if rolls("far") else fields["value_id"]}
    target = told and draw.choice(told if rolls("far") else told[-3:])
    withdrawn = {i for fact in told if fact.action == "withdraw" for i in (fact.id, fact.target_id)}
    if target and target.id not in withdrawn and rolls("linked"):
        link = {"target_id": target.id, "target_value_id": target.value_id}
        about = link | {"value_id": target.value_id}
        fields |= draw.choice(
            [
                link | {"link": "supersedes"},
                link | {"link": "corrects"},
                {"link": "corrects", "target_value_id": draw.choice([target.value_id, ""])},
                about | {"action": "retract", "document_date": draw.choice([said, target.start])},
                about | {"action": "withdraw", "document_date": target.document_date},
            ][: odd["kinds of link"]]
        )
        fields["target_slot"] = SLOT
        if target.visibility == "private" or fields.get("action") == "withdraw":
            fields |= {"visibility": target.visibility, "author": target.author}
    place = {"slot": SLOT, "source_revision": write.revision, "position": number}
    return FactRecord(id=f"f{number}", kind="state", **write.stamp, **place, **fields)


def check_history(seed, steps):
    """Returns how many facts were read, as a share of what reading whole slots would take."""
    draw, told, whole = random.Random(seed), [], 0
    kinds = "said earlier", "restated", "private", "dated", "far", "ends", "linked"
    odd = {kind: draw.choice([0, 0.05, 0.2, 0.8 if kind == "restated" else 0.3]) for kind in kinds}
    odd["kinds of link"] = draw.randrange(1, 6)
    tables, choices = Tables(many=draw.random() < 0.3), "ABCD"[: draw.randrange(1, 5)]
    for step in range(1, steps):
        write, count = tables.write(step), draw.choice([1, 1, 1, 2])
        for _ in range(count):
            told.append(a_claim(draw, write, len(told), told, odd, choices))
            write.put("Fact", told[-1])
        settle(write, told[-count:])
        write.flush()
        read, whole = tables.rows_read, whole + len(told)
        (slot,) = slots.load(check := tables.write(step), {}, {SLOT})
        slot.windows.clear()
        assert difference(check, slot) == Difference(), (seed, step)
        tables.rows_read = read
    listed = [i for tail in tables.nodes["Tail"].values() for i in tail.get("stretches", [])]
    assert sorted(tables.nodes["Tail"].keys() - {SLOT}) == sorted(listed)
    return tables.rows_read / whole


def test_windows_give_the_timeline_of_all_claims(short_stretches):
    shares = [check_history(seed, 24) for seed in range(30)]
    assert sum(share < 0.5 for share in shares) > 12


def test_windows_allow_for_links_between_slots(memory, short_stretches):
    play(memory, script(3, 60))
    assert memory.cypher("MATCH (t:Tail {space: $space}) RETURN t.id")
    assert memory.verify() == []


def test_windows_survive_an_erasure(memory, short_stretches):
    writes = script(0, 36, long_slot=True)
    ids = play(memory, writes)
    memory.erase(fact_id=ids[min(ids)])
    memory.remember("Ana is in E.", subject="Ana", predicate="home", value="E", at=day(20.5))
    assert len(memory.history()) > 10
    assert memory.verify() == []
    tails = memory.cypher("MATCH (t:Tail {space: $space}) RETURN t.id AS id, t.stretches AS listed")
    lists = [tail["listed"] for tail in tails if tail["listed"]]
    assert len(lists) > 1 and len(tails) == sum(map(len, lists)) + 1


def say(memory, value, said, **options):
    slot = {"subject": "Ana", "predicate": "residence"}
    return memory.remember(f"Ana is in {value}.", **slot, value=value, at=day(said), **options)


def test_a_new_value_in_a_long_slot_writes_two_edges(memory, short_stretches):
    count = "MATCH (e:Edge {space: $space}) RETURN count(e) AS edges"
    for number in range(12):
        say(memory, f"Town{number}", number)
    before = memory.cypher(count)[0]["edges"]
    say(memory, "Ghent", 12)
    assert memory.cypher(count)[0]["edges"] == before + 2


def test_an_old_correction_strikes_a_late_repeat_beyond_the_cuts(memory, short_stretches):
    say(memory, "B", 5, corrects=say(memory, "A", 0).id)
    for number in range(10, 16):
        say(memory, f"T{number}", number)
    assert say(memory, "A", 3, valid_from=day(14.5)).status == "retracted"
    assert memory.verify() == []


def test_a_correction_by_value_moves_to_a_late_claim_beyond_the_cuts(open_memory, short_stretches):
    memory = open_memory(llm=(proposer := Proposer()))
    for number in range(8):
        say(memory, f"Town{number}", number)
    text = "Ana was in Ghent, not Town1."
    wrong = claim(text, "Ana|residence|Ghent", action="correct", old_value="Town1")
    assert values(proposer.tell(memory, text, wrong, at=day(20)).replaced) == ["Town1"]
    assert say(memory, "Town1", 6.5).status == "retracted"
    assert values(memory.as_of(day(1.5)).facts("Ana")) == ["Town1"]
    assert memory.verify() == []
