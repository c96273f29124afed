"""An upper estimate of a text's tokens that needs no model's vocabulary.

Tokenizers spend about one token on an English word, and far more on anything else. So a line
that reads as English is counted by the word, and other text by the character or the byte.
"""

import re

from graphmem.language.words import STOP_WORDS

_PIECE = re.compile(
    r"(?P<word>(?<![A-Za-z0-9])[A-Z]?[a-z]{1,20}(?![A-Za-z0-9]))"
    r"|(?P<digits>[0-9]+)|(?P<code>[A-Za-z0-9]+)|(?P<space> (?=[A-Za-z]))|(?P<other>.)",
    re.DOTALL,
)
_UNPRONOUNCEABLE = re.compile(r"[^aeiouy]{4}|[jqxz][^aeiouy]|^[^aeiouy]{2,}$", re.IGNORECASE)


def count(text: str) -> int:
    """The estimate. That of several lines is the sum of theirs."""
    return sum(map(_line, text.split("\n")))


def _line(line: str) -> int:
    english = foreign = rest = 0.0
    words = common = 0
    for piece in _PIECE.finditer(line):
        text = piece[0]
        match piece.lastgroup:
            case "word" if text.lower() in STOP_WORDS:
                rest += 1
                words += 1
                common += len(text) > 1
            case "word" if _UNPRONOUNCEABLE.search(text):
                english += len(text) / 2
                foreign += len(text) * 0.8 + 0.5
                words += 1
            case "word":
                english += max(1, len(text) / 5) + 0.7 * text[0].isupper()
                foreign += len(text) / 2 + 0.5
                words += 1
            case "digits" | "code":
                rest += len(text)
            case "other":
                rest += len(text.encode(errors="replace"))
    return 2 + int(rest + (english if common >= 0.2 * words else foreign))
