"""Lays out a request for the model. Everything but the turns has a fixed cap."""

import json
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from graphmem.language.redact import redact
from graphmem.protocols import ExtractionRequest, KnownFact, Predicate, Turn

CAPS = {
    "ENTITY TYPES": 3000,
    "PREDICATES": 6000,
    "KNOWN ENTITIES": 2000,
    "KNOWN FACTS": 9000,
    "SUMMARY": 1500,
    "EARLIER": 3000,
}
"""The most characters that each section may take."""
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_OWN_RULES = """
# This memory's own rules

The people who run this memory add the following. On what to write down or leave out, in the \
summary too, it overrides the above.

{}
"""


def instructions(request: ExtractionRequest) -> str:
    """The system message."""
    own = request.instructions and _OWN_RULES.format(request.instructions)
    document = _read("document.md") if any(t.role == "document" for t in request.turns) else ""
    return _read("prompt.md") + document + own


@cache
def _read(name: str) -> str:
    return files("graphmem.extract").joinpath(name).read_text("utf-8")


def render(request: ExtractionRequest, share: float = 1) -> tuple[str, dict[str, str]]:
    """The input for the model, and the link that each short id in it stands for.

    `share` scales the caps down, for a model with a small context.
    """
    entities = (
        {"name": e.name, "type": e.type, "aliases": e.aliases[:5]} for e in request.entities
    )
    earlier = ({"speaker": t.speaker, "text": _clip(t.text, 700)} for t in request.earlier[::-1])
    offered: dict[str, Iterable[Any]] = {
        "ENTITY TYPES": (_type(name, request) for name in request.entity_types),
        "PREDICATES": map(_predicate, request.predicates),
        "KNOWN ENTITIES": entities,
        "KNOWN FACTS": (_known(fact, f"k{i}") for i, fact in enumerate(request.facts, 1)),
        "SUMMARY": [_clip(request.summary, 1200)] if request.summary else [],
        "EARLIER": earlier,
    }
    sections = {title: _fit(items, CAPS[title] * share) for title, items in offered.items()}
    sections["EARLIER"].reverse()
    sections["TURNS"] = _turns(request.turns)
    shown = request.facts[: len(sections["KNOWN FACTS"])]
    text = "\n".join("\n".join([title, *lines]) for title, lines in sections.items() if lines)
    return text, {f"k{i}": fact.id for i, fact in enumerate(shown, 1)}


def _line(item: Any) -> str:
    """JSON on one line, so that no text can close its own string or start another turn."""
    return json.dumps(_cleaned(item), ensure_ascii=False, separators=(",", ":")).translate(
        _LINE_BREAKS
    )


def _cleaned(item: Any) -> Any:
    if isinstance(item, dict):
        return {key: _cleaned(value) for key, value in item.items() if value not in (None, [], "")}
    if isinstance(item, list):
        return [_cleaned(value) for value in item]
    return redact(item) if isinstance(item, str) else item


def _fit(items: Iterable[Any], room: float) -> list[str]:
    lines = []
    for line in map(_line, items):
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
    return lines


def _clip(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    text = redact(text)  # half a key would not be recognised
    return f"{text[: size // 2]} ... {text[-size // 2 :]}"


def _described(name: str, description: str | None) -> str:
    return f"{name}: {_clip(description, 300)}" if description else name


def _type(name: str, request: ExtractionRequest) -> str:
    return _described(name, request.type_descriptions.get(name))


def _predicate(entry: Predicate) -> str:
    return _described(f"{entry.name} ({'many' if entry.many else 'one'})", entry.description)


def _known(fact: KnownFact, handle: str) -> dict[str, Any]:
    triple = (
        [fact.subject, fact.predicate, _clip(fact.value or "", 100)] if fact.predicate else None
    )
    kind = None if fact.kind == "state" else fact.kind
    said, since, until = (
        time and time.date().isoformat()
        for time in (fact.document_date, fact.valid_from, fact.valid_to)
    )
    dates = {"said": said, "until": until}
    if fact.kind == "event":
        dates["when"] = ", ".join(map(str, fact.event_dates[:3]))
    elif since != said:
        dates["since"] = since
    return {"id": handle, "text": _clip(fact.text, 300), "kind": kind, "triple": triple, **dates}


def _turns(turns: Iterable[Turn]) -> list[str]:
    lines, day = [], None
    for turn in turns:
        date = None if turn.at.date() == day else f"{turn.at:%A} {turn.at.date()}"
        role = None if turn.role == turn.speaker else turn.role
        fields = {"turn": turn.index, "date": date, "speaker": turn.speaker, "role": role}
        lines.append(_line({**fields, "text": turn.text}))
        day = turn.at.date()
    return lines
