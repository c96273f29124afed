"""Claude.ai's export: each conversation has its messages under `chat_messages`."""

from collections.abc import Iterator

from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.branches import active_branch
from graphmem.ingest.readers.fields import Fields
from graphmem.ingest.readers.formats.json_messages import conversation_of
from graphmem.ingest.readers.source import Source


def recognises(source: Source) -> bool:
    return source.first.has("chat_messages")


def read(source: Source) -> Iterator[ConversationPart]:
    for record in source.records("chat_messages"):
        yield conversation_of(record, _messages(record.fields), source)


def _messages(conversation: Fields) -> Iterator[object]:
    """The messages on the active branch of a Claude.ai conversation, with attached text."""
    messages = [Fields(message) for message in conversation.items("chat_messages")]
    nodes = {message.text("uuid") or "": message for message in messages}
    if any(message.text("parent_message_uuid") in nodes for message in messages):
        leaf = conversation.text("current_leaf_message_uuid")
        messages = active_branch(nodes, "parent_message_uuid", leaf)
    for message in messages:
        for attachment in message.items("attachments"):
            text = Fields(attachment).get("extracted_content")
            yield {"role": "tool", "name": "attachment", "content": text, "at": message.time()}
        yield message.record
