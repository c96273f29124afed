"""The text in a message's content: words are kept apart from tool traffic, thinking is dropped."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from graphmem import limits
from graphmem.errors import InputError, LimitError
from graphmem.ingest.readers.fields import Fields, is_record

_MEDIA = ("image", "image_url", "video", "audio", "document", "inline_data", "file_data")
_THINKING = ("reasoning_content", "thought_signature", "cache_point")


class ContentPart(NamedTuple):
    """Some text, and whether it is the author's words, a call to a tool, or a tool's output."""

    kind: str
    text: str
    tool: str | None = None


def parts(content: object, depth: int = 0) -> Iterator[ContentPart]:
    """Flatten a string, a content block or a list of them. Images and other media are left out."""
    if depth > limits.NESTING:
        raise too_deep()
    if isinstance(content, str):
        yield ContentPart("words", content)
    elif isinstance(content, int | float):
        yield ContentPart("words", _json(content))
    elif isinstance(content, list | tuple):
        for item in content:
            yield from parts(item, depth + 1)
    elif content is not None:
        yield from _block(Fields(content), depth)


def is_tool_block(kind: str) -> bool:
    """Whether a block's `type` names a call to a tool, or its result."""
    return kind.replace("-", "_").endswith(("_call", "_call_output", "tool_use", "_result"))


def call(record: object) -> ContentPart:
    """Render a call to a tool as `name(arguments)`."""
    outer = Fields(record)
    inner = outer.get("function", "custom")
    fields = Fields(inner) if is_record(inner) else outer
    name = fields.text("name", "tool_name", "type") or "tool"
    arguments = fields.get("arguments", "args", "input", "action", "queries", "code")
    return ContentPart("call", f"{name}({'' if arguments is None else _json(arguments)})", name)


def output(content: object, depth: int = 0) -> str:
    """A tool's output: the text of its blocks, or else its data as JSON."""
    blocks = content if isinstance(content, list) else [content]
    typed = (Fields(block).text("type") or "" for block in blocks if is_record(block))
    if any(kind.endswith(("text", "image", "image_url", "document")) for kind in typed):
        return "\n".join(part.text for part in parts(content, depth + 1))
    return "" if content is None else _json(content)


def too_deep() -> LimitError:
    return LimitError(f"it is nested more than {limits.NESTING} levels deep, which is the limit")


def _block(block: Fields, depth: int) -> Iterator[ContentPart]:
    kind = (block.text("type", "content_type") or "").lower()
    if block.get("thought") or any(word in kind for word in ("think", "thought", "reasoning")):
        return
    if is_tool_block(kind) and kind.endswith(("call", "use")):
        yield call(block.record)
    elif is_tool_block(kind):
        result = block.get("content", "output", "result")
        yield ContentPart("output", output(result, depth), block.text("name", "tool_name"))
    elif nested := block.get("function_call", "tool_use"):
        yield call(nested)
    elif nested := block.get("function_response", "tool_result"):
        inner = Fields(nested)
        yield ContentPart(
            "output", output(inner.get("response", "content"), depth), inner.text("name")
        )
    elif kind in ("document", "text-plain"):
        source = Fields(block.get("source"))
        text = source.get("data") if source.text("type") == "text" else block.get("text")
        yield ContentPart("output", output(text, depth), "attachment")
    elif (text := block.get("text", "parts", "refusal", "transcript", "content")) is not None:
        yield from parts(Fields(text).text("value") or text, depth + 1)
    elif not kind and not block.has("text", "parts", *_MEDIA, *_THINKING):
        raise InputError(f"content must be text or content parts, not {block.describe()}")


def _json(value: object) -> str:
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, skipkeys=True, default=str)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise InputError(f"its data cannot be written as text: {error}") from None
