"""Takes secrets and recalled memory out of messages, facts and data, and notes what it took."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel

from graphmem.language.memory_blocks import LEFT_OUT, NOTICE, is_memory_traffic, without_recalled
from graphmem.language.redact import MARKER, Secret, find, in_order, replaced
from graphmem.language.redact.values import is_no_word
from graphmem.model import Message, Redacted, Redaction

M = TypeVar("M", bound=BaseModel)

_PROSE = "text", "subject", "speaker", "rationale", "if_forgotten", "outcome", "recipient"
_DATA = "value", "alternatives", "checks"
_MOST_REMEMBERED = 50
_QUESTION = re.compile(r"[^.?!\n]{1,60}(?=\?\s*$)")


class Redactor:
    """For the parts of one write. A secret that one part gives away also goes from later ones."""

    def __init__(self) -> None:
        self.redactions: list[Redaction] = []
        self._seen: dict[str, Redacted] = {}

    def messages(self, messages: Iterable[Message]) -> list[Message]:
        cleaned, asked = [], None
        for turn, message in enumerate(messages):
            content, speaker = message.content, message.speaker
            if message.role == "tool" and is_memory_traffic(content):
                self._note("recalled memory", "content", turn)
                content = LEFT_OUT
            # A few characters in answer to "What is your PIN?" have their label in the question.
            lead = f"{asked[0]} is " if asked and len(content) < 100 else ""
            lead = lead if lead and find(lead + content) else ""
            changes = {
                "content": self.text("content", content, turn, lead),
                "speaker": speaker and self.text("speaker", speaker, turn),
            }
            same = changes == {"content": message.content, "speaker": speaker}
            cleaned.append(message if same else message.model_copy(update=changes))
            asked = _QUESTION.search(content[-80:]) if "?" in content[-80:] else None
        return cleaned

    def text(self, field: str, text: str, turn: int | None = None, lead: str = "") -> str:
        """`lead` is read as though it stood before the text."""
        if (own := without_recalled(text)) != text:
            self._note("recalled memory", field, turn)
        found = [
            Secret(max(0, start - len(lead)), end - len(lead), kind)
            for start, end, kind in find(lead + own)
            if end > len(lead)
        ]
        for start, end, kind in found:
            self._remember(own[start:end], kind)
        found = in_order([*found, *_repeats(self._seen, own)])
        for secret in found:
            self._note(secret.kind, field, turn)
        return replaced(own, found)

    def data(self, field: str, value: Any, label: str = "") -> Any:
        """JSON's values, at any depth. Each has its name as its label."""
        if isinstance(value, Mapping):
            named = ((self.text(field, name), item) for name, item in value.items())
            return {name: self.data(f"{field}.{name}", item, name) for name, item in named}
        if isinstance(value, list | tuple):
            return [self.data(field, item, label) for item in value]
        if isinstance(value, BaseModel):
            return value.model_copy(update=self.data(field, dict(value)))
        if isinstance(value, bool) or not isinstance(value, str | int):
            return value
        text, lead = str(value), f"{label}: " if label else ""
        quoted = lead + json.dumps(text, ensure_ascii=False)
        for secret in find(quoted) if label and text and len(text) < 2000 else ():
            if secret.start <= len(lead) + 1 and secret.end >= len(quoted) - 1:
                self._remember(text, secret.kind)
                self._note(secret.kind, field, None)
                return MARKER
        cleaned = self.text(field, text, lead=lead)
        return value if cleaned == text else cleaned

    def _remember(self, secret: str, kind: Redacted) -> None:
        """Not one such as "postgres" or "2024", which elsewhere means something else."""
        if 6 <= len(secret) <= 200 and is_no_word(secret):
            self._seen[secret] = kind
        if len(self._seen) > _MOST_REMEMBERED:
            del self._seen[next(iter(self._seen))]

    def _note(self, kind: Redacted, field: str, turn: int | None) -> None:
        self.redactions.append(Redaction(kind=kind, field=field, turn=turn))


def _repeats(secrets: Mapping[str, Redacted], text: str) -> Iterable[Secret]:
    for secret, kind in secrets.items():
        if secret in text:
            whole = rf"(?<![A-Za-z\d]){re.escape(secret)}(?![A-Za-z\d])"
            yield from (Secret(*match.span(), kind) for match in re.finditer(whole, text))


def redacted_fields(fact: Mapping[str, Any]) -> dict[str, Any]:
    """The new values of those fields of a fact that change. Its predicate labels its value."""
    given = {name: fact[name] for name in (*_PROSE, *_DATA) if fact.get(name)}
    redactor, label = Redactor(), fact.get("predicate") or ""

    def cleaned(name: str, part: Any) -> Any:
        if name in _PROSE:
            return redactor.text(name, part)
        if isinstance(part, str) and part[0] in "[{":
            with suppress(ValueError, RecursionError):  # JSON must stay JSON.
                data = json.loads(part)
                kept = Redactor().data(name, data, label)
                return part if kept == data else json.dumps(kept, ensure_ascii=False)
        return redactor.data(name, part, label if name == "value" else "")

    kept = {name: cleaned(name, part) for name, part in given.items()}
    if redactor.redactions:  # Again, for a secret whose label came in a later field.
        kept = {name: cleaned(name, part) for name, part in kept.items()}
    if kept.get("value") == MARKER and "text" in kept:
        value: dict[str, Redacted] = {given["value"]: "password"}
        kept["text"] = replaced(kept["text"], list(_repeats(value, kept["text"])))
    return {name: part for name, part in kept.items() if part != given[name]}


def fit_for_a_prompt(record: M) -> M:
    """A stored fact, passage or summary without secrets, though it was stored before a rule was."""
    fields = vars(record)
    parts = [fields.get(name) for name in (*_PROSE, *_DATA)]
    if value := fields.get("value"):
        parts.append(f'{fields["predicate"]}: "{value}"')
    # Nearly all have none, and one look at all their text tells, unless JSON's escapes hide it.
    whole = "\n. and .\n".join(map(str, filter(None, parts)))
    suspect = find(whole) or NOTICE in whole or "\\" in whole
    changes = redacted_fields(fields) if suspect else {}
    return record.model_copy(update=changes) if changes else record


def tallied(redactions: Iterable[Redaction]) -> str:
    """As in "password (2), card number"."""
    counts = Counter(redaction.kind for redaction in redactions)
    return ", ".join(f"{kind} ({n:,})" if n > 1 else kind for kind, n in counts.items())
