"""The exports of ChatGPT and Claude.ai, and Claude Code's transcripts."""

import re
from collections.abc import Iterator, Mapping

from graphmem.errors import InputError
from graphmem.ingest.readers import content
from graphmem.ingest.readers.fields import Fields, role_named
from graphmem.ingest.readers.messages import RawTurn, turns

# ChatGPT's text holds markers that its app draws as links: to a source, or around a name.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"\ue200]*", ?"([^"\ue200]*)"[^\ue200\ue201]*\ue201')
_CITATION = re.compile("【\\d[^【】†]*†[^【】]*】|\ue200[^\ue200\ue201]*\ue201|[\ue203-\ue206]")

# Claude Code files what its own machinery says under the user's role.
_INJECTED = re.compile(
    r"<(system-reminder|(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|task-notification"
    r"|user-prompt-submit-hook)>.*?(?:</\1>|\Z)|\A\[Request interrupted by user[a-z ]*\]",
    re.DOTALL,
)
_NOT_SAID = ("is_sidechain", "is_meta", "is_compact_summary", "is_api_error_message")
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation")


def chatgpt(conversation: Fields) -> Iterator[object]:
    """The visible messages on the active branch of a ChatGPT conversation."""
    mapping = conversation.get("mapping")
    if not isinstance(mapping, Mapping):
        raise InputError("`mapping` must be an object that holds the messages")
    nodes = {key: Fields(node) for key, node in mapping.items()}
    for node in _branch(nodes, "parent", conversation.text("current_node")):
        message = Fields(node.get("message"))
        hidden = Fields(message.get("metadata")).get("is_visually_hidden_from_conversation")
        if message.record is None or hidden:
            continue
        author, body = Fields(message.get("author")), Fields(message.get("content"))
        role, tool = author.text("role"), message.text("recipient")
        if role is None:
            raise InputError(f"message {node.text('id')!r:.60} has no author.role")
        if (body.text("content_type") or "").endswith("editable_context"):
            continue
        source = body.get("result") or body.record
        text = "\n".join(part.text for part in content.parts(source) if part.text)
        if role_named(role) == "assistant":
            text = _CITATION.sub("", _ENTITY.sub(r"\1", text))
        name = author.text("name") if role_named(role) == "tool" else None
        if text and tool and tool.lower() != "all" and role_named(role) == "assistant":
            role, name, text = "tool", tool, f"{tool}({text})"
        yield {"role": role, "name": name, "content": text, "at": message.time()}


def claude(conversation: Fields) -> Iterator[object]:
    """The messages on the active branch of a Claude.ai conversation, with attached text."""
    messages = [Fields(message) for message in conversation.items("chat_messages")]
    nodes = {message.text("uuid") or "": message for message in messages}
    if any(message.text("parent_message_uuid") in nodes for message in messages):
        leaf = conversation.text("current_leaf_message_uuid")
        messages = _branch(nodes, "parent_message_uuid", leaf)
    for message in messages:
        for attachment in message.items("attachments"):
            text = Fields(attachment).get("extracted_content")
            yield {"role": "tool", "name": "attachment", "content": text, "at": message.time()}
        yield message.record


def is_claude_code(record: Fields) -> bool:
    """Whether this is a line of a Claude Code transcript."""
    if record.has("parent_uuid", "is_sidechain", "leaf_uuid"):
        return record.has("type")
    return record.text("type") in _BOOKKEEPING and not record.has("role", "text")


def claude_code(record: Fields, place: str) -> list[RawTurn]:
    """What the user, Claude and its tools said in one line. Sub-agents' chats are left out."""
    if role_named(record.text("type")) not in ("user", "assistant") or any(
        record.get(flag) for flag in _NOT_SAID
    ):
        return []
    found = [
        turn._replace(text=_INJECTED.sub("", turn.text).strip()) if turn.role == "user" else turn
        for turn in turns(record.record, place)
    ]
    return [turn for turn in found if turn.text]


def _branch(nodes: Mapping[str, Fields], parent: str, leaf: str | None) -> list[Fields]:
    """The path from the root to `leaf` or, without one, to the last leaf in the file."""
    if leaf not in nodes:
        parents = {node.text(parent) for node in nodes.values()}
        leaves = [key for key in nodes if key not in parents] or list(nodes)
        leaf = leaves[-1] if leaves else None
    path: list[Fields] = []
    while leaf is not None and leaf in nodes:
        if len(path) == len(nodes):
            raise InputError("its messages are each other's parents, in a loop")
        path.append(nodes[leaf])
        leaf = nodes[leaf].text(parent)
    return path[::-1]
