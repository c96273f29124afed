"""ChatGPT's export: each conversation is a tree of messages under `mapping`."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from graphmem.errors import InputError
from graphmem.ingest.readers import content
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.branches import active_branch
from graphmem.ingest.readers.fields import Fields, role_named
from graphmem.ingest.readers.formats.json_messages import conversation_of
from graphmem.ingest.readers.source import Source

# ChatGPT's text holds markers that its app draws as links: to a source, or around a name.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"\ue200]*", ?"([^"\ue200]*)"[^\ue200\ue201]*\ue201')
_CITATION = re.compile("【\\d[^【】†]*†[^【】]*】|\ue200[^\ue200\ue201]*\ue201|[\ue203-\ue206]")
_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json")
_BESIDE = ("chat.html", "user.json", "users.json", "export_manifest.json")


def recognises(source: Source) -> bool:
    return source.first.has("mapping")


def read(source: Source) -> Iterator[ConversationPart]:
    for record in source.records("mapping"):
        yield conversation_of(record, _messages(record.fields), source)


def extras(paths: Collection[PurePosixPath]) -> Iterator[PurePosixPath]:
    """All but the conversations of an export. Claude.ai lays out its own in the same way."""
    wanted = {path for path in paths if _CONVERSATIONS.fullmatch(path.name)}
    exports = {path.parent for path in wanted} & {p.parent for p in paths if p.name in _BESIDE}
    return (path for path in paths if path not in wanted and not exports.isdisjoint(path.parents))


def _messages(conversation: Fields) -> Iterator[object]:
    """The visible messages on the active branch of a ChatGPT conversation."""
    mapping = conversation.get("mapping")
    if not isinstance(mapping, Mapping):
        raise InputError("`mapping` must be an object that holds the messages")
    nodes = {key: Fields(node) for key, node in mapping.items()}
    for node in active_branch(nodes, "parent", conversation.text("current_node")):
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
