"""Finds a name in text, in any script, and tells it from the names that contain or resemble it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from typing import NamedTuple

from graphmem.language.tokens import UNSPACED
from graphmem.language.words import STOP_WORDS

_ACCENT = "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]"
"""Marks that writers often leave out: accents, and the vowels of Hebrew and Arabic."""
_ACCENTS = re.compile(_ACCENT)
_ALPHABETIC = re.compile("[\u00c0-\u2fff]+")
_INITIALS = re.compile(r"(?<!\w)(?:[^\W\d]\.){2,}")
_ARTICLE = re.compile(r"^(?:(?i:the)|an?) (?=\S)")
_SAME = str.maketrans({"ß": "ss", "ẞ": "SS", "ı": "i", "’": "'", "\u00ad": None})

_UNSPACED = re.compile(f"[{UNSPACED}]")
_HANGUL = re.compile("[\uac00-\ud7a3]")
_KATAKANA = re.compile("[\u30a1-\u30fa\u30fc]")
_THAI_BEFORE, _THAI_AFTER = "เแโใไ", "ะา"
"""Vowels that belong to the syllable of the letter beside them."""
_PARTICLES = "은는이가을를의에와과도만한랑께씨님아야로으부까보처입예였라하네나"
"""How Korean's particles and titles begin."""
_PREFIXES = {
    re.compile("[\u05d0-\u05ea]"): ("ו", "בלמשכ"),
    re.compile("[\u0621-\u06d3]"): ("وف", "بلك"),
}
"""The conjunctions and prepositions that Hebrew and Arabic join to a word."""
_CASES = {"а": "ы и і е у ой ей ою", "я": "и і е ю ей ею", "й": "я ю е ем и", "ь": "я ю е ем и"}
_CONSONANT_CASES = "а у е ом ем ым"
_SURNAME_WORDS = ("al", "bin", "da", "de", "di", "du", "el", "la", "le", "van", "von")
_POSSESSIVE_OR_LIST = re.compile(r"'s\b|s' |[的の]|의 |[,;:&/+()、]")


class Text:
    """Text, made ready to look for names in."""

    def __init__(self, text: str) -> None:
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text).translate(_SAME)
            text = _ALPHABETIC.sub(lambda run: unicodedata.normalize("NFD", run[0]), text)
        text = " ".join(text.split())
        self.written = _INITIALS.sub(lambda run: run[0].replace(".", ""), text)
        self.folded = self.written.lower().replace("ς", "σ")
        """Of the same length, since the one letter that grows in lower case is decomposed."""
        self.bare = _without_accents(self.folded)


class _Mention(NamedTuple):
    start: int
    end: int
    exact: bool
    """Whether it has the name's own accents, and no prefix or case ending."""

    def outweighs(self, other: "_Mention") -> bool:
        covers = self.start <= other.start and other.end <= self.end
        return covers and (self[:2] != other[:2] or not other.exact)


class Name:
    def __init__(self, name: str) -> None:
        self.name = name
        trimmed = Text(name).written.strip("\"'“” ").rstrip(".,;:!? ")
        self.text = Text(_ARTICLE.sub("", trimmed) or name)
        self._stem = self.text.bare
        if "а" <= self._stem[-1:] <= "я" or "а" <= self._stem[:1] <= "я":
            self._stem = self._stem.split()[0][:-1]

    def is_in(self, text: Text, others: Iterable["Name"] = ()) -> bool:
        """Whether the text has this name, other than where it may be one of `others`."""
        found = self._mentions(text)
        if (first := next(found, None)) is None:
            return False
        rivals = [mention for other in others for mention in other._mentions(text)]
        # "call Ann" is a verb and a name, though "Call Ann" is known.
        rivals = [m for m in rivals if not _is_phrase(text.written[m.start : m.end])]
        return any(
            not any(rival.outweighs(mention) for rival in rivals)
            for mentions in ([first], found)
            for mention in mentions
        )

    def resembles(self, other: "Name") -> bool:
        """Whether text that has the other name might be taken to have this one."""
        return self._stem in other.text.bare and self.text.folded != other.text.folded

    @property
    def describes(self) -> bool:
        """True of "Ann's mother" and "gift for Ann", which tell of Ann; not of "Ann de Vries"."""
        words = self.text.written.split()
        mixed = not self.text.written.islower()
        return bool(_POSSESSIVE_OR_LIST.search(self.text.folded)) or any(
            word.islower() and ((mixed and len(word) > 3) or word in STOP_WORDS - {"do"})
            for word in (words if len(words) > 1 else ())
        )

    def _mentions(self, text: Text) -> Iterator[_Mention]:
        if not self.text.bare or self._stem not in text.bare:
            return
        own, position = self.text.folded, 0
        while match := self._pattern.search(text.folded, position):
            (start, end), found, position = match.span(), match["name"], match.start() + 1
            bare = _without_accents(found)
            # Either may be written without its accents. With other accents it is another name.
            same = found in self._forms or bare == found or own == self.text.bare
            # "Will" is not "will", nor is the dative of "Том" the pronoun "тому".
            common = bare != self.text.bare or bare in STOP_WORDS
            lower = text.written[start].islower() and not self.text.written.islower()
            if same and not (common and lower) and _stands_alone(text.folded, start, end):
                yield _Mention(start, end, match[0] == own)

    @cached_property
    def _forms(self) -> list[str]:
        """The name, and its cases if it is in Cyrillic."""
        words = unicodedata.normalize("NFC", self.text.folded).split()
        cases = product(*map(_cases, words)) if len(words) <= 3 else ()
        return [self.text.folded, *(Text(" ".join(case)).folded for case in cases)]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        forms = sorted(set(map(_without_accents, self._forms)), key=len, reverse=True)
        spelled = ("".join(f"{re.escape(letter)}{_ACCENT}*+" for letter in form) for form in forms)
        prefix = ""
        for script, letters in _PREFIXES.items():
            if script.match(self.text.bare):
                prefix = "".join(f"(?:[{choice}]{_ACCENT}*)?" for choice in letters)
        return re.compile(f"{prefix}(?P<name>{'|'.join(spelled)})")


def _without_accents(text: str) -> str:
    return text if text.isascii() else _ACCENTS.sub("", text)


def _is_phrase(written: str) -> bool:
    first, _, rest = written.partition(" ")
    return first.islower() and rest[:1].isupper() and first not in _SURNAME_WORDS


def _cases(word: str) -> list[str]:
    if not "а" <= word[-1] <= "я" or word[-1] in "еиоуыэю" or len(word) < 2:
        return [word]
    stem = word[:-1] if word[-1] in _CASES else word
    return [word, *(stem + ending for ending in _CASES.get(word[-1], _CONSONANT_CASES).split())]


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether a word can begin and end there, as far as the letters on each side tell."""
    before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
    first, last = text[start], text[end - 1]
    if unicodedata.category(after) in ("Mn", "Mc") and not "\ufe00" <= after <= "\ufe0f":
        return False
    if before in _THAI_BEFORE or after in _THAI_AFTER or (after in "+#" and end - start == 1):
        return False
    if _HANGUL.match(last) and (end - start > 2 or after in _PARTICLES):
        after = " "
    if unicodedata.category(before)[0] == "M":  # It is part of the letter that it follows.
        letters = (
            text[i] for i in reversed(range(start)) if unicodedata.category(text[i])[0] != "M"
        )
        before = next(letters, " ")
    return not _one_word(before, first) and not _one_word(last, after)


def _one_word(left: str, right: str) -> bool:
    if not all(unicodedata.category(letter)[0] in "LMN" for letter in (left, right)):
        return False
    if _UNSPACED.match(left) or _UNSPACED.match(right):
        return any(script.match(left) and script.match(right) for script in (_HANGUL, _KATAKANA))
    return True
