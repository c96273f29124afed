"""Text to tokens: words, numbers and marks, with English contractions spelled out."""

import re
from dataclasses import dataclass

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\U00020000-\U000323af"
)
"""Thai, Lao, Myanmar, Khmer, kana and Han, which have no spaces, and Hangul, whose particles
attach to the word."""
_INDIC_MARKS = "\u0900-\u0963\u0966-\u0dff"
_SUFFIX = r"(?:\+\+|#)?"  # C++, C#
_RUN = re.compile(rf"[{UNSPACED}]+|(?:[^\W_{UNSPACED}]|[{_INDIC_MARKS}]){{1,64}}{_SUFFIX}")
_ASCII_RUN = re.compile(rf"[A-Za-z0-9]{{1,64}}{_SUFFIX}")
_WORD = rf"[^\W\d_{UNSPACED}]++(?:['’](?i:t|m|re|ve|ll|d|s)\b)?{_SUFFIX}"
_NUMBER = r"\d++(?:[.,]\d++)*+(?:(?:st|nd|rd|th|[kK])\b)?"

_CONTRACTION = re.compile(r"(.*\w)(n't|'(?:m|re|ve|ll|d|s))")
_NEGATED = "ca wo do does did is are was were has have would could should"
_UNMARKED = {"cannot": "can't", "im": "i'm", "ive": "i've", "weve": "we've"}
_UNMARKED |= {"hes": "he's", "shes": "she's"} | {f"{v}nt": f"{v}n't" for v in _NEGATED.split()}
"""Contractions that are as often typed with no apostrophe."""
_STEMS = {"ca": "can", "wo": "will", "sha": "shall"}
_ENDINGS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}


@dataclass(slots=True)
class TextToken:
    word: str
    """Lower case and uncontracted: "won't" is the two tokens "will" and "not"."""
    text: str
    start: int
    end: int

    @property
    def is_word(self) -> bool:
        """True of words and numbers, and not of marks."""
        return self.word[0].isalnum() or self.word[-1].isalnum()

    @property
    def capitalised(self) -> bool:
        """True of "Boston" and "iPhone"; not of "I"."""
        return self.text != self.text.lower() and self.word != "i" and self.is_word


def alphanumeric_runs(text: str) -> list[str]:
    """The runs of letters and digits alone, for callers that need speed and no positions."""
    return (_ASCII_RUN if text.isascii() else _RUN).findall(text)


class Tokenizer:
    """Cuts text into words, numbers and single marks. An unspaced script is cut by character.

    `whole` is a verbose regular expression for what the caller reads as one token instead, such
    as an email address or a timestamp.
    """

    def __init__(self, whole: str = "(?!)") -> None:
        self._pattern = re.compile(rf"(?x:{whole})|{_WORD}|{_NUMBER}|\S")

    def as_written(self, text: str) -> list[re.Match[str]]:
        """The tokens, with contractions left whole."""
        return list(self._pattern.finditer(text))

    def __call__(self, text: str, start: int = 0, end: int | None = None) -> list[TextToken]:
        tokens = []
        for match in self._pattern.finditer(text, start, len(text) if end is None else end):
            word = match[0].lower().replace("’", "'")
            word = _UNMARKED.get(word, word)
            if "'" in word and (contraction := _CONTRACTION.fullmatch(word)):
                tokens += _spelled_out(match, *contraction.groups())
            else:
                tokens.append(TextToken(word, match[0], *match.span()))
        return tokens


def _spelled_out(match: re.Match[str], stem: str, ending: str) -> list[TextToken]:
    cut = match.start() + len(stem)
    second = "us" if stem == "let" else _ENDINGS.get(ending, ending)
    return [
        TextToken(_STEMS.get(stem, stem), match[0][: len(stem)], match.start(), cut),
        TextToken(second, match[0][len(stem) :], cut, match.end()),
    ]
