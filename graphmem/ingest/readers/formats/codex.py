"""Codex's session files (`rollout-*.jsonl`): items of OpenAI's Responses API, among events."""

import re
from collections.abc import Iterator

from graphmem.ingest.readers import content
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.fields import Fields, role_named
from graphmem.ingest.readers.messages import NoConversationError, RawTurn, located, turns
from graphmem.ingest.readers.source import Source

_LINES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
# Codex sends its own context as the user's: AGENTS.md, and blocks such as <environment_context>.
_INJECTED = re.compile(
    r"# AGENTS\.md instructions.*|<(skill|subagents|[a-z]+_[a-z_]+)\b[^<>]*>.*</\1>"
    r"|</?image\b[^<>]*>",
    re.DOTALL,
)
_AFTER_IDE_CONTEXT = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)


def recognises(source: Source) -> bool:
    first = source.first
    if first.has("payload"):
        return first.text("type") in _LINES
    # Early versions wrote a header and bare items.
    header = all(map(first.has, ("id", "timestamp", "instructions")))
    return header and not first.has("role", "content", "text", "messages", "output")


def read(source: Source) -> Iterator[ConversationPart]:
    """Events repeat the items, so only those that undo a turn matter."""
    about = Fields(source.first.get("payload") or source.first.record)
    if Fields(about.get("source") or {}).has("subagent"):
        raise NoConversationError("this is a sub-agent's session, in which no person speaks")
    exchanges: list[list[RawTurn]] = [[]]
    for record, place, _ in source.records():
        item = Fields(record.get("payload") or record.record)
        if item.text("type") == "thread_rolled_back":
            undone = item.get("num_turns")
            if isinstance(undone, int) and undone > 0:
                del exchanges[max(1, len(exchanges) - undone) :]
        elif record.text("type") == "response_item" or not record.has("payload"):
            with located(place):
                typed = _typed(item) if role_named(item.text("role")) == "user" else None
                if typed is not None:
                    exchanges.append([RawTurn("user", typed, None, record.time(), place)])
                elif role_named(item.text("role")) == "assistant" or _is_tool(item):
                    found = turns(item.record, place)
                    exchanges[-1] += [turn._replace(at=record.time()) for turn in found]
    said = [turn for exchange in exchanges for turn in exchange]
    yield ConversationPart("line 1", said, id=about.text("id"), at=about.time())


def _is_tool(item: Fields) -> bool:
    return not item.has("role") and content.is_tool_block(item.text("type") or "")


def _typed(message: Fields) -> str | None:
    """What the user typed, or None if the message is all Codex's. A picture alone gives ""."""
    texts = [part.text.strip() for part in content.parts(message.get("content"))]
    own = [text for text in texts if not _INJECTED.fullmatch(text)]
    if not own and any(not text.startswith(("<image", "</image")) for text in texts):
        return None
    return _AFTER_IDE_CONTEXT.split("\n".join(own))[-1].strip()
