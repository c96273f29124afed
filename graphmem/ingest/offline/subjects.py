"""Who or what a clause is about."""

from dataclasses import dataclass, replace
from typing import Literal

from graphmem.ingest.offline.lexicon import listed_verb, verb, words
from graphmem.ingest.offline.tokens import Tokens, starts, uncased, word_at

_ABSTRACT = ("ing", "tion", "tions", "ment", "ments", "ness", "ity", "ism", "ously", "ally", "ers")
_LONGEST = 6


@dataclass(slots=True, frozen=True)
class Subject:
    kind: Literal["speaker", "we", "relative", "name", "pronoun", "attribute", "other"]
    name: str = ""
    """A proper name, or the pronoun."""
    relation: str = ""
    """For "my older sister", "older sister"."""
    attribute: str = ""
    """For "my sister's phone number", "phone number"."""
    qualifier: str = ""
    """For "the budget for the trip", "for the trip"."""
    determiner: str = ""
    companion: "Subject | None" = None
    """For "Tom and I" or "Tom and Ana", Tom."""

    @property
    def third_person(self) -> bool:
        return self.kind not in ("speaker", "we")


Read = tuple[Subject, int] | None
"""A subject, and where it ends."""


def read_subject(tokens: Tokens, at: int) -> Read:
    word = word_at(tokens, at)
    if word == "me" and word_at(tokens, at + 1) == "and" and (read := _person(tokens, at + 2)):
        return Subject("we", companion=read[0]), read[1]
    if word in ("i", "we"):
        return Subject("speaker" if word == "i" else "we"), at + 1
    if word in ("he", "she"):
        return Subject("pronoun", word), at + 1
    if word == "who" and (antecedent := _antecedent(tokens, at)):
        return antecedent, at + 1
    if word in ("it", "they", "you", "there", "that", "this", "which", "who"):
        return Subject("other", word), at + 1
    if read := _person(tokens, at):
        return _extended(tokens, *read)
    if word in ("my", "our", "the", "his", "her") and (end := _noun_end(tokens, at + 1)) > at + 1:
        nouns = [token.word for token in tokens[at + 1 : end]]
        of = at + 2 + nouns.index("of") if "of" in nouns else end
        if word == "the" and of < end and (owner := _person(tokens, of)) and owner[1] == end:
            attribute = " ".join(nouns[: nouns.index("of")])
            return replace(owner[0], kind="attribute", attribute=attribute), end
        if nouns[-1] == "of":
            nouns, end = nouns[:-1], end - 1
        reach = _qualifier_end(tokens, end)
        said = ("the" if t.word in ("my", "our") else t.text for t in tokens[end:reach])
        return Subject("attribute", "", "", " ".join(nouns), " ".join(said), word), reach
    noun = word_at(tokens, 1 if word == "new" else 0)
    if at == 0 and noun in words("attribute", "occasion") and noun not in words("ambiguous"):
        nouns = [token.word for token in tokens[: _noun_end(tokens, 0)]]  # "Rent is now $900."
        if word_at(tokens, len(nouns)) in ("is", "'s", "moved", "changed", "has", "got"):
            return Subject("attribute", attribute=" ".join(nouns), determiner="the"), len(nouns)
    return None


def _qualifier_end(tokens: Tokens, at: int) -> int:
    """Where "for the trip" or "to Paris" ends, if that is what stands at `at`."""
    if word_at(tokens, at) not in ("for", "of", "in", "at", "on", "to", "with"):
        return at
    if word_at(tokens, at + 1) in ("the", "my", "our"):
        end = _noun_end(tokens, at + 2)
        return end if end > at + 2 else at
    return end if (end := name_end(tokens, at + 1)) > at + 1 else at


def _extended(tokens: Tokens, person: Subject, end: int) -> Read:
    """A person, with whoever is joined to them or whatever they own."""
    if word_at(tokens, end) == "and":
        if word_at(tokens, end + 1) in ("i", "me"):
            return Subject("we", companion=person), end + 2
        if word_at(tokens, end + 1) in ("his", "her") and starts(tokens, end + 2, "couple"):
            return (person, end + 3) if person.kind == "relative" else None
        if second := _person(tokens, end + 1):
            return replace(second[0], companion=person), second[1]
    owned = _noun_end(tokens, end + 1) if word_at(tokens, end) == "'s" else 0
    following = word_at(tokens, end + 1)
    doing = listed_verb(following) and "ing" in verb(following)[1]
    if owned <= end + 1 or doing or following in words("active"):
        return person, end
    attribute = " ".join(token.word for token in tokens[end + 1 : owned])
    return replace(person, kind="attribute", attribute=attribute), owned


def _person(tokens: Tokens, at: int) -> Read:
    return read_relative(tokens, at) or _proper_name(tokens, at)


def _antecedent(tokens: Tokens, who: int) -> Subject | None:
    for at in range(max(0, who - _LONGEST), who):
        read = _person(tokens, at)
        if read and read[1] + (word_at(tokens, read[1]) == ",") == who:
            return read[0]
    return None


def read_relative(tokens: Tokens, at: int) -> Read:
    """Read "my sister", "my sister Mia" or "our dog, Rex,"."""
    if word_at(tokens, at) not in ("my", "our"):
        return None
    end = at + 1
    aged = word_at(tokens, end).endswith(("-year-old", "-month-old", "-week-old"))
    end += aged
    while end < at + 4 and word_at(tokens, end) in words("kin_modifier"):
        if not starts(tokens, end + 1, "kin", "animal", "kin_modifier"):
            break
        end += 1
    if not (size := starts(tokens, end, "kin", "animal")):
        return None
    end += size
    relation = " ".join(token.word for token in tokens[at + 1 + aged : end] if token.word != "new")
    comma = word_at(tokens, end) == ","
    after = name_end(tokens, end + comma)
    closed = word_at(tokens, after) in (",", ".", "!", "?", "")
    if after == end + comma or (comma and not closed):
        compound = _noun_end(tokens, end, whole=False) > end
        return None if compound else (Subject("relative", relation=relation), end)
    name = " ".join(token.text for token in tokens[end + comma : after])
    return Subject("relative", name, relation), after + (comma and word_at(tokens, after) == ",")


def name_end(tokens: Tokens, at: int) -> int:
    """Where a run of capitalised words ends. In lower-case typing, a known first name counts."""
    if word_at(tokens, at) in words("first_name") and uncased(tokens):
        return at + 1
    end = at
    while end < min(len(tokens), at + 4) and tokens[end].capitalised:
        if tokens[end].word in words("closed") and not tokens[end].text.isupper():
            break
        end += 1
    return end


def _proper_name(tokens: Tokens, at: int) -> Read:
    end = name_end(tokens, at)
    if end == at:
        return None
    word = tokens[at].word
    if word in words("kin") and end == at + 1:
        return Subject("relative", relation=word), end
    ordinary = word in words("common", "vague", "attribute", "occasion") or listed_verb(word)
    abstract = len(word) > 6 and word.endswith(_ABSTRACT)
    if at == 0 and (ordinary or abstract) and word not in words("first_name"):
        return None
    return Subject("name", " ".join(token.text for token in tokens[at:end])), end


def _noun_end(tokens: Tokens, start: int, whole: bool = True) -> int:
    """Where a subject's nouns end, which is at its verb. The first of `whole` ones is no verb."""
    at = start
    while at < min(len(tokens), start + _LONGEST):
        word, opens = tokens[at].word, whole and at == start
        if not tokens[at].is_word or word == "'s":
            break
        closed = starts(tokens, at, "closed") and word not in words("attribute")
        if closed and not (opens and word in words("adverb", "lead_in")):
            break
        forms = verb(word)[1]
        finite = forms & {"s", "past"} and "base" not in forms
        plural = at and tokens[at - 1].word.endswith("s") and "base" in forms and not whole
        if (finite or plural) and not opens and word_at(tokens, at + 1) not in ("is", "are"):
            break
        at += 1
    return at
