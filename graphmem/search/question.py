"""What a query asks for: its words, its meaning, and the time that it is about."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from graphmem.language.words import terms
from graphmem.model import Period
from graphmem.search.meaning import Query
from graphmem.temporal import phrases

_READ_CHARS = 2000
"""Only so much of a query is read for time phrases and intent."""
_ASIDE_TERMS = 3

_COUNTED_TIME = re.compile(
    r"\b(?:(?:day|week|month|year)s?|yesterday|today|tonight|tomorrow)\b", re.IGNORECASE
)
_TITLE = re.compile(r'["“][A-Z][^"“”]{0,80}["”]')
"""The song "Yesterday" names no day."""
_HOW_MUCH = re.compile(r"\bhow (?:many|much|long|often)\b", re.IGNORECASE)

# Words such as "old", "change" and "before" are as common in questions about the present.
_PAST = re.compile(
    r"\b(?:used to|previous(?:ly)?|former(?:ly)?|original(?:ly)?|initial(?:ly)?|earlier|ago|ever"
    r"|historically|history of|in the past|(?:the|these) past \w+|back then|at (?:first|the time)"
    r"|over time|changed|switched|replaced|superseded|(?:my|our|his|her|their|the) (?:old|prior)"
    r"|(?:did|was|were|had)\b[^.?!]{0,100}\b(?:before|until|first)"
    r"|(?:did|was|had) (?:i|my)|(?:where|when) (?:did|was|were)|have i \w+ed)\b",
    re.IGNORECASE,
)
_PRESENT = re.compile(r"\b(?:now|today|current(?:ly)?|still|these days)\b", re.IGNORECASE)
_PAST_TENSE = re.compile(r"\b(?:did|was|were|had|used to)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|mine|we|our)\b", re.IGNORECASE)
_ASKS = re.compile(r"\b(?:what|where|anything)\b", re.IGNORECASE)
_NAMES_A_THING = re.compile(
    r"\b(?i:an?|the|my|your|his|her|its|our|their|this|these|those|about|of) \w"
    r"|(?<=\w )(?!I\b)[A-Z]|\d"
)
"""A word that opens a noun phrase, a capital within a sentence, or a figure."""
_AHEAD = re.compile(
    r"\b(?:com(?:es?|ing) (?:up|next)|(?:up|forth)coming|ahead|soon|agenda|calendar|diary"
    r"|schedule[ds]?|plans|plann(?:ed|ing)|(?:lined|booked) (?:up|in)|due|deadlines|appointments"
    r"|(?:'s|’s|is|my|our) next|future|look(?:ing)? forward)\b",
    re.IGNORECASE,
)
_YOU_DID = re.compile(
    r"\b(?:did you|you(?: have| had|['’]ve)? "
    r"(?:\w+[^\We]ed|said|told|gave|wrote|made|sent|found))\b",
    re.IGNORECASE,
)
_LAST_WORDS = re.compile(
    r"\b(?:(?:did|were|was) (?:i|you|we) just (?:say|tell|ask|mention|write|talk|discuss)"
    r"|(?:i|you|we) just (?:said|told|asked|mentioned|wrote|discussed)"
    r"|(?:my|your) (?:last|latest) (?:message|reply|answer|question))",
    re.IGNORECASE,
)


@dataclass
class Question:
    text: str
    asked_at: datetime
    embedded: Query | None = None

    def at(self, local_time: datetime) -> "Question":
        """The same question, with its days counted in the zone of `local_time`."""
        same = local_time.utcoffset() == self.asked_at.utcoffset()
        return self if same else replace(self, asked_at=local_time)

    @cached_property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(terms(_HOW_MUCH.sub("", self.topic)) or terms(self.text)))

    @cached_property
    def topic(self) -> str:
        """The text without phrases such as "two weeks ago", which meant other days when said."""
        text = self.text
        for start, end in reversed(self._times):
            if _COUNTED_TIME.search(text, start, end):
                text = text[:start] + text[end:]
        return text if text == self.text or terms(text) else self.text

    @cached_property
    def periods(self) -> list[Period]:
        return list(self._times.values())

    @cached_property
    def _times(self) -> dict[tuple[int, int], Period]:
        text = _TITLE.sub(lambda title: "_" * len(title[0]), self.text[:_READ_CHARS])
        found = {(a, b): phrases.resolve(text[a:b], self.asked_at) for a, b in phrases.find(text)}
        return {span: period for span, period in found.items() if period}

    @cached_property
    def is_about_the_past(self) -> bool:
        """Whether what used to be true may be the answer. "What did we decide?" is about now."""
        text = self.text[:_READ_CHARS]
        if _PRESENT.search(text) and not _PAST_TENSE.search(text):
            return False
        ended = any(period.end <= self.asked_at for period in self.periods)
        return ended or bool(_PAST.search(text))

    @cached_property
    def is_about_plans(self) -> bool:
        """Whether it asks what lies ahead, and says little else by which to find that."""
        rest, cues = _AHEAD.subn("", self.text[:_READ_CHARS])
        return bool(cues) and len(set(terms(rest))) <= _ASIDE_TERMS and not self.is_about_the_past

    @property
    def is_about_a_reply(self) -> bool:
        return bool(_YOU_DID.search(self.text, 0, _READ_CHARS))

    @property
    def is_in_the_first_person(self) -> bool:
        return bool(_FIRST_PERSON.search(self.text, 0, _READ_CHARS))

    @property
    def names_no_topic(self) -> bool:
        """Whether it asks in verbs and pronouns alone, which leave little to search for."""
        text = self.text[:_READ_CHARS]
        return bool(_ASKS.search(text)) and not _NAMES_A_THING.search(text) and len(self.terms) < 4

    @property
    def is_about_the_last_words(self) -> bool:
        return bool(_LAST_WORDS.search(self.text, 0, _READ_CHARS))
