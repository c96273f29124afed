"""Text to sentences, and a sentence to clauses. The pieces, joined, give back the text."""

import re
from itertools import pairwise

from graphmem.language.words import STOP_WORDS

_SENTENCE_END = re.compile(
    r"""[.!?…。！？\n] (?:
        (?<=\n) \n* | (?<=[。！？]) [。！？]*
      | (?<=[.!?]) (?<!\.\.) [^\S\n]+       # Some people start their sentences in lower case,
      | ["'”’)\]*]{0,3} [^\S\n]++ (?![a-z])  # but after dots or a quotation, one runs on.
    )""",
    re.VERBOSE,
)
_SHORTENED = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|vs)|(?:^|\n)[ *#]*\d{1,3}"
    r"|(?P<may_end>(?<![\w'’])(?:[A-Za-z]|etc|approx|Jr|Sr|Inc|Ltd)))\Z"
)
"""What a full stop may follow within a sentence: a title, a list's number or an abbreviation."""
_CAPITALISED = re.compile(r"[A-Z][a-z]*\b(?!\.)")

_CONJUNCTION = (
    r"(?:and|but|or|nor|yet|so|although|though|whereas|while|however|except|who|whose|which)\b"
)
_CLAUSE_END = re.compile(
    r"[,;:][\"'”’)]*\s+"  # The space tells these from the marks in "1,000" and "9:30".
    r"|(?:[，、；：،؛፣፤၊]|—+|(?<=\s)[-–]{1,2}(?=\s))\s*"
    rf"|(?<=\S)\s+(?={_CONJUNCTION}\s)",
    re.IGNORECASE,
)


def sentences(text: str, longest: int = 400) -> list[str]:
    """Split text into sentences of at most `longest` characters."""
    ends = [mark.end() for mark in _SENTENCE_END.finditer(text) if _ends_a_sentence(mark)]
    found, start = [], 0
    for end in [*ends, len(text)]:
        while end - start > longest:
            cut = text.rfind(" ", start + longest // 2, start + longest) + 1 or start + longest
            found.append(text[start:cut])
            start = cut
        if end > start:
            found.append(text[start:end])
            start = end
    return found


def _ends_a_sentence(mark: re.Match[str]) -> bool:
    """After an initial, only a common word starts a sentence: "plan B. We", not "K. Le Guin"."""
    text, at = mark.string, mark.start()
    shortened = _SHORTENED.search(text, max(0, at - 8), at) if text[at] == "." else None
    if not shortened:
        return True
    following = _CAPITALISED.match(text, mark.end())
    return bool(shortened["may_end"] and following and following[0].lower() in STOP_WORDS)


def clauses(sentence: str) -> list[str]:
    """Split before a conjunction, and after a comma, semicolon, colon or dash.

    It reads no grammar, so it also splits a list: "tea and cake" is two pieces.
    """
    cuts = [0, *(match.end() for match in _CLAUSE_END.finditer(sentence)), len(sentence)]
    return [sentence[start:end] for start, end in pairwise(cuts) if end > start]
