"""The predicates and entity types that extractors are told about."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path

from pydantic import ValidationError

from graphmem import limits
from graphmem.errors import ConfigError, InputError
from graphmem.protocols import Predicate
from graphmem.text import predicate_name


@dataclass(frozen=True)
class Vocabulary:
    predicates: Mapping[str, Predicate]
    entity_types: tuple[str, ...]
    declared: frozenset[str] = frozenset()
    """The predicates that come from the user's file."""

    @cached_property
    def _synonyms(self) -> dict[str, str]:
        return {predicate_name(s): p.name for p in self.predicates.values() for s in p.synonyms}

    def canonical(self, predicate: str) -> str:
        """The vocabulary's name for a predicate that an extractor proposed."""
        name = predicate_name(predicate)
        return name if name in self.predicates else self._synonyms.get(name, name)


@cache
def builtin() -> Vocabulary:
    text = files("graphmem.extract").joinpath("vocabulary.toml").read_text("utf-8")
    return _parse(text, "vocabulary.toml")


def load(path: str | Path | None) -> Vocabulary:
    """The built-in vocabulary, with the user's TOML file laid over it."""
    base = builtin()
    if path is None:
        return base
    from graphmem.ingest.readers.decoding import open_text

    name = f"the vocabulary {path}"
    try:
        text = open_text(path, name).read(limits.MESSAGE_CHARS + 1)
        limits.check(f"{name}, so far,", len(text), limits.MESSAGE_CHARS)
    except InputError as error:
        raise ConfigError(str(error)) from None
    own = _parse(text.replace("\xa0", " "), str(path))
    return Vocabulary(
        {**base.predicates, **own.predicates},
        tuple(dict.fromkeys(base.entity_types + own.entity_types)),
        frozenset(own.predicates),
    )


def _parse(text: str, where: str) -> Vocabulary:
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{where}: {error}") from None
    types, tables = data.pop("entity_types", []), data.pop("predicates", {})
    if data:
        raise ConfigError(f"{where}: unknown key {min(data)!r}; use entity_types or predicates")
    if not isinstance(types, list) or not all(isinstance(name, str) for name in types):
        raise ConfigError(f"{where}: entity_types must be a list of names")
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise ConfigError(f"{where}: write each predicate as a [predicates.NAME] table")
    predicates = {}
    for spelled, table in tables.items():
        name = predicate_name(spelled)
        try:
            predicates[name] = Predicate.model_validate({**table, "name": name})
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"{first['loc'][0]}: {first['msg']}"
            raise ConfigError(f"{where}: predicate {spelled!r}: {problem}") from None
    return Vocabulary(predicates, tuple(name.casefold() for name in types))
