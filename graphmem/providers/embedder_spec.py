"""An embedder's name, with the options that decide its vectors: `st:MODEL?revision=…&query=…`.

A space records the name with every option filled in, and so pins them. Format 1 recorded a bare
name, which stands for no prompts and whichever revision is cached: that is how it was embedded.
"""

import re
from dataclasses import asdict, dataclass, replace
from urllib.parse import parse_qsl, urlencode

from graphmem.errors import ConfigError

_OPTIONS = {"st": ("revision", "query", "passage"), "openai": ("query", "passage")}

_INSTRUCTION = "Instruct: Given a question, retrieve passages that answer it\nQuery: "
_PROMPTS = {
    r"\be5-.*instruct|qwen3-embedding": (_INSTRUCTION, ""),
    r"\be5-(?:small|base|large)": ("query: ", "passage: "),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
    r"embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    r"arctic-embed(?:2|-[ml]-v2)": ("query: ", ""),
    r"\bbge-(?:small|base|large)-en|mxbai-embed-large|arctic-embed": (
        "Represent this sentence for searching relevant passages: ",
        "",
    ),
}
"""For queries and passages. An endpoint does not tell them, and nor do some models' files."""


@dataclass(frozen=True)
class EmbedderSpec:
    """An option that is None was not given."""

    provider: str
    model: str
    revision: str | None = None
    query: str | None = None
    passage: str | None = None

    @classmethod
    def parse(cls, name: str) -> "EmbedderSpec | None":
        """None if the name is not of the form `st:MODEL` or `openai:MODEL`."""
        provider, _, rest = name.partition(":")
        model, _, query_string = rest.partition("?")
        if provider not in _OPTIONS or not model:
            return None
        options = dict(parse_qsl(query_string, keep_blank_values=True))
        if unknown := sorted(options.keys() - _OPTIONS[provider]):
            known = ", ".join(_OPTIONS[provider])
            raise ConfigError(f"the embedder {name!r} has no option {unknown[0]!r}, only {known}")
        if "revision" in options and not re.fullmatch("[0-9a-f]{40}", options["revision"]):
            raise ConfigError(
                f"the revision in {name!r} must be a whole commit hash, since a branch can move"
            )
        return cls(provider, model, **options)

    def __str__(self) -> str:
        options = {k: v for k, v in self._given().items() if k in _OPTIONS[self.provider]}
        return f"{self.provider}:{self.model}?{urlencode(options, safe=':')}".removesuffix("?")

    def allows(self, other: "EmbedderSpec") -> bool:
        """Whether the other is this model, and agrees with every option given here."""
        return all((getattr(other, key) or "") == value for key, value in self._given().items())

    def with_prompts(self, declared: tuple[str, str] = ("", "")) -> "EmbedderSpec":
        """Prompts that were not given are those that the model declares, or else its family's."""
        name = self.model.rstrip("/").rpartition("/")[2].lower().replace("_", "-")
        known = (prompts for family, prompts in _PROMPTS.items() if re.search(family, name))
        query, passage = declared if any(declared) else next(known, declared)
        if not (query or passage):
            return self
        return replace(self, **{"query": query, "passage": passage} | self._given())

    def _given(self) -> dict[str, str]:
        return {key: value for key, value in asdict(self).items() if value is not None}
