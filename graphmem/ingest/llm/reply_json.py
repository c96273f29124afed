"""Gets the extraction out of a model's reply.

json-repair reads the JSON, however loosely it is written. Left to itself it would also close a
reply that was cut off, and keep only the last of two similar objects. So it is given one object at
a time, and only one whose brackets close.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import json_repair

_PARTS = {"facts", "entities", "summary"}
_LINKS = ("id", "updates", "extends", "derives")

_OPENING = re.compile(r"""\{\s*(?:["'“]\w+["'”]|facts|entities|summary)\s*:""")
_TOKEN = re.compile(
    r""" "(?:[^"\\]|\\.)*+"? | “[^”]*+”? | (?<!\w)'(?:[^'\\]|\\.|'(?=\w))*+'?  # a string
    | //[^\n]* | [][{}] | \.\.\. | … """,
    re.VERBOSE | re.DOTALL,
)
_HALF_AN_OPENING = re.compile(r"""\{\s*(?:["']\w*["']?)?\s*\Z""")
_FACT_TEXT = re.compile(r'"text"\s*:')


class Unusable(Exception):
    """A reply that is not an extraction. The message is for the model, and for the user."""


class Unfinished(Unusable):
    """A reply that stops before its JSON does."""


def find_object(text: str) -> dict[str, Any]:
    """An object with a list of "facts": the reply's own, or several of them joined."""
    if not text:
        raise Unusable("it is empty")
    objects = list(_objects(text))
    if not any(isinstance(found.get("facts"), list) for found in objects):
        raise Unusable('it is not a JSON object with a list of "facts"')
    joined: dict[str, Any] = {"facts": [], "entities": [], "summary": None}
    for found in objects:
        joined["facts"] += _with_new_ids(_items(found.get("facts")), joined["facts"])
        joined["entities"] += _items(found.get("entities"))
        joined["summary"] = found.get("summary") or joined["summary"]
    return joined


def _items(part: Any) -> list[Any]:
    return part if isinstance(part, list) else [part] if part else []


def _objects(text: str) -> Iterator[dict[str, Any]]:
    position = 0
    while opening := _OPENING.search(text, position):
        position, abridged = _end(text, opening.start())
        if abridged:  # such as {"facts": [...]}
            continue
        value = _repaired(text[opening.start() : position])
        if "facts" in value or value.keys() <= _PARTS:
            yield value
        elif "text" in value and "speaker" not in value:  # A turn of the prompt has a speaker.
            raise Unusable('it has a fact outside its list of "facts"')
        else:
            yield from (v for v in value.values() if isinstance(v, dict) and "facts" in v)
    if _HALF_AN_OPENING.search(text, position):
        raise Unfinished("it stops before its JSON is complete")


def _end(text: str, start: int) -> tuple[int, bool]:
    """Where the object at `start` closes, and whether it has "..." in place of something."""
    closers, abridged = [], False
    for token in _TOKEN.finditer(text, start):
        if token[0] in ("{", "["):
            closers.append("}" if token[0] == "{" else "]")
        elif token[0] == closers[-1]:
            closers.pop()
            if not closers:
                return token.end(), abridged
        abridged |= token[0] in ("...", "…")
    raise Unfinished("it stops before its JSON is complete")


def _repaired(source: str) -> dict[str, Any]:
    """The object, unless reading it would lose a fact."""
    try:
        value = json_repair.loads(source)
        kept = len(_FACT_TEXT.findall(json.dumps(value)))
    except (ValueError, RecursionError):
        raise Unusable("its JSON is broken") from None
    if not isinstance(value, dict) or kept < len(_FACT_TEXT.findall(source)):
        raise Unusable("its JSON is broken")
    return value


def _with_new_ids(facts: list[Any], earlier: list[Any]) -> list[Any]:
    """Each object numbers its facts from n1, so a later one's ids and links are renamed."""
    if not earlier:
        return facts
    taken = {str(_id(fact, number)) for number, fact in enumerate(earlier, 1)}
    ids = [str(_id(fact, number)) for number, fact in enumerate(facts, 1)]
    names = {id: f"{id}.{len(earlier)}" for id in ids if id in taken}
    return [
        _renamed({**fact, "id": id}, names) if isinstance(fact, dict) else fact
        for id, fact in zip(ids, facts, strict=True)
    ]


def _id(fact: Any, number: int) -> object:
    return (fact.get("id") if isinstance(fact, dict) else None) or f"n{number}"


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        links = (key for key in (*_LINKS, "change") if key in value)
        return value | {key: _renamed(value[key], names) for key in links}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    return names.get(str(value), value)
