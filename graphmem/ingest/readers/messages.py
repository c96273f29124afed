"""Turns, from the dicts and objects that chat APIs, SDKs and exports use."""

from collections.abc import Iterable, Mapping

from graphmem.errors import InputError
from graphmem.model import Message
from graphmem.temporal.instants import parse_time
from graphmem.text import storable


def to_messages(value: object) -> list[Message]:
    """Turn what `Memory.add` takes into messages. A plain string is one user turn, verbatim."""
    single = isinstance(value, str | Mapping | Message) or not isinstance(value, Iterable)
    messages = []
    for item in [value] if single else value:
        if isinstance(item, str):
            item = Message(content=storable(item))
        elif isinstance(item, Mapping):
            at = item.get("at") or item.get("timestamp")
            item = Message(
                role=item.get("role", "user"),
                content=storable(item.get("content") or ""),
                speaker=item.get("speaker") or item.get("name"),
                at=parse_time(at) if at else None,
            )
        if not isinstance(item, Message):
            raise InputError(f"a message cannot be a {type(item).__name__}")
        if item.content.strip():
            messages.append(item)
    return messages
