"""A record's fields as predicates, values and words, without their secrets."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from graphmem import arguments, limits
from graphmem.errors import InputError
from graphmem.language.redact.fields import Redactor
from graphmem.model import Metadata
from graphmem.text import is_the_users, storable

_MOST_VALUES = 10_000
_NAMING = [["name"], ["full name"], ["display name"], ["first name", "last name"]]
"""The fields that may say what a record is called, in order of preference.

A title or a subject is prose: in every field's text, its words would match once for each field.
"""
_LONGEST_NAME = 80
_WORD_BREAK = re.compile(r"[\s._-]+|(?<=[a-z])(?=[A-Z])")


class FieldValue(NamedTuple):
    predicate: str
    value: str
    words: str
    """The field's name as it is read: "first name" for `firstName`."""
    listed: bool


class Record:
    """What `Memory.add_record` was given, checked."""

    def __init__(
        self, fields: Mapping[str, Any], id: str, type: str | None, metadata: Metadata | None
    ) -> None:
        self.id, self.type = id, type and type.casefold()
        if _as_text(fields.get("id")) == id:  # That is the subject.
            fields = {name: value for name, value in fields.items() if name != "id"}
        redactor = Redactor()
        self.values = _values(fields, redactor)
        if redactor.redactions:  # Again, for a secret whose label came in a later field.
            redactor.redactions.clear()
            self.values = _values(fields, redactor)
        self.metadata = None if metadata is None else arguments.metadata(metadata, redactor)
        self.redacted = redactor.redactions
        single = {field.words: field.value for field in self.values if not field.listed}
        names = _names(single)
        self._name = names[0] if names else id
        self.names = [name for name in names if name != id and not is_the_users(name)]
        """What else it may be looked up by."""

    def title(self, type: str | None) -> str:
        return f"{type} {self.id}" if type else self.id

    def text(self, field: FieldValue, type: str | None) -> str:
        """It has the record's name, so that a question by that name finds every field."""
        title = self.title(type)
        if self._name not in (self.id, field.value):
            title = f"{self._name} ({title})"
        return f"{title}, {field.words}: {field.value}"


def _names(single: Mapping[str, str]) -> list[str]:
    """The best first. A first or a last name counts alone only where there is no other."""
    found: list[str] = []
    for parts in _NAMING:
        given = [single[part] for part in parts if part in single]
        if 0 < len(name := " ".join(given)) <= _LONGEST_NAME:
            found += [name] if len(given) == len(parts) or not found else []
    return found


def _values(fields: Mapping[str, Any], redactor: Redactor) -> list[FieldValue]:
    found: list[FieldValue] = []
    paths: dict[str, list[str]] = {}
    for path, given in _leaves(fields, [], redactor):
        name, listed = ".".join(path), isinstance(given, list)
        items = [item for item in (given if listed else [given]) if _as_text(item)]
        if not items:
            continue
        predicate = arguments.predicate(f"the name of the field {name!r:.80}", name)
        if predicate in paths:
            one, other = (
                "".join(f"[{part!r:.80}]" for part in p) for p in (paths[predicate], path)
            )
            raise InputError(
                f"record{one} and record{other} would both be the predicate {predicate!r:.80}: "
                "rename one"
            )
        paths[predicate] = path
        limits.check("the record so far", len(found) + len(items), _MOST_VALUES, "values")
        limits.check(
            f"the field {name!r:.80}", max(map(len, map(_as_text, items))), limits.FACT_CHARS
        )
        for label in dict.fromkeys([path[-1], "_".join(path)]):
            items = redactor.data(f"record.{name}", items, label)
        words = _WORD_BREAK.sub(" ", name).strip().lower() or name
        values = filter(None, dict.fromkeys(map(_as_text, items)))
        found += [FieldValue(predicate, value, words, listed) for value in values]
    return found


def _leaves(
    fields: Mapping[str, Any], path: list[str], redactor: Redactor
) -> Iterator[tuple[list[str], Any]]:
    for name, value in fields.items():
        inner = [*path, redactor.text(".".join(["record", *path]), name).strip()]
        if isinstance(value, dict):
            yield from _leaves(value, inner, redactor)
        else:
            yield inner, value


def _as_text(value: Any) -> str:
    """Empty for what holds no value. 5.0 is 5, as it is in JSON and in a spreadsheet."""
    if value in (None, [], {}):
        return ""
    if isinstance(value, str):
        return storable(value.strip())
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
