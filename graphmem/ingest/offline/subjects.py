"""Who or what a clause is about."""

from dataclasses import dataclass
from typing import Literal

from graphmem.ingest.offline.lexicon import listed_verb, verb, words
from graphmem.ingest.offline.tokens import Tokens, has, starts, word_at

_CLOSED = (
    *("determiner", "possessive", "pointer", "preposition", "conjunction", "wh", "auxiliary"),
    *("adverb", "hedge", "negation", "lead_in", "frequency"),
)
_ABSTRACT = ("ing", "tion", "tions", "ment", "ments", "ness", "ity", "ism", "ously", "ally", "ers")


@dataclass(slots=True, frozen=True)
class Subject:
    kind: Literal["speaker", "we", "relative", "name", "pronoun", "attribute", "other"]
    name: str = ""
    """A proper name, or the pronoun."""
    relation: str = ""
    """For "my older sister", "older sister"."""
    attribute: str = ""
    """For "my sister's phone number", "phone number"."""
    determiner: str = ""

    @property
    def third_person(self) -> bool:
        return self.kind not in ("speaker", "we")


def read_subject(tokens: Tokens, at: int) -> tuple[Subject, int] | None:
    """The subject that starts at `at`, and where it ends."""
    word = word_at(tokens, at)
    if word in ("i", "we"):
        return Subject("speaker" if word == "i" else "we"), at + 1
    if word in ("he", "she"):
        return Subject("pronoun", word), at + 1
    if word in ("it", "they", "you", "there", "that", "this", "which", "who"):
        return Subject("other", word), at + 1
    if person := read_relative(tokens, at) or _named(tokens, at):
        subject, end = person
        if word_at(tokens, end) == "and" and word_at(tokens, end + 1) == "i":
            return Subject("we"), end + 2
        owned = _noun_end(tokens, end + 1) if word_at(tokens, end) == "'s" else 0
        if owned <= end + 1 or "ing" in verb(word_at(tokens, end + 1))[1]:
            return person
        attribute = " ".join(token.word for token in tokens[end + 1 : owned])
        return Subject("attribute", subject.name, subject.relation, attribute), owned
    if word in ("my", "our", "the", "his", "her") and (end := _noun_end(tokens, at + 1)) > at + 1:
        attribute = " ".join(token.word for token in tokens[at + 1 : end])
        return Subject("attribute", attribute=attribute, determiner=word), end
    return None


def read_relative(tokens: Tokens, at: int) -> tuple[Subject, int] | None:
    """Read "my sister", "my sister Mia" or "our dog, Rex,"."""
    if word_at(tokens, at) not in ("my", "our"):
        return None
    end = at + 1
    while word_at(tokens, end) in words("kin_modifier") and starts(
        tokens, end + 1, "kin", "animal", "kin_modifier"
    ):
        end += 1
    if not (size := starts(tokens, end, "kin", "animal")) or word_at(tokens, end) == "lab":
        return None
    end += size
    relation = " ".join(token.word for token in tokens[at + 1 : end] if token.word != "new")
    comma = word_at(tokens, end) == ","
    after = name_end(tokens, end + comma)
    closed = word_at(tokens, after) in (",", ".", "!", "?", "")
    if after == end + comma or (comma and not closed):
        compound = _noun_end(tokens, end) > end
        return None if compound else (Subject("relative", relation=relation), end)
    name = " ".join(token.text for token in tokens[end + comma : after])
    return Subject("relative", name, relation), after + (comma and word_at(tokens, after) == ",")


def name_end(tokens: Tokens, at: int) -> int:
    """Where a run of capitalised words ends."""
    end = at
    while end < min(len(tokens), at + 4) and tokens[end].capitalised:
        if tokens[end].word in words(*_CLOSED) and not tokens[end].text.isupper():
            break
        end += 1
    return end


def _named(tokens: Tokens, at: int) -> tuple[Subject, int] | None:
    end = name_end(tokens, at)
    if end == at:
        return None
    word = tokens[at].word
    ordinary = word in words("common", "vague", "attribute") or listed_verb(word)
    if at == 0 and (ordinary or (len(word) > 6 and word.endswith(_ABSTRACT))):
        return None
    name = " ".join(token.text for token in tokens[at:end])
    if has(tokens[at:end], "kin") and end == at + 1:
        return Subject("relative", relation=word), end
    return Subject("name", name), end


def _noun_end(tokens: Tokens, start: int) -> int:
    """Where a subject's nouns end, which is at its verb."""
    at = start
    while at < min(len(tokens), start + 6):
        word = tokens[at].word
        if not tokens[at].is_word or word == "'s":
            break
        closed = starts(tokens, at, *_CLOSED) and word not in words("attribute")
        if closed and (at > start or word not in words("adverb", "lead_in")):
            break
        forms = verb(word)[1]
        finite = forms & {"s", "past"} and "base" not in forms
        modifies = at == start and word_at(tokens, at - 1) in (*words("possessive"), "the", "'s")
        if finite and not modifies and word_at(tokens, at + 1) not in ("is", "are"):
            break
        at += 1
    return at
