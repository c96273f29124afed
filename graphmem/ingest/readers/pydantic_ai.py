"""Pydantic AI's messages, live or as JSON. There, each part of a message has its own role."""

from collections.abc import Iterator

from graphmem.ingest.readers import content
from graphmem.ingest.readers.fields import Fields


def is_message(record: Fields) -> bool:
    return record.has("parts") and record.text("kind") in ("request", "response")


def plain_messages(message: Fields) -> Iterator[dict[str, object]]:
    """A message for each part that was said. Thinking, files and settings are left out."""
    parts = message.get("parts")
    for part in map(Fields, parts if isinstance(parts, list | tuple) else ()):
        kind, body, tool = part.text("part_kind") or "", part.get("content"), part.text("tool_name")
        said: dict[str, object]
        if kind == "user-prompt":
            items = body if isinstance(body, list | tuple) else [body]
            said = {"role": "user", "content": list(filter(_is_text, items))}
        elif kind == "text":
            said = {"role": "assistant", "content": body}
        elif kind == "speech":
            said = {"role": part.text("speaker"), "content": part.get("transcript")}
        elif kind == "system-prompt":
            said = {"role": "system", "content": body}
        elif kind.endswith("tool-call"):
            said = {"role": "tool", "name": tool, "content": content.call(part.record).text}
        elif kind.endswith("tool-return") or kind.startswith("retry"):
            said = {"role": "tool", "name": tool, "content": body}
        else:
            continue
        yield said | {"at": part.time() or message.time()}


def _is_text(item: object) -> bool:
    return isinstance(item, str) or Fields(item).text("kind") == "text-content"
