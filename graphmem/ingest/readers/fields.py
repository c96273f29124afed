"""What the fields and roles of a message are called, in every dialect."""

import unicodedata
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache

from graphmem.model import Role

CONTENT = ("content", "text", "message", "parts", "value", "body", "utterance", "message_text")
_NAMES = ("speaker", "speaker_name", "sender_name", "author_name", "role_name")
SPEAKER = (*_NAMES, "name", "username", "user")
_ROLE_TYPES = ("author_role", "sender_type")
ROLE = ("role_type", "role", "from", "sender", "author", "who", "participant", *_ROLE_TYPES)
_SENT = ("at", "reference_time", "timestamp")
TIME = (*_SENT, "created_at", "create_time", "sent_at", "date_time", "created", "ts")
_ACCOUNTS = ("user", "end_user", "customer", "client", "account", "tenant", "member", "patient")
USER = (
    *(f"{account}_id" for account in (*_ACCOUNTS, "owner", "group")),
    *("user_uuid", "user_email", "email", "end_user", "customer", "tenant", "patient"),
)
"""Fields that say whose memory a record is from."""
OWNER = (*USER, "user", "username", "owner", "account")
"""The same for a whole conversation. On a message, `user` names a speaker."""
CONVERSATION_ID = ("conversation_id", "session_id", "thread_id", "chat_id", "dialogue_id")
ROW_GROUP = (*CONVERSATION_ID, "conversation", "session", "thread")
TURNS = ("messages", "conversations", "conversation", "turns", "dialogue", "history", "contents")
LISTS = (*TURNS, "sessions", "chats", "data")
EXCHANGES = (
    ("prompt", "response"),
    ("prompt", "completion"),
    ("question", "answer"),
    ("user", "assistant"),
    ("human", "assistant"),
    ("user_message", "assistant_message"),
    ("message", "response"),
)
"""Pairs of fields that hold a user's turn and its reply in one record."""

_UNKNOWN = (0, "0", "", "-", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "unknown")
_SYNONYMS: dict[Role, str] = {
    "user": "user human me you prompter human_message_chunk",
    "assistant": "assistant ai gpt bot chatbot model agent ai_assistant ai_message_chunk "
    "chatgpt claude gemini copilot bard bing",
    "system": "system developer system_message_chunk",
    "tool": "tool function observation ipython tool_call tool_result tool_response "
    "function_call function_response tool_message_chunk function_message_chunk",
}


def fold(name: str) -> str:
    """One spelling for `createdAt`, `Created at` and `created_at`. Long text is no name."""
    return _fold(name) if len(name) <= 60 else ""


@lru_cache(maxsize=2048)
def _fold(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name))).casefold()


@lru_cache(maxsize=512)
def _folded(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(_fold, names))


_ROLES = {fold(name): role for role, names in _SYNONYMS.items() for name in names.split()}


def role_named(name: object) -> Role | None:
    """The role that a word stands for, if it is not somebody's name."""
    return _ROLES.get(fold(name)) if isinstance(name, str) else None


def is_record(value: object) -> bool:
    """Whether the value is a mapping or an object with fields, rather than plain data."""
    plain = str, bytes, bytearray, int, float, list, set, frozenset
    return value is not None and not isinstance(value, plain) and type(value) is not tuple


class Fields:
    """Reads a mapping, whatever the spelling of its keys, or an object's attributes."""

    def __init__(self, record: object) -> None:
        self.record = record
        self._keys: dict[str, object] | None = None
        if type(record) is dict or isinstance(record, Mapping):
            self._keys = {fold(key): item for key, item in record.items() if isinstance(key, str)}

    def get(self, *names: str) -> object:
        """The first of these fields that is neither missing, None nor empty."""
        if self._keys is not None and _folded(names).isdisjoint(self._keys):
            return None
        for name in names:
            if self._keys is not None:
                value = self._keys.get(_fold(name))
            else:
                value = getattr(self.record, name, None)
            if value is None or (isinstance(value, str | list) and not value):
                continue
            if isinstance(value, float | datetime) and value != value:  # pandas' NaN and NaT
                continue
            if isinstance(value, str) or not callable(value):
                return value
        return None

    def has(self, *names: str) -> bool:
        """Whether any of these fields is there, even if empty."""
        if self._keys is not None:
            return not _folded(names).isdisjoint(self._keys)
        return any(hasattr(self.record, name) for name in names)

    def text(self, *names: str) -> str | None:
        """The first of these fields that holds a word, a whole number or an enum member."""
        for name in names if self.has(*names) else ():
            value = self.get(name)
            value = getattr(value, "value", value)
            if (isinstance(value, str) or type(value) is int) and (text := str(value).strip()):
                return text
        return None

    def items(self, *names: str) -> list[object]:
        """The first of these fields that holds a list."""
        if not self.has(*names):
            return []
        return next((value for name in names if isinstance(value := self.get(name), list)), [])

    def time(self) -> object:
        """The record's time, unparsed. Exports write 0 or "N/A" for an unknown one."""
        value = self.get(*TIME)
        if value is None:
            day, clock = self.get("date"), self.get("time")
            both = isinstance(day, str) and isinstance(clock, str) and ":" not in day
            value = f"{day} {clock}" if both and len(str(clock)) < 19 else day or clock
        # The time of the last change is nearer the truth than the time of the import.
        times = value, self.get("update_time", "updated_at")
        return next((time for time in times if time is not None and not _is_unknown(time)), None)

    def describe(self) -> str:
        """What this is, for an error message: its keys or its type, never its text."""
        if not isinstance(self.record, Mapping):
            return f"a value of type {type(self.record).__name__}"
        keys = ", ".join(f"{key!r:.40}" for key in list(self.record)[:8])
        return f"an object with the keys {keys}" if keys else "an empty object"


def _is_unknown(value: object) -> bool:
    return (value.strip().lower() if isinstance(value, str) else value) in _UNKNOWN


def exchange(record: Fields) -> tuple[str, str] | None:
    """The fields that hold a user's turn and its reply, if the record has both."""
    if record.has("role", "content"):
        return None
    return next((pair for pair in EXCHANGES if all(map(record.has, pair))), None)


def author(record: Fields) -> tuple[Role | None, str | None]:
    """The role, if a message gives one, and the speaker. A role that is not known is a name."""
    labels = [record.text(name) for name in ROLE]
    speaker = record.text(*SPEAKER)
    if is_record(inner := record.get("author", "sender", "from", "user")):
        labels.append(Fields(inner).text("role"))
        speaker = speaker or Fields(inner).text(*SPEAKER)
    if record.text("role") == "document":  # As `session` gives it. Anywhere else, it is a word.
        return "document", None
    stranger = next((label for label in labels if label and not role_named(label)), None)
    if role := next(filter(None, map(role_named, [*labels, record.text("type")])), None):
        return role, speaker or stranger
    if isinstance(flag := record.get("is_user", "is_created_by_user"), bool):
        return "user" if flag else "assistant", speaker or stranger
    if not stranger and (role := role_named(speaker)):
        return role, None
    return None, speaker or stranger
