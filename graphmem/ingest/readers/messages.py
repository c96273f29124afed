"""Turns, from the strings, dicts and objects that chat APIs, SDKs and exports use."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from typing import Any, NamedTuple

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers import content, fields, pydantic_ai
from graphmem.ingest.readers.content import ContentPart
from graphmem.ingest.readers.fields import Fields, is_record
from graphmem.ingest.readers.labels import relayed
from graphmem.ingest.readers.other_fields import other_fields
from graphmem.ingest.readers.users import Users
from graphmem.model import Message, Role
from graphmem.temporal.instants import parse_time
from graphmem.text import storable

_NAME = re.compile(r"(?:[\w@.'’-]{1,40} ){0,2}[\w@.'’-]{0,60}\w")


class RawTurn(NamedTuple):
    """A message whose time is not parsed yet, and where it was found."""

    role: Role
    text: str
    speaker: str | None = None
    at: Any = None
    place: str = ""


class NoConversationError(InputError):
    """The input is of some other kind, or empty. In a folder or an archive it is passed over."""


class SessionSize:
    """Counts a session as it grows, so that one past a limit is refused at once."""

    __slots__ = ("characters", "turns")

    def __init__(self) -> None:
        self.turns = self.characters = 0

    def add(self, text: str) -> None:
        self.turns += 1
        self.characters += len(text)
        limits.check("the message", len(text), limits.MESSAGE_CHARS)
        limits.check("the session so far", self.turns, limits.SESSION_MESSAGES, "messages")
        limits.check("the session so far", self.characters, limits.SESSION_CHARS)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a place in front of any InputError."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}" if place else str(error)) from None


def to_messages(value: object) -> list[Message]:
    """The messages in what `Memory.add` takes. A plain string is one user turn, verbatim."""
    messages = []
    size, users = SessionSize(), Users()
    for number, item in enumerate(limits.counted(_items(value)), 1):
        with located(f"message {number}"):
            users.of_message(item)
            # An empty message counts too, so that an endless run of them is refused.
            for turn in turns(item) or [RawTurn("user", "")]:
                size.add(turn.text)
                if turn.text:
                    messages.append(message(turn))
    return relayed(messages)


def message(turn: RawTurn, day_first: bool | None = None) -> Message:
    """Finish a turn: parse its time, and make its text storable."""
    at = None if turn.at is None else parse_time(turn.at, what="time", day_first=day_first)
    speaker = turn.speaker
    if speaker:
        limits.check("the speaker's name", len(speaker), limits.NAME_CHARS)
        speaker = unicodedata.normalize("NFC", storable(" ".join(speaker.split())))
    return Message(role=turn.role, content=storable(turn.text), speaker=speaker, at=at)


def turns(item: object, place: str = "") -> list[RawTurn]:
    """The turns in one message: its words, and each tool call or result. Empty ones are dropped."""
    if isinstance(item, str):
        item = {"content": item}
    elif type(item) in (tuple, list) and isinstance(item, tuple | list) and _is_pair(item):
        item = {"role": item[0], "content": item[1]}
    plain = item if type(item) is dict and len(item) == 2 else {}
    if plain.get("role") in ("user", "assistant") and isinstance(text := plain.get("content"), str):
        # The commonest shape, of which a resent transcript has thousands.
        text = _without_thinking(text) if plain["role"] == "assistant" else text
        return [RawTurn(plain["role"], text, place=place)] if text.strip() else []
    record = _unwrapped(item)
    if record.text("object") == "response":  # Of OpenAI's Responses API.
        return [turn for output in record.items("output") for turn in turns(output, place)]
    if pydantic_ai.is_message(record):
        return [turn for each in pydantic_ai.plain_messages(record) for turn in turns(each, place)]
    if record.has("valid_at") and record.has("source_description", "source"):
        raise InputError(
            "this is an episode, not a message; episodes are read from JSON, by `graphmem add` or "
            "`read_conversations`"
        )
    at = record.time()
    if names := fields.exchange(record):
        pairs = zip(("user", "assistant"), map(record.get, names), strict=True)
        found = [turn._replace(at=at) for pair in pairs for turn in turns(pair, place)]
        return found + [turn for turn in _rest(record, names, None, place) if turn.text]
    stated, speaker = fields.author(record)
    role = stated or "user"
    found = []
    for kind, group in groupby(_parts(record, role), key=lambda part: part.kind):
        if kind == "words":
            text = "\n".join(part.text for part in group if part.text)
            text = _without_thinking(text) if role == "assistant" else text
            found.append(RawTurn(role, text, speaker, at, place))
        else:
            found += [RawTurn("tool", part.text, part.tool, at, place) for part in group]
    if not stated and not _is_item(record):
        text = next((name for name in fields.CONTENT if record.get(name) is not None), "")
        found += _rest(record, (text, "tool_calls", "function_call"), speaker, place)
    return [turn for turn in found if turn.text and not turn.text.isspace()]


def _is_pair(item: tuple[object, ...] | list[object]) -> bool:
    return len(item) == 2 and isinstance(item[0], str) and bool(_NAME.fullmatch(item[0].strip()))


def _items(value: object) -> Iterable[object]:
    """The messages in a lone message, a request body, a model's response or an iterable."""
    if isinstance(value, tuple) and (_is_pair(value) or hasattr(value, "_fields")):
        return [value]
    if is_record(value):
        record = Fields(value)
        if record.has("messages") and not record.has(*fields.CONTENT):
            system = record.get("system")
            listed = record.get("messages") or []
            if not isinstance(listed, list | tuple):
                raise InputError("`messages` must be a list")
            return [("system", system), *listed] if system else listed
        # Pydantic objects can be iterated too, over their fields.
        if isinstance(value, Mapping) or record.has("role", "content", "parts", "model_dump"):
            return [value]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray):
        return value
    return [value]


def _unwrapped(item: object) -> Fields:
    """Look inside a model's response, a serialised LangChain message or a log entry."""
    record = Fields(item)
    if choices := record.items("choices"):
        return Fields(Fields(choices[0]).get("message"))
    if record.has("content"):
        return record
    inner = record.get("message", "data", "kwargs")
    if not isinstance(item, Mapping):
        return Fields(inner) if is_record(inner) else record
    if isinstance(inner, Mapping) and Fields(inner).has(*fields.CONTENT):
        return Fields({**{key: val for key, val in item.items() if val is not inner}, **inner})
    return record


def _rest(record: Fields, read: tuple[str, ...], speaker: str | None, place: str) -> list[RawTurn]:
    """A record's other fields are kept, as data that nobody said."""
    return [RawTurn("tool", other_fields(record, read, speaker), "fields", record.time(), place)]


def _is_item(record: Fields) -> bool:
    """Whether this is an item of OpenAI's Responses API, and not a record such as a sales call."""
    kind = record.text("type") or ""
    is_typed = not record.has("role") and (content.is_tool_block(kind) or kind == "reasoning")
    has_ids = record.has("call_id", "tool_use_id", "tool_call_id", "summary")
    return is_typed and (has_ids or not record.has(*fields.CONTENT))


def _parts(record: Fields, role: Role) -> list[ContentPart]:
    if _is_item(record):
        return list(content.parts(record.record))
    body = record.get(*fields.CONTENT, "refusal")
    if body is None and not record.has(*fields.CONTENT, "refusal", "tool_calls", "function_call"):
        raise NoConversationError(
            'expected a message such as {"role": "user", "content": "..."}, '
            f"but found {record.describe()}; `add_record` stores a record's fields"
        )
    if role == "tool":
        return [ContentPart("words", content.output(body))]
    found = list(content.parts(body))
    if all(part.kind != "call" for part in found):  # LangChain lists a call in both places.
        calls = [*record.items("tool_calls"), record.get("function_call")]
        found += [content.call(call) for call in calls if call]
    return found


def _without_thinking(text: str) -> str:
    """Local reasoning models put their thinking in front of the answer."""
    if text.lstrip().startswith("<think>") and "</think>" in text:
        return text.partition("</think>")[2].lstrip()
    return text
