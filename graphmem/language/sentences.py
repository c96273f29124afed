"""Text to sentences, and a sentence to clauses. The pieces, joined, give back the text."""

import re
from itertools import pairwise

_SENTENCE_END = re.compile(r"[.!?][\"')\]*]{0,3}[ \t]+(?![a-z])|[。！？]|\n+")
_NOT_AN_END = re.compile(r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|vs|[A-Z])|(?:^|\n)[ *#]*\d{1,3})\Z")

_CONJUNCTION = r"(?:and|but|or|nor|yet|so|although|though|whereas|while|however|except)\b"
_CLAUSE_END = re.compile(
    r"[,;:][\"'”’)]*\s+"  # The space tells these from the marks in "1,000" and "9:30".
    r"|(?:[，、；：،؛፣፤၊]|—+|(?<=\s)[-–]{1,2}(?=\s))\s*"
    rf"|(?<=\S)\s+(?={_CONJUNCTION}\s)",
    re.IGNORECASE,
)


def sentences(text: str, longest: int = 400) -> list[str]:
    """Split text into sentences of at most `longest` characters."""
    ends = [
        match.end()
        for match in _SENTENCE_END.finditer(text)
        if match[0][0] != "."
        or not _NOT_AN_END.search(text, max(0, match.start() - 8), match.start())
    ]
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


def clauses(sentence: str) -> list[str]:
    """Split before a conjunction, and after a comma, semicolon, colon or dash.

    It reads no grammar, so it also splits a list: "tea and cake" is two pieces.
    """
    cuts = [0, *(match.end() for match in _CLAUSE_END.finditer(sentence)), len(sentence)]
    return [sentence[start:end] for start, end in pairwise(cuts) if end > start]
