"""Slack's export: a folder for each channel, a file for each day, and the names in users.json."""

import logging
import re
from collections import ChainMap, Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePath, PurePosixPath
from typing import NamedTuple

from graphmem.errors import InputError
from graphmem.ingest.readers.assembly import ConversationPart
from graphmem.ingest.readers.fields import Fields
from graphmem.ingest.readers.messages import RawTurn
from graphmem.ingest.readers.source import Source
from graphmem.model import Role

_USERS = ("users.json", "org_users.json")
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
_SPOKEN = (None, "thread_broadcast", "reply_broadcast", "file_share", "me_message")
_EDITS = ("message_changed", "message_deleted", "tombstone")
_MARKUP = re.compile(r"<([@#!]|(?=\w+:))([^<>|]*)(?:\|([^<>]*))?>")
_USER_ID = re.compile(r"[UW](?=.*\d)[A-Z0-9]{4,}")

_log = logging.getLogger("graphmem")


def recognises(source: Source) -> bool:
    first = next(map(Fields, source.first.items("messages")), source.first)
    if first.has("role") or not first.has("user", "bot_id", "username", "subtype"):
        return False
    return first.has("ts") and (first.text("type") or "").lower() == "message"


def read(source: Source) -> Iterator[ConversationPart]:
    """A day of a channel, or the messages that Slack's API returns."""
    messages = [
        (Fields(message), place)
        for record, place, _ in source.records("ts", "messages")
        for message in (record.items("messages") if record.has("messages") else [record.record])
    ]
    people = _people(source, [message for message, _ in messages])
    found = [turn for message, place in messages for turn in _turns(message, place, people)]
    found.sort(key=lambda turn: str(turn.at))  # The API gives the newest first.
    if any(_USER_ID.fullmatch(turn.speaker or "") for turn in found):
        _log.warning(
            "%s: users.json is missing or lacks some people, who keep their ids", source.name
        )
    path = PurePath(source.name)
    is_day = _DAY_FILE.fullmatch(path.name) and path.parent.name
    session = f"{path.parent.name}/{path.stem}" if is_day else None
    yield ConversationPart("line 1", found, id=session)


def extras(paths: Collection[PurePosixPath]) -> Iterator[PurePosixPath]:
    """The lists of people, channels and apps, which lie beside the channels' folders."""
    exports = {path.parent.parent for path in paths if _DAY_FILE.fullmatch(path.name)}
    exports &= {path.parent for path in paths if path.name in _USERS}
    return (path for path in paths if path.parent in exports and path.suffix == ".json")


class _Person(NamedTuple):
    name: str
    is_bot: bool


_People = Mapping[str, _Person]


def _people(source: Source, messages: list[Fields]) -> _People:
    """Each user by id: from users.json, or else from the profiles that some messages carry."""
    listed = (source.neighbour(f"{up}{file}", _by_id) for file in _USERS for up in ("../", ""))
    profiles = {m.text("user"): profile for m in messages if (profile := m.get("user_profile"))}
    carried: list[object] = [{"id": key, "profile": each} for key, each in profiles.items()]
    return ChainMap(*filter(None, listed), _by_id(carried) if carried else {})


def _by_id(listed: list[object]) -> dict[str, _Person]:
    """Two people of one name are told apart by their handles."""
    users = [(user, _full_name(user)) for user in map(Fields, listed)]
    if not any(user.has("id") for user, _ in users):
        raise InputError("it lists nobody")
    namesakes = Counter(name for _, name in users)
    return {
        key: _Person(
            name if namesakes[name] == 1 else f"{name} ({user.text('name') or key})",
            bool(user.get("is_bot")),
        )
        for user, name in users
        if name and (key := user.text("id"))
    }


def _full_name(user: Fields) -> str | None:
    shown = Fields(user.get("profile")).text("real_name", "display_name", "name")
    return user.text("real_name") or shown or user.text("name")


def _turns(message: Fields, place: str, people: _People) -> Iterator[RawTurn]:
    kind, user, at = message.text("subtype"), message.text("user") or "", message.get("ts")
    if kind in _EDITS:  # The message itself is listed with its final text.
        return
    person = people.get(user)
    speaker = person.name if person else message.text("username", "user", "bot_id")
    role: Role = "user" if kind in _SPOKEN and speaker else "system"
    is_bot = person.is_bot if person else message.get("bot_id") or user == "USLACKBOT"
    if kind == "bot_message" or (is_bot and role == "user"):
        role = "assistant"
    text = _plain(message.text("text") or "", people)
    yield RawTurn(role, text, None if role == "system" else speaker, at, place)
    for attachment in map(Fields, message.items("attachments")):  # A link's preview, or a forward.
        text = _plain(attachment.text("text", "fallback") or "", people)
        yield RawTurn("tool", text, "attachment", at, place)


def _plain(text: str, people: _People) -> str:
    """Mentions as names, links with their addresses, and Slack's three escapes undone."""

    def shown(match: re.Match[str]) -> str:
        sign, target, label = match.groups()
        if sign == "@":
            return people[target].name if target in people else label or f"@{target}"
        if sign:
            return f"#{label or target}" if sign == "#" else label or f"@{target}"
        return label or target if target.endswith(label or "") else f"{label} ({target})"

    text = _MARKUP.sub(shown, text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
