"""A sentence as words, with contractions opened and each time phrase as one token."""

import re
from collections.abc import Sequence

from graphmem.ingest.offline.lexicon import listed_verb, phrases, table, words
from graphmem.language.tokens import TextToken, Tokenizer
from graphmem.temporal.instants import MONTH_NAMES
from graphmem.temporal.phrases import find

TIME = "<time>"
"""The `word` of a token that is a whole time phrase."""
_tokenise = Tokenizer(
    r"""\(\d{3}\)\ ?\d{3}-\d{4}
    | (?:Dr|Mr|Mrs|Ms|St|Prof|Mt)\. | (?:[A-Z]\.){2,} | [A-Z]\.(?=\ [A-Z][a-z])
    | [$€£\#@+]?\w+(?:(?:[-./:+&'@]|(?<=\d),(?=\d{3})|://)\w+)*[%+\#]*"""
)
"""A value keeps its spelling: phone numbers, initials, prices, addresses and compounds."""
_DENIED_MONTH = re.compile(rf"\bnot ({'|'.join(MONTH_NAMES)})\b", re.IGNORECASE)
_NEXT = re.compile(r"([ -])([A-Za-z]+)")
_TAKES_IS = {"he", "she", "it", "that", "there", "here", "what", "who", "where", "how"}


Tokens = Sequence[TextToken]


def tokenise(sentence: str) -> list[TextToken]:
    plain = sentence.replace("\u2019", "'")
    tokens: list[TextToken] = []
    at = 0
    for start, end in [*_times(plain), (len(plain), len(plain))]:
        for token in _tokenise(plain, at, start):
            token.word = table("words")["shorthand"].get(token.text, token.word)
            token.text = sentence[token.start : token.end]
            if token.word == "'s" and word_at(tokens, len(tokens) - 1) in _TAKES_IS:
                token.word = "is"
            tokens.append(token)
        if end > start:
            tokens.append(TextToken(TIME, sentence[start:end], start, end))
        at = end
    return tokens


def _times(sentence: str) -> list[tuple[int, int]]:
    """Beside the finder's phrases, the month in "in April, not March"."""
    found = [span for span in find(sentence) if not _modifies(sentence, *span)]
    denied = _DENIED_MONTH.search(sentence) if found else None
    if denied and all(end <= denied.start(1) or start >= denied.end(1) for start, end in found):
        return sorted([*found, denied.span(1)])
    return found


def _modifies(sentence: str, start: int, end: int) -> bool:
    """True of the times in "the Sunday paper" and "20th-century art", which date nothing."""
    before, after = sentence[:start].lower().split()[-1:], _NEXT.match(sentence, end)
    if not after or after[2].lower() in words("closed", "relative"):
        return False
    return after[1] == "-" or not words("determiner", "possessive").isdisjoint(before)


def word_at(tokens: Tokens, at: int) -> str:
    return tokens[at].word if 0 <= at < len(tokens) else ""


def starts(tokens: Tokens, at: int, *classes: str) -> int:
    """How many tokens from `at` spell a member of the classes: 0 if none does."""
    if at >= len(tokens):
        return 0
    for phrase in phrases(*classes).get(tokens[at].word, ()):
        if len(phrase) == 1 or [token.word for token in tokens[at : at + len(phrase)]] == phrase:
            return len(phrase)
    return 0


def adverb(tokens: Tokens, at: int) -> int:
    """The length of an adverb that leaves a statement true: a listed one, or any in -ly."""
    if size := starts(tokens, at, "adverb"):
        return size
    word = word_at(tokens, at)
    regular = len(word) > 4 and word.endswith("ly") and not tokens[at].capitalised
    return regular and word not in words("hedge", "no_adverb") and not listed_verb(word)


def first(tokens: Tokens, *classes: str) -> int | None:
    """Where the first member of the classes stands."""
    index = phrases(*classes)
    for at, token in enumerate(tokens):
        if token.word in index and starts(tokens, at, *classes):
            return at
    return None


def has(tokens: Tokens, *classes: str) -> bool:
    return first(tokens, *classes) is not None


def uncased(tokens: Tokens) -> bool:
    """Whether the writer does without capitals, but for the first, which a phone supplies."""
    typed = any(token.text == "i" for token in tokens) or tokens[0].text.islower()
    return typed and not any(token.text.istitle() and token.capitalised for token in tokens[1:])


def is_number(token: TextToken) -> bool:
    return token.text.lstrip("$€£+#(")[:1].isdigit() or token.word.split("-")[-1] in words("number")


def span(sentence: str, tokens: Tokens) -> str:
    """The sentence's own text for a run of tokens."""
    return sentence[tokens[0].start : tokens[-1].end] if tokens else ""
