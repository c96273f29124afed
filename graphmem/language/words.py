"""Text to search terms."""

import functools
import re
import threading
import unicodedata

import Stemmer

from graphmem.language.tokens import UNSPACED, alphanumeric_runs

_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_IS_CYRILLIC = re.compile("[\u0400-\u04ff]")
_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b|\bi\b(?![.)])")

_COMMON = """a about above after again against all also am an and any are aren as at be because
been before being below between both but by can could couldn d did didn do does doesn doing don
down during each few for from further had hadn has hasn have haven having he her here hers herself
him himself his how i if in into is isn it its itself just ll m me more most my myself no nor not
now of off on once only or other our ours ourselves out over own re s same she should shouldn so
some such t than that the their theirs them themselves then there these they this those through to
too under until up ve very was wasn we were weren what when where which while who whom whose why
will with would wouldn you your yours yourself yourselves"""
STOP_WORDS = frozenset(_COMMON.split())


class _Stemmers(threading.local):
    """A stemmer must not be shared between threads."""

    def __init__(self) -> None:
        self.english = Stemmer.Stemmer("english", 0)
        self.russian = Stemmer.Stemmer("russian", 0)


_stemmers = _Stemmers()


def english_stem(word: str) -> str:
    return str(_stemmers.english.stemWord(word))


@functools.lru_cache(maxsize=50_000)
def _term(word: str) -> str:
    folded = word.casefold()
    if folded in STOP_WORDS and not (len(word) > 1 and word.isupper()):  # WHO, IT
        return ""
    if folded.isascii():
        return english_stem(folded)
    if _IS_CYRILLIC.match(folded):
        return str(_stemmers.russian.stemWord(folded.replace("ё", "е")))
    plain = _MARKS.sub("", unicodedata.normalize("NFD", folded)).translate(_PLAIN)
    return english_stem(plain)


def clear_cache() -> None:
    """Forget the words seen so far, which may come from erased text."""
    _term.cache_clear()


def terms(text: str) -> list[str]:
    """Stemmed words without case, accents or stop words; characters and their pairs for CJK."""
    if text.isascii():
        return list(filter(None, map(_term, alphanumeric_runs(text))))
    found: list[str] = []
    for word in alphanumeric_runs(_MARKS.sub("", unicodedata.normalize("NFKC", text))):
        if _IS_UNSPACED.match(word):
            found += word
            found += (word[i : i + 2] for i in range(len(word) - 1))
        elif term := _term(word):
            found.append(term)
    return found


def is_firsthand(sentence: str) -> bool:
    """Whether a sentence, in English, tells something about its speaker."""
    return bool(_FIRST_PERSON.search(sentence)) and not sentence.rstrip().endswith("?")
