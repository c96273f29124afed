"""The sentences that a turn's speaker says in their own voice."""

import re
from collections.abc import Iterator
from functools import cache

from graphmem.ingest.offline.lexicon import regex, table
from graphmem.language.memory_blocks import without_memory_blocks
from graphmem.language.sentences import sentences

LONGEST = 600
"""A longer sentence is passed over, which keeps the whole grammar linear in its input."""

_BULLET = re.compile(r"(?:[-*•]|\d{1,3}[.)]|#{1,6}) +")
_TAG = re.compile(r"<([a-zA-Z][\w-]{0,40})(?: [^<>]{0,200})?>")
_QUOTED = re.compile(r"\"[^\"]*\"?|“[^“”]*”?|(?<!\w)['‘](?=\w)(?:[^'‘’]|(?<=\w)['’](?=\w))*['’]?")
_TITLE_WORDS = 8
_PERSONAL = re.compile(r"\b(?:i|we|my|our)\b|[.!?]\s", re.IGNORECASE)
OMITTED = "\u2026"


@cache
def _cue(name: str) -> re.Pattern[str]:
    return regex("voice", "|".join(table("voice")[name]))


def role_play(text: str, acting: bool) -> bool:
    """Whether "I" is a character from this turn on."""
    if _cue("out_of_role").search(text[:LONGEST]):
        return False
    return acting or bool(_cue("role_play").search(text[: 2 * LONGEST]))


def plainly(sentence: str) -> str:
    """The sentence with its subject first and its verb spelled out."""
    sentence = sentence.lower() if sentence.isupper() else sentence
    for pattern, plain in table("voice")["paraphrases"]:
        sentence = regex("voice", pattern).sub(plain, sentence, count=1)
    return sentence


def answering(asked: str, sentence: str) -> str:
    """A short answer to the question that ended the last turn, as a whole sentence."""
    asked = asked[-LONGEST:].rstrip()
    if asked.endswith("?") and asked.count("?") == 1 and (short := _cue("short").match(sentence)):
        for question, opening in table("voice")["answers"]:
            if match := regex("voice", question).search(asked):
                return f"{match.expand(opening)} {short['answer']}"
    return sentence


def own_sentences(text: str) -> Iterator[str]:
    """Leave out code, quotations, and whatever follows a request to work on some text."""
    for line in _own_lines(text):
        for sentence in _with_afterthoughts(_QUOTED.sub(_unless_title, line)):
            if _cue("pasted").search(sentence[:LONGEST]):
                return
            if 0 < len(sentence) <= LONGEST:
                yield sentence


def may_state(sentence: str) -> bool:
    """False of a question in which the speaker does not appear."""
    return sentence[-1] != "?" or bool(_PERSONAL.search(sentence))


def _with_afterthoughts(line: str) -> Iterator[str]:
    """The line's sentences. "Just kidding!" stays with the one before it."""
    said = ""
    for sentence in sentences(line, longest=len(line)):
        if not _cue("afterthought").match(sentence):
            yield said.strip()
            said = ""
        said += sentence
    yield said.strip()


def _unless_title(quoted: re.Match[str]) -> str:
    """A short quotation may be a title or a value. A longer one is someone else's speech."""
    title = quoted[0].count(" ") < _TITLE_WORDS and not _PERSONAL.search(quoted[0])
    return quoted[0] if title else OMITTED + "." * quoted[0].rstrip("\"”'’").endswith(".")


def _own_lines(text: str) -> Iterator[str]:
    closer = None
    for raw in without_memory_blocks(text).splitlines():
        line = raw.replace("**", "").strip()
        if closer:
            closer = None if closer in line else closer
        elif line.startswith(("```", "~~~", '"""')):
            closer = None if line[:3] in line[3:] else line[:3]
        elif tag := _TAG.match(line):
            closer = None if f"</{tag[1]}>" in line else f"</{tag[1]}>"
        elif line and not _cue("foreign_line").match(raw[:LONGEST]):
            bullet = _BULLET.match(line)
            yield line[bullet.end() :] if bullet else line
