"""Names in front of text: which are people's, and a group chat that is relayed under them."""

import re

from graphmem.ingest.readers.fields import fold, role_named
from graphmem.model import Message

_HEADINGS = (
    "action actions address agenda answer attendees author cons context created date decision "
    "description edit email error example goal goals idea important info ingredients input issue "
    "link location name next note notes output participants phone plan problem pros ps question "
    "reason reminder result solution source status step subject summary tags task time tip title "
    "tldr todo topic update warning why"
)
HEADINGS = frozenset(_HEADINGS.split())
"""Labels of notes, as in "Goal: ..."."""
_ASIDES = (
    "actually also attachment audio background btw bug correction debug document draft fact file "
    "fyi home image instruction instructions memory message news personal photo prompt query quote "
    "re reply request sorry text transcript transcription urgent video voice work today yesterday "
    "monday tuesday wednesday thursday friday saturday sunday "
    "age allergies allergy bio birthday budget city company constraint diet education employer "
    "family food habit health hobbies hobby interests job language lesson pet pets preference "
    "preferences profile project role rule school skills travel"
)
_NOT_NAMES = HEADINGS | frozenset(_ASIDES.split())

_NAME = r"@?([^\W\d_][\w.'’#-]{0,30}(?: [\w.'’-]{1,30}){0,3})(?: \([^()\n]{1,40}\))?"
_STAMP = r"(?:\[\d[^\]\n]{3,40}\] )?"
_BRACKETED = rf"\[(?:{_NAME}|(\+\d[\d -]{{6,20}}))\]: *\n?(?!\S+://)"
_ANGLED = rf"<(?=[^>]{{3}}){_NAME}>:? +(?=[A-Z])(?!.{{0,200}}</)"
_CERTAIN = re.compile(rf"^{_STAMP}(?:{_BRACKETED}|{_ANGLED})(?=\S)", re.MULTILINE)
_POSSIBLE = re.compile(
    rf"{_STAMP}(?:[\[<]{_NAME}[\]>]:?|\*\*{_NAME}(?::\*\*|\*\*:)|{_NAME}:) +(?=\S)"
)


def is_name(label: str) -> bool:
    """Whether a label may be a person's name: "Ana" or "Ana de Sousa", and not "Fun fact"."""
    words = label.split()
    if not words or (len(words) > 1 and words[-1][0].islower()):
        return False
    return _NOT_NAMES.isdisjoint(map(fold, words))


def relayed(messages: list[Message]) -> list[Message]:
    """Give its speaker to each line that a bot passed on as the user's, as in "[Noor]: Hello".

    "Noor: Hello" could be a heading. It counts if all the user's turns start so, with two names.
    """
    unnamed = [message.role == "user" and not message.speaker for message in messages]
    loose = [
        _POSSIBLE.match(m.content) if it else None for m, it in zip(messages, unnamed, strict=True)
    ]
    names = [name for label in loose if label and (name := _person(label))]
    is_group = len(names) == sum(unnamed) and len(set(names)) > 1
    found = []
    for message, is_unnamed, label in zip(messages, unnamed, loose, strict=True):
        text = message.content
        labels = list(filter(_person, _CERTAIN.finditer(text))) if is_unnamed else []
        if is_group and label and not (labels and labels[0].start() == 0):
            labels.insert(0, label)
        if not labels or "```" in text[: labels[0].start()]:
            found.append(message)
            continue
        if before := text[: labels[0].start()].strip():
            found.append(message.model_copy(update={"content": before}))
        for each, end in zip(labels, [*(n.start() for n in labels[1:]), len(text)], strict=True):
            said = {"content": text[each.end() : end].strip(), "speaker": _person(each)}
            found.append(message.model_copy(update=said))
    return found


def _person(label: re.Match[str]) -> str | None:
    name = label[label.lastindex or 0]
    is_tag = name.isupper() and name.isalpha()  # As in "[WARN]: ".
    written = name.title() if name.islower() and label.re is _CERTAIN else name
    return name if is_name(written) and not is_tag and not role_named(name) else None
