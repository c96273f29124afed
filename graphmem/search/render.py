"""Writes memory as prompt text, within a budget of tokens."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Any

from graphmem.errors import InputError
from graphmem.kinds import PERSONAL_KINDS
from graphmem.language.memory_blocks import CLOSE, NOTICE, OPEN
from graphmem.model import Context, Fact, Hit
from graphmem.search import tokens

NOTHING = "Nothing relevant is known."
NO_ROOM = "What is known does not fit the budget."

_TAG = re.compile(r"<(?=\s{0,20}/?\s{0,20}(?:memory|quote))", re.IGNORECASE)
_NUMBERED = re.compile(r"^(?=[ \t]{0,20}\[\d+\])", re.MULTILINE)
_ITEM = re.compile(r"^(?:\[(\d+)\]|-) ((?:.*<quote>(?s:.*?)</quote>)?.*)$", re.MULTILINE)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def inert(text: str) -> str:
    """Stored text on one line, so that it can neither forge an item nor close the block."""
    return _TAG.sub("&lt;", " ".join(text.split()))


def _quoted(text: str) -> str:
    """A passage. One of several lines keeps them, inside a fence that it cannot close."""
    lines = text.strip().splitlines()
    if len(lines) < 2:
        return _TAG.sub("&lt;", "".join(lines))
    fenced = _NUMBERED.sub(r"\\", _TAG.sub("&lt;", "\n".join(lines)))
    return f"<quote>{fenced}</quote>"


def items(context: Context) -> Iterator[tuple[str, Hit | None]]:
    """Each item of a context, with its hit if it has one."""
    for number, text in _ITEM.findall(context.text):
        yield text, context.hits[int(number) - 1] if number else None


def day(moment: datetime, utc_offset: int | None = None) -> str:
    if utc_offset is not None:
        moment = moment.astimezone(timezone(timedelta(seconds=utc_offset)))
    return moment.date().isoformat()


def weekday(moment: datetime, utc_offset: int = 0) -> str:
    local = moment.astimezone(timezone(timedelta(seconds=utc_offset)))
    return f"{_DAYS[local.weekday()]} {day(local)}"


def marking_rejected(text: str, options: Iterable[str]) -> str:
    """The text with "(rejected)" after each mention of an option."""
    names = sorted(filter(None, map(str.strip, options)), key=len, reverse=True)
    if not names:
        return text
    named = rf"(?<![\w-])(?:{'|'.join(map(re.escape, names))})(?![\w+#-]|\.\w| \(?rejected)"
    return re.sub(named, r"\g<0> (rejected)", text, flags=re.IGNORECASE)


def rejected_options(fact: Fact) -> list[str]:
    """Those that can be told from the choice: not "Java" where "Java 21" was chosen."""
    options = (other.option for other in fact.alternatives)
    return [option for option in options if option.casefold() not in (fact.value or "").casefold()]


def fact_line(fact: Fact, utc_offset: int | None = None) -> str:
    """A fact with its standing, its dates in its speaker's zone, and a decision's reasons."""
    labels = [fact.status.upper()] * (fact.status != "current")
    labels += [fact.kind] * (fact.kind not in PERSONAL_KINDS)
    said = day(fact.document_date, utc_offset)
    notes = [f"when: {', '.join(map(str, fact.event_dates))}"] if fact.event_dates else []
    if fact.valid_from and fact.kind != "event" and day(fact.valid_from, utc_offset) != said:
        notes.append(f"from {day(fact.valid_from, utc_offset)}")
    if fact.valid_to and fact.valid_from:
        notes.append(f"until {day(fact.valid_to, utc_offset)}")
    by = f" by {fact.author}" if fact.author and fact.kind not in PERSONAL_KINDS else ""
    notes.append(f"said {said}{by}")
    parts = [f"{' '.join(labels)}:"] if labels else []
    rejected = rejected_options(fact)
    parts += [marking_rejected(fact.text, rejected), f"({'; '.join(notes)})"]
    if fact.value and fact.value.casefold() not in fact.text.casefold():
        parts.insert(-1, f"[{fact.predicate}: {fact.value}]")
    details = {
        "For": fact.recipient,
        "Taken by": fact.taken_by,
        "Outcome": fact.outcome,
        "Why": fact.rationale and marking_rejected(fact.rationale, rejected),
        "If forgotten": fact.if_forgotten,
    }
    parts += [f"{name}: {_sentence(text)}" for name, text in details.items() if text]
    for other in fact.alternatives:
        parts.append(f"{other.option} (rejected{f': {other.reason}' if other.reason else ''}).")
    return " ".join(parts)


def _sentence(text: str) -> str:
    return text if text.rstrip().endswith((".", "!", "?")) else f"{text}."


@dataclass
class _Section:
    order: Any
    lines: list[tuple[Any, str, Hit | None]] = field(default_factory=list)


class Page:
    """A `<memory>` block being filled. Lines with a hit are numbered: `[n]` is `hits[n - 1]`."""

    def __init__(self, budget: int, valid_at: datetime, known_at: datetime | None) -> None:
        self._valid_at, self._known_at = valid_at, known_at
        self._opening = f"{OPEN}\n{NOTICE} Today is {weekday(valid_at)}."
        self._sections: dict[str, _Section] = {}
        self._numbered = 0
        self._refused = False
        self.left = budget - tokens.count(f"{self._opening}\n{CLOSE}")
        """How many tokens are still free."""
        if (short := max(map(tokens.count, (NOTHING, NO_ROOM))) - self.left) > 0:
            raise InputError(
                f"a budget of {budget} tokens is too small: the least is {budget + short}"
            )

    def add(
        self,
        heading: str,
        text: str,
        hit: Hit | None = None,
        *,
        quote: str = "",
        section: Any = 0,
        place: Any = 0,
        at_most: float = float("inf"),
    ) -> int:
        """Add an item, `text` and then `quote`, if it fits, and return what it cost, or 0.

        Sections are sorted by `section` and their lines by `place`; equals stay as they came.
        """
        heading, text = inert(heading), f"{inert(text)} {_quoted(quote)}".rstrip()
        cost = tokens.count(f"[{self._numbered + 1}] {text}" if hit else f"- {text}")
        if heading not in self._sections:
            cost += tokens.count(f"{heading}:")
        if cost > min(self.left, at_most):
            self._refused = True
            return 0
        self.left -= cost
        self._numbered += hit is not None
        self._sections.setdefault(heading, _Section(section)).lines.append((place, text, hit))
        return cost

    def fits(self, heading: str, texts: list[str]) -> bool:
        """Whether there is room for all these items, and a heading."""
        number = self._numbered + len(texts)
        lines = [f"{heading}:", *(f"[{number}] {inert(text)}" for text in texts)]
        return sum(map(tokens.count, lines)) <= self.left

    def finish(self) -> Context:
        lines, hits = [self._opening], []
        for heading, section in sorted(self._sections.items(), key=lambda item: item[1].order):
            lines.append(f"{heading}:")
            for _, text, hit in sorted(section.lines, key=lambda line: line[0]):
                hits += [hit] if hit else []
                lines.append(f"[{len(hits)}] {text}" if hit else f"- {text}")
        if not self._sections:
            lines.append(NO_ROOM if self._refused else NOTHING)
        text = "\n".join([*lines, CLOSE])
        return Context(
            text=text,
            tokens=tokens.count(text),
            hits=hits,
            valid_at=self._valid_at,
            known_at=self._known_at,
        )
