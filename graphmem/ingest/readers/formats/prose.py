"""Plain text and Markdown: a transcript if its lines name who speaks, otherwise notes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from graphmem import limits
from graphmem.errors import InputError
from graphmem.ingest.readers.assembly import ConversationPart, is_day
from graphmem.ingest.readers.fields import fold, role_named
from graphmem.ingest.readers.labels import HEADINGS, is_name
from graphmem.ingest.readers.messages import RawTurn
from graphmem.ingest.readers.source import Source

_MAX_LINES = 10 * limits.SESSION_MESSAGES
_LABEL_CHARS = 160
"""A label is looked for in this much of a line, which keeps matching linear."""

_NAME = r"(?P<name>@?[^\W\d_][\w\u0300-\u036f.'’@-]{0,30}(?: [\w\u0300-\u036f.'’-]{1,30}){0,3}?)"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"
_DAY = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d? \w{3,9},? \d{4}|\w{3,9} \d\d?, \d{4}"
_STAMP = rf"(?:(?:{_DAY})(?:,?[ T]{_CLOCK}(?:Z| ?[+-]\d\d:?\d\d| UTC)?)?|{_CLOCK})"
_LEADING_STAMP = re.compile(
    rf"(?:[\[(](?P<bracketed>[^\])]{{4,50}})[\])]|(?P<bare>{_STAMP})(?= ))(?: ?[-–|])? *"
)
_AFTER_NAME = rf"(?: said)?(?: ?[\[(](?P<at>[^\])]{{1,50}})[\])]| [-–—] (?P<dashed>{_STAMP}))?"
_LABELS = {
    "heading": re.compile(rf"#{{1,6}} +[^\w\s]* ?{_NAME}\**{_AFTER_NAME}:?\** *$"),
    "bold": re.compile(rf"(?:[->] )?(\*\*|__){_NAME}:?\1?{_AFTER_NAME}(?::\1?|(?<=:..)|\1? *$)"),
    "plain": re.compile(rf"(?:[->] )?{_NAME}{_AFTER_NAME} ?(?::(?!//|\d)|：)"),
    "bracket": re.compile(rf"[<\[]{_NAME}[>\]](?::| |$)"),
    "header": re.compile(rf"{_NAME}(?:  +| [–—] )\[?(?P<at>{_STAMP})\]?$"),
}
_ANY_SENDER = re.compile(r"(?P<name>[^:]{1,50}): ")
"""After a full timestamp, a sender may be a phone number or hold an emoji."""
_LOGGED = re.compile(
    r"(?=.{0,40}\d[:.]\d\d)(?:\D{0,12}\d++){3,7}\D{0,20}?(?: [-–]|\]) ([^:]{1,50}): "
)
"""A date and a time in any spelling, and then a sender."""
_SPACES = str.maketrans(dict.fromkeys("\t\xa0\u202f\u200e\u200f\ufeff", " "))
_FIELD = re.compile(r"\**(title|date|created)\**:\**\s*(.+)", re.IGNORECASE)
_RULE = re.compile(r"[-*_=]{3,}")
_SPEECH = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Yy]ou|[Hh]i|[Hh]ello|[Tt]hanks)\b|[?!？！。]")


class Line(NamedTuple):
    """A line outside code blocks that is not blank, with what it starts with, if a label."""

    number: int
    start: int
    text: str
    style: str = ""
    name: str = ""
    stamp: str | None = None
    label_length: int = 0


def is_transcript(source: Source) -> bool:
    return bool(_counted_starts(_outline(source)[2], sure=False))


def read_transcript(source: Source) -> Iterator[ConversationPart]:
    title, at, body = _outline(source)
    starts = _counted_starts(body, sure=source.options.format == "transcript")
    if not starts:
        raise InputError("no line starts with a speaker, as in `Ana: Hello`; is it notes?")
    turns = [turn for turn in _transcript(source.text, body, starts, at) if turn.text]
    yield ConversationPart("line 1", turns or _notes(source.text, body), title=title, at=at)


def read_notes(source: Source) -> Iterator[ConversationPart]:
    title, at, body = _outline(source)
    if source.options.format != "notes":
        _check_is_no_chat(body)
    yield ConversationPart("line 1", _notes(source.text, body), title=title, at=at)


def _check_is_no_chat(lines: list[Line]) -> None:
    """As notes, a chat log of an unknown kind would give everyone's words to the user."""
    logged = [(line, log[1]) for line in lines if (log := _LOGGED.match(line.text))]
    logged = [(line, name) for line, name in logged if is_name(name)]
    if 2 * len(logged) >= len(lines) and len({name for _, name in logged}) > 1:
        raise InputError(
            f"line {logged[0][0].number}: this looks like a chat, but not as an app exports it. "
            "Remove any lines above it, and write its times as in `2024-03-14 09:30 - Ana: Hello`; "
            "or, if the words are all your own, name the format `notes`"
        )


def _outline(source: Source) -> tuple[str | None, str | None, list[Line]]:
    """A file's title, its date and its other lines."""
    lines = list(islice(_lines(source.text), _MAX_LINES + 1))
    limits.check("the text so far", len(lines), _MAX_LINES, "lines")
    title, at, body = _title_and_date(lines)
    return title, at or source.day, body


def _lines(text: str) -> Iterator[Line]:
    number, counted, fenced_until = 1, 0, 0
    unclosed = set()
    for match in re.finditer(r"[^\n]+", text):
        start = match.start()
        if start < fenced_until or match[0].isspace():
            continue
        number, counted = number + text.count("\n", counted, start), start
        line = text[start : min(match.end(), start + _LABEL_CHARS)].translate(_SPACES).rstrip()
        fence = line[:3]
        if fence in ("```", "~~~") and fence not in unclosed and fence not in line.lstrip(fence):
            if (end := text.find("\n" + fence, start)) < 0:
                unclosed.add(fence)
            fenced_until = end + 2
        yield _labelled(number, start, line)


def _labelled(number: int, start: int, text: str) -> Line:
    position = len(text) - len(text.lstrip())
    stamp = None
    if (lead := _LEADING_STAMP.match(text, position)) and (
        stamp := _stamp(lead["bracketed"] or lead["bare"])
    ):
        position = lead.end()
    elif position > 3:
        return Line(number, start, text)
    for style, pattern in _LABELS.items():
        if match := pattern.match(text, position):
            found = match.groupdict()
            stamp = stamp or _stamp(found.get("at") or found.get("dashed"))
            return Line(number, start, text, style, found["name"], stamp, match.end())
    if _is_moment(stamp) and (match := _ANY_SENDER.match(text, position)):
        name = match["name"].strip("~ \u202a\u202c")
        return Line(number, start, text, "plain", name, stamp, match.end())
    return Line(number, start, text, stamp=stamp, label_length=position)


def _is_moment(stamp: str | None) -> bool:
    """Whether this has both a day and a time of day."""
    return bool(stamp and ":" in stamp and re.search(_DAY, stamp))


def _stamp(text: str | None) -> str | None:
    """The text, if it is meant as a time. An impossible one is reported when it is parsed."""
    return text if text and (re.fullmatch(_STAMP, text) or is_day(text)) else None


def _title_and_date(lines: list[Line]) -> tuple[str | None, str | None, list[Line]]:
    """The title and date at the top of a file, and the lines that follow or hold anything else."""
    title = at = None
    rest: list[Line] = []
    in_matter = False
    for index, line in enumerate(lines[:40]):
        field = _FIELD.fullmatch(line.text)
        key, value = (field[1].lower(), field[2].strip("\"' ")) if field else ("", line.text)
        if _RULE.fullmatch(line.text):
            in_matter = index == 0
        elif key == "title" and not title:
            title = value
        elif key != "title" and not at and is_day(value.strip("#* ")):
            at = value.strip("#* ")
        elif line.text.startswith("# ") and not (role_named(line.name) or _date_heading(line)):
            if title not in (None, heading := line.text[2:].strip()):
                return title, at, rest + lines[index:]
            title = heading
        elif in_matter and not role_named(line.name):
            rest.append(line._replace(style="", name=""))
        else:
            return title, at, rest + lines[index:]
    return title, at, rest + lines[40:]


def _counted_starts(lines: list[Line], *, sure: bool) -> list[Line]:
    starts = _turn_starts(lines, sure=sure)
    limits.check("the transcript", len(starts), limits.SESSION_MESSAGES, "messages")
    return starts


def _turn_starts(lines: list[Line], *, sure: bool) -> list[Line]:
    """The lines that open a turn. Notes have labels too ("Goal: ..."), so it takes evidence."""
    labelled = [line for line in lines if line.name and fold(line.name) not in HEADINGS]
    if not labelled:
        return []
    opens = labelled[0] is lines[0]
    stamped = [line for line in labelled if line.stamp]
    logged = _is_moment(lines[0].stamp) or (opens and lines[0].style != "header")
    if stamped and 2 * len(stamped) >= len(labelled) and (logged or _is_dialogue(stamped)):
        return [line for line in labelled if line.stamp or role_named(line.name)]

    # One spelling and one style for each role: "Model: T-100" inside a reply opens no turn.
    names = [name for name in dict.fromkeys(line.name for line in labelled) if role_named(name)]
    spelling = {role_named(name): fold(name) for name in reversed(names)}
    spelled = {name for name in names if spelling[role_named(name)] == fold(name)}
    roles = [line for line in labelled if line.name in spelled]
    roles = [line for line in roles if line.style == roles[0].style]
    if {"user", "assistant"} <= spelling.keys():
        return roles
    if roles and roles[0] is lines[0] and "user" in spelling and len(roles) == len(labelled):
        return roles

    named = [line for line in labelled if line.style == labelled[0].style]
    counts = Counter(line.name for line in named)
    speech = [line for line in named if _SPEECH.search(line.text, line.label_length)]
    if len(named) < len(lines):
        spoken = {line.name for line in speech}
        named = [
            line
            for line in named
            if counts[line.name] > 1 or line.name in spoken or role_named(line.name) or sure
        ]
    all_speak = (
        len(speech) == len(named) > 1 and named[0] is lines[0] and named[0].style != "heading"
    )
    if (
        speech
        and (all_speak or len(named) == len(lines))
        and all(_is_capitalised(n.name) for n in named)
    ):
        return named
    if sure or ("assistant" in spelling and opens and _is_dialogue(named)):
        return named
    named = [line for line in named if line.style != "heading" and _is_capitalised(line.name)]
    near_top = named and named[0].number <= lines[min(3, len(lines) - 1)].number
    return (
        named if near_top and _is_dialogue(named) and (speech or len(named) == len(lines)) else []
    )


def _is_capitalised(name: str) -> bool:
    return " " not in name or not name.rpartition(" ")[2][:1].islower()


def _is_dialogue(lines: list[Line]) -> bool:
    """Whether two speak and one comes back, or the assistant answers."""
    names = [line.name for line in lines]
    answered = any(role_named(name) == "assistant" for name in names[1:])
    return len(set(names)) > 1 and (len(set(names)) < len(names) or answered)


def _date_heading(line: Line) -> str | None:
    """The day in a line such as `## 2024-03-10` or `--- 10 March 2024 ---`."""
    text = line.text.strip("#*=-—[] ")
    marked = line.text[:1] in "#*=-—[" and not line.text.startswith(("- ", "* "))
    return text if marked and is_day(text) else None


def _transcript(text: str, lines: list[Line], starts: list[Line], day: str | None) -> list[RawTurn]:
    opening = {line.number for line in starts}
    stamped = starts[0].stamp is not None
    marks: list[tuple[Line, RawTurn | None]] = []
    for line, following in pairwise([*lines, None]):
        assert line is not None
        before_turn = following is not None and following.number in opening
        place = f"line {line.number}"
        if line.number in opening:
            role = role_named(line.name)
            at = _time(line.stamp, day)
            marks.append(
                (line, RawTurn(role or "user", "", None if role else line.name, at, place))
            )
        elif before_turn and (heading := _date_heading(line)):
            day = heading
            marks.append((line, None))
        elif _RULE.fullmatch(line.text) and (before_turn or not following):
            marks.append((line, None))
        elif stamped and _is_moment(line.stamp):
            notice = line._replace(label_length=0)  # Such as "Ben joined".
            marks.append((notice, RawTurn("system", "", None, line.stamp, place)))
        elif not marks:
            marks.append((line._replace(label_length=0), RawTurn("user", "", None, None, place)))
    ends = [line.start for line, _ in marks[1:]] + [len(text)]
    return [
        turn._replace(text=_tidy(text[line.start + line.label_length : end]))
        for (line, turn), end in zip(marks, ends, strict=True)
        if turn
    ]


def _time(stamp: str | None, day: str | None) -> str | None:
    """A clock time alone belongs to the day above it; with no day it says nothing."""
    if stamp and not re.fullmatch(_CLOCK, stamp):
        return stamp
    return f"{day} {stamp}" if stamp and day and ":" not in day else day


def _notes(text: str, lines: list[Line]) -> list[RawTurn]:
    """The user's own words, in one turn for each dated heading, and more if they are very long."""
    dated = [line for line in lines if line.text.startswith("#") and _date_heading(line)]
    sections = [Line(1, 0, ""), *dated]
    turns = []
    for line, end in zip(sections, [*(line.start for line in dated), len(text)], strict=True):
        at = _date_heading(line) if line.text else None
        start = line.start
        while start < end:
            cut = end
            if end - start > limits.MESSAGE_CHARS:
                cut = text.rfind("\n", start, start + limits.MESSAGE_CHARS) + 1 or end
            turns.append(RawTurn("user", _tidy(text[start:cut]), None, at, f"line {line.number}"))
            start = cut
    return turns


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.strip().split("\n"))
