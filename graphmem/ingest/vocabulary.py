"""What extractors are told: predicates, entity types and the user's own instructions."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from graphmem import limits
from graphmem.errors import ConfigError, InputError
from graphmem.protocols import Predicate
from graphmem.text import predicate_name, storable

VocabularyChoice = str | os.PathLike[str] | Mapping[str, Any] | None
_INSTRUCTION_CHARS = 8000


@dataclass(frozen=True)
class Vocabulary:
    predicates: Mapping[str, Predicate]
    entity_types: Mapping[str, str]
    """The description of each, which may be empty."""
    declared: frozenset[str] = frozenset()
    """The predicates that come from the user."""
    instructions: str = ""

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
    return _parse(tomllib.loads(text), "vocabulary.toml")


def load(choice: VocabularyChoice) -> Vocabulary:
    """The built-in vocabulary, with the user's TOML file or mapping laid over it."""
    base = builtin()
    if choice is None:
        return base
    if isinstance(choice, Mapping):
        own = _parse(choice, "the vocabulary")
    elif isinstance(choice, str | os.PathLike):
        own = _parse(_read(os.fspath(choice)), os.fspath(choice))
    else:
        raise ConfigError("vocabulary must be the path of a TOML file, or a mapping")
    # The user's own come first, so that a prompt's cap cuts the others.
    types = {**own.entity_types, **base.entity_types, **own.entity_types}
    predicates = {**base.predicates, **own.predicates}
    return Vocabulary(predicates, types, frozenset(own.predicates), own.instructions)


def _read(path: str) -> dict[str, Any]:
    from graphmem.ingest.readers.decoding import open_text

    name = f"the vocabulary {path}"
    try:
        text = open_text(path, name).read(limits.MESSAGE_CHARS + 1)
        limits.check(f"{name}, so far,", len(text), limits.MESSAGE_CHARS)
        return tomllib.loads(text.replace("\xa0", " "))
    except InputError as error:
        raise ConfigError(str(error)) from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: {error}") from None


class _AsWritten(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    instructions: list[str] = []
    entity_types: dict[str, str] = {}
    predicates: dict[str, dict[str, Any]] = {}

    @field_validator("instructions", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("entity_types", mode="before")
    @classmethod
    def _names_alone(cls, given: Any) -> Any:
        names = isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)
        return dict.fromkeys(given, "") if names else given


def _parse(data: Mapping[str, Any], where: str) -> Vocabulary:
    if unknown := data.keys() - _AsWritten.model_fields.keys():
        choices = "instructions, entity_types or predicates"
        raise ConfigError(f"{where}: unknown key {min(map(str, unknown))!r}; use {choices}")
    predicates, part = {}, where
    try:
        written = _AsWritten.model_validate(dict(data))
        for spelled, table in written.predicates.items():
            name, part = predicate_name(spelled), f"{where}: predicate {spelled!r}"
            predicates[name] = Predicate.model_validate({**table, "name": name})
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{part}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    instructions = storable("\n".join(written.instructions).strip())
    if len(instructions) > _INSTRUCTION_CHARS:
        raise ConfigError(f"{where}: instructions are over {_INSTRUCTION_CHARS:,} characters")
    types = {name.casefold(): text for name, text in written.entity_types.items()}
    return Vocabulary(predicates, types, instructions=instructions)
