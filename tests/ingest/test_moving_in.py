"""Other memories' records, and files of many users: each has a space, or nothing is added."""

import json

import pytest

from graphmem import InputError, read_conversations
from tests.support import command
from tests.support.chat_files import OTHER_MEMORIES, as_json, as_lines, conversations
from tests.support.command import failure, ok, run

embedded, embedded_held_open = command.embedded, command.embedded_held_open
in_empty_folder = command.in_empty_folder

PEERS = {"mem0.json": "user_id", "graphiti.jsonl": "group_id", "zep.json": "user_uuid"}
ROWS = [
    {"user_id": "ana", "chat_id": 1, "role": "user", "text": "I live in Oslo."},
    {"user_id": None, "chat_id": 1, "role": "assistant", "text": "Noted."},
    {"user_id": "ben", "chat_id": 1, "role": "user", "text": "I live in Rome."},
]
CHATS = [{"user_id": row["user_id"], "messages": [("user", row["text"])]} for row in ROWS[::2]]
MANY = {
    "a table": "User ID;chat_id;role;text\nana;1;user;I live in Oslo.\n;1;ai;Noted.\n"
    "ben;1;user;I live in Rome.\n",
    "rows": as_lines(ROWS),
    "rows with no role": as_lines({"user_id": r["user_id"], "text": r["text"]} for r in ROWS[::2]),
    "metadata": as_lines(
        {"role": "user", "text": r["text"], "metadata": {"user_id": r["user_id"]}}
        for r in ROWS[::2]
    ),
    "conversations": as_json({"conversations": CHATS}),
    "their messages": as_lines({"messages": [row]} for row in ROWS[::2]),
    "a list for each": as_json(
        [{"user_id": c["user_id"], "sessions": [c["messages"]]} for c in CHATS]
    ),
}


def homes(memory):
    return [(f.value, str(f.document_date.date())) for f in memory.history("user", "residence")]


@pytest.mark.parametrize(("file", "column"), PEERS.items())
def test_each_user_of_another_memory_gets_a_space_and_keeps_their_dates(
    file, column, memory, space
):
    text = (OTHER_MEMORIES / file).read_text()
    for user in ("ana", "ben"):
        text = text.replace(f'"{user}"', f'"{space}-{user}"')
    with pytest.raises(InputError, match=f"`{column}` names more than one user.*--space-column"):
        read_conversations(text.encode())
    found = read_conversations(text.encode(), space_column=column)
    assert all(receipt.turns for receipt in memory.add_many(found))
    ana, ben = (memory.in_space(f"{space}-{user}") for user in ("ana", "ben"))
    assert homes(ana) == [("Oslo", "2023-02-01"), ("Bergen", "2024-05-01")]
    assert homes(ben) == [("Rome", "2023-07-01")]
    assert memory.sessions() == []
    assert not any(receipt.turns for receipt in memory.add_many(found))


def test_mem0s_notes_get_their_subject_their_metadata_and_the_date_of_their_text(memory):
    results = json.loads((OTHER_MEMORIES / "mem0.json").read_text())["results"]
    memory.add_many(read_conversations({"results": [r for r in results if r["user_id"] == "ana"]}))
    assert [fact.value for fact in memory.facts("user", "likes", where={"channel": "web"})] == [
        "jazz"
    ]
    (updated,) = read_conversations(results[-1:])
    assert (updated.messages[0].content, updated.at.year) == ("User works at Birch", 2026)


def test_the_speakers_of_episodes():
    found = read_conversations(OTHER_MEMORIES / "graphiti.jsonl", space_column="group_id")
    assert [
        (m.role, m.speaker) for each in found for m in each.messages if each.space == "ana"
    ] == [
        ("user", None),
        ("assistant", None),
        ("user", "Ana"),
        ("user", None),
        ("tool", "support chat"),
    ]
    older = {
        "uuid": "1",
        "content": "Hi",
        "role": "Max",
        "role_type": "assistant",
        "processed": True,
    }
    (only,) = read_conversations({"episodes": [older]})
    assert (only.messages[0].role, only.messages[0].speaker) == ("assistant", "Max")


def test_an_episode_is_not_taken_for_a_message(memory):
    episode = json.loads((OTHER_MEMORIES / "graphiti.jsonl").read_text().splitlines()[0])
    with pytest.raises(InputError, match=r"this is an episode.*read_conversations"):
        memory.add([episode])


def test_the_mcp_servers_entities_and_relations(memory):
    path = OTHER_MEMORIES / "mcp-memory.jsonl"
    memory.add_many(found := read_conversations(path))
    triples = {(fact.subject, fact.predicate, fact.value) for fact in memory.facts()}
    assert triples >= {("user", "residence", "Oslo"), ("Noor Aziz", "employer", "Birch")}
    assert "Noor Aziz" in memory.search("birthday")[0].text
    *entities, relation = map(json.loads, path.read_text().splitlines())
    assert list(read_conversations({"entities": entities, "relations": [relation]})) == list(found)
    with pytest.raises(InputError, match="line 5: expected a relation, or an entity"):
        conversations(path.read_text() + '\n{"type": "relation", "from": "Ana"}')


@pytest.mark.parametrize("shape", MANY)
def test_many_users_are_refused_or_kept_apart(shape):
    with pytest.raises(InputError, match=r"`user_id` names more than one user \('ana' and 'ben'\)"):
        conversations(MANY[shape])
    found = conversations(MANY[shape], space_column="user_id")
    assert [(c.space, [m.content for m in c.messages if m.content != "Noted."]) for c in found] == [
        ("ana", ["I live in Oslo."]),
        ("ben", ["I live in Rome."]),
    ]


@pytest.mark.parametrize(
    ("column", "rest"),
    [("user_id", "user,assistant"), ("user", "prompt,response"), ("sender_id", "text,role")],
)
def test_other_tables_of_many_users(column, rest):
    table = f"{column},{rest}\n1,Hi,user\n2,Yo,user\n"
    with pytest.raises(InputError, match=f"`{column}` names more than one user"):
        conversations(table)
    found = conversations(table, space_column=column)
    assert [(c.space, c.messages[0].content) for c in found] == [("1", "Hi"), ("2", "Yo")]


def test_users_are_counted_across_files_and_a_group_chat_is_not_many_users():
    with pytest.raises(InputError, match="more than one user"):
        read_conversations(ROWS[:1], ROWS[2:])
    (group,) = conversations("user_id,name,text\n1,Ana,Hi\n2,Ben,Yo\n")
    assert [message.speaker for message in group.messages] == ["Ana", "Ben"]


@pytest.mark.parametrize("data", [as_lines([ROWS[0], {**ROWS[2], "user_id": ""}]), "I ski."])
def test_a_record_with_no_space_is_refused(data):
    with pytest.raises(InputError, match=r"line \d: there is no `user_id`"):
        conversations(data, space_column="user_id")


def test_add_and_add_many_refuse_many_users(memory):
    for call, value in [(memory.add, ROWS), (memory.add_many, CHATS), (memory.add_many, ROWS)]:
        with pytest.raises(InputError, match="more than one user"):
            call(value)
    assert memory.sessions() == []
    named = [{**row, "name": row["user_id"]} for row in ROWS]
    assert {fact.subject for fact in memory.add(named).added} == {"ana", "ben"}


def test_the_command_takes_the_column(embedded, space):
    table = f"owner_id,text\n{space}-a,I live in Oslo.\n{space}-b,I live in Rome.\n"
    assert "--space-column owner_id" in failure("add", stdin=table)
    assert "--space" in failure("add --space x --space-column owner_id", stdin=table, code=2)
    assert f"{space}-a, {space}-b" in run("add --space-column owner_id", stdin=table).err
    ok("add --space-column team --session-id s", stdin=f"team,text\n{space}-c,I live in Bern.\n")
    found = [embedded.in_space(f"{space}-{end}").facts("user")[0].value for end in "abc"]
    assert (found, embedded.sessions()) == (["Oslo", "Rome", "Bern"], [])
